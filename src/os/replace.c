/* Writing a whole file. A regular file is written under another name and then renamed. Where a new
 * file cannot stand in for the old one, the old one is overwritten once the space is reserved.
 * Functions here return 0 or an errno value, and none raises while a descriptor is open. */
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/vfs.h>
#include <sys/xattr.h>
#include <unistd.h>

#include <linux/magic.h>

#include "os/files.h"
#include "os/parts.h"

enum { MOST_LINKS = 40, FIRST_PIECE = 2 };

/* Where a path leads once its symbolic links are followed. The file need not exist. */
typedef struct Place {
    int folder;
    char name[NAME_MAX + 1];
    bool is_in_proc; /* where a link stands for an open file, whatever its text says */
} Place;

static int error_of(int result) { return result < 0 ? errno : 0; }

/* Moves to the last part of `path`, which starts from the present folder, and is cut short. */
static int enter(Place *place, char *path) {
    char *slash = strrchr(path, '/'), *name = slash ? slash + 1 : path;
    if (strlen(name) > NAME_MAX) return ENAMETOOLONG;
    memcpy(place->name, name, strlen(name) + 1);
    *name = '\0';
    int folder = openat(place->folder, slash ? path : ".", O_PATH | O_DIRECTORY | O_CLOEXEC);
    if (folder < 0) return errno;
    if (place->folder >= 0) close(place->folder);
    place->folder = folder;
    struct statfs system;
    place->is_in_proc = fstatfs(folder, &system) == 0 && system.f_type == PROC_SUPER_MAGIC;
    return 0;
}

static int find_place(Place *place, const char *path) {
    char next[PATH_MAX];
    if (snprintf(next, sizeof next, "%s", path) >= PATH_MAX) return ENAMETOOLONG;
    for (int links = 0; links <= MOST_LINKS; links++) {
        int error = enter(place, next);
        if (error || place->is_in_proc) return error;
        ssize_t length = readlinkat(place->folder, place->name, next, sizeof next - 1);
        if (length < 0) return errno == EINVAL || errno == ENOENT ? 0 : errno;
        next[length] = '\0';
    }
    return ELOOP;
}

/* The descriptor of this process that the place stands for, as /dev/stdout does for 1; or -1. */
static int own_descriptor(const Place *place) {
    char *end;
    int number = (int)strtol(place->name, &end, 10);
    struct stat named, own;
    bool is_own = place->is_in_proc && end > place->name && !*end && fstat(number, &own) == 0 &&
                  fstatat(place->folder, place->name, &named, 0) == 0 && is_same_file(&named, &own);
    return is_own ? number : -1;
}

static int write_pieces(lua_State *L, int file) {
    for (int index = FIRST_PIECE; index <= lua_gettop(L); index++) {
        size_t size;
        const char *bytes = lua_tolstring(L, index, &size);
        for (size_t done = 0; done < size;) {
            ssize_t written = write(file, bytes + done, size - done);
            if (written >= 0) done += (size_t)written;
            else if (errno == EAGAIN) poll(&(struct pollfd){file, POLLOUT, 0}, 1, -1);
            else if (errno != EINTR) return errno;
        }
    }
    return 0;
}

/* Gives `file` the permissions of `old`, and its owner if this user may. The group has to be kept,
 * or its rights would go to another. An access control list is part of the permissions. */
static int copy_permissions(int file, int old) {
    static const char list_name[] = "system.posix_acl_access";
    struct stat status;
    if (fstat(old, &status) != 0) return errno;
    if (fchown(file, status.st_uid, status.st_gid) != 0 &&
        fchown(file, (uid_t)-1, status.st_gid) != 0)
        return EPERM;
    char list[XATTR_SIZE_MAX];
    ssize_t size = fgetxattr(old, list_name, list, sizeof list);
    if (size < 0) fremovexattr(file, list_name); /* the folder may have handed one down */
    else if (fsetxattr(file, list_name, list, (size_t)size, 0) != 0) return EPERM;
    return fchmod(file, status.st_mode & ALLPERMS) == 0 ? 0 : EPERM;
}

/* `old` is the open file that has the name now, or -1. */
static int write_and_rename(lua_State *L, const Place *place, int old) {
    char temporary[NAME_MAX + 1];
    int file = -1;
    for (int attempt = 0; file < 0; attempt++) {
        snprintf(temporary, sizeof temporary, "%.64s.%d-%d.tmp", place->name, getpid(), attempt);
        file = openat(place->folder, temporary, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC,
                      old < 0 ? 0666 : 0600);
        if (file < 0 && errno != EEXIST) return errno;
    }
    int error = write_pieces(L, file);
    if (!error && old >= 0) error = copy_permissions(file, old);
    /* A power cut must not leave an empty file in place of a good one. */
    if (!error && old >= 0) error = error_of(fdatasync(file));
    if (close(file) != 0 && !error) error = errno;
    if (!error) error = error_of(renameat(place->folder, temporary, place->folder, place->name));
    if (error) unlinkat(place->folder, temporary, 0);
    return error;
}

static int overwrite(lua_State *L, int file, off_t old_size) {
    off_t size = 0;
    for (int index = FIRST_PIECE; index <= lua_gettop(L); index++)
        size += (off_t)lua_rawlen(L, index);
    int error = size > 0 ? posix_fallocate(file, 0, size) : 0;
    if (!error) error = write_pieces(L, file);
    /* A reservation that fails may still have made the file longer. */
    if (ftruncate(file, error ? old_size : size) != 0 && !error) error = errno;
    return error;
}

static int write_existing(lua_State *L, const Place *place, int file) {
    struct stat status;
    if (fstat(file, &status) != 0) return errno;
    if (!S_ISREG(status.st_mode)) return write_pieces(L, file);
    /* A rename would leave the file's other names with the old contents. */
    if (status.st_nlink > 1 || place->is_in_proc) return overwrite(L, file, status.st_size);
    int error = write_and_rename(L, place, file);
    /* The folder is not ours to change, or the file is mounted there on its own. */
    bool is_fixed = error == EACCES || error == EPERM || error == EROFS || error == EBUSY;
    return is_fixed ? overwrite(L, file, status.st_size) : error;
}

static int write_place(lua_State *L, const Place *place, const char *path) {
    int own = own_descriptor(place);
    if (own >= 0) { /* opening it again would write over what the process has printed */
        if (own == STDOUT_FILENO) fflush(stdout);
        return write_pieces(L, own);
    }
    /* Opening the path as it was given lets the kernel refuse a file or a link that is protected.
     */
    int file = open(path, O_WRONLY | O_NOCTTY | O_CLOEXEC);
    if (file < 0) return errno == ENOENT ? write_and_rename(L, place, -1) : errno;
    int error = write_existing(L, place, file);
    if (close(file) != 0 && !error) error = errno;
    return error;
}

/* A pipe without a reader, and a file over the size limit, also send a signal that would end the
 * process. The error says the same, so the signal is dropped. */
static int write_without_signals(lua_State *L, const Place *place, const char *path) {
    sigset_t signals, before;
    sigemptyset(&signals);
    sigaddset(&signals, SIGPIPE);
    sigaddset(&signals, SIGXFSZ);
    pthread_sigmask(SIG_BLOCK, &signals, &before);
    int error = write_place(L, place, path);
    if (error == EPIPE || error == EFBIG) sigtimedwait(&signals, NULL, &(struct timespec){0});
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return error;
}

/* core.replace_file(path, ...): writes the strings as the file's contents. */
static int replace_file(lua_State *L) {
    const char *path = check_path(L);
    for (int index = FIRST_PIECE; index <= lua_gettop(L); index++) luaL_checkstring(L, index);
    Place place = {.folder = AT_FDCWD};
    int error = find_place(&place, path);
    if (!error) error = write_without_signals(L, &place, path);
    if (place.folder >= 0) close(place.folder);
    errno = error;
    return luaL_fileresult(L, !error, path);
}

void replace_open(lua_State *L) {
    lua_pushcfunction(L, replace_file);
    lua_setfield(L, -2, "replace_file");
}
