/* The C interface of clua, a Lua-scriptable OpenCL toolkit. */
#ifndef CLUA_H
#define CLUA_H

#ifdef __cplusplus
extern "C" {
#endif

#include <lua.h>

#define CLUA_API __attribute__((visibility("default")))

/* Pushes the module `clua`. It makes no OpenCL call, and may be repeated. */
CLUA_API int luaopen_clua(lua_State *L);

/* Adds clua's assertions to luassert: this is `require "clua.busted"`. */
CLUA_API int luaopen_clua_busted(lua_State *L);

#ifdef __cplusplus
}
#endif

#endif
