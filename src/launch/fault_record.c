/* core.fault_record: the argument through which a compiled Lua kernel reports its faults. */
#include "launch/launch.h"

static void bind_fault_record(lua_State *L, int index, Binding *binding) {
    (void)index;
    binding_set(L, binding, sizeof(cl_mem), faults_argument(L, binding->queue));
}

static const Class fault_record_class = {.name = "clua.fault_record", .bind = bind_fault_record};

void fault_record_open(lua_State *L) {
    class_register(L, &fault_record_class);
    object_push(L, &fault_record_class, sizeof(Object), 0);
    lua_setfield(L, -2, "fault_record");
}
