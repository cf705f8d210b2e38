#include "clua.h"

#include "core/modules.h"
#include "core/open.h"

int luaopen_clua(lua_State *L) {
    static const char opened_key;
    luaL_checkversion(L);
    if (lua_rawgetp(L, LUA_REGISTRYINDEX, &opened_key) == LUA_TNIL) {
        lua_newtable(L);
        open_areas(L);
        lua_rawsetp(L, LUA_REGISTRYINDEX, &opened_key);
    }
    lua_pop(L, 1);
    luaL_getsubtable(L, LUA_REGISTRYINDEX, LUA_PRELOAD_TABLE);
    lua_pushcfunction(L, luaopen_clua_busted);
    lua_setfield(L, -2, "clua.busted");
    lua_pop(L, 1);
    module_push(L, "clua");
    return 1;
}

int luaopen_clua_busted(lua_State *L) {
    luaopen_clua(L);
    module_call(L, "clua.testing.busted", "install", 0, 0);
    return 1;
}
