/* Parts of buffers: sub-buffers, and copies of ranges and rectangles. */
#include "base/options.h"
#include "memory/members.h"
#include "memory/options.h"
#include "runtime/event.h"
#include "runtime/submit.h"

static int64_t check_end(lua_State *L, int index, int64_t length, int64_t otherwise) {
    int64_t position =
        lua_isnoneornil(L, index) ? otherwise : check_integer(L, index, "a position");
    return position < 0 ? position + length + 1 : position;
}

/* A view, so unlike OpenCL's sub-buffers it may start anywhere and be cut again. */
int buffer_sub(lua_State *L) {
    object_check(L, 1, &buffer_class);
    const Array *buffer = memory_check(L, 1);
    int64_t length = buffer->layout.shape[0], from = check_end(L, 2, length, 1),
            to = check_end(L, 3, length, length);
    if (from < 1 || from > to + 1 || to > length)
        fail(L, "cannot take bytes %lld to %lld of a buffer of %lld", (long long)from,
             (long long)to, (long long)length);
    Array *part = memory_push_view(L, &buffer_class, buffer);
    part->layout.offset += from - 1;
    part->layout.shape[0] = to - from + 1;
    return 1;
}

enum { OPTIONS = 4 };

/* One side of a copy, without its block. */
static Place check_box(lua_State *L, const Array *memory, const char *side, const char *corner_key,
                       const char *pitch_key, const size_t size[3]) {
    size_t corner[] = {1, 1, 1}, pitch[] = {size[0], 0};
    option_sizes(L, OPTIONS, corner_key, 1, 1, 3, corner);
    option_sizes(L, OPTIONS, pitch_key, 1, 1, 2, pitch);
    /* Doubles cannot overflow here, and are exact for every size that passes. */
    double row = (double)pitch[0], slice = pitch[1] ? (double)pitch[1] : row * (double)size[1];
    bool has_rows = size[1] > 1 || size[2] > 1;
    if ((has_rows && corner[0] - 1 + size[0] > pitch[0]) || slice < row * (double)size[1] ||
        (pitch[0] && pitch[1] % pitch[0] != 0))
        fail(L, "%s must be a row that holds the rectangle's, and a slice of whole rows",
             pitch_key);
    double first =
        (double)(corner[0] - 1) + (double)(corner[1] - 1) * row + (double)(corner[2] - 1) * slice;
    double end =
        first + (double)size[0] + (double)(size[1] - 1) * row + (double)(size[2] - 1) * slice;
    if (end > (double)array_bytes(memory))
        fail(L, "the copy reaches byte %.0f of a %s of %zu", end, side, array_bytes(memory));
    return (Place){
        .offset = memory_offset(memory) + (size_t)first, .row = pitch[0], .slice = (size_t)slice};
}

static Place box_in(Block *block, Place box) {
    box.block = block;
    box.memory = block->memory;
    return box;
}

static const Array *check_dense(lua_State *L, int index, const Context *context) {
    const Array *memory = memory_check_in(L, index, context);
    if (!layout_is_dense(&memory->layout))
        fail(L, "a copy of bytes needs contiguous memory: use :assign for other views");
    return memory;
}

/* queue:copy(source, target [, options]) */
int queue_copy(lua_State *L) {
    Queue *queue = queue_check(L, 1);
    Context *context = queue->context;
    lua_settop(L, OPTIONS);
    const Array *source = check_dense(L, 2, context), *target = check_dense(L, 3, context);
    array_require_writable(L, target);
    if (source->object.kind == &array_class && target->object.kind == &array_class &&
        source->type != target->type)
        fail(L, "cannot copy the bytes of %s to an array of %s", source->type->name,
             target->type->name);
    size_t size[] = {array_bytes(source), 1, 1};
    option_sizes(L, OPTIONS, "size", 1, 1, 3, size);
    Place from = check_box(L, source, "source", "from", "source_pitch", size),
          to = check_box(L, target, "target", "to", "target_pitch", size);
    size_t bytes = size[0] * size[1] * size[2];
    Command copy = {bytes ? COMMAND_COPY : COMMAND_MARKER,
                    queue,
                    events_option(L, OPTIONS, context),
                    "copy memory",
                    .bytes = bytes,
                    .region = size};
    to = box_in(storage_write(L, target->storage), to);
    copy.source = box_in(storage_read(L, source->storage), from);
    if (blocks_share_buffer(copy.source.block, to.block)) { /* OpenCL refuses ranges that overlap */
        copy.target = box_in(array_push_bytes(L, context, bytes)->storage->block,
                             (Place){.row = size[0], .slice = size[0] * size[1]});
        submit(L, &copy);
        copy.source = copy.target;
    }
    copy.target = to;
    copy.name = "copy";
    copy.receipt = &event_push(L, context)->receipt;
    submit(L, &copy);
    return 1;
}
