// The primitives that compilers do well by themselves in vectors of one lane.
#pragma once

#define SHUFFLE(type, a, b, ...) ((vu8)__builtin_shufflevector((type)(a), (type)(b), __VA_ARGS__))

#ifdef __SSE2__
#include <emmintrin.h>
#endif

/// An aligned store that passes the cache, and the fence that makes such stores visible.
SIMD_INLINE void simd_stream(void *to, vu8 v)
{
#ifdef __SSE2__
    _mm_stream_si128(to, (__m128i)v);
#else
    simd_store(to, v);
#endif
}

SIMD_INLINE void simd_fence(void)
{
#ifdef __SSE2__
    _mm_sfence();
#endif
}

/// Each lane has its own address.
SIMD_INLINE vu8 simd_load_lanes(const uint8_t *const from[SIMD_LANES])
{
    return simd_load(from[0]);
}

/// Within each lane, alternates the elements of `width` bytes from the low or high halves.
SIMD_INLINE vu8 simd_zip_low(vu8 a, vu8 b, int width)
{
    switch (width) {
    case 1: return SHUFFLE(vu8, a, b, 0, 16, 1, 17, 2, 18, 3, 19, 4, 20, 5, 21, 6, 22, 7, 23);
    case 2: return SHUFFLE(vu16, a, b, 0, 8, 1, 9, 2, 10, 3, 11);
    case 4: return SHUFFLE(vu32, a, b, 0, 4, 1, 5);
    default: return SHUFFLE(vu64, a, b, 0, 2);
    }
}

SIMD_INLINE vu8 simd_zip_high(vu8 a, vu8 b, int width)
{
    switch (width) {
    case 1: return SHUFFLE(vu8, a, b, 8, 24, 9, 25, 10, 26, 11, 27, 12, 28, 13, 29, 14, 30, 15, 31);
    case 2: return SHUFFLE(vu16, a, b, 4, 12, 5, 13, 6, 14, 7, 15);
    case 4: return SHUFFLE(vu32, a, b, 2, 6, 3, 7);
    default: return SHUFFLE(vu64, a, b, 1, 3);
    }
}

/// Narrow several vectors into one, in order. Those of 16 and 32 bits hold values that fit,
/// unsigned.
SIMD_INLINE vi32 simd_narrow_to_32(vi64 a, vi64 b)
{
    return (vi32)SHUFFLE(vu32, a, b, 0, 2, 4, 6);
}

SIMD_INLINE vu8 simd_narrow_to_16(vi32 a, vi32 b)
{
    return SHUFFLE(vu16, a, b, 0, 2, 4, 6, 8, 10, 12, 14);
}

SIMD_INLINE vu8 simd_narrow_16_to_8(vu16 a, vu16 b)
{
    return SHUFFLE(vu8, a, b, 0, 2, 4, 6, 8, 10, 12, 14, 16, 18, 20, 22, 24, 26, 28, 30);
}

SIMD_INLINE vu8 simd_narrow_to_8(vi32 a, vi32 b, vi32 c, vi32 d)
{
    return simd_narrow_16_to_8((vu16)simd_narrow_to_16(a, b), (vu16)simd_narrow_to_16(c, d));
}

/// Where either float is NaN, these give `b`.
#define SIMD_MIN_MAX(name, type)                                                                   \
    SIMD_INLINE type simd_min_##name(type a, type b)                                               \
    {                                                                                              \
        return SIMD_SELECT(a < b, a, b);                                                           \
    }                                                                                              \
    SIMD_INLINE type simd_max_##name(type a, type b)                                               \
    {                                                                                              \
        return SIMD_SELECT(a > b, a, b);                                                           \
    }

SIMD_MIN_MAX(i16, vi16)
SIMD_MIN_MAX(i32, vi32)
SIMD_MIN_MAX(f32, vf32)
SIMD_MIN_MAX(f64, vf64)

/// True if any bit is set.
SIMD_INLINE bool simd_any(vu64 v)
{
    return (v[0] | v[1]) != 0;
}
