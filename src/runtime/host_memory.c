#include "runtime/host_memory.h"

#include <stdlib.h>
#include <sys/mman.h>

#include "runtime/lanes.h"

#define PAGE (4 * KIB)

/* Faulting fresh memory in by 4 KiB pages takes several times as long as filling it. */
static void prefer_huge_pages(void *memory, size_t size) {
    size_t skipped = -(uintptr_t)memory % PAGE;
    if (size >= HUGE_PAGE)
        madvise((char *)memory + skipped, (size - skipped) / PAGE * PAGE, MADV_HUGEPAGE);
}

void *host_allocate(size_t size) {
    void *memory;
    if (posix_memalign(&memory, size >= HUGE_PAGE ? HUGE_PAGE : PAGE, max_size(size, 1)) != 0)
        return NULL;
    prefer_huge_pages(memory, size);
    return memory;
}

static void CL_CALLBACK free_backing(cl_mem buffer, void *memory) {
    (void)buffer;
    free(memory);
}

cl_mem host_backed_buffer(cl_context context, cl_mem_flags flags, size_t size, cl_int *status) {
    void *memory = host_allocate(size);
    *status = CL_OUT_OF_HOST_MEMORY;
    cl_mem buffer = memory ? clCreateBuffer(context, flags, size, memory, status) : NULL;
    if (buffer) *status = clSetMemObjectDestructorCallback(buffer, free_backing, memory);
    if (*status == CL_SUCCESS) return buffer;
    if (buffer) clReleaseMemObject(buffer);
    free(memory);
    return NULL;
}

static cl_int fault_in(void *memory, int lane, size_t offset, size_t size) {
    (void)lane;
    for (size_t end = offset + size; offset < end; offset += PAGE)
        ((volatile char *)memory)[offset] = 0;
    return CL_SUCCESS;
}

typedef struct Detour {
    lua_State *L;
    lua_Alloc allocator;
    void *data;
} Detour;

/* Stands in for the state's allocator for a single call, and readies the memory that it gives. */
static void *allocate_ready(void *argument, void *old, size_t old_size, size_t size) {
    const Detour *detour = argument;
    lua_setallocf(detour->L, detour->allocator, detour->data);
    void *memory = detour->allocator(detour->data, old, old_size, size);
    if (memory && !old) {
        prefer_huge_pages(memory, size);
        run_in_lanes(fault_in, memory, size);
    }
    return memory;
}

/* Lua makes a string by copying into fresh memory, where page faults would take most of the time.
 */
void push_bytes(lua_State *L, const void *data, size_t size) {
    Detour detour = {.L = L};
    if (size >= WORTH_LANES) {
        detour.allocator = lua_getallocf(L, &detour.data);
        lua_setallocf(L, allocate_ready, &detour);
    }
    lua_pushlstring(L, data, size);
}
