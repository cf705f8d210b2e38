/* A parsed text of OpenCL C, and its syntax trees as Lua tables. clua.instrument.syntax describes
 * their fields. */
#include "base/object.h"
#include "base/options.h"
#include "clang/types.h"

enum { KNOWN_TYPES = 1 };

/* Deeper code would overflow the C stack here, or the driver's with the checks added. */
enum { DEEPEST_TREE = 4000 };

typedef struct Parse {
    Object object;
    Clang clang;
    void *index, *unit;
} Parse;

static void release_parse(void *object) {
    const Parse *self = object;
    if (self->unit) self->clang.disposeTranslationUnit(self->unit);
    if (self->index) self->clang.disposeIndex(self->index);
}

static const Class parse_class;

static void set_identity(lua_State *L, const Clang *clang, ClangCursor declaration) {
    lua_pushlightuserdata(L, (void *)clang->getCanonicalCursor(declaration).data[0]);
    lua_setfield(L, -2, "declared");
}

/* Pushes a node without its children. */
static void push_node(lua_State *L, const Clang *clang, ClangCursor cursor, int types) {
    lua_createtable(L, 0, 8);
    clang_push_string(L, clang, clang->getCursorKindSpelling(cursor.kind));
    lua_setfield(L, -2, "kind");
    ClangRange extent = clang->getCursorExtent(cursor);
    set_integer_field(L, "from", clang_offset(clang, clang->getRangeStart(extent)) + 1);
    set_integer_field(L, "to", clang_offset(clang, clang->getRangeEnd(extent)));
    if (clang->isStatement(cursor.kind)) return;
    clang_push_type(L, clang, clang->getCursorType(cursor), types);
    lua_setfield(L, -2, "type");
    ClangCursor named = clang->getCursorReferenced(cursor);
    if (!clang->isDeclaration(named.kind)) return;
    set_identity(L, clang, named);
    clang_push_string(L, clang, clang->getCursorSpelling(named));
    lua_setfield(L, -2, "name");
    set_integer_field(L, "name_at", clang_offset(clang, clang->getCursorLocation(cursor)) + 1);
    if (!clang->isDeclaration(cursor.kind)) return;
    ClangCursor initial = clang->Cursor_getVarDeclInitializer(cursor);
    if (!clang->isExpression(initial.kind)) return;
    lua_pushboolean(L, true);
    lua_setfield(L, -2, "has_initializer");
}

static bool set_value(lua_State *L, const Clang *clang, ClangCursor cursor) {
    void *result = clang->Cursor_Evaluate(cursor);
    if (!result) return false;
    bool is_integer = clang->EvalResult_getKind(result) == CLANG_RESULT_INTEGER;
    long long value = is_integer ? clang->EvalResult_getAsLongLong(result) : 0;
    clang->EvalResult_dispose(result);
    if (is_integer) set_integer_field(L, "value", value);
    return true;
}

static bool is_node(const Clang *clang, ClangCursor cursor) {
    return clang->isExpression(cursor.kind) || clang->isStatement(cursor.kind) ||
           clang->isDeclaration(cursor.kind);
}

/* Returns whether the node is a constant. Only one whose operands all are gets evaluated,
 * which keeps the time linear, and leaves out those with side effects. */
static bool push_tree(lua_State *L, const Clang *clang, ClangCursor cursor, int types, int depth) {
    if (depth > DEEPEST_TREE) fail(L, "its code is nested more than %d deep", DEEPEST_TREE);
    luaL_checkstack(L, LUA_MINSTACK, NULL);
    Cursors children = clang_push_children(L, clang, cursor);
    push_node(L, clang, cursor, types);
    bool is_constant = clang->isExpression(cursor.kind);
    for (size_t i = 0; i < children.count; i++) {
        if (!is_node(clang, children.list[i])) continue;
        is_constant &= push_tree(L, clang, children.list[i], types, depth + 1);
        lua_rawseti(L, -2, (lua_Integer)lua_rawlen(L, -2) + 1);
    }
    lua_remove(L, -2);
    return (is_constant || cursor.kind == CLANG_SIZE_OF) && set_value(L, clang, cursor);
}

static void set_body(lua_State *L, const Clang *clang, ClangCursor declaration) {
    Cursors children = clang_push_children(L, clang, declaration);
    lua_insert(L, -2);
    for (size_t i = 0; i < children.count; i++) {
        if (!clang->isStatement(children.list[i].kind)) continue;
        ClangLocation start = clang->getRangeStart(clang->getCursorExtent(children.list[i]));
        set_integer_field(L, "body_at", clang_offset(clang, start) + 1);
    }
    lua_remove(L, -2);
}

/* parse:declarations(): those at the top of the text itself, without their children. */
static int list_declarations(lua_State *L) {
    const Parse *self = object_check(L, 1, &parse_class);
    const Clang *clang = &self->clang;
    lua_getiuservalue(L, 1, KNOWN_TYPES);
    int types = lua_gettop(L);
    Cursors all = clang_push_children(L, clang, clang->getTranslationUnitCursor(self->unit));
    lua_newtable(L);
    for (size_t i = 0; i < all.count; i++) {
        if (!clang->Location_isFromMainFile(clang->getCursorLocation(all.list[i]))) continue;
        push_node(L, clang, all.list[i], types);
        set_body(L, clang, all.list[i]);
        *(ClangCursor *)push_scratch(L, sizeof(ClangCursor)) = all.list[i];
        lua_setfield(L, -2, "cursor");
        lua_rawseti(L, -2, (lua_Integer)lua_rawlen(L, -2) + 1);
    }
    return 1;
}

/* parse:tree(cursor): a declaration with all that is in it. */
static int read_tree(lua_State *L) {
    const Parse *self = object_check(L, 1, &parse_class);
    luaL_argcheck(L, lua_isuserdata(L, 2) && lua_rawlen(L, 2) == sizeof(ClangCursor), 2, "cursor");
    lua_getiuservalue(L, 1, KNOWN_TYPES);
    push_tree(L, &self->clang, *(ClangCursor *)lua_touserdata(L, 2), lua_gettop(L), 0);
    return 1;
}

static const Class parse_class = {
    .name = "clua.parse",
    .methods = (const luaL_Reg[]){{"declarations", list_declarations}, {"tree", read_tree}, {0}},
    .release = release_parse,
};

/* The unit owns its diagnostics. */
static bool push_first_error(lua_State *L, const Parse *self) {
    const Clang *clang = &self->clang;
    for (unsigned i = 0; i < clang->getNumDiagnostics(self->unit); i++) {
        void *diagnostic = clang->getDiagnostic(self->unit, i);
        if (clang->getDiagnosticSeverity(diagnostic) < CLANG_SEVERITY_ERROR) continue;
        lua_pushnil(L);
        clang_push_string(L, clang, clang->getDiagnosticSpelling(diagnostic));
        lua_pushinteger(L, clang_offset(clang, clang->getDiagnosticLocation(diagnostic)) + 1);
        return true;
    }
    return false;
}

/* core.parse(library, text, arguments): the parse, or nil, the first error and its byte. */
static int parse(lua_State *L) {
    const char *library = check_string(L, 1, "the path of libclang", NULL);
    size_t length;
    const char *contents = check_string(L, 2, "source", &length);
    int count;
    const char **arguments = push_strings(L, 3, &count);
    Parse *self = object_push(L, &parse_class, sizeof *self, 1);
    lua_newtable(L);
    lua_setiuservalue(L, -2, KNOWN_TYPES);
    clang_load(L, library, &self->clang);
    self->index = self->clang.createIndex(0, 0);
    self->clang.toggleCrashRecovery(
        false); /* it has taken the signals of the host and the driver */
    ClangText text = {"program.cl", contents, length};
    self->unit =
        self->clang.parseTranslationUnit(self->index, text.name, arguments, count, &text, 1, 0);
    if (!self->unit) fail(L, "libclang does not take the program's options");
    return push_first_error(L, self) ? 3 : 1;
}

void open_clang(lua_State *L) {
    class_register(L, &parse_class);
    lua_pushcfunction(L, parse);
    lua_setfield(L, -2, "parse");
}
