/* A block's bytes as the host sees them. A driver call for each element would take microseconds, so
 * the host keeps its view until the device next needs the block: a mapping where that is free or
 * asked for, and otherwise a copy of just the pages that it touched. */
#pragma once

#include "runtime/pool.h"

typedef enum HostAccess { HOST_READ, HOST_UPDATE, HOST_OVERWRITE } HostAccess;

enum { MIRROR_PAGE_SHIFT = 14 };
typedef enum PageState { PAGE_ABSENT, PAGE_CLEAN, PAGE_DIRTY } PageState;

typedef struct Mirror {
    char *data;
    bool is_mapping;
    bool writable; /* of a mapping; of a copy, whether any page is dirty */
    int scopes;    /* open `map()` views, during which the device may not use the block */
    size_t read_ahead;
    unsigned char pages[]; /* of a copy: a PageState each */
} Mirror;

char *mirror_prepare(lua_State *L, Block *block, size_t offset, size_t size, HostAccess access);

/* The address of a range of the block, valid until the device next uses it. */
static inline char *block_host(lua_State *L, Block *block, size_t offset, size_t size,
                               HostAccess access) {
    const Mirror *mirror = block->mirror;
    if (mirror && size) {
        size_t page = offset >> MIRROR_PAGE_SHIFT;
        bool ready =
            mirror->is_mapping
                ? mirror->writable || access == HOST_READ
                : !block->exposed && page == (offset + size - 1) >> MIRROR_PAGE_SHIFT &&
                      mirror->pages[page] >= (access == HOST_READ ? PAGE_CLEAN : PAGE_DIRTY);
        if (ready) return mirror->data + offset;
    }
    return mirror_prepare(L, block, offset, size, access);
}

/* Gives the host's writes to the device, and forgets the host's view if the device will write. */
void mirror_settle(lua_State *L, Block *block, bool device_writes);

/* Call after writing through block_host to a block that may be exposed. */
static inline void block_publish(lua_State *L, Block *block) {
    if (block->exposed && block->mirror && !block->mirror->scopes) mirror_settle(L, block, true);
}

/* Maps the whole block until the matching mirror_end_scope. */
void mirror_begin_scope(lua_State *L, Block *block, HostAccess access);
void mirror_end_scope(Block *block);

static inline void block_require_unmapped(lua_State *L, const Block *block) {
    if (block->mirror && block->mirror->scopes)
        fail(L, "the memory is mapped: close the view from map() before the device uses it");
}

/* Forgets the host's view, if there is one, and its writes. */
void mirror_discard(Block *block);
