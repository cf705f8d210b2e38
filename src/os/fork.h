/* A driver's threads do not survive fork(), so in the child any wait for them would hang. */
#pragma once

#include "base/base.h"

/* Call before starting a driver. From then on, a child of fork() leaves its parent's objects alone.
 */
void fork_watch(void);

extern bool fork_lost_drivers;

static inline void fork_require_drivers(lua_State *L) {
    if (fork_lost_drivers)
        fail(L,
             "this process was forked after OpenCL had started, and a driver cannot work without "
             "its threads: fork first, or start a new program");
}
