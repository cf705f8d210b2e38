/* Handing arrays to other libraries. */
#pragma once

#include "graph/array.h"
#include "runtime/submit.h"

/* The queue for a library's commands, which it expects to run in order. */
Queue *library_queue(lua_State *L, Context *context);

int library_gemm(lua_State *L);
int library_fft(lua_State *L);
int library_real_fft(lua_State *L);
