#include "runtime/mirror.h"

#include <stdlib.h>
#include <string.h>

#include "runtime/block.h"
#include "runtime/context.h"
#include "runtime/host_memory.h"
#include "runtime/profile.h"
#include "runtime/transfer.h"

#define PAGE_BYTES ((size_t)1 << MIRROR_PAGE_SHIFT)
enum { LONGEST_READ_AHEAD = 64 };

static size_t page_count(const Block *block) { return (block->size + PAGE_BYTES - 1) / PAGE_BYTES; }

/* Before the default queue is made to follow the block's, which would hold that one up too. */
static void require_unheld(lua_State *L, const Block *block) {
    queue_require_reachable(L, block->context->queue, block->queue, block->last_use);
}

void mirror_discard(Block *block) {
    Mirror *mirror = block->mirror;
    if (!mirror) return;
    if (mirror->is_mapping) {
        Queue *queue = block->queue;
        clEnqueueUnmapMemObject(queue->handle, block->memory, mirror->data, 0, NULL, NULL);
        block->last_use = ++queue->clock;
    } else {
        free(mirror->data);
    }
    free(mirror);
    block->mirror = NULL;
}

/* Moves each run of pages in state `from` among [first, end), which leaves them clean. */
static void move_pages(lua_State *L, Block *block, size_t first, size_t end, PageState from) {
    Mirror *mirror = block->mirror;
    for (size_t page = first; page < end; page++) {
        if (mirror->pages[page] != from) continue;
        size_t start = page;
        while (page < end && mirror->pages[page] == from) page++;
        size_t offset = start * PAGE_BYTES,
               size = min_size(page * PAGE_BYTES, block->size) - offset;
        require_unheld(L, block);
        block_order(L, block, block->context->queue);
        transfer(L, block, from == PAGE_DIRTY ? TO_DEVICE : TO_HOST, offset, size,
                 mirror->data + offset);
        memset(mirror->pages + start, PAGE_CLEAN, page - start);
    }
}

void mirror_settle(lua_State *L, Block *block, bool device_writes) {
    Mirror *mirror = block->mirror;
    block_require_unmapped(L, block);
    bool uploaded = !mirror->is_mapping && mirror->writable;
    if (uploaded) move_pages(L, block, 0, page_count(block), PAGE_DIRTY);
    mirror->writable = false;
    /* A small copy is worth keeping while the device only reads; a large one doubles the memory. */
    if (device_writes || mirror->is_mapping || block->size > MIB) mirror_discard(block);
}

static void map_block(lua_State *L, Block *block, HostAccess access) {
    static const cl_map_flags flags[] = {CL_MAP_READ, CL_MAP_READ | CL_MAP_WRITE,
                                         CL_MAP_WRITE_INVALIDATE_REGION};
    Queue *queue = block->context->queue;
    if (block->context->traits.shares_memory) access = HOST_UPDATE;
    require_unheld(L, block);
    block_use(L, block, queue, true);
    Mirror *mirror = allocate(L, sizeof *mirror);
    cl_int status;
    mirror->data = clEnqueueMapBuffer(queue->handle, block->memory, CL_TRUE, flags[access], 0,
                                      max_size(block->size, 1), 0, NULL,
                                      profile_event(L, "transfer", "map", block->size), &status);
    if (status != CL_SUCCESS) {
        free(mirror);
        fail(L, "cannot map device memory: %s", status_name(status));
    }
    mirror->is_mapping = true;
    mirror->writable = access != HOST_READ;
    block->mirror = mirror;
    queue_note_drained(queue);
}

static void require_mapping(lua_State *L, Block *block, HostAccess access) {
    const Mirror *mirror = block->mirror;
    if (mirror && mirror->is_mapping && (mirror->writable || access == HOST_READ)) return;
    if (mirror && mirror->scopes) fail(L, "the memory is mapped read-only: close that view first");
    map_block(L, block, access);
}

void mirror_begin_scope(lua_State *L, Block *block, HostAccess access) {
    faults_raise(L, block->context);
    require_mapping(L, block, access);
    block->mirror->scopes++;
}

void mirror_end_scope(Block *block) {
    if (--block->mirror->scopes == 0 && block->exposed) mirror_discard(block);
}

static void start_copy(lua_State *L, Block *block) {
    Mirror *mirror = allocate(L, sizeof *mirror + page_count(block));
    mirror->data = host_allocate(block->size);
    if (!mirror->data) {
        free(mirror);
        fail(L, "out of host memory: cannot allocate %zu bytes", block->size);
    }
    block->mirror = mirror;
}

static void prepare_pages(lua_State *L, Block *block, size_t offset, size_t size,
                          HostAccess access) {
    Mirror *mirror = block->mirror;
    size_t stop = offset + size, first = offset / PAGE_BYTES, end = (stop - 1) / PAGE_BYTES + 1;
    if (block->exposed) {
        memset(mirror->pages + first, PAGE_ABSENT, end - first);
        mirror->read_ahead = 0;
    }
    if (access == HOST_OVERWRITE) {
        if (offset % PAGE_BYTES) move_pages(L, block, first, first + 1, PAGE_ABSENT);
        if (stop % PAGE_BYTES && stop != block->size)
            move_pages(L, block, end - 1, end, PAGE_ABSENT);
    } else if (memchr(mirror->pages + first, PAGE_ABSENT, end - first)) {
        move_pages(L, block, first, min_size(end + mirror->read_ahead, page_count(block)),
                   PAGE_ABSENT);
        mirror->read_ahead = min_size(2 * mirror->read_ahead + 1, LONGEST_READ_AHEAD);
    }
    if (access == HOST_READ) return;
    memset(mirror->pages + first, PAGE_DIRTY, end - first);
    mirror->writable = true;
}

char *mirror_prepare(lua_State *L, Block *block, size_t offset, size_t size, HostAccess access) {
    static const max_align_t nothing;
    if (!size) return (char *)&nothing;
    faults_raise(L, block->context);
    bool prefers_mapping = block->context->traits.shares_memory && !block->exposed;
    if (block->mirror ? block->mirror->is_mapping : prefers_mapping) {
        require_mapping(L, block, access == HOST_READ ? HOST_READ : HOST_UPDATE);
    } else {
        if (!block->mirror) start_copy(L, block);
        prepare_pages(L, block, offset, size, access);
    }
    return block->mirror->data + offset;
}
