/* Locks on files. The kernel drops one when its file is closed, so a dead process keeps none. */
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/file.h>
#include <unistd.h>

#include "os/files.h"
#include "os/parts.h"

/* The holder before us may have replaced or removed the file, so a lock only counts if the path
 * still leads to it. Returns the descriptor, or -1 and sets errno. */
static int open_locked(const char *path, int flags, int operation) {
    for (;;) {
        int file = open(path, flags | O_CLOEXEC, 0666);
        if (file < 0) return -1;
        struct stat held, named;
        bool is_known =
            flock(file, operation) == 0 && fstat(file, &held) == 0 && stat(path, &named) == 0;
        if (is_known && is_same_file(&held, &named)) return file;
        int problem = errno;
        close(file);
        errno = problem;
        if (!is_known && problem != EINTR && problem != ENOENT) return -1;
    }
}

static int close_stream(lua_State *L) {
    const luaL_Stream *stream = luaL_checkudata(L, 1, LUA_FILEHANDLE);
    return luaL_fileresult(L, fclose(stream->f) == 0, NULL);
}

/* core.lock_file(path, mode): a Lua file that holds the lock until it is closed. "read" shares the
 * lock with other readers. "write" creates a missing file, and opens it to read and to append.
 * "try" is "write", but gives false where that would wait. */
static int lock_file(lua_State *L) {
    static const char *const modes[] = {"read", "write", "try", NULL};
    static const int operations[] = {LOCK_SH, LOCK_EX, LOCK_EX | LOCK_NB};
    const char *path = check_path(L);
    int operation = operations[luaL_checkoption(L, 2, NULL, modes)];
    bool writes = operation != LOCK_SH;
    luaL_Stream *stream = lua_newuserdatauv(L, sizeof *stream, 0);
    stream->closef = NULL;
    luaL_setmetatable(L, LUA_FILEHANDLE);
    int file = open_locked(path, writes ? O_RDWR | O_CREAT | O_APPEND : O_RDONLY, operation);
    if (file < 0 && errno == EWOULDBLOCK) {
        lua_pushboolean(L, false);
        return 1;
    }
    if (file < 0) return luaL_fileresult(L, false, path);
    stream->f = fdopen(file, writes ? "a+" : "r");
    if (!stream->f) {
        close(file);
        fail(L, "out of host memory");
    }
    stream->closef = close_stream;
    return 1;
}

void lock_open(lua_State *L) {
    lua_pushcfunction(L, lock_file);
    lua_setfield(L, -2, "lock_file");
}
