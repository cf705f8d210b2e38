/* When to run Lua's collector, which sees neither device memory nor what an array holds in C. */
#include "core/context.h"

static size_t heap_size(lua_State *L) {
    int kibibytes =
        lua_gc(L, LUA_GCCOUNT); /* negative in a finalizer, where nothing can be collected */
    return kibibytes < 0 ? SIZE_MAX >> 16 : (size_t)kibibytes * KIB;
}

size_t pool_collection_cost(lua_State *L, const Context *context) {
    return heap_size(L) * (context->traits.is_cpu ? 32 : 512);
}

void pool_collect(lua_State *L, Context *context) {
    context->pool.handed_out = context->pool.stepped_at = 0;
    lua_gc(L, LUA_GCCOLLECT);
}

static bool is_served(const Pool *pool, int bin) { return bin != NO_BIN && pool->bins[bin]; }

/* A collection takes time in proportion to Lua's heap, so spacing collections by a multiple of the
 * heap keeps their cost in proportion to the device memory used. A step comes first: in
 * generational mode it finds the latest temporaries for far less. */
void pool_pace(lua_State *L, Context *context, size_t wanted, int bin) {
    Pool *pool = &context->pool;
    size_t cost = pool_collection_cost(L, context);
    if (!is_served(pool, bin) && pool->handed_out + wanted > pool->stepped_at + cost / 64) {
        pool->stepped_at = pool->handed_out;
        lua_gc(L, LUA_GCSTEP, 0);
    }
    if (is_served(pool, bin)) return;
    if (pool->handed_out + wanted > min_size(MIB + cost, pool->limit / 8) ||
        !pool_fits(pool, wanted))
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
