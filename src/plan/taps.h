// The rule of resampling: which elements of an axis make each element of the resampled one.
#pragma once

#include <tenview/resample.h>

/// The result lies `weight` of the way from the element at `first` to the next, which is not read
/// if the weight is 0.
typedef struct tvi_tap {
    int64_t first;
    double weight;
} tvi_tap;

enum {
    TVI_MOST_TIES = 1 << 16
};

typedef struct tvi_ratio {
    int64_t from, to; ///< sizes
    tv_resample_method method;
    const uint8_t
        *ties; ///< a bit for each result that takes the earlier of two equally near; or NULL
} tvi_ratio;

/// The bytes of a ratio's `ties`, and their bits, which need the default float mode.
size_t tvi_ties_size(const tvi_ratio *ratio);
void tvi_settle_ties(const tvi_ratio *ratio, uint8_t *ties);

/// The taps of results `first` up to `first + count`. Weights need the default float mode.
void tvi_list_taps(const tvi_ratio *ratio, int64_t first, int64_t count, tvi_tap *taps);

/// A weight in fixed point, with `bits` after the point: 14 at most.
static inline int16_t tvi_fixed_weight(double weight, int bits)
{
    return (int16_t)(weight * (1 << bits) + 0.5);
}
