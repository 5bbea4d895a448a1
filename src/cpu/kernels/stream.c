// Writing past the cache, in whole lines, to rows that start and end anywhere.
#include "cpu/kernels/zip.h"

enum {
    LINE = TVI_CACHE_LINE
};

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

SIMD_INLINE void stream_runs(uint8_t *dst, const int64_t *dst_at, const uint8_t *src, int64_t runs,
                             int64_t bytes, uint8_t *carry, bool resume, tvi_lookahead *ahead,
                             int64_t pace)
{
    tvi_lookahead next = *ahead;
    for (const int64_t *end = dst_at + runs; dst_at < end; dst_at++, src += bytes, carry += LINE) {
        int64_t lead = place_in_line(dst + *dst_at);
        uint8_t *line = dst + *dst_at - lead;
        const uint8_t *from = src - lead;
        if (resume || lead == 0)
            stream_joined(line, carry, lead, from);
        else
            memcpy(line + lead, src, (size_t)(LINE - lead));
        tvi_look_ahead(&next, pace);

        int64_t at = LINE;
        for (; at + LINE <= lead + bytes; at += LINE) {
            stream_line(line + at, from + at);
            tvi_look_ahead(&next, pace);
        }
        TVI_UNROLL
        for (int part = 0; part < LINE; part += SIMD_BYTES)
            simd_store(carry + part, simd_load(from + at + part));
    }
    ahead->at = next.at;
}

// Runs are often just a few lines long, so the usual case gets a loop with nothing else in it.
void TIER(stream_runs)(uint8_t *dst, const int64_t *dst_at, const uint8_t *src, int64_t runs,
                       int64_t bytes, uint8_t *carry, bool resume, tvi_lookahead *ahead)
{
    if (resume && ahead->pace == 1)
        stream_runs(dst, dst_at, src, runs, bytes, carry, true, ahead, 1);
    else
        stream_runs(dst, dst_at, src, runs, bytes, carry, resume, ahead, ahead->pace);
}

enum {
    PARTS = LINE / SIMD_BYTES
};

/// Makes a line of each of a block's rows.
SIMD_INLINE void transpose_lines(vu8 v[PARTS][16], const uint8_t *src, const int64_t *columns,
                                 int width)
{
    TVI_UNROLL
    for (int part = 0; part < PARTS; part++)
        transpose_block(v[part], src, columns + part * SIMD_BYTES / width, width);
}

/// Each of `ends` has the last `lead` bytes of a row, and then its first ones.
SIMD_INLINE void stream_ends(const tvi_turn *turn, const uint8_t *ends, int64_t first, int64_t end,
                             int64_t lead)
{
    for (int64_t row = first; row < end; row++, ends += LINE) {
        uint8_t *start = turn->dst + turn->dst_at[row];
        uint8_t *carry = turn->carry + (turn->one_run ? 0 : row * LINE);
        if (turn->resume || (turn->one_run && row > 0))
            stream_joined(start - lead, carry, lead, ends);
        else
            memcpy(start, ends + lead, (size_t)(LINE - lead));
        memcpy(carry, ends, LINE);
    }
}

SIMD_INLINE void stream_turned(const tvi_turn *turn, tvi_lookahead *ahead, int width)
{
    const int n = 16 / width, per_line = LINE / width;
    const int64_t lead = place_in_line(turn->dst), held = lead / width, columns = turn->columns;
    const int64_t *restrict src_at = turn->src_at;
    int64_t ends_at[LINE / 4];
    for (int i = 0; i < per_line; i++)
        ends_at[i] = src_at[i < held ? columns - held + i : i - held];

    tvi_lookahead next = *ahead;
    // The last block may move back. Its lines can be written twice, but carried only once.
    EACH_BLOCK(row, turn->rows, n)
    {
        const uint8_t *from = turn->src + row * width;
        vu8 v[PARTS][16];
        if (held > 0) {
            alignas(LINE) uint8_t ends[4][LINE];
            tvi_look_ahead(&next, n * next.pace);
            transpose_lines(v, from, ends_at, width);
            TVI_UNROLL
            for (int i = 0; i < n * PARTS; i++)
                simd_store(ends[i / PARTS] + i % PARTS * SIMD_BYTES, v[i % PARTS][i / PARTS]);
            stream_ends(turn, ends[row_next - row], row_next, row + n, lead);
        }
        uint8_t *to[4];
        TVI_UNROLL
        for (int i = 0; i < n; i++)
            to[i] = turn->dst + turn->dst_at[row + i];
        for (int64_t column = -held & (per_line - 1); column + per_line <= columns;
             column += per_line) {
            tvi_look_ahead(&next, n * next.pace);
            transpose_lines(v, from, src_at + column, width);
            TVI_UNROLL
            for (int i = 0; i < n; i++) {
                TVI_UNROLL
                for (int part = 0; part < PARTS; part++)
                    simd_stream(to[i] + column * width + part * SIMD_BYTES, v[part][i]);
            }
        }
    }
    ahead->at = next.at;
}

void TIER(stream_turned)(const tvi_turn *turn, tvi_lookahead *ahead)
{
    switch (turn->width) {
    case 4: stream_turned(turn, ahead, 4); break;
    case 8: stream_turned(turn, ahead, 8); break;
    default: stream_turned(turn, ahead, 16); break;
    }
}

void TIER(fence)(void)
{
    simd_fence();
}

void TIER(stream)(uint8_t *dst, const uint8_t *src, int64_t bytes)
{
    // A load waits for an earlier store to the same place in another page, so loads go first.
    int64_t at = 0;
    for (vu8 v[8]; at + (int64_t)sizeof v <= bytes; at += (int64_t)sizeof v) {
        TVI_UNROLL
        for (int i = 0; i < 8; i++)
            v[i] = simd_load(src + at + i * SIMD_BYTES);
        TVI_UNROLL
        for (int i = 0; i < 8; i++)
            simd_stream(dst + at + i * SIMD_BYTES, v[i]);
    }
    for (; at < bytes; at += LINE)
        stream_line(dst + at, src + at);
}
