// Writing past the cache, in whole lines, to rows that start and end anywhere.
#include "cpu/kernels/tier.h"

enum { LINE = TVI_CACHE_LINE };

/// A line of set bytes, then a line of clear ones: a load from it is a mask of any length.
static const uint64_t MASKS[2 * LINE / 8] = {UINT64_MAX, UINT64_MAX, UINT64_MAX, UINT64_MAX,
                                             UINT64_MAX, UINT64_MAX, UINT64_MAX, UINT64_MAX};

SIMD_INLINE int64_t place_in_line(const uint8_t *address)
{
    return (int64_t)((uintptr_t)address % LINE);
}

SIMD_INLINE void stream_line(uint8_t *dst, const uint8_t *src)
{
    TVI_UNROLL
    for (int at = 0; at < LINE; at += SIMD_BYTES)
        simd_stream(dst + at, simd_load(src + at));
}

/// Streams `count` bytes of `first`, and the rest of the line from `second`.
SIMD_INLINE void stream_joined(uint8_t *dst, const uint8_t *first, int64_t count,
                               const uint8_t *second)
{
    const uint8_t *mask = (const uint8_t *)MASKS + LINE - count;
    TVI_UNROLL
    for (int at = 0; at < LINE; at += SIMD_BYTES)
        simd_stream(dst + at, SIMD_SELECT(simd_load(mask + at), simd_load(first + at),
                                          simd_load(second + at)));
}

SIMD_INLINE void write_out(tvi_carry carry, int64_t row)
{
    int64_t held = place_in_line(carry.ends[row]);
    if (held > 0)
        memcpy(carry.ends[row] - held, carry.lines[row], (size_t)held);
    carry.ends[row] = NULL;
}

/// `bytes` is at least a line.
SIMD_INLINE void stream_row(uint8_t *dst, const uint8_t *src, int64_t bytes, tvi_carry carry,
                            int64_t row)
{
    int64_t lead = place_in_line(dst), at = (LINE - lead) % LINE;
    if (carry.ends[row] != dst) {
        write_out(carry, row);
        if (lead > 0)
            memcpy(dst, src, (size_t)at);
    } else if (lead > 0) {
        stream_joined(dst - lead, carry.lines[row], lead, src - lead);
    }
    for (; at + LINE <= bytes; at += LINE)
        stream_line(dst + at, src + at);
    if (at < bytes)
        memcpy(carry.lines[row], src + at, LINE);
    carry.ends[row] = dst + bytes;
}

void TIER(stream_rows)(uint8_t *dst, const int64_t *dst_at, const uint8_t *src, int64_t rows,
                       int64_t bytes, tvi_carry carry, tvi_lookahead *ahead, int64_t ratio)
{
    tvi_lookahead next = *ahead;
    for (int64_t row = 0, end; row < rows; row = end) {
        for (end = row + 1; end < rows && dst_at[end] == dst_at[end - 1] + bytes;)
            end++;
        int64_t run = (end - row) * bytes;
        if (run >= LINE)
            stream_row(dst + dst_at[row], src + row * bytes, run, carry, row);
        else
            memcpy(dst + dst_at[row], src + row * bytes, (size_t)run);
        tvi_look_ahead(&next, run * ratio);
    }
    *ahead = next;
}

void TIER(finish_streaming)(tvi_carry carry, int64_t rows)
{
    for (int64_t row = 0; row < rows; row++)
        write_out(carry, row);
    simd_fence();
}

void TIER(stream)(uint8_t *dst, const uint8_t *src, int64_t bytes)
{
    for (int64_t at = 0; at < bytes; at += LINE)
        stream_line(dst + at, src + at);
}
