#include "testing/testing.h"

void open_testing(lua_State *L) {
    byte_order_open(L);
    settle_open(L);
    unwritten_open(L);
    overlay_open(L);
    trampoline_open(L);
}
