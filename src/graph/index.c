/* a[i], a[{i, j}] and slices, read and written. */
#include "base/options.h"
#include "base/value.h"
#include "graph/members.h"

static _Noreturn void refuse_index(lua_State *L, int64_t index, int axis, int64_t length) {
    fail(L, "index %lld is out of range for axis %d, of length %lld%s", (long long)index, axis + 1,
         (long long)length, index == 0 ? " (indices count from 1)" : "");
}

/* Counted from 0. */
static int64_t check_position(lua_State *L, int index, const Layout *layout, int axis) {
    int64_t given = check_integer(L, index, "an index"), length = layout->shape[axis];
    if (given == 0 || given > length || given < -length) refuse_index(L, given, axis, length);
    return given > 0 ? given - 1 : length + given;
}

static int64_t slice_entry(lua_State *L, int slice, int position, int64_t otherwise) {
    int64_t value = lua_rawgeti(L, slice, position) == LUA_TNIL
                        ? otherwise
                        : check_integer(L, -1, "each part of a slice");
    lua_pop(L, 1);
    return value;
}

/* Adds the slice {from, to, step} on top of the stack to `view`. */
static void take_slice(lua_State *L, const Layout *layout, int axis, Layout *view) {
    int slice = lua_gettop(L);
    for (lua_pushnil(L); lua_next(L, slice); lua_pop(L, 1))
        if (!lua_isinteger(L, -2) || lua_tointeger(L, -2) < 1 || lua_tointeger(L, -2) > 3)
            fail(L, "a slice is {from, to, step}, and has no entry %s", describe_value(L, -2));
    int64_t length = layout->shape[axis], step = slice_entry(L, slice, 3, 1);
    if (step == 0) fail(L, "the step of a slice cannot be 0");
    int64_t given[] = {slice_entry(L, slice, 1, step > 0 ? 1 : length),
                       slice_entry(L, slice, 2, step > 0 ? length : 1)};
    int64_t from = given[0] < 0 ? length + 1 + given[0] : given[0],
            to = given[1] < 0 ? length + 1 + given[1] : given[1];
    bool empty = step > 0 ? from > to : from < to;
    /* An empty slice may lie just outside, as {n + 1, n} and {1, 0} do. */
    if (from < 1 - empty || from > length + empty) refuse_index(L, given[0], axis, length);
    if (to < 1 - empty || to > length + empty) refuse_index(L, given[1], axis, length);
    int64_t count = empty ? 0 : (to - from) / step + 1;
    if (!empty) view->offset += (from - 1) * layout->stride[axis];
    layout_add_axis(view, count, layout->stride[axis] * (count > 1 ? step : 1));
}

/* The part of `layout` that the key at index 2 selects. */
static void select_part(lua_State *L, const Layout *layout, Layout *view) {
    bool is_list = lua_istable(L, 2);
    if (lua_isboolean(L, 2))
        fail(L, "cannot index an array with a Lua boolean: compare arrays with :eq");
    if (!is_list && lua_type(L, 2) != LUA_TNUMBER)
        fail(L, "cannot index an array with %s: use a number or a list, or :take and :select",
             describe_value(L, 2));
    lua_Integer given = is_list ? 0 : 1;
    if (is_list)
        for (lua_pushnil(L); lua_next(L, 2); lua_pop(L, 1)) given++;
    if (given > layout->rank)
        fail(L, "too many indices: %lld for an array of shape %s", given,
             layout_describe(L, layout));
    view->rank = 0;
    view->offset = layout->offset;
    for (int axis = 0; axis < layout->rank; axis++) {
        if (axis >= given) {
            layout_add_axis(view, layout->shape[axis], layout->stride[axis]);
            continue;
        }
        if (is_list) lua_rawgeti(L, 2, axis + 1);
        else lua_pushvalue(L, 2);
        if (is_list && lua_istable(L, -1)) take_slice(L, layout, axis, view);
        else view->offset += check_position(L, -1, layout, axis) * layout->stride[axis];
        lua_pop(L, 1);
    }
    if (layout_size(view) == 0) view->offset = 0;
}

static int push_element(lua_State *L, const Array *array, int64_t offset) {
    size_t size = array->type->size;
    value_push(
        L, array->type,
        block_host(L, storage_read(L, array->storage), (size_t)offset * size, size, HOST_READ));
    return 1;
}

int array_index(lua_State *L) {
    if (lua_type(L, 2) == LUA_TSTRING) return object_index(L);
    const Array *array = array_check(L, 1);
    const Layout *layout = &array->layout;
    lua_Integer position = lua_tointegerx(L, 2, NULL);
    if (layout->rank == 1 && position >= 1 && position <= layout->shape[0])
        return push_element(L, array, layout->offset + (position - 1) * layout->stride[0]);
    if (layout->rank > 0 && position == layout->shape[0] + 1)
        return 0; /* this is how ipairs stops */
    Layout part;
    select_part(L, layout, &part);
    if (part.rank == 0) return push_element(L, array, part.offset);
    array_push_view(L, array)->layout = part;
    return 1;
}

int array_new_index(lua_State *L) {
    const Array *array = array_check(L, 1);
    array_require_writable(L, array);
    Layout part;
    select_part(L, &array->layout, &part);
    if (part.rank > 0 || object_test(L, 3, &array_class)) {
        Array *view = array_push_view(L, array);
        view->layout = part;
        assign_users_value(L, view, 3);
        return 0;
    }
    char small[LARGEST_ELEMENT];
    const void *value = value_check(L, 3, array->type, small);
    size_t size = array->type->size;
    Block *block = storage_write(L, array->storage);
    memcpy(block_host(L, block, (size_t)part.offset * size, size, HOST_UPDATE), value, size);
    block_publish(L, block);
    return 0;
}

int array_length(lua_State *L) {
    const Layout *layout = &array_check(L, 1)->layout;
    if (layout->rank == 0) fail(L, "an array of shape {} has no length: read it with :item()");
    lua_pushinteger(L, layout->shape[0]);
    return 1;
}

int array_item(lua_State *L) {
    const Array *array = array_check(L, 1);
    if (layout_size(&array->layout) != 1)
        fail(L, "item needs an array of one element, got shape %s",
             layout_describe(L, &array->layout));
    return push_element(L, array, array->layout.offset);
}
