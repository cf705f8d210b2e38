/* One element: between a Lua value and its bytes. */
#pragma once

#include <float.h>
#include <math.h>
#include <string.h>

#include <CL/cl_half.h>

#include "base/types.h"

/* Element memory has no declared type, and inside packed structs no alignment either. */
#define LOAD(c_type, source) (*(c_type *)memcpy(&(c_type){0}, source, sizeof(c_type)))
#define STORE(c_type, target, value) memcpy(target, &(c_type){(c_type)(value)}, sizeof(c_type))

/* The largest element of any built-in type. */
enum { LARGEST_ELEMENT = 128 };

static inline int64_t load_integer(TypeId id, const void *source) {
    switch (id) {
#define X(id, name, c_type, kind)                                                                  \
    case TYPE_##id: return (int64_t)LOAD(c_type, source);
        INTEGER_SCALARS(X)
#undef X
    default: return LOAD(uint8_t, source) != 0;
    }
}

static inline double load_float(TypeId id, const void *source) {
    if (id == TYPE_FLOAT) return LOAD(float, source);
    if (id == TYPE_DOUBLE) return LOAD(double, source);
    /* Khronos's function shifts a set sign bit into an int's, which C leaves undefined. */
    cl_half bits = LOAD(cl_half, source);
    return copysign(cl_half_to_float(bits & 0x7fff), bits >> 15 ? -1 : 1);
}

/* Whether a float type with so many binary digits holds the integer, if its range does. */
static inline bool integer_fits_float(int64_t value, int digits) {
    uint64_t magnitude = value < 0 ? -(uint64_t)value : (uint64_t)value;
    return magnitude == 0 || magnitude >> __builtin_ctzll(magnitude) >> digits == 0;
}

/* Rounds to the type. Returns false if a finite number became infinite. */
static inline bool store_float(TypeId id, double value, void *target) {
    if (id == TYPE_FLOAT) STORE(float, target, value);
    else if (id == TYPE_DOUBLE) STORE(double, target, value);
    else STORE(cl_half, target, cl_half_from_double(value, CL_HALF_RTE));
    return !isinf(load_float(id, target)) || isinf(value);
}

/* Returns false if the type cannot hold the value. A ulong takes any, bit for bit. */
static inline bool store_integer(TypeId id, int64_t value, void *target) {
    switch (id) {
#define X(id, name, c_type, kind)                                                                  \
    case TYPE_##id: STORE(c_type, target, value); return (int64_t)(c_type)value == value;
        INTEGER_SCALARS(X)
#undef X
    case TYPE_BOOL: STORE(uint8_t, target, value); return value == 0 || value == 1;
    case TYPE_FLOAT:
        STORE(float, target, value);
        return true; /* by way of double is two roundings */
    default: return store_float(id, (double)value, target);
    }
}

const char *value_store_any(lua_State *L, int index, const Type *type, void *target);
void value_push_any(lua_State *L, const Type *type, const void *source);

/* Converts the Lua value, whose lua_type is `lua_kind`. Returns NULL, or the reason for refusing it
 * (left on the stack), in which case `target` may be partly written. */
static inline const char *value_store_typed(lua_State *L, int index, int lua_kind, const Type *type,
                                            void *target) {
    if (lua_kind == LUA_TNUMBER && type->lanes == 1) {
        double number = type->kind == KIND_FLOAT ? lua_tonumber(L, index) : 0;
        if (type->kind == KIND_FLOAT && (!(fabs(number) >= 0x1p53) || !lua_isinteger(L, index))) {
            if (store_float(type->scalar, number, target)) return NULL;
        } else if (type->kind != KIND_STRUCT) {
            int whole;
            lua_Integer value = lua_tointegerx(L, index, &whole);
            if (whole && store_integer(type->scalar, value, target)) return NULL;
        }
    }
    return value_store_any(L, index, type, target);
}

static inline const char *value_store(lua_State *L, int index, const Type *type, void *target) {
    return value_store_typed(L, index, lua_type(L, index), type, target);
}

static inline void value_push(lua_State *L, const Type *type, const void *source) {
    if (type->lanes == 1 && type->kind == KIND_FLOAT)
        lua_pushnumber(L, load_float(type->scalar, source));
    else if (type->lanes == 1 && type_is_integer(type))
        lua_pushinteger(L, load_integer(type->scalar, source));
    else value_push_any(L, type, source);
}

/* Pushes the value of a struct's field, which lies at `place`. */
void field_push(lua_State *L, const Field *field, const void *place);

/* Converts into `small`, or into scratch memory that it pushes if the type is larger. Raises. */
void *value_check(lua_State *L, int index, const Type *type, char small[LARGEST_ELEMENT]);

/* Whether the value was made by `cl.complex` or read from a complex array. */
bool value_is_complex(lua_State *L, int index);

void value_open(lua_State *L);
