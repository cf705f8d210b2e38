/* Views that rearrange or reinterpret an array. Slices are in index.c. */
#include "base/options.h"
#include "graph/members.h"

int array_reshape(lua_State *L) {
    const Array *array = array_check(L, 1);
    Layout target;
    layout_check_shape(L, 2, &target, layout_size(&array->layout));
    if (layout_reshape(&array->layout, &target)) {
        array_push_view(L, array)->layout = target;
        return 1;
    }
    Array *copy = array_push_copy(L, array);
    layout_reshape(&copy->layout, &target);
    copy->layout = target;
    copy->read_only = "this reshaped array: no strides could express it, so it is a copy, and the "
                      "write would be lost; reshape a :copy() instead";
    return 1;
}

int array_transpose(lua_State *L) {
    const Array *array = array_check(L, 1);
    const Layout *layout = &array->layout;
    bool reverse = lua_isnoneornil(L, 2);
    if (!reverse && (!lua_istable(L, 2) || lua_rawlen(L, 2) != (size_t)layout->rank))
        fail(L, "transpose takes a list of all %d axes, or nothing to reverse them", layout->rank);
    Layout target = {.offset = layout->offset};
    unsigned taken = 0;
    for (int position = 1; position <= layout->rank; position++) {
        int axis = layout->rank - position;
        if (!reverse) {
            lua_rawgeti(L, 2, position);
            axis = layout_check_axis(L, -1, layout->rank);
            lua_pop(L, 1);
        }
        if (taken & 1U << axis) fail(L, "transpose got axis %d twice", axis + 1);
        taken |= 1U << axis;
        layout_add_axis(&target, layout->shape[axis], layout->stride[axis]);
    }
    array_push_view(L, array)->layout = target;
    return 1;
}

int array_broadcast(lua_State *L) {
    const Array *array = array_check(L, 1);
    Layout target;
    layout_check_shape(L, 2, &target, -1);
    Array *view = array_push_view(L, array);
    if (!layout_broadcast(&view->layout, &target))
        fail(L, "cannot broadcast shape %s to %s", layout_describe(L, &array->layout),
             layout_describe(L, &target));
    if (layout_size(&target) > layout_size(&array->layout))
        view->read_only = "a broadcast view, whose elements repeat: write to a :copy()";
    return 1;
}

/* Counts the same bytes in units of `to`, which changes the length of the last axis. */
static bool change_unit(Layout *layout, int64_t from, int64_t to) {
    if (from == to) return true;
    if (layout->rank == 0) layout_add_axis(layout, 1, 1);
    int last = layout->rank - 1;
    if (layout->shape[last] > 1 && layout->stride[last] != 1) return false;
    bool whole = layout->offset * from % to == 0 && layout->shape[last] * from % to == 0;
    layout->offset = layout->offset * from / to;
    layout->shape[last] = layout->shape[last] * from / to;
    layout->stride[last] = 1;
    for (int axis = 0; axis < last; axis++) {
        whole &= layout->shape[axis] <= 1 || layout->stride[axis] * from % to == 0;
        layout->stride[axis] = layout->stride[axis] * from / to;
    }
    return whole;
}

int memory_view(lua_State *L) {
    const Array *array = memory_check(L, 1);
    const Type *type = type_check(L, 2, array_context(array)->double_precision);
    Array *view = array_push_view(L, array);
    view->type = type;
    if (!change_unit(&view->layout, (int64_t)array->type->size, (int64_t)type->size))
        fail(L,
             "cannot view %s %s as %s: the last axis must be contiguous, and start and end on "
             "multiples of %zu bytes",
             array->type->name, layout_describe(L, &array->layout), type->name, type->size);
    return 1;
}

Array *array_push_words(lua_State *L, const Array *array) {
    static const TypeId widest_first[] = {TYPE_ULONG, TYPE_UINT, TYPE_USHORT, TYPE_UCHAR};
    const TypeId *word = widest_first;
    while (array->type->size % basic_types[*word].size != 0) word++;
    Array *view = array_push_view(L, array);
    view->type = &basic_types[*word];
    if (view->layout.rank > MAX_RANK) fail(L, "an array has at most %d dimensions", MAX_RANK);
    layout_add_axis(&view->layout, 1, 1);
    change_unit(&view->layout, (int64_t)array->type->size, (int64_t)view->type->size);
    return view;
}

static int words(lua_State *L) {
    array_push_words(L, memory_check(L, 1));
    return 1;
}

/* core.placement(memory): where an array or a buffer lies, in bytes. */
static int placement(lua_State *L) {
    const Array *array = memory_check(L, 1);
    int64_t first, span = layout_span(&array->layout, &first), size = (int64_t)array->type->size;
    lua_createtable(L, 0, 8);
    lua_pushlightuserdata(L, array->storage);
    lua_setfield(L, -2, "storage");
    set_integer_field(L, "first", first * size);
    set_integer_field(L, "stop", (first + span) * size);
    lua_pushboolean(L, layout_is_dense(&array->layout));
    lua_setfield(L, -2, "dense");
    lua_pushstring(L, array->read_only);
    lua_setfield(L, -2, "read_only");
    lua_createtable(L, array->layout.rank, 0);
    for (int axis = 0; axis < array->layout.rank; axis++) {
        lua_pushinteger(L, array->layout.stride[axis] * size);
        lua_rawseti(L, -2, axis + 1);
    }
    lua_setfield(L, -2, "strides");
    return 1;
}

/* core.whole_storage(memory): every byte of the storage, as a buffer. */
static int whole_storage(lua_State *L) {
    Array *view = memory_push_view(L, &buffer_class, memory_check(L, 1));
    view->read_only = NULL;
    view->type = &basic_types[TYPE_UCHAR];
    view->layout = (Layout){.rank = 1, .shape = {(int64_t)view->storage->size}, .stride = {1}};
    return 1;
}

void view_open(lua_State *L) {
    static const luaL_Reg functions[] = {
        {"words", words}, {"placement", placement}, {"whole_storage", whole_storage}, {0}};
    luaL_setfuncs(L, functions, 0);
}
