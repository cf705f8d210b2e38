/* Device memory: counting it, reusing it, and pacing Lua's collector by it. */
#pragma once

#include "runtime/queue.h"

/* A block with one reference and any contents. May run the collector. */
Block *block_acquire(lua_State *L, Context *context, size_t size);

/* The same, but exactly as asked and never reused. CL_MEM_USE_HOST_PTR gets memory of our own. */
Block *block_create(lua_State *L, Context *context, size_t size, cl_mem_flags flags);

/* A block that counts as `size` bytes, and whose `memory` the caller creates. */
Block *block_reserve(lua_State *L, Context *context, size_t size);

/* An idle block of that bin and of exactly this size, or NULL. */
Block *block_take_idle(Context *context, int bin, size_t size);

/* A block around someone else's buffer, which it retains and does not count. */
Block *block_wrap(lua_State *L, Context *context, cl_mem memory, size_t size);

static inline Block *block_retain(Block *block) {
    block->references++;
    return block;
}
void block_release(Block *block);

/* Counts memory that is no block against the limit, or raises. Pair with pool_uncount. */
void pool_count(lua_State *L, Context *context, size_t size);
void pool_uncount(Context *context, size_t size);

static inline bool pool_fits(const Pool *pool, size_t size) {
    return pool->in_use <= pool->limit && size <= pool->limit - pool->in_use;
}

/* What a full collection costs, as the bytes that the device could copy in that time. */
size_t pool_collection_cost(lua_State *L, const Context *context);
void pool_collect(lua_State *L, Context *context);

/* Gives idle blocks back to the driver, oldest first, until at most `keep` bytes are left. */
void pool_trim(Context *context, size_t keep);
