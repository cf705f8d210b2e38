/* This process: its id, its environment, and sleeping. */
#include <stdlib.h>
#include <unistd.h>

#include "base/options.h"
#include "os/parts.h"

static int process_id(lua_State *L) {
    lua_pushinteger(L, getpid());
    return 1;
}

static int set_environment(lua_State *L) {
    const char *name = luaL_checkstring(L, 1), *value = luaL_optstring(L, 2, NULL);
    if ((value ? setenv(name, value, true) : unsetenv(name)) != 0)
        fail(L, "cannot set an environment variable: %m");
    return 0;
}

static int sleep_seconds(lua_State *L) {
    double seconds = check_number(L, 1, "the time to sleep");
    if (seconds > 0) usleep((useconds_t)(seconds * 1e6));
    return 0;
}

void process_open(lua_State *L) {
    static const luaL_Reg functions[] = {{"process_id", process_id},
                                         {"set_environment", set_environment},
                                         {"sleep", sleep_seconds},
                                         {0}};
    luaL_setfuncs(L, functions, 0);
}
