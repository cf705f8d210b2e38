/* Some drivers keep the private memory of a whole group on one thread's stack, and do not look
 * whether it fits. */
#pragma once

#include "launch/kernel.h"
#include "runtime/command.h"

/* Raises for a group that does not fit, and gives a grid without one a group if it has to. */
void private_memory_fit(lua_State *L, const Kernel *kernel, Grid *grid);
