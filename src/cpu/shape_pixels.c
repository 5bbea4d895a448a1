// Shapes the tiles that are shuffled: rows of pixels, each of a few cells.
#include "cpu/pattern.h"
#include "cpu/shaper.h"
#include "cpu/tuning.h"

static tvi_pixel pixel_of(const tvi_shaper *b, const tvi_run *cells, int along)
{
    tvi_pixel pixel = {
        .width = b->s->src_width, .pitch = b->axes[along].src, .count = (int)cells->count};
    tvi_run_offsets(cells, false, pixel.at);
    return pixel;
}

/// Gives `run` the axis along which pixels of `cells` cells follow each other.
static void take_pixels(tvi_shaper *b, tvi_run *run, int along, int64_t cells)
{
    tvi_schedule *s = b->s;
    int64_t most = s->stream                ? 4 * TVI_PANEL_TARGET / tvi_widest(s)
                   : b->pipeline->count > 0 ? 4 * TVI_PANEL_TARGET / s->src_width
                                            : TVI_SEGMENT / 4 / s->src_width;
    int64_t target = run->count * tvi_max(most / cells / TVI_CACHE_LINE, 1) * TVI_CACHE_LINE;
    const tvi_axis *axis = &b->axes[along], *next = axis + 1;
    s->lap_pixels = axis->size;
    s->lap_src = 0;
    if (tvi_take_axis(b, run, along, target) && along + 1 < b->rank && !b->owner[along + 1] &&
        next->dst == axis->size * axis->dst) {
        s->lap_src = next->src;
        tvi_take_axis(b, run, along + 1, target);
    }
}

static bool has_enough_pixels(const tvi_shaper *b, int along, int64_t cells)
{
    int64_t whole_tables = b->axes[along].size * b->s->src_width / 16 * 16;
    return b->axes[along].size * cells >= TVI_LEAST_SHUFFLED_CELLS &&
           whole_tables * cells >= 2 * b->s->pattern.kernels->vector;
}

/// The pixels that a step cannot reach at the end of each lap go byte by byte.
static bool leaves_few(const tvi_shaper *b, int along)
{
    const tvi_pattern *p = &b->s->pattern;
    int64_t step = p->kernels->vector / p->kernels->table * p->pixels, left = p->margin - p->pixels;
    return b->axes[along].size >= tvi_max(step + left, 16 * left);
}

/// HWC to CHW, with up to 4 channels.
static bool try_split(tvi_shaper *b)
{
    tvi_schedule *s = b->s;
    int channels = tvi_fastest_in_source(b);
    if (channels <= 0 || b->axes[channels].size > 4 || !has_enough_pixels(b, 0, 2))
        return false;
    tvi_take_axis(b, &s->rows, channels, 4);
    tvi_pixel pixel = pixel_of(b, &s->rows, 0);
    if (!tvi_pattern_split(&s->pattern, &pixel) || !leaves_few(b, 0))
        return false;
    take_pixels(b, &s->columns, 0, pixel.count);
    return true;
}

/// CHW to HWC, with up to 4 channels.
static bool try_merge(tvi_shaper *b)
{
    tvi_schedule *s = b->s;
    if (b->rank < 2 || b->axes[0].size > 4 || b->axes[1].dst != b->axes[0].size * s->dst_width ||
        !has_enough_pixels(b, 1, b->axes[0].size))
        return false;
    tvi_take_axis(b, &s->columns, 0, 4);
    tvi_pixel pixel = pixel_of(b, &s->columns, 1);
    if (!tvi_pattern_merge(&s->pattern, &pixel) || !leaves_few(b, 1))
        return false;
    take_pixels(b, &s->rows, 1, pixel.count);
    return true;
}

/// Reversal, steps, and any rearrangement within pixels of up to 16 bytes.
static bool try_reorder(tvi_shaper *b)
{
    tvi_schedule *s = b->s;
    int along = 0;
    for (; along < b->rank - 1 && s->columns.count * b->axes[along].size * s->src_width <= 16;
         along++) {
        tvi_take_axis(b, &s->columns, along, 16);
        if (b->axes[along + 1].dst != s->columns.count * s->dst_width)
            return false;
    }
    if (tvi_fastest_in_source(b) != along || !has_enough_pixels(b, along, s->columns.count))
        return false;
    tvi_pixel pixel = pixel_of(b, &s->columns, along);
    if (!tvi_pattern_reorder(&s->pattern, &pixel) || !leaves_few(b, along))
        return false;
    take_pixels(b, &s->columns, along, pixel.count);
    return true;
}

/// Where there would be many small tiles, a sieve makes larger ones.
static bool is_large_enough(const tvi_shaper *b)
{
    int64_t cells = b->s->rows.count * b->s->columns.count;
    return cells * b->s->src_width >= TVI_SIFTED_ROW_BYTES ||
           b->cells < TVI_LEAST_SIFTED_RUNS * cells;
}

bool tvi_try_shuffle(tvi_shaper *b, const tvi_kernels *kernels)
{
    if (!kernels || !kernels->table || !tvi_starts_dense(b) || b->s->src_width > 8 ||
        (kernels->narrower && b->s->bytes < TVI_LEAST_WIDELY_SHUFFLED))
        return false;
    b->s->pattern.kernels = kernels;
    tvi_clear_tile(b);
    if (try_split(b))
        return is_large_enough(b);
    tvi_clear_tile(b);
    if (try_merge(b))
        return is_large_enough(b);
    tvi_clear_tile(b);
    return try_reorder(b) && is_large_enough(b);
}
