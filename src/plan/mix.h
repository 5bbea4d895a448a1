// The rule of colour conversion: each component of the result is a weighted sum of three others.
#pragma once

#include "layout/pixels.h"

/// How the components that are read lie against the results.
typedef enum tvi_sampling {
    TVI_ONE_TO_ONE, ///< three rows, with a byte for each result
    TVI_REPEATED,   ///< a row of luma, and one of chroma pairs that serve two results each
    /// Three rows and three more below them. The mean of each 2 x 2 gives a pair of results, which
    /// lie side by side in one row.
    TVI_AVERAGED,
} tvi_sampling;

enum {
    TVI_MIX_POINT = 5 ///< bits after the point in a sum
};

/// With x for a component less 128, a result is
///
///     (offset + the sum of (256 * x * weight >> 16)) >> TVI_MIX_POINT
///
/// clamped to a byte. Before its last rounding, that is within 0.1 of the exact formula.
typedef struct tvi_mix {
    tvi_sampling sampling;
    int outputs;
    int16_t weights[4][3];
    int16_t offsets[4];
} tvi_mix;

/// Finds the mix from the first three components of `from` to `count` of those of `to`, from
/// `first` on. Fails if that needs a matrix or a range that is not stated.
tv_status tvi_mix_init(tvi_mix *mix, const tvi_pixels *from, const tvi_pixels *to, int first,
                       int count);
