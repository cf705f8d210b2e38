/* What Ctrl-C does in the clua command. */
#pragma once

#include "base/base.h"

typedef enum InterruptMode {
    INTERRUPT_EXITS,  /* and names the kernels in flight */
    INTERRUPT_RAISES, /* a Lua error; a second Ctrl-C exits */
} InterruptMode;

/* Names the state that is running, with clua loaded. */
void interrupt_watch(lua_State *L);

void interrupt_set(InterruptMode mode);

/* Goes back to what the process started with, which a program that it runs then inherits. */
void interrupt_restore(void);
