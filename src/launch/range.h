/* The first argument of a launch. */
#pragma once

#include "launch/kernel.h"
#include "runtime/command.h"

typedef struct Range {
    Grid grid;
    bool is_empty;
    Queue *queue;
    WaitList wait;
    bool reaches_svm;
    const Use *svm; /* the shared virtual memory that the kernel reaches through stored addresses */
    size_t svm_count;
} Range;

/* Checks the range against the kernel and its device. May leave scratch memory on the stack. */
void range_check(lua_State *L, int index, Kernel *kernel, Range *range);
