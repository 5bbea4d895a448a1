// Primitives for AVX2 with F16C. portable.h says what each does.
#pragma once

#include "cpu/simd/x86.h"

#define SIMD_TABLE_BYTES 16
#define SIMD_HAS_F16 1

SIMD_INLINE void simd_stream(void *to, vu8 v)
{
    _mm256_stream_si256(to, (__m256i)v);
}

SIMD_INLINE void simd_fence(void)
{
    _mm_sfence();
}

SIMD_INLINE __m128i load_16_bytes(const void *from)
{
    return _mm_loadu_si128(from);
}

SIMD_INLINE __m128i half_of(__m256i v, int half)
{
    return half ? _mm256_extracti128_si256(v, 1) : _mm256_castsi256_si128(v);
}

SIMD_INLINE vu8 simd_load_lanes(const uint8_t *const from[SIMD_LANES])
{
    return (vu8)_mm256_set_m128i(load_16_bytes(from[1]), load_16_bytes(from[0]));
}

SIMD_INLINE vu8 simd_load_tables(const uint8_t *const from[2])
{
    return simd_load_lanes(from);
}

SIMD_INLINE void simd_store_tables(uint8_t *const to[2], vu8 v)
{
    _mm_storeu_si128((void *)to[0], half_of((__m256i)v, 0));
    _mm_storeu_si128((void *)to[1], half_of((__m256i)v, 1));
}

SIMD_INLINE vu8 simd_zip_low(vu8 a, vu8 b, int width)
{
    switch (width) {
    case 1: return (vu8)_mm256_unpacklo_epi8((__m256i)a, (__m256i)b);
    case 2: return (vu8)_mm256_unpacklo_epi16((__m256i)a, (__m256i)b);
    case 4: return (vu8)_mm256_unpacklo_epi32((__m256i)a, (__m256i)b);
    default: return (vu8)_mm256_unpacklo_epi64((__m256i)a, (__m256i)b);
    }
}

SIMD_INLINE vu8 simd_zip_high(vu8 a, vu8 b, int width)
{
    switch (width) {
    case 1: return (vu8)_mm256_unpackhi_epi8((__m256i)a, (__m256i)b);
    case 2: return (vu8)_mm256_unpackhi_epi16((__m256i)a, (__m256i)b);
    case 4: return (vu8)_mm256_unpackhi_epi32((__m256i)a, (__m256i)b);
    default: return (vu8)_mm256_unpackhi_epi64((__m256i)a, (__m256i)b);
    }
}

SIMD_INLINE vu8 simd_lookup(const vu8 *tables, int count, vu8 places)
{
    vu8 found = {};
    TVI_UNROLL
    for (int i = 0; i < count; i++) {
        // Places in other tables get the high bit, which gives zero. Loops compute this once.
        __m256i own =
            _mm256_adds_epu8((__m256i)(places - (uint8_t)(16 * i)), _mm256_set1_epi8(112));
        found |= (vu8)_mm256_shuffle_epi8((__m256i)tables[i], count == 1 ? (__m256i)places : own);
    }
    return found;
}

SIMD_INLINE vi32 simd_load_widened(const void *from, int width, bool is_signed)
{
    if (width == 1) {
        __m128i bytes = _mm_loadl_epi64(from);
        return (vi32)(is_signed ? _mm256_cvtepi8_epi32(bytes) : _mm256_cvtepu8_epi32(bytes));
    }
    __m128i pairs = load_16_bytes(from);
    return (vi32)(is_signed ? _mm256_cvtepi16_epi32(pairs) : _mm256_cvtepu16_epi32(pairs));
}

SIMD_INLINE vu16 simd_load_bytes_widened(const void *from)
{
    return (vu16)_mm256_cvtepu8_epi16(load_16_bytes(from));
}

SIMD_INLINE vi16 simd_multiply_high(vi16 a, vi16 b)
{
    return (vi16)_mm256_mulhi_epi16((__m256i)a, (__m256i)b);
}

SIMD_INLINE vi32 simd_multiply_pairs(vi16 a, vi16 b)
{
    return (vi32)_mm256_madd_epi16((__m256i)a, (__m256i)b);
}

SIMD_INLINE vu8 simd_saturate_and_zip(vi16 even, vi16 odd)
{
    __m128i zip = _mm_setr_epi8(0, 8, 1, 9, 2, 10, 3, 11, 4, 12, 5, 13, 6, 14, 7, 15);
    return (vu8)_mm256_shuffle_epi8(_mm256_packus_epi16((__m256i)even, (__m256i)odd),
                                    _mm256_set_m128i(zip, zip));
}

SIMD_INLINE vf32 simd_load_f16(const void *from)
{
    return (vf32)_mm256_cvtph_ps(load_16_bytes(from));
}

SIMD_INLINE vu8 simd_to_f16(vf32 a, vf32 b)
{
    return (vu8)_mm256_set_m128i(_mm256_cvtps_ph((__m256)b, _MM_FROUND_TO_NEAREST_INT),
                                 _mm256_cvtps_ph((__m256)a, _MM_FROUND_TO_NEAREST_INT));
}

SIMD_INLINE vi64 simd_widen_to_64(vi32 v, int half, bool is_signed)
{
    __m128i words = half_of((__m256i)v, half);
    return (vi64)(is_signed ? _mm256_cvtepi32_epi64(words) : _mm256_cvtepu32_epi64(words));
}

SIMD_INLINE vf64 simd_i32_to_f64(vi32 v, int half)
{
    return (vf64)_mm256_cvtepi32_pd(half_of((__m256i)v, half));
}

SIMD_INLINE vf64 simd_f32_to_f64(vf32 v, int half)
{
    return (vf64)_mm256_cvtps_pd((__m128)half_of((__m256i)v, half));
}

// Packing works within lanes; a permutation then puts the lanes' pieces in order.

SIMD_INLINE vi32 simd_narrow_to_32(vi64 a, vi64 b)
{
    return (vi32)_mm256_permute4x64_epi64((__m256i)_mm256_shuffle_ps((__m256)a, (__m256)b, 0x88),
                                          0xd8);
}

SIMD_INLINE vu8 simd_narrow_to_16(vi32 a, vi32 b)
{
    return (vu8)_mm256_permute4x64_epi64(_mm256_packus_epi32((__m256i)a, (__m256i)b), 0xd8);
}

SIMD_INLINE vu8 simd_narrow_16_to_8(vu16 a, vu16 b)
{
    return (vu8)_mm256_permute4x64_epi64(_mm256_packus_epi16((__m256i)a, (__m256i)b), 0xd8);
}

SIMD_INLINE vu8 simd_narrow_to_8(vi32 a, vi32 b, vi32 c, vi32 d)
{
    __m256i bytes = _mm256_packus_epi16(_mm256_packus_epi32((__m256i)a, (__m256i)b),
                                        _mm256_packus_epi32((__m256i)c, (__m256i)d));
    return (vu8)_mm256_permutevar8x32_epi32(bytes, _mm256_setr_epi32(0, 4, 1, 5, 2, 6, 3, 7));
}

SIMD_INLINE vf32 simd_f64_to_f32(vf64 a, vf64 b)
{
    return (vf32)_mm256_set_m128(_mm256_cvtpd_ps((__m256d)b), _mm256_cvtpd_ps((__m256d)a));
}

SIMD_INLINE vi32 simd_f64_to_i32(vf64 a, vf64 b)
{
    return (vi32)_mm256_set_m128i(_mm256_cvttpd_epi32((__m256d)b), _mm256_cvttpd_epi32((__m256d)a));
}

SIMD_INLINE vf32 simd_round_f32(vf32 x)
{
    return (vf32)_mm256_round_ps((__m256)x, _MM_FROUND_TO_NEAREST_INT | _MM_FROUND_NO_EXC);
}

SIMD_INLINE vf32 simd_truncate_f32(vf32 x)
{
    return (vf32)_mm256_round_ps((__m256)x, _MM_FROUND_TO_ZERO | _MM_FROUND_NO_EXC);
}

SIMD_INLINE vf64 simd_round_f64(vf64 x)
{
    return (vf64)_mm256_round_pd((__m256d)x, _MM_FROUND_TO_NEAREST_INT | _MM_FROUND_NO_EXC);
}

SIMD_INLINE bool simd_any(vu64 v)
{
    return !_mm256_testz_si256((__m256i)v, (__m256i)v);
}
