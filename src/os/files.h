/* What the files that work on paths share. */
#pragma once

#include <sys/stat.h>

#include "base/base.h"

/* The first argument, as a path. */
const char *check_path(lua_State *L);

static inline bool is_same_file(const struct stat *a, const struct stat *b) {
    return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}
