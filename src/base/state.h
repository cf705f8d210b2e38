/* What clua keeps for each lua_State. */
#pragma once

#include "base/base.h"

typedef struct State {
    bool closed;
    bool checked;      /* launches look for faults in kernels */
    bool was_checked;  /* at some time, so memory may hold poison */
    bool sanitizes;    /* a checked launch first runs its kernel's twin */
    bool owns_signals; /* the process is the clua command, and may catch a kernel's SIGSEGV */
    bool eager;        /* array operations run at once, one kernel each */
    struct Context *contexts; /* a list, closed ones too */
    struct Profile *profile;  /* that is recording */
    uint64_t epoch;           /* grows whenever `in_flight` is cleared */
    /* Names of the kernels queued since the device was last seen idle. A signal handler may read
     * it: it is a valid string at every moment. */
    char in_flight[256];
} State;

State *state_get(lua_State *L);

/* Lists a kernel in `in_flight`. `listed` is the kernel's own note of when it last was. */
void state_list_kernel(State *state, const char *name, uint64_t *listed);

static inline void state_note_launch(State *state, const char *name, uint64_t *listed) {
    if (*listed != state->epoch) state_list_kernel(state, name, listed);
}

static inline void state_note_idle(State *state) {
    state->epoch++;
    state->in_flight[0] = '\0';
}

void state_open(lua_State *L);
