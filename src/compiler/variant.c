#include "compiler/variant.h"

#include "base/options.h"
#include "base/value.h"
#include "compiler/bounds.h"
#include "graph/array.h"
#include "runtime/faults.h"

/* Values with the same form need the same code. An array's also holds its type, its rank, and
 * whether it is narrow or has empty rows. */
typedef uint64_t Form;
enum { BUILT_IN, OTHER, NARROW_INTEGER, WIDE_INTEGER, FLOAT, BOOLEAN, COMPLEX };

/* An argument of the target: a value that is passed, or that array's length along an axis. */
typedef struct Pick {
    int source, axis;
} Pick;

/* User values: the target, a list with the holder, key and built-in value of each capture, and the
 * last argument of a kernel that may fault. */
typedef struct Variant {
    Object object;
    Context *context;
    bool narrow_range, has_arrays, may_fault;
    int capture_count, pick_count, step_count;
    Pick *picks;
    Step *steps;  /* of what it assumes */
    Form forms[]; /* of the arguments, then of the captures */
} Variant;

enum { TARGET = 1, CAPTURES = 2, FAULT_RECORD = 3 };

static void release_variant(void *object) { context_release(((Variant *)object)->context); }

static const Class variant_class = {.name = "clua.variant", .release = release_variant};

static bool layout_is_narrow(const Layout *layout) {
    bool narrow = layout_size(layout) <= NARROW_LIMIT;
    for (int axis = 0; axis < layout->rank; axis++) narrow &= layout->shape[axis] <= NARROW_LIMIT;
    return narrow;
}

/* The largest of a number or of a list of sizes. The launch itself refuses what is neither. */
static lua_Number largest_size(lua_State *L, int index) {
    if (!lua_istable(L, index)) return lua_tonumber(L, index);
    lua_Number largest = 0;
    for (int i = 1; i <= 3; i++) {
        lua_rawgeti(L, index, i);
        if (lua_tonumber(L, -1) > largest) largest = lua_tonumber(L, -1);
        lua_pop(L, 1);
    }
    return largest;
}

bool is_narrow(lua_State *L, int index) {
    const Array *array = object_test(L, index, &array_class);
    if (array) return layout_is_narrow(&array->layout);
    lua_Number reach = largest_size(L, index);
    if (lua_istable(L, index) && option_push(L, index, "offset")) {
        reach += largest_size(L, lua_gettop(L));
        lua_pop(L, 1);
    }
    return fabs(reach) <= NARROW_LIMIT;
}

/* An array of another context than the variant's has no form that fits. */
static Form form_of(lua_State *L, int index, const Variant *variant, bool as_elements) {
    switch (lua_type(L, index)) {
    case LUA_TNUMBER:
        if (!lua_isinteger(L, index)) return FLOAT;
        lua_Integer value = lua_tointeger(L, index);
        return value >= -NARROW_LIMIT && value <= NARROW_LIMIT ? NARROW_INTEGER : WIDE_INTEGER;
    case LUA_TBOOLEAN: return BOOLEAN;
    case LUA_TTABLE: return value_is_complex(L, index) ? COMPLEX : OTHER;
    default: break;
    }
    const Array *array = object_test(L, index, &array_class);
    if (!array || !array->object.open || array_context(array) != variant->context) return OTHER;
    Form type = (Form)(uintptr_t)array->type << 8;
    const Layout *layout = &array->layout;
    bool is_hollow = layout->rank > 1 && layout_size(layout) == 0;
    return as_elements ? type
                       : type | (Form)layout->rank << 2 | is_hollow << 1 | layout_is_narrow(layout);
}

/* Pushes the holder's upvalue or field as it is now. */
static void push_capture(lua_State *L, int captures, int position) {
    bool is_upvalue = lua_rawgeti(L, captures, 3 * position + 1) == LUA_TFUNCTION;
    lua_rawgeti(L, captures, 3 * position + 2);
    if (is_upvalue) {
        lua_getupvalue(L, -2, (int)lua_tointeger(L, -1));
        lua_replace(L, -2);
    } else {
        lua_gettable(L, -2);
    }
    lua_replace(L, -2);
}

/* Unlike `==`, this tells 1 from 1.0 and 0.0 from -0.0, and finds NaN the same as itself. */
static bool identical(lua_State *L, int a, int b) {
    if (lua_type(L, a) != LUA_TNUMBER || lua_type(L, b) != LUA_TNUMBER)
        return lua_rawequal(L, a, b);
    if (lua_isinteger(L, a) || lua_isinteger(L, b))
        return lua_isinteger(L, a) == lua_isinteger(L, b) && lua_rawequal(L, a, b);
    lua_Number x = lua_tonumber(L, a), y = lua_tonumber(L, b);
    return isnan(x) ? isnan(y) : x == y && !signbit(x) == !signbit(y);
}

static bool captures_fit(lua_State *L, const Variant *variant, const Form *forms) {
    int captures = lua_gettop(L);
    for (int i = 0; i < variant->capture_count; i++) {
        push_capture(L, captures, i);
        if (forms[i] != BUILT_IN) {
            if (form_of(L, lua_gettop(L), variant, false) != forms[i]) return false;
            continue;
        }
        lua_rawgeti(L, captures, 3 * i + 3);
        if (!identical(L, -1, -2)) return false;
        lua_pop(L, 2);
    }
    return true;
}

/* Where the arguments and the passed upvalues of a call lie on the stack. */
typedef struct Sources {
    const Arguments *arguments;
    int first_capture;
} Sources;

static int index_of_source(const Sources *sources, int source) {
    const Arguments *arguments = sources->arguments;
    return source < arguments->count ? arguments->first + source
                                     : sources->first_capture + source - arguments->count;
}

static int64_t read_integer(lua_State *L, const void *sources, int source, int axis) {
    int index = index_of_source(sources, source);
    if (axis < 0) return lua_tointeger(L, index);
    return ((const Array *)lua_touserdata(L, index))->layout.shape[axis];
}

bool variant_admits(lua_State *L, const Arguments *arguments) {
    const Variant *variant = lua_touserdata(L, -1);
    int self = lua_gettop(L);
    for (int i = 0; i < arguments->count; i++)
        if (form_of(L, arguments->first + i, variant, arguments->as_elements) != variant->forms[i])
            return false;
    if (arguments->range && is_narrow(L, arguments->range) != variant->narrow_range) return false;
    luaL_checkstack(L, variant->capture_count + variant->pick_count + LUA_MINSTACK, NULL);
    bool fits = variant->has_arrays || context_push_default(L) == variant->context;
    lua_settop(L, self);
    lua_getiuservalue(L, self, CAPTURES);
    if (fits && captures_fit(L, variant, variant->forms + arguments->count) &&
        bounds_hold(L, variant->steps, variant->step_count, arguments->range, read_integer,
                    &(Sources){arguments, self + 2}))
        return true;
    lua_settop(L, self);
    return false;
}

void variant_call(lua_State *L, int index, const Arguments *arguments, const char *method) {
    const Variant *variant = lua_touserdata(L, index);
    const Sources sources = {arguments, index + 2};
    int callee = lua_gettop(L) + 1;
    lua_getiuservalue(L, index, TARGET);
    if (method) {
        lua_getfield(L, callee, method);
        lua_insert(L, callee);
    }
    if (arguments->range) lua_pushvalue(L, arguments->range);
    for (const Pick *pick = variant->picks; pick < variant->picks + variant->pick_count; pick++) {
        int value = index_of_source(&sources, pick->source);
        if (pick->axis >= 0)
            lua_pushinteger(L, read_integer(L, &sources, pick->source, pick->axis));
        else if (arguments->range && lua_isboolean(L, value)) /* no kernel can take a bool */
            lua_pushinteger(L, lua_toboolean(L, value));
        else lua_pushvalue(L, value);
    }
    if (variant->may_fault) lua_getiuservalue(L, index, FAULT_RECORD);
    lua_call(L, lua_gettop(L) - callee, 1);
    if (variant->may_fault && variant->context->state->checked) faults_raise(L, variant->context);
}

static void read_captures(lua_State *L, Variant *variant, int described, Form *forms) {
    lua_createtable(L, 3 * variant->capture_count, 0);
    int captures = lua_gettop(L);
    for (int i = 0; i < variant->capture_count; i++) {
        lua_geti(L, described, i + 1);
        lua_getfield(L, captures + 1, "holder");
        lua_rawseti(L, captures, 3 * i + 1);
        lua_getfield(L, captures + 1, "key");
        lua_rawseti(L, captures, 3 * i + 2);
        if (option_flag(L, captures + 1, "is_passed")) {
            push_capture(L, captures, i);
            forms[i] = form_of(L, lua_gettop(L), variant, false);
        } else {
            lua_getfield(L, captures + 1, "built_in");
            lua_rawseti(L, captures, 3 * i + 3);
        }
        lua_settop(L, captures);
    }
}

static int position_field(lua_State *L, const char *key) {
    lua_getfield(L, -1, key);
    int position = (int)lua_tointeger(L, -1) - 1;
    lua_pop(L, 1);
    return position;
}

void variant_create(lua_State *L, const Arguments *arguments) {
    int description = lua_gettop(L), captures = description + 1, picks = description + 2,
        steps = description + 3;
    lua_getfield(L, description, "captures");
    lua_getfield(L, description, "parameters");
    lua_getfield(L, description, "assumptions");
    lua_getfield(L, description, "context");
    Context *context = context_check(L, -1);
    int capture_count = (int)luaL_len(L, captures), pick_count = (int)luaL_len(L, picks);
    int form_count = arguments->count + capture_count, step_count = (int)luaL_len(L, steps) / 3;
    size_t size = sizeof(Variant) + (size_t)form_count * sizeof(Form) +
                  (size_t)step_count * sizeof(Step) + (size_t)pick_count * sizeof(Pick);
    Variant *variant = object_push(L, &variant_class, size, 3);
    variant->context = context_retain(context);
    variant->may_fault = lua_getfield(L, description, "fault_record") != LUA_TNIL;
    lua_setiuservalue(L, -2, FAULT_RECORD);
    variant->narrow_range = arguments->range && is_narrow(L, arguments->range);
    variant->capture_count = capture_count;
    variant->pick_count = pick_count;
    variant->step_count = step_count;
    variant->steps = (Step *)(variant->forms + form_count);
    variant->picks = (Pick *)(variant->steps + step_count);
    bounds_read(L, steps, variant->steps, step_count);
    for (int i = 0; i < arguments->count; i++)
        variant->forms[i] = form_of(L, arguments->first + i, variant, arguments->as_elements);
    read_captures(L, variant, captures, variant->forms + arguments->count);
    lua_setiuservalue(L, -2, CAPTURES);
    for (int i = 0; i < form_count; i++) variant->has_arrays |= variant->forms[i] > COMPLEX;
    for (int i = 0; i < pick_count; i++) {
        lua_geti(L, picks, i + 1);
        variant->picks[i] = (Pick){position_field(L, "source"), position_field(L, "axis")};
        lua_pop(L, 1);
    }
    lua_getfield(L, description, "target");
    lua_setiuservalue(L, -2, TARGET);
    lua_replace(L, description);
    lua_settop(L, description);
}

void variant_open(lua_State *L) { class_register(L, &variant_class); }
