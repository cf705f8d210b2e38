/* cl.local_memory: the argument for a `local` pointer. */
#pragma once

#include "launch/kernel.h"

extern const Class local_memory_class;

/* The bytes that the object at `index` asks for, once its type is checked against the parameter. */
size_t local_memory_bytes(lua_State *L, int index, const Kernel *kernel,
                          const Parameter *parameter);

void local_memory_open(lua_State *L);
