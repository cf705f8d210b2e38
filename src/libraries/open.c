#include "core/modules.h"

extern const EmbeddedFile embedded_random123[];

/* core.philox_source(): Random123's philox.h, as OpenCL C. */
static int philox_source(lua_State *L) {
    lua_pushstring(L, embedded_random123[0].text);
    return 1;
}

void open_libraries(lua_State *L) {
    static const luaL_Reg functions[] = {{"philox_source", philox_source}, {0}};
    luaL_setfuncs(L, functions, 0);
}
