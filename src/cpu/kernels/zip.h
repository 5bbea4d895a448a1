// Transposing a block of cells of 1 to 16 bytes in registers.
//
// A lane holds n = 16 / width cells. Each lane of n vectors is loaded from its own source column;
// zipping vector i with vector i + n / 2, log2(n) times, then leaves a destination row in each.
#pragma once

#include "cpu/kernels/tier.h"

SIMD_INLINE void zip_round(vu8 v[16], int n, int width)
{
    vu8 zipped[16];
    TVI_UNROLL
    for (int i = 0; i < n; i++) {
        vu8 a = v[i / 2], b = v[i / 2 + n / 2];
        zipped[i] = i % 2 ? simd_zip_high(a, b, width) : simd_zip_low(a, b, width);
    }
    TVI_UNROLL
    for (int i = 0; i < n; i++)
        v[i] = zipped[i];
}

SIMD_INLINE void zip_all(vu8 v[16], int width)
{
    TVI_UNROLL
    for (int round = 0; round < 4; round++)
        if (1 << round < 16 / width)
            zip_round(v, 16 / width, width);
}

/// `columns` has the offsets of the block's SIMD_BYTES / width columns.
SIMD_INLINE void transpose_block(vu8 v[16], const uint8_t *src, const int64_t *columns, int width)
{
    const int n = 16 / width;
    TVI_UNROLL
    for (int i = 0; i < n; i++) {
        const uint8_t *from[SIMD_LANES];
        TVI_UNROLL
        for (int lane = 0; lane < SIMD_LANES; lane++)
            from[lane] = src + columns[lane * n + i];
        v[i] = simd_load_lanes(from);
    }
    zip_all(v, width);
}
