/* What a checked launch gives a kernel in place of one buffer: a copy between guard zones. */
#pragma once

#include "launch/kernel.h"
#include "os/guard_pages.h"
#include "runtime/pool.h"

typedef struct GuardedCopy {
    /* Filled in by the launch. */
    const Parameter *parameter;
    Block *source; /* the user's memory, with a reference */
    size_t size;
    bool writable, is_constant;
    bool needs_snapshot; /* `source` may change, or be unreadable, before it is compared */
    bool wants_guard_pages, is_sanitized;
    uint32_t guard;

    size_t guard_size, margin; /* the bytes of a guard zone, and those before the data */
    Block *whole;              /* with the guard zones; NULL until the copy is made */
    cl_mem window;             /* the part of it that the kernel gets */
    Block *snapshot;
    GuardPages *pages;
} GuardedCopy;

/* Allocates the copy, and queues what fills it. May run the collector. */
void guarded_copy_make(lua_State *L, GuardedCopy *copy, Queue *queue);

/* The rest accept a copy that was never made. */

/* Queues the copy back after `last`, and makes that its receipt. */
void guarded_copy_write_back(lua_State *L, const GuardedCopy *copy, Receipt *last);

/* Once the kernel is done: pushes what it did wrong and returns true, or pushes nothing. */
bool guarded_copy_push_fault(lua_State *L, const GuardedCopy *copy);

void guarded_copy_release(GuardedCopy *copy);
