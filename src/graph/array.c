#include "graph/array.h"

#include <string.h>

#include "base/modules.h"
#include "graph/free_list.h"

Array *memory_check(lua_State *L, int index) {
    if (!object_test(L, index, &buffer_class)) return array_check(L, index);
    Array *buffer = object_check(L, index, &buffer_class);
    context_require_open(L, array_context(buffer));
    return buffer;
}

_Static_assert(sizeof(Storage) <= RECORD_SIZE, "storages come from the free list");

Array *array_push_unbacked(lua_State *L, const Class *kind, Context *context, const Type *type,
                           const Layout *shape) {
    size_t size;
    if (__builtin_mul_overflow((size_t)layout_size(shape), type->size, &size))
        fail(L, "shape %s is too large for %s", layout_describe(L, shape), type->name);
    luaL_checkstack(L, LUA_MINSTACK, NULL);
    Array *array = object_push(L, kind, sizeof *array, 0);
    array->type = type;
    array->layout = *shape;
    layout_make_dense(&array->layout);
    array->storage = free_list_take(L, sizeof(Storage));
    *array->storage = (Storage){.references = 1, .context = context_retain(context), .size = size};
    return array;
}

Array *array_push(lua_State *L, Context *context, const Type *type, const Layout *shape) {
    Array *array = array_push_unbacked(L, &array_class, context, type, shape);
    array->storage->block = block_acquire(L, context, array->storage->size);
    return array;
}

Array *array_push_bytes(lua_State *L, Context *context, size_t size) {
    return array_push(L, context, &basic_types[TYPE_UCHAR],
                      &(Layout){.rank = 1, .shape = {(int64_t)size}});
}

Array *memory_push_view(lua_State *L, const Class *kind, const Array *array) {
    Array *view = object_push(L, kind, sizeof *view, 0);
    view->read_only = array->read_only;
    view->storage = array->storage;
    view->storage->references++;
    view->type = array->type;
    view->layout = array->layout;
    return view;
}

static void release_array(void *object) {
    Array *array = object;
    if (array->holds_map) host_view_end_scope(array->storage->block);
    storage_release(array->storage);
}

static int describe_array(lua_State *L) {
    if (array_context(lua_touserdata(L, 1))->closed) {
        lua_pushliteral(L, "clua.array (its context is closed)");
        return 1;
    }
    lua_settop(L, 1);
    module_call(L, "clua.array.format", "array", 1, 1);
    return 1;
}

static int describe_buffer(lua_State *L) {
    const Array *buffer = lua_touserdata(L, 1);
    lua_pushfstring(L, "clua.buffer: %I bytes, %s", (lua_Integer)buffer->layout.shape[0],
                    access_name(buffer->storage->access));
    return 1;
}

/* members.c and buffer.c add their members. */
const Class array_class = {"clua.array", .describe = describe_array, .release = release_array};
const Class buffer_class = {"clua.buffer", .describe = describe_buffer, .release = release_array};

char *array_host(lua_State *L, const Array *array, HostAccess access) {
    Storage *storage = array->storage;
    Block *block;
    if (access == HOST_READ) block = storage_read(L, storage);
    else if (access == HOST_OVERWRITE && array_is_whole(array))
        block = storage_overwrite(L, storage);
    else block = storage_write(L, storage);
    int64_t first, span = layout_span(&array->layout, &first), size = (int64_t)array->type->size;
    if (access == HOST_OVERWRITE && !layout_is_dense(&array->layout)) access = HOST_UPDATE;
    return block_host(L, block, (size_t)(first * size), (size_t)(span * size), access) +
           (array->layout.offset - first) * size;
}

static char *gather(const Array *array, int axis, const char *source, char *target) {
    size_t size = array->type->size;
    if (axis == array->layout.rank) return (char *)memcpy(target, source, size) + size;
    for (int64_t i = 0; i < array->layout.shape[axis]; i++)
        target = gather(array, axis + 1, source + i * array->layout.stride[axis] * (int64_t)size,
                        target);
    return target;
}

const char *array_host_dense(lua_State *L, const Array *array) {
    if (layout_is_dense(&array->layout)) return array_host(L, array, HOST_READ);
    if (array_bytes(array) > array_context(array)->pool.limit)
        fail(L, "out of memory: a view of shape %s is too large to read",
             layout_describe(L, &array->layout));
    char *dense = push_scratch(L, array_bytes(array));
    gather(array, 0, array_host(L, array, HOST_READ), dense);
    return dense;
}

/* Fusing a node a second time, or under a broadcast, would repeat its work; a loop that keeps
 * extending an expression that it also reads would even need a new kernel each time round. */
Node *node_fusable(const Array *array, int64_t size) {
    Node *node = array->storage->pending;
    bool as_is = node && node->type == array->type && layout_equal(&node->layout, &array->layout);
    return as_is && !node->was_fused && layout_size(&node->layout) == size ? node : NULL;
}

void node_from_array(lua_State *L, const Array *array, int64_t size, Node **owner) {
    Node *pending = node_fusable(array, size);
    if (pending) {
        *owner = node_retain(pending);
        return;
    }
    if (array->storage->access == CL_MEM_WRITE_ONLY)
        fail(L, "the device cannot read a write_only buffer");
    Block *block = storage_read(L, array->storage);
    block_require_unmapped(L, block);
    Node *leaf = *owner = node_create(L, NODE_LEAF, array->type);
    leaf->layout = array->layout;
    leaf->block = block_retain(block);
    node_list_reader(leaf, &array->storage->readers);
}
