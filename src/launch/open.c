#include "launch/launch.h"
#include "launch/sharing.h"

void open_launch(lua_State *L) {
    kernel_open(L);
    local_memory_open(L);
    sharing_open(L);
    fault_record_open(L);
}
