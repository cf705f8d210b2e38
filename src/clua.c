/* The entry points for `require`, and the list of all that makes up `clua.core`. */
#include "clua.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "base/modules.h"
#include "base/signature.h"
#include "base/tokens.h"
#include "base/value.h"
#include "runtime/device.h"
#include "runtime/event.h"
#include "runtime/faults.h"
#include "runtime/lifecycle.h"
#include "runtime/profile.h"
#include "runtime/program.h"

/* Each is in the open.c of its folder. */
void open_os(lua_State *L), open_graph(lua_State *L), open_memory(lua_State *L),
    open_image(lua_State *L), open_launch(lua_State *L), open_compiler(lua_State *L),
    open_libraries(lua_State *L), open_api(lua_State *L), open_clang(lua_State *L),
    open_testing(lua_State *L);

/* Each adds to the table on top of the stack, and may use what those before it have added. */
static void (*const parts[])(lua_State *L) = {
    state_open,  modules_open,  signature_open, types_open, value_open,  tokens_open,
    open_os,     device_open,   context_open,   queue_open, faults_open, lifecycle_open,
    event_open,  program_open,  profile_open,   open_graph, open_memory, open_image,
    open_launch, open_compiler, open_libraries, open_api,   open_clang,  open_testing,
};

#if LUA_VERSION_RELEASE_NUM < 50404
#error "clua needs Lua 5.4.4 or later"
#endif

/* The host brings its own Lua, which may be older than the headers that clua was built with.
 * lua_version gives no release, but lua_ident does, unless the host hides it. */
#pragma weak lua_ident
static void check_lua_release(lua_State *L) {
    static const char series[] = "Lua 5.4.";
    const char *found = lua_ident ? strstr(lua_ident, series) : NULL;
    int release = found ? (int)strtol(found + strlen(series), NULL, 10) : INT_MAX;
    if (release < 4)
        luaL_error(L, "clua needs Lua 5.4.4 or later, and this is Lua 5.4.%d", release);
}

int luaopen_clua(lua_State *L) {
    static const char opened_key;
    luaL_checkversion(L);
    check_lua_release(L);
    if (lua_rawgetp(L, LUA_REGISTRYINDEX, &opened_key) == LUA_TNIL) {
        lua_newtable(L);
        for (size_t i = 0; i < COUNT_OF(parts); i++) parts[i](L);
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
