/* The bus only runs at full speed from pinned memory, and a driver fills its pinned buffer with one
 * thread, which is five times slower than the bus. Large transfers therefore take several lanes,
 * each a thread with a pinned slot. */
#include "core/transfer.h"

#include <pthread.h>
#include <string.h>
#include <unistd.h>

#include "core/context.h"

enum { MOST_LANES = 8 };
#define SLOT_BYTES (4 * MIB)
#define WORTH_LANES (32 * MIB)

typedef struct Staging {
    Attachment attachment;
    cl_command_queue queue;
    cl_mem memory;
    char *slots;
} Staging;

typedef struct Lane {
    cl_command_queue queue;
    cl_mem memory;
    Direction direction;
    size_t offset, size;
    char *host, *slot;
    cl_int status;
} Lane;

static cl_int copy_and_wait(const Lane *lane, size_t offset, size_t size, void *host) {
    cl_event done;
    cl_int status = lane->direction == TO_DEVICE
                        ? clEnqueueWriteBuffer(lane->queue, lane->memory, CL_FALSE, offset, size,
                                               host, 0, NULL, &done)
                        : clEnqueueReadBuffer(lane->queue, lane->memory, CL_FALSE, offset, size,
                                              host, 0, NULL, &done);
    if (status != CL_SUCCESS) return status;
    status = clWaitForEvents(1, &done);
    clReleaseEvent(done);
    return status;
}

static void *run_lane(void *argument) {
    Lane *lane = argument;
    for (size_t done = 0; done < lane->size && lane->status == CL_SUCCESS; done += SLOT_BYTES) {
        size_t size = min_size(SLOT_BYTES, lane->size - done);
        if (lane->direction == TO_DEVICE) memcpy(lane->slot, lane->host + done, size);
        lane->status = copy_and_wait(lane, lane->offset + done, size, lane->slot);
        if (lane->direction == TO_HOST) memcpy(lane->host + done, lane->slot, size);
    }
    return NULL;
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

static cl_int run_in_lanes(const Lane *whole, char *slots) {
    size_t count = (size_t)max64(1, min64(MOST_LANES, sysconf(_SC_NPROCESSORS_ONLN)));
    size_t share = (whole->size / count / (4 * KIB) + 1) * 4 * KIB;
    Lane lanes[MOST_LANES];
    pthread_t threads[MOST_LANES];
    bool started[MOST_LANES];
    for (size_t i = 0; i < count; i++) {
        lanes[i] = *whole;
        lanes[i].offset += i * share;
        lanes[i].host += i * share;
        lanes[i].size = min_size(share, whole->size - i * share);
        lanes[i].slot = slots + i * SLOT_BYTES;
        started[i] = i + 1 < count && pthread_create(&threads[i], NULL, run_lane, &lanes[i]) == 0;
        if (!started[i]) run_lane(&lanes[i]);
    }
    cl_int status = CL_SUCCESS;
    for (size_t i = 0; i < count; i++) {
        if (started[i]) pthread_join(threads[i], NULL);
        if (status == CL_SUCCESS) status = lanes[i].status;
    }
    return status;
}

void transfer(lua_State *L, Block *block, Direction direction, size_t offset, size_t size,
              void *host) {
    Queue *queue = block->context->queue;
    queue_require_unheld(L, queue);
    Lane whole = {queue->handle, block->memory, direction, offset, size, host, NULL, CL_SUCCESS};
    cl_int status = size < WORTH_LANES ? copy_and_wait(&whole, offset, size, host)
                                       : run_in_lanes(&whole, pinned_slots(L, block->context));
    check_status(L, status, direction == TO_DEVICE ? "write device memory" : "read device memory");
    queue_note_drained(queue);
}
