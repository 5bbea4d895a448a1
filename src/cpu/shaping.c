// Chooses the mover, and the shape of the tile: which axes go into its rows and columns.
#include "cpu/shaping.h"

#include "cpu/pattern.h"
#include "cpu/tuning.h"

/// How a run picks its next axis.
typedef enum rule {
    DENSE_IN_DST,
    DENSE_IN_SRC,
    NEXT_IN_DST,
    NEXT_IN_SRC
} rule;

static void clear_tile(tvi_shaper *b)
{
    for (int i = 0; i < b->rank; i++)
        b->owner[i] = NULL;
    b->s->rows.rank = b->s->columns.rank = 0;
    b->s->rows.count = b->s->columns.count = 1;
}

static void reverse_axis(tvi_shaper *b, int index)
{
    tvi_axis *axis = &b->axes[index];
    b->s->dst_offset += axis->dst * (axis->size - 1);
    b->s->src_offset += axis->src * (axis->size - 1);
    b->s->index_offset += axis->index * (axis->size - 1);
    *axis = (tvi_axis){axis->size, -axis->dst, -axis->src, -axis->index};
}

/// The free axis with the shortest source stride but 0, or -1.
static int fastest_in_source(const tvi_shaper *b)
{
    int best = -1;
    for (int i = 0; i < b->rank; i++)
        if (!b->owner[i] && b->axes[i].src != 0 &&
            (best < 0 || tvi_abs(b->axes[i].src) < tvi_abs(b->axes[best].src)))
            best = i;
    return best;
}

static int next_axis(const tvi_shaper *b, const tvi_run *run, rule how)
{
    if (how == NEXT_IN_SRC)
        return fastest_in_source(b);
    for (int i = 0; i < b->rank; i++) {
        if (b->owner[i])
            continue;
        if (how == NEXT_IN_DST ||
            (how == DENSE_IN_DST ? b->axes[i].dst == run->count * b->s->dst_width
                                 : tvi_abs(b->axes[i].src) == run->count * b->s->src_width))
            return i;
    }
    return -1;
}

/// A block of at most about `wanted` that leaves no sliver at the end of the axis. `inner` cells go
/// with each index; where it can, the block holds a multiple of 32 cells, as the kernels like.
static int64_t even_block(int64_t size, int64_t wanted, int64_t inner)
{
    if (wanted <= 1)
        return 1;
    int64_t block = tvi_ceil_div(size, tvi_ceil_div(size, wanted)), unit = 32 / tvi_gcd(inner, 32);
    return tvi_min(tvi_ceil_div(block, unit) * unit, wanted);
}

/// Adds an axis to a run, or more of the run's last axis, for about `target` cells in all and at
/// most half as many again. Returns whether the axis is now whole.
static bool take(tvi_shaper *b, tvi_run *run, int index, int64_t target)
{
    const tvi_axis *axis = &b->axes[index];
    int64_t before = b->owner[index] ? b->taken[index] : 1, inner = run->count / before;
    int64_t size = 2 * inner * axis->size <= 3 * target
                       ? axis->size
                       : even_block(axis->size, target / inner, inner);
    if (size <= before)
        return false;
    if (!b->owner[index])
        run->rank++;
    b->owner[index] = run;
    b->taken[index] = size;
    run->axes[run->rank - 1] = (tvi_axis){size, axis->dst, axis->src, axis->index};
    run->count = inner * size;
    return size == axis->size;
}

/// The axis of which the run has only a block, or -1.
static int open_axis(const tvi_shaper *b, const tvi_run *run)
{
    for (int i = 0; i < b->rank; i++)
        if (b->owner[i] == run && b->taken[i] < b->axes[i].size)
            return i;
    return -1;
}

static void grow(tvi_shaper *b, tvi_run *run, rule how, int64_t target)
{
    int index = open_axis(b, run);
    if (index >= 0 && !take(b, run, index, target))
        return;
    while (run->count < target && (index = next_axis(b, run, how)) >= 0) {
        // Rows may go anywhere, so a column that runs backwards is simply read from its other end.
        if (how == DENSE_IN_SRC && b->axes[index].src < 0)
            reverse_axis(b, index);
        if (!take(b, run, index, target))
            return;
    }
}

static bool starts_dense(const tvi_shaper *b)
{
    return b->rank > 0 && b->axes[0].dst == b->s->dst_width;
}

/// Takes the `count` innermost axes out of the nest, as the cell.
static void take_cell(tvi_shaper *b, int count)
{
    tvi_run *cell = &b->s->cell;
    cell->count = 1;
    for (cell->rank = 0; cell->rank < count; cell->rank++) {
        cell->axes[cell->rank] = b->axes[cell->rank];
        cell->count *= b->axes[cell->rank].size;
    }
    b->rank -= count;
    for (int i = 0; count > 0 && i < b->rank; i++)
        b->axes[i] = b->axes[i + count];
    b->s->dst_width = cell->count * b->pipeline->dst_size;
    b->s->width = b->s->src_width = cell->count * b->pipeline->src_size;
}

/// Takes the innermost axes that are contiguous on both sides: as a line if they are long, and
/// otherwise as the cell. There are several only where scales keep them apart.
static bool try_line(tvi_shaper *b)
{
    tvi_schedule *s = b->s;
    int axes = 0;
    int64_t count = 1;
    while (axes < tvi_min(b->rank, TVI_MAX_RUN_AXES) && b->axes[axes].dst == count * s->dst_width &&
           b->axes[axes].src == count * s->src_width)
        count *= b->axes[axes++].size;
    bool short_ones_pay = b->pipeline->count > 0 && !s->stream;
    if (axes < b->rank && (short_ones_pay ? !tvi_is_worth_a_call(b->pipeline, count)
                                          : count * tvi_widest(s) < TVI_LONG_LINE)) {
        take_cell(b, axes);
        return false;
    }
    for (int i = 0; i < axes && take(b, &s->columns, i, TVI_SEGMENT / tvi_widest(s));)
        i++;
    s->stream &= s->columns.count * s->dst_width >= TVI_LONG_LINE / 4;
    return true;
}

/// The cell may also be one source element under a few scales, as in the margin of an image.
static bool try_fill(tvi_shaper *b)
{
    tvi_schedule *s = b->s;
    if (!starts_dense(b))
        return false;
    int along = b->axes[0].index != 0 && b->axes[0].src == 0 && s->cell.rank == 0 && b->rank > 1;
    const tvi_axis *axis = &b->axes[along];
    if (axis->src != 0 || axis->index != 0 || axis->dst > TVI_CACHE_LINE ||
        axis->size * axis->dst < TVI_LONG_CONVERTED_LINE ||
        (along && axis->dst != b->axes[0].size * s->dst_width))
        return false;
    if (along)
        take_cell(b, 1);
    take(b, &s->columns, 0, TVI_SEGMENT / s->dst_width);
    s->stream &= s->columns.count * s->dst_width >= TVI_LONG_LINE;
    return true;
}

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
    if (take(b, run, along, target) && along + 1 < b->rank && !b->owner[along + 1] &&
        next->dst == axis->size * axis->dst) {
        s->lap_src = next->src;
        take(b, run, along + 1, target);
    }
}

static bool has_enough_pixels(const tvi_shaper *b, int along, int64_t cells)
{
    int64_t whole_tables = b->axes[along].size * b->s->src_width / 16 * 16;
    return b->axes[along].size * cells >= TVI_LEAST_SHUFFLED_CELLS &&
           whole_tables * cells >= 2 * b->s->pattern.kernels->vector;
}

/// HWC to CHW, with up to 4 channels.
static bool try_split(tvi_shaper *b)
{
    tvi_schedule *s = b->s;
    int channels = fastest_in_source(b);
    if (channels <= 0 || b->axes[channels].size > 4 || !has_enough_pixels(b, 0, 2))
        return false;
    take(b, &s->rows, channels, 4);
    tvi_pixel pixel = pixel_of(b, &s->rows, 0);
    if (!tvi_pattern_split(&s->pattern, &pixel))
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
    take(b, &s->columns, 0, 4);
    tvi_pixel pixel = pixel_of(b, &s->columns, 1);
    if (!tvi_pattern_merge(&s->pattern, &pixel))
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
        take(b, &s->columns, along, 16);
        if (b->axes[along + 1].dst != s->columns.count * s->dst_width)
            return false;
    }
    if (fastest_in_source(b) != along || !has_enough_pixels(b, along, s->columns.count))
        return false;
    tvi_pixel pixel = pixel_of(b, &s->columns, along);
    if (!tvi_pattern_reorder(&s->pattern, &pixel))
        return false;
    take_pixels(b, &s->columns, along, pixel.count);
    return true;
}

static bool try_shuffle(tvi_shaper *b, const tvi_kernels *kernels)
{
    if (!kernels || !kernels->table || !starts_dense(b) || b->s->src_width > 8 ||
        (kernels->narrower && b->s->bytes < TVI_LEAST_WIDELY_SHUFFLED))
        return false;
    b->s->pattern.kernels = kernels;
    clear_tile(b);
    if (try_split(b))
        return true;
    clear_tile(b);
    if (try_merge(b))
        return true;
    clear_tile(b);
    return try_reorder(b);
}

/// The cells that follow each other in the destination before an axis of the rows comes.
static int64_t whole_row(const tvi_shaper *b)
{
    int64_t count = 1;
    for (int i = 0; i < b->rank && b->axes[i].dst == count * b->s->dst_width; i++) {
        if (b->owner[i] == &b->s->rows)
            return count;
        count *= b->axes[i].size;
    }
    return INT64_MAX / 64;
}

/// Lengthens the columns. Once they are fairly long, they leave alone the axis that continues short
/// rows in the destination, so that consecutive tiles can stream those rows as one.
static void grow_rows(tvi_shaper *b, int64_t target)
{
    tvi_schedule *s = b->s;
    grow(b, &s->rows, DENSE_IN_SRC, tvi_min(target, TVI_FAIR_COLUMN_BYTES / s->src_width));
    int next = next_axis(b, &s->rows, DENSE_IN_SRC);
    bool continues_rows = next >= 0 && next == next_axis(b, &s->rows, NEXT_IN_DST) &&
                          b->axes[next].dst < TVI_LONG_LINE;
    if (!s->stream || !continues_rows)
        grow(b, &s->rows, DENSE_IN_SRC, target);
}

static bool is_transposable(int64_t width)
{
    return width <= 16 && (width & (width - 1)) == 0;
}

static bool try_transpose(tvi_shaper *b)
{
    tvi_schedule *s = b->s;
    if (!starts_dense(b) || !is_transposable(s->src_width))
        return false;
    // Each side first gets a vector's worth, in case both want the same axis later.
    int64_t vector = tvi_kernels_for(b->pipeline->kernels, 0)->vector;
    int64_t least = tvi_max(vector / tvi_min(s->src_width, s->dst_width), 2);
    take(b, &s->columns, 0, least);
    grow(b, &s->rows, DENSE_IN_SRC, 2);
    grow(b, &s->columns, DENSE_IN_DST, least);
    grow(b, &s->rows, DENSE_IN_SRC, least);
    if (s->rows.count == 1)
        return false;

    int64_t columns = (s->stream ? TVI_STREAMED_ROW_BYTES : TVI_CACHED_ROW_BYTES) / s->dst_width;
    columns = tvi_clamp(columns, least, TVI_MOST_COLUMNS);
    if (whole_row(b) * s->dst_width <= TVI_WHOLE_ROW_BYTES && whole_row(b) <= TVI_MOST_COLUMNS)
        columns = whole_row(b);
    grow(b, &s->columns, DENSE_IN_DST, columns);
    int64_t column_bytes = tvi_min(TVI_COLUMN_BYTES, TVI_TILE_BYTES / s->columns.count);
    grow_rows(b, column_bytes / s->src_width);
    // Few rows leave room for longer ones.
    if (s->stream && s->rows.count * s->src_width < TVI_FAIR_COLUMN_BYTES)
        grow(b, &s->columns, DENSE_IN_DST,
             tvi_clamp(TVI_CACHED_ROW_BYTES / 2 / s->dst_width, columns, TVI_MOST_COLUMNS));
    if (s->rows.count * s->columns.count * s->src_width < TVI_LEAST_TILE_BYTES)
        return false;

    s->convert_first = s->dst_width < s->src_width && is_transposable(s->dst_width) &&
                       tvi_is_worth_a_call(b->pipeline, s->rows.count * s->cell.count);
    if (s->convert_first)
        s->width = s->dst_width;
    int64_t crowd =
        s->bytes > TVI_FIRST_LEVEL_CACHE ? tvi_crowding(&s->columns, false, s->columns.count) : 0;
    s->staged = s->convert_first ||
                (s->width == 1 ? crowd > TVI_WAYS
                               : crowd > TVI_MOST_IN_A_SET && (s->stream || s->width == 2));
    s->crowded = !s->staged && crowd > TVI_WAYS;
    return true;
}

static int64_t longest_source_stride(const tvi_run *run)
{
    int64_t longest = 0;
    for (int i = 0; i < run->rank; i++)
        longest = tvi_max(longest, tvi_abs(run->axes[i].src));
    return longest;
}

/// True if some free axis is finer in the source than one of the columns, so that its cells share
/// cache lines or pages with theirs.
static bool rows_would_help(const tvi_shaper *b)
{
    int next = fastest_in_source(b);
    return next >= 0 && tvi_abs(b->axes[next].src) < longest_source_stride(&b->s->columns);
}

static void shape_gather(tvi_shaper *b)
{
    tvi_schedule *s = b->s;
    int64_t few = tvi_clamp(TVI_GATHERED_ROW_BYTES / tvi_widest(s), 2, 128);
    int64_t many = tvi_clamp(2 * TVI_PANEL_TARGET / tvi_widest(s), 2, 1024);
    rule how = DENSE_IN_DST;
    grow(b, &s->columns, how, few);
    if (s->columns.rank == 0 || s->columns.count < tvi_min(few / 2, 16)) {
        how = NEXT_IN_DST;
        grow(b, &s->columns, how, few);
    }
    if (!rows_would_help(b))
        grow(b, &s->columns, how, many);
    int64_t rows = tvi_clamp(TVI_GATHERED_COLUMN_BYTES / s->src_width, 2, 256);
    if (rows_would_help(b))
        grow(b, &s->rows, DENSE_IN_SRC, rows);
    while (open_axis(b, &s->rows) < 0 && s->rows.count < rows / 2 &&
           (rows_would_help(b) || s->rows.count * s->columns.count < 2 * few)) {
        int next = fastest_in_source(b);
        if (next < 0 || !take(b, &s->rows, next, rows))
            break;
    }
}

tvi_mover tvi_shape_tile(tvi_shaper *b)
{
    take_cell(b, 0);
    clear_tile(b);
    if (try_line(b))
        return TVI_LINE;
    if (try_fill(b))
        return TVI_FILL;
    if (try_shuffle(b, b->pipeline->kernels) || try_shuffle(b, b->pipeline->kernels->narrower))
        return TVI_SHUFFLE;
    clear_tile(b);
    if (try_transpose(b))
        return TVI_TRANSPOSE;
    clear_tile(b);
    shape_gather(b);
    return TVI_GATHER;
}
