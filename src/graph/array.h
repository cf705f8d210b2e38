/* Arrays and raw buffers: typed or untyped views of a storage. */
#pragma once

#include "base/types.h"
#include "graph/layout.h"
#include "graph/storage.h"
#include "runtime/host_view.h"

typedef struct Array {
    Object object;
    bool holds_map;        /* made by map(), and ends that scope when it closes */
    const char *read_only; /* the reason why it cannot be written, or NULL */
    Storage *storage;
    const Type *type; /* uchar for a buffer */
    Layout layout;
} Array;

extern const Class array_class, buffer_class;

/* An open array of an open context. */
static inline Array *array_check(lua_State *L, int index) {
    Array *array = object_check(L, index, &array_class);
    context_require_open(L, array->storage->context);
    return array;
}

/* The same, but it may be a buffer. */
Array *memory_check(lua_State *L, int index);

/* The array or buffer at `index`, open or not; else NULL. */
static inline Array *memory_test(lua_State *L, int index) {
    Array *array = object_test(L, index, &array_class);
    return array ? array : object_test(L, index, &buffer_class);
}

/* In bytes, from the start of the storage. */
static inline size_t memory_offset(const Array *array) {
    return (size_t)array->layout.offset * array->type->size;
}

static inline Context *array_context(const Array *array) { return array->storage->context; }

static inline size_t array_bytes(const Array *array) {
    return (size_t)layout_size(&array->layout) * array->type->size;
}

/* Whether it shows all of its storage, in order. */
static inline bool array_is_whole(const Array *array) {
    return array_bytes(array) == array->storage->size && layout_is_dense(&array->layout);
}

static inline void array_require_writable(lua_State *L, const Array *array) {
    if (array->read_only) fail(L, "cannot write to %s", array->read_only);
}

/* Pushes a dense array or buffer whose storage still needs a block or an expression. */
Array *array_push_unbacked(lua_State *L, const Class *kind, Context *context, const Type *type,
                           const Layout *shape);

/* These push a dense array with any contents. */
Array *array_push(lua_State *L, Context *context, const Type *type, const Layout *shape);
Array *array_push_bytes(lua_State *L, Context *context, size_t size);

/* Pushes another view like `array`, for the caller to adjust. */
Array *memory_push_view(lua_State *L, const Class *kind, const Array *array);

static inline Array *array_push_view(lua_State *L, const Array *array) {
    return memory_push_view(L, &array_class, array);
}

/* The host address of the first element, valid until the device next uses the array. */
char *array_host(lua_State *L, const Array *array, HostAccess access);

/* The same for the elements in row-major order. Pushes scratch memory if it has to gather them. */
const char *array_host_dense(lua_State *L, const Array *array);

/* The expression that `array` shows as it is, if it can become part of one of `size` elements. */
Node *node_fusable(const Array *array, int64_t size);

/* Stores a reference in `*owner`: to the array's fusable expression, or else to a leaf of it. */
void node_from_array(lua_State *L, const Array *array, int64_t size, Node **owner);
