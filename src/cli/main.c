/* The clua command: a Lua state with clua loaded. The commands themselves are in clua.cli. */
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include <lualib.h>

#include "base/modules.h"
#include "cli/interrupt.h"
#include "cli/line_editor.h"
#include "clua.h"

/* core.line_editor(): nothing unless a terminal is attached. */
static int line_editor(lua_State *L) { return isatty(STDIN_FILENO) ? line_editor_open(L) : 0; }

static pid_t guarded_process;

static void fail_early_exit(void) {
    if (guarded_process != getpid()) return;
    fflush(NULL);
    fputs("clua: the process exited before the run was over\n", stderr);
    _exit(1);
}

/* core.guard_exit(on): while it is on, this process cannot exit with success. */
static int guard_exit(lua_State *L) {
    guarded_process = lua_toboolean(L, 1) ? getpid() : 0;
    return 0;
}

static int run(lua_State *L) {
    char **arguments = lua_touserdata(L, 1);
    luaL_openlibs(L);
    lua_gc(L, LUA_GCGEN, 0, 0); /* as in `lua`: a cheap minor collection frees dead temporaries */
    luaL_requiref(L, "clua", luaopen_clua, false);
    interrupt_watch(L);
    module_push(L, "clua.core");
    lua_pushcfunction(L, line_editor);
    lua_setfield(L, -2, "line_editor");
    lua_pushcfunction(L, guard_exit);
    lua_setfield(L, -2, "guard_exit");
    lua_newtable(L);
    for (int i = 0; arguments[i]; i++) {
        lua_pushstring(L, arguments[i]);
        lua_rawseti(L, -2, i);
    }
    module_call(L, "clua.cli", "main", 1, 1);
    return 1;
}

/* Lua's print ignores a full device, and so would the exit status. */
static void fail_if_output_was_lost(void) {
    if (fflush(stdout) == 0 && !ferror(stdout)) return;
    fputs("clua: cannot write to standard output\n", stderr);
    fflush(NULL);
    _exit(1);
}

/* Otherwise the next file to be opened would take the descriptor, and get the output. */
static void keep_closed_output_unwritable(void) {
    if (fcntl(STDOUT_FILENO, F_GETFD) >= 0) return;
    int stand_in = open("/dev/null", O_RDONLY);
    if (stand_in == STDIN_FILENO) dup2(stand_in, STDOUT_FILENO);
}

int main(int argc, char **argv) {
    (void)argc;
    keep_closed_output_unwritable();
    atexit(fail_early_exit);
    atexit(fail_if_output_was_lost);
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
