/* The operands of a ufunc, sorted into the classes that choose its rule. */
#pragma once

#include "graph/array.h"
#include "graph/threshold.h"

/* The class of an array is its TypeId. Lua's values come after those. */
enum {
    CLASS_INTEGER = TYPE_COUNT,
    CLASS_WIDE_INTEGER, /* it has more digits than a float */
    CLASS_FLOAT,
    CLASS_WIDE_FLOAT,  /* a whole one with more digits than a float, on a device without doubles */
    CLASS_FLOAT_TABLE, /* beside integers: it is uploaded as doubles, and counts as `real` */
    CLASS_BOOLEAN,
    CLASS_COMPLEX,
    CLASS_ALWAYS, /* a number that settles a comparison for every element */
    CLASS_NEVER,
    CLASS_BITS = 5
};

typedef struct Operands {
    const char *name; /* of the ufunc */
    int first, count; /* on the stack */
    Context *context;
    const Array *arrays[MAX_OPERANDS];
    int classes[MAX_OPERANDS];
} Operands;

/* Fills in the context, the arrays and the classes, and replaces each table with an array. A table
 * of floats beside integers keeps its digits if `widens_tables`. */
void operands_classify(lua_State *L, Operands *operands, bool widens_tables);

/* Gives a Lua number that is compared with an array the array's class. */
void operands_adapt_threshold(lua_State *L, Operands *operands, Relation relation);

/* As clua.codegen.typing knows it. */
const char *class_name(int id);
