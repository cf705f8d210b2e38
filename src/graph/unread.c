#include "graph/unread.h"

#include "graph/array.h"

static const char list_key, fallible_key;

static bool is_unread(const Array *array) {
    const Node *node = array->object.open ? array->storage->pending : NULL;
    return node && node->references == 1 && !node->was_fused;
}

/* Drops from the list on top what has since been computed or built upon. Returns its length. */
static lua_Integer prune(lua_State *L) {
    lua_Integer kept = 0, length = (lua_Integer)lua_rawlen(L, -1);
    for (lua_Integer i = 1; i <= length; i++) {
        lua_rawgeti(L, -1, i);
        lua_pushnil(L);
        lua_rawseti(L, -3, i);
        if (is_unread(lua_touserdata(L, -1))) lua_rawseti(L, -2, ++kept);
        else lua_pop(L, 1);
    }
    return kept;
}

void unread_note(lua_State *L) {
    if (lua_rawgetp(L, LUA_REGISTRYINDEX, &list_key) == LUA_TTABLE) {
        lua_Integer length = prune(L);
        lua_pushvalue(L, -2);
        lua_rawseti(L, -2, length + 1);
    }
    lua_pop(L, 1);
}

static void compute_fallible(lua_State *L, Context *context) {
    push_weak_table(L, &fallible_key, "k");
    for (lua_pushnil(L); lua_next(L, -2); lua_pop(L, 1)) {
        const Array *array = lua_touserdata(L, -2);
        if (array->object.open && array_context(array) != context) continue;
        lua_pushvalue(L, -2);
        lua_pushnil(L);
        lua_rawset(L, -5);
        if (is_unread(array)) storage_compute(L, array->storage);
    }
    lua_pop(L, 1);
}

void unread_note_fallible(lua_State *L) {
    array_context(lua_touserdata(L, -1))->compute_fallible = compute_fallible;
    push_weak_table(L, &fallible_key, "k");
    lua_pushvalue(L, -2);
    lua_pushboolean(L, true);
    lua_rawset(L, -3);
    lua_pop(L, 1);
}

/* core.watch_unread(list): keeps them in `list` from now on, or with nil stops. Returns the list
 * before. */
static int watch_unread(lua_State *L) {
    lua_settop(L, 1);
    if (lua_rawgetp(L, LUA_REGISTRYINDEX, &list_key) == LUA_TTABLE) prune(L);
    lua_pushvalue(L, 1);
    lua_rawsetp(L, LUA_REGISTRYINDEX, &list_key);
    return 1;
}

void unread_open(lua_State *L) {
    lua_pushcfunction(L, watch_unread);
    lua_setfield(L, -2, "watch_unread");
}
