#include "os/interrupt.h"

#include <signal.h>
#include <string.h>
#include <unistd.h>

#include "base/state.h"

static lua_State *volatile running;
static const State *volatile running_state;
static volatile sig_atomic_t current_mode;
static bool was_ignored;

static void write_error(const char *text) {
    if (write(STDERR_FILENO, text, strlen(text)) < 0) return; /* there is nowhere else to say it */
}

/* No OpenCL call can stop a running kernel, so the process has to end. */
static void exit_naming_kernels(int number) {
    const State *state = running_state;
    write_error("\nclua: interrupted");
    if (state && state->in_flight[0]) {
        write_error(strchr(state->in_flight, ',') ? " with these kernels queued: "
                                                  : " while running kernel ");
        write_error(state->in_flight);
    }
    write_error("\n");
    _exit(128 + number);
}

static void raise_interrupt(lua_State *L, lua_Debug *event) {
    (void)event;
    lua_sethook(L, NULL, 0, 0);
    fail(L, "interrupted");
}

/* PoCL puts its own handler in front of this one, and passes the signal on. */
static void on_interrupt(int number) {
    if (current_mode == INTERRUPT_EXITS) exit_naming_kernels(number);
    current_mode = INTERRUPT_EXITS;
    lua_sethook(running, raise_interrupt, LUA_MASKCOUNT, 1); /* Lua allows this in a handler */
}

void interrupt_watch(lua_State *L) {
    running = L;
    running_state = state_get(L);
}

void interrupt_set(InterruptMode mode) {
    current_mode = (sig_atomic_t)mode;
    if (running && lua_gethook(running) == raise_interrupt) lua_sethook(running, NULL, 0, 0);
    struct sigaction earlier;
    sigaction(SIGINT, &(struct sigaction){.sa_handler = on_interrupt}, &earlier);
    was_ignored = was_ignored || earlier.sa_handler == SIG_IGN;
}

void interrupt_restore(void) { signal(SIGINT, was_ignored ? SIG_IGN : SIG_DFL); }
