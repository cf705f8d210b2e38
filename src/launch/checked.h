/* A checked launch. The kernel runs on guarded copies of its buffers, which are then searched for
 * signs of a fault. */
#pragma once

#include "launch/kernel.h"
#include "runtime/command.h"

/* In place of submit, for a launch whose arguments are bound. It waits for the kernel, and raises
 * what that did wrong. If a user event blocks the kernel, that is left to a later launch or to
 * core.settle_checks. */
void checked_launch(lua_State *L, Kernel *kernel, const Command *command);

void checked_open(lua_State *L);
