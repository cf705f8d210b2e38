#include "cli/remote_exit.h"

#include <stdlib.h>

#include "base/modules.h"

/* An object that is never released may be in use until the process has ended. */
static void *never_free(void *unused, void *block, size_t old_size, size_t size) {
    (void)unused, (void)old_size;
    return size ? realloc(block, size) : NULL;
}

void remote_exit_prepare(lua_State *L) {
    const char *servers = getenv("CLUA_REMOTE");
    if (!servers || !*servers) return;
    lua_setallocf(L, never_free, NULL);
    module_push(L, "clua.core");
    lua_getfield(L, -1, "metatables");
    for (lua_pushnil(L); lua_next(L, -2); lua_pop(L, 1)) {
        lua_pushnil(L);
        lua_setfield(L, -2, "__gc");
    }
    lua_pop(L, 2);
}

static int prepare_and_exit(lua_State *L) {
    if (lua_toboolean(L, 2)) remote_exit_prepare(L);
    return lua_tocfunction(L, lua_upvalueindex(1))(L);
}

void remote_exit_install(lua_State *L) {
    lua_getglobal(L, "os");
    lua_getfield(L, -1, "exit");
    lua_pushcclosure(L, prepare_and_exit, 1);
    lua_setfield(L, -2, "exit");
    lua_pop(L, 1);
}
