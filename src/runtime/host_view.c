#include "runtime/host_view.h"

#include <stdlib.h>
#include <string.h>

#include "os/pages.h"
#include "runtime/faults.h"
#include "runtime/submit.h"
#include "runtime/transfer.h"

#define PAGE_BYTES ((size_t)1 << VIEW_PAGE_SHIFT)
enum { LONGEST_READ_AHEAD = 64 };

static size_t page_count(const Block *block) { return (block->size + PAGE_BYTES - 1) / PAGE_BYTES; }

void host_view_discard(Block *block) {
    HostView *view = block->view;
    if (!view) return;
    Place mapped = {block, block->memory, .host = view->data};
    if (view->is_mapping)
        submit_quietly(&(Command){COMMAND_UNMAP, block->context->queue, .target = mapped});
    else free(view->data);
    free(view);
    block->view = NULL;
}

/* Moves each run of pages in state `from` among [first, end), which leaves them clean. */
static void move_pages(lua_State *L, Block *block, size_t first, size_t end, PageState from) {
    HostView *view = block->view;
    for (size_t page = first; page < end; page++) {
        if (view->pages[page] != from) continue;
        size_t start = page;
        while (page < end && view->pages[page] == from) page++;
        size_t offset = start * PAGE_BYTES,
               size = min_size(page * PAGE_BYTES, block->size) - offset;
        Place host = place_on_host(view->data + offset), device = place_in(block, offset);
        if (from == PAGE_DIRTY) transfer(L, host, device, size);
        else transfer(L, device, host, size);
        memset(view->pages + start, PAGE_CLEAN, page - start);
    }
}

void host_view_settle(lua_State *L, Block *block, bool device_writes) {
    HostView *view = block->view;
    block_require_unmapped(L, block);
    bool uploaded = !view->is_mapping && view->writable;
    if (uploaded) move_pages(L, block, 0, page_count(block), PAGE_DIRTY);
    view->writable = false;
    /* A small copy is worth keeping while the device only reads; a large one doubles the memory. */
    if (device_writes || view->is_mapping || block->size > MIB) host_view_discard(block);
}

static void attach(Block *block, HostView *view) {
    block->view = view;
    block->settle_view = host_view_settle;
}

static void map_block(lua_State *L, Block *block, HostAccess access) {
    static const cl_map_flags flags[] = {CL_MAP_READ, CL_MAP_READ | CL_MAP_WRITE,
                                         CL_MAP_WRITE_INVALIDATE_REGION};
    if (block_maps_freely(block)) access = HOST_UPDATE;
    if (access != HOST_OVERWRITE) block_require_host_access(L, block, false);
    if (access != HOST_READ) block_require_host_access(L, block, true);
    Command map = {COMMAND_MAP,
                   block->context->queue,
                   .action = "map device memory",
                   .name = "map",
                   .waits = true,
                   .target = place_in(block, 0),
                   .bytes = max_size(block->size, 1),
                   .map_flags = flags[access]};
    submit(L, &map);
    HostView *view = calloc(1, sizeof *view);
    if (!view) {
        submit_quietly(&(Command){COMMAND_UNMAP, map.queue, .target = map.target});
        fail(L, "out of host memory");
    }
    *view = (HostView){map.target.host, .is_mapping = true, .writable = access != HOST_READ};
    attach(block, view);
}

static void require_mapping(lua_State *L, Block *block, HostAccess access) {
    const HostView *view = block->view;
    if (view && view->is_mapping && (view->writable || access == HOST_READ)) return;
    if (view && view->scopes) fail(L, "the memory is mapped read-only: close that view first");
    map_block(L, block, access);
}

void host_view_begin_scope(lua_State *L, Block *block, HostAccess access) {
    faults_raise(L, block->context);
    require_mapping(L, block, access);
    block->view->scopes++;
}

void host_view_end_scope(Block *block) {
    if (--block->view->scopes == 0 && block_is_exposed(block)) host_view_discard(block);
}

static void start_copy(lua_State *L, Block *block) {
    HostView *view = allocate(L, sizeof *view + page_count(block));
    view->data = pages_allocate(block->size);
    if (!view->data) {
        free(view);
        fail(L, "out of host memory: cannot allocate %zu bytes", block->size);
    }
    attach(block, view);
}

static void prepare_pages(lua_State *L, Block *block, size_t offset, size_t size,
                          HostAccess access) {
    HostView *view = block->view;
    size_t stop = offset + size, first = offset / PAGE_BYTES, end = (stop - 1) / PAGE_BYTES + 1;
    if (block_is_exposed(block)) {
        memset(view->pages + first, PAGE_ABSENT, end - first);
        view->read_ahead = 0;
    }
    if (access == HOST_OVERWRITE) {
        if (offset % PAGE_BYTES) move_pages(L, block, first, first + 1, PAGE_ABSENT);
        if (stop % PAGE_BYTES && stop != block->size)
            move_pages(L, block, end - 1, end, PAGE_ABSENT);
    } else if (memchr(view->pages + first, PAGE_ABSENT, end - first)) {
        move_pages(L, block, first, min_size(end + view->read_ahead, page_count(block)),
                   PAGE_ABSENT);
        view->read_ahead = min_size(2 * view->read_ahead + 1, LONGEST_READ_AHEAD);
    }
    if (access == HOST_READ) return;
    memset(view->pages + first, PAGE_DIRTY, end - first);
    view->writable = true;
}

char *host_view_prepare(lua_State *L, Block *block, size_t offset, size_t size, HostAccess access) {
    static const max_align_t nothing;
    if (!size) return (char *)&nothing;
    faults_raise(L, block->context);
    bool prefers_mapping = block_maps_freely(block) && !block_is_exposed(block);
    if (block->view ? block->view->is_mapping : prefers_mapping) {
        require_mapping(L, block, access == HOST_READ ? HOST_READ : HOST_UPDATE);
    } else {
        if (!block->view) start_copy(L, block);
        prepare_pages(L, block, offset, size, access);
    }
    return block->view->data + offset;
}
