#include "embed/shared.h"

#include "runtime/host_view.h"
#include "runtime/submit.h"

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

/* Buffers that overlap change behind each other's backs, so they are never lent. */
static void keep_overlaps_exposed(lua_State *L, Shared *shared, Block *block) {
    Extent ours = memory_extent(block->memory);
    shared->has_sub_buffers |= ours.root != block->memory;
    if (!shared->has_sub_buffers) return;
    if (shared_reclaim(L, shared) != LUA_OK) lua_error(L);
    for (const Storage *other = shared->held; other; other = other->next_listed) {
        Extent theirs = memory_extent(other->block->memory);
        if (theirs.root == ours.root && theirs.offset < ours.offset + block->size &&
            ours.offset < theirs.offset + other->block->size) {
            block_move(block, EXPOSED);
            block_move(other->block, EXPOSED);
        }
    }
}

void shared_add(lua_State *L, Shared *shared, Storage *storage) {
    Block *block = storage_expose(L, storage, SHARED);
    if (storage->listed_at) return;
    keep_overlaps_exposed(L, shared, block);
    pool_uncount(storage->context, block->capacity);
    block->capacity = 0;
    move_to(&shared->held, storage);
}

void shared_lend(Shared *shared) {
    while (shared->held) {
        Storage *storage = shared->held;
        storage->references++;
        move_to(&shared->lent, storage);
        Block *block = storage->block;
        if (block->ownership != SHARED || block_is_mapped(block)) continue;
        /* One last use cannot stand for both the host's queue and the script's. */
        if (block->last_use.queue != storage->context->queue) continue;
        /* The host may have queued work on it since it was last lent. */
        host_view_discard(block);
        queue_note_use(block->last_use.queue, block);
        block_move(block, LENT);
    }
}

static int settle(lua_State *L) {
    Storage *storage = lua_touserdata(L, 1);
    Block *block = storage->block;
    if (block_is_mapped(block))
        pool_collect(L, storage->context); /* a failed script drops its views */
    if (block_is_mapped(block))
        fail(L, "the script left a buffer of the host mapped: close the view from map()");
    submit_hand_over(L, storage->context->queue, block);
    if (!storage->readers || storage->context->closed) return 0;
    submit_hand_over(L, storage->context->queue, storage_write(L, storage));
    return 0;
}

static bool is_settled(const Storage *storage) {
    const Queue *queue = storage->context->queue;
    return !storage->readers && !storage->block->view && storage->block->last_use.queue == queue &&
           !queue->out_of_order;
}

int shared_reclaim(lua_State *L, Shared *shared) {
    int outcome = LUA_OK;
    while (shared->lent) {
        Storage *storage = shared->lent;
        move_to(&shared->held, storage);
        block_move(storage->block, SHARED);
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
