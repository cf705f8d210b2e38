/* Copies between ordinary host memory and a device with memory of its own. */
#pragma once

#include "runtime/pool.h"

typedef enum Direction { TO_DEVICE, TO_HOST } Direction;

/* Blocks until done, on the default queue, where the caller has already ordered the block. */
void transfer(lua_State *L, Block *block, Direction direction, size_t offset, size_t size,
              void *host);
