#include "graph/storage.h"

#include "graph/free_list.h"
#include "graph/map.h"
#include "runtime/contents.h"
#include "runtime/host_view.h"
#include "runtime/submit.h"

/* What a launch costs, as the bytes that could be copied in that time. */
#define LAUNCH_COST (256 * KIB)

void storage_replace(Storage *storage, Block *block) {
    while (storage->readers) node_unlist_reader(storage->readers);
    if (block) block_retain(block);
    block_release(storage->block);
    storage->block = block;
    node_release(storage->pending);
    storage->pending = NULL;
}

void storage_release(Storage *storage) {
    if (!storage || --storage->references > 0) return;
    storage_unlist(storage);
    storage_replace(storage, NULL);
    context_release(storage->context);
    free_list_return(storage);
}

void storage_compute(lua_State *L, Storage *storage) {
    Node *node = storage->pending;
    node_compute(L, storage->context, node);
    storage->block = block_retain(node->block);
    storage->pending = NULL;
    node_list_reader(node, &storage->readers); /* larger expressions may still hold it */
    node_release(node);
}

/* Stops at `limit`, so that a long list of readers is not walked at every write. */
static size_t cost_of_copying_readers(const Storage *storage, size_t limit) {
    size_t cost = 0;
    for (const Node *leaf = storage->readers; leaf && cost < limit; leaf = leaf->next_reader)
        cost +=
            LAUNCH_COST + min_size((size_t)layout_size(&leaf->layout), limit) * leaf->type->size;
    return min_size(cost, limit);
}

static void give_readers_a_snapshot(lua_State *L, Storage *storage) {
    Node **owner = node_push_holder(L);
    *owner = node_create(L, NODE_LEAF, NULL);
    Block *snapshot = (*owner)->block = block_acquire(L, storage->context, storage->size);
    block_copy(L, snapshot, 0, storage->block, 0, storage->size);
    while (storage->readers) {
        Node *leaf = storage->readers;
        block_release(leaf->block);
        leaf->block = block_retain(snapshot);
        node_unlist_reader(leaf);
    }
    object_drop(L);
}

/* Lua cannot say which readers are dead without a collection, so take the cheapest way out:
 * collect, copy what each one reads, or copy everything. */
void storage_part_from_readers(lua_State *L, Storage *storage) {
    size_t whole = LAUNCH_COST + storage->size;
    if (cost_of_copying_readers(storage, whole) > pool_collection_cost(L, storage->context))
        pool_collect(L, storage->context);
    if (cost_of_copying_readers(storage, whole) == whole) give_readers_a_snapshot(L, storage);
    while (storage->readers) {
        Node **held = node_push_holder(L);
        if (storage->readers)
            node_compute(L, storage->context, *held = node_retain(storage->readers));
        object_drop(L);
    }
}

Block *storage_overwrite(lua_State *L, Storage *storage) {
    if (storage_is_fixed(storage) || (storage->block && !storage->readers))
        return storage_write(L, storage);
    if (storage->block) block_require_unmapped(L, storage->block);
    Block *fresh = block_acquire(L, storage->context, storage->size);
    storage_replace(storage, fresh);
    block_release(fresh);
    return storage->block;
}

Block *storage_expose(lua_State *L, Storage *storage, Ownership ownership) {
    Block *block = storage_write(L, storage);
    submit_hand_over(L, storage->context->queue, block);
    block_move(block, ownership);
    return block;
}
