/* Complex numbers as two-lane vectors: x is the real part and y the imaginary one.
 *
 * `#include "clua/complex.h"` gives cfloat with cfloat_add, cfloat_sub, cfloat_mul, cfloat_div and
 * the rest below, the same for cdouble where the device has doubles, and for vcomplex, which
 * follows vfloat. */
#ifndef CLUA_COMPLEX_H
#define CLUA_COMPLEX_H

#define CLUA_DEFINE_COMPLEX(T, real)                                                               \
    typedef real##2 T;                                                                             \
    static inline T T##_add(T a, T b) { return a + b; }                                            \
    static inline T T##_sub(T a, T b) { return a - b; }                                            \
    static inline T T##_mul(T a, T b) {                                                            \
        return (T)(a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x);                                  \
    }                                                                                              \
    static inline T T##_conj(T a) { return (T)(a.x, -a.y); }                                       \
    static inline real T##_abs(T a) { return hypot(a.x, a.y); }                                    \
    static inline real T##_arg(T a) { return atan2(a.y, a.x); }                                    \
    /* Dividing through by the larger part of b keeps its square from overflowing. */              \
    static inline T T##_div(T a, T b) {                                                            \
        if (b.y == 0) return a / b.x;                                                              \
        if (fabs(b.x) >= fabs(b.y)) {                                                              \
            real ratio = b.y / b.x;                                                                \
            return (T)(a.x + a.y * ratio, a.y - a.x * ratio) / (b.x + b.y * ratio);                \
        }                                                                                          \
        real ratio = b.x / b.y;                                                                    \
        return (T)(a.x * ratio + a.y, a.y * ratio - a.x) / (b.x * ratio + b.y);                    \
    }                                                                                              \
    static inline T T##_exp(T a) {                                                                 \
        return a.y == 0 ? (T)(exp(a.x), a.y) : exp(a.x) * (T)(cos(a.y), sin(a.y));                 \
    }                                                                                              \
    static inline T T##_log(T a) { return (T)(log(T##_abs(a)), T##_arg(a)); }                      \
    /* The larger part comes from a sum, and the smaller from a quotient, so nothing cancels. */   \
    static inline T T##_sqrt(T a) {                                                                \
        real large = sqrt(T##_abs(a) / 2 + fabs(a.x) / 2);                                         \
        real small = large == 0 ? 0 : fabs(a.y) / (2 * large);                                     \
        return a.x >= 0 ? (T)(large, copysign(small, a.y)) : (T)(small, copysign(large, a.y));     \
    }                                                                                              \
    static inline T T##_pow(T a, T b) {                                                            \
        if (b.y != 0 || b.x != trunc(b.x) || fabs(b.x) > 64)                                       \
            return a.x == 0 && a.y == 0 && b.x > 0 ? (T)(0) : T##_exp(T##_mul(b, T##_log(a)));     \
        T product = (T)(1, 0);                                                                     \
        for (int bits = (int)fabs(b.x); bits; bits /= 2, a = T##_mul(a, a))                        \
            if (bits % 2) product = T##_mul(product, a);                                           \
        return b.x < 0 ? T##_div((T)(1, 0), product) : product;                                    \
    }                                                                                              \
    static inline T T##_sinh(T a) { return (T)(sinh(a.x) * cos(a.y), cosh(a.x) * sin(a.y)); }      \
    static inline T T##_cosh(T a) { return (T)(cosh(a.x) * cos(a.y), sinh(a.x) * sin(a.y)); }      \
    /* Beyond 20 the real part is 1 to every digit, while sinh and cosh go on to overflow. */      \
    static inline T T##_tanh(T a) {                                                                \
        if (fabs(a.x) > 20) return (T)(sign(a.x), 2 * sin(2 * a.y) * exp(-2 * fabs(a.x)));         \
        return T##_div(T##_sinh(a), T##_cosh(a));                                                  \
    }                                                                                              \
    static inline T T##_sin(T a) { return T##_sinh(a.yx).yx; }                                     \
    static inline T T##_cos(T a) { return T##_conj(T##_cosh(a.yx)); }                              \
    static inline T T##_tan(T a) { return T##_tanh(a.yx).yx; }

CLUA_DEFINE_COMPLEX(cfloat, float)

#ifdef cl_khr_fp64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
CLUA_DEFINE_COMPLEX(cdouble, double)
#endif

#ifdef CLUA_DOUBLE
CLUA_DEFINE_COMPLEX(vcomplex, double)
#else
CLUA_DEFINE_COMPLEX(vcomplex, float)
#endif

#endif
