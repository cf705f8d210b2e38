#include "core/base.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <CL/cl_ext.h>

#include "core/modules.h"

void find_user_location(lua_State *L, char location[LOCATION_SIZE]) {
    location[0] = '\0';
    lua_Debug frame;
    for (int level = 1; !location[0] && lua_getstack(L, level, &frame); level++) {
        lua_getinfo(L, "Sl", &frame);
        bool ours = strncmp(frame.source, MODULE_CHUNK_PREFIX, strlen(MODULE_CHUNK_PREFIX)) == 0;
        if (frame.currentline > 0 && !ours && !strstr(frame.source, "/luassert/"))
            snprintf(location, LOCATION_SIZE, "%s:%d", frame.short_src, frame.currentline);
    }
}

const char *push_user_location(lua_State *L) {
    char location[LOCATION_SIZE];
    find_user_location(L, location);
    return lua_pushfstring(L, location[0] ? "%s: " : "%s", location);
}

void fail_with_top(lua_State *L) {
    luaL_checkstack(L, 2, NULL);
    push_user_location(L);
    lua_insert(L, -2);
    lua_concat(L, 2);
    lua_error(L);
    __builtin_unreachable();
}

void fail(lua_State *L, const char *format, ...) {
    char message[2048];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    luaL_checkstack(L, 1, NULL);
    lua_pushstring(L, message);
    fail_with_top(L);
}

const char *describe_value(lua_State *L, int index) {
    enum { LONGEST_QUOTED = 40 };
    index = lua_absindex(L, index);
    luaL_checkstack(L, 3, NULL);
    switch (lua_type(L, index)) {
    case LUA_TNONE: return lua_pushliteral(L, "nothing");
    case LUA_TNIL: return lua_pushliteral(L, "nil");
    case LUA_TBOOLEAN: return lua_pushstring(L, lua_toboolean(L, index) ? "true" : "false");
    case LUA_TNUMBER: lua_pushvalue(L, index); return lua_tostring(L, -1);
    case LUA_TSTRING:
        if (lua_rawlen(L, index) > LONGEST_QUOTED) return lua_pushliteral(L, "a string");
        return lua_pushfstring(L, "\"%s\"", lua_tostring(L, index));
    default:
        if (luaL_getmetafield(L, index, "__name") == LUA_TSTRING) {
            lua_pushliteral(L, "a ");
            lua_insert(L, -2);
            lua_concat(L, 2);
            return lua_tostring(L, -1);
        }
        return lua_pushfstring(L, "a %s", luaL_typename(L, index));
    }
}

void fail_expected(lua_State *L, int index, const char *expected) {
    fail(L, "expected %s, got %s", expected, describe_value(L, index));
}

void *allocate(lua_State *L, size_t size) {
    void *memory = calloc(1, size);
    if (!memory) fail(L, "out of host memory: cannot allocate %zu bytes", size);
    return memory;
}

const char *status_name(cl_int status) {
#define STATUS(name)                                                                               \
    case CL_##name: return "CL_" #name;
    switch (status) {
#include "core/statuses.inc"
    default: return "a status that OpenCL does not define";
    }
#undef STATUS
}
