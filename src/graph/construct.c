/* The constructors of arrays. Each takes its context first, and none compiles a kernel. */
#include "base/modules.h"
#include "base/options.h"
#include "base/value.h"
#include "graph/members.h"
#include "graph/table.h"
#include "runtime/contents.h"
#include "runtime/poison.h"

static const Type *real_type(const Context *context) {
    return &basic_types[context->double_precision ? TYPE_DOUBLE : TYPE_FLOAT];
}

static const Type *optional_type(lua_State *L, int index, const Context *context,
                                 const Type *otherwise) {
    return lua_isnoneornil(L, index) ? otherwise : type_check(L, index, context->double_precision);
}

static int from_table(lua_State *L) {
    Context *context = context_check(L, 1);
    const Type *type = optional_type(L, 3, context, NULL);
    if (object_test(L, 2, &array_class)) {
        lua_settop(L, 3);
        module_call(L, "clua.array.convert", "to_context", 3, 1);
        return 1;
    }
    if (!lua_istable(L, 2) && !lua_isboolean(L, 2) && lua_type(L, 2) != LUA_TNUMBER)
        fail_expected(L, 2, "a table of elements");
    array_push_from_table(L, 2, context, type);
    return 1;
}

static Array *push_shaped(lua_State *L, int type_index, const Type *otherwise) {
    Context *context = context_check(L, 1);
    Layout shape;
    layout_check_shape(L, 2, &shape, -1);
    return array_push(
        L, context,
        optional_type(L, type_index, context, otherwise ? otherwise : real_type(context)), &shape);
}

static int empty(lua_State *L) {
    poison_if_checked(L, push_shaped(L, 3, NULL)->storage->block);
    return 1;
}

static int fill(lua_State *L, const Array *array, const void *pattern, size_t size) {
    block_fill(L, array->storage->block, 0, array->storage->size, pattern, size);
    return 1;
}

static int zeros(lua_State *L) { return fill(L, push_shaped(L, 3, NULL), "", 1); }

static int ones(lua_State *L) {
    const Array *array = push_shaped(L, 3, NULL);
    const Type *type = array->type;
    if (type->kind == KIND_STRUCT) fail(L, "struct %s has no one: use full or zeros", type->name);
    char one[LARGEST_ELEMENT] = {0};
    for (int lane = 0; lane < (type->is_complex ? 1 : type->lanes); lane++)
        store_integer(type->scalar, 1, one + (size_t)lane * lane_type(type)->size);
    return fill(L, array, one, type->size);
}

static int full(lua_State *L) {
    const Type *real = real_type(context_check(L, 1));
    lua_settop(L, 4);
    const Array *array =
        push_shaped(L, 4, lua_type(L, 3) == LUA_TNUMBER ? real : table_infer_type(L, 3, real));
    char small[LARGEST_ELEMENT];
    fill(L, array, value_check(L, 3, array->type, small), array->type->size);
    lua_settop(L, 5);
    return 1;
}

/* Turns (context, array, type) into (context, shape, type). */
static void take_likeness(lua_State *L) {
    const Array *model = array_check(L, 2);
    lua_settop(L, 3);
    if (lua_isnil(L, 3)) {
        type_push(L, model->type);
        lua_replace(L, 3);
    }
    layout_push_shape(L, &model->layout);
    lua_replace(L, 2);
}

static int zeros_like(lua_State *L) {
    take_likeness(L);
    return zeros(L);
}

static int empty_like(lua_State *L) {
    take_likeness(L);
    return empty(L);
}

/* start + i * step for i below count. */
typedef struct Sequence {
    bool whole;
    int64_t count, whole_start, whole_step;
    double start, step;
} Sequence;

static int64_t whole_term(const Sequence *sequence, int64_t i) {
    return (int64_t)((uint64_t)sequence->whole_start +
                     (uint64_t)i * (uint64_t)sequence->whole_step);
}

static void push_term(lua_State *L, const Sequence *sequence, int64_t i) {
    if (sequence->whole) lua_pushinteger(L, whole_term(sequence, i));
    else lua_pushnumber(L, sequence->start + (double)i * sequence->step);
}

static void store_top(lua_State *L, const Type *type, char *target) {
    if (value_store(L, -1, type, target)) fail_with_top(L);
    lua_pop(L, 1);
}

static Array *push_sequence(lua_State *L, Context *context, const Type *type,
                            const Sequence *sequence) {
    Layout shape = {.rank = 1, .shape = {sequence->count}};
    layout_check_size(L, &shape);
    Array *array = array_push(L, context, type, &shape);
    char *target = array_host(L, array, HOST_OVERWRITE);
    for (int64_t i = 0; i < sequence->count; i++, target += type->size) {
        /* If both ends fit the type, so does everything between them. */
        bool safe = i > 0 && i + 1 < sequence->count && type->lanes == 1;
        if (safe && sequence->whole) {
            store_integer(type->scalar, whole_term(sequence, i), target);
        } else if (safe && type->kind == KIND_FLOAT) {
            store_float(type->scalar, sequence->start + (double)i * sequence->step, target);
        } else {
            push_term(L, sequence, i);
            store_top(L, type, target);
        }
    }
    return array;
}

static int64_t count_whole_steps(int64_t start, int64_t stop, int64_t step) {
    if (step > 0 ? start >= stop : start <= stop) return 0;
    uint64_t distance =
        step > 0 ? (uint64_t)stop - (uint64_t)start : (uint64_t)start - (uint64_t)stop;
    uint64_t stride = step > 0 ? (uint64_t)step : -(uint64_t)step;
    return (int64_t)min_size((distance - 1) / stride + 1, INT64_MAX);
}

static int arange(lua_State *L) {
    Context *context = context_check(L, 1);
    while (lua_gettop(L) > 2 && lua_isnil(L, -1)) lua_pop(L, 1);
    const Type *type = NULL;
    if (lua_gettop(L) > 2 && lua_type(L, -1) != LUA_TNUMBER) {
        type = type_check(L, -1, context->double_precision);
        lua_pop(L, 1);
    }
    if (lua_gettop(L) < 2 || lua_gettop(L) > 4)
        fail(L, "arange takes ([start,] stop [, step] [, type])");
    if (lua_gettop(L) == 2) {
        lua_pushinteger(L, 0);
        lua_insert(L, 2);
    }
    if (lua_gettop(L) == 3) lua_pushinteger(L, 1);
    Sequence sequence = {.start = check_number(L, 2, "start"),
                         .step = check_number(L, 4, "step"),
                         .whole =
                             lua_isinteger(L, 2) && lua_isinteger(L, 3) && lua_isinteger(L, 4)};
    double steps = ceil((check_number(L, 3, "stop") - sequence.start) / sequence.step);
    if (!isfinite(steps) || !isfinite(sequence.step))
        fail(L, "arange needs finite bounds and a finite step other than 0");
    const Type *inferred = real_type(context);
    if (sequence.whole) {
        int64_t start = lua_tointeger(L, 2), stop = lua_tointeger(L, 3);
        sequence.whole_start = start;
        sequence.whole_step = lua_tointeger(L, 4);
        sequence.count = count_whole_steps(start, stop, sequence.whole_step);
        int64_t last = whole_term(&sequence, max64(sequence.count - 1, 0));
        inferred =
            &basic_types[start == (int32_t)start && last == (int32_t)last ? TYPE_INT : TYPE_LONG];
    } else {
        sequence.count = (int64_t)fmax(0, fmin(steps, 0x1p62));
    }
    push_sequence(L, context, type ? type : inferred, &sequence);
    return 1;
}

static int linspace(lua_State *L) {
    Context *context = context_check(L, 1);
    Sequence sequence = {.start = check_number(L, 2, "start"),
                         .count = check_integer(L, 4, "count")};
    double stop = check_number(L, 3, "stop");
    if (sequence.count < 0)
        fail(L, "count cannot be negative, got %lld", (long long)sequence.count);
    if (sequence.count > 1) sequence.step = (stop - sequence.start) / (double)(sequence.count - 1);
    const Array *array =
        push_sequence(L, context, optional_type(L, 5, context, real_type(context)), &sequence);
    if (sequence.count > 1) { /* the sum of the steps may miss the end by a rounding error */
        lua_pushnumber(L, stop);
        lua_seti(L, -2, array->layout.shape[0]);
    }
    return 1;
}

static int tabulate(lua_State *L) {
    Context *context = context_check(L, 1);
    const Type *type = type_check(L, 3, context->double_precision);
    if (!lua_isfunction(L, 4)) fail_expected(L, 4, "a function of the indices");
    const Array *array = push_shaped(L, 3, NULL);
    Layout position = array->layout;
    for (int axis = 0; axis < position.rank; axis++) position.shape[axis] = 1;
    /* No other code can reach the array yet, so the address outlasts the calls. */
    char *target = array_host(L, array, HOST_OVERWRITE);
    for (int64_t left = layout_size(&array->layout); left > 0; left--, target += type->size) {
        lua_pushvalue(L, 4);
        for (int axis = 0; axis < position.rank; axis++) lua_pushinteger(L, position.shape[axis]);
        lua_call(L, position.rank, 1);
        const char *problem = value_store(L, -1, type, target);
        if (problem) fail(L, "element %s: %s", layout_describe(L, &position), problem);
        lua_pop(L, 1);
        for (int axis = position.rank - 1;
             axis >= 0 && ++position.shape[axis] > array->layout.shape[axis]; axis--)
            position.shape[axis] = 1;
    }
    return 1;
}

static int from_bytes(lua_State *L) {
    Context *context = context_check(L, 1);
    size_t size;
    const char *bytes = check_string(L, 2, "the bytes", &size);
    const Type *type = type_check(L, 3, context->double_precision);
    if (size % type->size != 0)
        fail(L, "%zu bytes are no whole count of %s, which has %zu", size, type->name, type->size);
    const Array *array =
        array_push(L, context, type, &(Layout){.rank = 1, .shape = {(int64_t)(size / type->size)}});
    block_write(L, array->storage->block, 0, size, bytes);
    return 1;
}

void construct_open(lua_State *L) {
    static const luaL_Reg constructors[] = {{"array", from_table},
                                            {"empty", empty},
                                            {"zeros", zeros},
                                            {"ones", ones},
                                            {"full", full},
                                            {"zeros_like", zeros_like},
                                            {"empty_like", empty_like},
                                            {"arange", arange},
                                            {"linspace", linspace},
                                            {"tabulate", tabulate},
                                            {"frombytes", from_bytes},
                                            {0}};
    luaL_getsubtable(L, -1, "constructors");
    luaL_setfuncs(L, constructors, 0);
    lua_pop(L, 1);
}
