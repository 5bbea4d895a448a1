// Vectors for the tier that is being compiled, and the operations that need no instruction set.
//
// A vector is SIMD_LANES lanes of 16 bytes. Each tier's header adds the same primitives; portable.h
// and one_lane.h say what they do.
#pragma once

#include <stdint.h>
#include <string.h>

#if defined TVI_TIER_AVX512
#define SIMD_LANES 4
#elif defined TVI_TIER_AVX2
#define SIMD_LANES 2
#else
#define SIMD_LANES 1
#endif

#define SIMD_BYTES (SIMD_LANES * INT64_C(16))
#define SIMD_WORDS (SIMD_BYTES / 4)

#define SIMD_INLINE static inline __attribute__((always_inline, unused))

// gcc keeps an array of vectors in registers only if its loops are unrolled early.
#ifdef __clang__
#define TVI_UNROLL _Pragma("unroll")
#else
#define TVI_UNROLL _Pragma("GCC unroll 16")
#endif

typedef uint8_t vu8 __attribute__((vector_size(SIMD_BYTES)));
typedef int16_t vi16 __attribute__((vector_size(SIMD_BYTES)));
typedef uint16_t vu16 __attribute__((vector_size(SIMD_BYTES)));
typedef int32_t vi32 __attribute__((vector_size(SIMD_BYTES)));
typedef uint32_t vu32 __attribute__((vector_size(SIMD_BYTES)));
typedef int64_t vi64 __attribute__((vector_size(SIMD_BYTES)));
typedef uint64_t vu64 __attribute__((vector_size(SIMD_BYTES)));
typedef float vf32 __attribute__((vector_size(SIMD_BYTES)));
typedef double vf64 __attribute__((vector_size(SIMD_BYTES)));

SIMD_INLINE vu8 simd_load(const void *from)
{
    vu8 v;
    memcpy(&v, from, sizeof v);
    return v;
}

SIMD_INLINE void simd_store(void *to, vu8 v)
{
    memcpy(to, &v, sizeof v);
}

SIMD_INLINE void simd_store_lane(void *to, vu8 v, int lane)
{
    typedef uint64_t one_lane __attribute__((vector_size(16)));
    one_lane part = {((vu64)v)[2 * lane], ((vu64)v)[2 * lane + 1]};
    memcpy(to, &part, sizeof part);
}

/// `yes` where the bits of `mask` are set, and `no` elsewhere.
#define SIMD_SELECT(mask, yes, no)                                                                 \
    ((typeof(no))(((vu64)(mask) & (vu64)(yes)) | (~(vu64)(mask) & (vu64)(no))))

// Subtracting zero, unlike adding it, leaves every float as it is.
#define SIMD_SPLAT(type, x) ((x) - (type){})

#if defined TVI_TIER_AVX512
#include "cpu/simd/avx512.h"
#elif defined TVI_TIER_AVX2
#include "cpu/simd/avx2.h"
#elif defined TVI_TIER_NEON
#include "cpu/simd/neon.h"
#else
#include "cpu/simd/portable.h"
#endif

#if SIMD_TABLE_BYTES
#define SIMD_TABLES (SIMD_BYTES / SIMD_TABLE_BYTES)
#endif

/// Stores past the cache if `stream` is set; `to` is then aligned.
SIMD_INLINE void simd_put(void *to, vu8 v, bool stream)
{
    if (stream)
        simd_stream(to, v);
    else
        simd_store(to, v);
}
