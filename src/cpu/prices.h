// What it costs to move one cell of a tile, in the units of tuning.h.
#pragma once

#include "cpu/shaper.h"

/// For a cell of a run. Sets the schedule's `sifting` if a sieve is the cheaper way.
int64_t tvi_price_gathering(const tvi_shaper *b, const tvi_run *run);

int64_t tvi_price_transposing(const tvi_shaper *b);

/// Spreads a cost of the whole tile, and that of starting on it, over its cells.
int64_t tvi_per_cell(const tvi_schedule *s, int64_t cost);
