/* Runs another program, with no shell in between. */
#include <errno.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/object.h"
#include "base/options.h"
#include "os/parts.h"

enum { STREAMS = 3 };

/* Files in memory stand for the standard streams, so that no pipe can fill up. */
typedef struct Streams {
    Object object;
    int count, files[STREAMS];
} Streams;

static void close_streams(void *object) {
    const Streams *self = object;
    for (int i = 0; i < self->count; i++) close(self->files[i]);
}

static const Class streams_class = {.name = "clua.streams", .release = close_streams};

static const Streams *push_streams(lua_State *L, const char *input, size_t size) {
    Streams *self = object_push(L, &streams_class, sizeof *self, 0);
    for (; self->count < STREAMS; self->count++) {
        self->files[self->count] = memfd_create("clua", MFD_CLOEXEC);
        if (self->files[self->count] < 0) fail(L, "cannot make a file in memory: %m");
    }
    if (pwrite(self->files[STDIN_FILENO], input, size, 0) != (ssize_t)size)
        fail(L, "cannot write to a file in memory: %m");
    return self;
}

static void push_contents(lua_State *L, int file) {
    size_t size = (size_t)max64(lseek(file, 0, SEEK_END), 0);
    luaL_Buffer buffer;
    if (pread(file, luaL_buffinitsize(L, &buffer, size), size, 0) != (ssize_t)size)
        fail(L, "cannot read a file in memory: %m");
    luaL_pushresultsize(&buffer, size);
}

/* core.run_program(words, input): whether it succeeded, its output, and its error output. */
static int run_program(lua_State *L) {
    size_t size;
    const char *input = check_string(L, 2, "the input", &size);
    const char **words = push_strings(L, 1, &(int){0});
    const Streams *streams = push_streams(L, input, size);
    int index = lua_gettop(L), status = 0;
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    for (int i = 0; i < STREAMS; i++)
        posix_spawn_file_actions_adddup2(&actions, streams->files[i], i);
    pid_t child;
    int problem = posix_spawn(&child, words[0], &actions, NULL, (char *const *)words, environ);
    posix_spawn_file_actions_destroy(&actions);
    errno = problem;
    if (problem) fail(L, "cannot run %s: %m", words[0]);
    while (waitpid(child, &status, 0) < 0 && errno == EINTR) continue;
    lua_pushboolean(L, status == 0);
    push_contents(L, streams->files[STDOUT_FILENO]);
    push_contents(L, streams->files[STDERR_FILENO]);
    object_close(L, index);
    return 3;
}

void spawn_open(lua_State *L) {
    class_register(L, &streams_class);
    lua_pushcfunction(L, run_program);
    lua_setfield(L, -2, "run_program");
}
