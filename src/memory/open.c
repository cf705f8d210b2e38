#include "graph/array.h"
#include "memory/members.h"
#include "runtime/event.h"
#include "runtime/info.h"

INFO_GETTER(get_info, clGetMemObjectInfo)

static int memory_info(lua_State *L) {
    return info_push_key(L, memory_fields, get_info,
                         storage_read(L, memory_check(L, 1)->storage)->memory);
}

void open_memory(lua_State *L) {
    static const luaL_Reg on_queues[] = {
        {"read", queue_read}, {"write", queue_write}, {"copy", queue_copy}, {0}};
    static const luaL_Reg on_events[] = {{"bytes", event_bytes}, {0}};
    static const luaL_Reg on_buffers[] = {{"sub", buffer_sub}, {0}};
    static const luaL_Reg on_arrays[] = {{"svm_address", svm_address}, {0}};
    class_extend(L, &queue_class, (Members){.methods = on_queues});
    class_extend(L, &event_class, (Members){.methods = on_events});
    class_extend(L, &buffer_class, (Members){.methods = on_buffers});
    class_extend(L, &array_class, (Members){.fields = on_arrays});
    for (const InfoField *field = memory_fields; field->name; field++) {
        info_push_name(L, field->name);
        lua_insert(L, -2);
        const luaL_Reg fields[] = {{lua_tostring(L, -2), memory_info}, {0}};
        class_extend(L, &buffer_class, (Members){.fields = fields});
        lua_remove(L, -2);
    }
    lua_pushcfunction(L, new_svm);
    lua_setfield(L, -2, "svm");
}
