#include "base/value.h"

#include "base/options.h"

static const char complex_key;

static const char *refuse(lua_State *L, int index, const char *expected, const Type *type) {
    return lua_pushfstring(L, "expected %s for %s, got %s", expected, type->name,
                           describe_value(L, index));
}

static const char *refuse_number(lua_State *L, int index, const Type *type) {
    const char *number = describe_value(L, index);
    if (type->kind == KIND_FLOAT)
        return lua_pushfstring(L, "%s does not fit %s (up to %s)", number, type->name,
                               type->scalar == TYPE_HALF ? "65504" : "3.4e38");
    if (type->scalar == TYPE_ULONG)
        return lua_pushfstring(L, "%s does not fit ulong (whole numbers from 0 to 2^64 - 1)",
                               number);
    bool is_signed = type->kind == KIND_SIGNED;
    lua_Integer largest = (lua_Integer)(UINT64_MAX >> (64 - 8 * type->size + is_signed));
    return lua_pushfstring(L, "%s does not fit %s (whole numbers from %I to %I)", number,
                           type->name, is_signed ? -largest - 1 : 0, largest);
}

/* What the inline path of value_store leaves: booleans, the upper half of ulong, and refusals. */
static const char *store_rare_scalar(lua_State *L, int index, const Type *type, void *target) {
    if (type->kind == KIND_BOOL) {
        if (!lua_isboolean(L, index)) return refuse(L, index, "true or false", type);
        STORE(uint8_t, target, lua_toboolean(L, index));
        return NULL;
    }
    if (lua_type(L, index) != LUA_TNUMBER) return refuse(L, index, "a number", type);
    double number = lua_tonumber(L, index);
    if (type->scalar != TYPE_ULONG || !(number >= 0x1p63 && number < 0x1p64))
        return refuse_number(L, index, type);
    STORE(uint64_t, target, number);
    return NULL;
}

/* Converts and pops the value on top. */
static const char *store_top(lua_State *L, const Type *type, void *target) {
    const char *problem = value_store(L, lua_gettop(L), type, target);
    if (!problem) lua_pop(L, 1);
    return problem;
}

static const char *store_list(lua_State *L, int index, const Type *item, size_t count,
                              char *target) {
    if (!lua_istable(L, index))
        return lua_pushfstring(L, "expected a list of %I %s values, got %s", (lua_Integer)count,
                               item->name, describe_value(L, index));
    if (lua_rawlen(L, index) != count)
        return lua_pushfstring(L, "expected a list of %I %s values, got one of %I",
                               (lua_Integer)count, item->name, (lua_Integer)lua_rawlen(L, index));
    if (list_find_stray_key(L, index, (lua_Integer)count))
        return lua_pushfstring(L, "expected a list of %I %s values, but it has the key %s",
                               (lua_Integer)count, item->name, describe_value(L, -2));
    for (size_t i = 0; i < count; i++) {
        lua_rawgeti(L, index, (lua_Integer)i + 1);
        const char *problem = store_top(L, item, target + i * item->size);
        if (problem) return problem;
    }
    return NULL;
}

static const char *store_complex(lua_State *L, int index, const Type *type, char *target) {
    const Type *part = lane_type(type);
    if (lua_type(L, index) == LUA_TNUMBER) return value_store(L, index, part, target);
    if (!lua_istable(L, index)) return refuse(L, index, "a number or {re, im}", type);
    if (!option_push(L, index, "re")) return store_list(L, index, part, 2, target);
    const char *problem = store_top(L, part, target);
    if (problem) return problem;
    if (!option_push(L, index, "im"))
        return lua_pushliteral(L, "a complex number with re needs im");
    return store_top(L, part, target + part->size);
}

static bool names_a_field(lua_State *L, int key, const Type *type) {
    for (int i = 0; i < type->field_count && lua_type(L, key) == LUA_TSTRING; i++)
        if (strcmp(type->fields[i].name, lua_tostring(L, key)) == 0) return true;
    return false;
}

static const char *store_struct(lua_State *L, int index, const Type *type, char *target) {
    if (!lua_istable(L, index)) return refuse(L, index, "a table of fields", type);
    for (lua_pushnil(L); lua_next(L, index); lua_pop(L, 1))
        if (!names_a_field(L, -2, type))
            return lua_pushfstring(L, "%s has no field %s", type->name, describe_value(L, -2));
    for (const Field *field = type->fields; field < type->fields + type->field_count; field++) {
        if (!option_push(L, index, field->name))
            return lua_pushfstring(L, "field %s of %s is missing", field->name, type->name);
        int value = lua_gettop(L);
        char *place = target + field->offset;
        const char *problem = field->count ? store_list(L, value, field->type, field->count, place)
                                           : value_store(L, value, field->type, place);
        if (problem) return lua_pushfstring(L, "field %s: %s", field->name, problem);
        lua_pop(L, 1);
    }
    return NULL;
}

const char *value_store_any(lua_State *L, int index, const Type *type, void *target) {
    index = lua_absindex(L, index);
    luaL_checkstack(L, 8, NULL);
    memset(target, 0, type->size);
    if (type->kind == KIND_STRUCT) return store_struct(L, index, type, target);
    if (type->is_complex) return store_complex(L, index, type, target);
    if (type->lanes > 1) return store_list(L, index, lane_type(type), (size_t)type->lanes, target);
    return store_rare_scalar(L, index, type, target);
}

void *value_check(lua_State *L, int index, const Type *type, char small[LARGEST_ELEMENT]) {
    void *bytes = type->size <= LARGEST_ELEMENT ? small : push_scratch(L, type->size);
    if (value_store(L, index, type, bytes)) fail_with_top(L);
    return bytes;
}

static void push_list(lua_State *L, const Type *item, size_t count, const char *source) {
    lua_createtable(L, (int)count, 0);
    for (size_t i = 0; i < count; i++) {
        value_push(L, item, source + i * item->size);
        lua_rawseti(L, -2, (lua_Integer)i + 1);
    }
}

void value_push_any(lua_State *L, const Type *type, const void *source) {
    if (type->kind == KIND_BOOL) {
        lua_pushboolean(L, LOAD(uint8_t, source));
        return;
    }
    luaL_checkstack(L, 4, NULL);
    if (type->kind != KIND_STRUCT) {
        push_list(L, lane_type(type), (size_t)type->lanes, source);
        if (!type->is_complex) return;
        lua_rawgetp(L, LUA_REGISTRYINDEX, &complex_key);
        lua_setmetatable(L, -2);
        return;
    }
    lua_createtable(L, 0, type->field_count);
    for (const Field *field = type->fields; field < type->fields + type->field_count; field++) {
        const char *place = (const char *)source + field->offset;
        if (field->count) push_list(L, field->type, field->count, place);
        else value_push(L, field->type, place);
        lua_setfield(L, -2, field->name);
    }
}

bool value_is_complex(lua_State *L, int index) {
    if (!lua_istable(L, index) || !lua_getmetatable(L, index)) return false;
    lua_rawgetp(L, LUA_REGISTRYINDEX, &complex_key);
    bool same = lua_rawequal(L, -1, -2);
    lua_pop(L, 2);
    return same;
}

void value_open(lua_State *L) {
    lua_newtable(L); /* clua.complex fills it in */
    lua_pushvalue(L, -1);
    lua_rawsetp(L, LUA_REGISTRYINDEX, &complex_key);
    lua_setfield(L, -2, "complex_metatable");
}
