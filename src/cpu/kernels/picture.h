// The kernels that work on rows of pictures: mixing colours, and interpolating.
#pragma once

#include "plan/mix.h"
#include "plan/taps.h"

enum {
    TVI_WINDOW = 8,      ///< blended numbers that one lookup chooses from
    TVI_ALONG_BITS = 14, ///< after the point, in the weights along a row of bytes
};

/// The lookups that interpolate along a row of blended bytes. Each gives `each` results, from one
/// window of that row.
typedef struct tvi_lookups {
    int64_t each, count;
    const int32_t *window;  ///< where each starts
    const uint8_t *indices; ///< 16 for each: the bytes of four pairs of numbers
    const int16_t *weights; ///< 8 for each
} tvi_lookups;

typedef struct tvi_picture_kernels {
    /// Makes `count` results in each row of `dst`. For what the rows are, see tvi_sampling.
    void (*mix)(uint8_t *const dst[4], const uint8_t *const src[6], int64_t count,
                const tvi_mix *mix);

    /// Interpolates between two rows. Bytes give numbers of 16 bits, with 7 after the point.
    void (*blend)(uint8_t *dst, const uint8_t *a, const uint8_t *b, int64_t count, double weight,
                  tv_dtype dtype);

    /// Interpolates along a blended row, whose pixels have `channels` numbers. Each has a tap;
    /// those from `first` up to `end` are made.
    void (*stretch)(uint8_t *dst, const uint8_t *row, const tvi_tap *taps, int64_t channels,
                    int64_t first, int64_t end, tv_dtype dtype);

    /// The same for bytes, faster; NULL without a byte lookup. Each lookup writes 4 bytes, and
    /// their count is a multiple of the lanes.
    void (*look_up)(uint8_t *dst, const uint8_t *row, const tvi_lookups *lookups);
} tvi_picture_kernels;
