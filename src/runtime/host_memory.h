/* Large host allocations. */
#pragma once

#include "base/base.h"

#define HUGE_PAGE (2 * MIB)

/* Page-aligned memory for free(), or NULL. */
void *host_allocate(size_t size);

/* A CL_MEM_USE_HOST_PTR buffer on memory that is freed when the driver is done with it. */
cl_mem host_backed_buffer(cl_context context, cl_mem_flags flags, size_t size, cl_int *status);

/* lua_pushlstring for data of any size. */
void push_bytes(lua_State *L, const void *data, size_t size);
