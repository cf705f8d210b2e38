#include "os/parts.h"

void open_os(lua_State *L) {
    clock_open(L);
    worker_open(L);
    files_open(L);
    replace_open(L);
    lock_open(L);
    capture_open(L);
    process_open(L);
    spawn_open(L);
    server_open(L);
    watchdog_open(L);
}
