/* A driver fills its own pinned buffer with one thread, which is five times slower than the bus.
 * A large transfer therefore takes several threads, each with a pinned slot. */
#include "runtime/transfer.h"

#include <string.h>

#include "os/threads.h"
#include "runtime/pinned.h"
#include "runtime/submit.h"

#define SLOT_BYTES (4 * MIB)

typedef struct Slots {
    Attachment attachment;
    Pinned pinned;
} Slots;

/* It waits on an event, because a blocking call would keep other threads out of the driver. */
static cl_int copy_and_wait(Command copy) {
    cl_event done;
    cl_int status = command_enqueue(&copy, (WaitList){0}, &done);
    if (status != CL_SUCCESS) return status;
    status = clWaitForEvents(1, &done);
    clReleaseEvent(done);
    return status;
}

static cl_int move_part(void *job, int thread, size_t start, size_t length) {
    const Command *whole = job;
    bool is_write = whole->source.host;
    const Place *device = is_write ? &whole->target : &whole->source;
    char *host = is_write ? whole->source.host : whole->target.host;
    char *slot = (char *)whole->data + (size_t)thread * SLOT_BYTES;
    cl_int status = CL_SUCCESS;
    for (size_t at = start; at < start + length && status == CL_SUCCESS; at += SLOT_BYTES) {
        Command piece = {COMMAND_COPY, whole->queue,
                         .bytes = min_size(SLOT_BYTES, start + length - at)};
        *(is_write ? &piece.source : &piece.target) = place_on_host(slot);
        *(is_write ? &piece.target : &piece.source) = place_in(device->block, device->offset + at);
        if (is_write) memcpy(slot, host + at, piece.bytes);
        status = copy_and_wait(piece);
        if (!is_write) memcpy(host + at, slot, piece.bytes);
    }
    return status;
}

static cl_int move_in_threads(const Command *whole) {
    return threads_share(move_part, (void *)whole, whole->bytes);
}

/* The device may copy to and from a buffer whose flags keep the host out. */
static cl_int move_through_buffer(const Command *whole) {
    cl_int status;
    Place between = {
        .memory = clCreateBuffer(whole->queue->context->handle, 0, whole->bytes, NULL, &status)};
    if (!between.memory) return status;
    Command first = {COMMAND_COPY, whole->queue, .source = whole->source, .target = between,
                     .bytes = whole->bytes};
    Command second = {COMMAND_COPY, whole->queue, .source = between, .target = whole->target,
                      .bytes = whole->bytes};
    status = copy_and_wait(first);
    if (status == CL_SUCCESS) status = copy_and_wait(second);
    clReleaseMemObject(between.memory);
    return status;
}

static void release_slots(Attachment *slots) { pinned_destroy(&((Slots *)slots)->pinned); }

static char *pinned_slots(lua_State *L, Context *context) {
    static const char key;
    Slots *slots = context_attachment(L, context, &key, sizeof *slots, release_slots);
    if (!slots->pinned.data)
        check_status(
            L, pinned_create(queue_aside(L, context), MOST_THREADS * SLOT_BYTES, &slots->pinned),
            "allocate pinned memory");
    return slots->pinned.data;
}

void transfer(lua_State *L, Place source, Place target, size_t size) {
    bool is_write = source.host;
    const Block *block = (is_write ? target : source).block;
    Context *context = block->context;
    Command command = {COMMAND_COPY,
                       context->queue,
                       .action = is_write ? "write device memory" : "read device memory",
                       .name = is_write ? "write" : "read",
                       .waits = true,
                       .serves_view = true,
                       .source = source,
                       .target = target,
                       .bytes = size};
    if (block_denies_host(block, is_write)) {
        command.kind = COMMAND_BATCH;
        command.batch = move_through_buffer;
    } else if (size >= WORTH_THREADS && !context->traits.is_cpu) {
        command.kind = COMMAND_BATCH;
        command.batch = move_in_threads;
        command.data = pinned_slots(L, context);
    }
    submit(L, &command);
}
