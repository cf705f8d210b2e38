/* A checked launch. The kernel runs on stand-ins for its buffers, which are then searched for signs
 * of a fault. */
#pragma once

#include "launch/range.h"

typedef struct Inspection Inspection;

/* Pushes the inspection of a launch whose arguments start at `first_argument`, with their memory
 * ready. The kernel is at `kernel_index`. May run the collector. */
Inspection *inspection_push(lua_State *L, int kernel_index, int first_argument);

/* With all arguments bound, swaps in the stand-ins, and makes the range wait for them. Returns the
 * place for the kernel's event. */
cl_event *inspection_begin(lua_State *L, Inspection *inspection, Range *range);

/* With the kernel queued: waits for it, and raises what it did wrong. If it is held up by an event
 * that only the caller can complete, that is left to a later launch or to core.settle_checks.
 * `event` may be NULL, and otherwise gets a reference to the kernel's. */
void inspection_end(lua_State *L, int index, const Range *range, cl_event *event);

void inspection_open(lua_State *L);
