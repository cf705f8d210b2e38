/* Raw buffers: untyped bytes that never move. Positions count from 1, as in Lua's strings. */
#include "base/options.h"
#include "base/value.h"
#include "graph/members.h"
#include "os/pages.h"
#include "runtime/contents.h"
#include "runtime/poison.h"

static int new_buffer(lua_State *L) {
    static const char *const host_names[] = {"copy", "use", "alloc", NULL};
    static const cl_mem_flags host_flags[] = {0, CL_MEM_USE_HOST_PTR, CL_MEM_ALLOC_HOST_PTR};
    Context *context = context_check(L, 1);
    cl_mem_flags access = access_option(L, 3);
    cl_mem_flags host = host_flags[option_choice(L, 3, "host", host_names)];
    const char *bytes = lua_type(L, 2) == LUA_TSTRING ? lua_tostring(L, 2) : NULL;
    if (!bytes && lua_type(L, 2) != LUA_TNUMBER) fail_expected(L, 2, "a size or a string of bytes");
    int64_t size = bytes ? (int64_t)lua_rawlen(L, 2) : check_integer(L, 2, "a buffer's size");
    if (size < 0) fail(L, "a buffer's size cannot be negative, got %lld", (long long)size);

    Storage *storage = array_push_unbacked(L, &buffer_class, context, &basic_types[TYPE_UCHAR],
                                           &(Layout){.rank = 1, .shape = {size}})
                           ->storage;
    storage->access = access;
    storage->block = access == CL_MEM_READ_WRITE && !host
                         ? block_acquire(L, context, storage->size)
                         : block_create(L, context, storage->size, access | host);
    block_move(storage->block, FIXED);
    if (bytes) block_write(L, storage->block, 0, storage->size, bytes);
    else poison_if_checked(L, storage->block);
    return 1;
}

static const Array *check_buffer(lua_State *L, int index) {
    object_check(L, index, &buffer_class);
    return memory_check(L, index);
}

typedef struct Range {
    size_t offset, size;
} Range;

static int64_t check_position(lua_State *L, int index, int64_t length, int64_t otherwise) {
    int64_t position =
        lua_isnoneornil(L, index) ? otherwise : check_integer(L, index, "a position");
    return position < 0 ? length + 1 + position : position;
}

/* The offset is from the start of the storage. */
static Range check_range(lua_State *L, const Array *buffer, int64_t from, int64_t to) {
    int64_t length = buffer->layout.shape[0];
    if (from < 1 || to > length || to < from - 1)
        fail(L, "bytes %lld to %lld are out of range for a buffer of %lld", (long long)from,
             (long long)to, (long long)length);
    return (Range){(size_t)(buffer->layout.offset + from - 1), (size_t)(to - from + 1)};
}

static Range check_from_to(lua_State *L, const Array *buffer, int index) {
    int64_t length = buffer->layout.shape[0];
    return check_range(L, buffer, check_position(L, index, length, 1),
                       check_position(L, index + 1, length, length));
}

static Range check_at(lua_State *L, const Array *buffer, int index, size_t size) {
    int64_t length = buffer->layout.shape[0],
            from = min64(check_position(L, index, length, 1), INT64_MAX / 2);
    return check_range(L, buffer, from, max64(from, 0) + (int64_t)size - 1);
}

static int read_bytes(lua_State *L) {
    const Array *buffer = check_buffer(L, 1);
    Range range = check_from_to(L, buffer, 2);
    push_bytes(L,
               block_host(L, storage_read(L, buffer->storage), range.offset, range.size, HOST_READ),
               range.size);
    return 1;
}

static int write_bytes(lua_State *L) {
    const Array *buffer = check_buffer(L, 1);
    size_t size;
    const char *bytes = check_string(L, 2, "the bytes", &size);
    Range range = check_at(L, buffer, 3, size);
    block_write(L, storage_write(L, buffer->storage), range.offset, size, bytes);
    lua_settop(L, 1);
    return 1;
}

static int fill(lua_State *L) {
    const Array *buffer = check_buffer(L, 1);
    char small[LARGEST_ELEMENT];
    size_t size = 1;
    const char *pattern = lua_type(L, 2) == LUA_TSTRING ? lua_tolstring(L, 2, &size)
                                                        : value_check(L, 2, buffer->type, small);
    Range range = check_from_to(L, buffer, 3);
    if (size == 0 || range.offset % size != 0 || range.size % size != 0)
        fail(L, "the range to fill must start and end on a multiple of the pattern's %zu bytes",
             size);
    block_fill(L, storage_write(L, buffer->storage), range.offset, range.size, pattern, size);
    lua_settop(L, 1);
    return 1;
}

/* buffer:copy([target [, at [, from [, to]]]]) */
static int copy(lua_State *L) {
    const Array *source = check_buffer(L, 1);
    lua_settop(L, 5);
    Range from = check_from_to(L, source, 4);
    if (lua_isnil(L, 2)) {
        lua_pushcfunction(L, new_buffer);
        context_push(L, array_context(source));
        lua_pushinteger(L, (lua_Integer)from.size);
        lua_call(L, 2, 1);
        lua_replace(L, 2);
    }
    const Array *target = check_buffer(L, 2);
    if (array_context(target) != array_context(source))
        fail(L, "the target belongs to another context");
    Range to = check_at(L, target, 3, from.size);
    Block *into = storage_write(L, target->storage), *out_of = storage_read(L, source->storage);
    if (blocks_share_buffer(into, out_of)) { /* OpenCL refuses ranges that overlap */
        Block *between = array_push_bytes(L, array_context(source), from.size)->storage->block;
        block_copy(L, between, 0, out_of, from.offset, from.size);
        out_of = between;
        from.offset = 0;
    }
    block_copy(L, into, to.offset, out_of, from.offset, from.size);
    lua_settop(L, 2);
    return 1;
}

static int buffer_size(lua_State *L) {
    lua_pushinteger(L, check_buffer(L, 1)->layout.shape[0]);
    return 1;
}

static int buffer_access(lua_State *L) {
    lua_pushstring(L, access_name(check_buffer(L, 1)->storage->access));
    return 1;
}

static const Members members = {
    .methods = (const luaL_Reg[]){{"bytes", read_bytes},
                                  {"write", write_bytes},
                                  {"fill", fill},
                                  {"copy", copy},
                                  {"map", memory_map},
                                  {"view", memory_view},
                                  {0}},
    .fields = (const luaL_Reg[]){{"size", buffer_size},
                                 {"access", buffer_access},
                                 {"context", memory_context},
                                 {"queue", memory_queue},
                                 {0}},
    .metamethods = (const luaL_Reg[]){{"__len", buffer_size}, {0}},
};

void buffer_open(lua_State *L) {
    class_register(L, &buffer_class);
    class_extend(L, &buffer_class, members);
    luaL_getsubtable(L, -1, "constructors");
    lua_pushcfunction(L, new_buffer);
    lua_setfield(L, -2, "buffer");
    lua_pop(L, 1);
}
