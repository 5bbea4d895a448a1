// Primitives for any target of gcc or clang: one lane, in the compiler's own vector operations.
#pragma once

#include "cpu/simd/one_lane.h"

/// In a tier that can look up bytes, a vector is one table of this size, or several. It then has:
/// - simd_lookup(): bytes by their places in the same table of up to 4 vectors, put end to end
/// - simd_load_tables() and simd_store_tables(), with an address for each
/// - simd_multiply_pairs(): the sum of each two neighbouring products of 16 bits
#define SIMD_TABLE_BYTES 0
#define SIMD_HAS_F16 0 ///< simd_load_f16() and simd_to_f16()

/// Loads SIMD_WORDS integers of 1 or 2 bytes.
SIMD_INLINE vi32 simd_load_widened(const void *from, int width, bool is_signed)
{
    uint64_t bytes = 0;
    memcpy(&bytes, from, (size_t)width * 4);
    vu8 v = (vu8)(vu64){bytes, 0};
    if (width == 1)
        v = simd_zip_low(v, v, 1);
    v = simd_zip_low(v, v, 2);
    return is_signed ? (vi32)v >> (32 - 8 * width) : (vi32)((vu32)v >> (32 - 8 * width));
}

/// Loads half a vector of bytes.
SIMD_INLINE vu16 simd_load_bytes_widened(const void *from)
{
    uint64_t bytes;
    memcpy(&bytes, from, sizeof bytes);
    return (vu16)simd_zip_low((vu8)(vu64){bytes, 0}, (vu8){}, 1);
}

/// The high half of each product.
SIMD_INLINE vi16 simd_multiply_high(vi16 a, vi16 b)
{
#ifdef __SSE2__
    return (vi16)_mm_mulhi_epi16((__m128i)a, (__m128i)b);
#else
    vi32 even = ((vi32)((vu32)a << 16) >> 16) * ((vi32)((vu32)b << 16) >> 16);
    vi32 odd = ((vi32)a >> 16) * ((vi32)b >> 16);
    return (vi16)((vu32)even >> 16 | ((vu32)odd & 0xffff0000));
#endif
}

/// Clamps to 0..255, and alternates the bytes.
SIMD_INLINE vu8 simd_saturate_and_zip(vi16 even, vi16 odd)
{
    vu16 low = (vu16)((even & (even > 0)) | (even > 255)),
         high = (vu16)((odd & (odd > 0)) | (odd > 255));
    return (vu8)((low & 0xff) | high << 8);
}

/// Widen the first (0) or second (1) half of a vector.
SIMD_INLINE vi64 simd_widen_to_64(vi32 v, int half, bool is_signed)
{
    vu8 top = is_signed ? (vu8)(v >> 31) : (vu8){};
    return (vi64)(half ? simd_zip_high((vu8)v, top, 4) : simd_zip_low((vu8)v, top, 4));
}

SIMD_INLINE vf64 simd_i32_to_f64(vi32 v, int half)
{
    return (vf64){v[2 * half], v[2 * half + 1]};
}

SIMD_INLINE vf64 simd_f32_to_f64(vf32 v, int half)
{
    return (vf64){v[2 * half], v[2 * half + 1]};
}

SIMD_INLINE vf32 simd_f64_to_f32(vf64 a, vf64 b)
{
    return (vf32){(float)a[0], (float)a[1], (float)b[0], (float)b[1]};
}

/// Toward zero; the values fit.
SIMD_INLINE vi32 simd_f64_to_i32(vf64 a, vf64 b)
{
    return (vi32){(int32_t)a[0], (int32_t)a[1], (int32_t)b[0], (int32_t)b[1]};
}

/// To the nearest integer, ties to even. Adding 2^23 pushes the fraction out of a float.
SIMD_INLINE vf32 simd_round_f32(vf32 x)
{
    vf32 size = (vf32)((vi32)x & INT32_MAX);
    vi32 rounded = (vi32)((size + 0x1p23f) - 0x1p23f) | ((vi32)x & INT32_MIN);
    return SIMD_SELECT(size < 0x1p23f, rounded, x);
}

SIMD_INLINE vf32 simd_truncate_f32(vf32 x)
{
    vf32 size = (vf32)((vi32)x & INT32_MAX), nearest = simd_round_f32(size);
    vf32 whole = nearest - (vf32)((nearest > size) & (vi32)SIMD_SPLAT(vf32, 1.0f));
    return (vf32)((vi32)whole | ((vi32)x & INT32_MIN));
}

SIMD_INLINE vf64 simd_round_f64(vf64 x)
{
    vf64 size = (vf64)((vi64)x & INT64_MAX);
    vi64 rounded = (vi64)((size + 0x1p52) - 0x1p52) | ((vi64)x & INT64_MIN);
    return SIMD_SELECT(size < 0x1p52, rounded, x);
}
