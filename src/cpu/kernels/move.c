// Gathering and scattering cells of any width by tables of offsets.
#include "cpu/kernels/tier.h"

/// `part` is a constant: the width itself if `exact`; 0 for cells of several vectors; otherwise a
/// size of which two moves cover the cell.
SIMD_INLINE void move_cell(uint8_t *dst, const uint8_t *src, int64_t width, int part, bool exact)
{
    if (exact) {
        memcpy(dst, src, (size_t)part);
    } else if (part > 0) {
        copy_ends(dst, src, width, part);
    } else {
        const int64_t pair = 2 * SIMD_BYTES;
        for (int64_t at = 0;; at += pair) {
            bool last = at >= width - pair;
            if (last)
                at = width - pair;
            vu8 a = simd_load(src + at), b = simd_load(src + at + SIMD_BYTES);
            simd_store(dst + at, a);
            simd_store(dst + at + SIMD_BYTES, b);
            if (last)
                break;
        }
    }
}

SIMD_INLINE void move_cells(uint8_t *dst, const int64_t *dst_at, const uint8_t *src,
                            const int64_t *src_at, int64_t count, int64_t width, int part,
                            bool exact)
{
    if (dst_at && src_at) {
#pragma GCC unroll 2
        for (int64_t i = 0; i < count; i++)
            move_cell(dst + dst_at[i], src + src_at[i], width, part, exact);
    } else if (src_at) {
#pragma GCC unroll 4
        for (int64_t i = 0; i < count; i++)
            move_cell(dst + i * width, src + src_at[i], width, part, exact);
    } else if (dst_at) {
#pragma GCC unroll 4
        for (int64_t i = 0; i < count; i++)
            move_cell(dst + dst_at[i], src + i * width, width, part, exact);
    } else {
        memcpy(dst, src, (size_t)(count * width));
    }
}

void TIER(move)(uint8_t *dst, const int64_t *dst_at, const uint8_t *src, const int64_t *src_at,
                int64_t count, int64_t width)
{
#define EXACT(bytes) move_cells(dst, dst_at, src, src_at, count, bytes, bytes, true)
#define IN_PARTS(bytes) move_cells(dst, dst_at, src, src_at, count, width, bytes, false)
    switch (width) {
    case 1: EXACT(1); return;
    case 2: EXACT(2); return;
    case 3: IN_PARTS(2); return;
    case 4: EXACT(4); return;
    case 8: EXACT(8); return;
    case 16: EXACT(16); return;
    default: break;
    }
    if (width < 8)
        IN_PARTS(4);
    else if (width < 16)
        IN_PARTS(8);
    else if (width <= 32)
        IN_PARTS(16);
    else if (width <= 64)
        IN_PARTS(32);
    else if (width <= 2 * SIMD_BYTES)
        IN_PARTS(SIMD_BYTES);
    else
        IN_PARTS(0);
}
