#include "runtime/pool.h"

#include <stdlib.h>

#include "os/pages.h"
#include "runtime/host_view.h"
#include "runtime/submit.h"

#define SMALLEST_BLOCK ((size_t)1024)
#define ALWAYS_KEPT (256 * MIB)

enum { MOST_LOOKS = 64 }; /* for an idle block of an exact size, among the latest */

/* Rounds up by at most an eighth, so that nearby sizes share blocks. */
static int bin_of(size_t size, size_t *capacity) {
    size = max_size(size, SMALLEST_BLOCK);
    int shift = 63 - __builtin_clzll(size - 1) - 3;
    size_t steps = ((size - 1) >> shift) + 1;
    *capacity = steps << shift;
    return shift * BINS_PER_DOUBLING + (int)steps - BINS_PER_DOUBLING;
}

static void unlink_idle(Pool *pool, Block *block) {
    *(block->previous_in_bin ? &block->previous_in_bin->next_in_bin : &pool->bins[block->bin]) =
        block->next_in_bin;
    if (block->next_in_bin) block->next_in_bin->previous_in_bin = block->previous_in_bin;
    *(block->older ? &block->older->newer : &pool->oldest) = block->newer;
    *(block->newer ? &block->newer->older : &pool->newest) = block->older;
    pool->idle -= block->capacity;
}

static void link_idle(Pool *pool, Block *block) {
    block->previous_in_bin = block->newer = NULL;
    block->next_in_bin = pool->bins[block->bin];
    if (block->next_in_bin) block->next_in_bin->previous_in_bin = block;
    pool->bins[block->bin] = block;
    block->older = pool->newest;
    *(pool->newest ? &pool->newest->newer : &pool->oldest) = block;
    pool->newest = block;
    pool->idle += block->capacity;
}

/* Unlike a buffer, shared virtual memory does not outlast the commands that use it by itself. */
static void free_svm(Block *block) {
    Queue *queue = block->last_use.queue;
    if (!queue || !queue->handle) return clSVMFree(block->context->handle, block->svm);
    submit_quietly(&(Command){COMMAND_FREE_SVM, queue, .target = {block, .host = block->svm}});
    clFlush(queue->handle);
}

static void destroy(Block *block) {
    if (receipt_is_pending(&block->last_use)) block->context->pool.dropped += block->capacity;
    if (block->memory) clReleaseMemObject(block->memory);
    if (block->svm) free_svm(block);
    receipt_clear(&block->last_use);
    free(block);
}

void pool_trim(Context *context, size_t keep) {
    Pool *pool = &context->pool;
    for (Block *block = pool->oldest, *next; block && pool->idle > keep; block = next) {
        next = block->newer;
        unlink_idle(pool, block);
        destroy(block);
    }
}

/* Whether the block's next user would have to wait for a user event that is not set. */
static bool is_held_up(const Block *block) {
    return receipt_is_pending(&block->last_use) && queue_is_blocked(block->last_use.queue);
}

void block_release(Block *block) {
    if (!block || --block->references > 0) return;
    Context *context = block->context;
    host_view_discard(block);
    pool_uncount(context, block->capacity);
    if (block->bin == NO_BIN || context->closed || is_held_up(block)) {
        destroy(block);
    } else {
        link_idle(&context->pool, block);
        pool_trim(context, context->pool.limit / 4);
    }
    context_release(context);
}

size_t pool_collection_cost(lua_State *L, const Context *context) {
    return heap_size(L) * (context->traits.is_cpu ? 32 : 512);
}

void pool_collect(lua_State *L, Context *context) {
    lua_gc(L, LUA_GCCOLLECT);
    context->pool.known_live = context->pool.in_use;
}

/* Collects if that is due before `wanted` more bytes are taken, unless a block turns up in `bin`.
 * A collection takes time in proportion to Lua's heap, so spacing collections by a multiple of the
 * heap keeps their cost in proportion to the device memory used. A step comes first: in
 * generational mode it finds the latest temporaries for far less. A full collection makes the last
 * result old, out of a step's reach, so two blocks are always allowed, or every result would need
 * one. */
static void pool_pace(lua_State *L, Context *context, size_t wanted, int bin) {
    Pool *pool = &context->pool;
    size_t cost = pool_collection_cost(L, context);
    if (pool->handed_out + wanted > cost / 64) {
        pool->handed_out = 0;
        lua_gc(L, LUA_GCSTEP, 0);
        if (bin != NO_BIN && pool->bins[bin]) return;
    }
    size_t allowed = min_size(max_size(MIB + cost, 2 * wanted), pool->limit / 8);
    if (pool->in_use - pool->known_live + wanted > allowed || !pool_fits(pool, wanted))
        pool_collect(L, context);
}

/* Drivers allocate at first use, and PoCL then aborts, so the refusal has to come from our count.
 */
static void make_room(lua_State *L, Context *context, size_t size) {
    Pool *pool = &context->pool;
    if (!pool_fits(pool, size))
        fail(L, "out of device memory: %zu bytes wanted, with %zu in use of a limit of %zu", size,
             pool->in_use, pool->limit);
    size_t spare = pool->limit - pool->in_use - size;
    pool_trim(context, min_size(spare, max_size(ALWAYS_KEPT, pool->in_use)));
    if (pool->dropped <= min_size(spare - pool->idle, ALWAYS_KEPT)) return;
    if (context->has_outside_work && user_events_block(context->handle)) return;
    pool->dropped = 0;
    check_status(L, queues_finish(context), "finish the queued work");
}

static void count(Pool *pool, size_t size) {
    pool->in_use += size;
    pool->handed_out += size;
}

void pool_count(lua_State *L, Context *context, size_t size) {
    pool_pace(L, context, size, NO_BIN);
    make_room(L, context, size);
    count(&context->pool, size);
}

void pool_uncount(Context *context, size_t size) {
    context->pool.in_use -= size;
    context->pool.known_live = min_size(context->pool.known_live, context->pool.in_use);
}

static Block *hand_out(Block *block, size_t size) {
    count(&context_retain(block->context)->pool, block->capacity);
    block->references = 1;
    block->size = size;
    block->ownership = OWNED;
    return block;
}

/* Takes over the reference to `memory`, which may be NULL. */
static Block *adopt(lua_State *L, Context *context, cl_mem memory, size_t capacity, int bin) {
    Block *block = malloc(sizeof *block);
    if (!block) {
        if (memory) clReleaseMemObject(memory);
        fail(L, "out of host memory");
    }
    *block = (Block){.context = context,
                     .memory = memory,
                     .capacity = capacity,
                     .bin = bin,
                     .serial = ++context->pool.serials};
    return block;
}

static Block *create(lua_State *L, Context *context, size_t capacity, cl_mem_flags flags, int bin) {
    make_room(L, context, capacity);
    cl_int status;
    cl_mem memory;
    if (flags & CL_MEM_USE_HOST_PTR) {
        void *pages = pages_allocate(capacity);
        memory = buffer_on_host(context->handle, flags, capacity, pages, free, pages, &status);
    } else {
        memory = clCreateBuffer(context->handle, flags, capacity, NULL, &status);
    }
    if (status != CL_SUCCESS)
        fail(L, "cannot allocate %zu bytes on the device: %s", capacity, status_name(status));
    return adopt(L, context, memory, capacity, bin);
}

static void check_size(lua_State *L, const Context *context, size_t size) {
    context_require_open(L, context);
    if (size > context->traits.max_allocation)
        fail(L, "out of device memory: %zu bytes wanted, and the device's largest buffer has %zu",
             size, (size_t)context->traits.max_allocation);
}

Block *block_create(lua_State *L, Context *context, size_t size, cl_mem_flags flags) {
    check_size(L, context, size);
    pool_pace(L, context, size, NO_BIN);
    return hand_out(create(L, context, max_size(size, 1), flags, NO_BIN), size);
}

Block *block_acquire(lua_State *L, Context *context, size_t size) {
    Pool *pool = &context->pool;
    check_size(L, context, size);
    size_t capacity;
    int bin = bin_of(size, &capacity);
    for (Block *idle = pool->bins[bin], *next; idle && is_held_up(idle); idle = next) {
        next = idle->next_in_bin;
        unlink_idle(pool, idle);
        destroy(idle);
    }
    if (!pool->bins[bin]) pool_pace(L, context, capacity, bin);
    Block *block = pool->bins[bin];
    if (block) {
        unlink_idle(pool, block);
        return hand_out(block, size);
    }
    /* Memory of our own can have huge pages, and its lack is an error and no abort. */
    cl_mem_flags flags = CL_MEM_READ_WRITE;
    if (context->traits.likes_host_pages && context->traits.shares_memory && size >= HUGE_PAGE)
        flags |= CL_MEM_USE_HOST_PTR;
    if (capacity > context->traits.max_allocation || !pool_fits(pool, capacity))
        return block_create(L, context, size, flags);
    return hand_out(create(L, context, capacity, flags, bin), size);
}

Block *block_reserve(lua_State *L, Context *context, size_t size) {
    pool_pace(L, context, size, NO_BIN);
    make_room(L, context, size);
    return hand_out(adopt(L, context, NULL, size, NO_BIN), size);
}

Block *block_take_idle(Context *context, int bin, size_t size) {
    Block *block = context->pool.bins[bin];
    for (int looks = 0; block && (block->capacity != size || is_held_up(block)); looks++)
        block = looks < MOST_LOOKS ? block->next_in_bin : NULL;
    if (block) unlink_idle(&context->pool, block);
    return block ? hand_out(block, size) : NULL;
}

Block *block_wrap(lua_State *L, Context *context, cl_mem memory, size_t size) {
    check_status(L, clRetainMemObject(memory), "retain the buffer");
    cl_mem_flags flags = 0;
    clGetMemObjectInfo(memory, CL_MEM_FLAGS, sizeof flags, &flags, NULL);
    Block *block = adopt(L, context, memory, 0, NO_BIN);
    block->host_limits =
        flags & (CL_MEM_HOST_READ_ONLY | CL_MEM_HOST_WRITE_ONLY | CL_MEM_HOST_NO_ACCESS);
    return hand_out(block, size);
}
