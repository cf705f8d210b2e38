/* Element types: OpenCL's scalars and vectors, bool, complex numbers and structs. */
#pragma once

#include "base/base.h"

typedef enum Kind { KIND_BOOL, KIND_SIGNED, KIND_UNSIGNED, KIND_FLOAT, KIND_STRUCT } Kind;

/* The one table of types: X(id, name, C type, kind). */
#define INTEGER_SCALARS(X)                                                                         \
    X(CHAR, "char", int8_t, KIND_SIGNED)                                                           \
    X(UCHAR, "uchar", uint8_t, KIND_UNSIGNED)                                                      \
    X(SHORT, "short", int16_t, KIND_SIGNED)                                                        \
    X(USHORT, "ushort", uint16_t, KIND_UNSIGNED)                                                   \
    X(INT, "int", int32_t, KIND_SIGNED)                                                            \
    X(UINT, "uint", uint32_t, KIND_UNSIGNED)                                                       \
    X(LONG, "long", int64_t, KIND_SIGNED)                                                          \
    X(ULONG, "ulong", uint64_t, KIND_UNSIGNED)
#define NUMERIC_SCALARS(X)                                                                         \
    INTEGER_SCALARS(X)                                                                             \
    X(HALF, "half", uint16_t, KIND_FLOAT)                                                          \
    X(FLOAT, "float", float, KIND_FLOAT)                                                           \
    X(DOUBLE, "double", double, KIND_FLOAT)

#define X(id, name, c_type, kind) TYPE_##id,
typedef enum TypeId { NUMERIC_SCALARS(X) TYPE_BOOL, TYPE_CFLOAT, TYPE_CDOUBLE, TYPE_COUNT } TypeId;
#undef X

typedef struct Field {
    const char *name;
    const struct Type *type;
    size_t offset;
    size_t count;    /* of an array member, else 0 */
    size_t in_union; /* the same number for the members of one union, else 0 */
} Field;

typedef struct Type {
    const char *name;
    size_t size; /* a 3-vector has the size of a 4-vector */
    Kind kind;   /* of one lane */
    TypeId scalar;
    int lanes;
    bool is_complex;
    int field_count;
    const Field *fields;
    bool is_partial; /* a struct whose fields may be left out of a table */
} Type;

/* The types that arithmetic works on. Types are unique, so pointers to them compare. */
extern const Type basic_types[TYPE_COUNT];

static inline bool type_is_basic(const Type *type) {
    return type->kind != KIND_STRUCT && (type->lanes == 1 || type->is_complex);
}
static inline TypeId type_id(const Type *basic) { return (TypeId)(basic - basic_types); }
static inline const Type *lane_type(const Type *type) { return &basic_types[type->scalar]; }
static inline bool type_is_integer(const Type *type) {
    return type->kind == KIND_SIGNED || type->kind == KIND_UNSIGNED;
}

static inline size_t field_size(const Field *field) {
    return field->type->size * max_size(field->count, 1);
}

/* A type name or a struct type. "real" and "complex" follow `double_precision`. */
const Type *type_check(lua_State *L, int index, bool double_precision);

/* Pushes the name of a built-in type, or the object of a struct type. */
void type_push(lua_State *L, const Type *type);

void types_open(lua_State *L);
