// Gathering by byte lookups: each table of the result is picked from a few windows of the source.
#include "cpu/kernels/tier.h"

#if SIMD_TABLE_BYTES

SIMD_INLINE vu8 sift_vector(const uint8_t *src, const int64_t *window_at, vu8 places, vu8 groups,
                            int windows)
{
    vu8 result;
    TVI_UNROLL
    for (int first = 0; first < windows; first += 4) {
        const int count = windows - first < 4 ? windows - first : 4;
        vu8 loaded[4];
        TVI_UNROLL
        for (int i = 0; i < count; i++) {
            const uint8_t *from[SIMD_TABLES];
            TVI_UNROLL
            for (int table = 0; table < SIMD_TABLES; table++)
                from[table] = src + window_at[table * TVI_MOST_WINDOWS + first + i];
            loaded[i] = simd_load_tables(from);
        }
        vu8 found = simd_lookup(loaded, count, places);
        result = first == 0 ? found : SIMD_SELECT(groups == (uint8_t)(first / 4), found, result);
    }
    return result;
}

SIMD_INLINE void sift(uint8_t *dst, const int64_t *dst_at, const uint8_t *src,
                      const int64_t *src_at, int64_t runs, const tvi_sieve *sieve, int windows)
{
    const int64_t bytes = sieve->bytes;
    for (int64_t run = 0; run < runs; run++) {
        uint8_t *to = dst + (dst_at ? dst_at[run] : run * bytes);
        const uint8_t *from = src + src_at[run];
        for (int64_t at = 0; at < bytes; at += SIMD_BYTES)
            simd_store(to + tvi_min(at, bytes - SIMD_BYTES),
                       sift_vector(from, sieve->window_at[at / SIMD_TABLE_BYTES],
                                   simd_load(sieve->places + at), simd_load(sieve->groups + at),
                                   windows));
    }
}

void TIER(sift)(uint8_t *dst, const int64_t *dst_at, const uint8_t *src, const int64_t *src_at,
                int64_t runs, const tvi_sieve *sieve)
{
#define UP_TO(count)                                                                               \
    if (sieve->windows <= (count)) {                                                               \
        sift(dst, dst_at, src, src_at, runs, sieve, count);                                        \
        return;                                                                                    \
    }
    // clang-format off
    UP_TO(1) UP_TO(2) UP_TO(3) UP_TO(4) UP_TO(6) UP_TO(8) UP_TO(12) UP_TO(TVI_MOST_WINDOWS)
    // clang-format on
}

#endif
