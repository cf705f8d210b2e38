#include "os/pages.h"

#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "os/threads.h"

size_t page_size(void) { return (size_t)sysconf(_SC_PAGESIZE); }

/* Faulting fresh memory in by small pages takes several times as long as filling it. */
void pages_prefer_huge(void *memory, size_t size) {
    size_t page = page_size(), skipped = -(uintptr_t)memory % page;
    if (size >= HUGE_PAGE)
        madvise((char *)memory + skipped, (size - skipped) / page * page, MADV_HUGEPAGE);
}

void *pages_allocate(size_t size) {
    void *memory;
    if (posix_memalign(&memory, size >= HUGE_PAGE ? HUGE_PAGE : page_size(), max_size(size, 1)) !=
        0)
        return NULL;
    pages_prefer_huge(memory, size);
    return memory;
}

static cl_int fault_in(void *memory, int thread, size_t offset, size_t size) {
    (void)thread;
    for (size_t end = offset + size; offset < end; offset += 4 * KIB)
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
        pages_prefer_huge(memory, size);
        threads_share(fault_in, memory, size);
    }
    return memory;
}

/* Lua makes a string by copying into fresh memory, where page faults would take most of the time.
 */
void push_bytes(lua_State *L, const void *data, size_t size) {
    Detour detour = {.L = L};
    if (size >= WORTH_THREADS) {
        detour.allocator = lua_getallocf(L, &detour.data);
        lua_setallocf(L, allocate_ready, &detour);
    }
    lua_pushlstring(L, data, size);
}
