/* The clua command: a Lua state with clua loaded. The commands themselves are in clua.cli. */
#include <stdio.h>

#include <lualib.h>

#include "base/modules.h"
#include "cli/line_editor.h"
#include "cli/remote_exit.h"
#include "clua.h"
#include "os/app.h"
#include "os/command.h"
#include "os/interrupt.h"

/* core.line_editor(): nothing unless a terminal is attached. */
static int line_editor(lua_State *L) { return command_has_terminal() ? line_editor_open(L) : 0; }

static int run(lua_State *L) {
    char **arguments = lua_touserdata(L, 1);
    luaL_openlibs(L);
    lua_gc(L, LUA_GCGEN, 0, 0); /* as in `lua`: a cheap minor collection frees dead temporaries */
    luaL_requiref(L, "clua", luaopen_clua, false);
    interrupt_watch(L);
    remote_exit_install(L);
    module_push(L, "clua.core");
    lua_pushcfunction(L, line_editor);
    lua_setfield(L, -2, "line_editor");
    lua_pushcfunction(L, command_guard_exit);
    lua_setfield(L, -2, "guard_exit");
    app_open(L);
    lua_pushliteral(L, CLUA_LAYER_PATHS);
    lua_setfield(L, -2, "layer_paths");
    lua_newtable(L);
    for (int i = 0; arguments[i]; i++) {
        lua_pushstring(L, arguments[i]);
        lua_rawseti(L, -2, i);
    }
    module_call(L, "clua.cli", "main", 1, 1);
    remote_exit_prepare(L);
    return 1;
}

int main(int argc, char **argv) {
    (void)argc;
    command_start();
    interrupt_set(INTERRUPT_EXITS);
    lua_State *L = luaL_newstate();
    if (!L) {
        fputs("clua: out of memory\n", stderr);
        return 1;
    }
    lua_pushcfunction(L, run);
    lua_pushlightuserdata(L, argv);
    int status = 1;
    if (lua_pcall(L, 1, 1, 0) == LUA_OK) status = (int)lua_tointeger(L, -1);
    else fprintf(stderr, "clua: %s\n", luaL_tolstring(L, -1, NULL));
    fflush(stdout);
    interrupt_set(INTERRUPT_EXITS);
    lua_close(L);
    return status;
}
