/* The options and arguments that commands on arrays, buffers and images share. */
#pragma once

#include "graph/array.h"
#include "runtime/command.h"

/* A copy with the options `queue` and `wait`, for the caller to complete. May push scratch memory.
 */
Command copy_from_options(lua_State *L, int options, Context *context);

/* Reads an option that lists `fewest` to `most` whole numbers from `least` up. One may stand alone.
 */
bool option_sizes(lua_State *L, int options, const char *key, int64_t least, int fewest, int most,
                  size_t *sizes);

/* An array or a buffer of this context. */
const Array *memory_check_in(lua_State *L, int index, const Context *context);
