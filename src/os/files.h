/* Files and folders. Each `_open` function adds to `clua.core`, which is on top of the stack. */
#pragma once

#include <sys/stat.h>

#include "base/base.h"

/* The first argument, as a path. */
const char *check_path(lua_State *L);

static inline bool is_same_file(const struct stat *a, const struct stat *b) {
    return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

void files_open(lua_State *L);
void replace_open(lua_State *L);
void lock_open(lua_State *L);
