// What the kernel files of one tier share. TIER() keeps their names apart from other tiers'.
#pragma once

#include "common/arith.h"
#include "cpu/kernels/kernels.h"
#include "cpu/simd/simd.h"
#include "cpu/tuning.h"

#define TIER(name) TIER_PASTE(name, TVI_TIER)
#define TIER_PASTE(name, tier) TIER_PASTE_(name, tier)
#define TIER_PASTE_(name, tier) tvi_##name##_##tier

#define DECLARE_KERNEL(name) typeof(*(tvi_kernels){}.name) TIER(name)
DECLARE_KERNEL(move);
DECLARE_KERNEL(transpose);
DECLARE_KERNEL(interleave);
DECLARE_KERNEL(shuffle);
DECLARE_KERNEL(sift);
DECLARE_KERNEL(stream_runs);
DECLARE_KERNEL(stream_turned);
DECLARE_KERNEL(fence);
DECLARE_KERNEL(stream);
DECLARE_KERNEL(zero_extend_64);
DECLARE_KERNEL(affine_f64);
DECLARE_KERNEL(translate);
DECLARE_KERNEL(spread);
DECLARE_KERNEL(widen_range);
DECLARE_KERNEL(unpack);
DECLARE_KERNEL(pack);
#define DECLARE_PICTURE_KERNEL(name) typeof(*(tvi_picture_kernels){}.name) TIER(name)
DECLARE_PICTURE_KERNEL(mix);
DECLARE_PICTURE_KERNEL(blend);
DECLARE_PICTURE_KERNEL(stretch);
DECLARE_PICTURE_KERNEL(sample);
DECLARE_PICTURE_KERNEL(look_up);
DECLARE_PICTURE_KERNEL(look_up_floats);
extern tvi_scale_kernel *const TIER(scale)[TVI_OPS][TVI_LOADS][TVI_STORES];
extern tvi_convert_kernel *const TIER(convert)[TVI_LOADS][TVI_STORES];
extern tvi_convert_kernel *const TIER(map)[TVI_MAPS];

/// Steps `at` through `count` in blocks. The last block moves back to end with the rest, which
/// spares every kernel a tail. Only an addition is carried from one turn to the next.
// NOLINTBEGIN(bugprone-macro-parentheses): `at` is declared here.
#define EACH_BLOCK(at, count, block)                                                               \
    for (int64_t at##_last = (count) - (block), at##_end = at##_last < 0 ? 0 : (count),            \
                 at##_next = 0, at = 0;                                                            \
         at##_next < at##_end; at##_next += (block), at = tvi_min(at##_next, at##_last))
// NOLINTEND(bugprone-macro-parentheses)

/// Prefetches further along a run, which goes forward if `direction` is positive.
SIMD_INLINE void fetch_ahead(const uint8_t *at, int64_t direction)
{
    int64_t distance = direction > 0 ? TVI_RUN_AHEAD : -TVI_RUN_AHEAD;
    // NOLINTNEXTLINE(performance-no-int-to-ptr): that may be past the end of any object.
    __builtin_prefetch((const void *)((uintptr_t)at + (uintptr_t)distance));
}

#if SIMD_TABLE_BYTES
/// Loads the tables of a vector from places that lie `distance` apart.
SIMD_INLINE vu8 load_apart(const uint8_t *from, int64_t distance)
{
    const uint8_t *tables[SIMD_TABLES];
    TVI_UNROLL
    for (int i = 0; i < SIMD_TABLES; i++)
        tables[i] = from + i * distance;
    return simd_load_tables(tables);
}

/// The same, from places in a list.
SIMD_INLINE vu8 load_windows(const uint8_t *from, const int32_t *window)
{
    const uint8_t *tables[SIMD_TABLES];
    TVI_UNROLL
    for (int i = 0; i < SIMD_TABLES; i++)
        tables[i] = from + window[i];
    return simd_load_tables(tables);
}
#endif

/// Copies from `part` to twice as many bytes, as two moves that may overlap.
SIMD_INLINE void copy_ends(uint8_t *dst, const uint8_t *src, int64_t bytes, int64_t part)
{
    memcpy(dst, src, (size_t)part);
    memcpy(dst + bytes - part, src + bytes - part, (size_t)part);
}
