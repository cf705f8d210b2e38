#include "compiler/bounds.h"

#include "base/options.h"

typedef enum Operation {
    CONSTANT,
    INPUT,
    SIZE,
    OFFSET,
    GROUP,
    ADD,
    SUBTRACT,
    MULTIPLY,
    DIVIDE,
    MODULO,
    MASK,
    LEAST,
    GREATEST,
    SPAN,
    EITHER,
    AT_MOST,
    AT_LEAST,
    UNEQUAL,
    ASSUME_ORDER
} Operation;

static const char *const operation_names[] = {
    "constant", "input", "size", "offset", "group",  "+",  "-",  "*",  "//",           "%",
    "&",        "min",   "max",  "span",   "either", "<=", ">=", "~=", "assume order", NULL};

static const Interval ANY = {INT64_MIN, INT64_MAX}, EMPTY = {1, 0};

static bool is_empty(Interval interval) { return interval.low > interval.high; }
static Interval exactly(int64_t value) { return (Interval){value, value}; }

static Interval either(Interval a, Interval b) {
    if (is_empty(a) || is_empty(b)) return is_empty(a) ? b : a;
    return (Interval){min64(a.low, b.low), max64(a.high, b.high)};
}

/* Returns false where Lua's integers would wrap. */
static bool compute(Operation operation, int64_t x, int64_t y, int64_t *result) {
    switch (operation) {
    case ADD: return !__builtin_add_overflow(x, y, result);
    case SUBTRACT: return !__builtin_sub_overflow(x, y, result);
    case MULTIPLY: return !__builtin_mul_overflow(x, y, result);
    default: *result = x / y - (x % y < 0); return true;
    }
}

/* These operations are monotonic in each operand, so their extremes lie at the corners. */
static Interval at_corners(Operation operation, Interval a, Interval b) {
    Interval result = EMPTY;
    for (int corner = 0; corner < 4; corner++) {
        int64_t value;
        if (!compute(operation, corner < 2 ? a.low : a.high, corner % 2 ? b.low : b.high, &value))
            return ANY;
        result = either(result, exactly(value));
    }
    return result;
}

static Interval unequal(Interval a, Interval b) {
    if (b.low != b.high) return a;
    if (a.low == a.high) return a.low == b.low ? EMPTY : a;
    return (Interval){a.low + (a.low == b.low), a.high - (a.high == b.low)};
}

static Interval mask(Interval a, Interval b) {
    if (a.low < 0 && b.low < 0) return ANY;
    return (Interval){0, min64(a.low < 0 ? INT64_MAX : a.high, b.low < 0 ? INT64_MAX : b.high)};
}

static Interval combine(Operation operation, Interval a, Interval b) {
    if (operation == EITHER) return either(a, b);
    if (is_empty(a) || is_empty(b)) return EMPTY;
    switch (operation) {
    case DIVIDE: return b.low > 0 ? at_corners(operation, a, b) : ANY;
    case MODULO: return b.low > 0 ? mask(a, (Interval){0, b.high - 1}) : ANY;
    case MASK: return mask(a, b);
    case LEAST: return (Interval){min64(a.low, b.low), min64(a.high, b.high)};
    case GREATEST: return (Interval){max64(a.low, b.low), max64(a.high, b.high)};
    case SPAN: return (Interval){a.low, b.high};
    case AT_MOST: return (Interval){a.low, min64(a.high, b.high)};
    case AT_LEAST: return (Interval){max64(a.low, b.low), a.high};
    case UNEQUAL: return unequal(a, b);
    default: return at_corners(operation, a, b);
    }
}

/* One entry of a number or a list. The launch itself refuses a range that is not well formed. */
static int64_t extent_at(lua_State *L, int index, int64_t dimension, int64_t otherwise) {
    if (!lua_istable(L, index)) return dimension == 1 ? lua_tointeger(L, index) : otherwise;
    int64_t extent =
        lua_rawgeti(L, index, dimension) == LUA_TNIL ? otherwise : lua_tointeger(L, -1);
    lua_pop(L, 1);
    return extent;
}

static Interval part_of_range(lua_State *L, int range, Operation part, int64_t dimension) {
    int64_t size = extent_at(L, range, dimension, 1);
    if (part == SIZE) return exactly(size);
    if (!option_push(L, range, part == OFFSET ? "offset" : "group"))
        return part == OFFSET ? exactly(0) : (Interval){1, size};
    int64_t extent = extent_at(L, lua_gettop(L), dimension, part == GROUP);
    lua_pop(L, 1);
    return exactly(extent);
}

bool bounds_hold(lua_State *L, Step *steps, int count, int range, InputReader read,
                 const void *call) {
    for (Step *step = steps; step < steps + count; step++) {
        Operation operation = (Operation)step->operation;
        if (operation == CONSTANT) {
            step->result = (Interval){step->a, step->b};
        } else if (operation == INPUT) {
            if (!read) fail(L, "a bound has an input, but there is no call to read it from");
            step->result = exactly(read(L, call, (int)step->a - 1, (int)step->b - 1));
        } else if (operation <= GROUP) {
            step->result = part_of_range(L, range, operation, step->a);
        } else {
            Interval a = steps[step->a - 1].result, b = steps[step->b - 1].result;
            if (operation != ASSUME_ORDER) step->result = combine(operation, a, b);
            else if (!is_empty(a) && !is_empty(b) && a.high > b.low) return false;
        }
    }
    return true;
}

void bounds_read(lua_State *L, int index, Step *steps, int count) {
    for (int i = 0; i < count; i++) {
        for (int part = 1; part <= 3; part++) lua_rawgeti(L, index, 3 * i + part);
        steps[i] = (Step){.operation = luaL_checkoption(L, -3, NULL, operation_names),
                          .a = lua_tointeger(L, -2),
                          .b = lua_tointeger(L, -1)};
        lua_pop(L, 3);
    }
}

/* core.bounds_hold(steps, range), for steps that have constants in place of inputs. */
static int test_bounds(lua_State *L) {
    lua_settop(L, 2);
    int count = (int)luaL_len(L, 1) / 3;
    Step *steps = push_scratch(L, (size_t)count * sizeof *steps);
    bounds_read(L, 1, steps, count);
    lua_pushboolean(L, bounds_hold(L, steps, count, 2, NULL, NULL));
    return 1;
}

void bounds_open(lua_State *L) {
    lua_pushcfunction(L, test_bounds);
    lua_setfield(L, -2, "bounds_hold");
}
