/* When a PoCL server dies, clFinish reports success and work on the other servers hangs inside the
 * driver, where no error can be raised. So a thread watches the driver's own connection. */
#include <dirent.h>
#include <fcntl.h>
#include <netdb.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "base/object.h"
#include "base/options.h"
#include "os/parts.h"

/* A machine that vanishes closes nothing, so silence this long counts as its loss. */
enum { SILENT_SECONDS = 15 };

typedef struct Watch {
    int socket;
    pid_t process;
    char name[NI_MAXHOST + NI_MAXSERV];
} Watch;

static bool leads_to(int descriptor, const char *address, const char *port) {
    struct sockaddr_storage peer;
    socklen_t size = sizeof peer;
    char host[NI_MAXHOST], service[NI_MAXSERV];
    return getpeername(descriptor, (struct sockaddr *)&peer, &size) == 0 &&
           getnameinfo((struct sockaddr *)&peer, size, host, sizeof host, service, sizeof service,
                       NI_NUMERICHOST | NI_NUMERICSERV) == 0 &&
           strcmp(host, address) == 0 && strcmp(service, port) == 0;
}

/* Duplicates the driver's socket, because the driver closes its own when it tries to reconnect. */
static int share_connection(const char *address, const char *port) {
    DIR *descriptors = opendir("/proc/self/fd");
    int shared = -1;
    for (const struct dirent *entry; descriptors && shared < 0 && (entry = readdir(descriptors));) {
        int descriptor = (int)strtol(entry->d_name, NULL, 10);
        if (leads_to(descriptor, address, port)) shared = fcntl(descriptor, F_DUPFD_CLOEXEC, 3);
    }
    if (descriptors) closedir(descriptors);
    return shared;
}

static void notice_silence(int socket) {
    setsockopt(socket, SOL_SOCKET, SO_KEEPALIVE, &(int){1}, sizeof(int));
    setsockopt(socket, IPPROTO_TCP, TCP_KEEPIDLE, &(int){SILENT_SECONDS / 3}, sizeof(int));
    setsockopt(socket, IPPROTO_TCP, TCP_KEEPINTVL, &(int){1}, sizeof(int));
    setsockopt(socket, IPPROTO_TCP, TCP_USER_TIMEOUT, &(int){SILENT_SECONDS * 1000}, sizeof(int));
}

static _Noreturn void exit_with(const char *message, const char *detail) {
    if (ftrylockfile(stdout) == 0) fflush(stdout);
    dprintf(STDERR_FILENO, "clua: %s%s\n", message, detail);
    _exit(1);
}

static void exit_if_lost(const Watch *watch, int milliseconds) {
    if (poll(&(struct pollfd){watch->socket, POLLRDHUP, 0}, 1, milliseconds) > 0)
        exit_with("lost the connection to the server ", watch->name);
}

/* The driver has a race of its own that can stop its reading thread, and answers then pile up. */
static void *keep_watch(void *argument) {
    const Watch *watch = argument;
    for (int stalled = 0, before = 0, unread = 0; stalled < SILENT_SECONDS; before = unread) {
        exit_if_lost(watch, 1000);
        ioctl(watch->socket, FIONREAD, &unread);
        stalled = unread > 0 && unread == before ? stalled + 1 : 0;
    }
    exit_with("the driver has stopped reading from the server ", watch->name);
}

/* The script can reach its end, believing clFinish, before the thread has woken. */
static void check_at_exit(int status, void *argument) {
    const Watch *watch = argument;
    (void)status;
    if (watch->process == getpid()) exit_if_lost(watch, 0);
}

/* core.watch_server(address, port, name): from now on, the loss of that server ends the process
 * with an error. Returns whether the driver has a connection to it. */
static int watch_server(lua_State *L) {
    const char *address = check_string(L, 1, "an address", NULL),
               *port = check_string(L, 2, "a port", NULL);
    const char *name = check_string(L, 3, "a name", NULL);
    Watch *watch = allocate(L, sizeof *watch); /* lives as long as the process */
    *watch = (Watch){.socket = share_connection(address, port), .process = getpid()};
    snprintf(watch->name, sizeof watch->name, "%s", name);
    pthread_t thread;
    bool started = watch->socket >= 0 && pthread_create(&thread, NULL, keep_watch, watch) == 0;
    if (started) {
        notice_silence(watch->socket);
        pthread_detach(thread);
        on_exit(check_at_exit, watch);
    } else {
        free(watch);
    }
    lua_pushboolean(L, started);
    return 1;
}

/* The driver waits for ever on something that accepts a connection but is no PoCL server. */
typedef struct Deadline {
    Object object;
    bool is_set;
    timer_t timer;
    char message[512];
} Deadline;

static void expire(union sigval deadline) {
    exit_with(((const Deadline *)deadline.sival_ptr)->message, "");
}

static void cancel_deadline(void *object) {
    const Deadline *deadline = object;
    if (deadline->is_set) timer_delete(deadline->timer);
}

static const Class deadline_class = {.name = "clua.deadline", .release = cancel_deadline};

/* core.deadline(seconds, message): ends the process with the message, unless closed in time. */
static int start_deadline(lua_State *L) {
    struct itimerspec time = {.it_value.tv_sec = check_integer(L, 1, "the seconds")};
    const char *message = check_string(L, 2, "a message", NULL);
    Deadline *deadline = object_push(L, &deadline_class, sizeof *deadline, 0);
    snprintf(deadline->message, sizeof deadline->message, "%s", message);
    struct sigevent event = {.sigev_notify = SIGEV_THREAD,
                             .sigev_notify_function = expire,
                             .sigev_value.sival_ptr = deadline};
    deadline->is_set = timer_create(CLOCK_MONOTONIC, &event, &deadline->timer) == 0;
    if (!deadline->is_set || timer_settime(deadline->timer, 0, &time, NULL) != 0)
        fail(L, "cannot start a timer");
    return 1;
}

void watchdog_open(lua_State *L) {
    static const luaL_Reg functions[] = {
        {"watch_server", watch_server}, {"deadline", start_deadline}, {0}};
    class_register(L, &deadline_class);
    luaL_setfuncs(L, functions, 0);
}
