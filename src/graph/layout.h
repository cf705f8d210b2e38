/* Where an array's elements lie: shape, strides and offset, all counted in elements. */
#pragma once

#include "base/base.h"

/* One more axis than users may have, for the lanes of a vector or the words of a struct. */
enum { MAX_RANK = 8, LAYOUT_AXES = MAX_RANK + 1 };

typedef struct Layout {
    int rank;
    int64_t offset;
    int64_t shape[LAYOUT_AXES];
    int64_t stride[LAYOUT_AXES];
} Layout;

static inline int64_t layout_size(const Layout *layout) {
    int64_t size = 1;
    for (int axis = 0; axis < layout->rank; axis++) size *= layout->shape[axis];
    return size;
}

/* Whether the elements follow each other in row-major order. */
static inline bool layout_is_dense(const Layout *layout) {
    int64_t expected = 1;
    bool dense = true;
    for (int axis = layout->rank - 1; axis >= 0; axis--) {
        dense &= layout->shape[axis] == 1 || layout->stride[axis] == expected;
        expected *= layout->shape[axis];
    }
    return dense || expected == 0;
}

static inline void layout_add_axis(Layout *layout, int64_t length, int64_t stride) {
    layout->shape[layout->rank] = length;
    layout->stride[layout->rank++] = stride;
}

/* Gives the shape row-major strides from offset 0. */
void layout_make_dense(Layout *layout);
void layout_remove_axis(Layout *layout, int axis);
bool layout_same_shape(const Layout *a, const Layout *b);
bool layout_equal(const Layout *a, const Layout *b);

/* The number of elements from the lowest one reached, at `*first`, to the highest. */
int64_t layout_span(const Layout *layout, int64_t *first);

/* Repeats the layout to the target's shape, by NumPy's rules. False if they do not allow it. */
bool layout_broadcast(Layout *layout, const Layout *target);

/* Widens `shape` to one that `other` broadcasts to as well. False if there is none. */
bool layout_unite(Layout *shape, const Layout *other);

/* Gives `target`, which has a shape of the same size, the same elements. False if no strides can.
 */
bool layout_reshape(const Layout *layout, Layout *target);

/* Raises unless the shape's size, in bytes too, is safe to compute with. */
void layout_check_size(lua_State *L, const Layout *layout);

/* Reads a number or a list as a dense layout. With `size` >= 0, one entry may be -1: "the rest". */
void layout_check_shape(lua_State *L, int index, Layout *layout, int64_t size);

/* Reads an axis, which counts from 1 or from the end, and returns it counted from 0. */
int layout_check_axis(lua_State *L, int index, int rank);

void layout_push_shape(lua_State *L, const Layout *layout);

/* Pushes and returns text such as "{2, 3}". */
const char *layout_describe(lua_State *L, const Layout *layout);
