// Transposing cells of 1 to 16 bytes, with ordinary stores.
#include "cpu/kernels/zip.h"

/// Follows a few columns through all the rows, and so uses each source line while it is at hand.
SIMD_INLINE void down_columns(uint8_t *dst, const int64_t *restrict dst_at, int64_t pitch,
                              const uint8_t *src, const int64_t *restrict src_at, int64_t rows,
                              int64_t columns, int width)
{
    const int n = 16 / width;
    EACH_BLOCK(column, columns, SIMD_BYTES / width)
    {
        EACH_BLOCK(row, rows, n)
        {
            vu8 v[16];
            transpose_block(v, src + row * width, src_at + column, width);
            TVI_UNROLL
            for (int i = 0; i < n; i++)
                simd_store(dst + column * width + (dst_at ? dst_at[row + i] : (row + i) * pitch),
                           v[i]);
        }
    }
}

/// Follows a few rows through all the columns, and so fills each destination line at once.
SIMD_INLINE void along_rows(uint8_t *dst, const int64_t *dst_at, int64_t pitch, const uint8_t *src,
                            const int64_t *src_at, int64_t rows, int64_t columns, int width)
{
    const int n = 16 / width;
    EACH_BLOCK(row, rows, n)
    {
        uint8_t *to[16];
        TVI_UNROLL
        for (int i = 0; i < n; i++)
            to[i] = dst + (dst_at ? dst_at[row + i] : (row + i) * pitch);
        EACH_BLOCK(column, columns, SIMD_BYTES / width)
        {
            vu8 v[16];
            transpose_block(v, src + row * width, src_at + column, width);
            TVI_UNROLL
            for (int i = 0; i < n; i++)
                simd_store(to[i] + column * width, v[i]);
        }
    }
}

SIMD_INLINE void transpose(uint8_t *dst, const int64_t *dst_at, int64_t pitch, const uint8_t *src,
                           const int64_t *src_at, int64_t rows, int64_t columns, int width,
                           bool crowded)
{
    // Bytes have so many columns in a block that they crowd a set in either order.
    if (!crowded || width == 1) {
        along_rows(dst, dst_at, pitch, src, src_at, rows, columns, width);
    } else if (!dst_at) {
        down_columns(dst, NULL, pitch, src, src_at, rows, columns, width);
    } else {
        const int64_t band = tvi_min(tvi_min(TVI_CACHE_LINE / width, 16), rows);
        EACH_BLOCK(row, rows, band)
        down_columns(dst, dst_at + row, 0, src + row * width, src_at, band, columns, width);
    }
}

void TIER(transpose)(uint8_t *dst, const int64_t *dst_at, int64_t pitch, const uint8_t *src,
                     const int64_t *src_at, int64_t rows, int64_t columns, int64_t width,
                     bool crowded)
{
    switch (width) {
    case 1: transpose(dst, dst_at, pitch, src, src_at, rows, columns, 1, crowded); break;
    case 2: transpose(dst, dst_at, pitch, src, src_at, rows, columns, 2, crowded); break;
    case 4: transpose(dst, dst_at, pitch, src, src_at, rows, columns, 4, crowded); break;
    case 8: transpose(dst, dst_at, pitch, src, src_at, rows, columns, 8, crowded); break;
    default: transpose(dst, dst_at, pitch, src, src_at, rows, columns, 16, crowded); break;
    }
}

/// Here the lanes hold further rows instead. Each row's store spills into the next.
SIMD_INLINE void interleave(uint8_t *dst, int64_t pitch, const uint8_t *src,
                            const int64_t *restrict src_at, int64_t rows, int width)
{
    const int n = 16 / width;
    EACH_BLOCK(row, rows, SIMD_BYTES / width)
    {
        vu8 v[16];
        TVI_UNROLL
        for (int i = 0; i < n; i++)
            v[i] = simd_load(src + row * width + src_at[i]);
        zip_all(v, width);
        uint8_t *to = dst + row * pitch;
        TVI_UNROLL
        for (int lane = 0; lane < SIMD_LANES; lane++) {
            TVI_UNROLL
            for (int i = 0; i < n; i++, to += pitch)
                simd_store_lane(to, v[i], lane);
        }
    }
}

void TIER(interleave)(uint8_t *dst, int64_t pitch, const uint8_t *src, const int64_t *src_at,
                      int64_t rows, int64_t width)
{
    switch (width) {
    case 1: interleave(dst, pitch, src, src_at, rows, 1); break;
    case 2: interleave(dst, pitch, src, src_at, rows, 2); break;
    case 4: interleave(dst, pitch, src, src_at, rows, 4); break;
    default: interleave(dst, pitch, src, src_at, rows, 8); break;
    }
}
