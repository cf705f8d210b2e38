/* The app's buffers, images and samplers. An argument is only bytes, so their handles are tracked
 * from their creation. */
#pragma once

#include "record/message.h"

/* A buffer or an image that a launch uses. */
typedef struct Memory {
    cl_mem handle;
    size_t size;
    size_t region[3];  /* of an image; zeros for a buffer */
    bool is_forbidden; /* the host may not read it */
} Memory;

/* These two need the lock of the handles. The second adds nothing for what is no sampler. */
bool memory_is_live(uintptr_t handle);
void sampler_describe(Message *message, uintptr_t handle);

/* Fills in the rest from the handle, and adds it all to the open table. */
void memory_describe(Memory *memory, Message *message);

/* Queues a copy to the host. */
cl_int memory_read(cl_command_queue queue, cl_context context, const Memory *memory, void *target,
                   cl_uint wait_count, const cl_event *waits, cl_event *event);
