/* Comparing an array with a Lua number exactly, in the array's own type. */
#pragma once

#include "base/types.h"

typedef enum Relation { LESS, AT_MOST, GREATER, AT_LEAST, EQUAL, UNEQUAL, NO_RELATION } Relation;

/* Lua's symbols, in the order of Relation. */
extern const char *const relation_symbols[];

typedef enum Outcome { OUTCOME_DEPENDS, OUTCOME_ALWAYS, OUTCOME_NEVER } Outcome;

/* The relation that holds with the operands swapped. */
Relation relation_reversed(Relation relation);

/* Replaces the number at `index` with a value of the scalar `type` to which every element stands in
 * the relation just when it does to the number, unless the outcome is the same for all elements. */
Outcome threshold_adapt(lua_State *L, int index, Relation relation, const Type *type,
                        bool has_subnormals);
