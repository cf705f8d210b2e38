#include "base/options.h"

#include <string.h>

int64_t check_integer(lua_State *L, int index, const char *what) {
    int whole = 0;
    lua_Integer value = lua_type(L, index) == LUA_TNUMBER ? lua_tointegerx(L, index, &whole) : 0;
    if (!whole) fail(L, "%s must be an integer, got %s", what, describe_value(L, index));
    return value;
}

double check_number(lua_State *L, int index, const char *what) {
    if (lua_type(L, index) != LUA_TNUMBER)
        fail(L, "%s must be a number, got %s", what, describe_value(L, index));
    return lua_tonumber(L, index);
}

const char *check_string(lua_State *L, int index, const char *what, size_t *length) {
    if (lua_type(L, index) != LUA_TSTRING)
        fail(L, "%s must be a string, got %s", what, describe_value(L, index));
    return lua_tolstring(L, index, length);
}

static int position_in(lua_State *L, int index, const char *const *names) {
    if (lua_type(L, index) != LUA_TSTRING) return -1;
    for (int i = 0; names[i]; i++)
        if (strcmp(names[i], lua_tostring(L, index)) == 0) return i;
    return -1;
}

static const char *push_joined(lua_State *L, const char *const *names) {
    lua_pushstring(L, names[0]);
    while (*++names) {
        lua_pushfstring(L, ", %s", *names);
        lua_concat(L, 2);
    }
    return lua_tostring(L, -1);
}

void options_refuse_key(lua_State *L, int key, const char *const *known) {
    const char *given = describe_value(L, key);
    fail(L, "unknown option %s; the options are: %s", given, push_joined(L, known));
}

void options_check(lua_State *L, int index, const char *const *known) {
    if (lua_isnoneornil(L, index)) return;
    if (!lua_istable(L, index)) fail_expected(L, index, "a table of options");
    for (lua_pushnil(L); lua_next(L, index); lua_pop(L, 1))
        if (position_in(L, -2, known) < 0) options_refuse_key(L, -2, known);
}

bool option_push(lua_State *L, int index, const char *key) {
    if (!lua_istable(L, index)) return false;
    lua_pushstring(L, key);
    if (lua_rawget(L, index) != LUA_TNIL) return true;
    lua_pop(L, 1);
    return false;
}

bool option_flag(lua_State *L, int index, const char *key) {
    if (!option_push(L, index, key)) return false;
    if (!lua_isboolean(L, -1))
        fail(L, "option %s must be true or false, got %s", key, describe_value(L, -1));
    bool value = lua_toboolean(L, -1);
    lua_pop(L, 1);
    return value;
}

int option_choice(lua_State *L, int index, const char *key, const char *const *choices) {
    if (!option_push(L, index, key)) return 0;
    int position = position_in(L, -1, choices);
    if (position < 0) {
        const char *given = describe_value(L, -1);
        fail(L, "option %s must be one of %s, got %s", key, push_joined(L, choices), given);
    }
    lua_pop(L, 1);
    return position;
}

bool list_has_entry(lua_State *L, lua_Unsigned length) {
    if (lua_isinteger(L, -2)) return (lua_Unsigned)lua_tointeger(L, -2) - 1 < length;
    return lua_type(L, -2) == LUA_TSTRING && strcmp(lua_tostring(L, -2), "n") == 0 &&
           lua_isinteger(L, -1) && (lua_Unsigned)lua_tointeger(L, -1) == length;
}

bool list_find_stray_key(lua_State *L, int table, lua_Integer after) {
    lua_Unsigned length = lua_rawlen(L, table);
    if (after) lua_pushinteger(L, after);
    else lua_pushnil(L);
    for (; lua_next(L, table); lua_pop(L, 1))
        if (!list_has_entry(L, length)) return true;
    return false;
}

void list_check(lua_State *L, int index, const char *what) {
    if (lua_istable(L, index) && list_find_stray_key(L, index, 0))
        fail(L, "%s must be a list, but has the key %s", what, describe_value(L, -2));
}

const char **push_strings(lua_State *L, int index, int *count) {
    luaL_checktype(L, index, LUA_TTABLE);
    *count = (int)lua_rawlen(L, index);
    const char **strings = push_scratch(L, ((size_t)*count + 1) * sizeof(char *));
    for (int i = 0; i < *count; i++, lua_pop(L, 1)) {
        lua_rawgeti(L, index, i + 1);
        strings[i] = check_string(L, -1, "each entry of the list", NULL);
    }
    strings[*count] = NULL;
    return strings;
}
