// Primitives for AVX-512 with BW, DQ and VBMI. portable.h says what each does.
#pragma once

#include "cpu/simd/x86.h"

#define SIMD_TABLE_BYTES 64
#define SIMD_HAS_F16 1

SIMD_INLINE void simd_stream(void *to, vu8 v)
{
    _mm512_stream_si512(to, (__m512i)v);
}

SIMD_INLINE void simd_fence(void)
{
    _mm_sfence();
}

SIMD_INLINE __m256i half_of(__m512i v, int half)
{
    return half ? _mm512_extracti64x4_epi64(v, 1) : _mm512_castsi512_si256(v);
}

SIMD_INLINE __m512i join(__m256i low, __m256i high)
{
    return _mm512_inserti64x4(_mm512_castsi256_si512(low), high, 1);
}

SIMD_INLINE vu8 simd_load_lanes(const uint8_t *const from[SIMD_LANES])
{
    __m512i v = _mm512_castsi128_si512(_mm_loadu_si128((const void *)from[0]));
    v = _mm512_mask_broadcast_i32x4(v, 0x00f0, _mm_loadu_si128((const void *)from[1]));
    v = _mm512_mask_broadcast_i32x4(v, 0x0f00, _mm_loadu_si128((const void *)from[2]));
    return (vu8)_mm512_mask_broadcast_i32x4(v, 0xf000, _mm_loadu_si128((const void *)from[3]));
}

SIMD_INLINE vu8 simd_load_tables(const uint8_t *const from[1])
{
    return simd_load(from[0]);
}

SIMD_INLINE void simd_store_tables(uint8_t *const to[1], vu8 v)
{
    simd_store(to[0], v);
}

SIMD_INLINE vu8 simd_zip_low(vu8 a, vu8 b, int width)
{
    switch (width) {
    case 1: return (vu8)_mm512_unpacklo_epi8((__m512i)a, (__m512i)b);
    case 2: return (vu8)_mm512_unpacklo_epi16((__m512i)a, (__m512i)b);
    case 4: return (vu8)_mm512_unpacklo_epi32((__m512i)a, (__m512i)b);
    default: return (vu8)_mm512_unpacklo_epi64((__m512i)a, (__m512i)b);
    }
}

SIMD_INLINE vu8 simd_zip_high(vu8 a, vu8 b, int width)
{
    switch (width) {
    case 1: return (vu8)_mm512_unpackhi_epi8((__m512i)a, (__m512i)b);
    case 2: return (vu8)_mm512_unpackhi_epi16((__m512i)a, (__m512i)b);
    case 4: return (vu8)_mm512_unpackhi_epi32((__m512i)a, (__m512i)b);
    default: return (vu8)_mm512_unpackhi_epi64((__m512i)a, (__m512i)b);
    }
}

/// 0, 1, 2, ...
SIMD_INLINE vu8 simd_places(void)
{
    return (vu8)((vu64){0, 1, 2, 3, 4, 5, 6, 7} * 0x0808080808080808 + 0x0706050403020100);
}

SIMD_INLINE __m512i look_up_in_two(const vu8 *tables, int count, vu8 places)
{
    if (count == 1)
        return _mm512_permutexvar_epi8((__m512i)places, (__m512i)tables[0]);
    return _mm512_permutex2var_epi8((__m512i)tables[0], (__m512i)places, (__m512i)tables[1]);
}

SIMD_INLINE vu8 simd_lookup(const vu8 *tables, int count, vu8 places)
{
    __m512i first = look_up_in_two(tables, count, places);
    if (count <= 2)
        return (vu8)first;
    return (vu8)_mm512_mask_blend_epi8(_mm512_movepi8_mask((__m512i)places), first,
                                       look_up_in_two(tables + 2, count - 2, places));
}

SIMD_INLINE vi32 simd_load_widened(const void *from, int width, bool is_signed)
{
    if (width == 1) {
        __m128i bytes = _mm_loadu_si128(from);
        return (vi32)(is_signed ? _mm512_cvtepi8_epi32(bytes) : _mm512_cvtepu8_epi32(bytes));
    }
    __m256i pairs = _mm256_loadu_si256(from);
    return (vi32)(is_signed ? _mm512_cvtepi16_epi32(pairs) : _mm512_cvtepu16_epi32(pairs));
}

SIMD_INLINE vu16 simd_load_bytes_widened(const void *from)
{
    return (vu16)_mm512_cvtepu8_epi16(_mm256_loadu_si256(from));
}

SIMD_INLINE vi16 simd_multiply_high(vi16 a, vi16 b)
{
    return (vi16)_mm512_mulhi_epi16((__m512i)a, (__m512i)b);
}

SIMD_INLINE vi32 simd_multiply_pairs(vi16 a, vi16 b)
{
    return (vi32)_mm512_madd_epi16((__m512i)a, (__m512i)b);
}

SIMD_INLINE vu8 simd_saturate_and_zip(vi16 even, vi16 odd)
{
    __m128i zip = _mm_setr_epi8(0, 8, 1, 9, 2, 10, 3, 11, 4, 12, 5, 13, 6, 14, 7, 15);
    return (vu8)_mm512_shuffle_epi8(_mm512_packus_epi16((__m512i)even, (__m512i)odd),
                                    _mm512_broadcast_i32x4(zip));
}

SIMD_INLINE vf32 simd_load_f16(const void *from)
{
    return (vf32)_mm512_cvtph_ps(_mm256_loadu_si256(from));
}

SIMD_INLINE vu8 simd_to_f16(vf32 a, vf32 b)
{
    return (vu8)join(_mm512_cvtps_ph((__m512)a, _MM_FROUND_TO_NEAREST_INT),
                     _mm512_cvtps_ph((__m512)b, _MM_FROUND_TO_NEAREST_INT));
}

SIMD_INLINE vi64 simd_widen_to_64(vi32 v, int half, bool is_signed)
{
    __m256i words = half_of((__m512i)v, half);
    return (vi64)(is_signed ? _mm512_cvtepi32_epi64(words) : _mm512_cvtepu32_epi64(words));
}

SIMD_INLINE vf64 simd_i32_to_f64(vi32 v, int half)
{
    return (vf64)_mm512_cvtepi32_pd(half_of((__m512i)v, half));
}

SIMD_INLINE vf64 simd_f32_to_f64(vf32 v, int half)
{
    return (vf64)_mm512_cvtps_pd((__m256)half_of((__m512i)v, half));
}

/// The even elements of `width` bytes, from two vectors.
SIMD_INLINE vu8 take_even(__m512i a, __m512i b, int width)
{
    const vu8 indices = simd_places() + (simd_places() & (uint8_t)-width);
    return (vu8)_mm512_permutex2var_epi8(a, (__m512i)indices, b);
}

SIMD_INLINE vi32 simd_narrow_to_32(vi64 a, vi64 b)
{
    return (vi32)take_even((__m512i)a, (__m512i)b, 4);
}

SIMD_INLINE vu8 simd_narrow_to_16(vi32 a, vi32 b)
{
    return take_even((__m512i)a, (__m512i)b, 2);
}

SIMD_INLINE vu8 simd_narrow_16_to_8(vu16 a, vu16 b)
{
    return take_even((__m512i)a, (__m512i)b, 1);
}

SIMD_INLINE vu8 simd_narrow_to_8(vi32 a, vi32 b, vi32 c, vi32 d)
{
    return simd_narrow_16_to_8((vu16)simd_narrow_to_16(a, b), (vu16)simd_narrow_to_16(c, d));
}

SIMD_INLINE vf32 simd_f64_to_f32(vf64 a, vf64 b)
{
    return (vf32)join((__m256i)_mm512_cvtpd_ps((__m512d)a), (__m256i)_mm512_cvtpd_ps((__m512d)b));
}

SIMD_INLINE vi32 simd_f64_to_i32(vf64 a, vf64 b)
{
    return (vi32)join(_mm512_cvttpd_epi32((__m512d)a), _mm512_cvttpd_epi32((__m512d)b));
}

SIMD_INLINE vf32 simd_round_f32(vf32 x)
{
    return (vf32)_mm512_roundscale_ps((__m512)x, _MM_FROUND_TO_NEAREST_INT | _MM_FROUND_NO_EXC);
}

SIMD_INLINE vf32 simd_truncate_f32(vf32 x)
{
    return (vf32)_mm512_roundscale_ps((__m512)x, _MM_FROUND_TO_ZERO | _MM_FROUND_NO_EXC);
}

SIMD_INLINE vf64 simd_round_f64(vf64 x)
{
    return (vf64)_mm512_roundscale_pd((__m512d)x, _MM_FROUND_TO_NEAREST_INT | _MM_FROUND_NO_EXC);
}

SIMD_INLINE bool simd_any(vu64 v)
{
    return _mm512_test_epi64_mask((__m512i)v, (__m512i)v) != 0;
}
