#include "graph/layout.h"

#include <string.h>

#include "base/options.h"

void layout_make_dense(Layout *layout) {
    int64_t stride = 1;
    layout->offset = 0;
    for (int axis = layout->rank - 1; axis >= 0; axis--) {
        layout->stride[axis] = stride;
        stride *= layout->shape[axis];
    }
}

void layout_remove_axis(Layout *layout, int axis) {
    for (layout->rank--; axis < layout->rank; axis++) {
        layout->shape[axis] = layout->shape[axis + 1];
        layout->stride[axis] = layout->stride[axis + 1];
    }
}

bool layout_same_shape(const Layout *a, const Layout *b) {
    return a->rank == b->rank &&
           memcmp(a->shape, b->shape, (size_t)a->rank * sizeof *a->shape) == 0;
}

bool layout_equal(const Layout *a, const Layout *b) {
    return a->offset == b->offset && layout_same_shape(a, b) &&
           memcmp(a->stride, b->stride, (size_t)a->rank * sizeof *a->stride) == 0;
}

int64_t layout_span(const Layout *layout, int64_t *first) {
    int64_t last = *first = layout->offset;
    if (layout_size(layout) == 0) return 0;
    for (int axis = 0; axis < layout->rank; axis++) {
        int64_t reach = (layout->shape[axis] - 1) * layout->stride[axis];
        *(reach < 0 ? first : &last) += reach;
    }
    return last - *first + 1;
}

bool layout_broadcast(Layout *layout, const Layout *target) {
    int added = target->rank - layout->rank;
    if (added < 0) return false;
    for (int axis = 0; axis < layout->rank; axis++)
        if (layout->shape[axis] != 1 && layout->shape[axis] != target->shape[axis + added])
            return false;
    for (int axis = target->rank - 1; axis >= 0; axis--) {
        bool kept = axis >= added && layout->shape[axis - added] == target->shape[axis];
        layout->stride[axis] = kept ? layout->stride[axis - added] : 0;
        layout->shape[axis] = target->shape[axis];
    }
    layout->rank = target->rank;
    return true;
}

bool layout_unite(Layout *shape, const Layout *other) {
    int rank = (int)max64(shape->rank, other->rank);
    int64_t united[LAYOUT_AXES];
    for (int back = 1; back <= rank; back++) {
        int64_t a = back <= shape->rank ? shape->shape[shape->rank - back] : 1;
        int64_t b = back <= other->rank ? other->shape[other->rank - back] : 1;
        if (a != b && a != 1 && b != 1) return false;
        united[rank - back] = a == 1 ? b : a;
    }
    shape->rank = rank;
    for (int axis = 0; axis < rank; axis++) shape->shape[axis] = united[axis];
    return true;
}

/* From the innermost axis out, each new axis takes its length from a run of evenly spaced elements,
 * which grows by the next old axis for as long as that continues it. */
bool layout_reshape(const Layout *layout, Layout *target) {
    layout_make_dense(target);
    target->offset = layout->offset;
    if (layout_is_dense(layout)) return true;
    int old = layout->rank - 1;
    int64_t run = 1, step = 1;
    for (int axis = target->rank - 1; axis >= 0; axis--) {
        for (; run % target->shape[axis] != 0; old--) {
            if (layout->shape[old] == 1) continue;
            if (run == 1) step = layout->stride[old];
            else if (layout->stride[old] != run * step) return false;
            run *= layout->shape[old];
        }
        target->stride[axis] = step;
        step *= target->shape[axis];
        run /= target->shape[axis];
    }
    return true;
}

void layout_check_size(lua_State *L, const Layout *layout) {
    const int64_t most = (int64_t)1 << 48;
    int64_t size = 1;
    for (int axis = 0; axis < layout->rank; axis++)
        if (__builtin_mul_overflow(size, max64(layout->shape[axis], 1), &size) || size > most)
            fail(L, "shape %s is too large: the limit is 2^48 elements",
                 layout_describe(L, layout));
}

static void read_lengths(lua_State *L, int index, Layout *layout) {
    *layout = (Layout){0};
    if (lua_type(L, index) == LUA_TNUMBER) {
        layout_add_axis(layout, check_integer(L, index, "a length"), 0);
        return;
    }
    if (!lua_istable(L, index)) fail_expected(L, index, "a shape (a number or a list)");
    lua_Integer rank = 0;
    for (lua_pushnil(L); lua_next(L, index); lua_pop(L, 1)) rank++;
    if (rank > MAX_RANK) fail(L, "an array has at most %d dimensions, got %lld", MAX_RANK, rank);
    for (int axis = 1; axis <= rank; axis++) {
        lua_rawgeti(L, index, axis);
        layout_add_axis(layout, check_integer(L, -1, "each length in a shape"), 0);
        lua_pop(L, 1);
    }
}

void layout_check_shape(lua_State *L, int index, Layout *layout, int64_t size) {
    read_lengths(L, lua_absindex(L, index), layout);
    int open_axis = -1;
    for (int axis = 0; axis < layout->rank; axis++) {
        if (layout->shape[axis] == -1 && size >= 0 && open_axis < 0) open_axis = axis;
        else if (layout->shape[axis] < 0)
            fail(L, "shape %s has a negative length", layout_describe(L, layout));
    }
    layout_check_size(L, layout);
    int64_t given = open_axis < 0 ? 0 : -layout_size(layout);
    if (given > 0 && size % given == 0) layout->shape[open_axis] = size / given;
    else if (size >= 0 && (open_axis >= 0 || layout_size(layout) != size))
        fail(L, "shape %s cannot hold %lld elements", layout_describe(L, layout), (long long)size);
    layout_make_dense(layout);
}

int layout_check_axis(lua_State *L, int index, int rank) {
    int64_t axis = check_integer(L, index, "an axis");
    if (axis == 0 || axis > rank || axis < -rank)
        fail(L, "axis %lld is out of range: the array has %d, counted from 1", (long long)axis,
             rank);
    return (int)(axis > 0 ? axis - 1 : rank + axis);
}

void layout_push_shape(lua_State *L, const Layout *layout) {
    lua_createtable(L, layout->rank, 0);
    for (int axis = 0; axis < layout->rank; axis++) {
        lua_pushinteger(L, layout->shape[axis]);
        lua_rawseti(L, -2, axis + 1);
    }
}

const char *layout_describe(lua_State *L, const Layout *layout) {
    luaL_checkstack(L, LAYOUT_AXES + 2, NULL);
    lua_pushliteral(L, "{");
    for (int axis = 0; axis < layout->rank; axis++)
        lua_pushfstring(L, axis ? ", %I" : "%I", (lua_Integer)layout->shape[axis]);
    lua_pushliteral(L, "}");
    lua_concat(L, layout->rank + 2);
    return lua_tostring(L, -1);
}
