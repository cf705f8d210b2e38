/* Writing, filling and copying the contents of blocks, on the default queue. */
#pragma once

#include "runtime/command.h"

/* Returns once `source` may be freed. */
void block_write(lua_State *L, Block *block, size_t offset, size_t size, const void *source);

/* `size` and `offset` are multiples of `pattern_size`. */
void block_fill(lua_State *L, Block *block, size_t offset, size_t size, const void *pattern,
                size_t pattern_size);

/* The two ranges must not overlap. */
void block_copy(lua_State *L, Block *target, size_t target_offset, Block *source,
                size_t source_offset, size_t size);

/* Copies `rows` runs of `width` bytes, `pitch` apart, to the same places in `target`. */
void block_copy_rows(lua_State *L, Block *target, Block *source, size_t offset, size_t width,
                     size_t pitch, size_t rows);
