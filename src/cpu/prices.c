// Counts the vectors, windows and runs in a tile.
#include "cpu/prices.h"

#include "cpu/sieve.h"
#include "cpu/tuning.h"

int64_t tvi_price_gathering(const tvi_shaper *b, const tvi_run *run)
{
    tvi_schedule *s = b->s;
    const int64_t bytes = run->count * s->width;
    const tvi_kernels *kernels = tvi_kernels_for(b->pipeline->kernels, bytes);
    s->sifting = NULL;
    if (!kernels->sift || bytes < kernels->vector || bytes > TVI_MOST_SIFTED ||
        2 * s->width > kernels->table || b->cells < TVI_LEAST_SIFTED_RUNS * run->count)
        return TVI_CELL_COST;

    // The first table and the last stand for all.
    int64_t at[TVI_MOST_SIFTED], count = tvi_ceil_div(kernels->table, s->width), windows = 0;
    tvi_run_offsets(run, false, at);
    for (int i = 0; i < 2; i++)
        windows = tvi_max(
            windows, tvi_count_windows(&(tvi_cells){at + i * (run->count - count), count, s->width},
                                       kernels->table));
    int64_t lookups = windows * kernels->vector / kernels->table;
    int64_t cost = tvi_ceil_div(bytes, kernels->vector) *
                   (TVI_VECTOR_COST + lookups * TVI_WINDOW_COST) / run->count;
    if (windows >= TVI_MOST_WINDOWS || cost >= TVI_CELL_COST)
        return TVI_CELL_COST;
    s->sifting = kernels;
    return cost;
}

int64_t tvi_per_cell(const tvi_schedule *s, int64_t cost)
{
    return (cost + TVI_TILE_COST) / (s->rows.count * s->columns.count);
}

int64_t tvi_price_transposing(const tvi_shaper *b)
{
    const tvi_schedule *s = b->s;
    const int64_t rows = s->rows.count, columns = s->columns.count;
    const int64_t vector = tvi_kernels_for(b->pipeline->kernels, columns * s->width)->vector;
    const int64_t block_rows = 16 / s->width;
    int64_t vectors =
        tvi_ceil_div(rows, block_rows) * block_rows * tvi_ceil_div(columns * s->width, vector);
    int64_t cost = vectors * (TVI_VECTOR_COST + vector / 16 * TVI_LANE_COST);
    if (columns * s->width <= 16 && rows * s->width >= vector)
        cost = rows * TVI_VECTOR_COST;
    else if (rows < block_rows || columns * s->width < vector)
        cost += rows * TVI_RUN_COST;
    if (rows < block_rows || (s->staged && !s->convert_first))
        cost += columns * TVI_RUN_COST;
    return tvi_per_cell(s, cost);
}
