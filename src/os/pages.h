/* Large host allocations. */
#pragma once

#include "base/base.h"

#define HUGE_PAGE (2 * MIB)

size_t page_size(void);

/* Page-aligned memory for free(), or NULL. */
void *pages_allocate(size_t size);

void pages_prefer_huge(void *memory, size_t size);

/* lua_pushlstring for data of any size. */
void push_bytes(lua_State *L, const void *data, size_t size);
