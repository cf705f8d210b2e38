/* Checking a launch's arguments against the kernel's parameters, and handing them to the driver. */
#pragma once

#include "graph/array.h"
#include "launch/kernel.h"
#include "runtime/command.h"

/* A launch's arguments follow the kernel and the range on the stack. */
enum { KERNEL_INDEX = 1, RANGE_INDEX, FIRST_ARGUMENT };

/* The array or buffer at `index`, checked against the parameter; NULL for any other value. */
const Array *argument_memory(lua_State *L, int index, const Kernel *kernel,
                             const Parameter *parameter);

/* Whether the argument is an enumerator's name, or a list that has one. */
bool argument_has_names(lua_State *L, int index, const Parameter *parameter);

/* Pushes such an argument with numbers in the place of the names. */
void argument_push_numbers(lua_State *L, int index, const Kernel *kernel,
                           const Parameter *parameter);

/* Sets all arguments, and adds their blocks to the command's uses, which need room for one for each
 * parameter. Memory must be computed, and lie at the start of its block. */
void arguments_bind(lua_State *L, Kernel *kernel, Command *command);

void arguments_open(lua_State *L);
