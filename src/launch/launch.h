#pragma once

#include "graph/array.h"
#include "launch/kernel.h"

/* One argument on its way to the driver. */
typedef struct Binding {
    Kernel *kernel;
    Parameter *parameter;
    cl_uint position;
    Queue *queue;
    size_t local_bytes; /* of all arguments so far */
} Binding;

/* kernel(range, ...) and kernel:enqueue(range, ...). */
int kernel_call(lua_State *L);
int kernel_enqueue(lua_State *L);

/* arguments.c */

/* The array or buffer at `index`, checked against the parameter; NULL for any other value. */
const Array *argument_memory(lua_State *L, int index, const Kernel *kernel,
                             const Parameter *parameter);

/* Sets an argument. Memory must be computed, and lie at the start of its block. */
void argument_bind(lua_State *L, int index, Binding *binding);

/* clSetKernelArg, for the `bind` of a class. */
void binding_set(lua_State *L, Binding *binding, size_t size, const void *value);

_Noreturn void argument_refuse(lua_State *L, int index, const Parameter *parameter);

void local_memory_open(lua_State *L);
void fault_record_open(lua_State *L);
