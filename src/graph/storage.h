/* The memory that an array and its views share, and the barrier that keeps fusion invisible. */
#pragma once

#include "graph/node.h"

typedef struct Storage {
    int references;
    Context *context;
    size_t size;
    Block *block;        /* NULL while `pending` is not */
    Node *pending;       /* the expression that gives the contents */
    Node *readers;       /* the leaves of expressions that read `block` as it is now */
    cl_mem_flags access; /* CL_MEM_READ_ONLY or CL_MEM_WRITE_ONLY where kernels are so limited */
    struct Storage *next_listed, **listed_at; /* in the list of what the host holds */
} Storage;

void storage_release(Storage *storage);

static inline void storage_unlist(const Storage *storage) {
    if (storage->listed_at) *storage->listed_at = storage->next_listed;
    if (storage->next_listed) storage->next_listed->listed_at = storage->listed_at;
}

void storage_compute(lua_State *L, Storage *storage);
void storage_part_from_readers(lua_State *L, Storage *storage);

/* These three may run the collector and build kernels. */
static inline Block *storage_read(lua_State *L, Storage *storage) {
    if (storage->pending) storage_compute(L, storage);
    return storage->block;
}

static inline Block *storage_write(lua_State *L, Storage *storage) {
    storage_read(L, storage);
    if (storage->readers) storage_part_from_readers(L, storage);
    return storage->block;
}

/* For a write that replaces every byte. */
Block *storage_overwrite(lua_State *L, Storage *storage);

/* Whether its block is never swapped for another. */
static inline bool storage_is_fixed(const Storage *storage) {
    return storage->block && storage->block->ownership != OWNED;
}

/* Whether others may write to it at any time, so that no expression may wait to read it. */
static inline bool storage_is_exposed(const Storage *storage) {
    return storage->block && block_is_exposed(storage->block);
}

/* Readies the block for code outside clua. `ownership` is SHARED or EXPOSED. */
Block *storage_expose(lua_State *L, Storage *storage, Ownership ownership);

/* Makes `block` the contents, and takes a reference to it. Readers keep the old contents. */
void storage_replace(Storage *storage, Block *block);
