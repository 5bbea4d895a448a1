// Chooses the mover, and the shape of the tile: which axes go into its rows and columns.
#include "cpu/prices.h"
#include "cpu/shaper.h"
#include "cpu/tuning.h"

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
    b->cells /= cell->count;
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
    if (axes < b->rank &&
        count * tvi_widest(s) <
            (short_ones_pay ? TVI_LONG_CONVERTED_LINE : (s->stream ? 2 : 1) * TVI_LONG_LINE)) {
        take_cell(b, axes);
        return false;
    }
    for (int i = 0; i < axes && tvi_take_axis(b, &s->columns, i, TVI_SEGMENT / tvi_widest(s));)
        i++;
    s->stream &= s->columns.count * s->dst_width >= TVI_LONG_LINE / 4;
    return true;
}

/// The cell may also be one source element under a few scales, as in the margin of an image.
static bool try_fill(tvi_shaper *b)
{
    tvi_schedule *s = b->s;
    if (!tvi_starts_dense(b))
        return false;
    int along = b->axes[0].index != 0 && b->axes[0].src == 0 && s->cell.rank == 0 && b->rank > 1;
    const tvi_axis *axis = &b->axes[along];
    if (axis->src != 0 || axis->index != 0 || axis->dst > TVI_CACHE_LINE ||
        axis->size * axis->dst < TVI_LEAST_CALLED_RUN ||
        (along && axis->dst != b->axes[0].size * s->dst_width))
        return false;
    if (along)
        take_cell(b, 1);
    tvi_take_axis(b, &s->columns, 0, TVI_SEGMENT / s->dst_width);
    s->stream &= s->columns.count * s->dst_width >= TVI_LONG_LINE;
    return true;
}

/// The cells that follow each other in the destination before an axis of the rows comes, or more
/// than any tile takes if none does.
static int64_t whole_row(const tvi_shaper *b)
{
    int64_t count = 1;
    for (int i = 0; i < b->rank && b->axes[i].dst == count * b->s->dst_width; i++) {
        if (b->owner[i] == &b->s->rows)
            return count;
        count *= b->axes[i].size;
    }
    return TVI_MOST_COLUMNS + 1;
}

/// Lengthens the columns. Once they are fairly long, they leave alone the axis that continues short
/// rows in the destination, so that consecutive tiles can stream those rows as one.
static void grow_rows(tvi_shaper *b, int64_t target)
{
    tvi_schedule *s = b->s;
    tvi_grow_run(b, &s->rows, TVI_DENSE_IN_SRC,
                 tvi_min(target, TVI_FAIR_COLUMN_BYTES / s->src_width));
    int next = tvi_next_axis(b, &s->rows, TVI_DENSE_IN_SRC);
    bool continues_rows = next >= 0 && next == tvi_next_axis(b, &s->rows, TVI_NEXT_IN_DST) &&
                          b->axes[next].dst < TVI_LONG_LINE;
    if (!s->stream || !continues_rows)
        tvi_grow_run(b, &s->rows, TVI_DENSE_IN_SRC, target);
}

static bool is_transposable(int64_t width)
{
    return width <= 16 && (width & (width - 1)) == 0;
}

static int64_t least_transposed(const tvi_shaper *b)
{
    int64_t vector = tvi_kernels_for(b->pipeline->kernels, 0)->vector;
    return tvi_max(vector / tvi_min(b->s->src_width, b->s->dst_width), 2);
}

static int64_t grow_columns(tvi_shaper *b)
{
    tvi_schedule *s = b->s;
    int64_t columns = (s->stream ? TVI_STREAMED_ROW_BYTES : TVI_CACHED_ROW_BYTES) / s->dst_width;
    columns = tvi_clamp(columns, least_transposed(b), TVI_MOST_COLUMNS);
    if (whole_row(b) * s->dst_width <= TVI_WHOLE_ROW_BYTES && whole_row(b) <= TVI_MOST_COLUMNS)
        columns = whole_row(b);
    tvi_grow_run(b, &s->columns, TVI_DENSE_IN_DST, columns);
    return columns;
}

/// Transposes columns that are contiguous in the source.
static int64_t shape_transpose(tvi_shaper *b)
{
    tvi_schedule *s = b->s;
    if (!tvi_starts_dense(b) || !is_transposable(s->src_width))
        return INT64_MAX;
    // Each side first gets a vector's worth, in case both want the same axis later.
    int64_t least = least_transposed(b);
    tvi_take_axis(b, &s->columns, 0, least);
    tvi_grow_run(b, &s->rows, TVI_DENSE_IN_SRC, 2);
    tvi_grow_run(b, &s->columns, TVI_DENSE_IN_DST, least);
    tvi_grow_run(b, &s->rows, TVI_DENSE_IN_SRC, least);
    if (s->rows.count == 1)
        return INT64_MAX;

    int64_t columns = grow_columns(b);
    int64_t column_bytes = tvi_min(TVI_COLUMN_BYTES, TVI_TILE_BYTES / s->columns.count);
    grow_rows(b, column_bytes / s->src_width);
    // Few rows leave room for longer ones.
    if (s->stream && s->rows.count * s->src_width < TVI_FAIR_COLUMN_BYTES)
        tvi_grow_run(b, &s->columns, TVI_DENSE_IN_DST,
                     tvi_clamp(TVI_STREAMED_ROW_BYTES / s->dst_width, columns, TVI_MOST_COLUMNS));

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
    s->mover = TVI_TRANSPOSE;
    return tvi_price_transposing(b);
}

/// Transposes columns that have gaps or another order in the source, and so are first gathered.
static int64_t shape_gathered_transpose(tvi_shaper *b)
{
    tvi_schedule *s = b->s;
    if (!tvi_starts_dense(b) || !is_transposable(s->src_width))
        return INT64_MAX;
    tvi_grow_run(b, &s->columns, TVI_DENSE_IN_DST, least_transposed(b));
    tvi_grow_run(b, &s->rows, TVI_NEXT_IN_SRC, TVI_CACHE_LINE / s->src_width);
    grow_columns(b);
    int64_t column_bytes = tvi_min(TVI_FAIR_COLUMN_BYTES, TVI_TILE_BYTES / s->columns.count);
    tvi_grow_run(b, &s->rows, TVI_NEXT_IN_SRC, column_bytes / s->src_width);
    int64_t cost = tvi_price_gathering(b, &s->rows);
    s->staged = true;
    s->mover = TVI_TRANSPOSE;
    return s->rows.count > 1 ? cost + tvi_price_transposing(b) : INT64_MAX;
}

static int64_t longest_source_stride(const tvi_run *run)
{
    int64_t longest = 0;
    for (int i = 0; i < run->rank; i++)
        longest = tvi_max(longest, tvi_abs(run->axes[i].src));
    return longest;
}

/// True if more of a run's source lines fall into one set than it holds. Neighbours within a line
/// count once.
static bool crowds_a_set(const tvi_run *run)
{
    tvi_run apart = {.count = 1};
    for (const tvi_axis *axis = run->axes; axis < run->axes + run->rank; axis++) {
        if (tvi_abs(axis->src) >= TVI_CACHE_LINE) {
            apart.axes[apart.rank++] = *axis;
            apart.count *= axis->size;
        }
    }
    return tvi_crowding(&apart, false, apart.count) > TVI_MOST_IN_A_SET;
}

/// True if some free axis is finer in the source than one of the columns, so that its cells share
/// cache lines or pages with theirs.
static bool rows_would_help(const tvi_shaper *b)
{
    int next = tvi_fastest_in_source(b);
    return next >= 0 && tvi_abs(b->axes[next].src) < longest_source_stride(&b->s->columns);
}

static int64_t shape_gather(tvi_shaper *b)
{
    tvi_schedule *s = b->s;
    int64_t few = tvi_clamp(TVI_GATHERED_ROW_BYTES(s->stream) / tvi_widest(s), 2, 128);
    int64_t many = tvi_clamp(4 * TVI_GATHERED_ROW_BYTES(s->stream) / tvi_widest(s), 2, 1024);
    tvi_rule how = TVI_DENSE_IN_DST;
    tvi_grow_run(b, &s->columns, how, few);
    if (s->columns.rank == 0 || s->columns.count < tvi_min(few / 2, 16)) {
        how = TVI_NEXT_IN_DST;
        tvi_grow_run(b, &s->columns, how, few);
    }
    int64_t cost = how == TVI_DENSE_IN_DST ? tvi_price_gathering(b, &s->columns) : TVI_CELL_COST;
    if (s->sifting) {
        int64_t most = b->cells / TVI_LEAST_SIFTED_RUNS / 2;
        tvi_grow_run(b, &s->columns, how, tvi_min(TVI_SIFTED_ROW_BYTES / s->src_width, most));
        if (!rows_would_help(b))
            tvi_grow_run(b, &s->columns, how,
                         tvi_min(tvi_min(TVI_MOST_SIFTED * 2 / 3 / s->src_width, many), most));
    } else if (!rows_would_help(b)) {
        tvi_grow_run(b, &s->columns, how, many);
    }
    int64_t rows = tvi_clamp(TVI_GATHERED_COLUMN_BYTES / s->src_width, 2, 256);
    int64_t least = s->sifting ? TVI_GATHERED_COLUMN_BYTES / s->src_width : 2 * few;
    int64_t tile_bytes = s->sifting ? TVI_TILE_BYTES / 4 : TVI_TILE_BYTES;
    rows = tvi_clamp(tile_bytes / s->src_width / s->columns.count, 2, rows);
    if (rows_would_help(b))
        tvi_grow_run(b, &s->rows, TVI_DENSE_IN_SRC, rows);
    while (tvi_open_axis(b, &s->rows) < 0 && s->rows.count < rows / 2 &&
           (rows_would_help(b) || s->rows.count * s->columns.count < least)) {
        int next = tvi_fastest_in_source(b);
        if (next < 0 || !tvi_take_axis(b, &s->rows, next, rows))
            break;
    }
    s->mover = TVI_GATHER;
    // Rows that share lines of the source must fetch them again where those crowd a set.
    if (s->rows.rank > 0 && tvi_abs(s->rows.axes[0].src) < TVI_CACHE_LINE &&
        s->bytes > TVI_FIRST_LEVEL_CACHE && crowds_a_set(&s->columns))
        cost *= TVI_CROWDED_COST;
    return cost + tvi_per_cell(s, s->rows.count * TVI_RUN_COST);
}

/// Each of these shapes a tile, and returns what a cell then costs.
static int64_t (*const SHAPES[])(tvi_shaper *) = {shape_transpose, shape_gathered_transpose,
                                                  shape_gather};

static void take_cheapest_shape(tvi_shaper *b)
{
    b->s->stream = tvi_is_beyond_cache_in_tiles(b->s->bytes, b->cache);
    size_t best = 0;
    int64_t least = INT64_MAX;
    for (size_t i = 0; i < TVI_LENGTH(SHAPES); i++) {
        tvi_clear_tile(b);
        int64_t cost = SHAPES[i](b);
        // Nothing beats a plain transpose whose blocks are full.
        if (i == 0 && cost < INT64_MAX && b->s->rows.count * b->s->width >= 2 * TVI_CACHE_LINE &&
            b->s->columns.count * b->s->width >= 2 * TVI_CACHE_LINE)
            return;
        best = cost < least ? i : best;
        least = tvi_min(cost, least);
    }
    if (best < TVI_LENGTH(SHAPES) - 1) {
        tvi_clear_tile(b);
        SHAPES[best](b);
    }
}

void tvi_shape_tile(tvi_shaper *b)
{
    tvi_schedule *s = b->s;
    take_cell(b, 0);
    tvi_clear_tile(b);
    if (try_line(b))
        s->mover = TVI_LINE;
    else if (try_fill(b))
        s->mover = TVI_FILL;
    else if (tvi_try_shuffle(b, b->pipeline->kernels) ||
             tvi_try_shuffle(b, b->pipeline->kernels->narrower))
        s->mover = TVI_SHUFFLE;
    else
        take_cheapest_shape(b);
}
