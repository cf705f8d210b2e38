/* A worker is forked before any OpenCL call, since a driver's threads
 * do not survive a fork, and talks to its supervisor over a socket. */
#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/options.h"
#include "base/state.h"
#include "os/guard_pages.h"
#include "os/parts.h"
#include "os/sockets.h"

static const int fatal_signals[] = {SIGSEGV, SIGBUS, SIGILL, SIGABRT, SIGFPE, SIGTRAP, SIGTERM};

/* For the signal handlers. */
static struct sigaction earlier_actions[NSIG];
static const State *worker_state;
static int supervisor;
static volatile sig_atomic_t interrupted;

/* Tells the supervisor which kernels were queued and which buffer was overrun, as the line
 * "!KERNELS\tBUFFER", and lets the signal end the worker. A driver may install a handler of its own
 * in front of this one, which passes the signal on. */
static void report_crash(int number, siginfo_t *info, void *unused) {
    (void)unused;
    const char *buffer = guard_pages_first_hit();
    const char *pieces[] = {"\n!", worker_state->in_flight, "\t", buffer ? buffer : "", "\n"};
    for (size_t i = 0; i < COUNT_OF(pieces); i++)
        send_all(supervisor, pieces[i], strlen(pieces[i]));
    sigaction(number, &earlier_actions[number], NULL);
    bool repeats_by_itself = info->si_code > 0 && number != SIGTRAP;
    if (!repeats_by_itself) raise(number);
}

static void ignore_signal(int number) { (void)number; }

static void become_worker(lua_State *L, int socket, pid_t parent) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (getppid() != parent) _exit(1);
    worker_state = state_get(L);
    supervisor = socket;
    struct sigaction action = {.sa_sigaction = report_crash, .sa_flags = SA_SIGINFO};
    for (size_t i = 0; i < COUNT_OF(fatal_signals); i++)
        sigaction(fatal_signals[i], &action, &earlier_actions[fatal_signals[i]]);
    /* Ctrl-C reaches the supervisor too, which then ends the worker. SIG_IGN is no use here,
     * because the processes that a spec starts would inherit it. */
    sigaction(SIGINT, &(struct sigaction){.sa_handler = ignore_signal, .sa_flags = SA_RESTART},
              NULL);
}

static void note_interrupt(int number) { interrupted = number; }

/* core.fork(): this end of the socket, and in the supervisor the worker's id. */
static int fork_worker(lua_State *L) {
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        fail(L, "cannot start a worker: %m");
    sigaction(SIGINT, &(struct sigaction){.sa_handler = note_interrupt, .sa_flags = SA_RESTART},
              NULL);
    signal(SIGCHLD, SIG_DFL); /* if it was inherited as ignored, a worker's status would be lost */
    fflush(NULL);
    pid_t parent = getpid(), child = fork();
    if (child < 0) fail(L, "cannot start a worker: %m");
    close(ends[child == 0]);
    lua_pushinteger(L, ends[child != 0]);
    if (child == 0) become_worker(L, ends[0], parent);
    else lua_pushinteger(L, child);
    return child == 0 ? 1 : 2;
}

static int check_int(lua_State *L, int index) { return (int)luaL_checkinteger(L, index); }

/* core.send(socket, text): whether the other end is still there. */
static int send_text(lua_State *L) {
    size_t size;
    const char *text = luaL_checklstring(L, 2, &size);
    fflush(stdout); /* so that a crash loses nothing that a spec printed */
    lua_pushboolean(L, send_all(check_int(L, 1), text, size));
    return 1;
}

/* core.receive(socket): waits for some text. Nothing once the other end is gone. */
static int receive_text(lua_State *L) {
    char text[16 * KIB];
    ssize_t size;
    do size = recv(check_int(L, 1), text, sizeof text, 0);
    while (size < 0 && errno == EINTR);
    if (size > 0) lua_pushlstring(L, text, (size_t)size);
    return size > 0;
}

/* core.poll(sockets, seconds): the set of those that can be read, and whether Ctrl-C was pressed.
 */
static int poll_sockets(lua_State *L) {
    size_t count = (size_t)luaL_len(L, 1);
    struct pollfd *entries = push_scratch(L, count * sizeof *entries);
    for (size_t i = 0; i < count; i++) {
        lua_geti(L, 1, (lua_Integer)i + 1);
        entries[i] = (struct pollfd){.fd = check_int(L, -1), .events = POLLIN};
        lua_pop(L, 1);
    }
    poll(entries, count, (int)(luaL_checknumber(L, 2) * 1000));
    lua_newtable(L);
    for (size_t i = 0; i < count; i++) {
        lua_pushboolean(L, entries[i].revents != 0);
        lua_rawseti(L, -2, entries[i].fd);
    }
    lua_pushboolean(L, interrupted);
    return 2;
}

static int hang_up(lua_State *L) {
    close(check_int(L, 1));
    return 0;
}

static pid_t check_process(lua_State *L) {
    luaL_argcheck(L, check_int(L, 1) > 0, 1, "expected the id of a worker");
    return check_int(L, 1);
}

/* core.stop_worker(id, at_once) */
static int stop_worker(lua_State *L) {
    kill(check_process(L), lua_toboolean(L, 2) ? SIGKILL : SIGTERM);
    return 0;
}

/* core.wait_for_worker(id): its exit status, or nil and the name of the signal that ended it. */
static int wait_for_worker(lua_State *L) {
    int status;
    if (waitpid(check_process(L), &status, 0) < 0) fail(L, "cannot wait for a worker: %m");
    if (WIFEXITED(status)) lua_pushinteger(L, WEXITSTATUS(status));
    else lua_pushnil(L);
    lua_pushstring(L, WIFSIGNALED(status) ? strsignal(WTERMSIG(status)) : NULL);
    return 2;
}

void worker_open(lua_State *L) {
    static const luaL_Reg functions[] = {{"fork", fork_worker},
                                         {"send", send_text},
                                         {"receive", receive_text},
                                         {"poll", poll_sockets},
                                         {"hang_up", hang_up},
                                         {"stop_worker", stop_worker},
                                         {"wait_for_worker", wait_for_worker},
                                         {0}};
    luaL_setfuncs(L, functions, 0);
}
