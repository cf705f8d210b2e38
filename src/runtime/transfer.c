/* The bus only runs at full speed from pinned memory, and a driver fills its pinned buffer with one
 * thread, which is five times slower than the bus. Large transfers therefore take several lanes,
 * each a thread with a pinned slot. */
#include "runtime/transfer.h"

#include <string.h>

#include "runtime/context.h"
#include "runtime/lanes.h"
#include "runtime/profile.h"

#define SLOT_BYTES (4 * MIB)

typedef struct Staging {
    Attachment attachment;
    cl_command_queue queue;
    cl_mem memory;
    char *slots;
} Staging;

typedef struct Job {
    cl_command_queue queue;
    cl_mem memory;
    Direction direction;
    size_t offset;
    char *host, *slots;
} Job;

static cl_int copy(const Job *job, size_t offset, size_t size, void *host, cl_bool blocks,
                   cl_event *event) {
    return job->direction == TO_DEVICE
               ? clEnqueueWriteBuffer(job->queue, job->memory, blocks, job->offset + offset, size,
                                      host, 0, NULL, event)
               : clEnqueueReadBuffer(job->queue, job->memory, blocks, job->offset + offset, size,
                                     host, 0, NULL, event);
}

/* It waits on events, because a blocking call would keep the other lanes out of the driver. */
static cl_int run_lane(void *argument, int lane, size_t start, size_t length) {
    const Job *job = argument;
    char *slot = job->slots + (size_t)lane * SLOT_BYTES;
    cl_int status = CL_SUCCESS;
    for (size_t offset = start; offset < start + length && status == CL_SUCCESS;
         offset += SLOT_BYTES) {
        size_t size = min_size(SLOT_BYTES, start + length - offset);
        cl_event done;
        if (job->direction == TO_DEVICE) memcpy(slot, job->host + offset, size);
        status = copy(job, offset, size, slot, CL_FALSE, &done);
        if (status != CL_SUCCESS) break;
        status = clWaitForEvents(1, &done);
        clReleaseEvent(done);
        if (job->direction == TO_HOST) memcpy(job->host + offset, slot, size);
    }
    return status;
}

static void release_staging(Attachment *attachment) {
    const Staging *staging = (Staging *)attachment;
    if (staging->slots) {
        clEnqueueUnmapMemObject(staging->queue, staging->memory, staging->slots, 0, NULL, NULL);
        clFinish(staging->queue);
    }
    if (staging->memory) clReleaseMemObject(staging->memory);
}

static char *pinned_slots(lua_State *L, Context *context) {
    static const char key;
    Staging *staging = context_attachment(L, context, &key, sizeof *staging, release_staging);
    size_t size = MOST_LANES * SLOT_BYTES;
    cl_int status = CL_SUCCESS;
    staging->queue = context->queue->handle;
    if (!staging->memory)
        staging->memory =
            clCreateBuffer(context->handle, CL_MEM_ALLOC_HOST_PTR, size, NULL, &status);
    if (staging->memory && !staging->slots)
        staging->slots =
            clEnqueueMapBuffer(staging->queue, staging->memory, CL_TRUE, CL_MAP_READ | CL_MAP_WRITE,
                               0, size, 0, NULL, NULL, &status);
    check_status(L, status, "allocate pinned memory");
    return staging->slots;
}

void transfer(lua_State *L, Block *block, Direction direction, size_t offset, size_t size,
              void *host) {
    Queue *queue = block->context->queue;
    queue_require_unheld(L, queue);
    Job job = {queue->handle, block->memory, direction, offset, host, NULL};
    const char *name = direction == TO_DEVICE ? "write" : "read";
    cl_int status;
    if (size < WORTH_LANES || block->context->traits.is_cpu) {
        status = copy(&job, 0, size, host, CL_TRUE, profile_event(L, "transfer", name, size));
    } else {
        job.slots = pinned_slots(L, block->context);
        profile_begin(L, queue, "transfer", name, size);
        status = run_in_lanes(run_lane, &job, size);
        profile_end(L, queue);
    }
    check_status(L, status, direction == TO_DEVICE ? "write device memory" : "read device memory");
    queue_note_drained(queue);
}
