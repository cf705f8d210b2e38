#include "launch/arguments.h"
#include "launch/checked.h"
#include "launch/launch.h"
#include "launch/local_memory.h"
#include "launch/sanitizer.h"
#include "launch/sharing.h"

void open_launch(lua_State *L) {
    kernel_open(L);
    launch_open(L);
    arguments_open(L);
    local_memory_open(L);
    sharing_open(L);
    sanitizer_open(L);
    checked_open(L);
}
