/* The driver's side of a program. What to build, and caching, are in clua.program. */
#pragma once

#include "core/context.h"

typedef struct Program {
    Object object;
    Context *context;
    cl_program handle;
} Program;

extern const Class program_class;

/* Pushes a program with no handle yet. */
Program *program_push(lua_State *L, Context *context);

void program_open(lua_State *L);
