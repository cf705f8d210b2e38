#include "base/object.h"

#include <string.h>

static const char known_key, ours_key;

static const char *short_name(const Class *kind) { return kind->name + strlen("clua."); }

void *object_push(lua_State *L, const Class *kind, size_t size, int user_values) {
    Object *object = lua_newuserdatauv(L, size, user_values);
    memset(object, 0, size);
    object->kind = kind;
    object->open = true;
    lua_rawgetp(L, LUA_REGISTRYINDEX, kind);
    lua_setmetatable(L, -2);
    return object;
}

Object *object_test_any(lua_State *L, int index) {
    if (lua_type(L, index) != LUA_TUSERDATA || !lua_getmetatable(L, index)) return NULL;
    bool ours = lua_rawgetp(L, -1, &ours_key) != LUA_TNIL;
    lua_pop(L, 2);
    return ours ? lua_touserdata(L, index) : NULL;
}

void object_refuse(lua_State *L, int index, const Class *kind) {
    if (object_test(L, index, kind)) fail(L, "the %s is closed", short_name(kind));
    fail(L, "expected a %s, got %s", kind->name, describe_value(L, index));
}

static Object *check_any(lua_State *L, int index) {
    Object *object = object_test_any(L, index);
    if (!object) fail_expected(L, index, "a clua object");
    return object;
}

static void release(Object *object) {
    object->open = false;
    if (object->released) return;
    object->released = true;
    if (object->kind->release) object->kind->release(object);
}

void object_close(lua_State *L, int index) {
    Object *object = check_any(L, index);
    /* A finalizer can interrupt a call that uses this object, so there the release is left to the
     * object's own finalizer. Lua answers -1 inside one. */
    if (lua_gc(L, LUA_GCISRUNNING) < 0) object->open = false;
    else release(object);
}

static int close_method(lua_State *L) {
    object_close(L, 1);
    return 0;
}

static int collect(lua_State *L) {
    Object *object = object_test(L, 1, lua_touserdata(L, lua_upvalueindex(1)));
    if (object) release(object);
    return 0;
}

static int to_string(lua_State *L) {
    const Object *object = check_any(L, 1);
    if (object->open && object->kind->describe) return object->kind->describe(L);
    lua_pushfstring(L, object->open ? "%s" : "%s (closed)", object->kind->name);
    return 1;
}

/* Upvalues: the methods, the getters and the class. */
int object_index(lua_State *L) {
    lua_settop(L, 2);
    lua_pushvalue(L, 2);
    if (lua_rawget(L, lua_upvalueindex(1)) != LUA_TNIL) return 1;
    const Class *kind = lua_touserdata(L, lua_upvalueindex(3));
    lua_pushvalue(L, 2);
    lua_rawget(L, lua_upvalueindex(2));
    lua_CFunction getter = lua_iscfunction(L, -1) ? lua_tocfunction(L, -1) : kind->other_field;
    if (!getter) return 1;
    lua_settop(L, 2);
    object_check(L, 1, kind);
    return getter(L);
}

static void push_functions(lua_State *L, const luaL_Reg *functions) {
    lua_newtable(L);
    if (functions) luaL_setfuncs(L, functions, 0);
}

void class_register(lua_State *L, const Class *kind) {
    static const luaL_Reg common[] = {
        {"__index", object_index}, {"__close", close_method}, {"__tostring", to_string}, {0}};
    int core = lua_gettop(L), metatable = core + 1, methods = core + 2, fields = core + 3;
    luaL_checkstack(L, LUA_MINSTACK, NULL);
    lua_newtable(L);
    push_functions(L, kind->methods);
    push_functions(L, kind->fields);
    if (lua_getfield(L, methods, "close") == LUA_TNIL) {
        lua_pushcfunction(L, close_method);
        lua_setfield(L, methods, "close");
    }
    const luaL_Reg *groups[] = {common, kind->metamethods, NULL};
    for (size_t i = 0; groups[i]; i++) {
        lua_pushvalue(L, metatable);
        lua_pushvalue(L, methods);
        lua_pushvalue(L, fields);
        lua_pushlightuserdata(L, (void *)kind);
        luaL_setfuncs(L, groups[i], 3);
    }
    if (kind->release) {
        lua_pushlightuserdata(L, (void *)kind);
        lua_pushcclosure(L, collect, 1);
        lua_setfield(L, metatable, "__gc");
    }
    lua_pushstring(L, kind->name);
    lua_setfield(L, metatable, "__name");
    lua_pushboolean(L, true);
    lua_rawsetp(L, metatable, &ours_key);

    static const char *const published[] = {"metatables", "methods", "fields"};
    for (int i = 0; i < (int)COUNT_OF(published); i++) {
        luaL_getsubtable(L, core, published[i]);
        lua_pushvalue(L, metatable + i);
        lua_setfield(L, -2, short_name(kind));
    }
    lua_settop(L, metatable);
    lua_rawsetp(L, LUA_REGISTRYINDEX, kind);
}

void push_weak_table(lua_State *L, const void *key, const char *mode) {
    if (lua_rawgetp(L, LUA_REGISTRYINDEX, key) != LUA_TNIL) return;
    lua_pop(L, 1);
    lua_newtable(L);
    lua_createtable(L, 0, 1);
    lua_pushstring(L, mode);
    lua_setfield(L, -2, "__mode");
    lua_setmetatable(L, -2);
    lua_pushvalue(L, -1);
    lua_rawsetp(L, LUA_REGISTRYINDEX, key);
}

bool object_push_known(lua_State *L, const void *identity) {
    push_weak_table(L, &known_key, "v");
    lua_rawgetp(L, -1, identity);
    lua_remove(L, -2);
    const Object *object = lua_touserdata(L, -1);
    if (object && object->open) return true;
    lua_pop(L, 1);
    return false;
}

void object_remember(lua_State *L, const void *identity) {
    push_weak_table(L, &known_key, "v");
    lua_pushvalue(L, -2);
    lua_rawsetp(L, -2, identity);
    lua_pop(L, 1);
}
