#include "clang/types.h"

#include <string.h>

/* libclang ends the process if it is asked for the size of some other kinds. */
static const struct {
    const char *spelling, *kind, *name;
} kinds[] = {
    {"Bool", "bool", "bool"},         {"Char_S", "integer", "char"},
    {"SChar", "integer", "char"},     {"UChar", "integer", "uchar"},
    {"Short", "integer", "short"},    {"UShort", "integer", "ushort"},
    {"Int", "integer", "int"},        {"UInt", "integer", "uint"},
    {"Long", "integer", "long"},      {"ULong", "integer", "ulong"},
    {"Enum", "integer", NULL},        {"Half", "float", "half"},
    {"Float", "float", "float"},      {"Double", "float", "double"},
    {"ExtVector", "vector", NULL},    {"Pointer", "pointer", NULL},
    {"ConstantArray", "array", NULL}, {"IncompleteArray", "array", NULL},
    {"Record", "record", NULL},       {"Atomic", "atomic", NULL},
};

static void set_string(lua_State *L, const char *key, const char *value) {
    lua_pushstring(L, value);
    lua_setfield(L, -2, key);
}

static void set_flag(lua_State *L, const char *key, bool value) {
    lua_pushboolean(L, value);
    lua_setfield(L, -2, key);
}

static void set_if_known(lua_State *L, const char *key, long long value) {
    if (value >= 0) set_integer_field(L, key, value);
}

static void set_part(lua_State *L, const Clang *clang, const char *key, ClangType type, int known) {
    if (!type.kind) return;
    clang_push_type(L, clang, type, known);
    lua_setfield(L, -2, key);
}

static void set_fields(lua_State *L, const Clang *clang, ClangType record, int known) {
    int declared_as = clang->getTypeDeclaration(record).kind;
    const char *keyword = clang_push_string(L, clang, clang->getCursorKindSpelling(declared_as));
    bool is_union = strcmp(keyword, "UnionDecl") == 0;
    lua_pop(L, 1);
    set_flag(L, "is_union", is_union);
    Cursors fields = clang_push_fields(L, clang, record);
    lua_createtable(L, (int)fields.count, 0);
    for (size_t i = 0; i < fields.count; i++) {
        lua_createtable(L, 0, 3);
        clang_push_string(L, clang, clang->getCursorSpelling(fields.list[i]));
        lua_setfield(L, -2, "name");
        set_integer_field(L, "offset", clang->Cursor_getOffsetOfField(fields.list[i]) / 8);
        set_part(L, clang, "type", clang->getCursorType(fields.list[i]), known);
        lua_rawseti(L, -2, (lua_Integer)i + 1);
    }
    lua_setfield(L, -3, "fields");
    lua_pop(L, 1);
}

/* An enumerator that is too large for int has an unsigned type. */
static void push_enumerator(lua_State *L, const Clang *clang, ClangCursor enumerator) {
    int kind = clang->getCursorType(enumerator).kind;
    bool is_unsigned = clang_push_string(L, clang, clang->getTypeKindSpelling(kind))[0] == 'U';
    lua_pop(L, 1);
    lua_pushinteger(L, is_unsigned
                           ? (lua_Integer)clang->getEnumConstantDeclUnsignedValue(enumerator)
                           : clang->getEnumConstantDeclValue(enumerator));
}

/* Sets the value of each name, if the type is an enum. */
static void set_enumerators(lua_State *L, const Clang *clang, ClangType canonical) {
    const char *spelling = clang_push_string(L, clang, clang->getTypeKindSpelling(canonical.kind));
    bool is_enum = strcmp(spelling, "Enum") == 0;
    lua_pop(L, 1);
    if (!is_enum) return;
    Cursors children = clang_push_children(L, clang, clang->getTypeDeclaration(canonical));
    lua_newtable(L);
    for (size_t i = 0; i < children.count; i++) {
        if (!clang->isDeclaration(children.list[i].kind)) continue; /* an attribute */
        clang_push_string(L, clang, clang->getCursorSpelling(children.list[i]));
        push_enumerator(L, clang, children.list[i]);
        lua_rawset(L, -3);
    }
    lua_setfield(L, -3, "enumerators");
    lua_pop(L, 1);
}

/* Sets the kind, and returns whether it is one that has a layout. */
static bool set_kind(lua_State *L, const Clang *clang, ClangType canonical) {
    const char *spelling = clang_push_string(L, clang, clang->getTypeKindSpelling(canonical.kind));
    size_t row = 0;
    while (row < COUNT_OF(kinds) && strcmp(kinds[row].spelling, spelling) != 0) row++;
    lua_setfield(L, -2, "kind");
    if (row == COUNT_OF(kinds)) return false;
    set_string(L, "kind", kinds[row].kind);
    set_string(L, "name", kinds[row].name);
    return true;
}

void clang_push_type(lua_State *L, const Clang *clang, ClangType type, int known) {
    static const char *const spaces[] = {NULL, "global", "local", "constant", "private", "generic"};
    luaL_checkstack(L, LUA_MINSTACK, "a type is nested too deeply");
    if (lua_rawgetp(L, known, type.data[0]) != LUA_TNIL) return;
    lua_pop(L, 1);
    lua_newtable(L);
    lua_pushvalue(L, -1);
    lua_rawsetp(L, known, type.data[0]);

    ClangType canonical = clang->getCanonicalType(type);
    bool has_layout = set_kind(L, clang, canonical);
    if (!canonical.kind) return;
    unsigned space = clang->getAddressSpace(canonical);
    set_string(L, "space", space < COUNT_OF(spaces) ? spaces[space] : NULL);
    clang_push_string(L, clang, clang->getTypeSpelling(canonical));
    lua_setfield(L, -2, "spelling");
    set_flag(L, "is_const", clang->isConstQualifiedType(canonical));
    set_flag(L, "is_volatile", clang->isVolatileQualifiedType(canonical));
    set_part(L, clang, "result", clang->getResultType(canonical), known);
    if (!has_layout) return;
    set_if_known(L, "size", clang->Type_getSizeOf(canonical));
    set_if_known(L, "alignment", clang->Type_getAlignOf(type)); /* a typedef may change it */
    set_if_known(L, "count", clang->getNumElements(canonical));
    set_part(L, clang, "element", clang->getPointeeType(canonical), known);
    set_part(L, clang, "element", clang->getElementType(canonical), known);
    set_enumerators(L, clang, canonical);
    bool is_record = lua_getfield(L, -1, "kind") && strcmp(lua_tostring(L, -1), "record") == 0;
    lua_pop(L, 1);
    if (is_record) set_fields(L, clang, canonical, known);
}
