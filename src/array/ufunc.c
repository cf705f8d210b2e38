/* Applying an operator: checks types and shapes now, and builds a node to compute later. */
#include <string.h>

#include "array/members.h"
#include "array/node.h"
#include "array/plan.h"
#include "array/table.h"
#include "core/modules.h"
#include "core/options.h"
#include "core/value.h"

/* User values: the definition, its rules by the classes of their operands, its name, and for one
 * made from a Lua function the callable that applies it. */
typedef struct Ufunc {
    Object object;
    int arity;
    bool delegates;
    const char *name;
} Ufunc;

enum { DEFINITION = 1, RULES = 2, NAME = 3, DELEGATE = 4 };

/* The class of an array is its TypeId. Lua's values come after those. */
enum {
    LUA_INTEGER_CLASS = TYPE_COUNT,
    LUA_FLOAT_CLASS,
    LUA_BOOLEAN_CLASS,
    LUA_COMPLEX_CLASS,
    CLASS_BITS = 5
};
static const char *const lua_class_names[] = {"lua integer", "lua float", "lua boolean",
                                              "lua complex"};

typedef struct Call {
    const Ufunc *ufunc;
    int self, first; /* stack indices */
    Context *context;
    const Array *arrays[MAX_OPERANDS];
    int classes[MAX_OPERANDS];
    const Rule *rule;
    Layout shape;
} Call;

static const Class ufunc_class;
const Class rule_class = {.name = "clua.rule"};

static void take_array(lua_State *L, Call *call, int operand) {
    const Array *array = call->arrays[operand] = array_check(L, call->first + operand);
    if (!type_is_basic(array->type))
        fail(L, "%s works on scalars and complex numbers, got an array of %s: use :view(type)",
             call->ufunc->name, array->type->name);
    if (call->context && call->context != array_context(array))
        fail(L, "%s got arrays of different contexts", call->ufunc->name);
    call->context = array_context(array);
    call->classes[operand] = (int)type_id(array->type);
}

/* A table's floats take the precision of the array beside them, as a Lua number would. */
static void upload_tables(lua_State *L, Call *call) {
    const Type *real = &basic_types[call->context->double_precision ? TYPE_DOUBLE : TYPE_FLOAT];
    bool beside_floats = false;
    for (int i = 0; i < call->ufunc->arity; i++) {
        if (!call->arrays[i] || call->arrays[i]->type->kind != KIND_FLOAT) continue;
        real = lane_type(call->arrays[i]->type);
        beside_floats = true;
    }
    for (int i = 0; i < call->ufunc->arity; i++) {
        if (call->classes[i] >= 0) continue;
        const Type *type = table_infer_type(L, call->first + i, real);
        array_push_from_table(L, call->first + i, call->context,
                              beside_floats && type_is_integer(type) ? real : type);
        lua_replace(L, call->first + i);
        take_array(L, call, i);
    }
}

static void classify_operands(lua_State *L, Call *call) {
    bool has_tables = false;
    for (int i = 0; i < call->ufunc->arity; i++) {
        int index = call->first + i;
        switch (lua_type(L, index)) {
        case LUA_TUSERDATA: take_array(L, call, i); break;
        case LUA_TNUMBER:
            call->classes[i] = lua_isinteger(L, index) ? LUA_INTEGER_CLASS : LUA_FLOAT_CLASS;
            break;
        case LUA_TBOOLEAN: call->classes[i] = LUA_BOOLEAN_CLASS; break;
        case LUA_TTABLE:
            call->classes[i] = value_is_complex(L, index) ? LUA_COMPLEX_CLASS : -1;
            has_tables = true;
            break;
        default:
            fail(L, "operand %d of %s: expected an array, a number or a table, got %s", i + 1,
                 call->ufunc->name, describe_value(L, index));
        }
    }
    if (!call->context) call->context = context_push_default(L);
    if (has_tables) upload_tables(L, call);
}

static void find_rule(lua_State *L, Call *call) {
    int arity = call->ufunc->arity;
    lua_Integer key = call->context->double_precision;
    for (int i = 0; i < arity; i++) key = key << CLASS_BITS | call->classes[i];
    lua_getiuservalue(L, call->self, RULES);
    if (lua_rawgeti(L, -1, key) == LUA_TNIL) {
        lua_pop(L, 1);
        lua_getiuservalue(L, call->self, DEFINITION);
        lua_createtable(L, arity, 0);
        for (int i = 0; i < arity; i++) {
            int id = call->classes[i];
            lua_pushstring(L, id < TYPE_COUNT ? basic_types[id].name
                                              : lua_class_names[id - TYPE_COUNT]);
            lua_rawseti(L, -2, i + 1);
        }
        lua_pushstring(L, call->context->double_precision ? "double" : "float");
        module_call(L, "clua.codegen.rules", "resolve", 3, 1);
        if (((const Rule *)object_check(L, -1, &rule_class))->operand_count != arity)
            fail(L, "the rule of %s has another arity", call->ufunc->name);
        lua_pushvalue(L, -1);
        lua_rawseti(L, -3, key);
    }
    call->rule = lua_touserdata(L, -1); /* rules live as long as the state */
    lua_pop(L, 2);
}

/* Code that indexes an array itself needs it dense, so any other view is copied. */
static void gather_densely(lua_State *L, Call *call) {
    for (int i = 0; i < call->ufunc->arity; i++) {
        if (!call->rule->gathers[i]) continue;
        const Array *array = array_check(L, call->first + i);
        if (layout_is_dense(&array->layout)) continue;
        call->arrays[i] = array_push_copy(L, array);
        lua_replace(L, call->first + i);
    }
}

static void find_shape(lua_State *L, Call *call) {
    call->shape.rank = 0;
    for (int i = 0; i < call->ufunc->arity; i++) {
        const Array *array = call->arrays[i];
        if (array && !call->rule->gathers[i] && !layout_unite(&call->shape, &array->layout))
            fail(L, "%s: shapes %s and %s do not broadcast", call->ufunc->name,
                 layout_describe(L, &call->shape), layout_describe(L, &array->layout));
    }
    layout_check_size(L, &call->shape);
}

/* The bytes of blocks that no array shows any more, and that only this expression keeps. */
static size_t retained_bytes(const Node *node) {
    if (node->kind == NODE_LEAF)
        return node->source ? 0 : node->block->size / (size_t)node->block->references;
    size_t bytes = 0;
    for (int i = 0; i < MAX_OPERANDS && node->operands[i]; i++)
        bytes += retained_bytes(node->operands[i]);
    return bytes;
}

static bool retains_too_much(const Array *array) {
    size_t size = array->storage->size;
    return size >= MIB &&
           retained_bytes(array->storage->pending) >
               max_size(2 * size, min_size(256 * MIB, array_context(array)->pool.limit / 8));
}

/* Computes operands, heaviest first, until the new expression fits one kernel. */
static void lighten_operands(lua_State *L, const Call *call, int64_t size) {
    for (;;) {
        Weight total = {.operations = 1};
        const Array *heaviest = NULL;
        for (int i = 0; i < call->ufunc->arity; i++) {
            const Array *array = call->arrays[i];
            if (array && array->storage->pending &&
                (call->rule->gathers[i] || !node_fusable(array, size) || retains_too_much(array)))
                storage_compute(L, array->storage);
            const Node *node = array ? array->storage->pending : NULL;
            total.operations += node ? node->weight.operations : 0;
            total.inputs += node ? node->weight.inputs : 1;
            if (node && (!heaviest || !heaviest->storage->pending ||
                         node->weight.operations > heaviest->storage->pending->weight.operations))
                heaviest = array;
        }
        if (!heaviest || plan_can_hold(total, call->shape.rank)) return;
        storage_read(L, heaviest->storage);
    }
}

static void delegate(lua_State *L, const Call *call) {
    luaL_checkstack(L, MAX_OPERANDS + 1, NULL);
    lua_getiuservalue(L, call->self, DELEGATE);
    for (int i = 0; i < call->ufunc->arity; i++) lua_pushvalue(L, call->first + i);
    lua_call(L, call->ufunc->arity, 1);
}

static void apply(lua_State *L, int self, int first) {
    Call call = {.ufunc = object_check(L, self, &ufunc_class), .self = self, .first = first};
    classify_operands(L, &call);
    if (call.ufunc->delegates) {
        delegate(L, &call);
        return;
    }
    find_rule(L, &call);
    gather_densely(L, &call);
    find_shape(L, &call);
    int64_t size = layout_size(&call.shape);
    lighten_operands(L, &call, size);

    const Array *result =
        array_push_unbacked(L, &array_class, call.context, call.rule->result, &call.shape);
    Node *node = result->storage->pending = node_create(L, NODE_OPERATION, result->type);
    node->rule = call.rule;
    node->layout = result->layout;
    bool at_once = call.context->state->eager;
    for (int i = 0; i < call.ufunc->arity; i++) {
        if (call.arrays[i]) node_from_array(L, call.arrays[i], size, &node->operands[i]);
        else node_from_value(L, first + i, call.rule->operands[i], &node->operands[i]);
        node->weight.operations += node->operands[i]->weight.operations;
        node->weight.inputs += node->operands[i]->weight.inputs;
        at_once |= call.arrays[i] && call.arrays[i]->storage->exposed;
    }
    if (at_once) storage_compute(L, result->storage);
}

static int call_ufunc(lua_State *L) {
    const Ufunc *ufunc = object_check(L, 1, &ufunc_class);
    int given = lua_gettop(L) - 1, options = ufunc->arity + 2;
    if (given < ufunc->arity || given > ufunc->arity + 1 ||
        (given > ufunc->arity && !lua_isnil(L, options) && !lua_istable(L, options)))
        fail(L, "%s takes %d operand%s and a table of options, got %d arguments", ufunc->name,
             ufunc->arity, ufunc->arity == 1 ? "" : "s", given);
    lua_settop(L, options);
    options_check(L, options, (const char *const[]){"out", NULL});
    if (!option_push(L, options, "out")) {
        apply(L, 1, 2);
        return 1;
    }
    const Array *out = array_check(L, options + 1);
    apply(L, 1, 2);
    assign_value(L, out, lua_gettop(L));
    array_drop(L);
    lua_settop(L, options + 1);
    return 1;
}

static int apply_upvalue(lua_State *L) {
    lua_settop(L, 2); /* Lua passes the operand of a unary operator twice */
    apply(L, lua_upvalueindex(1), 1);
    return 1;
}

/* core.metamethod(ufunc) */
static int metamethod(lua_State *L) {
    if (((const Ufunc *)object_check(L, 1, &ufunc_class))->arity > 2)
        fail(L, "an operator has one or two operands");
    lua_settop(L, 1);
    lua_pushcclosure(L, apply_upvalue, 1);
    return 1;
}

/* core.ufunc(name, arity, definition [, delegate]) */
static int new_ufunc(lua_State *L) {
    const char *name = check_string(L, 1, "a name", NULL);
    int64_t arity = check_integer(L, 2, "the arity");
    if (arity < 1 || arity > MAX_OPERANDS)
        fail(L, "a ufunc takes 1 to %d operands, and %s takes %lld", MAX_OPERANDS, name,
             (long long)arity);
    lua_settop(L, 4);
    Ufunc *ufunc = object_push(L, &ufunc_class, sizeof *ufunc, 4);
    ufunc->delegates = !lua_isnil(L, 4);
    lua_pushvalue(L, 4);
    lua_setiuservalue(L, 5, DELEGATE);
    ufunc->arity = (int)arity;
    ufunc->name = name;
    lua_pushvalue(L, 1);
    lua_setiuservalue(L, 5, NAME);
    lua_pushvalue(L, 3);
    lua_setiuservalue(L, 5, DEFINITION);
    lua_newtable(L);
    lua_setiuservalue(L, 5, RULES);
    return 1;
}

/* core.rule(id, result, operands, gathers) */
static int new_rule(lua_State *L) {
    lua_settop(L, 4);
    Rule *rule = object_push(L, &rule_class, sizeof *rule, 0);
    rule->id = (int)check_integer(L, 1, "a rule's id");
    rule->result = type_check(L, 2, false);
    rule->operand_count = (int)min64(luaL_len(L, 3), MAX_OPERANDS);
    bool basic = type_is_basic(rule->result);
    for (int i = 0; i < rule->operand_count; i++) {
        lua_geti(L, 3, i + 1);
        rule->operands[i] = type_check(L, -1, false);
        basic &= type_is_basic(rule->operands[i]);
        rule->gathers[i] = lua_geti(L, 4, i + 1) != LUA_TNIL;
        lua_pop(L, 2);
    }
    if (!basic) fail(L, "array operations work on scalars and complex numbers");
    return 1;
}

static int ufunc_name(lua_State *L) {
    lua_getiuservalue(L, 1, NAME);
    return 1;
}

static int ufunc_definition(lua_State *L) {
    object_check(L, 1, &ufunc_class);
    lua_getiuservalue(L, 1, DEFINITION);
    return 1;
}

static int describe_ufunc(lua_State *L) {
    lua_pushfstring(L, "clua.ufunc: %s", ((const Ufunc *)lua_touserdata(L, 1))->name);
    return 1;
}

static const Class ufunc_class = {
    .name = "clua.ufunc",
    .fields = (const luaL_Reg[]){{"name", ufunc_name}, {0}},
    .metamethods = (const luaL_Reg[]){{"__call", call_ufunc}, {0}},
    .describe = describe_ufunc,
};

void ufunc_open(lua_State *L) {
    static const luaL_Reg functions[] = {{"ufunc", new_ufunc},
                                         {"definition_of", ufunc_definition},
                                         {"rule", new_rule},
                                         {"metamethod", metamethod},
                                         {0}};
    class_register(L, &ufunc_class);
    class_register(L, &rule_class);
    luaL_setfuncs(L, functions, 0);
}
