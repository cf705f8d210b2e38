/* The bit patterns that checked mode puts in memory that a kernel has no business reading. Each is
 * a NaN as a float, so that it spreads through arithmetic. */
#pragma once

#include "base/types.h"
#include "runtime/pool.h"

/* Memory that was never written. It is a NaN as two halves, as a float and, twice, as a double. */
#define POISON_WORD UINT32_C(0x7FF57DA5)

typedef enum Poison { POISON_NONE, POISON_UNWRITTEN, POISON_STRAY } Poison;

/* In checked mode, marks all of a fresh block as never written. */
void poison_if_checked(lua_State *L, Block *block);

/* What surrounds the `slot`th buffer of a launch. `type` may be NULL. */
uint32_t poison_guard_word(const Type *type, int slot);

/* What the scalar at `position` of `count` holds. For integers, any pattern is also a value, so
 * `certain` leaves out the matches that chance would explain. */
Poison poison_at(const Type *scalar, const char *data, int64_t position, int64_t count,
                 bool certain);

/* A quick test that only ever errs towards "yes". */
bool poison_may_be_in(const Type *scalar, const char *data, size_t count);
