// One conversion of values, with its options settled, and the rules that follow from them.
#pragma once

#include <tenview/copy.h>

/// The most value steps on the way from storage to a view.
enum {
    TVI_MAX_STEPS = 16
};

typedef struct tvi_step {
    tv_dtype from, to;
    tv_rounding rounding; ///< never TV_ROUND_DEFAULT
    tv_overflow overflow; ///< never TV_OVERFLOW_DEFAULT
} tvi_step;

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
