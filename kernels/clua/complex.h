/* Complex numbers as two-lane vectors: x is the real part and y the imaginary one.
 *
 * `#include "clua/complex.h"` gives cfloat with cfloat_add, cfloat_sub, cfloat_mul, cfloat_div and
 * the rest below, the same for cdouble where the device has doubles, and for vcomplex, which
 * follows vfloat.
 *
 * Infinities, NaNs, signs of zero and branch cuts are those of Annex G of the C standard, and
 * nothing overflows or underflows on the way to a result that fits. Functions whose names start
 * with clua_ are internal. Most of them handle the values that the plain formulas cannot.
 *
 * `fma(x, y, 0)` is a product that no compiler fuses into a later sum. */
#ifndef CLUA_COMPLEX_H
#define CLUA_COMPLEX_H

/* Inlining a rare case would slow the loop around the common one. */
#ifdef __clang__
#define CLUA_RARE static inline __attribute__((noinline))
#else
#define CLUA_RARE static inline
#endif

/* ROOT squared is just past the largest number. */
#define CLUA_COMPLEX_PRODUCT(T, real, ROOT)                                                        \
    typedef real##2 T;                                                                             \
    static inline T T##_add(T a, T b) { return a + b; }                                            \
    static inline T T##_sub(T a, T b) { return a - b; }                                            \
    static inline T T##_conj(T a) { return (T)(a.x, -a.y); }                                       \
    static inline bool clua_##T##_finite(T a) { return isfinite(a.x) && isfinite(a.y); }           \
    static inline bool clua_##T##_infinite(T a) { return isinf(a.x) || isinf(a.y); }               \
    static inline T clua_##T##_plain_mul(T a, T b) {                                               \
        return (T)(a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x);                                  \
    }                                                                                              \
    /* a * b + c * d, to the last digit even where the two cancel. */                              \
    static inline real clua_##T##_dot(real a, real b, real c, real d) {                            \
        real rounded = fma(c, d, (real)0);                                                         \
        return fma(a, b, rounded) + fma(c, d, -rounded);                                           \
    }                                                                                              \
    /* An infinity as parts of 1 and 0, and any other number with 0 for NaN. */                    \
    static inline T clua_##T##_direction(T a) {                                                    \
        if (clua_##T##_infinite(a)) return copysign((T)(isinf(a.x), isinf(a.y)), a);               \
        return (T)(isnan(a.x) ? 0 : a.x, isnan(a.y) ? 0 : a.y);                                    \
    }                                                                                              \
    CLUA_RARE T clua_##T##_rare_mul(T a, T b, T plain) {                                           \
        if (clua_##T##_finite(a) && clua_##T##_finite(b)) {                                        \
            a *= 1 / ROOT;                                                                         \
            b *= 1 / ROOT;                                                                         \
            real x = clua_##T##_dot(a.x, b.x, -a.y, b.y) * ROOT * ROOT;                            \
            real y = clua_##T##_dot(a.x, b.y, a.y, b.x) * ROOT * ROOT;                             \
            return (T)(isfinite(plain.x) ? plain.x : x, isfinite(plain.y) ? plain.y : y);          \
        }                                                                                          \
        bool is_infinite = clua_##T##_infinite(a) || clua_##T##_infinite(b);                       \
        if (!is_infinite || !isnan(plain.x) || !isnan(plain.y)) return plain;                      \
        return INFINITY * clua_##T##_plain_mul(clua_##T##_direction(a), clua_##T##_direction(b));  \
    }                                                                                              \
    static inline T T##_mul(T a, T b) {                                                            \
        T plain = clua_##T##_plain_mul(a, b);                                                      \
        return isfinite(plain.x + plain.y) ? plain : clua_##T##_rare_mul(a, b, plain);             \
    }

/* Any three numbers from 1 / SAFE to SAFE can be multiplied. */
#define CLUA_COMPLEX_QUOTIENT(T, real, SAFE)                                                       \
    static inline int clua_##T##_safe(real x) {                                                    \
        return (fabs(x) < SAFE) & ((fabs(x) > 1 / SAFE) | (x == 0));                               \
    }                                                                                              \
    /* a * b + c * d as a number near 1 and a power of two, which has no limit. */                 \
    static inline real clua_##T##_wide_dot(real a, real b, real c, real d, int *exponent) {        \
        int of_a, of_b, of_c, of_d;                                                                \
        a = frexp(a, &of_a);                                                                       \
        b = frexp(b, &of_b);                                                                       \
        c = frexp(c, &of_c);                                                                       \
        d = frexp(d, &of_d);                                                                       \
        int left = of_a + of_b, right = of_c + of_d;                                               \
        *exponent = a * b == 0 ? right : c * d == 0 ? left : max(left, right);                     \
        if (a * b == 0 || c * d == 0) return a * b + c * d;                                        \
        a = ldexp(a, max(left - *exponent, -100));                                                 \
        c = ldexp(c, max(right - *exponent, -100));                                                \
        return clua_##T##_dot(a, b, c, d);                                                         \
    }                                                                                              \
    CLUA_RARE T clua_##T##_rare_div(T a, T b) {                                                    \
        if (b.x == 0 && b.y == 0) return copysign((real)INFINITY, b.x) * a;                        \
        if (clua_##T##_finite(a) && clua_##T##_finite(b)) {                                        \
            int of_norm, of_x, of_y;                                                               \
            real norm = clua_##T##_wide_dot(b.x, b.x, b.y, b.y, &of_norm);                         \
            real x = clua_##T##_wide_dot(a.x, b.x, a.y, b.y, &of_x);                               \
            real y = clua_##T##_wide_dot(a.y, b.x, -a.x, b.y, &of_y);                              \
            return (T)(ldexp(x / norm, of_x - of_norm), ldexp(y / norm, of_y - of_norm));          \
        }                                                                                          \
        T direction =                                                                              \
            clua_##T##_plain_mul(clua_##T##_direction(a), T##_conj(clua_##T##_direction(b)));      \
        if (clua_##T##_infinite(a) && clua_##T##_finite(b)) return INFINITY * direction;           \
        if (clua_##T##_finite(a) && clua_##T##_infinite(b)) return copysign((T)(0), direction);    \
        return (T)(NAN);                                                                           \
    }                                                                                              \
    /* Dividing through by the larger part of b keeps a real or imaginary divisor exact. */        \
    static inline T T##_div(T a, T b) {                                                            \
        if (!(clua_##T##_safe(a.x) & clua_##T##_safe(a.y) & clua_##T##_safe(b.x) &                 \
              clua_##T##_safe(b.y) & ((b.x != 0) | (b.y != 0))))                                   \
            return clua_##T##_rare_div(a, b);                                                      \
        if (fabs(b.x) >= fabs(b.y)) {                                                              \
            real ratio = b.y / b.x;                                                                \
            return (T)(a.x + a.y * ratio, a.y - a.x * ratio) / (b.x + b.y * ratio);                \
        }                                                                                          \
        real ratio = b.x / b.y;                                                                    \
        return (T)(a.x * ratio + a.y, a.y * ratio - a.x) / (b.x * ratio + b.y);                    \
    }

/* exp(LARGE) is just short of the largest number. */
#define CLUA_COMPLEX_EXPONENTIALS(T, real, LARGE)                                                  \
    static inline T clua_##T##_cis(real angle) { return (T)(cos(angle), sin(angle)); }             \
    /* factor * exp(x) * a for an x from LARGE up, in steps that each fit. A part of 0 stays 0. */ \
    static inline T clua_##T##_grow(real factor, real x, T a) {                                    \
        real leap = exp(LARGE);                                                                    \
        T grown = a * (factor * leap);                                                             \
        grown *= x < 2 * LARGE ? 1 : leap;                                                         \
        grown *= exp(x < 2 * LARGE ? x - LARGE : x - 2 * LARGE);                                   \
        return (T)(grown.x, a.y == 0 ? a.y : grown.y);                                             \
    }                                                                                              \
    static inline T T##_exp(T a) {                                                                 \
        T turn = clua_##T##_cis(a.y);                                                              \
        if (a.x < LARGE && isfinite(a.y)) return exp(a.x) * turn;                                  \
        if (isfinite(a.y)) return clua_##T##_grow(1, a.x, turn);                                   \
        if (a.x == -INFINITY) return (T)(0, copysign((real)0, a.y));                               \
        return (T)(isinf(a.x) ? a.x : NAN, NAN);                                                   \
    }                                                                                              \
    static inline T T##_sinh(T a) {                                                                \
        T turn = clua_##T##_cis(a.y);                                                              \
        if (fabs(a.x) < LARGE && isfinite(a.y)) return (T)(sinh(a.x), cosh(a.x)) * turn;           \
        if (!isfinite(a.y)) return (T)(a.x == 0 || isinf(a.x) ? a.x : NAN, NAN);                   \
        return clua_##T##_grow(0.5f, fabs(a.x), turn * (T)(copysign((real)1, a.x), 1));            \
    }                                                                                              \
    static inline T T##_cosh(T a) {                                                                \
        T turn = clua_##T##_cis(a.y);                                                              \
        if (fabs(a.x) < LARGE && isfinite(a.y)) return (T)(cosh(a.x), sinh(a.x)) * turn;           \
        if (!isfinite(a.y)) return (T)(isinf(a.x) ? INFINITY : NAN, a.x == 0 ? 0 : NAN);           \
        return clua_##T##_grow(0.5f, fabs(a.x), turn * (T)(1, copysign((real)1, a.x)));            \
    }                                                                                              \
    /* Beyond 20 the real part is 1 to every digit, while sinh and cosh go on to overflow. */      \
    static inline T T##_tanh(T a) {                                                                \
        T turn = clua_##T##_cis(a.y);                                                              \
        if (fabs(a.x) < 20 && isfinite(a.y)) {                                                     \
            real odd = sinh(a.x);                                                                  \
            return (T)(odd * cosh(a.x), turn.x * turn.y) / (odd * odd + turn.x * turn.x);          \
        }                                                                                          \
        if (isnan(a.x)) return (T)(a.x, a.y == 0 ? a.y : NAN);                                     \
        real one = copysign((real)1, a.x), decay = exp(-fabs(a.x));                                \
        if (isfinite(a.y)) return (T)(one, 4 * turn.x * turn.y * decay * decay);                   \
        return isinf(a.x) ? (T)(one, copysign((real)0, a.y)) : (T)(a.x == 0 ? a.x : NAN, NAN);     \
    }                                                                                              \
    static inline T T##_sin(T a) { return T##_sinh(a.yx).yx; }                                     \
    static inline T T##_cos(T a) { return T##_conj(T##_cosh(a.yx)); }                              \
    static inline T T##_tan(T a) { return T##_tanh(a.yx).yx; }

#define CLUA_COMPLEX_POWERS(T, real, SAFE)                                                         \
    static inline real T##_abs(T a) { return hypot(a.x, a.y); }                                    \
    static inline real T##_arg(T a) { return atan2(a.y, a.x); }                                    \
    /* large^2 + small^2 - 1. Each sum is exact wherever the next one cancels. */                  \
    static inline real clua_##T##_past_one(real large, real small) {                               \
        real first = fma(large, large, (real)0), second = fma(small, small, (real)0);              \
        real share = second < 0.25f ? 0 : 0.5f;                                                    \
        real sum = (first - (1 - share)) + (second - share);                                       \
        return sum + fma(large, large, -first) + fma(small, small, -second);                       \
    }                                                                                              \
    static inline T T##_log(T a) {                                                                 \
        real large = fmax(fabs(a.x), fabs(a.y)), small = fmin(fabs(a.x), fabs(a.y));               \
        real norm = a.x * a.x + a.y * a.y, angle = T##_arg(a);                                     \
        if (norm > 0.5f && norm < 2)                                                               \
            return (T)(log1p(clua_##T##_past_one(large, small)) / 2, angle);                       \
        if (norm > 1 / SAFE && norm < INFINITY) return (T)(log(norm) / 2, angle);                  \
        if (large == 0 || !clua_##T##_finite(a)) return (T)(log(T##_abs(a)), angle);               \
        real ratio = small / large;                                                                \
        return (T)(log(large) + log1p(ratio * ratio) / 2, angle);                                  \
    }                                                                                              \
    /* The larger part comes from a sum, and the smaller from a quotient, so nothing cancels. */   \
    static inline T T##_sqrt(T a) {                                                                \
        real both_parts = fabs(a.x) + fabs(a.y), rescale = 1;                                      \
        if (!(both_parts > 1 / SAFE && both_parts < SAFE)) {                                       \
            if (isinf(a.y)) return (T)(INFINITY, a.y);                                             \
            if (both_parts == 0) return (T)(0, a.y);                                               \
            rescale = both_parts < 1 ? 0x1p30f : 0.25f;                                            \
        }                                                                                          \
        T scaled = a * (rescale * rescale);                                                        \
        real large = sqrt((T##_abs(scaled) + fabs(scaled.x)) / 2) / rescale;                       \
        real small = fabs(a.y) / (2 * large);                                                      \
        return a.x >= 0 ? (T)(large, copysign(small, a.y)) : (T)(small, copysign(large, a.y));     \
    }                                                                                              \
    /* The product of a with itself, for `times` from 1 up. */                                     \
    static inline T clua_##T##_repeat(T a, int times) {                                            \
        T product = a;                                                                             \
        for (int bit = 30 - clz(times); bit >= 0; bit--) {                                         \
            product = T##_mul(product, product);                                                   \
            if (times >> bit & 1) product = T##_mul(product, a);                                   \
        }                                                                                          \
        return product;                                                                            \
    }                                                                                              \
    static inline T clua_##T##_whole_pow(T a, int power) {                                         \
        if (power == 0) return (T)(1, 0);                                                          \
        int times = power < 0 ? -power : power, of_a = 0;                                          \
        T product = clua_##T##_repeat(a, times);                                                   \
        real both_parts = fabs(product.x) + fabs(product.y), large = fmax(fabs(a.x), fabs(a.y));   \
        bool is_lost = !isfinite(both_parts) || (power < 0 && both_parts < 1 / SAFE);              \
        if (is_lost && times > 1 && large > 0 && clua_##T##_finite(a)) {                           \
            of_a = ilogb(large);                                                                   \
            product = clua_##T##_repeat((T)(ldexp(a.x, -of_a), ldexp(a.y, -of_a)), times);         \
        }                                                                                          \
        if (power < 0) product = T##_div((T)(1, 0), product);                                      \
        if (of_a == 0) return product;                                                             \
        return (T)(ldexp(product.x, of_a * power), ldexp(product.y, of_a * power));                \
    }                                                                                              \
    /* Small whole powers are products, so that those of whole numbers are exact. */               \
    static inline T T##_pow(T a, T b) {                                                            \
        if (b.y == 0 && b.x == trunc(b.x) && fabs(b.x) <= 64)                                      \
            return clua_##T##_whole_pow(a, (int)b.x);                                              \
        return a.x == 0 && a.y == 0 && b.x > 0 ? (T)(0) : T##_exp(T##_mul(b, T##_log(a)));         \
    }

#define CLUA_DEFINE_COMPLEX(T, real, ROOT, SAFE, LARGE)                                            \
    CLUA_COMPLEX_PRODUCT(T, real, ROOT)                                                            \
    CLUA_COMPLEX_QUOTIENT(T, real, SAFE)                                                           \
    CLUA_COMPLEX_EXPONENTIALS(T, real, LARGE)                                                      \
    CLUA_COMPLEX_POWERS(T, real, SAFE)

CLUA_DEFINE_COMPLEX(cfloat, float, 0x1p65f, 0x1p40f, 88.0f)

#ifdef cl_khr_fp64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
CLUA_DEFINE_COMPLEX(cdouble, double, 0x1p513, 0x1p330, 709.0)
#endif

#ifdef CLUA_DOUBLE
typedef cdouble vcomplex;
#define CLUA_VCOMPLEX(name) cdouble_##name
#else
typedef cfloat vcomplex;
#define CLUA_VCOMPLEX(name) cfloat_##name
#endif

#define vcomplex_add CLUA_VCOMPLEX(add)
#define vcomplex_sub CLUA_VCOMPLEX(sub)
#define vcomplex_mul CLUA_VCOMPLEX(mul)
#define vcomplex_div CLUA_VCOMPLEX(div)
#define vcomplex_conj CLUA_VCOMPLEX(conj)
#define vcomplex_abs CLUA_VCOMPLEX(abs)
#define vcomplex_arg CLUA_VCOMPLEX(arg)
#define vcomplex_exp CLUA_VCOMPLEX(exp)
#define vcomplex_log CLUA_VCOMPLEX(log)
#define vcomplex_sqrt CLUA_VCOMPLEX(sqrt)
#define vcomplex_pow CLUA_VCOMPLEX(pow)
#define vcomplex_sin CLUA_VCOMPLEX(sin)
#define vcomplex_cos CLUA_VCOMPLEX(cos)
#define vcomplex_tan CLUA_VCOMPLEX(tan)
#define vcomplex_sinh CLUA_VCOMPLEX(sinh)
#define vcomplex_cosh CLUA_VCOMPLEX(cosh)
#define vcomplex_tanh CLUA_VCOMPLEX(tanh)

#endif
