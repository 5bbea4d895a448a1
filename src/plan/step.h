// One conversion of values, with its options settled, and the rules that follow from them.
#pragma once

#include <tenview/copy.h>

enum {
    TVI_MAX_STEPS = 16, ///< value steps on the way from storage to a view
    /// A copy may itself dequantize, convert and quantize.
    TVI_MAX_PLAN_STEPS = TVI_MAX_STEPS + 3,
};

/// What a step does besides converting. Each operation rounds on its own.
typedef enum tvi_op {
    TVI_CAST,
    TVI_AFFINE,     ///< converts to float32 or float64, then takes x * scale + offset
    TVI_DEQUANTIZE, ///< converts to float32, then takes (x - offset) * scale
    /// Converts to float32, takes x / scale, rounds that if it is bound for an integer type, adds
    /// the offset, and converts again.
    TVI_QUANTIZE,
    TVI_OPS,
} tvi_op;

typedef struct tvi_step {
    tv_dtype from, to;
    tv_rounding rounding; ///< never TV_ROUND_DEFAULT
    tv_overflow overflow; ///< never TV_OVERFLOW_DEFAULT
    tvi_op op;
    /// An element's place in the tables is a field of its index: see tvi_index.
    uint8_t shift, bits;
    const void *scales, *offsets; ///< in the type of the arithmetic; NULL offsets are zeros
    struct tvi_table *table;      ///< that holds them
} tvi_step;

static inline bool tvi_step_changes(const tvi_step *step)
{
    return step->from != step->to || step->op != TVI_CAST;
}

static inline int64_t tvi_step_place(const tvi_step *step, int64_t index)
{
    return index >> step->shift & ((INT64_C(1) << step->bits) - 1);
}

/// Checks a conversion and fills in its defaults.
tv_status tvi_step_init(tvi_step *step, tv_dtype from, tv_dtype to, tv_rounding rounding,
                        tv_overflow overflow);

/// True if the step is to fail on overflow, and some value could make it.
bool tvi_step_can_fail(const tvi_step *step);

/// The values that fit the step's result. Bounds are inclusive, and come before rounding.
typedef struct tvi_domain {
    double low, high;    ///< for a float source
    int64_t integer_low; ///< for an integer source
    uint64_t integer_high;
    bool has_nan, has_infinity;
} tvi_domain;

tvi_domain tvi_step_domain(const tvi_step *step);
