// Makes a schedule around a tile: its loops, its way through scratch, and its tables.
#include "cpu/shaper.h"
#include "cpu/tuning.h"

#include <inttypes.h>

int64_t tvi_crowding(const tvi_run *run, bool dst, int64_t count)
{
    int64_t offsets[TVI_MAX_RUN], most = 0;
    uint16_t in_set[64] = {};
    tvi_run_offsets(run, dst, offsets);
    for (int64_t i = 0; i < count; i++)
        // NOLINTNEXTLINE(clang-analyzer-core.UndefinedBinaryOperatorResult): all are filled.
        most = tvi_max(most, ++in_set[(uint64_t)offsets[i] / TVI_CACHE_LINE % 64]);
    return most;
}

/// What the tile left of the axes becomes the loops, in the destination's order, so that each tile
/// continues the rows of the last.
static void make_loops(const tvi_shaper *b)
{
    tvi_schedule *s = b->s;
    s->rows.loop = s->columns.loop = -1;
    s->loop_count = 0;
    s->tiles = 1;
    for (int i = 0; i < b->rank; i++) {
        tvi_axis loop = b->axes[i];
        tvi_run *run = b->owner[i];
        if (run) {
            int64_t block = b->taken[i], blocks = tvi_ceil_div(loop.size, block);
            if (blocks == 1)
                continue;
            run->loop = s->loop_count;
            run->last_count = run->count / block * (loop.size - (blocks - 1) * block);
            loop = (tvi_axis){blocks, loop.dst * block, loop.src * block, loop.index * block};
        }
        s->loops[s->loop_count++] = loop;
        s->tiles *= loop.size;
    }
}

static bool is_dense(const tvi_run *run, bool dst, int64_t stride)
{
    for (int i = 0; i < run->rank; stride *= run->axes[i++].size)
        if ((dst ? run->axes[i].dst : run->axes[i].src) != stride)
            return false;
    return true;
}

static int64_t adjacent_rows(const tvi_schedule *s)
{
    int64_t count = 1, row_bytes = s->columns.count * s->dst_width;
    for (int i = 0; s->dense_rows && i < s->rows.rank && s->rows.axes[i].dst == count * row_bytes;
         i++)
        count *= s->rows.axes[i].size;
    return count;
}

/// The bytes that a run of rows covers without a gap, over consecutive tiles.
static int64_t unbroken_bytes(const tvi_schedule *s)
{
    int64_t bytes = s->run_rows * s->columns.count * s->dst_width;
    return s->loop_count > 0 && s->loops[0].dst == bytes ? bytes * s->loops[0].size : bytes;
}

static void choose_panel(tvi_schedule *s)
{
    const int64_t target = s->lookahead > 0 ? TVI_PANEL_TARGET : TVI_CACHED_PANEL_TARGET;
    int64_t row_bytes = s->columns.count * tvi_widest(s);
    // A line of each column; but of bytes, so many rows would make the panel too large.
    int64_t depth = s->width == 1 && s->columns.count > 16 ? 16 : TVI_CACHE_LINE;
    int64_t block = s->mover == TVI_TRANSPOSE ? depth / s->width : 1;
    int64_t whole_runs = block / tvi_gcd(block, s->run_rows) * s->run_rows;
    if (whole_runs * row_bytes <= 2 * target)
        block = whole_runs;
    s->panel_rows = tvi_max(target / (row_bytes * block), 1) * block;
    if (s->mover == TVI_SHUFFLE)
        s->panel_rows = s->rows.count;
}

/// Rows that share a cache set are streamed more slowly side by side than one after another, and
/// narrower cells make too many rows at a time for the registers.
static bool can_stream_directly(const tvi_schedule *s)
{
    if (!s->stream || s->mover != TVI_TRANSPOSE || s->width < 4 ||
        s->columns.count * s->width % TVI_CACHE_LINE != 0 ||
        (s->run_rows > 1 && s->run_rows < s->rows.count))
        return false;
    for (int i = 0; i < s->rows.rank; i++)
        if (s->rows.axes[i].dst % TVI_CACHE_LINE != 0)
            return false;
    return tvi_crowding(&s->rows, true, tvi_min(16, s->rows.count)) <= TVI_MOST_STREAMED_IN_A_SET;
}

static void choose_path(tvi_schedule *s, const tvi_pipeline *pipeline)
{
    bool beyond_cache = s->stream;
    s->dense_rows = is_dense(&s->columns, true, s->dst_width);
    s->run_rows = adjacent_rows(s);
    s->dense_columns = is_dense(&s->rows, false, s->src_width);
    s->dense_source = s->dense_columns && s->rows.loop < 0 &&
                      is_dense(&s->columns, false, s->rows.count * s->src_width);
    s->stream &= s->dense_rows && unbroken_bytes(s) >= TVI_LEAST_STREAMED_RUN;
    // A shuffle prefetches along its own way, which is enough where that is long.
    bool needs_help = s->mover != TVI_SHUFFLE ||
                      (s->stream && s->lap_pixels * s->pattern.src_pitch < 4 * TVI_RUN_AHEAD);
    if (beyond_cache && needs_help)
        s->lookahead =
            tvi_ceil_div(TVI_PREFETCH_DISTANCE, s->rows.count * s->columns.count * s->src_width);
    bool converts_panels = pipeline->count > 0 && !s->convert_first;
    s->direct = !converts_panels && can_stream_directly(s);
    s->buffered = s->stream || converts_panels ||
                  (s->mover == TVI_TRANSPOSE && s->width <= 2 && s->bytes > TVI_FIRST_LEVEL_CACHE &&
                   tvi_crowding(&s->rows, true, tvi_min(16, s->rows.count)) > TVI_WAYS);
    choose_panel(s);
}

void tvi_schedule_init(tvi_schedule *s, const tvi_nest *nest, const tvi_pipeline *pipeline,
                       int64_t cache)
{
    static _Atomic uint64_t made;
    s->serial = ++made;
    tvi_shaper b;
    b.s = s;
    b.pipeline = pipeline;
    b.cache = cache;
    b.rank = nest->rank;
    b.cells = tvi_nest_count(nest);
    int64_t dst_bytes = pipeline->dst_size, src_count = 1, src_pitch = TVI_CACHE_LINE;
    for (int i = 0; i < nest->rank; i++) {
        const tvi_axis *axis = &nest->axes[i];
        b.axes[i] = (tvi_axis){axis->size, axis->dst / 8, axis->src / 8, axis->index};
        dst_bytes *= axis->size;
        if (axis->src != 0) {
            src_count *= axis->size;
            src_pitch = tvi_min(src_pitch, tvi_abs(axis->src) / 8);
        }
    }
    s->dst_offset = nest->dst_offset / 8;
    s->src_offset = nest->src_offset / 8;
    s->index_offset = nest->index_offset;
    // Gaps within a cache line are read too.
    s->bytes = dst_bytes + src_count * tvi_max(src_pitch, pipeline->src_size);
    s->stream = tvi_is_beyond_cache(s->bytes, cache);
    s->buffered = s->direct = false;
    s->lookahead = 0;

    tvi_shape_tile(&b);
    make_loops(&b);
    if (s->mover != TVI_LINE && s->mover != TVI_FILL)
        choose_path(s, pipeline);
}

void tvi_run_offsets(const tvi_run *run, bool dst, int64_t *table)
{
    int64_t filled = 1;
    table[0] = 0;
    for (const tvi_axis *axis = run->axes; axis < run->axes + run->rank; axis++) {
        int64_t step = dst ? axis->dst : axis->src, end = filled * axis->size;
        // Each pass doubles the table, in a loop that vectorises.
        for (; filled < end; step *= 2) {
            int64_t added = tvi_min(filled, end - filled);
            const int64_t *restrict from = table;
            int64_t *restrict to = table + filled;
            for (int64_t i = 0; i < added; i++)
                to[i] = from[i] + step;
            filled += added;
        }
    }
}

int64_t tvi_source_lines(const tvi_schedule *s, int64_t table[TVI_MAX_LOOKAHEAD])
{
    tvi_axis axes[2 * TVI_MAX_RUN_AXES];
    int rank = 0;
    int64_t start = 0;
    for (int i = 0; i < s->rows.rank + s->columns.rank; i++) {
        tvi_axis axis = i < s->rows.rank ? s->rows.axes[i] : s->columns.axes[i - s->rows.rank];
        start += tvi_min(axis.src, 0) * (axis.size - 1);
        axis.src = tvi_abs(axis.src);
        int at = rank++;
        for (; at > 0 && axes[at - 1].src > axis.src; at--)
            axes[at] = axes[at - 1];
        axes[at] = axis;
    }

    // The finest axes make a stretch with no gap as long as a line, which the others repeat.
    int outer = 0;
    int64_t stretch = s->src_width, count = 0;
    for (; outer < rank && axes[outer].src < stretch + TVI_CACHE_LINE; outer++)
        stretch += axes[outer].src * (axes[outer].size - 1);
    for (int64_t at = 0; at < stretch + TVI_CACHE_LINE - 1 && count < TVI_MAX_LOOKAHEAD;
         at += TVI_CACHE_LINE)
        table[count++] = start + tvi_min(at, stretch - 1);
    for (; outer < rank; outer++) {
        int64_t period = count, end = tvi_min(count * axes[outer].size, TVI_MAX_LOOKAHEAD);
        for (; count < end; count++)
            table[count] = table[count - period] + axes[outer].src;
    }
    return count;
}

void tvi_schedule_describe(const tvi_schedule *s, tvi_text *text)
{
    static const char *const MOVERS[] = {"line", "fill", "shuffle", "transpose", "gather"};
    tvi_text_add(text,
                 "%s of %" PRId64 " x %" PRId64 " cells of %" PRId64 " bytes, %" PRId64 " times",
                 MOVERS[s->mover], s->rows.count, s->columns.count, s->width, s->tiles);
    tvi_text_add(text, "%s%s%s%s%s", s->sifting ? ", sifted" : "", s->staged ? ", staged" : "",
                 s->lookahead ? ", prefetched" : "", s->stream ? ", streamed" : "",
                 s->direct ? " directly" : "");
}
