/* The worker processes of `clua test`. */
#pragma once

#include "base/base.h"

/* Names the buffer that a crashing kernel overran, or gives NULL. A signal handler calls it. */
typedef const char *FindOverrun(void);

/* Adds to `clua.core`, which is on top of the stack. */
void worker_open(lua_State *L, FindOverrun *find_overrun);
