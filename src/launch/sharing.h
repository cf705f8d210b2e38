/* Arguments that are the same memory. What becomes of views is decided in clua.launch.views. */
#pragma once

#include "graph/array.h"
#include "launch/kernel.h"

/* These raise if the argument at `index` overlaps another one in a way that loses writes: for an
 * array or a buffer that others hold too, and for a table. */
void sharing_check_aliases(lua_State *L, int index, const Kernel *kernel,
                           const Parameter *parameter);
void sharing_check_table(lua_State *L, int index, const Kernel *kernel, const Parameter *parameter);

void sharing_open(lua_State *L);
