/* One translation of a Lua function, and the test of whether a call may use it. */
#pragma once

#include "base/base.h"

/* The largest integer, length and id that compiled code keeps in an `int`. Twice it would not fit.
 */
enum { NARROW_LIMIT = (1 << 30) - 1 };

/* A call, as it lies on the stack. */
typedef struct Arguments {
    int first, count;
    int range;        /* a kernel's; 0 for a ufunc */
    bool as_elements; /* only the type of an array matters, and not its shape */
} Arguments;

/* Whether the integer, the array or the range of a launch stays within NARROW_LIMIT. */
bool is_narrow(lua_State *L, int index);

/* Replaces the description on top, which clua.compiler.unit makes, with a variant for such calls.
 */
void variant_create(lua_State *L, const Arguments *arguments);

/* If the variant on top fits the call, pushes the upvalues that it passes and returns true. */
bool variant_admits(lua_State *L, const Arguments *arguments);

/* Calls the target of the variant at `index`, or its `method`, and leaves one result on top. */
void variant_call(lua_State *L, int index, const Arguments *arguments, const char *method);

void variant_open(lua_State *L);
