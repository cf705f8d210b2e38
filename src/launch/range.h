/* The first argument of a launch. */
#pragma once

#include "launch/kernel.h"

typedef struct Range {
    cl_uint dimensions;
    bool is_empty, has_group, has_offset, reaches_svm;
    size_t global[3], group[3], offset[3];
    Queue *queue;
    cl_uint wait_count;
    const cl_event *wait;
    Holds held_by; /* for queue_hold, once the launch is queued */
} Range;

/* Checks the range against the kernel and its device. May leave scratch memory on the stack. */
void range_check(lua_State *L, int index, const Kernel *kernel, Range *range);
