/* Element-wise comparison of arrays, tables and numbers on the host. */
#include "base/value.h"
#include "graph/members.h"
#include "graph/table.h"
#include "runtime/poison.h"

enum { WORST_KEPT = 5, RUN = 512 };

/* One operand as row-major scalars, with the lanes of vectors and complex numbers as a last axis.
 */
typedef struct Side {
    const Type *declared; /* NULL for Lua numbers, which have no precision of their own */
    const Type *scalar;
    Layout shape;
    const char *data;
    int64_t count;   /* of scalars */
    bool is_suspect; /* it comes from a device, where checked mode may have left poison */
    int64_t poisoned[POISON_STRAY + 1]; /* how many scalars hold each kind */
} Side;

typedef struct Tolerance {
    double relative, absolute, ulps;
    const Type *precision; /* the coarser float type, or NULL if integers decide */
    bool pairs;            /* the parts of a complex number share its magnitude */
} Tolerance;

typedef struct Difference {
    int64_t position;
    double excess;
} Difference;

static const char *without_padding(lua_State *L, const char *padded, int64_t count,
                                   size_t lane_size) {
    char *packed = push_scratch(L, (size_t)count * 3 * lane_size);
    for (size_t i = 0; i < (size_t)count; i++)
        memcpy(packed + i * 3 * lane_size, padded + i * 4 * lane_size, 3 * lane_size);
    return packed;
}

static void set_elements(lua_State *L, Side *side, const Type *type, const Layout *shape,
                         const char *data) {
    side->scalar = lane_type(type);
    side->shape = *shape;
    side->data =
        type->lanes == 3 ? without_padding(L, data, layout_size(shape), side->scalar->size) : data;
    if (type->lanes > 1) layout_add_axis(&side->shape, type->lanes, 0);
}

static void read_lua_value(lua_State *L, int index, Side *side, const Type *other) {
    const Type *type = table_infer_type(L, index, &basic_types[TYPE_DOUBLE]);
    if (other && other->is_complex) type = &basic_types[TYPE_CDOUBLE];
    else if (other && other->kind == KIND_FLOAT && !type->is_complex)
        type = &basic_types[TYPE_DOUBLE];
    else if (other && other->scalar == TYPE_ULONG && type_is_integer(type))
        type = &basic_types[TYPE_ULONG];
    TableForm form;
    table_read_form(L, index, type, "", &form);
    char *data = push_scratch(L, (size_t)layout_size(&form.shape) * type->size);
    table_store(L, index, &form, index == 1 ? "the expected value: " : "the actual value: ", data);
    set_elements(L, side, type, &form.shape, data);
    if (!other || other->kind != KIND_FLOAT) return;
    side->scalar = lane_type(other);
    for (size_t i = 0, count = (size_t)layout_size(&side->shape); i < count; i++)
        store_float(other->scalar, LOAD(double, data + i * sizeof(double)),
                    data + i * side->scalar->size);
}

static void read_sides(lua_State *L, Side sides[2]) {
    const Array *arrays[2];
    for (int i = 0; i < 2; i++) {
        arrays[i] = lua_isuserdata(L, i + 1) ? array_check(L, i + 1) : NULL;
        sides[i].declared = arrays[i] ? arrays[i]->type : table_updated_type(L, i + 1);
        if (!arrays[i]) continue;
        if (arrays[i]->type->kind == KIND_STRUCT) fail(L, "structs are compared field by field");
        storage_read(L, arrays[i]->storage); /* computing one may unmap the other */
    }
    for (int i = 0; i < 2; i++) {
        const Type *other = sides[1 - i].declared ? sides[1 - i].declared : sides[i].declared;
        if (arrays[i])
            set_elements(L, &sides[i], arrays[i]->type, &arrays[i]->layout,
                         array_host_dense(L, arrays[i]));
        else read_lua_value(L, i + 1, &sides[i], other);
        sides[i].count = layout_size(&sides[i].shape);
        sides[i].is_suspect = sides[i].declared && state_get(L)->was_checked;
    }
}

static Poison poison_of(const Side *side, int64_t position, bool certain) {
    return side->is_suspect ? poison_at(side->scalar, side->data, position, side->count, certain)
                            : POISON_NONE;
}

/* Counts the poison on both sides, and returns whether there is any. */
static bool tally_poison(Side sides[2], int64_t position) {
    Poison expected = poison_of(&sides[0], position, true),
           actual = poison_of(&sides[1], position, true);
    sides[0].poisoned[expected]++;
    sides[1].poisoned[actual]++;
    return expected || actual;
}

static Tolerance read_tolerance(lua_State *L, const Side sides[2]) {
    Tolerance tolerance = {.absolute = lua_tonumber(L, 4), .ulps = lua_tonumber(L, 5)};
    bool any_declared = sides[0].declared || sides[1].declared;
    for (const Side *side = sides; side < sides + 2; side++) {
        tolerance.pairs |= side->declared && side->declared->is_complex;
        if (side->scalar->kind != KIND_FLOAT || (any_declared && !side->declared)) continue;
        if (!tolerance.precision || side->scalar->size < tolerance.precision->size)
            tolerance.precision = side->scalar;
    }
    static const double by_type[TYPE_COUNT] = {
        [TYPE_HALF] = 1e-3, [TYPE_FLOAT] = 1e-5, [TYPE_DOUBLE] = 1e-12};
    if (!lua_isnil(L, 3)) tolerance.relative = lua_tonumber(L, 3);
    else if (lua_isnil(L, 5) && tolerance.precision)
        tolerance.relative = by_type[tolerance.precision->scalar];
    return tolerance;
}

/* A long double holds every integer and every float exactly. */
static long double number_at(const Side *side, int64_t position) {
    const char *source = side->data + (size_t)position * side->scalar->size;
    if (side->scalar->kind == KIND_FLOAT) return load_float(side->scalar->scalar, source);
    int64_t value = load_integer(side->scalar->scalar, source);
    return side->scalar->kind == KIND_UNSIGNED ? (long double)(uint64_t)value : (long double)value;
}

/* The place of the value among all numbers of the type, so that neighbours differ by 1. */
static long double ordinal(const Type *type, double value) {
    uint64_t bits = 0, sign = (uint64_t)1 << (8 * type->size - 1);
    store_float(type->scalar, value, &bits);
    return bits & sign ? -(long double)(bits ^ sign) : (long double)bits;
}

/* By how much the element is off, or 0 if it is close enough. */
static double excess_at(const Side sides[2], const Tolerance *tolerance, int64_t position) {
    long double expected = number_at(&sides[0], position), actual = number_at(&sides[1], position);
    if (expected == actual || (isnan(expected) && isnan(actual))) return 0;
    if (!isfinite(expected) || !isfinite(actual)) return INFINITY;
    long double distance = fabsl(actual - expected), scale = fabsl(expected), steps = distance;
    if (tolerance->pairs && isfinite(number_at(&sides[0], position ^ 1)))
        scale = hypotl(expected, number_at(&sides[0], position ^ 1));
    long double allowed = tolerance->absolute + tolerance->relative * scale;
    if (tolerance->precision)
        steps = fabsl(ordinal(tolerance->precision, (double)actual) -
                      ordinal(tolerance->precision, (double)expected));
    if (distance <= allowed || (tolerance->ulps > 0 && steps <= tolerance->ulps)) return 0;
    return fmax((double)(distance - allowed), DBL_MIN);
}

/* A loop without branches that the compiler vectorises. It only ever errs towards "no". */
#define DEFINE_RUN_CHECK(name, real, magnitude, largest)                                           \
    static bool name(const char *expected, const char *actual, const Tolerance *tolerance) {       \
        real relative = (real)(tolerance->relative * 0.999),                                       \
             absolute = (real)(tolerance->absolute * 0.999);                                       \
        int close = 1;                                                                             \
        for (size_t i = 0; i < RUN; i++) {                                                         \
            real wanted = LOAD(real, expected + i * sizeof(real));                                 \
            real distance = magnitude(LOAD(real, actual + i * sizeof(real)) - wanted);             \
            close &=                                                                               \
                (distance <= absolute + relative * magnitude(wanted)) & (distance <= (largest));   \
        }                                                                                          \
        return close;                                                                              \
    }
DEFINE_RUN_CHECK(floats_are_close, float, fabsf, FLT_MAX)
DEFINE_RUN_CHECK(doubles_are_close, double, fabs, DBL_MAX)

static bool run_is_close(const Side sides[2], const Tolerance *tolerance, int64_t start) {
    const Type *type = sides[0].scalar;
    if (type != sides[1].scalar) return false;
    const char *expected = sides[0].data + (size_t)start * type->size,
               *actual = sides[1].data + (size_t)start * type->size;
    if (type->scalar == TYPE_FLOAT && floats_are_close(expected, actual, tolerance)) return true;
    if (type->scalar == TYPE_DOUBLE && doubles_are_close(expected, actual, tolerance)) return true;
    bool is_suspect = sides[0].is_suspect || sides[1].is_suspect;
    return memcmp(expected, actual, RUN * type->size) == 0 &&
           !(is_suspect && poison_may_be_in(type, actual, RUN));
}

static void keep_if_worst(Difference worst[WORST_KEPT], Difference candidate) {
    for (int i = 0; i < WORST_KEPT; i++) {
        if (candidate.excess <= worst[i].excess) continue;
        memmove(worst + i + 1, worst + i, (size_t)(WORST_KEPT - 1 - i) * sizeof *worst);
        worst[i] = candidate;
        return;
    }
}

static int64_t find_differences(Side sides[2], const Tolerance *tolerance,
                                Difference worst[WORST_KEPT]) {
    int64_t count = 0, size = layout_size(&sides[0].shape);
    for (int64_t start = 0; start < size; start += RUN) {
        if (start + RUN <= size && run_is_close(sides, tolerance, start)) continue;
        for (int64_t position = start; position < min64(size, start + RUN); position++) {
            double excess =
                tally_poison(sides, position) ? INFINITY : excess_at(sides, tolerance, position);
            count += excess > 0;
            if (excess > 0) keep_if_worst(worst, (Difference){position, excess});
        }
    }
    return count;
}

static const char *const side_names[] = {"expected", "actual"};

static const char *const poison_names[] = {NULL, "unwritten", "stray"};

static void push_element(lua_State *L, const Side *side, int64_t position) {
    Poison poison = poison_of(side, position, false);
    lua_createtable(L, 0, 3);
    value_push(L, side->scalar, side->data + (size_t)position * side->scalar->size);
    lua_setfield(L, -2, "value");
    lua_pushstring(L, poison_names[poison]);
    lua_setfield(L, -2, "poison");
    lua_pushboolean(L, poison_of(side, position, true) != POISON_NONE);
    lua_setfield(L, -2, "is_certain");
}

static void push_worst(lua_State *L, const Side sides[2], const Difference worst[WORST_KEPT]) {
    lua_newtable(L);
    for (int i = 0; i < WORST_KEPT && worst[i].excess > 0; i++) {
        lua_createtable(L, 0, 3);
        lua_pushinteger(L, worst[i].position);
        lua_setfield(L, -2, "position");
        for (int side = 0; side < 2; side++) {
            push_element(L, &sides[side], worst[i].position);
            lua_setfield(L, -2, side_names[side]);
        }
        lua_rawseti(L, -2, i + 1);
    }
}

/* core.compare(expected, actual, rtol, atol, ulp): nothing if they agree, else a clua.Mismatch. */
static int compare(lua_State *L) {
    lua_settop(L, 5);
    Side sides[2] = {0};
    read_sides(L, sides);
    Tolerance tolerance = read_tolerance(L, sides);
    Difference worst[WORST_KEPT] = {0};
    bool same_shape = layout_same_shape(&sides[0].shape, &sides[1].shape);
    int64_t count = same_shape ? find_differences(sides, &tolerance, worst) : 0;
    if (same_shape && count == 0) return 0;
    lua_newtable(L);
    for (int side = 0; side < 2; side++) {
        lua_createtable(L, 0, 2);
        layout_push_shape(L, &sides[side].shape);
        lua_setfield(L, -2, "shape");
        type_push(L, sides[side].scalar);
        lua_setfield(L, -2, "type");
        for (Poison poison = POISON_UNWRITTEN; poison <= POISON_STRAY; poison++) {
            lua_pushinteger(L, sides[side].poisoned[poison]);
            lua_setfield(L, -2, poison_names[poison]);
        }
        lua_setfield(L, -2, side_names[side]);
    }
    lua_pushinteger(L, count);
    lua_setfield(L, -2, "count");
    lua_pushnumber(L, tolerance.relative);
    lua_setfield(L, -2, "rtol");
    push_worst(L, sides, worst);
    lua_setfield(L, -2, "worst");
    return 1;
}

enum { MARK_WORST = 254, MARK_POISON = 255 };

static int mark_at(Side sides[2], const Tolerance *tolerance, int64_t position, double worst) {
    if (tally_poison(sides, position)) return MARK_POISON;
    double excess = excess_at(sides, tolerance, position);
    if (excess == 0) return 0;
    return excess >= worst ? MARK_WORST : 1 + (int)(excess / worst * (MARK_WORST - 1));
}

/* core.mark_differences(expected, actual, rtol, atol, ulp, pixels): a byte for each pixel, from its
 * worst channel. It is 0 if they agree, and up to MARK_WORST for the largest finite difference. */
static int mark_differences(lua_State *L) {
    int64_t pixels = luaL_checkinteger(L, 6);
    Side sides[2] = {0};
    read_sides(L, sides);
    Tolerance tolerance = read_tolerance(L, sides);
    int64_t count = sides[0].count;
    luaL_argcheck(L, pixels > 0 && count == sides[1].count && count % pixels == 0, 6,
                  "the sizes differ");
    double worst = 0;
    for (int64_t position = 0; position < count; position++) {
        double excess = tally_poison(sides, position) ? 0 : excess_at(sides, &tolerance, position);
        if (isfinite(excess)) worst = fmax(worst, excess);
    }
    unsigned char *marks = memset(push_scratch(L, (size_t)pixels), 0, (size_t)pixels);
    for (int64_t position = 0; position < count; position++) {
        unsigned char *mark = &marks[position / (count / pixels)];
        *mark = (unsigned char)max64(*mark, mark_at(sides, &tolerance, position, worst));
    }
    lua_pushlstring(L, (const char *)marks, (size_t)pixels);
    return 1;
}

void compare_open(lua_State *L) {
    lua_pushcfunction(L, mark_differences);
    lua_setfield(L, -2, "mark_differences");
    lua_pushcfunction(L, compare);
    lua_setfield(L, -2, "compare");
    lua_pushlstring(L, (const char *)&(uint32_t){POISON_WORD}, sizeof(uint32_t));
    lua_setfield(L, -2, "poison");
}
