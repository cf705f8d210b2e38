/* Applying an operator: checks types and shapes now, and builds a node to compute later. */
#include <string.h>

#include "base/modules.h"
#include "base/options.h"
#include "graph/members.h"
#include "graph/operands.h"
#include "graph/plan.h"
#include "graph/unread.h"
#include "runtime/faults.h"

/* User values: the definition, its rules by the classes of their operands, its name, and for one
 * made from a Lua function the callable that applies it. */
typedef struct Ufunc {
    Object object;
    int arity;
    bool delegates;
    Relation relation;
    const char *name;
} Ufunc;

enum { DEFINITION = 1, RULES = 2, NAME = 3, DELEGATE = 4 };

/* The user value of a rule that takes a site. */
enum { FAULT_MESSAGE = 1 };

typedef struct Call {
    Operands operands;
    const Rule *rule;
    int32_t site;
    Layout shape;
} Call;

static const Class ufunc_class;
const Class rule_class = {.name = "clua.rule"};

static void push_new_rule(lua_State *L, int self, const Operands *operands) {
    lua_getiuservalue(L, self, DEFINITION);
    lua_createtable(L, operands->count, 0);
    for (int i = 0; i < operands->count; i++) {
        lua_pushstring(L, class_name(operands->classes[i]));
        lua_rawseti(L, -2, i + 1);
    }
    context_push(L, operands->context);
    module_call(L, "clua.codegen.rules", "resolve", 3, 1);
    const Rule *rule = object_check(L, -1, &rule_class);
    if (rule->operand_count != operands->count + rule->takes_site)
        fail(L, "the rule of %s has another arity", operands->name);
}

static void find_rule(lua_State *L, int self, Call *call) {
    const Operands *operands = &call->operands;
    const Context *context = operands->context;
    lua_Integer key = context->double_precision << 1 | context->traits.has_double;
    for (int i = 0; i < operands->count; i++) key = key << CLASS_BITS | operands->classes[i];
    lua_getiuservalue(L, self, RULES);
    if (lua_rawgeti(L, -1, key) == LUA_TNIL) {
        lua_pop(L, 1);
        push_new_rule(L, self, operands);
        lua_pushvalue(L, -1);
        lua_rawseti(L, -3, key);
    }
    call->rule = lua_touserdata(L, -1); /* rules live as long as the state */
    if (call->rule->takes_site) {
        push_user_location(L);
        lua_getiuservalue(L, -2, FAULT_MESSAGE);
        call->site = faults_site(L);
    }
    lua_pop(L, 2);
}

/* Code that indexes an array itself needs it dense, so any other view is copied. */
static void gather_densely(lua_State *L, Call *call) {
    Operands *operands = &call->operands;
    for (int i = 0; i < operands->count; i++) {
        if (!call->rule->gathers[i]) continue;
        const Array *array = array_check(L, operands->first + i);
        if (layout_is_dense(&array->layout)) continue;
        operands->arrays[i] = array_push_copy(L, array);
        lua_replace(L, operands->first + i);
    }
}

static void find_shape(lua_State *L, Call *call) {
    call->shape.rank = 0;
    for (int i = 0; i < call->operands.count; i++) {
        const Array *array = call->operands.arrays[i];
        if (array && !call->rule->gathers[i] && !layout_unite(&call->shape, &array->layout))
            fail(L, "%s: shapes %s and %s do not broadcast", call->operands.name,
                 layout_describe(L, &call->shape), layout_describe(L, &array->layout));
    }
    layout_check_size(L, &call->shape);
}

/* The bytes of blocks that no array shows any more, and that only this expression keeps. */
static size_t retained_bytes(const Node *node) {
    if (node->kind == NODE_LEAF)
        return node->listed_at ? 0 : node->block->size / (size_t)node->block->references;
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
        Weight total = {.operations = 1, .inputs = call->rule->takes_site};
        const Array *heaviest = NULL;
        for (int i = 0; i < call->operands.count; i++) {
            const Array *array = call->operands.arrays[i];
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

static void delegate(lua_State *L, int self, const Operands *operands) {
    luaL_checkstack(L, MAX_OPERANDS + 1, NULL);
    lua_getiuservalue(L, self, DELEGATE);
    for (int i = 0; i < operands->count; i++) lua_pushvalue(L, operands->first + i);
    lua_call(L, operands->count, 1);
}

static void attach_operands(lua_State *L, const Call *call, Node *node) {
    const Operands *operands = &call->operands;
    const Rule *rule = call->rule;
    for (int i = 0; i < rule->operand_count; i++) {
        Node **operand = &node->operands[i];
        if (i == operands->count) {
            *operand = node_create(L, NODE_SCALAR, rule->operands[i]);
            memcpy((*operand)->value, &call->site, sizeof call->site);
        } else if (operands->arrays[i]) {
            node_from_array(L, operands->arrays[i], layout_size(&call->shape), operand);
        } else {
            node_from_value(L, operands->first + i, rule->operands[i], operand);
        }
        node->weight.operations += (*operand)->weight.operations;
        node->weight.inputs += (*operand)->weight.inputs;
        node->may_fault |= (*operand)->may_fault;
    }
}

static bool reads_exposed_memory(const Operands *operands) {
    for (int i = 0; i < operands->count; i++)
        if (operands->arrays[i] && storage_is_exposed(operands->arrays[i]->storage)) return true;
    return false;
}

static void apply(lua_State *L, int self, int first) {
    const Ufunc *ufunc = object_check(L, self, &ufunc_class);
    Call call = {.operands = {.name = ufunc->name, .first = first, .count = ufunc->arity}};
    operands_classify(L, &call.operands, !ufunc->delegates);
    if (ufunc->delegates) {
        delegate(L, self, &call.operands);
        return;
    }
    if (ufunc->relation != NO_RELATION)
        operands_adapt_threshold(L, &call.operands, ufunc->relation);
    find_rule(L, self, &call);
    gather_densely(L, &call);
    find_shape(L, &call);
    lighten_operands(L, &call, layout_size(&call.shape));

    Context *context = call.operands.context;
    const Array *result =
        array_push_unbacked(L, &array_class, context, call.rule->result, &call.shape);
    Node *node = result->storage->pending = node_create(L, NODE_OPERATION, result->type);
    node->rule = call.rule;
    node->layout = result->layout;
    node->may_fault = call.rule->may_fault;
    attach_operands(L, &call, node);
    unread_note(L);
    bool raises_at_once = node->may_fault && context->state->checked;
    if (context->state->eager || raises_at_once || reads_exposed_memory(&call.operands))
        storage_compute(L, result->storage);
    else if (node->may_fault) unread_note_fallible(L);
    if (raises_at_once) faults_raise(L, context);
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
    object_drop(L);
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
    ufunc->relation = NO_RELATION;
    if (option_push(L, 3, "relation")) {
        ufunc->relation = (Relation)luaL_checkoption(L, -1, NULL, relation_symbols);
        lua_pop(L, 1);
    }
    lua_pushvalue(L, 1);
    lua_setiuservalue(L, 5, NAME);
    lua_pushvalue(L, 3);
    lua_setiuservalue(L, 5, DEFINITION);
    lua_newtable(L);
    lua_setiuservalue(L, 5, RULES);
    return 1;
}

/* core.rule(id, result, operands, gathers, may_fault, fault_message) */
static int new_rule(lua_State *L) {
    lua_settop(L, 6);
    Rule *rule = object_push(L, &rule_class, sizeof *rule, 1);
    rule->may_fault = lua_toboolean(L, 5);
    rule->takes_site = !lua_isnil(L, 6);
    lua_pushvalue(L, 6);
    lua_setiuservalue(L, -2, FAULT_MESSAGE);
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
