/* The system calls and the hash that Lua's standard library lacks. */
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include <xxhash.h>

#include "base/options.h"
#include "os/files.h"
#include "os/parts.h"

const char *check_path(lua_State *L) {
    size_t length;
    const char *path = check_string(L, 1, "a path", &length);
    if (strlen(path) != length) fail(L, "a path cannot contain a zero byte");
    return path;
}

/* core.hash(text): 32 hexadecimal digits. */
static int hash(lua_State *L) {
    size_t length;
    const char *text = check_string(L, 1, "the text to hash", &length);
    XXH128_hash_t sum = XXH3_128bits(text, length);
    char digits[33];
    snprintf(digits, sizeof digits, "%016llx%016llx", (unsigned long long)sum.high64,
             (unsigned long long)sum.low64);
    lua_pushstring(L, digits);
    return 1;
}

/* core.stat(path): "file", "directory" or "other", the size, and the time of the last change. */
static int file_status(lua_State *L) {
    const char *path = check_path(L);
    struct stat status;
    if (stat(path, &status) != 0) return luaL_fileresult(L, false, path);
    const char *special = S_ISDIR(status.st_mode) ? "directory" : "other";
    lua_pushstring(L, S_ISREG(status.st_mode) ? "file" : special);
    lua_pushinteger(L, status.st_size);
    lua_pushnumber(L, (double)status.st_mtim.tv_sec + (double)status.st_mtim.tv_nsec * 1e-9);
    return 3;
}

static int append_entries(lua_State *L) {
    DIR *directory = lua_touserdata(L, 1);
    lua_newtable(L);
    for (const struct dirent *entry; (entry = readdir(directory));) {
        if (strcmp(entry->d_name, ".") == 0 || strcmp(entry->d_name, "..") == 0) continue;
        lua_pushstring(L, entry->d_name);
        lua_rawseti(L, -2, (lua_Integer)lua_rawlen(L, -2) + 1);
    }
    return 1;
}

static int list_directory(lua_State *L) {
    const char *path = check_path(L);
    DIR *directory = opendir(path);
    if (!directory) return luaL_fileresult(L, false, path);
    lua_pushcfunction(L, append_entries);
    lua_pushlightuserdata(L, directory);
    int outcome = lua_pcall(L, 1, 1, 0);
    closedir(directory);
    return outcome == LUA_OK ? 1 : lua_error(L);
}

static int make_directory(lua_State *L) {
    const char *path = check_path(L);
    return luaL_fileresult(L, mkdir(path, 0777) == 0 || errno == EEXIST, path);
}

/* core.make_private_directory(start): a new one, whose path starts so. */
static int make_private_directory(lua_State *L) {
    const char *start = check_path(L);
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%sXXXXXX", start);
    if (!mkdtemp(path)) return luaL_fileresult(L, false, path);
    lua_pushstring(L, path);
    return 1;
}

static int change_directory(lua_State *L) {
    const char *path = check_path(L);
    return luaL_fileresult(L, chdir(path) == 0, path);
}

static int real_path(lua_State *L) {
    const char *path = check_path(L);
    char resolved[PATH_MAX];
    if (!realpath(path, resolved)) return luaL_fileresult(L, false, path);
    lua_pushstring(L, resolved);
    return 1;
}

static int touch(lua_State *L) {
    const char *path = check_path(L);
    return luaL_fileresult(L, utimensat(AT_FDCWD, path, NULL, 0) == 0, path);
}

void files_open(lua_State *L) {
    static const luaL_Reg functions[] = {{"hash", hash},
                                         {"stat", file_status},
                                         {"list_directory", list_directory},
                                         {"make_directory", make_directory},
                                         {"make_private_directory", make_private_directory},
                                         {"change_directory", change_directory},
                                         {"real_path", real_path},
                                         {"touch", touch},
                                         {0}};
    luaL_setfuncs(L, functions, 0);
}
