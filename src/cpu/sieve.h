// Making sieves, which gather the cells of a run by byte lookups.
#pragma once

#include "cpu/kernels/kernels.h"

/// Cells of `width` bytes, and where each starts in the source.
typedef struct tvi_cells {
    const int64_t *at;
    int64_t count, width;
} tvi_cells;

/// How many windows of `table` bytes hold the cells; TVI_MOST_WINDOWS + 1 if it takes more.
int tvi_count_windows(const tvi_cells *cells, int64_t table);

/// Leaves `kernels` in the sieve NULL if lookups cannot gather these cells. No window reaches
/// beyond the lowest of them, or the highest.
void tvi_sieve_init(tvi_sieve *sieve, const tvi_cells *cells, const tvi_kernels *kernels);
