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

static const char *store_part(lua_State *L, int index, const Type *type, bool is_partial,
                              void *target);

static const char *store_list(lua_State *L, int index, const Type *item, size_t count,
                              bool is_partial, char *target) {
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
        const char *problem =
            store_part(L, lua_gettop(L), item, is_partial, target + i * item->size);
        if (problem) return problem;
        lua_pop(L, 1);
    }
    return NULL;
}

static const char *store_complex(lua_State *L, int index, const Type *type, char *target) {
    const Type *part = lane_type(type);
    if (lua_type(L, index) == LUA_TNUMBER) return value_store(L, index, part, target);
    if (!lua_istable(L, index)) return refuse(L, index, "a number or {re, im}", type);
    if (!option_push(L, index, "re")) return store_list(L, index, part, 2, false, target);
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

/* Converts and pops the value on top. `place` is the field's own. */
static const char *store_field(lua_State *L, const Field *field, bool is_partial, char *place) {
    int value = lua_gettop(L);
    const char *problem = field->count
                              ? store_list(L, value, field->type, field->count, is_partial, place)
                              : store_part(L, value, field->type, is_partial, place);
    if (problem) return lua_pushfstring(L, "field %s: %s", field->name, problem);
    lua_pop(L, 1);
    return NULL;
}

/* The members of the field's union that the table has. */
static int count_given(lua_State *L, int index, const Type *type, const Field *field) {
    int top = lua_gettop(L), count = 0;
    for (int i = 0; i < type->field_count && field->in_union; i++, lua_settop(L, top))
        if (type->fields[i].in_union == field->in_union)
            count += option_push(L, index, type->fields[i].name);
    return count;
}

/* Stores each given member of a union unless the bytes already read as its value. Returns the last
 * that it stored. Values are compared, because a NaN, a bool or padding does not keep all its bits.
 */
static const Field *restore_members(lua_State *L, int index, const Type *type, char *target) {
    const Field *stored = NULL;
    int top = lua_gettop(L);
    for (const Field *field = type->fields; field < type->fields + type->field_count; field++) {
        if (!field->in_union || !option_push(L, index, field->name)) continue;
        size_t size = field_size(field);
        char *wanted = push_scratch(L, 2 * size), *present = wanted + size;
        lua_insert(L, -2);
        store_field(L, field, true, wanted);
        field_push(L, field, target + field->offset);
        store_field(L, field, true, present);
        if (memcmp(wanted, present, size) != 0) {
            memcpy(target + field->offset, wanted, size);
            stored = field;
        }
        lua_settop(L, top);
    }
    return stored;
}

/* A union is read as all its members, so a table may have several if they agree. */
static const char *reconcile_members(lua_State *L, int index, const Type *type, char *target) {
    const Field *unsettled = NULL;
    for (int round = 0; round < 3; round++) {
        unsettled = restore_members(L, index, type, target);
        if (!unsettled) return NULL;
    }
    return lua_pushfstring(L, "field %s of %s disagrees with another member of its union: give one",
                           unsettled->name, type->name);
}

static bool is_partial_key(lua_State *L, int key) {
    return lua_type(L, key) == LUA_TSTRING && strcmp(lua_tostring(L, key), "partial") == 0;
}

static const char *store_struct(lua_State *L, int index, const Type *type, bool is_partial,
                                char *target) {
    luaL_checkstack(L, 8, NULL);
    memset(target, 0, type->size);
    if (!lua_istable(L, index)) return refuse(L, index, "a table of fields", type);
    for (lua_pushnil(L); lua_next(L, index); lua_pop(L, 1)) {
        if (names_a_field(L, -2, type)) continue;
        if (!is_partial_key(L, -2) || !lua_isboolean(L, -1))
            return lua_pushfstring(L, "%s has no field %s", type->name, describe_value(L, -2));
        is_partial = lua_toboolean(L, -1);
    }
    bool has_rivals = false;
    for (const Field *field = type->fields; field < type->fields + type->field_count; field++) {
        int members = count_given(L, index, type, field);
        has_rivals |= members > 1;
        if (option_push(L, index, field->name)) {
            const char *problem = store_field(L, field, is_partial, target + field->offset);
            if (problem) return problem;
        } else if (!is_partial && members == 0) {
            return lua_pushfstring(L, "field %s of %s is missing: %s", field->name, type->name,
                                   field->in_union ? "give it or another member of its union"
                                                   : "give it, or partial = true for zeros");
        }
    }
    return has_rivals ? reconcile_members(L, index, type, target) : NULL;
}

/* The structs within a partial struct are partial too. */
static const char *store_part(lua_State *L, int index, const Type *type, bool is_partial,
                              void *target) {
    if (type->kind == KIND_STRUCT) return store_struct(L, index, type, is_partial, target);
    return value_store(L, index, type, target);
}

const char *value_store_any(lua_State *L, int index, const Type *type, void *target) {
    index = lua_absindex(L, index);
    if (type->kind == KIND_STRUCT) return store_struct(L, index, type, type->is_partial, target);
    luaL_checkstack(L, 8, NULL);
    memset(target, 0, type->size);
    if (type->is_complex) return store_complex(L, index, type, target);
    if (type->lanes > 1)
        return store_list(L, index, lane_type(type), (size_t)type->lanes, false, target);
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

void field_push(lua_State *L, const Field *field, const void *place) {
    if (field->count) push_list(L, field->type, field->count, place);
    else value_push(L, field->type, place);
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
        field_push(L, field, (const char *)source + field->offset);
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
