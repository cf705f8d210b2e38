/* Captures what drivers write. A kernel's printf goes straight to descriptor 1. */
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "base/object.h"
#include "os/parts.h"

typedef struct Redirection {
    Object object;
    bool active;
    int saved;
} Redirection;

static void restore_output(void *object) {
    const Redirection *self = object;
    if (!self->active) return;
    fflush(stdout);
    dup2(self->saved, STDOUT_FILENO);
    close(self->saved);
}

static const Class redirection_class = {.name = "clua.redirection", .release = restore_output};

static int check_descriptor(lua_State *L) {
    const luaL_Stream *stream = luaL_checkudata(L, 1, LUA_FILEHANDLE);
    luaL_argcheck(L, stream->closef, 1, "the file is closed");
    return fileno(stream->f);
}

/* core.redirect_output(file): sends standard output there until the result is closed. */
static int redirect_output(lua_State *L) {
    int target = check_descriptor(L);
    Redirection *self = object_push(L, &redirection_class, sizeof *self, 0);
    fflush(stdout);
    self->saved = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0);
    self->active = self->saved >= 0;
    if (!self->active || dup2(target, STDOUT_FILENO) < 0)
        fail(L, "cannot redirect standard output: %m");
    return 1;
}

/* core.path_of_file(file): a path that opens it again, from other processes too, even if it has no
 * name. */
static int path_of_file(lua_State *L) {
    lua_pushfstring(L, "/proc/%d/fd/%d", (int)getpid(), check_descriptor(L));
    return 1;
}

/* core.empty_file(file): from now on every writer appends, so that none leaves a hole. */
static int empty_file(lua_State *L) {
    int file = check_descriptor(L);
    if (fcntl(file, F_SETFL, O_APPEND) != 0 || ftruncate(file, 0) != 0)
        fail(L, "cannot empty the file of captured output: %m");
    return 0;
}

void capture_open(lua_State *L) {
    static const luaL_Reg functions[] = {{"redirect_output", redirect_output},
                                         {"path_of_file", path_of_file},
                                         {"empty_file", empty_file},
                                         {0}};
    class_register(L, &redirection_class);
    luaL_setfuncs(L, functions, 0);
}
