/* The userdata classes: creation, checked access, closing and member lookup. */
#pragma once

#include "base/base.h"

typedef struct Class {
    const char *name; /* "clua.array" */
    const luaL_Reg *methods;
    const luaL_Reg *fields; /* getters, called with the open object at index 1 */
    const luaL_Reg *metamethods;
    lua_CFunction describe;    /* tostring of an open object */
    lua_CFunction other_field; /* called with (object, key) for a key that is no member */
    /* Frees what the object holds. Runs once, also on a half-made object, and never raises. */
    void (*release)(void *object);
} Class;

/* The first member of every userdata. */
typedef struct Object {
    const Class *kind;
    bool open;
    bool released;
    unsigned char forks; /* of the process, when it was made */
} Object;

/* Registers a class, with its tables in `core.methods`, `.fields` and `.metatables`; core is on
 * top. */
void class_register(lua_State *L, const Class *kind);

typedef struct Members {
    const luaL_Reg *methods, *fields, *metamethods;
} Members;

/* Adds to a registered class what needs a higher layer than its own; core is on top. */
void class_extend(lua_State *L, const Class *kind, Members members);

/* The __index of every class, for one that handles some keys itself first. */
int object_index(lua_State *L);

/* Pushes a zeroed, open object. Acquire its resources afterwards, so that errors leak nothing. */
void *object_push(lua_State *L, const Class *kind, size_t size, int user_values);

/* The object at `index` if it has this class, open or not; else NULL. */
static inline void *object_test(lua_State *L, int index, const Class *kind) {
    Object *object = lua_touserdata(L, index);
    return object && lua_rawlen(L, index) >= sizeof *object && object->kind == kind ? object : NULL;
}

/* The object at `index` if it is of any of our classes; else NULL. */
Object *object_test_any(lua_State *L, int index);

_Noreturn void object_refuse(lua_State *L, int index, const Class *kind);

static inline void *object_check(lua_State *L, int index, const Class *kind) {
    Object *object = object_test(L, index, kind);
    if (!object || !object->open) object_refuse(L, index, kind);
    return object;
}

/* Closes the object at `index`, as its `close` method does. */
void object_close(lua_State *L, int index);

/* Closes and pops the temporary object on top, so that its memory is free at once. */
void object_drop(lua_State *L);

/* For a child of fork(): the objects that exist now are the parent's, and are never released. */
void objects_disown(void);

/* The bytes of Lua's heap, or a great many inside a finalizer, where nothing can be collected. */
size_t heap_size(lua_State *L);

/* One userdata stands for one C object, for as long as Lua holds it and it is open. */
bool object_push_known(lua_State *L, const void *identity);
void object_remember(lua_State *L, const void *identity);

/* Pushes the registry's table under `key`, made on first use with the weak `mode`. */
void push_weak_table(lua_State *L, const void *key, const char *mode);
