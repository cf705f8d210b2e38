/* Reuse of the small records that every array operation makes. The collector frees them in batches
 * too large for malloc's thread cache, and its slow path is shared with the driver's threads. */
#pragma once

#include "base/base.h"

enum { SPARE_SIZE = 384 };

/* `size` zeroed bytes, at most SPARE_SIZE. */
void *spare_take(lua_State *L, size_t size);
void spare_return(void *record);

void spares_open(lua_State *L);
