/* When to run Lua's collector, which sees neither device memory nor what an array holds in C. */
#include "runtime/context.h"

static size_t heap_size(lua_State *L) {
    int kibibytes =
        lua_gc(L, LUA_GCCOUNT); /* negative in a finalizer, where nothing can be collected */
    return kibibytes < 0 ? SIZE_MAX >> 16 : (size_t)kibibytes * KIB;
}

size_t pool_collection_cost(lua_State *L, const Context *context) {
    return heap_size(L) * (context->traits.is_cpu ? 32 : 512);
}

void pool_collect(lua_State *L, Context *context) {
    lua_gc(L, LUA_GCCOLLECT);
    context->pool.known_live = context->pool.in_use;
}

/* A collection takes time in proportion to Lua's heap, so spacing collections by a multiple of the
 * heap keeps their cost in proportion to the device memory used. A step comes first: in
 * generational mode it finds the latest temporaries for far less. A full collection makes the last
 * result old, out of a step's reach, so two blocks are always allowed, or every result would need
 * one. */
void pool_pace(lua_State *L, Context *context, size_t wanted, int bin) {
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

/* Lua takes dead objects that await their finalizer for live ones when it sets its next threshold,
 * so a loop that makes little else lets the heap grow without end. The second collection frees
 * them, and leaves the true size. */
void pool_check_heap(lua_State *L, Context *context) {
    Pool *pool = &context->pool;
    if (lua_gc(L, LUA_GCISRUNNING) <= 0 || heap_size(L) <= 2 * pool->live_heap + 256 * KIB) return;
    pool_collect(L, context);
    pool_collect(L, context);
    pool->live_heap = heap_size(L);
}
