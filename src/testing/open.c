#include "launch/fence.h"
#include "launch/inspection.h"
#include "os/worker.h"
#include "testing/testing.h"

void open_testing(lua_State *L) {
    inspection_open(L);
    worker_open(L, fence_first_hit);
    byte_order_open(L);
    settle_open(L);
    overlay_open(L);
    trampoline_open(L);
}
