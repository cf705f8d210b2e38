#include "launch/stage.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* A guard zone is as long as its buffer, in whole pages, up to this. */
#define LONGEST_GUARD (256 * KIB)
#define COMPARED_AT_ONCE (4 * MIB)

enum { FILL_WIDTH = 128 }; /* the widest pattern that OpenCL takes, and PoCL's fastest */

static size_t round_up(size_t size, size_t unit) { return (size + unit - 1) / unit * unit; }

static void count_memory(lua_State *L, Context *context, Stage *stage) {
    const Pool *pool = &context->pool;
    size_t wanted = stage->total + (stage->needs_snapshot ? stage->size : 0);
    if (pool->in_use + wanted > pool->limit) pool_collect(L, context);
    if (pool->in_use + wanted > pool->limit || stage->total > context->traits.max_allocation)
        fail(L,
             "%sout of device memory for the guarded copy of %zu bytes that a checked launch "
             "makes; cl.checked(false) turns checks off",
             stage->parameter->subject, stage->size);
    pool_count(L, context, wanted);
    stage->counted = wanted;
}

static cl_int share(cl_mem memory, cl_mem *holder) {
    cl_int status = clRetainMemObject(memory);
    if (status == CL_SUCCESS) *holder = memory;
    return status;
}

static cl_int create_guarded(const Context *context, Stage *stage) {
    cl_int status;
    bool fenced = stage->wants_fence && context->traits.is_cpu && context->traits.shares_memory;
    stage->whole = fenced ? fence_buffer(context->handle, stage->total, &stage->fence, &status)
                          : clCreateBuffer(context->handle, 0, stage->total, NULL, &status);
    if (status != CL_SUCCESS) return status;
    if (!stage->margin) return share(stage->whole, &stage->window);
    cl_buffer_region region = {stage->margin, stage->total - stage->margin};
    if (stage->is_constant) region.size = min_size(region.size, context->traits.max_constant_size);
    stage->window =
        clCreateSubBuffer(stage->whole, 0, CL_BUFFER_CREATE_TYPE_REGION, &region, &status);
    return status;
}

static cl_int create_exact(const Context *context, Stage *stage) {
    cl_int status;
    stage->whole = clCreateBuffer(context->handle, stage->access, stage->total, NULL, &status);
    if (status != CL_SUCCESS) return status;
    stage->scratch = malloc(stage->total);
    return stage->scratch ? share(stage->whole, &stage->window) : CL_OUT_OF_HOST_MEMORY;
}

void stage_allocate(lua_State *L, Context *context, Stage *stage) {
    bool exact = context->state->simulated;
    size_t unit = max_size((size_t)sysconf(_SC_PAGESIZE), context->traits.alignment);
    stage->guard_size = exact ? 0 : round_up(min_size(stage->size + 1, LONGEST_GUARD), unit);
    /* A zone before the data takes a sub-buffer, and those crash PoCL-Remote 7.1. */
    stage->margin = context->traits.is_remote ? 0 : stage->guard_size;
    stage->total = exact ? max_size(stage->size, 1)
                         : stage->margin + round_up(stage->size, unit) + stage->guard_size;
    stage->is_compared = !stage->writable && stage->size;
    stage->needs_snapshot &= stage->is_compared;
    count_memory(L, context, stage);
    cl_int status = exact ? create_exact(context, stage) : create_guarded(context, stage);
    if (status == CL_SUCCESS && stage->needs_snapshot)
        stage->original = clCreateBuffer(context->handle, 0, stage->size, NULL, &status);
    else if (status == CL_SUCCESS) status = share(stage->source, &stage->original);
    check_status(L, status, "allocate a guarded buffer");
}

void stage_release(Context *context, Stage *stage) {
    if (stage->original) clReleaseMemObject(stage->original);
    if (stage->window) clReleaseMemObject(stage->window);
    if (stage->whole) clReleaseMemObject(stage->whole);
    free(stage->scratch);
    pool_uncount(context, stage->counted);
}

static cl_int fill(const Stage *stage, Chain *chain, size_t start, size_t end) {
    uint32_t pattern[FILL_WIDTH / sizeof(uint32_t)];
    for (size_t i = 0; i < COUNT_OF(pattern); i++) pattern[i] = stage->guard;
    return chain_advance(chain, clEnqueueFillBuffer(chain->queue, stage->whole, pattern, FILL_WIDTH,
                                                    start, end - start, AFTER(chain)));
}

cl_int stage_fill_guards(const Stage *stage, Chain *chain) {
    if (!stage->guard_size) return CL_SUCCESS;
    size_t rear = stage->margin + stage->size / FILL_WIDTH * FILL_WIDTH;
    cl_int status = stage->margin ? fill(stage, chain, 0, stage->margin) : CL_SUCCESS;
    return status == CL_SUCCESS ? fill(stage, chain, rear, stage->total) : status;
}

static cl_int copy(Chain *chain, cl_mem source, size_t from, cl_mem target, size_t to,
                   size_t size) {
    if (!size) return CL_SUCCESS;
    return chain_advance(
        chain, clEnqueueCopyBuffer(chain->queue, source, target, from, to, size, AFTER(chain)));
}

static cl_int take_snapshot(const Stage *stage, Chain *chain) {
    return copy(chain, stage->source, 0, stage->original, 0,
                stage->needs_snapshot ? stage->size : 0);
}

cl_int stage_copy_in(const Stage *stage, Chain *chain) {
    cl_int status = copy(chain, stage->source, 0, stage->whole, stage->margin, stage->size);
    return status == CL_SUCCESS ? take_snapshot(stage, chain) : status;
}

cl_int stage_copy_out(const Stage *stage, Chain *chain) {
    return copy(chain, stage->whole, stage->margin, stage->source, 0,
                stage->writable ? stage->size : 0);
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
static Damage guard_damage(const Stage *stage, const char *bytes, size_t start, size_t size) {
    Damage damage = {0};
    const char *pattern = (const char *)&stage->guard;
    size_t suspect = memcmp(bytes, bytes + 4, size - 4) == 0 ? 4 : size;
    for (size_t i = 0; i < (damage.found ? size : suspect); i++)
        if (bytes[i] != pattern[(start + i) % 4])
            note_damage(&damage, (int64_t)(start + i) - (int64_t)stage->margin);
    return damage;
}

typedef struct Piece {
    cl_mem memory;
    size_t offset, size;
} Piece;

/* Reads two pieces, one after the other, into `bytes`. */
static void read_pair(lua_State *L, cl_command_queue queue, Piece a, Piece b, char *bytes) {
    cl_int status = CL_SUCCESS;
    if (a.size)
        status =
            clEnqueueReadBuffer(queue, a.memory, CL_FALSE, a.offset, a.size, bytes, 0, NULL, NULL);
    if (status == CL_SUCCESS)
        status = clEnqueueReadBuffer(queue, b.memory, CL_FALSE, b.offset, b.size, bytes + a.size, 0,
                                     NULL, NULL);
    cl_int finished = clFinish(queue);
    check_status(L, status == CL_SUCCESS ? finished : status, "inspect a guarded buffer");
}

static Damage find_overrun(lua_State *L, const Stage *stage, cl_command_queue queue) {
    size_t end = stage->margin + stage->size, rest = stage->total - end;
    char *bytes = push_scratch(L, stage->margin + rest);
    read_pair(L, queue, (Piece){stage->whole, 0, stage->margin}, (Piece){stage->whole, end, rest},
              bytes);
    Damage damage = guard_damage(stage, bytes + stage->margin, end, rest);
    if (!damage.found && stage->margin) damage = guard_damage(stage, bytes, 0, stage->margin);
    lua_pop(L, 1);
    return damage;
}

static Damage find_change(lua_State *L, const Stage *stage, cl_command_queue queue) {
    Damage damage = {0};
    char *bytes = push_scratch(L, 2 * min_size(stage->size, COMPARED_AT_ONCE));
    for (size_t start = 0; start < stage->size; start += COMPARED_AT_ONCE) {
        size_t size = min_size(stage->size - start, COMPARED_AT_ONCE);
        read_pair(L, queue, (Piece){stage->whole, stage->margin + start, size},
                  (Piece){stage->original, start, size}, bytes);
        if (memcmp(bytes, bytes + size, size) == 0) continue;
        for (size_t i = 0; i < size; i++)
            if (bytes[i] != bytes[size + i]) note_damage(&damage, (int64_t)(start + i));
    }
    lua_pop(L, 1);
    return damage;
}

static lua_Integer divide_down(int64_t a, int64_t b) { return (a < 0 ? a - b + 1 : a) / b; }

static bool push_report(lua_State *L, const Stage *stage, const char *deed, Damage damage) {
    const Type *type = stage->parameter->type;
    int64_t unit = type ? (int64_t)type->size : 1;
    lua_Integer first = divide_down(damage.first, unit), last = divide_down(damage.last, unit);
    lua_Integer count = (lua_Integer)stage->size / unit;
    lua_pushfstring(L, "%sthe kernel %s, ", stage->parameter->subject, deed);
    if (first == last) lua_pushfstring(L, "at offset %I", first);
    else lua_pushfstring(L, "at offsets %I to %I", first, last);
    lua_pushfstring(L, " of %I %s%s", count, type ? "element" : "byte", count == 1 ? "" : "s");
    lua_concat(L, 3);
    return true;
}

bool stage_push_fault(lua_State *L, const Stage *stage, cl_command_queue idle_queue) {
    Damage damage = stage->guard_size ? find_overrun(L, stage, idle_queue) : (Damage){0};
    if (damage.found)
        return push_report(
            L, stage, damage.first < 0 ? "wrote before the start" : "wrote past the end", damage);
    const char *hit = stage->fence ? stage->fence->hit : NULL;
    if (hit) {
        int64_t offset = (intptr_t)hit - (intptr_t)(stage->fence->data + stage->margin);
        return push_report(L, stage,
                           offset < 0 ? "read or wrote far before the start"
                                      : "read or wrote far past the end",
                           (Damage){true, offset, offset});
    }
    if (stage->is_compared) damage = find_change(L, stage, idle_queue);
    return damage.found && push_report(L, stage, "wrote to read-only memory", damage);
}
