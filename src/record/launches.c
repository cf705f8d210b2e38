/* A launch is recorded by commands around it on the app's own queue, and the layer waits for none
 * of them. They copy each memory into a mapped file before the kernel and after it, and each round
 * ends by setting a byte there. So what the app has seen complete is in the file, however it ends.
 *
 * The file has the two bytes, and then each memory's contents before and after. */
#include <stdlib.h>

#include "os/spool.h"
#include "record/driver.h"
#include "record/events.h"
#include "record/kernels.h"

enum { BEFORE, AFTER, ALIGNMENT = 128 };

typedef struct Launch {
    cl_command_queue queue;
    cl_kernel kernel;
    bool is_task;
    cl_uint dimensions;
    const size_t *offset, *range, *group;
    cl_uint wait_count;
    const cl_event *waits;
    cl_event *event;
} Launch;

/* Each command of a capture waits for the one before, as a queue may be out of order. */
typedef struct Capture {
    Launch next; /* whose wait list is that of the next command */
    cl_event last;
    cl_context context;
    Memory *memories;
    size_t memory_count;
    Mapping *file;
} Capture;

static cl_int enqueue(const Launch *launch, cl_event *event) {
    if (launch->is_task)
        return driver.clEnqueueTask(launch->queue, launch->kernel, launch->wait_count,
                                    launch->waits, event);
    return driver.clEnqueueNDRangeKernel(launch->queue, launch->kernel, launch->dimensions,
                                         launch->offset, launch->range, launch->group,
                                         launch->wait_count, launch->waits, event);
}

static size_t room_for(const Memory *memory) {
    return (memory->size + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
}

static void describe(Capture *capture, Message *message) {
    const Launch *launch = &capture->next;
    cl_device_id device = NULL;
    char name[1024] = "";
    driver.clGetCommandQueueInfo(launch->queue, CL_QUEUE_CONTEXT, sizeof(cl_context),
                                 &capture->context, NULL);
    driver.clGetCommandQueueInfo(launch->queue, CL_QUEUE_DEVICE, sizeof(cl_device_id), &device,
                                 NULL);
    if (device) driver.clGetDeviceInfo(device, CL_DEVICE_NAME, sizeof name - 1, name, NULL);
    message_text(message, "device", name);
    message_sizes(message, "range", launch->range, launch->dimensions);
    message_sizes(message, "offset", launch->offset, launch->dimensions);
    message_sizes(message, "group", launch->group, launch->dimensions);
    size_t position = ALIGNMENT;
    message_open(message, "memories");
    for (size_t i = 0; i < capture->memory_count; i++) {
        message_open(message, NULL);
        memory_describe(&capture->memories[i], message);
        message_number(message, "before", position);
        message_number(message, "after", position + room_for(&capture->memories[i]));
        message_close(message);
        position += 2 * room_for(&capture->memories[i]);
    }
    message_close(message);
    message_number(message, "file_size", position);
}

static void follow(Capture *capture, cl_event event) {
    if (capture->last) event_let_go(capture->last);
    capture->last = event;
    capture->next.wait_count = 1;
    capture->next.waits = &capture->last;
}

static cl_int copy(Capture *capture, const Memory *memory, size_t position) {
    cl_event event;
    const Launch *next = &capture->next;
    cl_int status =
        memory_read(next->queue, capture->context, memory, capture->file->bytes + position,
                    next->wait_count, next->waits, &event);
    if (status == CL_SUCCESS) follow(capture, event);
    return status;
}

static cl_int copy_all(Capture *capture, size_t round) {
    cl_int status = CL_SUCCESS;
    size_t position = ALIGNMENT;
    for (size_t i = 0; i < capture->memory_count && status == CL_SUCCESS; i++) {
        const Memory *memory = &capture->memories[i];
        status = copy(capture, memory, position + round * room_for(memory));
        position += 2 * room_for(memory);
    }
    if (status != CL_SUCCESS) return status;
    Memory mark = {.size = 1};
    mark.handle =
        driver.clCreateBuffer(capture->context, CL_MEM_COPY_HOST_PTR, 1, &(char){1}, &status);
    if (!mark.handle) return status;
    status = copy(capture, &mark, round);
    driver.clReleaseMemObject(mark.handle);
    return status;
}

static void CL_CALLBACK unmap_file(cl_event event, cl_int status, void *file) {
    (void)event, (void)status;
    spool_unmap(file);
}

/* The recorder forgets a launch that the driver refuses, and lists one that cannot be copied. */
static void report(const char *kind, const char *path, cl_int status) {
    Message message;
    if (!message_start(&message, kind)) return;
    message_text(&message, "path", path);
    message_number(&message, "status", (size_t)(int64_t)status);
    message_send(&message);
}

static cl_int launch_between_copies(Capture *capture, const char *path) {
    cl_event own, *given = capture->next.event;
    capture->file = spool_map(path);
    cl_int problem = capture->file ? copy_all(capture, BEFORE) : CL_OUT_OF_HOST_MEMORY;
    cl_int status = enqueue(&capture->next, &own);
    if (status == CL_SUCCESS) {
        driver.clRetainEvent(own);
        follow(capture, own);
        if (problem == CL_SUCCESS) problem = copy_all(capture, AFTER);
    }
    if (status != CL_SUCCESS) report("refused", path, status);
    else if (problem != CL_SUCCESS) report("uncopied", path, problem);

    if (capture->file && !capture->last) spool_unmap(capture->file);
    else if (capture->file)
        driver.clSetEventCallback(capture->last, CL_COMPLETE, unmap_file, capture->file);
    if (status == CL_SUCCESS && given) {
        *given = capture->last;
        event_stand_in(*given, own);
        return status;
    }
    if (status == CL_SUCCESS) driver.clReleaseEvent(own);
    if (capture->last) event_let_go(capture->last);
    return status;
}

/* The answer starts with "+" if further launches are wanted. The rest is a file for this one. */
static cl_int record(const Launch *launch) {
    Message message;
    Capture capture = {.next = *launch};
    if (launch->range && launch->dimensions <= 3)
        capture.memories = kernel_describe(launch->kernel, &message, &capture.memory_count);
    if (!capture.memories) return enqueue(launch, launch->event);
    describe(&capture, &message);
    const char *path = message_send(&message) ? message.answer + 1 : "";
    cl_int status = *path ? launch_between_copies(&capture, path) : enqueue(launch, launch->event);
    if (status == CL_SUCCESS && message.answer[0] != '+') kernel_is_recorded(launch->kernel);
    free(capture.memories);
    return status;
}

static cl_int CL_API_CALL enqueue_range(cl_command_queue queue, cl_kernel kernel,
                                        cl_uint dimensions, const size_t *offset,
                                        const size_t *range, const size_t *group,
                                        cl_uint wait_count, const cl_event *waits,
                                        cl_event *event) {
    return record(&(Launch){queue, kernel, false, dimensions, offset, range, group, wait_count,
                            waits, event});
}

static cl_int CL_API_CALL enqueue_task(cl_command_queue queue, cl_kernel kernel, cl_uint wait_count,
                                       const cl_event *waits, cl_event *event) {
    static const size_t one = 1;
    return record(&(Launch){queue, kernel, true, 1, NULL, &one, &one, wait_count, waits, event});
}

void launches_intercept(cl_icd_dispatch *calls) {
    calls->clEnqueueNDRangeKernel = enqueue_range;
    calls->clEnqueueTask = enqueue_task;
}
