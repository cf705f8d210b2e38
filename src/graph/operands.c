#include "graph/operands.h"

#include "base/value.h"
#include "graph/table.h"

enum { NOT_UPLOADED = -1 };

const char *class_name(int id) {
    static const char *const names[] = {"lua integer",    "lua wide integer", "lua float",
                                        "lua wide float", "lua float table",  "lua boolean",
                                        "lua complex",    "lua always",       "lua never"};
    return id < TYPE_COUNT ? basic_types[id].name : names[id - TYPE_COUNT];
}

static void take_array(lua_State *L, Operands *operands, int position) {
    const Array *array = operands->arrays[position] = array_check(L, operands->first + position);
    if (!type_is_basic(array->type))
        fail(L, "%s works on scalars and complex numbers, got an array of %s: use :view(type)",
             operands->name, array->type->name);
    if (operands->context && operands->context != array_context(array))
        fail(L, "%s got arrays of different contexts", operands->name);
    operands->context = array_context(array);
    operands->classes[position] = (int)type_id(array->type);
}

/* A table's floats take the precision of the float array beside them, as a Lua number would. So do
 * its integers, if that rounds none of them. */
static void upload_tables(lua_State *L, Operands *operands, bool widens_tables) {
    Context *context = operands->context;
    const Type *real = &basic_types[context->double_precision ? TYPE_DOUBLE : TYPE_FLOAT];
    bool beside_floats = false, beside_integers = false;
    for (int i = 0; i < operands->count; i++) {
        const Array *array = operands->arrays[i];
        beside_integers |= array && type_is_integer(array->type);
        if (!array || array->type->kind != KIND_FLOAT) continue;
        real = lane_type(array->type);
        beside_floats = true;
    }
    bool widens = widens_tables && beside_integers && !beside_floats && context->traits.has_double;
    for (int i = 0; i < operands->count; i++) {
        if (operands->classes[i] != NOT_UPLOADED) continue;
        int index = operands->first + i;
        const Type *type = table_infer_type(L, index, real);
        bool is_widened = widens && type == real;
        if (is_widened) type = &basic_types[TYPE_DOUBLE];
        else if (beside_floats && type_is_integer(type) && table_fits_exactly(L, index, real))
            type = real;
        array_push_from_table(L, index, context, type);
        lua_replace(L, index);
        take_array(L, operands, i);
        if (is_widened) operands->classes[i] = CLASS_FLOAT_TABLE;
    }
}

static int class_of_number(lua_State *L, int index, const Context *context) {
    if (lua_isinteger(L, index))
        return integer_fits_float(lua_tointeger(L, index), FLT_MANT_DIG) ? CLASS_INTEGER
                                                                         : CLASS_WIDE_INTEGER;
    double number = lua_tonumber(L, index);
    bool is_wide = !context->traits.has_double && fabs(number) > 0x1p24 && (float)number != number;
    return is_wide ? CLASS_WIDE_FLOAT : CLASS_FLOAT;
}

void operands_classify(lua_State *L, Operands *operands, bool widens_tables) {
    for (int i = 0; i < operands->count; i++)
        if (lua_type(L, operands->first + i) == LUA_TUSERDATA) take_array(L, operands, i);
    if (!operands->context) operands->context = context_push_default(L);
    bool has_tables = false;
    for (int i = 0; i < operands->count; i++) {
        int index = operands->first + i, *class = &operands->classes[i];
        switch (lua_type(L, index)) {
        case LUA_TUSERDATA: break;
        case LUA_TNUMBER: *class = class_of_number(L, index, operands->context); break;
        case LUA_TBOOLEAN: *class = CLASS_BOOLEAN; break;
        case LUA_TTABLE:
            *class = value_is_complex(L, index) ? CLASS_COMPLEX : NOT_UPLOADED;
            has_tables = true;
            break;
        default:
            fail(L, "operand %d of %s: expected an array, a number or a table, got %s", i + 1,
                 operands->name, describe_value(L, index));
        }
    }
    if (has_tables) upload_tables(L, operands, widens_tables);
}

/* Half is computed as float, and a bool as a byte. */
static const Type *type_compared_in(const Type *type) {
    if (type->scalar == TYPE_HALF) return &basic_types[TYPE_FLOAT];
    return type->kind == KIND_BOOL ? &basic_types[TYPE_UCHAR] : type;
}

void operands_adapt_threshold(lua_State *L, Operands *operands, Relation relation) {
    int side = operands->arrays[0] ? 1 : 0, index = operands->first + side;
    const Array *array = operands->arrays[1 - side];
    if (!array || lua_type(L, index) != LUA_TNUMBER) return;
    const Type *type = type_compared_in(array->type);
    Outcome outcome = threshold_adapt(L, index, side == 1 ? relation : relation_reversed(relation),
                                      lane_type(type), operands->context->traits.has_subnormals);
    if (outcome == OUTCOME_DEPENDS) {
        operands->classes[side] = (int)type_id(type);
        return;
    }
    operands->classes[side] = outcome == OUTCOME_ALWAYS ? CLASS_ALWAYS : CLASS_NEVER;
    lua_pushboolean(L, outcome == OUTCOME_ALWAYS);
    lua_replace(L, index);
}
