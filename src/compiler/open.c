/* Calling a compiled Lua function: finds the variant for its arguments and upvalues, or has one
 * made.
 */
#include "base/modules.h"
#include "base/options.h"
#include "base/value.h"
#include "compiler/bounds.h"
#include "compiler/variant.h"
#include "graph/node.h"

/* A kernel, or what a ufunc hands its operands to. */
typedef struct Compiled {
    Object object;
    bool is_kernel;
    int arity;
    const char *name;
} Compiled;

enum { SELF = 1, DEFINITION = 1, VARIANTS = 2, NAME = 3, MOST_VARIANTS = 64 };

static const Class compiled_class;

static void push_arguments(lua_State *L, int last) {
    luaL_checkstack(L, last + LUA_MINSTACK, NULL);
    for (int i = SELF + 1; i <= last; i++) lua_pushvalue(L, i);
}

/* Puts the variant on top first in the list below it, in place of the one at `position`. */
static void move_to_front(lua_State *L, int variants, lua_Integer position) {
    for (; position > 1; position--) {
        lua_rawgeti(L, variants, position - 1);
        lua_rawseti(L, variants, position);
    }
    lua_pushvalue(L, variants + 1);
    lua_rawseti(L, variants, 1);
}

/* Pushes the list of variants, the one that fits, and what variant_admits does. */
static void push_variant(lua_State *L, const Compiled *compiled, const Arguments *arguments) {
    int variants = lua_gettop(L) + 1;
    lua_getiuservalue(L, SELF, VARIANTS);
    lua_Integer position = 1;
    for (; lua_rawgeti(L, variants, position) != LUA_TNIL; position++, lua_pop(L, 1)) {
        if (!variant_admits(L, arguments)) continue;
        if (position > 1) move_to_front(L, variants, position);
        return;
    }
    lua_settop(L, variants);
    lua_getiuservalue(L, SELF, DEFINITION);
    push_arguments(L, variants - 1);
    module_call(L, compiled->is_kernel ? "clua.compiler.kernel" : "clua.compiler.ufunc", "variant",
                variants - 1, 1);
    variant_create(L, arguments);
    if (!variant_admits(L, arguments))
        fail(L, "an upvalue of %s changes each time that it is read", compiled->name);
    move_to_front(L, variants, min64(position, MOST_VARIANTS));
}

static bool has_lists(lua_State *L, const Arguments *arguments) {
    for (int i = arguments->first; i < arguments->first + arguments->count; i++)
        if (lua_istable(L, i) && !value_is_complex(L, i)) return true;
    return false;
}

static void dispatch(lua_State *L, const char *method) {
    const Compiled *compiled = object_check(L, SELF, &compiled_class);
    int top = lua_gettop(L), first = compiled->is_kernel ? SELF + 2 : SELF + 1;
    Arguments arguments = {.first = first,
                           .count = top - first + 1,
                           .range = compiled->is_kernel ? SELF + 1 : 0,
                           .as_elements = !compiled->is_kernel};
    if (arguments.count != compiled->arity)
        fail(L, "kernel '%s' takes a range and %d argument%s, got %s%d", compiled->name,
             compiled->arity, compiled->arity == 1 ? "" : "s", top > SELF ? "a range and " : "",
             top > SELF ? arguments.count : 0);
    if (has_lists(L, &arguments)) {
        module_call(L, "clua.compiler.kernel", "launch_with_tables", top, 1);
        return;
    }
    push_variant(L, compiled, &arguments);
    variant_call(L, top + 2, &arguments, method);
}

static int call(lua_State *L) {
    bool is_kernel = ((const Compiled *)object_check(L, SELF, &compiled_class))->is_kernel;
    dispatch(L, NULL);
    return !is_kernel;
}

static int enqueue(lua_State *L) {
    dispatch(L, "enqueue");
    return 1;
}

static int get_name(lua_State *L) {
    lua_getiuservalue(L, SELF, NAME);
    return 1;
}

static int describe(lua_State *L) {
    lua_pushfstring(L, "clua.lua_kernel: %s", ((const Compiled *)lua_touserdata(L, SELF))->name);
    return 1;
}

static const Class compiled_class = {
    .name = "clua.lua_kernel",
    .methods = (const luaL_Reg[]){{"enqueue", enqueue}, {0}},
    .fields = (const luaL_Reg[]){{"name", get_name}, {0}},
    .metamethods = (const luaL_Reg[]){{"__call", call}, {0}},
    .describe = describe,
};

/* core.compiled("kernel" or "ufunc", name, arity, definition) */
static int new_compiled(lua_State *L) {
    bool is_kernel = luaL_checkoption(L, 1, NULL, (const char *const[]){"ufunc", "kernel", NULL});
    lua_settop(L, 4);
    Compiled *compiled = object_push(L, &compiled_class, sizeof *compiled, 3);
    compiled->is_kernel = is_kernel;
    compiled->name = check_string(L, 2, "a name", NULL);
    compiled->arity = (int)check_integer(L, 3, "the arity");
    lua_pushvalue(L, 2);
    lua_setiuservalue(L, -2, NAME);
    lua_pushvalue(L, 4);
    lua_setiuservalue(L, -2, DEFINITION);
    lua_newtable(L);
    lua_setiuservalue(L, -2, VARIANTS);
    return 1;
}

static int get_definition(lua_State *L) {
    object_check(L, SELF, &compiled_class);
    lua_getiuservalue(L, SELF, DEFINITION);
    return 1;
}

static int test_narrow(lua_State *L) {
    lua_settop(L, 1);
    lua_pushboolean(L, is_narrow(L, 1));
    return 1;
}

void open_compiler(lua_State *L) {
    static const luaL_Reg functions[] = {{"compiled", new_compiled},
                                         {"compiled_definition", get_definition},
                                         {"is_narrow", test_narrow},
                                         {0}};
    class_register(L, &compiled_class);
    variant_open(L);
    bounds_open(L);
    luaL_setfuncs(L, functions, 0);
    lua_pushinteger(L, NARROW_LIMIT);
    lua_setfield(L, -2, "narrow_limit");
    lua_pushinteger(L, MAX_OPERANDS);
    lua_setfield(L, -2, "most_operands");
}
