#include "os/app.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/object.h"
#include "base/options.h"
#include "os/interrupt.h"
#include "os/spool.h"

typedef struct App {
    Object object;
    pid_t process;
    int listener, signals;
    sigset_t earlier_mask;
} App;

static void release_app(void *object) {
    const App *self = object;
    struct signalfd_siginfo late;
    while (read(self->signals, &late, sizeof late) > 0) continue; /* they were meant for the app */
    close(self->listener);
    close(self->signals);
    sigprocmask(SIG_SETMASK, &self->earlier_mask, NULL);
}

static int wait_for_app(lua_State *L);

static const Class app_class = {
    .name = "clua.app",
    .methods = (const luaL_Reg[]){{"wait", wait_for_app}, {0}},
    .release = release_app,
};

/* Those that stop a job are left out, so that the shell sees this process stop with the app. */
static void catch_signals(lua_State *L, App *self) {
    static const int left_out[] = {SIGTSTP, SIGTTIN, SIGTTOU};
    sigset_t caught;
    sigfillset(&caught);
    for (size_t i = 0; i < COUNT_OF(left_out); i++) sigdelset(&caught, left_out[i]);
    signal(SIGCHLD, SIG_DFL); /* if it was inherited as ignored, the app's status would be lost */
    sigprocmask(SIG_BLOCK, &caught, &self->earlier_mask);
    self->signals = signalfd(-1, &caught, SFD_CLOEXEC | SFD_NONBLOCK);
    if (self->signals < 0) fail(L, "cannot catch signals: %m");
}

static void listen_at(lua_State *L, App *self, const char *path) {
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    if (strlen(path) >= sizeof address.sun_path)
        fail(L, "%s is too long a path for a socket: set TMPDIR to a shorter one", path);
    memcpy(address.sun_path, path, strlen(path));
    self->listener = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (self->listener < 0 || bind(self->listener, (struct sockaddr *)&address, sizeof address) ||
        listen(self->listener, SOMAXCONN) || setenv(SPOOL_VARIABLE, path, true))
        fail(L, "cannot listen at %s: %m", path);
}

/* core.start_app(words, socket_path): the app, or nil, the problem and the status of a shell. */
static int start_app(lua_State *L) {
    const char **words = push_strings(L, 1, &(int){0});
    const char *path = check_string(L, 2, "the socket's path", NULL);
    App *self = object_push(L, &app_class, sizeof *self, 0);
    self->listener = self->signals = -1;
    catch_signals(L, self);
    listen_at(L, self, path);
    interrupt_restore();
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigmask(&attributes, &self->earlier_mask);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);
    int problem =
        posix_spawnp(&self->process, words[0], NULL, &attributes, (char *const *)words, environ);
    posix_spawnattr_destroy(&attributes);
    if (!problem) return 1;
    object_drop(L);
    lua_pushnil(L);
    lua_pushstring(L, strerror(problem));
    lua_pushinteger(L, problem == ENOENT ? 127 : 126);
    return 3;
}

/* A terminal signals the app itself, and what the app sends to its group needs no echo. */
static void pass_signals_on(const App *self) {
    struct signalfd_siginfo caught;
    while (read(self->signals, &caught, sizeof caught) > 0) {
        pid_t sender = (pid_t)caught.ssi_pid;
        if (caught.ssi_code <= 0 && sender != self->process && sender != getpid())
            kill(self->process, (int)caught.ssi_signo);
    }
}

/* app:wait(): the socket of the layer's next question. Once the app has ended: nil, its exit
 * status, and the signal that ended it if one did. */
static int wait_for_app(lua_State *L) {
    const App *self = object_check(L, 1, &app_class);
    int status;
    for (pid_t ended; (ended = waitpid(self->process, &status, WNOHANG)) <= 0;) {
        if (ended < 0) fail(L, "cannot wait for the app: %m");
        struct pollfd sources[] = {{self->listener, POLLIN, 0}, {self->signals, POLLIN, 0}};
        poll(sources, COUNT_OF(sources), -1);
        pass_signals_on(self);
        int line = sources[0].revents ? accept4(self->listener, NULL, NULL, SOCK_CLOEXEC) : -1;
        if (line >= 0) {
            lua_pushinteger(L, line);
            return 1;
        }
    }
    lua_pushnil(L);
    lua_pushinteger(L, WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status));
    if (WIFEXITED(status)) return 2;
    lua_pushinteger(L, WTERMSIG(status));
    return 3;
}

/* core.end_by_signal(number). The app has left its own core dump, if one was wanted. */
static int end_by_signal(lua_State *L) {
    int number = (int)check_integer(L, 1, "a signal");
    fflush(NULL);
    setrlimit(RLIMIT_CORE, &(struct rlimit){0});
    signal(number, SIG_DFL);
    raise(number);
    return 0;
}

void app_open(lua_State *L) {
    static const luaL_Reg functions[] = {
        {"start_app", start_app}, {"end_by_signal", end_by_signal}, {0}};
    class_register(L, &app_class);
    luaL_setfuncs(L, functions, 0);
}
