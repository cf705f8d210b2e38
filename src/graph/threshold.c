#include "graph/threshold.h"

#include <float.h>
#include <math.h>

_Static_assert(LDBL_MANT_DIG >= 64, "a long double holds every integer and every float exactly");

const char *const relation_symbols[] = {"<", "<=", ">", ">=", "==", "~=", NULL};

Relation relation_reversed(Relation relation) {
    static const Relation reversed[] = {GREATER, AT_LEAST, LESS, AT_MOST, EQUAL, UNEQUAL};
    return reversed[relation];
}

/* x < 2.5 is x < 3, and x <= 2.5 is x <= 2. */
static bool rounds_up(Relation relation) { return relation == LESS || relation == AT_LEAST; }

static double float_threshold(long double number, Relation relation, const Type *type) {
    bool is_double = type->scalar == TYPE_DOUBLE;
    double nearest = is_double ? (double)number : (float)number;
    if (nearest == number || isnan(number)) return nearest;
    if (relation == EQUAL || relation == UNEQUAL) return NAN;
    if (rounds_up(relation) == (nearest > number)) return nearest;
    float towards = rounds_up(relation) ? INFINITY : -INFINITY;
    return is_double ? nextafter(nearest, towards) : nextafterf((float)nearest, towards);
}

/* A device without subnormal floats would take such a threshold for 0, and so for equal to 0. */
static double normal_threshold(double threshold, Relation relation) {
    if (threshold == 0 || !(fabs(threshold) < FLT_MIN)) return threshold;
    if (relation == EQUAL || relation == UNEQUAL) return NAN;
    return rounds_up(relation) == (threshold > 0) ? copysign(FLT_MIN, threshold) : 0;
}

static Outcome outcome_of(bool holds) { return holds ? OUTCOME_ALWAYS : OUTCOME_NEVER; }

static Outcome push_integer_threshold(lua_State *L, long double number, Relation relation,
                                      const Type *type) {
    bool is_signed = type->kind == KIND_SIGNED;
    long double most = UINT64_MAX >> (64 - 8 * type->size + is_signed);
    long double least = is_signed ? -most - 1 : 0;
    if (number > most)
        return outcome_of(relation == LESS || relation == AT_MOST || relation == UNEQUAL);
    if (number < least)
        return outcome_of(relation == GREATER || relation == AT_LEAST || relation == UNEQUAL);
    long double whole = rounds_up(relation) ? ceill(number) : floorl(number);
    if (isnan(number) || (whole != number && (relation == EQUAL || relation == UNEQUAL)))
        return outcome_of(relation == UNEQUAL);
    lua_pushinteger(L, is_signed ? (lua_Integer)whole : (lua_Integer)(uint64_t)whole);
    return OUTCOME_DEPENDS;
}

Outcome threshold_adapt(lua_State *L, int index, Relation relation, const Type *type,
                        bool has_subnormals) {
    bool is_integer = lua_isinteger(L, index);
    /* A ulong is Lua's integer bit for bit, so `a:eq(a[1])` holds above 2^63 too. */
    if (is_integer && type->scalar == TYPE_ULONG) return OUTCOME_DEPENDS;
    long double number =
        is_integer ? (long double)lua_tointeger(L, index) : (long double)lua_tonumber(L, index);
    Outcome outcome = OUTCOME_DEPENDS;
    if (type->kind == KIND_FLOAT) {
        double threshold = float_threshold(number, relation, type);
        bool flushes = type->scalar == TYPE_FLOAT && !has_subnormals;
        lua_pushnumber(L, flushes ? normal_threshold(threshold, relation) : threshold);
    } else {
        outcome = push_integer_threshold(L, number, relation, type);
    }
    if (outcome == OUTCOME_DEPENDS) lua_replace(L, index);
    return outcome;
}
