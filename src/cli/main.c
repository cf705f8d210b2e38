/* The clua command: a Lua state with clua loaded. The commands themselves are in clua.cli. */
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include <lualib.h>

#include "clua.h"
#include "core/modules.h"
#include "core/state.h"

static const State *volatile interruptible;

static void write_error(const char *text) {
    if (write(STDERR_FILENO, text, strlen(text)) < 0) return; /* there is nowhere else to say it */
}

/* No OpenCL call can stop a running kernel, so the process has to end. PoCL puts its own handler in
 * front of this one, and passes the signal on. */
static void on_interrupt(int number) {
    const State *state = interruptible;
    write_error("\nclua: interrupted");
    if (state && state->in_flight[0]) {
        write_error(strchr(state->in_flight, ',') ? " with these kernels queued: "
                                                  : " while running kernel ");
        write_error(state->in_flight);
    }
    write_error("\n");
    _exit(128 + number);
}

static int run(lua_State *L) {
    char **arguments = lua_touserdata(L, 1);
    luaL_openlibs(L);
    luaL_requiref(L, "clua", luaopen_clua, false);
    interruptible = state_get(L);
    lua_newtable(L);
    for (int i = 0; arguments[i]; i++) {
        lua_pushstring(L, arguments[i]);
        lua_rawseti(L, -2, i);
    }
    module_call(L, "clua.cli", "main", 1, 1);
    return 1;
}

int main(int argc, char **argv) {
    (void)argc;
    sigaction(SIGINT, &(struct sigaction){.sa_handler = on_interrupt}, NULL);
    lua_State *L = luaL_newstate();
    if (!L) {
        write_error("clua: out of memory\n");
        return 1;
    }
    lua_pushcfunction(L, run);
    lua_pushlightuserdata(L, argv);
    int status = 1;
    if (lua_pcall(L, 1, 1, 0) == LUA_OK) status = (int)lua_tointeger(L, -1);
    else fprintf(stderr, "clua: %s\n", luaL_tolstring(L, -1, NULL));
    fflush(stdout);
    lua_close(L);
    return status;
}
