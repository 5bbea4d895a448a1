// Stands in for src/cpu/simd/x86.h, with SIMDe's versions of AVX-512 and those that it lacks.
#pragma once
#pragma GCC system_header

#include <immintrin.h>
#define SIMDE_ENABLE_NATIVE_ALIASES
#include <simde/x86/avx512.h>

// In SIMDe 0.7.4, the first has the wrong parameters, and the second lacks parentheses.
#undef _mm512_madd_epi16
#define _mm512_madd_epi16 simde_mm512_madd_epi16
#undef _mm512_roundscale_ps
#define _mm512_roundscale_ps(v, how) simde_mm512_roundscale_ps(v, (how))

#define CHOOSE(name, type, order)                                                                  \
    SIMD_INLINE type name(type a, type b)                                                          \
    {                                                                                              \
        return SIMD_SELECT(a order b, a, b);                                                       \
    }

CHOOSE(simd_min_i16, vi16, <)
CHOOSE(simd_max_i16, vi16, >)
CHOOSE(simd_min_i32, vi32, <)
CHOOSE(simd_max_i32, vi32, >)
CHOOSE(simd_min_f32, vf32, <)
CHOOSE(simd_max_f32, vf32, >)
CHOOSE(simd_min_f64, vf64, <)
CHOOSE(simd_max_f64, vf64, >)

#define VECTOR(type, count) type __attribute__((vector_size(count * sizeof(type))))
#define CONVERT(v, count, from, to)                                                                \
    __builtin_convertvector((VECTOR(from, count))(v), VECTOR(to, count))

#define _mm512_cvtepi8_epi32(v) CONVERT(v, 16, int8_t, int32_t)
#define _mm512_cvtepu8_epi16(v) CONVERT(v, 32, uint8_t, int16_t)
#define _mm512_cvtepu8_epi32(v) CONVERT(v, 16, uint8_t, int32_t)
#define _mm512_cvtepi16_epi32(v) CONVERT(v, 16, int16_t, int32_t)
#define _mm512_cvtepu16_epi32(v) CONVERT(v, 16, uint16_t, int32_t)
#define _mm512_cvtepi32_epi64(v) CONVERT(v, 8, int32_t, int64_t)
#define _mm512_cvtepu32_epi64(v) CONVERT(v, 8, uint32_t, int64_t)
#define _mm512_cvtepi32_pd(v) CONVERT(v, 8, int32_t, double)
#define _mm512_cvtps_pd(v) CONVERT(v, 8, float, double)
#define _mm512_cvtpd_ps(v) CONVERT(v, 8, double, float)
#define _mm512_cvttpd_epi32(v) (__m256i) CONVERT(v, 8, double, int32_t)
#define _mm512_cvtph_ps(v) CONVERT(v, 16, _Float16, float)
#define _mm512_cvtps_ph(v, rounding) (__m256i) CONVERT(v, 16, float, _Float16)

// The real instruction faults at any other address.
#define _mm512_stream_si512(to, v)                                                                 \
    ((uintptr_t)(to) % 64 ? __builtin_trap() : simd_store(to, (vu8)(v)))
