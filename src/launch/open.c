#include "launch/launch.h"

void open_launch(lua_State *L) {
    kernel_open(L);
    local_memory_open(L);
}
