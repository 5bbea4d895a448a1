// The kernels that work on rows of pictures: mixing colours, and interpolating.
#pragma once

#include "plan/mix.h"
#include "plan/taps.h"

enum {
    TVI_WEIGHT_BITS = 14 ///< after the point, in the weights of bytes
};

/// How the channels of a row of bytes lie.
typedef struct tvi_byte_pixels {
    int64_t channels;
    int64_t pitch; ///< from one pixel to the next
    int64_t step;  ///< from one channel to the next
} tvi_byte_pixels;

/// The lookups that interpolate along a row of bytes. Each gives `each` results, from one window of
/// that row, which is as long as a table.
typedef struct tvi_lookups {
    int64_t each, count;
    const int32_t *window;  ///< where each starts
    const uint8_t *indices; ///< a table for each: the places of pairs of bytes, in lanes of 16 bits
    const int16_t *weights; ///< of those
} tvi_lookups;

/// The lookups that interpolate along a row of float32. Each gives a table of results, from a
/// window of 1, 2 or 4 tables, and from the same a pixel further on.
typedef struct tvi_float_lookups {
    int64_t count, tables, pitch;
    const int32_t *window;  ///< where each starts
    const uint8_t *indices; ///< a table for each
    const float *weights;   ///< of the further pixel
} tvi_float_lookups;

typedef struct tvi_picture_kernels {
    /// Makes `count` results in each row of `dst`. For what the rows are, see tvi_sampling.
    void (*mix)(uint8_t *const dst[4], const uint8_t *const src[6], int64_t count,
                const tvi_mix *mix);

    /// Interpolates between two rows of floats.
    void (*blend)(uint8_t *dst, const uint8_t *a, const uint8_t *b, int64_t count, double weight,
                  tv_dtype dtype);

    /// Interpolates along a row of floats. Each of `count` pixels has a tap, and `channels`
    /// numbers.
    void (*stretch)(uint8_t *dst, const uint8_t *row, const tvi_tap *taps, int64_t count,
                    int64_t channels, tv_dtype dtype);

    /// The same, faster; NULL without lookups. They fill whole vectors.
    void (*look_up_floats)(uint8_t *dst, const uint8_t *row, const tvi_float_lookups *lookups);

    /// Does both at once, for bytes. `down` is the weight of `b`, in fixed point. The step
    /// between channels is 1, or for up to four of them -1.
    void (*sample)(uint8_t *dst, const uint8_t *a, const uint8_t *b, int16_t down,
                   const tvi_tap *taps, int64_t count, const tvi_byte_pixels *pixels);

    /// The same, faster; NULL without lookups. Each writes a quarter of a table, and they fill
    /// whole vectors.
    void (*look_up)(uint8_t *dst, const uint8_t *a, const uint8_t *b, int16_t down,
                    const tvi_lookups *lookups);
} tvi_picture_kernels;
