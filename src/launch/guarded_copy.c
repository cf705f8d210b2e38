#include "launch/guarded_copy.h"

#include <string.h>

#include "os/pages.h"
#include "runtime/submit.h"

/* A guard zone is as long as its buffer, in whole pages, up to this. After a sanitizer's run,
 * which finds strays at any distance, it is one page. */
#define LONGEST_GUARD (256 * KIB)
#define COMPARED_AT_ONCE (4 * MIB)

enum { FILL_WIDTH = 128 }; /* the widest pattern that OpenCL takes, and PoCL's fastest */

static size_t round_up(size_t size, size_t unit) { return (size + unit - 1) / unit * unit; }

static void require_room(lua_State *L, const GuardedCopy *copy, size_t size) {
    Context *context = copy->source->context;
    if (!pool_fits(&context->pool, size)) pool_collect(L, context);
    if (!pool_fits(&context->pool, size) || size > context->traits.max_allocation)
        fail(L,
             "%sout of device memory for the guarded copy of %zu bytes that a checked launch "
             "makes; cl.checked(false) turns checks off",
             copy->parameter->subject, copy->size);
}

#define ALLOCATE "allocate a guarded buffer"

/* New pages cost more than most kernels, so those of earlier launches are used again. */
static void take_guard_pages(lua_State *L, GuardedCopy *copy, Context *context, size_t size) {
    Block *whole = copy->whole = block_take_idle(context, BIN_ON_GUARD_PAGES, size);
    if (!whole) {
        whole = copy->whole = block_reserve(L, context, size);
        GuardPages *pages = guard_pages_create(size);
        cl_int status;
        whole->memory = buffer_on_host(context->handle, 0, size, pages ? pages->data : NULL,
                                       guard_pages_destroy, pages, &status);
        check_status(L, status, ALLOCATE);
        whole->guard_pages = pages;
        whole->bin = BIN_ON_GUARD_PAGES;
    }
    copy->pages = whole->guard_pages;
}

static void create_buffers(lua_State *L, GuardedCopy *copy, Context *context, size_t size) {
    require_room(L, copy, size);
    if (copy->wants_guard_pages && context->traits.is_cpu && context->traits.shares_memory)
        take_guard_pages(L, copy, context, size);
    else copy->whole = block_acquire(L, context, size);
    copy->window = copy->whole->memory;
    if (copy->margin) {
        cl_buffer_region region = {copy->margin, size - copy->margin};
        if (copy->is_constant)
            region.size = min_size(region.size, context->traits.max_constant_size);
        cl_int status;
        copy->window = clCreateSubBuffer(copy->whole->memory, 0, CL_BUFFER_CREATE_TYPE_REGION,
                                         &region, &status);
        check_status(L, status, ALLOCATE);
    }
    if (!copy->needs_snapshot || copy->writable || !copy->size) return;
    require_room(L, copy, copy->size);
    copy->snapshot = block_acquire(L, context, copy->size);
}

static void fill_guard(lua_State *L, const GuardedCopy *copy, Queue *queue, size_t start,
                       size_t end) {
    uint32_t pattern[FILL_WIDTH / sizeof(uint32_t)];
    for (size_t i = 0; i < COUNT_OF(pattern); i++) pattern[i] = copy->guard;
    submit(L, &(Command){COMMAND_FILL, queue, .action = "fill a guard zone",
                         .source = place_on_host(pattern), .target = place_in(copy->whole, start),
                         .bytes = end - start, .pattern_size = FILL_WIDTH});
}

static void copy_data(lua_State *L, Queue *queue, Place source, Place target, size_t size) {
    if (!size) return;
    submit(L, &(Command){COMMAND_COPY, queue, .action = "copy the argument of a checked launch",
                         .source = source, .target = target, .bytes = size});
}

void guarded_copy_make(lua_State *L, GuardedCopy *copy, Queue *queue) {
    Context *context = queue->context;
    size_t unit = max_size(page_size(), context->traits.alignment);
    copy->guard_size =
        round_up(copy->is_sanitized ? 1 : min_size(copy->size + 1, LONGEST_GUARD), unit);
    copy->margin = context->traits.sub_buffers_crash ? 0 : copy->guard_size;
    size_t total = copy->margin + round_up(copy->size, unit) + copy->guard_size;
    create_buffers(L, copy, context, total);

    if (copy->margin) fill_guard(L, copy, queue, 0, copy->margin);
    fill_guard(L, copy, queue, copy->margin + copy->size / FILL_WIDTH * FILL_WIDTH, total);
    Place source = place_in(copy->source, 0);
    copy_data(L, queue, source, place_in(copy->whole, copy->margin), copy->size);
    if (copy->snapshot) copy_data(L, queue, source, place_in(copy->snapshot, 0), copy->size);
}

void guarded_copy_write_back(lua_State *L, const GuardedCopy *copy, Receipt *last) {
    if (!copy->whole || !copy->writable || !copy->size) return;
    submit(L, &(Command){COMMAND_COPY, last->queue, .wait = {1, &last->event, last->blockers},
                         .action = "copy back the argument of a checked launch", .receipt = last,
                         .source = place_in(copy->whole, copy->margin),
                         .target = place_in(copy->source, 0), .bytes = copy->size});
}

void guarded_copy_release(GuardedCopy *copy) {
    if (copy->window && copy->window != copy->whole->memory) clReleaseMemObject(copy->window);
    if (copy->pages && copy->pages->hit) copy->whole->bin = NO_BIN; /* some are open now */
    block_release(copy->whole);
    block_release(copy->snapshot);
    block_release(copy->source);
}

/* Changed bytes, counted from the start of the data. */
typedef struct Damage {
    bool found;
    int64_t first, last;
} Damage;

static void note_damage(Damage *damage, int64_t offset) {
    if (!damage->found) damage->first = offset;
    damage->found = true;
    damage->last = offset;
}

/* `bytes` were read from `start` in the whole buffer. */
static Damage guard_damage(const GuardedCopy *copy, const char *bytes, size_t start, size_t size) {
    Damage damage = {0};
    const char *pattern = (const char *)&copy->guard;
    size_t suspect = memcmp(bytes, bytes + 4, size - 4) == 0 ? 4 : size;
    for (size_t i = 0; i < (damage.found ? size : suspect); i++)
        if (bytes[i] != pattern[(start + i) % 4])
            note_damage(&damage, (int64_t)(start + i) - (int64_t)copy->margin);
    return damage;
}

typedef struct Piece {
    const Block *block;
    size_t offset, size;
} Piece;

/* Reads two pieces, one after the other, into `bytes`. The launch is over, so they need not wait
 * for its queue, which a user event may block by now. */
static void read_pair(lua_State *L, Piece a, Piece b, char *bytes) {
    Queue *aside = queue_aside(L, a.block->context);
    cl_int status = CL_SUCCESS;
    for (int i = 0; i < 2 && status == CL_SUCCESS; i++) {
        Piece piece = i == 0 ? a : b;
        if (!piece.size) continue;
        status = submit_quietly(&(Command){
            COMMAND_COPY, aside, .source = {.memory = piece.block->memory, .offset = piece.offset},
            .target = place_on_host(bytes), .bytes = piece.size});
        bytes += piece.size;
    }
    cl_int finished = queue_finish(aside);
    check_status(L, status == CL_SUCCESS ? finished : status, "inspect a guarded buffer");
}

static Damage find_overrun(lua_State *L, const GuardedCopy *copy) {
    size_t end = copy->margin + copy->size, rest = copy->whole->size - end;
    char *bytes = push_scratch(L, copy->margin + rest);
    read_pair(L, (Piece){copy->whole, 0, copy->margin}, (Piece){copy->whole, end, rest}, bytes);
    Damage damage = guard_damage(copy, bytes + copy->margin, end, rest);
    if (!damage.found && copy->margin) damage = guard_damage(copy, bytes, 0, copy->margin);
    lua_pop(L, 1);
    return damage;
}

static Damage find_change(lua_State *L, const GuardedCopy *copy) {
    Damage damage = {0};
    const Block *original = copy->snapshot ? copy->snapshot : copy->source;
    char *bytes = push_scratch(L, 2 * min_size(copy->size, COMPARED_AT_ONCE));
    for (size_t start = 0; start < copy->size; start += COMPARED_AT_ONCE) {
        size_t size = min_size(copy->size - start, COMPARED_AT_ONCE);
        read_pair(L, (Piece){copy->whole, copy->margin + start, size},
                  (Piece){original, start, size}, bytes);
        if (memcmp(bytes, bytes + size, size) == 0) continue;
        for (size_t i = 0; i < size; i++)
            if (bytes[i] != bytes[size + i]) note_damage(&damage, (int64_t)(start + i));
    }
    lua_pop(L, 1);
    return damage;
}

static lua_Integer divide_down(int64_t a, int64_t b) { return (a < 0 ? a - b + 1 : a) / b; }

static bool push_report(lua_State *L, const GuardedCopy *copy, const char *deed, Damage damage) {
    const Type *type = copy->parameter->type;
    int64_t unit = type ? (int64_t)type->size : 1;
    lua_Integer first = divide_down(damage.first, unit), last = divide_down(damage.last, unit);
    lua_Integer count = (lua_Integer)copy->size / unit;
    lua_pushfstring(L, "%sthe kernel %s, ", copy->parameter->subject, deed);
    if (first == last) lua_pushfstring(L, "at offset %I", first);
    else lua_pushfstring(L, "at offsets %I to %I", first, last);
    lua_pushfstring(L, " of %I %s%s", count, type ? "element" : "byte", count == 1 ? "" : "s");
    lua_concat(L, 3);
    return true;
}

bool guarded_copy_push_fault(lua_State *L, const GuardedCopy *copy) {
    if (!copy->whole) return false;
    Damage damage = find_overrun(L, copy);
    if (damage.found)
        return push_report(
            L, copy, damage.first < 0 ? "wrote before the start" : "wrote past the end", damage);
    const char *hit = copy->pages ? copy->pages->hit : NULL;
    if (hit) {
        int64_t offset = (intptr_t)hit - (intptr_t)(copy->pages->data + copy->margin);
        return push_report(L, copy,
                           offset < 0 ? "read or wrote far before the start"
                                      : "read or wrote far past the end",
                           (Damage){true, offset, offset});
    }
    if (!copy->writable) damage = find_change(L, copy);
    return damage.found && push_report(L, copy, "wrote to read-only memory", damage);
}
