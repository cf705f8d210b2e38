#include "api/pointer.h"

#include "api/handle.h"
#include "base/options.h"
#include "base/value.h"
#include "os/pages.h"

static Pointer *push_base(lua_State *L, void *data, size_t size) {
    Pointer *pointer = object_push(L, &pointer_class, sizeof *pointer, 1);
    pointer->base = pointer;
    pointer->type = &basic_types[TYPE_UCHAR];
    pointer->data = data;
    pointer->size = size;
    return pointer;
}

Pointer *pointer_push_host(lua_State *L, size_t size) {
    Pointer *pointer = push_base(L, NULL, size);
    pointer->host = host_memory_create(L, size);
    pointer->data = pointer->host->data;
    return pointer;
}

void pointer_push_mapped(lua_State *L, cl_mem memory, void *data, size_t size) {
    if (!data) return lua_pushnil(L);
    push_base(L, data, size)->mapped = memory;
    clRetainMemObject(memory);
}

static int close_pointer(lua_State *L);

static int close_kept(lua_State *L) {
    lua_rawgeti(L, 1, 1);
    lua_replace(L, 1);
    return close_pointer(L);
}

/* Other shared memory may hold its address, so as in C it lives until it is freed. Its keeper is
 * younger, so lua_close finalizes that first, and it waits for the queues. */
static void keep_until_freed(lua_State *L, const Pointer *base) {
    lua_createtable(L, 1, 1);
    lua_pushvalue(L, -2);
    lua_rawseti(L, -2, 1);
    lua_pushcfunction(L, close_kept);
    lua_setfield(L, -2, "__gc");
    lua_pushvalue(L, -1);
    lua_setmetatable(L, -2);
    lua_rawsetp(L, LUA_REGISTRYINDEX, base);
}

static void drop_keeper(lua_State *L, const Pointer *base) {
    lua_pushnil(L);
    lua_rawsetp(L, LUA_REGISTRYINDEX, base);
}

void pointer_push_shared(lua_State *L, cl_context context, void *data, size_t size) {
    if (!data) return lua_pushnil(L);
    Pointer *pointer = push_base(L, data, size);
    pointer->shared_in = context;
    clRetainContext(context);
    keep_until_freed(L, pointer);
}

static void push_base_of(lua_State *L, int index) {
    const Pointer *pointer = lua_touserdata(L, index);
    if (pointer->base == pointer) lua_pushvalue(L, index);
    else lua_getiuservalue(L, index, 1);
}

void pointer_revoke(lua_State *L, int index) {
    push_base_of(L, index);
    Pointer *base = lua_touserdata(L, -1);
    base->freed = true;
    object_close(L, -1);
    drop_keeper(L, base);
    lua_pop(L, 1);
}

static void release_pointer(void *object) {
    const Pointer *pointer = object;
    host_memory_release(pointer->host);
    if (pointer->mapped) clReleaseMemObject(pointer->mapped);
    if (pointer->shared_in && !pointer->freed) clSVMFree(pointer->shared_in, pointer->data);
    if (pointer->shared_in) clReleaseContext(pointer->shared_in);
}

static void drain_queues_for(lua_State *L, const Pointer *pointer) {
    if (!pointer->shared_in || pointer->freed || pointer->object.released) return;
    push_known_handles(L);
    for (lua_pushnil(L); lua_next(L, -2); lua_pop(L, 1)) {
        const Handle *handle = lua_touserdata(L, -1);
        if (handle->kind == QUEUE && handle->object.open) queue_drain(handle->pointer);
    }
}

static int close_pointer(lua_State *L) {
    Pointer *pointer = object_test(L, 1, &pointer_class);
    if (!pointer) object_refuse(L, 1, &pointer_class);
    drain_queues_for(L, pointer);
    object_close(L, 1);
    drop_keeper(L, pointer);
    return 0;
}

static const Pointer *check_pointer(lua_State *L, int index) {
    const Pointer *pointer = object_test(L, index, &pointer_class);
    if (!pointer) object_refuse(L, index, &pointer_class);
    if (!pointer_is_live(pointer)) fail(L, "the memory has been closed, freed or unmapped");
    return pointer;
}

static size_t count_of(const Pointer *pointer) { return pointer->size / pointer->type->size; }

/* Our names, and C's: "cl_float4", "size_t", "cl_bool". */
static const Type *check_c_type(lua_State *L, int index) {
    const char *name = lua_type(L, index) == LUA_TSTRING ? lua_tostring(L, index) : "";
    if (strcmp(name, "size_t") == 0 || strcmp(name, "cl_bitfield") == 0)
        return &basic_types[TYPE_ULONG];
    if (strcmp(name, "cl_bool") == 0) return &basic_types[TYPE_UINT];
    if (strncmp(name, "cl_", 3) == 0) {
        lua_pushstring(L, name + 3);
        lua_replace(L, index);
    }
    return type_check(L, index, false);
}

static char *element(lua_State *L, const Pointer *pointer, int index) {
    int64_t position = check_integer(L, index, "an index");
    if ((uint64_t)position >= count_of(pointer))
        fail(L, "index %lld is out of range for %zu elements, which count from 0",
             (long long)position, count_of(pointer));
    return pointer->data + (size_t)position * pointer->type->size;
}

static int get_element(lua_State *L) {
    if (lua_type(L, 2) != LUA_TNUMBER) return object_index(L);
    const Pointer *pointer = check_pointer(L, 1);
    value_push(L, pointer->type, element(L, pointer, 2));
    return 1;
}

static int set_element(lua_State *L) {
    char small[LARGEST_ELEMENT];
    const Pointer *pointer = check_pointer(L, 1);
    const void *value = value_check(L, 3, pointer->type, small);
    memcpy(element(L, pointer, 2), value, pointer->type->size);
    return 0;
}

static Pointer *push_view(lua_State *L, const Pointer *pointer, size_t offset) {
    Pointer *view = push_base(L, pointer->data + offset, pointer->size - offset);
    view->base = pointer->base;
    view->type = pointer->type;
    push_base_of(L, 1);
    lua_setiuservalue(L, -2, 1);
    return view;
}

static int advance(lua_State *L) {
    const Pointer *pointer = check_pointer(L, 1);
    int64_t count = check_integer(L, 2, "what is added to memory");
    if ((uint64_t)count > count_of(pointer))
        fail(L, "cannot advance by %lld in memory of %zu elements", (long long)count,
             count_of(pointer));
    push_view(L, pointer, (size_t)count * pointer->type->size);
    return 1;
}

static int cast(lua_State *L) {
    const Pointer *pointer = check_pointer(L, 1);
    const Type *type = check_c_type(L, 2);
    push_view(L, pointer, 0)->type = type;
    return 1;
}

static int to_bytes(lua_State *L) {
    const Pointer *pointer = check_pointer(L, 1);
    push_bytes(L, pointer->data, pointer->size);
    return 1;
}

static int to_table(lua_State *L) {
    const Pointer *pointer = check_pointer(L, 1);
    lua_createtable(L, (int)min_size(count_of(pointer), INT32_MAX), 0);
    for (size_t i = 0; i < count_of(pointer); i++) {
        value_push(L, pointer->type, pointer->data + i * pointer->type->size);
        lua_rawseti(L, -2, (lua_Integer)i + 1);
    }
    return 1;
}

static int length(lua_State *L) {
    lua_pushinteger(L, (lua_Integer)count_of(check_pointer(L, 1)));
    return 1;
}

static int byte_count(lua_State *L) {
    lua_pushinteger(L, (lua_Integer)check_pointer(L, 1)->size);
    return 1;
}

static int element_type(lua_State *L) {
    type_push(L, check_pointer(L, 1)->type);
    return 1;
}

static int address(lua_State *L) {
    lua_pushinteger(L, (lua_Integer)(uintptr_t)check_pointer(L, 1)->data);
    return 1;
}

static int describe_pointer(lua_State *L) {
    const Pointer *pointer = lua_touserdata(L, 1);
    lua_pushfstring(L, "clua.memory: %I %s", (lua_Integer)count_of(pointer), pointer->type->name);
    return 1;
}

static void store_list(lua_State *L, const Pointer *pointer, int list, lua_Integer first) {
    for (lua_pushnil(L); lua_next(L, list); lua_pop(L, 1))
        if (!lua_isinteger(L, -2) ||
            (size_t)lua_tointeger(L, -2) - (size_t)first >= count_of(pointer))
            fail(L, "memory: contents must be a list, but has the key %s", describe_value(L, -2));
    for (size_t i = 0; i < count_of(pointer); i++, lua_pop(L, 1)) {
        lua_rawgeti(L, list, first + (lua_Integer)i);
        const char *problem =
            value_store(L, lua_gettop(L), pointer->type, pointer->data + i * pointer->type->size);
        if (problem) fail(L, "element %zu: %s", i, problem);
    }
}

/* api.memory(type, count or list or bytes) */
static int new_memory(lua_State *L) {
    lua_settop(L, 2);
    const Type *type = check_c_type(L, 1);
    int given = lua_type(L, 2);
    bool from_zero = given == LUA_TTABLE && lua_rawgeti(L, 2, 0) != LUA_TNIL;
    size_t size = lua_rawlen(L, 2);
    if (given == LUA_TSTRING && size % type->size != 0)
        fail(L, "%zu bytes are no whole count of %s", size, type->name);
    if (given != LUA_TSTRING) {
        int64_t count = given == LUA_TTABLE ? (int64_t)size + from_zero
                                            : check_integer(L, 2, "the count of elements");
        if (count < 0 || __builtin_mul_overflow(count, type->size, &size) || size >> 46)
            fail(L, "cannot allocate %lld elements of %s", (long long)count, type->name);
    }
    Pointer *pointer = pointer_push_host(L, size);
    pointer->type = type;
    if (given == LUA_TSTRING) memcpy(pointer->data, lua_tostring(L, 2), size);
    else memset(pointer->data, 0, size);
    if (given == LUA_TTABLE) store_list(L, pointer, 2, !from_zero);
    return 1;
}

static int size_of(lua_State *L) {
    const char *name = lua_type(L, 1) == LUA_TSTRING ? lua_tostring(L, 1) : "";
    const Pointer *pointer = object_test(L, 1, &pointer_class);
    size_t size = pointer ? pointer->size : 0;
    for (int kind = 0; kind <= SAMPLER; kind++)
        if (strcmp(name, handle_type_names[kind]) == 0) size = sizeof(void *);
    if (object_test(L, 1, &handle_class)) size = sizeof(void *);
    lua_pushinteger(L, (lua_Integer)(size || pointer ? size : check_c_type(L, 1)->size));
    return 1;
}

const Class pointer_class = {
    .name = "clua.memory",
    .methods = (const luaL_Reg[]){{"bytes", to_bytes},
                                  {"totable", to_table},
                                  {"cast", cast},
                                  {"close", close_pointer},
                                  {0}},
    .fields =
        (const luaL_Reg[]){{"size", byte_count}, {"type", element_type}, {"address", address}, {0}},
    .metamethods = (const luaL_Reg[]){{"__index", get_element},
                                      {"__newindex", set_element},
                                      {"__len", length},
                                      {"__add", advance},
                                      {"__close", close_pointer},
                                      {0}},
    .describe = describe_pointer,
    .release = release_pointer,
};

void pointer_add_functions(lua_State *L) {
    luaL_setfuncs(L, (const luaL_Reg[]){{"memory", new_memory}, {"sizeof", size_of}, {0}}, 0);
}
