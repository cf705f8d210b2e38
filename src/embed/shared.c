#include "embed/shared.h"

#include "runtime/block.h"
#include "runtime/mirror.h"

static void move_to(Storage **list, Storage *storage) {
    storage_unlist(storage);
    storage->next_listed = *list;
    if (*list) (*list)->listed_at = &storage->next_listed;
    storage->listed_at = list;
    *list = storage;
}

static Storage *find_in(Storage *list, const Context *context, cl_mem memory) {
    while (list && !(list->block->memory == memory && list->context == context))
        list = list->next_listed;
    return list;
}

Storage *shared_find(const Shared *shared, const Context *context, cl_mem memory) {
    Storage *held = find_in(shared->held, context, memory);
    return held ? held : find_in(shared->lent, context, memory);
}

static void expose(lua_State *L, Storage *storage) {
    bool lendable = storage->lendable || !storage->exposed;
    storage_expose(L, storage);
    storage->lendable = lendable;
}

/* A range of a buffer that is no sub-buffer. */
typedef struct Extent {
    cl_mem whole;
    size_t start, stop;
} Extent;

static Extent extent_of(lua_State *L, const Block *block) {
    Extent extent = {0};
    cl_int status = clGetMemObjectInfo(block->memory, CL_MEM_ASSOCIATED_MEMOBJECT, sizeof(cl_mem),
                                       &extent.whole, NULL);
    if (extent.whole)
        status = clGetMemObjectInfo(block->memory, CL_MEM_OFFSET, sizeof extent.start,
                                    &extent.start, NULL);
    else extent.whole = block->memory;
    check_status(L, status, "use the host's buffer");
    extent.stop = extent.start + block->size;
    return extent;
}

/* Buffers that overlap change behind each other's backs, so they are never lent. */
static void keep_overlaps_exposed(lua_State *L, Shared *shared, Storage *storage) {
    Extent ours = extent_of(L, storage->block);
    shared->has_sub_buffers |= ours.whole != storage->block->memory;
    if (!shared->has_sub_buffers) return;
    if (shared_reclaim(L, shared) != LUA_OK) lua_error(L);
    for (Storage *other = shared->held; other; other = other->next_listed) {
        Extent theirs = extent_of(L, other->block);
        if (theirs.whole == ours.whole && theirs.start < ours.stop && ours.start < theirs.stop)
            storage->lendable = other->lendable = false;
    }
}

void shared_add(lua_State *L, Shared *shared, Storage *storage) {
    expose(L, storage);
    if (storage->listed_at) return;
    keep_overlaps_exposed(L, shared, storage);
    pool_uncount(storage->context, storage->block->capacity);
    storage->block->capacity = 0;
    move_to(&shared->held, storage);
}

static void set_exposed(Storage *storage, bool exposed) {
    storage->exposed = storage->block->exposed = exposed;
}

static bool is_mapped(const Block *block) { return block->mirror && block->mirror->scopes; }

void shared_lend(Shared *shared) {
    while (shared->held) {
        Storage *storage = shared->held;
        storage->references++;
        move_to(&shared->lent, storage);
        Block *block = storage->block;
        if (!storage->lendable || is_mapped(block)) continue;
        /* The host may have queued work on it since the last loan. */
        mirror_discard(block);
        block->last_use = ++block->queue->clock;
        set_exposed(storage, false);
    }
}

static int settle(lua_State *L) {
    Storage *storage = lua_touserdata(L, 1);
    Block *block = storage->block;
    if (is_mapped(block)) pool_collect(L, storage->context); /* a failed script drops its views */
    if (is_mapped(block))
        fail(L, "the script left a buffer of the host mapped: close the view from map()");
    block_use(L, block, storage->context->queue, true);
    if (!storage->context->closed) storage_write(L, storage);
    return 0;
}

static bool is_settled(const Storage *storage) {
    const Queue *queue = storage->context->queue;
    return !storage->readers && !storage->block->mirror && storage->block->queue == queue &&
           !queue->out_of_order;
}

int shared_reclaim(lua_State *L, Shared *shared) {
    int outcome = LUA_OK;
    while (shared->lent) {
        Storage *storage = shared->lent;
        move_to(&shared->held, storage);
        set_exposed(storage, true);
        if (!is_settled(storage)) {
            lua_pushcfunction(L, settle);
            lua_pushlightuserdata(L, storage);
            int status = lua_pcall(L, 1, 0, 0);
            if (outcome == LUA_OK) outcome = status;
            else if (status != LUA_OK) lua_pop(L, 1);
        }
        storage_release(storage);
    }
    return outcome;
}
