/* The part of libclang's C interface that clua uses. That interface never changes its types, so
 * they are declared here, and one build of clua works with any libclang, or with none. */
#pragma once

#include "base/base.h"

typedef struct ClangString {
    const void *data;
    unsigned flags;
} ClangString;

typedef struct ClangCursor {
    int kind, extra;
    const void *data[3]; /* the first identifies a declaration */
} ClangCursor;

typedef struct ClangType {
    int kind; /* 0 if there is no such type */
    void *data[2];
} ClangType;

typedef struct ClangLocation {
    const void *data[2];
    unsigned position;
} ClangLocation;

typedef struct ClangRange {
    const void *data[2];
    unsigned begin, end;
} ClangRange;

typedef struct ClangText {
    const char *name, *contents;
    unsigned long length;
} ClangText;

enum {
    CLANG_VISIT_NEXT = 1,
    CLANG_SEVERITY_ERROR = 3,
    CLANG_RESULT_INTEGER = 1,
    CLANG_SIZE_OF = 136
};

typedef int ClangChildVisitor(ClangCursor child, ClangCursor parent, void *data);
typedef int ClangFieldVisitor(ClangCursor field, void *data);

/* The result, the name after "clang_", and the parameters. */
#define CLANG_FUNCTIONS(X)                                                                         \
    X(void *, createIndex, int, int)                                                               \
    X(void, disposeIndex, void *)                                                                  \
    X(void, toggleCrashRecovery, unsigned)                                                         \
    X(void *, parseTranslationUnit, void *, const char *, const char *const *, int, ClangText *,   \
      unsigned, unsigned)                                                                          \
    X(void, disposeTranslationUnit, void *)                                                        \
    X(unsigned, getNumDiagnostics, void *)                                                         \
    X(void *, getDiagnostic, void *, unsigned)                                                     \
    X(int, getDiagnosticSeverity, void *)                                                          \
    X(ClangString, getDiagnosticSpelling, void *)                                                  \
    X(ClangLocation, getDiagnosticLocation, void *)                                                \
    X(const char *, getCString, ClangString)                                                       \
    X(void, disposeString, ClangString)                                                            \
    X(ClangCursor, getTranslationUnitCursor, void *)                                               \
    X(unsigned, visitChildren, ClangCursor, ClangChildVisitor *, void *)                           \
    X(unsigned, isExpression, int)                                                                 \
    X(unsigned, isStatement, int)                                                                  \
    X(unsigned, isDeclaration, int)                                                                \
    X(ClangString, getCursorKindSpelling, int)                                                     \
    X(ClangString, getCursorSpelling, ClangCursor)                                                 \
    X(ClangRange, getCursorExtent, ClangCursor)                                                    \
    X(ClangLocation, getCursorLocation, ClangCursor)                                               \
    X(ClangLocation, getRangeStart, ClangRange)                                                    \
    X(ClangLocation, getRangeEnd, ClangRange)                                                      \
    X(int, Location_isFromMainFile, ClangLocation)                                                 \
    X(void, getFileLocation, ClangLocation, void **, unsigned *, unsigned *, unsigned *)           \
    X(ClangCursor, getCursorReferenced, ClangCursor)                                               \
    X(ClangCursor, getCanonicalCursor, ClangCursor)                                                \
    X(ClangCursor, Cursor_getVarDeclInitializer, ClangCursor)                                      \
    X(long long, Cursor_getOffsetOfField, ClangCursor)                                             \
    X(long long, getEnumConstantDeclValue, ClangCursor)                                            \
    X(unsigned long long, getEnumConstantDeclUnsignedValue, ClangCursor)                           \
    X(void *, Cursor_Evaluate, ClangCursor)                                                        \
    X(int, EvalResult_getKind, void *)                                                             \
    X(long long, EvalResult_getAsLongLong, void *)                                                 \
    X(void, EvalResult_dispose, void *)                                                            \
    X(ClangType, getCursorType, ClangCursor)                                                       \
    X(ClangType, getCanonicalType, ClangType)                                                      \
    X(ClangString, getTypeKindSpelling, int)                                                       \
    X(ClangString, getTypeSpelling, ClangType)                                                     \
    X(ClangType, getPointeeType, ClangType)                                                        \
    X(ClangType, getElementType, ClangType)                                                        \
    X(ClangType, getResultType, ClangType)                                                         \
    X(ClangCursor, getTypeDeclaration, ClangType)                                                  \
    X(long long, getNumElements, ClangType)                                                        \
    X(long long, Type_getSizeOf, ClangType)                                                        \
    X(long long, Type_getAlignOf, ClangType)                                                       \
    X(unsigned, Type_visitFields, ClangType, ClangFieldVisitor *, void *)                          \
    X(unsigned, getAddressSpace, ClangType)                                                        \
    X(unsigned, isConstQualifiedType, ClangType)                                                   \
    X(unsigned, isVolatileQualifiedType, ClangType)

typedef struct Clang {
#define X(result, name, ...) result (*name)(__VA_ARGS__);
    CLANG_FUNCTIONS(X)
#undef X
} Clang;

/* Raises if the library cannot be loaded, or lacks a function. */
void clang_load(lua_State *L, const char *path, Clang *clang);

/* Pushes and returns the text, and frees the string. */
const char *clang_push_string(lua_State *L, const Clang *clang, ClangString string);

/* The count of bytes before a place in its file. */
lua_Integer clang_offset(const Clang *clang, ClangLocation location);

typedef struct Cursors {
    ClangCursor *list;
    size_t count;
} Cursors;

/* These push the list as scratch memory. No Lua runs inside libclang, so no error unwinds it. */
Cursors clang_push_children(lua_State *L, const Clang *clang, ClangCursor parent);
Cursors clang_push_fields(lua_State *L, const Clang *clang, ClangType record);
