#include "os/clock.h"

#include <sched.h>
#include <time.h>

#include "os/parts.h"

double clock_seconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

void clock_pause(double seconds) {
    time_t whole = (time_t)seconds;
    if (seconds < 3e-6) sched_yield(); /* no sleep is that short */
    else nanosleep(&(struct timespec){whole, (long)((seconds - (double)whole) * 1e9)}, NULL);
}

static int read_clock(lua_State *L) {
    lua_pushnumber(L, clock_seconds());
    return 1;
}

void clock_open(lua_State *L) {
    lua_pushcfunction(L, read_clock);
    lua_setfield(L, -2, "clock");
}
