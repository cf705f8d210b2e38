#include "base/object.h"

#include <string.h>

static const char known_key, ours_key;

static unsigned char forks;

static const char *short_name(const Class *kind) { return kind->name + strlen("clua."); }

size_t heap_size(lua_State *L) {
    int kibibytes = lua_gc(L, LUA_GCCOUNT);
    return kibibytes < 0 ? SIZE_MAX >> 16 : (size_t)kibibytes * KIB;
}

/* Lua takes dead objects that await their finalizer for live ones when it sets its next threshold,
 * so a loop that makes little else lets the heap grow without end. The second collection frees
 * them, and leaves the true size. */
static void limit_dead_objects(lua_State *L) {
    static const char live_key;
    lua_rawgetp(L, LUA_REGISTRYINDEX, &live_key);
    size_t live = (size_t)lua_tointeger(L, -1);
    lua_pop(L, 1);
    if (lua_gc(L, LUA_GCISRUNNING) <= 0 || heap_size(L) <= 2 * live + 256 * KIB) return;
    lua_gc(L, LUA_GCCOLLECT);
    lua_gc(L, LUA_GCCOLLECT);
    lua_pushinteger(L, (lua_Integer)heap_size(L));
    lua_rawsetp(L, LUA_REGISTRYINDEX, &live_key);
}

void *object_push(lua_State *L, const Class *kind, size_t size, int user_values) {
    static _Thread_local unsigned made;
    if (++made % 251 == 0) limit_dead_objects(L);
    Object *object = lua_newuserdatauv(L, size, user_values);
    memset(object, 0, size);
    *object = (Object){kind, .open = true, .forks = forks};
    lua_rawgetp(L, LUA_REGISTRYINDEX, kind);
    lua_setmetatable(L, -2);
    return object;
}

void objects_disown(void) { forks++; }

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
    if (object->released || object->forks != forks) return;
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

void object_drop(lua_State *L) {
    object_close(L, -1);
    lua_pop(L, 1);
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

enum { METATABLE = 1, METHODS, FIELDS };

/* Pushes the class's three tables, which are made on first use. Returns the index of core. */
static int push_tables(lua_State *L, const Class *kind) {
    static const char *const published[] = {"metatables", "methods", "fields"};
    int core = lua_gettop(L);
    luaL_checkstack(L, LUA_MINSTACK, NULL);
    for (size_t i = 0; i < COUNT_OF(published); i++) {
        luaL_getsubtable(L, core, published[i]);
        luaL_getsubtable(L, -1, short_name(kind));
        lua_remove(L, -2);
    }
    return core;
}

void class_extend(lua_State *L, const Class *kind, Members members) {
    int core = push_tables(L, kind);
    if (members.fields) luaL_setfuncs(L, members.fields, 0);
    lua_pushvalue(L, core + METHODS);
    if (members.methods) luaL_setfuncs(L, members.methods, 0);
    lua_pushvalue(L, core + METATABLE);
    lua_pushvalue(L, core + METHODS);
    lua_pushvalue(L, core + FIELDS);
    lua_pushlightuserdata(L, (void *)kind);
    if (members.metamethods) luaL_setfuncs(L, members.metamethods, 3);
    lua_settop(L, core);
}

void class_register(lua_State *L, const Class *kind) {
    static const luaL_Reg methods[] = {{"close", close_method}, {0}};
    static const luaL_Reg metamethods[] = {
        {"__index", object_index}, {"__close", close_method}, {"__tostring", to_string}, {0}};
    class_extend(L, kind, (Members){methods, NULL, metamethods});
    class_extend(L, kind, (Members){kind->methods, kind->fields, kind->metamethods});
    lua_settop(L, push_tables(L, kind) + METATABLE);
    if (kind->release) {
        lua_pushlightuserdata(L, (void *)kind);
        lua_pushcclosure(L, collect, 1);
        lua_setfield(L, -2, "__gc");
    }
    lua_pushstring(L, kind->name);
    lua_setfield(L, -2, "__name");
    lua_pushboolean(L, true);
    lua_rawsetp(L, -2, &ours_key);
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
