// A stretcher: the tables that resample rows of one width, and the calls that apply them.
#pragma once

#include "cpu/kernels/kernels.h"

/// Linear rows hold uint8, float32 or float64. Their pixels are packed, unless they hold uint8.
typedef struct tvi_stretcher {
    const tvi_kernels *kernels;
    tv_dtype dtype;
    bool linear;
    tvi_byte_pixels pixels;
    int64_t first, count; ///< the pixels that are made
    int64_t low, span;    ///< the pixels that are read
    tvi_tap *taps;        ///< counted from `low`
    int64_t *offsets;     ///< the same in bytes, for the nearest
    const tvi_kernels *looking_up;
    union {
        tvi_lookups lookups;
        tvi_float_lookups float_lookups;
    };
    int64_t looked_up; ///< the pixels that those make
    uint8_t *blended;
} tvi_stretcher;

/// The bytes that a stretcher needs for its tables.
int64_t tvi_stretcher_room(const tvi_stretcher *stretcher);

/// Fills in the rest, when the fields up to `span` are set. These two need the default float mode.
void tvi_stretcher_init(tvi_stretcher *stretcher, const tvi_ratio *ratio, uint8_t *room);

/// Makes a row from `a`, and `weight` of the way to `b`. Both start at pixel `low`.
void tvi_stretch(const tvi_stretcher *stretcher, uint8_t *dst, const uint8_t *a, const uint8_t *b,
                 double weight);
