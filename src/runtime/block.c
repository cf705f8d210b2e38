#include "runtime/block.h"

#include <string.h>

#include "runtime/context.h"
#include "runtime/mirror.h"
#include "runtime/profile.h"
#include "runtime/transfer.h"

void block_order(lua_State *L, Block *block, Queue *queue) {
    Queue *earlier = block->queue;
    bool busy = earlier && (block->exposed || block->last_use > earlier->finished);
    if (busy && earlier->handle && (earlier != queue || queue->out_of_order))
        queue_follow(L, queue, earlier);
    block->queue = queue;
    block->last_use = ++queue->clock;
}

void block_synchronise(lua_State *L, Block *block, Queue *queue, bool writes) {
    if (block->mirror) mirror_settle(L, block, writes);
    block_order(L, block, queue);
}

void block_write(lua_State *L, Block *block, size_t offset, size_t size, const void *source) {
    if (!size) return;
    bool through_view = block->exposed ? block->mirror && block->mirror->scopes
                                       : block->mirror || block->context->traits.shares_memory;
    if (through_view) {
        memcpy(block_host(L, block, offset, size, HOST_OVERWRITE), source, size);
        return;
    }
    block_use(L, block, block->context->queue, true);
    transfer(L, block, TO_DEVICE, offset, size, (void *)source);
}

static void queue_fill(lua_State *L, Block *block, size_t offset, size_t size, const void *pattern,
                       size_t pattern_size) {
    Queue *queue = block->context->queue;
    if (!size) return;
    block_use(L, block, queue, true);
    check_status(L,
                 clEnqueueFillBuffer(queue->handle, block->memory, pattern, pattern_size, offset,
                                     size, 0, NULL, profile_event(L, "transfer", "fill", size)),
                 "fill memory");
    queue_note_command(queue);
}

/* The length of the shortest run, down from `size` by halves, that the pattern repeats. */
static size_t shortest_period(const char *pattern, size_t size) {
    size_t same = 1;
    while (same < size && pattern[same] == pattern[0]) same++;
    if (same == size) return 1;
    while (size % 2 == 0 && memcmp(pattern, pattern + size / 2, size / 2) == 0) size /= 2;
    return size;
}

static void fill_by_doubling(lua_State *L, Block *block, size_t offset, size_t size,
                             const void *pattern, size_t pattern_size) {
    block_require_unmapped(L, block);
    block_write(L, block, offset, pattern_size, pattern);
    for (size_t done = pattern_size; done < size; done *= 2)
        block_copy(L, block, offset + done, block, offset, min_size(done, size - done));
}

void block_fill(lua_State *L, Block *block, size_t offset, size_t size, const void *pattern,
                size_t pattern_size) {
    enum { WIDEST_PATTERN = 128 }; /* OpenCL takes the powers of two up to this */
    if (!size) return;
    size_t period = shortest_period(pattern, pattern_size);
    /* NVIDIA's fill counts in 32 bits, and faults or never ends past 2 GiB. */
    bool is_far = offset + size > INT32_MAX && !block->context->traits.is_cpu;
    if (WIDEST_PATTERN % period != 0 || is_far) {
        fill_by_doubling(L, block, offset, size, pattern, pattern_size);
        return;
    }
    /* PoCL stores one pattern at a time, so give it the widest. */
    if (block->context->traits.is_cpu && size >= 64 * KIB && offset % WIDEST_PATTERN == 0) {
        char wide[WIDEST_PATTERN];
        for (size_t at = 0; at < sizeof wide; at += period) memcpy(wide + at, pattern, period);
        size_t bulk = size - size % sizeof wide;
        queue_fill(L, block, offset, bulk, wide, sizeof wide);
        offset += bulk;
        size -= bulk;
    }
    queue_fill(L, block, offset, size, pattern, period);
}

static Queue *use_for_copy(lua_State *L, Block *target, Block *source) {
    Queue *queue = target->context->queue;
    block_use(L, source, queue, false);
    block_use(L, target, queue, true);
    return queue;
}

void block_copy(lua_State *L, Block *target, size_t target_offset, Block *source,
                size_t source_offset, size_t size) {
    if (!size) return;
    Queue *queue = use_for_copy(L, target, source);
    check_status(L,
                 clEnqueueCopyBuffer(queue->handle, source->memory, target->memory, source_offset,
                                     target_offset, size, 0, NULL,
                                     profile_event(L, "transfer", "copy", size)),
                 "copy memory");
    queue_note_command(queue);
}

void block_copy_rows(lua_State *L, Block *target, Block *source, size_t offset, size_t width,
                     size_t pitch, size_t rows) {
    if (!width || !rows) return;
    Queue *queue = use_for_copy(L, target, source);
    size_t origin[] = {offset % pitch, offset / pitch, 0}, region[] = {width, rows, 1};
    check_status(L,
                 clEnqueueCopyBufferRect(queue->handle, source->memory, target->memory, origin,
                                         origin, region, pitch, 0, pitch, 0, 0, NULL,
                                         profile_event(L, "transfer", "copy", width * rows)),
                 "copy memory");
    queue_note_command(queue);
}
