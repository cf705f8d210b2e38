/* Data from a machine of the other byte order. */
#include <string.h>

#include "base/options.h"
#include "testing/testing.h"

static void reverse(char *first, char *last) {
    for (; first < last; first++, last--) {
        char kept = *first;
        *first = *last;
        *last = kept;
    }
}

static size_t size_at(lua_State *L, int list, lua_Integer position) {
    lua_rawgeti(L, list, position);
    size_t size = (size_t)check_integer(L, -1, "a size");
    lua_pop(L, 1);
    return size;
}

/* core.reverse_bytes(bytes, period, {offset, width, ...}): the same records of `period` bytes, with
 * each listed number in them reversed. */
static int reverse_bytes(lua_State *L) {
    size_t size, period = (size_t)check_integer(L, 2, "the period");
    const char *source = check_string(L, 1, "the bytes", &size);
    luaL_checktype(L, 3, LUA_TTABLE);
    if (!period || size % period) fail(L, "the bytes are no whole count of records");
    char *bytes = memcpy(push_scratch(L, size), source, size);
    for (lua_Integer i = 1; i < (lua_Integer)lua_rawlen(L, 3); i += 2) {
        size_t offset = size_at(L, 3, i), width = size_at(L, 3, i + 1);
        if (!width || width > period || offset > period - width)
            fail(L, "a number lies outside its record");
        for (size_t at = offset; at < size; at += period)
            reverse(bytes + at, bytes + at + width - 1);
    }
    lua_pushlstring(L, bytes, size);
    return 1;
}

void byte_order_open(lua_State *L) {
    lua_pushcfunction(L, reverse_bytes);
    lua_setfield(L, -2, "reverse_bytes");
}
