/* Reuse of the small records that every array operation makes. The collector frees them in batches
 * too large for malloc's thread cache, and its slow path is shared with the driver's threads. */
#pragma once

#include "base/base.h"

enum { RECORD_SIZE = 384 };

/* `size` zeroed bytes, at most RECORD_SIZE. */
void *free_list_take(lua_State *L, size_t size);
void free_list_return(void *record);

void free_list_open(lua_State *L);
