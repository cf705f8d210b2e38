/* Device memory: counting it, reusing it, and pacing Lua's collector by it. */
#pragma once

#include "runtime/queue.h"

/* One OpenCL buffer. */
typedef struct Block {
    int references;
    struct Context *context;
    cl_mem memory;
    size_t size;       /* the bytes asked for */
    size_t capacity;   /* the bytes counted against the limit */
    uint64_t serial;   /* never repeats in a context, unlike `memory` */
    int bin;           /* NO_BIN if it is not to be reused */
    Queue *queue;      /* where it was last used, */
    uint64_t last_use; /* and when, on that queue's clock */
    bool exposed;      /* others may use it at any time, so the host's view is never kept */
    struct Mirror *mirror;
    void *svm; /* the shared virtual memory under `memory`, which the block owns */
    struct Block *next_in_bin, *previous_in_bin, *older, *newer; /* while idle */
} Block;

enum { NO_BIN = -1, BINS_PER_DOUBLING = 8, BIN_COUNT = 64 * BINS_PER_DOUBLING };

typedef struct Pool {
    size_t limit, in_use, idle;
    size_t handed_out; /* since the last step of the collector */
    size_t known_live; /* what the last full collection left in use, or less */
    size_t live_heap;
    unsigned objects;
    size_t dropped; /* given back to the driver, maybe with work in flight, since the last wait */
    uint64_t serials;
    Block *oldest, *newest;
    Block *bins[BIN_COUNT];
} Pool;

/* A block with one reference and any contents. May run the collector. */
Block *block_acquire(lua_State *L, struct Context *context, size_t size);

/* The same, but exactly as asked and never reused. CL_MEM_USE_HOST_PTR gets memory of our own. */
Block *block_create(lua_State *L, struct Context *context, size_t size, cl_mem_flags flags);

/* A block around someone else's buffer, which it retains and does not count. */
Block *block_wrap(lua_State *L, struct Context *context, cl_mem memory, size_t size);

static inline Block *block_retain(Block *block) {
    block->references++;
    return block;
}
void block_release(Block *block);

/* Counts memory that is no block against the limit, or raises. Pair with pool_uncount. */
void pool_count(lua_State *L, struct Context *context, size_t size);
void pool_uncount(struct Context *context, size_t size);

static inline bool pool_fits(const Pool *pool, size_t size) {
    return pool->in_use <= pool->limit && size <= pool->limit - pool->in_use;
}

/* Collects if that is due before `wanted` more bytes are taken, unless a block turns up in `bin`.
 */
void pool_pace(lua_State *L, struct Context *context, size_t wanted, int bin);

/* Collects if dead arrays have piled up on Lua's heap. */
void pool_check_heap(lua_State *L, struct Context *context);

/* What a full collection costs, as the bytes that the device could copy in that time. */
size_t pool_collection_cost(lua_State *L, const struct Context *context);
void pool_collect(lua_State *L, struct Context *context);

/* Gives idle blocks back to the driver, oldest first, until at most `keep` bytes are left. */
void pool_trim(struct Context *context, size_t keep);
