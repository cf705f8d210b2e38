#include "base/base.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <CL/cl_ext.h>

#include "base/modules.h"

static bool ends_with(const char *text, const char *end) {
    size_t length = strlen(text);
    return length >= strlen(end) && strcmp(text + length - strlen(end), end) == 0;
}

static bool is_library(const lua_Debug *frame) {
    return strncmp(frame->source, MODULE_CHUNK_PREFIX, strlen(MODULE_CHUNK_PREFIX)) == 0 ||
           (frame->source[0] == '@' && strstr(frame->source, "/luassert/"));
}

/* These call specs and event handlers, so no frame beyond them has to do with the error. */
static bool is_busted(const lua_Debug *frame) {
    return ends_with(frame->source, "/busted/core.lua") ||
           ends_with(frame->source, "/mediator.lua");
}

static bool is_protected_call(lua_State *L, lua_Debug *frame) {
    lua_getinfo(L, "n", frame);
    return frame->name && (strcmp(frame->name, "pcall") == 0 || strcmp(frame->name, "xpcall") == 0);
}

/* A tail call to a Lua function erases its caller's frame. If the user's code comes right after
 * such a gap, the erased frame may have been the user's too, and no line is better than that one.
 */
void find_user_location(lua_State *L, char location[LOCATION_SIZE]) {
    location[0] = '\0';
    lua_Debug frame;
    bool follows_gap = false;
    for (int level = 1; lua_getstack(L, level, &frame); level++) {
        lua_getinfo(L, "Slt", &frame);
        if (frame.currentline > 0 && !is_library(&frame)) {
            if (!follows_gap && !is_busted(&frame))
                snprintf(location, LOCATION_SIZE, "%s:%d", frame.short_src, frame.currentline);
            return;
        }
        follows_gap = frame.istailcall || (follows_gap && is_protected_call(L, &frame));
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
#include "base/statuses.inc"
    default: return "a status that OpenCL does not define";
    }
#undef STATUS
}
