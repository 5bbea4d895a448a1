// Covers the bytes of each table of a result with windows, and notes where they lie in those.
#include "cpu/sieve.h"

#include "common/arith.h"

typedef struct cover {
    int count;
    int64_t low[TVI_MOST_WINDOWS], high[TVI_MOST_WINDOWS]; ///< of the bytes that each must hold
} cover;

/// Returns the window that now holds the bytes from `low` up to `high`, or -1 if none is left.
static int hold(cover *c, int64_t low, int64_t high, int64_t table)
{
    for (int i = c->count - 1; i >= 0; i--) {
        int64_t new_low = tvi_min(c->low[i], low), new_high = tvi_max(c->high[i], high);
        if (new_high - new_low <= table) {
            c->low[i] = new_low;
            c->high[i] = new_high;
            return i;
        }
    }
    if (c->count == TVI_MOST_WINDOWS)
        return -1;
    c->low[c->count] = low;
    c->high[c->count] = high;
    return c->count++;
}

int tvi_count_windows(const tvi_cells *cells, int64_t table)
{
    cover c;
    c.count = 0;
    for (int64_t i = 0; i < cells->count; i++)
        if (hold(&c, cells->at[i], cells->at[i] + cells->width, table) < 0)
            return TVI_MOST_WINDOWS + 1;
    return c.count;
}

/// Fills the table at `slot`, for the bytes of the result from `first` on.
static bool fill_table(tvi_sieve *sieve, int64_t slot, int64_t first, const tvi_cells *cells,
                       int64_t last_start)
{
    const int64_t table = sieve->kernels->table, width = cells->width;
    int64_t source[TVI_WIDEST_VECTOR], *window_at = sieve->window_at[slot / table];
    uint8_t window[TVI_WIDEST_VECTOR];
    cover c;
    c.count = 0;
    c.low[0] = 0;
    const int64_t *cell = cells->at + first / width;
    for (int64_t byte = 0, skip = first % width; byte < table; cell++, skip = 0) {
        int64_t from = *cell + skip, end = tvi_min(byte + width - skip, table);
        int holder = hold(&c, from, from + end - byte, table);
        if (holder < 0)
            return false;
        for (; byte < end; byte++) {
            source[byte] = from++;
            window[byte] = (uint8_t)holder;
        }
    }
    for (int i = 0; i < TVI_MOST_WINDOWS; i++)
        window_at[i] = tvi_min(c.low[i < c.count ? i : 0], last_start);
    for (int64_t byte = 0; byte < table; byte++) {
        sieve->places[slot + byte] =
            (uint8_t)(window[byte] % 4 * table + source[byte] - window_at[window[byte]]);
        sieve->groups[slot + byte] = window[byte] / 4;
    }
    sieve->windows = tvi_max(sieve->windows, c.count);
    return true;
}

void tvi_sieve_init(tvi_sieve *sieve, const tvi_cells *cells, const tvi_kernels *kernels)
{
    int64_t lowest = 0, highest = 0;
    for (int64_t i = 0; i < cells->count; i++) {
        lowest = tvi_min(lowest, cells->at[i]);
        highest = tvi_max(highest, cells->at[i]);
    }
    sieve->bytes = cells->count * cells->width;
    sieve->windows = 0;
    sieve->kernels = kernels;
    const int64_t vector = kernels->vector, last_start = highest + cells->width - kernels->table;
    bool possible =
        sieve->bytes >= vector && sieve->bytes <= TVI_MOST_SIFTED && last_start >= lowest;
    for (int64_t at = 0; possible && at < sieve->bytes; at += vector)
        for (int64_t part = 0; possible && part < vector; part += kernels->table)
            possible = fill_table(sieve, at + part, tvi_min(at, sieve->bytes - vector) + part,
                                  cells, last_start);
    if (!possible)
        sieve->kernels = NULL;
}
