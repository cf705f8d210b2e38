#include "runtime/info.h"

#include <string.h>

#include "base/value.h"

/* ASCII only: strcasecmp follows the locale, and a Turkish one has other ideas about 'I'. */
static char lower(char letter) {
    return (char)(letter >= 'A' && letter <= 'Z' ? letter - 'A' + 'a' : letter);
}

static bool same_name(const char *field, const char *key) {
    for (; *field; field++, key++)
        if (lower(*field) != *key) return false;
    return !*key;
}

void info_push_name(lua_State *L, const char *name) {
    luaL_Buffer text;
    luaL_buffinit(L, &text);
    for (; *name; name++) luaL_addchar(&text, lower(*name));
    luaL_pushresult(&text);
}

static void push_enum(lua_State *L, const InfoName *names, cl_ulong value) {
    while (names->name && names->value != value) names++;
    if (names->name) info_push_name(L, names->name);
    else lua_pushinteger(L, (lua_Integer)value);
}

static void push_flags(lua_State *L, const InfoName *names, cl_ulong bits) {
    lua_newtable(L);
    for (; names->name; names++) {
        if (!(bits & names->value)) continue;
        info_push_name(L, names->name);
        lua_pushboolean(L, true);
        lua_rawset(L, -3);
    }
}

static void push_words(lua_State *L, const char *text) {
    lua_newtable(L);
    for (text += strspn(text, " ;"); *text; text += strspn(text, " ;")) {
        size_t length = strcspn(text, " ;");
        lua_pushlstring(L, text, length);
        lua_pushboolean(L, true);
        lua_rawset(L, -3);
        text += length;
    }
}

static void push_version(lua_State *L, cl_version version) {
    lua_pushfstring(L, "%d.%d.%d", (int)CL_VERSION_MAJOR(version), (int)CL_VERSION_MINOR(version),
                    (int)CL_VERSION_PATCH(version));
}

static void push_named_versions(lua_State *L, const cl_name_version *items, size_t count) {
    lua_newtable(L);
    for (size_t i = 0; i < count; i++) {
        lua_createtable(L, 0, 2);
        lua_pushstring(L, items[i].name);
        lua_setfield(L, -2, "name");
        push_version(L, items[i].version);
        lua_setfield(L, -2, "version");
        lua_rawseti(L, -2, (lua_Integer)i + 1);
    }
}

static void push_list(lua_State *L, const InfoName *names, const size_t *items, size_t count) {
    lua_newtable(L);
    for (size_t i = 0; i < count && (items[i] || !names); i++) {
        if (names) push_enum(L, names, items[i]);
        else lua_pushinteger(L, (lua_Integer)items[i]);
        lua_rawseti(L, -2, (lua_Integer)i + 1);
    }
}

static void push_decoded(lua_State *L, const InfoField *field, const void *data, size_t size) {
    cl_ulong number = size == sizeof(cl_uint) ? LOAD(cl_uint, data) : LOAD(cl_ulong, data);
    switch (field->kind) {
    case INFO_STRING: lua_pushstring(L, data); break;
    case INFO_BYTES: lua_pushlstring(L, data, size); break;
    case INFO_WORDS: push_words(L, data); break;
    case INFO_INTEGER: lua_pushinteger(L, (lua_Integer)number); break;
    case INFO_BOOL: lua_pushboolean(L, number != 0); break;
    case INFO_SIZES:
    case INFO_ENUMS: push_list(L, field->names, data, size / sizeof(size_t)); break;
    case INFO_ENUM: push_enum(L, field->names, number); break;
    case INFO_FLAGS: push_flags(L, field->names, number); break;
    case INFO_VERSION: push_version(L, (cl_version)number); break;
    case INFO_NAMED_VERSIONS: push_named_versions(L, data, size / sizeof(cl_name_version)); break;
    }
}

bool info_push(lua_State *L, const InfoField *fields, const char *name, InfoGetter get,
               void *subject) {
    while (fields->name && !same_name(fields->name, name)) fields++;
    if (!fields->name) return false;
    size_t size = 0;
    cl_int status = get(subject, fields->query, 0, NULL, &size);
    if (status == CL_KERNEL_ARG_INFO_NOT_AVAILABLE || status == CL_INVALID_VALUE) {
        lua_pushnil(L);
        return true;
    }
    /* The spare zeros end a string and widen a short integer. */
    void *data = memset(push_scratch(L, size + sizeof(cl_ulong)), 0, size + sizeof(cl_ulong));
    if (status == CL_SUCCESS && size) status = get(subject, fields->query, size, data, NULL);
    if (status != CL_SUCCESS) fail(L, "cannot read %s: %s", name, status_name(status));
    push_decoded(L, fields, data, size);
    lua_remove(L, -2);
    return true;
}

bool info_push_key(lua_State *L, const InfoField *fields, InfoGetter get, void *subject) {
    return lua_type(L, 2) == LUA_TSTRING && info_push(L, fields, lua_tostring(L, 2), get, subject);
}
