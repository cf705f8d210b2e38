/* What a translation has assumed of its sizes and integers, so that it could leave checks out. It
 * is a list of steps of interval arithmetic, which clua.compiler.bounds writes and explains. */
#pragma once

#include "base/base.h"

typedef struct Interval {
    int64_t low, high; /* empty if low is above high */
} Interval;

typedef struct Step {
    int operation;
    int64_t a, b; /* numbers, or the positions of earlier steps */
    Interval result;
} Step;

/* The value that a step of a call's inputs stands for. */
typedef int64_t (*InputReader)(lua_State *L, const void *call, int source, int axis);

/* Reads the list at `index`, which has three entries for each of `count` steps. */
void bounds_read(lua_State *L, int index, Step *steps, int count);

/* Whether the assumptions hold for a call. `range` is the index of a launch's range, or 0. */
bool bounds_hold(lua_State *L, Step *steps, int count, int range, InputReader read,
                 const void *call);

void bounds_open(lua_State *L);
