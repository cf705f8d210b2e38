/* Handing arrays to other libraries. */
#pragma once

#include "graph/array.h"

/* The queue for a library's commands, which it expects to run in order. */
Queue *library_queue(lua_State *L, Context *context);

/* Readies the block for the queue, and returns its buffer. It allocates no Lua memory. */
cl_mem library_memory(lua_State *L, const Array *array, Queue *queue, bool writes);

int library_gemm(lua_State *L);
int library_fft(lua_State *L);
int library_real_fft(lua_State *L);
