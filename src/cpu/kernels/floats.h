// Float formats and rounding, on vectors: float32 to and from narrower floats, and floats to
// integers. Everything assumes the default floating-point mode; see base/float_mode.h.
#pragma once

#include "cpu/kernels/tier.h"

enum {
    F32_INFINITY = 0x7f800000,
    F32_NAN = 0x7fc00000
};

/// The constants of a signed float type narrower than float32, in the form that the lanes need.
typedef struct minifloat {
    int dropped;    ///< mantissa bits that float32 has more
    int sign_shift; ///< from its sign bit up to float32's
    int32_t sign, largest, nan;
    int32_t rebias; ///< the bits of a float32 less those of the shifted code
    int32_t fnuz;   ///< a mask
} minifloat;

SIMD_INLINE minifloat minifloat_of(const tvi_type *type)
{
    int32_t sign = 1 << (type->bits - 1);
    return (minifloat){
        .dropped = 23 - type->mantissa_bits,
        .sign_shift = 32 - type->bits,
        .sign = sign,
        .largest = (int32_t)type->largest_code,
        .nan = type->specials == TVI_FNUZ || type->specials == TVI_FINITE ? sign : sign - 1,
        .rebias = (127 - type->bias) * (1 << 23),
        .fnuz = type->specials == TVI_FNUZ ? -1 : 0,
    };
}

SIMD_INLINE vi32 magnitude_of(vf32 x)
{
    return (vi32)x & INT32_MAX;
}

SIMD_INLINE vf32 from_minifloat(vi32 code, const minifloat *format)
{
    vi32 magnitude = code & (format->sign - 1);
    // A subnormal code that is read as a normal one, x, stands for 2x less the smallest normal
    // value. That is below x for just those codes.
    vf32 normal = (vf32)((magnitude << format->dropped) + format->rebias);
    vf32 smallest_normal = (vf32)SIMD_SPLAT(vi32, format->rebias + (1 << 23));
    vi32 bits = (vi32)simd_min_f32(normal, normal + (normal - smallest_normal));
    // Above the largest code, the mantissa already tells infinity from NaN.
    bits |= (magnitude > format->largest) & F32_INFINITY;
    if (format->fnuz)
        bits |= (code == format->sign) & F32_NAN;
    return (vf32)(bits | (vi32)((vu32)(code ^ magnitude) << format->sign_shift));
}

// Adding a power of two whose last bit is worth the result's last bit makes the processor round,
// for normal and subnormal results alike. Without `saturate`, overflow ends on the code after the
// largest, which is infinity or NaN in every format.
SIMD_INLINE vi32 to_minifloat(vf32 x, const minifloat *format, bool saturate)
{
    int32_t ceiling = ((format->largest + !saturate) << format->dropped) + format->rebias;
    int32_t lowest_exponent = format->rebias + (1 << 23);
    vi32 magnitude = magnitude_of(x);
    vi32 capped = simd_min_i32(magnitude, SIMD_SPLAT(vi32, ceiling));
    vi32 exponent = simd_max_i32(capped & F32_INFINITY, SIMD_SPLAT(vi32, lowest_exponent));
    vi32 rounder = exponent + (format->dropped << 23);
    vi32 code = (vi32)((vf32)capped + (vf32)rounder) - rounder;
    code += (exponent - lowest_exponent) >> format->dropped;

    code = simd_max_i32(code, (magnitude > F32_INFINITY) & format->nan);
    vi32 sign = (vi32)((vu32)x >> format->sign_shift) & format->sign;
    return code | (sign & ~((code == 0) & format->fnuz));
}

SIMD_INLINE vi32 to_bfloat16(vf32 x)
{
    vu32 bits = (vu32)x;
    vu32 rounded = bits + 0x7fff + ((bits >> 16) & 1);
    return (vi32)(SIMD_SELECT(magnitude_of(x) > F32_INFINITY, bits | F32_NAN, rounded) >> 16);
}

// Code 0 is 2^-127, a subnormal float32, and so is the tie between it and code 1.
enum {
    E8M0_SMALLEST = 0x400000,
    E8M0_FIRST_TIE = 0x600000,
    E8M0_NAN = 255
};

SIMD_INLINE vf32 from_e8m0(vi32 code)
{
    return (vf32)(code << 23 | (((code == 0) | (code == E8M0_NAN)) & E8M0_SMALLEST));
}

SIMD_INLINE vi32 to_e8m0(vf32 x, bool saturate)
{
    vi32 bits = (vi32)x;
    vi32 code = (vi32)(((vu32)bits + (1 << 22)) >> 23) & (bits >= E8M0_FIRST_TIE);
    code = simd_min_i32(code, SIMD_SPLAT(vi32, E8M0_NAN - saturate));
    return code | (((bits <= 0) | (bits > F32_INFINITY)) & E8M0_NAN);
}

/// Rounds toward zero, then sets the last bit if anything was lost.
SIMD_INLINE vf32 f64_to_odd_f32(vf64 a, vf64 b)
{
    vf32 nearest = simd_f64_to_f32(a, b);
    vi64 exact_a = (vi64)a & INT64_MAX, exact_b = (vi64)b & INT64_MAX;
    vf64 back_a = simd_f32_to_f64((vf32)magnitude_of(nearest), 0);
    vf64 back_b = simd_f32_to_f64((vf32)magnitude_of(nearest), 1);
    vi32 too_far =
        simd_narrow_to_32((vi64)(back_a > (vf64)exact_a), (vi64)(back_b > (vf64)exact_b));
    vi32 too_near =
        simd_narrow_to_32((vi64)(back_a < (vf64)exact_a), (vi64)(back_b < (vf64)exact_b));
    return (vf32)(((vi32)nearest + too_far) | ((too_far | too_near) & 1));
}

// Each half of the integer goes into the mantissa of a float that has room for it. The only
// rounding is in the last sum.
SIMD_INLINE vf64 integer_to_f64(vu64 v, bool is_signed, bool to_odd)
{
    if (to_odd) {
        // Beyond 2^53, fold the 11 lowest bits into the next, so that the rest converts exactly.
        vu64 large = (vu64)((v + (is_signed ? UINT64_C(1) << 53 : 0)) >> (53 + is_signed) != 0);
        vu64 folded = (v | ((v & 0x7ff) + 0x7ff)) & ~UINT64_C(0x7ff);
        v = SIMD_SELECT(large, folded, v);
    }
    vf64 low = (vf64)((v & UINT32_MAX) | (vu64)SIMD_SPLAT(vf64, 0x1p52));
    vf64 high = (vf64)((v >> 32 ^ (is_signed ? 0x80000000u : 0)) | (vu64)SIMD_SPLAT(vf64, 0x1p84));
    return (high - (0x1p84 + 0x1p52 + (is_signed ? 0x1p63 : 0))) + low;
}

/// Beyond 2^24, folds the 8 lowest bits into the next, so that the rest converts exactly.
SIMD_INLINE vi32 fold_unless(vi32 is_small, vi32 v)
{
    return SIMD_SELECT(is_small, v, (v | ((v & 0xff) + 0xff)) & ~0xff);
}

SIMD_INLINE vf32 i32_to_odd_f32(vi32 v)
{
    return __builtin_convertvector(fold_unless((vi32)(((vu32)v + (1 << 24)) >> 25) == 0, v), vf32);
}

/// Each half is exact, so only the sum rounds.
SIMD_INLINE vf32 u32_to_f32(vu32 v)
{
    return __builtin_convertvector((vi32)(v >> 16), vf32) * 65536 +
           __builtin_convertvector((vi32)(v & 0xffff), vf32);
}

SIMD_INLINE vf32 u32_to_odd_f32(vu32 v)
{
    return u32_to_f32((vu32)fold_unless(v >> 24 == 0, (vi32)v));
}

// These return a value that truncates to the rounded integer. Adding the float just below one half
// carries exactly when the fraction is one half or more.

SIMD_INLINE vf32 round_f32(vf32 x, tv_rounding rounding)
{
    if (rounding == TV_ROUND_TOWARD_ZERO)
        return x;
    if (rounding == TV_ROUND_NEAREST_EVEN)
        return simd_round_f32(x);
    return x + (vf32)(((vi32)x & INT32_MIN) | (vi32)SIMD_SPLAT(vf32, 0x1.fffffep-2f));
}

SIMD_INLINE vf64 round_f64(vf64 x, tv_rounding rounding)
{
    if (rounding == TV_ROUND_TOWARD_ZERO)
        return x;
    if (rounding == TV_ROUND_NEAREST_EVEN)
        return simd_round_f64(x);
    return x + (vf64)(((vi64)x & INT64_MIN) | (vi64)SIMD_SPLAT(vf64, 0x1.fffffffffffffp-2));
}

/// NaN stays.
SIMD_INLINE vf32 clamp_f32(vf32 x, float low, float high)
{
    return simd_min_f32(SIMD_SPLAT(vf32, high), simd_max_f32(SIMD_SPLAT(vf32, low), x));
}

SIMD_INLINE vf64 clamp_f64(vf64 x, double low, double high)
{
    return simd_min_f64(SIMD_SPLAT(vf64, high), simd_max_f64(SIMD_SPLAT(vf64, low), x));
}

// Truncate modulo 2^32 or 2^64, by shifting the mantissa. NaN and infinity shift out to 0.
#define DEFINE_WRAP(name, real, word, mask, bits, mantissa, bias)                                  \
    SIMD_INLINE word name(real x)                                                                  \
    {                                                                                              \
        word one = (word){} + 1, negative = -((word)x >> ((bits) - 1));                            \
        word digits = ((word)x & ((one << (mantissa)) - 1)) | one << (mantissa);                   \
        word up = ((word)x << 1 >> ((mantissa) + 1)) - ((bias) + (mantissa)), down = -up;          \
        word whole = (digits << (up % (bits)) & (word)((mask)(up / (bits)) == 0)) |                \
                     (digits >> (down % (bits)) & (word)((mask)(down / (bits)) == 0));             \
        return (whole ^ negative) - negative;                                                      \
    }

DEFINE_WRAP(wrap_f32, vf32, vu32, vi32, 32, 23, 127)
DEFINE_WRAP(wrap_f64, vf64, vu64, vi64, 64, 52, 1023)
