// The way of a tile: from the source, perhaps through a stage, into panels; and from each panel,
// perhaps through a conversion, to the destination.
#include "cpu/tile.h"

#include "cpu/sieve.h"
#include "cpu/tuning.h"

#include <string.h>

/// A place in the loops over tiles.
typedef struct cursor {
    int64_t dst, src, index;
    int64_t lap[TV_MAX_RANK];
} cursor;

typedef struct tile {
    uint8_t *dst;
    const uint8_t *src;
    int64_t rows, columns;
} tile;

static void seek(cursor *at, const tvi_schedule *s, int64_t tile_number)
{
    at->dst = s->dst_offset;
    at->src = s->src_offset;
    at->index = s->index_offset;
    for (int i = 0; i < s->loop_count; i++) {
        at->lap[i] = 0;
        if (tile_number == 0)
            continue;
        at->lap[i] = tile_number % s->loops[i].size;
        tile_number /= s->loops[i].size;
        at->dst += at->lap[i] * s->loops[i].dst;
        at->src += at->lap[i] * s->loops[i].src;
        at->index += at->lap[i] * s->loops[i].index;
    }
}

static void advance(cursor *at, const tvi_schedule *s)
{
    for (int i = 0; i < s->loop_count; i++) {
        const tvi_axis *loop = &s->loops[i];
        // NOLINTNEXTLINE(clang-analyzer-core.uninitialized.Assign): seek() has set each.
        if (++at->lap[i] < loop->size) {
            at->dst += loop->dst;
            at->src += loop->src;
            at->index += loop->index;
            return;
        }
        at->lap[i] = 0;
        at->dst -= (loop->size - 1) * loop->dst;
        at->src -= (loop->size - 1) * loop->src;
        at->index -= (loop->size - 1) * loop->index;
    }
}

static int64_t count_at(const tvi_run *run, const cursor *at, const tvi_schedule *s)
{
    bool last = run->loop >= 0 && at->lap[run->loop] == s->loops[run->loop].size - 1;
    return last ? run->last_count : run->count;
}

static tile tile_at(const tvi_worker *w, const cursor *at)
{
    const tvi_schedule *s = w->schedule;
    return (tile){w->dst + at->dst, w->src + at->src, count_at(&s->rows, at, s),
                  count_at(&s->columns, at, s)};
}

/// Appends the axes of `count` cells of a run, and returns the new end.
static tvi_axis *list_axes(tvi_axis *end, const tvi_run *run, int64_t count)
{
    for (int i = 0; i < run->rank; i++)
        *end++ = run->axes[i];
    if (count != run->count)
        end[-1].size = count / (run->count / end[-1].size);
    return end;
}

/// A tile's cells are converted in order: row by row, or on the stage column by column.
static void start_feeds(tvi_worker *w, const tile *t, int64_t index)
{
    const tvi_schedule *s = w->schedule;
    w->flow.at = 0;
    if (index == w->fed.index && t->rows == w->fed.rows && t->columns == w->fed.columns)
        return;
    w->fed.index = index;
    w->fed.rows = t->rows;
    w->fed.columns = t->columns;
    tvi_axis axes[TV_MAX_RANK], *end = list_axes(axes, &s->cell, s->cell.count);
    if (s->convert_first)
        end = list_axes(list_axes(end, &s->rows, t->rows), &s->columns, t->columns);
    else
        end = list_axes(list_axes(end, &s->columns, t->columns), &s->rows, t->rows);
    for (int i = 0; i < w->pipeline->feeds; i++)
        tvi_feed_start(&w->flow.feeds[i], index, axes, (int)(end - axes));
}

static bool convert(tvi_worker *w, uint8_t *dst, const uint8_t *src, int64_t cells, bool stream)
{
    return tvi_pipeline_run(w->pipeline, dst, src, cells * w->schedule->cell.count, stream,
                            &w->flow);
}

static bool fill(tvi_worker *w, const tile *t)
{
    // 64 cells are a whole number of lines, and one more lets the pattern start at any phase.
    enum {
        LINE = TVI_CACHE_LINE,
        MOST = LINE * LINE
    };
    alignas(LINE) uint8_t pattern[MOST + LINE];
    const int64_t width = w->schedule->dst_width, bytes = t->columns * width;
    const int64_t period = MOST / (LINE * width) * LINE * width;
    const tvi_run *cell = &w->schedule->cell;
    uint8_t repeated[LINE * 16];
    bool repeats = cell->rank > 0 && cell->axes[0].src == 0;
    if (repeats) {
        memcpy(repeated, t->src, (size_t)w->pipeline->src_size);
        tvi_repeat(repeated, w->pipeline->src_size, w->schedule->src_width);
    }
    if (!convert(w, pattern, repeats ? repeated : t->src, 1, false))
        return false;
    tvi_repeat(pattern, width, tvi_min(bytes, period + LINE));

    int64_t at = tvi_min((int64_t)(-(uintptr_t)t->dst % LINE), bytes);
    const uint8_t *phase = pattern + at % width;
    memcpy(t->dst, pattern, (size_t)at);
    for (; w->schedule->stream && at + period <= bytes; at += period)
        w->pipeline->kernels->stream(t->dst + at, phase, period);
    for (; at < bytes; at += period)
        memcpy(t->dst + at, phase, (size_t)tvi_min(period, bytes - at));
    return true;
}

/// Writes runs of `cells` each, which may yet need converting.
static bool emit_runs(tvi_worker *w, tvi_delivery *d, int64_t cells)
{
    const tvi_schedule *s = w->schedule;
    const int64_t *run_at = w->scratch->run_dst + d->first;
    if (w->pipeline->count > 0 && !s->convert_first) {
        if (s->dense_rows && !s->stream &&
            tvi_is_worth_a_call(w->pipeline, cells * s->cell.count)) {
            for (int64_t run = 0; run < d->runs; run++)
                if (!convert(w, d->dst + run_at[run], d->panel + run * cells * s->width, cells,
                             false))
                    return false;
            return true;
        }
        uint8_t *converted = w->scratch->converted.bytes;
        if (!convert(w, converted, d->panel, d->runs * cells, false))
            return false;
        d->panel = converted;
    }

    if (s->dense_rows)
        tvi_outlet_write(&w->outlet, d, &w->ahead);
    else
        for (int64_t run = 0; run < d->runs; run++)
            w->pipeline->kernels->move(d->dst + run_at[run], w->scratch->column_dst,
                                       d->panel + run * d->bytes, NULL, cells, s->dst_width);
    return true;
}

/// Sends the packed panel of `rows` rows, from `first` on, to the destination.
static bool emit(tvi_worker *w, const tile *t, const uint8_t *panel, int64_t first, int64_t rows)
{
    const tvi_schedule *s = w->schedule;
    const int64_t row_bytes = t->columns * s->dst_width, each = s->run_rows;
    if (each == 1)
        return emit_runs(w, &(tvi_delivery){t->dst, panel, first, rows, t->rows, row_bytes},
                         t->columns);
    if (each < s->rows.count && s->panel_rows % each == 0)
        return emit_runs(w,
                         &(tvi_delivery){t->dst, panel, first / each, rows / each, t->rows / each,
                                         each * row_bytes},
                         each * t->columns);
    // Runs that outlast a panel are written one after another, and share one line of the carry.
    int64_t run = first / each, within = first % each;
    for (int64_t done = 0, count; done < rows; done += count, run++, within = 0) {
        count = tvi_min(each - within, rows - done);
        tvi_delivery part = {t->dst + w->scratch->run_dst[run] + within * row_bytes,
                             panel + done * t->columns * s->width,
                             0,
                             1,
                             1,
                             count * row_bytes};
        if (!emit_runs(w, &part, count * t->columns))
            return false;
    }
    return true;
}

static bool shuffle(tvi_worker *w, const tile *t)
{
    const tvi_schedule *s = w->schedule;
    const tvi_pattern *pattern = &s->pattern;
    int64_t pixels = t->rows * t->columns * s->width / (pattern->rows * pattern->dst_pitch);
    uint8_t *to = s->buffered ? w->scratch->moved.bytes : t->dst;
    int64_t pitch = s->buffered         ? t->columns * s->width
                    : pattern->rows > 1 ? s->rows.axes[0].dst
                                        : 0;
    for (int64_t lap = 0, done = 0; done < pixels; lap++, done += s->lap_pixels)
        pattern->kernels->shuffle(to + done * pattern->dst_pitch, pitch, t->src + lap * s->lap_src,
                                  tvi_min(s->lap_pixels, pixels), pattern);
    return !s->buffered || emit(w, t, to, 0, t->rows);
}

/// Streaming prefetches as it goes. Without it, this follows each panel: it fetches a share of the
/// source ahead, and the next panel's rows, whose lines an ordinary store must first read.
static void prefetch_unless_streaming(tvi_worker *w, const tile *t, int64_t first, int64_t rows)
{
    const tvi_schedule *s = w->schedule;
    if (s->stream || s->lookahead == 0)
        return;
    const int64_t bytes = s->dense_rows ? t->columns * s->dst_width : 1;
    for (int64_t row = first + rows; row < tvi_min(first + 2 * rows, t->rows); row++)
        for (int64_t at = 0; at < bytes + TVI_CACHE_LINE - 1; at += TVI_CACHE_LINE)
            __builtin_prefetch(t->dst + w->scratch->row_dst[row] + tvi_min(at, bytes - 1), 1);
    tvi_look_ahead(&w->ahead, rows * t->columns * s->src_width / TVI_CACHE_LINE);
}

/// Gathers runs of `count` cells, which lie at `cell_at`. Without `dst_at` the runs are packed.
static void gather_runs(tvi_worker *w, uint8_t *dst, const int64_t *dst_at, const uint8_t *src,
                        const int64_t *src_at, int64_t runs, const int64_t *cell_at, int64_t count)
{
    const tvi_schedule *s = w->schedule;
    const int64_t bytes = count * s->width;
    TVI_ASSUME(src_at);
    if (s->sifting) {
        const tvi_run *cells = s->mover == TVI_GATHER ? &s->columns : &s->rows;
        tvi_sieve *sieve = &w->scratch->sieves[count < cells->count];
        if (sieve->bytes != bytes)
            tvi_sieve_init(sieve, &(tvi_cells){cell_at, count, s->width}, s->sifting);
        if (sieve->kernels) {
            sieve->kernels->sift(dst, dst_at, src, src_at, runs, sieve);
            return;
        }
    }
    const int64_t *apart = s->buffered || s->dense_rows ? NULL : w->scratch->column_dst;
    for (int64_t run = 0; run < runs; run++)
        w->pipeline->kernels->move(dst + (dst_at ? dst_at[run] : run * bytes), apart,
                                   src + src_at[run], cell_at, count, s->width);
}

static bool gather(tvi_worker *w, const tile *t)
{
    const tvi_schedule *s = w->schedule;
    tvi_scratch *scratch = w->scratch;
    for (int64_t first = 0; first < t->rows; first += s->panel_rows) {
        int64_t rows = tvi_min(s->panel_rows, t->rows - first);
        uint8_t *to = s->buffered ? w->scratch->moved.bytes : t->dst;
        gather_runs(w, to, s->buffered ? NULL : scratch->row_dst + first, t->src,
                    scratch->row_src + first, rows, scratch->column_src, t->columns);
        prefetch_unless_streaming(w, t, first, rows);
        if (s->buffered && !emit(w, t, to, first, rows))
            return false;
    }
    return true;
}

static bool stage(tvi_worker *w, const tile *t)
{
    const tvi_schedule *s = w->schedule;
    tvi_scratch *scratch = w->scratch;
    if (!s->convert_first) {
        if (!s->dense_columns)
            gather_runs(w, scratch->stage, scratch->column_stage, t->src, scratch->column_src,
                        t->columns, scratch->row_src, t->rows);
        else if (s->dense_source && !s->staged)
            memcpy(scratch->stage, t->src, (size_t)(t->rows * t->columns * s->width));
        else
            w->pipeline->kernels->move(scratch->stage, scratch->column_stage, t->src,
                                       scratch->column_src, t->columns, t->rows * s->width);
        return true;
    }
    for (int64_t i = 0; i < t->columns; i++) {
        tvi_look_ahead(&w->ahead, t->rows * s->src_width / TVI_CACHE_LINE);
        if (!convert(w, scratch->stage + scratch->column_stage[i], t->src + scratch->column_src[i],
                     t->rows, false))
            return false;
    }
    return true;
}

// A tile smaller than the kernel's block is rounded up. It then comes from the stage and goes to a
// panel, where the excess does no harm.
static bool transpose(tvi_worker *w, const tile *t)
{
    const tvi_schedule *s = w->schedule;
    const int64_t row_bytes = t->columns * s->width;
    const tvi_kernels *kernels = tvi_kernels_for(w->pipeline->kernels, row_bytes);
    tvi_scratch *scratch = w->scratch;
    const int64_t block_rows = 16 / s->width, block_columns = kernels->vector / s->width;

    const uint8_t *src = t->src;
    const int64_t *column_at = scratch->column_src;
    if (s->staged || t->rows < block_rows) {
        if (!stage(w, t))
            return false;
        src = scratch->stage;
        if (s->staged || !s->dense_source)
            column_at = scratch->column_stage;
    }
    if (s->direct && t->rows >= block_rows && row_bytes % TVI_CACHE_LINE == 0 &&
        ((uintptr_t)t->dst & (uintptr_t)(s->width - 1)) == 0) {
        tvi_turn turn = {t->dst,  src,        scratch->row_dst, column_at,
                         t->rows, t->columns, s->width,         .one_run = s->run_rows > 1};
        tvi_outlet_turn(&w->outlet, &turn, &w->ahead);
        return true;
    }
    int64_t padded[64];
    if (t->columns < tvi_min(block_columns, s->columns.count)) {
        for (int64_t i = 0; i < block_columns; i++)
            padded[i] = column_at[tvi_min(i, t->columns - 1)];
        column_at = padded;
    }

    const bool buffered = s->buffered || t->rows < block_rows || t->columns < block_columns;
    const int64_t most = buffered || s->lookahead > 0 ? s->panel_rows : t->rows;
    for (int64_t first = 0, rows; first < t->rows; first += rows) {
        rows = t->rows - first < most + block_rows ? t->rows - first : most;
        uint8_t *to = buffered ? w->scratch->moved.bytes : t->dst;
        const tvi_kernels *narrow = tvi_kernels_for(w->pipeline->kernels, rows * s->width);
        if (row_bytes <= 16 && s->width < 16 && buffered && rows * s->width >= narrow->vector)
            narrow->interleave(to, row_bytes, src + first * s->width, column_at, rows, s->width);
        else
            kernels->transpose(to, buffered ? NULL : scratch->row_dst + first, row_bytes,
                               src + first * s->width, column_at, tvi_max(rows, block_rows),
                               tvi_max(t->columns, block_columns), s->width, s->crowded);
        prefetch_unless_streaming(w, t, first, rows);
        if (buffered && !emit(w, t, to, first, rows))
            return false;
    }
    return true;
}

static bool copy_tile(tvi_worker *w, const tile *t)
{
    switch (w->schedule->mover) {
    case TVI_LINE: return convert(w, t->dst, t->src, t->columns, w->schedule->stream);
    case TVI_FILL: return fill(w, t);
    case TVI_SHUFFLE: return shuffle(w, t);
    case TVI_TRANSPOSE: return transpose(w, t);
    default: return gather(w, t);
    }
}

bool tvi_worker_run(tvi_worker *w, int64_t first, int64_t end)
{
    const tvi_schedule *s = w->schedule;
    cursor at, ahead;
    seek(&at, s, first);
    seek(&ahead, s, s->lookahead > 0 ? first + s->lookahead : 0);
    for (int64_t number = first; number < end; number++) {
        if (s->lookahead > 0) {
            w->ahead.base = (uintptr_t)w->src + (uintptr_t)ahead.src;
            w->ahead.at = w->scratch->source_lines;
            advance(&ahead, s);
        }
        tile current = tile_at(w, &at);
        if (w->pipeline->feeds > 0)
            start_feeds(w, &current, at.index);
        if (!copy_tile(w, &current))
            return false;
        tvi_look_ahead(&w->ahead, TVI_MAX_LOOKAHEAD);
        advance(&at, s);
    }
    return true;
}

static void prepare_tables(tvi_scratch *scratch, const tvi_schedule *s)
{
    scratch->prepared = s->serial;
    if (s->lookahead > 0)
        scratch->source_line_count = tvi_source_lines(s, scratch->source_lines);
    scratch->row_dst[0] = 0;
    if (s->mover != TVI_SHUFFLE || s->run_rows < s->rows.count)
        tvi_run_offsets(&s->rows, true, scratch->row_dst);
    for (int64_t row = 0, run = 0; row < s->rows.count; row += s->run_rows)
        scratch->run_dst[run++] = scratch->row_dst[row];
    if (s->mover != TVI_SHUFFLE)
        tvi_run_offsets(&s->columns, false, scratch->column_src);
    if (s->mover == TVI_GATHER || (s->mover == TVI_TRANSPOSE && !s->dense_columns))
        tvi_run_offsets(&s->rows, false, scratch->row_src);
    if (s->sifting)
        scratch->sieves[0].bytes = scratch->sieves[1].bytes = 0;
    if (!s->dense_rows)
        tvi_run_offsets(&s->columns, true, scratch->column_dst);
    if (s->mover == TVI_TRANSPOSE) {
        // An odd number of lines between columns spreads them over all cache sets.
        int64_t pitch =
            (tvi_ceil_div(s->rows.count * s->width, TVI_CACHE_LINE) | 1) * TVI_CACHE_LINE;
        for (int64_t i = 0; i < s->columns.count; i++)
            scratch->column_stage[i] = i * pitch;
        for (int64_t i = s->columns.count; i < TVI_WIDEST_VECTOR; i++)
            scratch->column_stage[i] = scratch->column_src[i] = 0;
    }
}

void tvi_worker_begin(tvi_worker *w)
{
    const tvi_schedule *s = w->schedule;
    tvi_scratch *scratch = w->scratch;
    w->ahead = (tvi_lookahead){.pace = 1};
    w->fed.rows = 0;
    w->outlet =
        (tvi_outlet){.scratch = scratch, .kernels = w->pipeline->kernels, .stream = s->stream};
    w->flow = (tvi_flow){.misfit = &w->misfit, .feeds = scratch ? scratch->feeds : NULL};
    for (int i = 0; i < w->pipeline->feeds; i++)
        tvi_feed_init(&w->flow.feeds[i], &w->pipeline->fed[i], w->pipeline->kernels);
    if (!scratch || s->mover == TVI_LINE || s->mover == TVI_FILL)
        return;
    if (scratch->prepared != s->serial)
        prepare_tables(scratch, s);
    if (s->lookahead > 0) {
        int64_t lines = scratch->source_line_count;
        int64_t written =
            tvi_ceil_div(s->rows.count * s->columns.count * s->dst_width, TVI_CACHE_LINE);
        w->ahead.end = scratch->source_lines + lines;
        w->ahead.pace = tvi_max((lines + written / 2) / written, 1);
    }
}

void tvi_worker_end(tvi_worker *w)
{
    tvi_outlet_finish(&w->outlet);
}
