#include "runtime/host_memory.h"

#include <limits.h>
#include <stdlib.h>

#include "base/value.h"
#include "os/pages.h"

void pace_collector(lua_State *L, size_t size) {
    if (size >= KIB && lua_gc(L, LUA_GCISRUNNING) > 0)
        lua_gc(L, LUA_GCSTEP, (int)min_size(size / KIB, INT_MAX));
}

HostMemory *host_memory_create(lua_State *L, size_t size) {
    pace_collector(L, size);
    HostMemory *host = allocate(L, sizeof *host);
    host->data = size < 4 * KIB ? aligned_alloc(LARGEST_ELEMENT, (size | (LARGEST_ELEMENT - 1)) + 1)
                                : pages_allocate(size);
    if (!host->data) {
        free(host);
        fail(L, "out of host memory: cannot allocate %zu bytes", size);
    }
    host->size = size;
    atomic_init(&host->references, 1);
    return host;
}

HostMemory *host_memory_create_view(lua_State *L) {
    HostMemory *host = allocate(L, sizeof *host);
    host->is_view = true;
    atomic_init(&host->references, 1);
    return host;
}

void host_memory_release(HostMemory *host) {
    if (!host || atomic_fetch_sub(&host->references, 1) > 1) return;
    if (!host->is_view) free(host->data);
    free(host);
}

static void CL_CALLBACK event_ended(cl_event event, cl_int status, void *host) {
    (void)event, (void)status;
    host_memory_release(host);
}

static void CL_CALLBACK memory_destroyed(cl_mem memory, void *host) {
    (void)memory;
    host_memory_release(host);
}

/* If a driver refuses the callback, keeping the memory for good is the only safe course. */
void host_memory_keep_for_event(HostMemory *host, cl_event event) {
    clSetEventCallback(event, CL_COMPLETE, event_ended, host_memory_retain(host));
}

void host_memory_keep_for_buffer(HostMemory *host, cl_mem memory) {
    clSetMemObjectDestructorCallback(memory, memory_destroyed, host_memory_retain(host));
}

typedef struct Disposal {
    void (*dispose)(void *owner);
    void *owner;
} Disposal;

static void CL_CALLBACK dispose_of(cl_mem buffer, void *argument) {
    (void)buffer;
    const Disposal *disposal = argument;
    disposal->dispose(disposal->owner);
    free(argument);
}

cl_mem buffer_on_host(cl_context context, cl_mem_flags flags, size_t size, void *data,
                      void (*dispose)(void *owner), void *owner, cl_int *status) {
    Disposal *disposal = data ? malloc(sizeof *disposal) : NULL;
    if (disposal) *disposal = (Disposal){dispose, owner};
    *status = CL_OUT_OF_HOST_MEMORY;
    cl_mem buffer =
        disposal ? clCreateBuffer(context, flags | CL_MEM_USE_HOST_PTR, size, data, status) : NULL;
    if (buffer) *status = clSetMemObjectDestructorCallback(buffer, dispose_of, disposal);
    if (buffer && *status == CL_SUCCESS) return buffer;
    if (buffer) clReleaseMemObject(buffer);
    free(disposal);
    dispose(owner);
    return NULL;
}
