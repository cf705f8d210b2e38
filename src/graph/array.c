#include "graph/array.h"

#include <string.h>

#include "graph/spares.h"
#include "graph/unread.h"

Array *memory_check(lua_State *L, int index) {
    if (!object_test(L, index, &buffer_class)) return array_check(L, index);
    Array *buffer = object_check(L, index, &buffer_class);
    context_require_open(L, array_context(buffer));
    return buffer;
}

static Array *push_object(lua_State *L, const Class *kind, Context *context) {
    if (++context->pool.objects % 256 == 0) pool_check_heap(L, context);
    return object_push(L, kind, sizeof(Array), 0);
}

Array *array_push_unbacked(lua_State *L, const Class *kind, Context *context, const Type *type,
                           const Layout *shape) {
    size_t size;
    if (__builtin_mul_overflow((size_t)layout_size(shape), type->size, &size))
        fail(L, "shape %s is too large for %s", layout_describe(L, shape), type->name);
    luaL_checkstack(L, LUA_MINSTACK, NULL);
    Array *array = push_object(L, kind, context);
    array->type = type;
    array->layout = *shape;
    layout_make_dense(&array->layout);
    array->storage = spare_take(L, sizeof(Storage));
    *array->storage = (Storage){.references = 1, .context = context_retain(context), .size = size};
    unread_note(L);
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
    Array *view = push_object(L, kind, array_context(array));
    view->read_only = array->read_only;
    view->storage = array->storage;
    view->storage->references++;
    view->type = array->type;
    view->layout = array->layout;
    return view;
}

void array_drop(lua_State *L) {
    object_close(L, -1);
    lua_pop(L, 1);
}

void array_release(void *object) {
    Array *array = object;
    if (array->holds_map) mirror_end_scope(array->storage->block);
    storage_release(array->storage);
}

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
