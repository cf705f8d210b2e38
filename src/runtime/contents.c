#include "runtime/contents.h"

#include <string.h>

#include "runtime/host_view.h"
#include "runtime/submit.h"
#include "runtime/transfer.h"

void block_write(lua_State *L, Block *block, size_t offset, size_t size, const void *source) {
    if (!size) return;
    bool through_view =
        block_is_exposed(block) ? block_is_mapped(block) : block->view || block_maps_freely(block);
    if (through_view) {
        memcpy(block_host(L, block, offset, size, HOST_OVERWRITE), source, size);
        return;
    }
    if (block->view) host_view_settle(L, block, true);
    transfer(L, place_on_host(source), place_in(block, offset), size);
}

static void queue_fill(lua_State *L, Block *block, size_t offset, size_t size, const void *pattern,
                       size_t pattern_size) {
    if (!size) return;
    submit(L,
           &(Command){COMMAND_FILL, block->context->queue, .action = "fill memory", .name = "fill",
                      .source = place_on_host(pattern), .target = place_in(block, offset),
                      .bytes = size, .pattern_size = pattern_size});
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
    bool is_far = offset + size > INT32_MAX && block->context->traits.fills_count_in_32_bits;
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

void block_copy(lua_State *L, Block *target, size_t target_offset, Block *source,
                size_t source_offset, size_t size) {
    if (!size) return;
    submit(L, &(Command){COMMAND_COPY, target->context->queue, .action = "copy memory",
                         .name = "copy", .source = place_in(source, source_offset),
                         .target = place_in(target, target_offset), .bytes = size});
}

void block_copy_rows(lua_State *L, Block *target, Block *source, size_t offset, size_t width,
                     size_t pitch, size_t rows) {
    if (!width || !rows) return;
    submit(L,
           &(Command){COMMAND_COPY, target->context->queue, .action = "copy memory", .name = "copy",
                      .source = {source, source->memory, .offset = offset, .row = pitch},
                      .target = {target, target->memory, .offset = offset, .row = pitch},
                      .bytes = width * rows, .region = (size_t[]){width, rows, 1}});
}
