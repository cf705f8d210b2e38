#include "base/types.h"

#include <string.h>

#include "base/object.h"
#include "base/options.h"

const Type basic_types[TYPE_COUNT] = {
#define X(id, name, c_type, kind) {name, sizeof(c_type), kind, TYPE_##id, .lanes = 1},
    NUMERIC_SCALARS(X)
#undef X
        {"bool", 1, KIND_BOOL, TYPE_BOOL, .lanes = 1},
    {"cfloat", 2 * sizeof(float), KIND_FLOAT, TYPE_FLOAT, 2, .is_complex = true},
    {"cdouble", 2 * sizeof(double), KIND_FLOAT, TYPE_DOUBLE, 2, .is_complex = true},
};

#define VECTOR(id, name, c_type, kind, n, slots)                                                   \
    {name #n, sizeof(c_type) * (slots), kind, TYPE_##id, .lanes = (n)},
#define X(...)                                                                                     \
    VECTOR(__VA_ARGS__, 2, 2)                                                                      \
    VECTOR(__VA_ARGS__, 3, 4)                                                                      \
    VECTOR(__VA_ARGS__, 4, 4) VECTOR(__VA_ARGS__, 8, 8) VECTOR(__VA_ARGS__, 16, 16)
static const Type vector_types[] = {NUMERIC_SCALARS(X)};
#undef X

/* Arrays point at their type without counting, so a struct type lives as long as the lua_State.
 * There is one for each distinct layout. Its user value keeps the names alive. */
typedef struct StructType {
    Object object;
    Type type;
    Field fields[];
} StructType;

static const Class struct_class;
static const char names_key;

static const Type *type_test(lua_State *L, int index, bool double_precision) {
    const StructType *declared = object_test(L, index, &struct_class);
    if (declared) return &declared->type;
    if (lua_type(L, index) != LUA_TSTRING) return NULL;
    index = lua_absindex(L, index);
    lua_rawgetp(L, LUA_REGISTRYINDEX, &names_key);
    lua_pushvalue(L, index);
    lua_rawget(L, -2);
    const Type *type = lua_touserdata(L, -1);
    lua_pop(L, 2);
    if (type) return type;
    if (strcmp(lua_tostring(L, index), "real") == 0)
        return &basic_types[double_precision ? TYPE_DOUBLE : TYPE_FLOAT];
    if (strcmp(lua_tostring(L, index), "complex") == 0)
        return &basic_types[double_precision ? TYPE_CDOUBLE : TYPE_CFLOAT];
    return NULL;
}

const Type *type_check(lua_State *L, int index, bool double_precision) {
    const Type *type = type_test(L, index, double_precision);
    if (!type)
        fail_expected(L, index, "a type such as \"float\", \"int4\", \"real\" or a struct type");
    return type;
}

void type_push(lua_State *L, const Type *type) {
    if (type->kind == KIND_STRUCT) lua_rawgetp(L, LUA_REGISTRYINDEX, type);
    else lua_pushstring(L, type->name);
}

/* core.type_info(name): the facts of a built-in type, or nothing. */
static int type_info(lua_State *L) {
    static const char *const kinds[] = {"bool", "signed", "unsigned", "float"};
    const Type *type = type_test(L, 1, false);
    if (!type || type->kind == KIND_STRUCT || strcmp(type->name, lua_tostring(L, 1)) != 0) return 0;
    lua_createtable(L, 0, 5);
    lua_pushstring(L, type->name);
    lua_setfield(L, -2, "name");
    lua_pushstring(L, type->is_complex ? "complex" : kinds[type->kind]);
    lua_setfield(L, -2, "kind");
    lua_pushstring(L, lane_type(type)->name);
    lua_setfield(L, -2, "scalar");
    set_integer_field(L, "size", (int64_t)type->size);
    set_integer_field(L, "lanes", type->lanes);
    return 1;
}

static size_t get_size(lua_State *L, int table, const char *key) {
    lua_getfield(L, table, key);
    size_t value = (size_t)lua_tointeger(L, -1);
    lua_pop(L, 1);
    return value;
}

/* core.struct_type(name, size, fields, is_partial): `fields` lists
 * {name=, type=, offset=, count=, union=}. */
static int new_struct_type(lua_State *L) {
    const char *name = check_string(L, 1, "a struct's name", NULL);
    size_t size = (size_t)check_integer(L, 2, "a struct's size");
    int count = (int)luaL_len(L, 3);
    bool is_partial = lua_toboolean(L, 4);
    StructType *made =
        object_push(L, &struct_class, sizeof *made + (size_t)count * sizeof(Field), 1);
    made->type =
        (Type){name, size, KIND_STRUCT, TYPE_UCHAR, 1, false, count, made->fields, is_partial};
    int self = lua_gettop(L), names = self + 1, entry = self + 2;
    lua_createtable(L, count + 1, 0);
    for (int i = 0; i < count; i++) {
        Field *field = &made->fields[i];
        lua_geti(L, 3, i + 1);
        lua_getfield(L, entry, "name");
        field->name = check_string(L, -1, "a field's name", NULL);
        lua_rawseti(L, names, i + 1);
        lua_getfield(L, entry, "type");
        field->type = type_check(L, -1, false);
        field->offset = get_size(L, entry, "offset");
        field->count = get_size(L, entry, "count");
        field->in_union = get_size(L, entry, "union");
        if (field->offset + field_size(field) > size)
            fail(L, "field %s lies outside %s", field->name, name);
        lua_settop(L, names);
    }
    lua_pushvalue(L, 1);
    lua_rawseti(L, names, count + 1);
    lua_setiuservalue(L, self, 1);
    lua_pushvalue(L, self);
    lua_rawsetp(L, LUA_REGISTRYINDEX, &made->type);
    return 1;
}

static const Type *check_struct(lua_State *L) {
    return &((const StructType *)object_check(L, 1, &struct_class))->type;
}

static int struct_name(lua_State *L) {
    lua_pushstring(L, check_struct(L)->name);
    return 1;
}

static int struct_size(lua_State *L) {
    lua_pushinteger(L, (lua_Integer)check_struct(L)->size);
    return 1;
}

static int struct_fields(lua_State *L) {
    const Type *type = check_struct(L);
    lua_createtable(L, type->field_count, 0);
    for (int i = 0; i < type->field_count; i++) {
        const Field *field = &type->fields[i];
        lua_createtable(L, 0, 4);
        lua_pushstring(L, field->name);
        lua_setfield(L, -2, "name");
        type_push(L, field->type);
        lua_setfield(L, -2, "type");
        set_integer_field(L, "offset", (int64_t)field->offset);
        if (field->count) set_integer_field(L, "count", (int64_t)field->count);
        if (field->in_union) set_integer_field(L, "union", (int64_t)field->in_union);
        lua_rawseti(L, -2, i + 1);
    }
    return 1;
}

/* Every array of the layout shares the type, and it holds no resource: closing changes nothing. */
static int struct_close(lua_State *L) {
    check_struct(L);
    return 0;
}

static const Class struct_class = {
    .name = "clua.struct",
    .methods = (const luaL_Reg[]){{"close", struct_close}, {0}},
    .fields =
        (const luaL_Reg[]){
            {"name", struct_name}, {"size", struct_size}, {"fields", struct_fields}, {0}},
    .metamethods = (const luaL_Reg[]){{"__close", struct_close}, {0}},
    .describe = struct_name,
};

static void add_names(lua_State *L, const Type *types, size_t count) {
    for (size_t i = 0; i < count; i++) {
        lua_pushlightuserdata(L, (void *)&types[i]);
        lua_setfield(L, -2, types[i].name);
    }
}

void types_open(lua_State *L) {
    static const luaL_Reg functions[] = {
        {"type_info", type_info}, {"struct_type", new_struct_type}, {0}};
    luaL_setfuncs(L, functions, 0);
    class_register(L, &struct_class);
    lua_createtable(L, TYPE_BOOL, 0);
    for (int id = 0; id < TYPE_BOOL; id++) {
        lua_pushstring(L, basic_types[id].name);
        lua_rawseti(L, -2, id + 1);
    }
    lua_setfield(L, -2, "scalar_names");
    lua_newtable(L);
    add_names(L, basic_types, TYPE_COUNT);
    add_names(L, vector_types, COUNT_OF(vector_types));
    lua_rawsetp(L, LUA_REGISTRYINDEX, &names_key);
}
