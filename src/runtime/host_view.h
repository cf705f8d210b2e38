/* A block's bytes as the host sees them. A driver call for each element would take microseconds, so
 * the host keeps its view until the device next needs the block: a mapping where that is free or
 * asked for, and otherwise a copy of just the pages that it touched. */
#pragma once

#include "runtime/block.h"
#include "runtime/context.h"

typedef enum HostAccess { HOST_READ, HOST_UPDATE, HOST_OVERWRITE } HostAccess;

enum { VIEW_PAGE_SHIFT = 14 };
typedef enum PageState { PAGE_ABSENT, PAGE_CLEAN, PAGE_DIRTY } PageState;

typedef struct HostView {
    char *data;
    bool is_mapping;
    bool writable; /* of a mapping; of a copy, whether any page is dirty */
    int scopes;    /* open `map()` views, during which the device may not use the block */
    size_t read_ahead;
    unsigned char pages[]; /* of a copy: a PageState each */
} HostView;

/* Whether a mapping for both reads and writes is allowed, and copies nothing. */
static inline bool block_maps_freely(const Block *block) {
    return block->context->traits.shares_memory && !block->host_limits;
}

char *host_view_prepare(lua_State *L, Block *block, size_t offset, size_t size, HostAccess access);

/* The address of a range of the block, valid until the device next uses it. */
static inline char *block_host(lua_State *L, Block *block, size_t offset, size_t size,
                               HostAccess access) {
    const HostView *view = block->view;
    if (view && size) {
        size_t page = offset >> VIEW_PAGE_SHIFT;
        bool ready = view->is_mapping
                         ? view->writable || access == HOST_READ
                         : !block_is_exposed(block) &&
                               page == (offset + size - 1) >> VIEW_PAGE_SHIFT &&
                               view->pages[page] >= (access == HOST_READ ? PAGE_CLEAN : PAGE_DIRTY);
        if (ready) return view->data + offset;
    }
    return host_view_prepare(L, block, offset, size, access);
}

/* Gives the host's writes to the device, and forgets the host's view if the device will write. */
void host_view_settle(lua_State *L, Block *block, bool device_writes);

/* Call after writing through block_host to a block that may be exposed. */
static inline void block_publish(lua_State *L, Block *block) {
    if (block_is_exposed(block) && block->view && !block->view->scopes)
        host_view_settle(L, block, true);
}

/* Maps the whole block until the matching host_view_end_scope. */
void host_view_begin_scope(lua_State *L, Block *block, HostAccess access);
void host_view_end_scope(Block *block);

static inline bool block_is_mapped(const Block *block) {
    return block->view && block->view->scopes;
}

static inline void block_require_unmapped(lua_State *L, const Block *block) {
    if (block_is_mapped(block))
        fail(L, "the memory is mapped: close the view from map() before the device uses it");
}

/* Forgets the host's view, if there is one, and its writes. */
void host_view_discard(Block *block);
