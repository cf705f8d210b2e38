#include "clang/library.h"

#include "os/dynamic.h"

void clang_load(lua_State *L, const char *path, Clang *clang) {
    void *library = dynamic_open(L, path, "cannot load libclang");
#define X(result, name, ...) clang->name = dynamic_require(L, library, "clang_" #name);
    CLANG_FUNCTIONS(X)
#undef X
}

const char *clang_push_string(lua_State *L, const Clang *clang, ClangString string) {
    const char *text = clang->getCString(string);
    text = lua_pushstring(L, text ? text : "");
    clang->disposeString(string);
    return text;
}

lua_Integer clang_offset(const Clang *clang, ClangLocation location) {
    unsigned offset = 0;
    clang->getFileLocation(location, NULL, NULL, NULL, &offset);
    return offset;
}

/* With no list, it only counts. */
static int collect_field(ClangCursor cursor, void *data) {
    Cursors *cursors = data;
    if (cursors->list) cursors->list[cursors->count] = cursor;
    cursors->count++;
    return CLANG_VISIT_NEXT;
}

static int collect_child(ClangCursor cursor, ClangCursor parent, void *data) {
    (void)parent;
    return collect_field(cursor, data);
}

static Cursors push_room(lua_State *L, size_t count) {
    return (Cursors){push_scratch(L, count * sizeof(ClangCursor)), 0};
}

Cursors clang_push_children(lua_State *L, const Clang *clang, ClangCursor parent) {
    Cursors cursors = {0};
    clang->visitChildren(parent, collect_child, &cursors);
    cursors = push_room(L, cursors.count);
    clang->visitChildren(parent, collect_child, &cursors);
    return cursors;
}

Cursors clang_push_fields(lua_State *L, const Clang *clang, ClangType record) {
    Cursors cursors = {0};
    clang->Type_visitFields(record, collect_field, &cursors);
    cursors = push_room(L, cursors.count);
    clang->Type_visitFields(record, collect_field, &cursors);
    return cursors;
}
