#include "launch/inspection.h"
#include "testing/testing.h"

void open_testing(lua_State *L) {
    inspection_open(L);
    worker_open(L);
    capture_open(L);
    byte_order_open(L);
    settle_open(L);
    overlay_open(L);
    trampoline_open(L);
}
