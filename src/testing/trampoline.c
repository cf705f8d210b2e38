/* A tail call to a Lua function erases the caller's frame, and with it the line for an error. One
 * to a C function does not. */
#include "testing/testing.h"

static int return_all(lua_State *L, int status, lua_KContext unused) {
    (void)status, (void)unused;
    return lua_gettop(L);
}

static int call_target(lua_State *L) {
    lua_pushvalue(L, lua_upvalueindex(1));
    lua_insert(L, 1);
    lua_callk(L, lua_gettop(L) - 1, LUA_MULTRET, 0, return_all);
    return lua_gettop(L);
}

/* core.trampoline(target): a C function that calls it. */
static int trampoline(lua_State *L) {
    lua_settop(L, 1);
    lua_pushcclosure(L, call_target, 1);
    return 1;
}

void trampoline_open(lua_State *L) {
    lua_pushcfunction(L, trampoline);
    lua_setfield(L, -2, "trampoline");
}
