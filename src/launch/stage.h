/* The stand-in that a checked launch gives a kernel for one buffer: a copy between guard zones, or
 * for Oclgrind a copy of the exact size. */
#pragma once

#include "launch/fence.h"
#include "launch/kernel.h"

typedef struct Stage {
    /* Filled in by the launch. */
    const Parameter *parameter;
    cl_mem source; /* the user's buffer */
    size_t size;
    cl_mem_flags access;
    bool writable, is_constant;
    bool needs_snapshot; /* `source` may change, or be unreadable, before it is compared */
    uint32_t guard;

    size_t margin, total; /* the bytes before the data, and in all */
    bool is_compared;     /* with `original`, after the kernel */
    size_t counted;       /* against the context's limit */
    cl_mem whole, window; /* with the guard zones, and what the kernel gets */
    cl_mem original;      /* what a stage that is not writable must still equal */
    Fence *fence;
} Stage;

/* May run the collector. */
void stage_allocate(lua_State *L, Context *context, Stage *stage);
void stage_release(Context *context, Stage *stage);

/* These queue commands, and have to run in this order. */
cl_int stage_fill_guards(const Stage *stage, cl_command_queue queue);
cl_int stage_copy_in(const Stage *stage, cl_command_queue queue);
cl_int stage_copy_out(const Stage *stage, cl_command_queue queue, cl_event kernel);

/* In place of stage_copy_in: Oclgrind takes the poisoned words as uninitialised. It blocks. */
cl_int stage_copy_written(const Stage *stage, cl_command_queue queue);

/* Once the kernel is done: pushes what it did wrong and returns true, or pushes nothing. */
bool stage_push_fault(lua_State *L, const Stage *stage, cl_command_queue idle_queue);
