/* Host work that is worth a few threads. */
#pragma once

#include "base/base.h"

enum { MOST_LANES = 8 };
#define WORTH_LANES (32 * MIB)

/* Returns a status, which is CL_SUCCESS for work that cannot fail. */
typedef cl_int (*LaneWork)(void *job, int lane, size_t offset, size_t size);

/* Gives each lane one part of `size` bytes, waits for all, and returns the first failure. */
cl_int run_in_lanes(LaneWork work, void *job, size_t size);
