#include "os/command.h"

#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "os/fork.h"

static pid_t guarded_process;

static void fail_early_exit(void) {
    if (guarded_process != getpid()) return;
    fflush(NULL);
    fputs("clua: the process exited before the run was over\n", stderr);
    _exit(1);
}

int command_guard_exit(lua_State *L) {
    guarded_process = lua_toboolean(L, 1) ? getpid() : 0;
    return 0;
}

/* Lua's print ignores a full device, and so would the exit status. */
static void fail_if_output_was_lost(void) {
    if (fflush(stdout) == 0 && !ferror(stdout)) return;
    fputs("clua: cannot write to standard output\n", stderr);
    fflush(NULL);
    _exit(1);
}

/* Otherwise the next file to be opened would take the descriptor, and get the output. */
static void keep_closed_output_unwritable(void) {
    if (fcntl(STDOUT_FILENO, F_GETFD) >= 0) return;
    int stand_in = open("/dev/null", O_RDONLY);
    if (stand_in == STDIN_FILENO) dup2(stand_in, STDOUT_FILENO);
}

/* In a child of fork, a driver's exit handlers may crash or wait for its missing threads. */
static void skip_drivers_exit(int status, void *unused) {
    (void)unused;
    if (!fork_lost_drivers) return;
    fail_if_output_was_lost();
    fflush(NULL);
    _exit(status);
}

/* The latest handler runs first. */
static void prepare_child(void) { on_exit(skip_drivers_exit, NULL); }

void command_start(void) {
    pthread_atfork(NULL, NULL, prepare_child);
    keep_closed_output_unwritable();
    atexit(fail_early_exit);
    atexit(fail_if_output_was_lost);
}

bool command_has_terminal(void) { return isatty(STDIN_FILENO); }
