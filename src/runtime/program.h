/* The driver's side of a program. What to build, and caching, are in clua.program. */
#pragma once

#include "runtime/context.h"

typedef struct Program {
    Object object;
    Context *context;
    cl_program handle;
} Program;

extern const Class program_class;

/* Pushes a program with no handle yet. */
Program *program_push(lua_State *L, Context *context);

/* clGetProgramInfo, less NVIDIA's crash on the kernel names of a program that has none. */
cl_int program_get_info(void *handle, cl_uint what, size_t size, void *value, size_t *needed);

void program_open(lua_State *L);
