// A porter: carries the channels of a row of byte pixels between the way that they lie in memory
// and the way that a kernel wants them, a pass at a time, through the first-level cache.
#pragma once

#include "cpu/kernels/kernels.h"

enum {
    TVI_PASS = 1024 ///< pixels
};

typedef struct tvi_porter {
    tvi_byte_pixels pixels;
    bool idle; ///< they lie as wanted
    tvi_pattern pattern;
    // The extra line spreads the rows over the cache sets.
    alignas(TVI_CACHE_LINE) uint8_t rows[4][TVI_PASS + TVI_CACHE_LINE];
} tvi_porter;

/// True for the pixels that a porter can read: channels in rows of their own, or close together.
bool tvi_porter_takes(const tvi_byte_pixels *pixels);

typedef enum tvi_errand {
    TVI_READ_ROWS,   ///< each channel as a row
    TVI_READ_PACKED, ///< all in one row
    TVI_WRITE_ROWS,  ///< to rows of their own, or to packed pixels
} tvi_errand;

/// `length` is that of the image's rows.
void tvi_porter_init(tvi_porter *porter, tvi_errand errand, const tvi_byte_pixels *pixels,
                     int64_t length, const tvi_kernels *kernels);

/// Points at the rows that hold the pixels from `first` on, once they are read, or until they are
/// written.
static inline void tvi_porter_rows(tvi_porter *porter, uint8_t *first, uint8_t **rows)
{
    for (int i = 0; i < porter->pixels.channels; i++)
        rows[i] = porter->idle ? first + i * porter->pixels.step : porter->rows[i];
}

static inline void tvi_porter_read(tvi_porter *porter, uint8_t *first, int64_t count,
                                   uint8_t **rows)
{
    tvi_porter_rows(porter, first, rows);
    if (!porter->idle)
        porter->pattern.kernels->shuffle(porter->rows[0], sizeof porter->rows[0], first, count,
                                         &porter->pattern);
}

static inline void tvi_porter_write(const tvi_porter *porter, uint8_t *first, int64_t count)
{
    if (!porter->idle)
        porter->pattern.kernels->shuffle(first, 0, porter->rows[0], count, &porter->pattern);
}

/// How many of the `left` pixels of a row go next: an even number, unless they are the last, and so
/// many that the last are not few.
static inline int64_t tvi_next_pass(int64_t left)
{
    return left <= TVI_PASS ? left : left < TVI_PASS * 5 / 4 ? TVI_PASS * 3 / 4 : TVI_PASS;
}
