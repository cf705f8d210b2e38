/* Writing a value or an expression to a view. */
#include "base/modules.h"
#include "base/value.h"
#include "graph/map.h"
#include "graph/members.h"
#include "graph/table.h"
#include "runtime/contents.h"

static Block *open_for_writing(lua_State *L, const Array *target) {
    return array_is_whole(target) ? storage_overwrite(L, target->storage)
                                  : storage_write(L, target->storage);
}

static void run(lua_State *L, Node *root, Block *block, const Array *target) {
    bool plain_copy = root->kind == NODE_LEAF && root->type == target->type &&
                      layout_is_dense(&root->layout) && layout_is_dense(&target->layout) &&
                      layout_size(&root->layout) == layout_size(&target->layout);
    if (plain_copy)
        block_copy(L, block, memory_offset(target), root->block,
                   (size_t)root->layout.offset * root->type->size, array_bytes(target));
    else map_into(L, root, block, target->type, &target->layout);
}

/* A view as `count` runs of `width` bytes, `pitch` apart. */
typedef struct Rows {
    size_t count, width, pitch;
} Rows;

static bool as_rows(const Array *array, Rows *rows) {
    Layout row = array->layout;
    *rows = (Rows){1, array_bytes(array), array_bytes(array)};
    if (layout_is_dense(&row)) return true;
    size_t count = (size_t)row.shape[0];
    int64_t pitch = row.stride[0];
    layout_remove_axis(&row, 0);
    *rows = (Rows){count, array_bytes(array) / count, (size_t)pitch * array->type->size};
    return layout_is_dense(&row) && pitch > layout_size(&row);
}

/* Where readers still need the old contents and most of them are replaced, writing to another block
 * and copying only the rest saves a pass over memory. A failure leaves the target as it was. */
static void run_beside(lua_State *L, Node *root, const Array *target, Rows rows) {
    Storage *storage = target->storage;
    Block *old = storage->block,
          *fresh = array_push_bytes(L, storage->context, storage->size)->storage->block;
    if (old) block_require_unmapped(L, old);
    run(L, root, fresh, target);
    size_t start = memory_offset(target), stop = start + (rows.count - 1) * rows.pitch + rows.width;
    if (!array_is_whole(target)) {
        old = storage_read(L, storage);
        block_copy(L, fresh, 0, old, 0, start);
        block_copy_rows(L, fresh, old, start + rows.width, rows.pitch - rows.width, rows.pitch,
                        rows.count - 1);
        block_copy(L, fresh, stop, old, stop, storage->size - stop);
    }
    storage_replace(storage, fresh);
    object_drop(L);
}

static void assign_node(lua_State *L, const Array *target, Node *root) {
    Storage *storage = target->storage;
    if (storage->access == CL_MEM_READ_ONLY)
        fail(L, "the device cannot write to a read_only buffer");
    if (layout_size(&target->layout) == 0) return;
    if (!array_is_whole(target)) storage_read(L, storage);
    Rows rows;
    if ((storage->pending || storage->readers) && !storage_is_fixed(storage) &&
        array_bytes(target) > storage->size / 2 && as_rows(target, &rows))
        run_beside(L, root, target, rows);
    else run(L, root, storage_write(L, storage), target);
}

static int rank_of_kind(const Type *type) {
    if (type->is_complex) return 3;
    return type->kind == KIND_FLOAT ? 2 : type->kind != KIND_BOOL;
}

/* Whether some value of `source`, which is of no higher kind, is out of the range of `target`. */
static bool may_overflow(const Type *source, const Type *target) {
    size_t from = lane_type(source)->size, to = lane_type(target)->size;
    if (source == target || source->kind == KIND_BOOL) return false;
    if (source->kind == target->kind) return from > to;
    if (target->kind == KIND_FLOAT) return target->scalar == TYPE_HALF && from > 1;
    return source->kind == KIND_SIGNED || from >= to;
}

/* Pushes the expression that converts the array, and records a fault for what does not fit. */
static const Array *push_fitted(lua_State *L, const Array *source, const Type *type) {
    array_push_view(L, source);
    lua_pushvalue(L, -1); /* stays, for the caller to close */
    type_push(L, type);
    module_call(L, "clua.array.convert", "fitted", 2, 1);
    return lua_touserdata(L, -1);
}

static void assign_array(lua_State *L, const Array *target, const Array *source) {
    if (array_context(source) != array_context(target))
        fail(L, "cannot assign an array of another context: move it with ctx:array(a)");
    Layout spread = source->layout;
    if (!layout_broadcast(&spread, &target->layout))
        fail(L, "cannot assign shape %s to shape %s", layout_describe(L, &source->layout),
             layout_describe(L, &target->layout));
    int top = lua_gettop(L);
    if (!type_is_basic(target->type) || !type_is_basic(source->type)) {
        if (source->type != target->type)
            fail(L, "cannot assign %s to an array of %s", source->type->name, target->type->name);
        source = array_push_words(L, source);
        target = array_push_words(L, target);
    } else if (rank_of_kind(source->type) > rank_of_kind(target->type)) {
        fail(L, "cannot assign %s to an array of %s: convert it with :astype(\"%s\")",
             source->type->name, target->type->name, target->type->name);
    } else if (may_overflow(source->type, target->type)) {
        source = push_fitted(L, source, target->type);
    }
    Node **root = node_push_holder(L);
    node_from_array(L, source, layout_size(&target->layout), root);
    assign_node(L, target, *root);
    while (lua_gettop(L) > top) object_drop(L);
}

/* Whether the value stands for one element of the type, and is no list of them. */
static bool is_element(lua_State *L, int index, const Type *type) {
    if (!lua_istable(L, index) || value_is_complex(L, index)) return true;
    if (type->kind == KIND_STRUCT) return lua_rawlen(L, index) == 0;
    bool flat = lua_rawgeti(L, index, 1) == LUA_TNUMBER;
    lua_pop(L, 1);
    return !type_is_basic(type) && flat && lua_rawlen(L, index) == (size_t)type->lanes;
}

static void assign_element(lua_State *L, const Array *target, int index) {
    char small[LARGEST_ELEMENT];
    const Type *type = target->type;
    const void *value = value_check(L, index, type, small);
    if (layout_is_dense(&target->layout)) {
        block_fill(L, open_for_writing(L, target), memory_offset(target), array_bytes(target),
                   value, type->size);
    } else if (type_is_basic(type)) {
        Node **root = node_push_holder(L);
        node_from_value(L, index, type, root);
        assign_node(L, target, *root);
        object_drop(L);
    } else {
        const Array *one = array_push(L, array_context(target), type, &(Layout){0});
        block_write(L, one->storage->block, 0, type->size, value);
        assign_array(L, target, one);
        object_drop(L);
    }
}

void assign_value(lua_State *L, const Array *target, int index) {
    array_require_writable(L, target);
    int top = lua_gettop(L);
    if (lua_isuserdata(L, index)) {
        assign_array(L, target, array_check(L, index));
    } else if (is_element(L, index, target->type)) {
        assign_element(L, target, index);
    } else {
        assign_array(L, target,
                     array_push_from_table(L, index, array_context(target), target->type));
        object_drop(L);
    }
    lua_settop(L, top);
}

void assign_users_value(lua_State *L, const Array *target, int index) {
    if (lua_isboolean(L, index))
        fail(L, "cannot assign a Lua boolean: `a == 0` is plain false in Lua, so compare arrays "
                "with :eq. To set every element, assign { true } or { false }");
    assign_value(L, target, index);
}

int array_assign(lua_State *L) {
    lua_settop(L, 2);
    assign_users_value(L, array_check(L, 1), 2);
    lua_settop(L, 1);
    return 1;
}

Array *array_push_copy(lua_State *L, const Array *array) {
    Array *copy = array_push(L, array_context(array), array->type, &array->layout);
    assign_array(L, copy, array);
    return copy;
}

int array_copy(lua_State *L) {
    array_push_copy(L, array_check(L, 1));
    return 1;
}
