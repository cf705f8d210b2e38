#include "runtime/command.h"

/* The last arguments of each clEnqueue call. */
#define AFTER wait.count, wait.count ? wait.events : NULL, event

/* A marker does respect an earlier barrier, so where barriers cancel, this one follows a marker. */
static cl_int enqueue_barrier(const Queue *queue, WaitList wait, cl_event *event) {
    if (!(queue->out_of_order && wait.count && queue->context->traits.barriers_cancel_barriers))
        return clEnqueueBarrierWithWaitList(queue->handle, AFTER);
    cl_event marker;
    cl_int status = clEnqueueMarkerWithWaitList(queue->handle, wait.count, wait.events, &marker);
    if (status != CL_SUCCESS) return status;
    status = clEnqueueBarrierWithWaitList(queue->handle, 1, &marker, event);
    clReleaseEvent(marker);
    return status;
}

static void find_corner(const Place *place, const size_t region[3], size_t corner[3]) {
    size_t row = max_size(place->row, 1), in_slice = place->offset;
    corner[2] = region[2] > 1 ? place->offset / place->slice : 0; /* OpenCL wants 0 in 2D */
    in_slice -= corner[2] * place->slice;
    corner[0] = in_slice % row;
    corner[1] = in_slice / row;
}

static cl_int enqueue_copy(const Command *command, WaitList wait, cl_event *event) {
    cl_command_queue queue = command->queue->handle;
    const Place *from = &command->source, *to = &command->target;
    const size_t *region = command->region;
    if (from->origin && to->origin)
        return clEnqueueCopyImage(queue, from->memory, to->memory, from->origin, to->origin, region,
                                  AFTER);
    if (from->origin)
        return clEnqueueCopyImageToBuffer(queue, from->memory, to->memory, from->origin, region,
                                          to->offset, AFTER);
    if (to->origin && from->host)
        return clEnqueueWriteImage(queue, to->memory, command->waits, to->origin, region, 0, 0,
                                   from->host, AFTER);
    if (to->origin)
        return clEnqueueCopyBufferToImage(queue, from->memory, to->memory, from->offset, to->origin,
                                          region, AFTER);
    if (from->host)
        return clEnqueueWriteBuffer(queue, to->memory, command->waits, to->offset, command->bytes,
                                    from->host, AFTER);
    if (to->host)
        return clEnqueueReadBuffer(queue, from->memory, command->waits, from->offset,
                                   command->bytes, to->host, AFTER);
    if (!region || (region[1] == 1 && region[2] == 1))
        return clEnqueueCopyBuffer(queue, from->memory, to->memory, from->offset, to->offset,
                                   command->bytes, AFTER);
    size_t from_corner[3], to_corner[3];
    find_corner(from, region, from_corner);
    find_corner(to, region, to_corner);
    return clEnqueueCopyBufferRect(queue, from->memory, to->memory, from_corner, to_corner, region,
                                   from->row, from->slice, to->row, to->slice, AFTER);
}

/* Under OpenCL 1.2 a blocking write may return once it has taken the bytes, before it has run. */
static cl_int write_and_wait(const Command *command, WaitList wait, cl_event *event) {
    cl_event done;
    cl_int status = enqueue_copy(command, wait, &done);
    if (status != CL_SUCCESS) return status;
    status = clWaitForEvents(1, &done);
    if (event && status == CL_SUCCESS) *event = done;
    else clReleaseEvent(done);
    return status;
}

static cl_int enqueue_map(Command *command, WaitList wait, cl_event *event) {
    cl_command_queue queue = command->queue->handle;
    Place *place = &command->target;
    cl_int status;
    if (place->origin)
        place->host = clEnqueueMapImage(queue, place->memory, command->waits, command->map_flags,
                                        place->origin, command->region, &place->row, &place->slice,
                                        AFTER, &status);
    else
        place->host = clEnqueueMapBuffer(queue, place->memory, command->waits, command->map_flags,
                                         place->offset, command->bytes, AFTER, &status);
    return status;
}

cl_int command_enqueue(Command *command, WaitList wait, cl_event *event) {
    cl_command_queue queue = command->queue->handle;
    const Grid *grid = command->grid;
    Place *target = &command->target;
    switch (command->kind) {
    case COMMAND_KERNEL:
        return clEnqueueNDRangeKernel(queue, command->kernel, grid->dimensions,
                                      grid->has_offset ? grid->offset : NULL, grid->global,
                                      grid->has_group ? grid->group : NULL, AFTER);
    case COMMAND_COPY:
        if (command->waits && command->source.host) return write_and_wait(command, wait, event);
        return enqueue_copy(command, wait, event);
    case COMMAND_FILL:
        return clEnqueueFillBuffer(queue, target->memory, command->source.host,
                                   command->pattern_size, target->offset, command->bytes, AFTER);
    case COMMAND_MAP: return enqueue_map(command, wait, event);
    case COMMAND_UNMAP: return clEnqueueUnmapMemObject(queue, target->memory, target->host, AFTER);
    case COMMAND_FREE_SVM: return clEnqueueSVMFree(queue, 1, &target->host, NULL, NULL, AFTER);
    case COMMAND_NATIVE:
        return clEnqueueNativeKernel(queue, command->native, &command->data, sizeof command->data,
                                     0, NULL, NULL, AFTER);
    case COMMAND_BARRIER: return enqueue_barrier(command->queue, wait, event);
    default: return clEnqueueMarkerWithWaitList(queue, AFTER);
    }
}
