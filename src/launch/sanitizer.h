/* Hands a checked launch to clua.sanitizer, which first runs a twin of the kernel that has checks
 * written into it. */
#pragma once

#include "launch/kernel.h"
#include "runtime/command.h"

/* For a launch that can start now, whose arguments are on the stack. Raises what the twin finds,
 * and returns whether there was one. */
bool sanitizer_run(lua_State *L, Kernel *kernel, const Command *launch);

/* For one that has to wait: queues copies of its arguments, and pushes what sanitizer_resume takes,
 * or nil. */
void sanitizer_postpone(lua_State *L, Kernel *kernel, const Command *launch);

/* Pops that value. Pushes what the twin finds and returns true, or pushes nothing. */
bool sanitizer_resume(lua_State *L, Context *context);

void sanitizer_open(lua_State *L);
