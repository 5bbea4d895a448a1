// Primitives for AArch64's Advanced SIMD. portable.h says what each does.
#pragma once

#include "cpu/simd/one_lane.h"

#include <arm_neon.h>

#define SIMD_TABLE_BYTES 16
#define SIMD_HAS_F16 1

SIMD_INLINE vu8 simd_load_tables(const uint8_t *const from[1])
{
    return simd_load(from[0]);
}

SIMD_INLINE void simd_store_tables(uint8_t *const to[1], vu8 v)
{
    simd_store(to[0], v);
}

SIMD_INLINE vu8 simd_lookup(const vu8 *t, int count, vu8 places)
{
    switch (count) {
    case 1: return vqtbl1q_u8(t[0], places);
    case 2: return vqtbl2q_u8((uint8x16x2_t){{t[0], t[1]}}, places);
    case 3: return vqtbl3q_u8((uint8x16x3_t){{t[0], t[1], t[2]}}, places);
    default: return vqtbl4q_u8((uint8x16x4_t){{t[0], t[1], t[2], t[3]}}, places);
    }
}

SIMD_INLINE uint8x8_t load_half(const void *from, size_t size)
{
    uint64_t bytes = 0;
    memcpy(&bytes, from, size);
    return vcreate_u8(bytes);
}

SIMD_INLINE vi32 simd_load_widened(const void *from, int width, bool is_signed)
{
    uint8x8_t bytes = load_half(from, (size_t)width * 4);
    if (is_signed)
        return vmovl_s16(width == 1 ? vget_low_s16(vmovl_s8((int8x8_t)bytes)) : (int16x4_t)bytes);
    return (vi32)vmovl_u16(width == 1 ? vget_low_u16(vmovl_u8(bytes)) : (uint16x4_t)bytes);
}

SIMD_INLINE vu16 simd_load_bytes_widened(const void *from)
{
    return vmovl_u8(load_half(from, 8));
}

SIMD_INLINE vi32 multiply_low_halves(vi16 a, vi16 b)
{
    return vmull_s16(vget_low_s16(a), vget_low_s16(b));
}

SIMD_INLINE vi16 simd_multiply_high(vi16 a, vi16 b)
{
    return vuzp2q_s16((int16x8_t)multiply_low_halves(a, b), (int16x8_t)vmull_high_s16(a, b));
}

SIMD_INLINE vi32 simd_multiply_pairs(vi16 a, vi16 b)
{
    return vpaddq_s32(multiply_low_halves(a, b), vmull_high_s16(a, b));
}

SIMD_INLINE vu8 simd_saturate_and_zip(vi16 even, vi16 odd)
{
    return vqmovun_high_s16(vqmovun_s16(vzip1q_s16(even, odd)), vzip2q_s16(even, odd));
}

SIMD_INLINE vf32 simd_load_f16(const void *from)
{
    return vcvt_f32_f16((float16x4_t)load_half(from, 8));
}

SIMD_INLINE vu8 simd_to_f16(vf32 a, vf32 b)
{
    return (vu8)vcvt_high_f16_f32(vcvt_f16_f32(a), b);
}

SIMD_INLINE vi64 simd_widen_to_64(vi32 v, int half, bool is_signed)
{
    int32x2_t words = half ? vget_high_s32(v) : vget_low_s32(v);
    return is_signed ? (vi64)vmovl_s32(words) : (vi64)vmovl_u32((uint32x2_t)words);
}

SIMD_INLINE vf64 simd_i32_to_f64(vi32 v, int half)
{
    return vcvtq_f64_s64(simd_widen_to_64(v, half, true));
}

SIMD_INLINE vf64 simd_f32_to_f64(vf32 v, int half)
{
    return half ? vcvt_high_f64_f32(v) : vcvt_f64_f32(vget_low_f32(v));
}

SIMD_INLINE vf32 simd_f64_to_f32(vf64 a, vf64 b)
{
    return vcvt_high_f32_f64(vcvt_f32_f64(a), b);
}

SIMD_INLINE vi32 simd_f64_to_i32(vf64 a, vf64 b)
{
    return simd_narrow_to_32(vcvtq_s64_f64(a), vcvtq_s64_f64(b));
}

SIMD_INLINE vf32 simd_round_f32(vf32 x)
{
    return vrndnq_f32(x);
}

SIMD_INLINE vf32 simd_truncate_f32(vf32 x)
{
    return vrndq_f32(x);
}

SIMD_INLINE vf64 simd_round_f64(vf64 x)
{
    return vrndnq_f64(x);
}
