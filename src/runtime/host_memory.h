/* Host memory that a driver may go on using after Lua has dropped it. */
#pragma once

#include <stdatomic.h>

#include "base/base.h"

typedef struct HostMemory {
    atomic_int references; /* driver threads release them too */
    char *data;
    size_t size;
    bool is_view; /* someone else frees `data` */
} HostMemory;

/* `size` bytes with any contents, aligned for every OpenCL type, with one reference. */
HostMemory *host_memory_create(lua_State *L, size_t size);

/* One reference to memory that the caller sets, and frees once it holds the last. */
HostMemory *host_memory_create_view(lua_State *L);

static inline HostMemory *host_memory_retain(HostMemory *memory) {
    atomic_fetch_add(&memory->references, 1);
    return memory;
}

/* Accepts NULL. */
void host_memory_release(HostMemory *memory);

/* These keep the memory until the event has ended, or the memory object is gone. */
void host_memory_keep_for_event(HostMemory *memory, cl_event event);
void host_memory_keep_for_buffer(HostMemory *memory, cl_mem buffer);

/* A CL_MEM_USE_HOST_PTR buffer on `data`, or NULL. It calls `dispose(owner)` once the driver is
 * done with the buffer, or at once if there is none. `data` may be NULL for a failed allocation. */
cl_mem buffer_on_host(cl_context context, cl_mem_flags flags, size_t size, void *data,
                      void (*dispose)(void *owner), void *owner, cl_int *status);

/* Has the collector work as if Lua had allocated `size` bytes that it cannot see. */
void pace_collector(lua_State *L, size_t size);
