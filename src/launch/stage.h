/* The stand-in that a checked launch gives a kernel for one buffer: a copy between guard zones, or
 * for Oclgrind a copy of the exact size. */
#pragma once

#include "launch/fence.h"
#include "launch/kernel.h"

/* Commands that each wait for the one before. Barriers would do, but on an out-of-order queue they
 * would tie this launch to others that may be held up. */
typedef struct Chain {
    cl_command_queue queue;
    cl_event last, next;
} Chain;

/* The last three arguments of a command. Give its status to chain_advance. */
#define AFTER(chain) (chain)->last != NULL, (chain)->last ? &(chain)->last : NULL, &(chain)->next

static inline cl_int chain_advance(Chain *chain, cl_int status) {
    if (status != CL_SUCCESS) return status;
    if (chain->last) clReleaseEvent(chain->last);
    chain->last = chain->next;
    return CL_SUCCESS;
}

typedef struct Stage {
    /* Filled in by the launch. */
    const Parameter *parameter;
    cl_mem source; /* the user's buffer */
    size_t size;
    cl_mem_flags access;
    bool writable, is_constant;
    bool needs_snapshot; /* `source` may change, or be unreadable, before it is compared */
    bool wants_fence;
    uint32_t guard;

    size_t guard_size;
    size_t margin, total; /* the bytes before the data, and in all */
    bool is_compared;     /* with `original`, after the kernel */
    size_t counted;       /* against the context's limit */
    cl_mem whole, window; /* with the guard zones, and what the kernel gets */
    cl_mem original;      /* what a stage that is not writable must still equal */
    Fence *fence;
    char *scratch; /* for Oclgrind, host memory of the same size */
} Stage;

/* May run the collector. */
void stage_allocate(lua_State *L, Context *context, Stage *stage);
void stage_release(Context *context, Stage *stage);

/* These queue commands, and have to run in this order. */
cl_int stage_fill_guards(const Stage *stage, Chain *chain);
cl_int stage_copy_in(const Stage *stage, Chain *chain);
cl_int stage_copy_out(const Stage *stage, Chain *chain);

/* Once the kernel is done: pushes what it did wrong and returns true, or pushes nothing. */
bool stage_push_fault(lua_State *L, const Stage *stage, cl_command_queue idle_queue);
