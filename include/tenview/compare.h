// Comparing the values of two views.
#ifndef TENVIEW_COMPARE_H
#define TENVIEW_COMPARE_H

#include "copy.h"

TV_BEGIN_DECLS

/// An element matches if |actual - expected| <= atol + rtol * |expected|. NaN matches NaN, and an
/// infinity matches itself; neither matches anything else.
typedef struct tv_compare_options {
    double atol, rtol;
    double allowed_fraction;     ///< of the elements that may fail to match, from 0 to 1
    const tv_copy_options *copy; ///< the budget and cancellation
    void *reserved[4];
} tv_compare_options;

typedef struct tv_comparison {
    bool close;    ///< mismatches are within the allowed fraction
    int64_t count; ///< elements compared
    int64_t mismatches;
    /// The largest |actual - expected| among the mismatches, or among all elements if there are no
    /// mismatches. A lone NaN counts as infinity.
    double worst_error;
    /// The first place with that error, on the axes of `actual`. Rank 0 if nothing differs at all.
    tv_extents worst_index;
    tv_scalar actual, expected; ///< the values there
    void *reserved[4];
} tv_comparison;

/// Compares two views of one shape and any types, inside both valid regions. Where both name their
/// axes, axes match by name. A difference is not a failure: it is reported in `result`.
TV_API tv_status tv_compare(tv_view *actual, tv_view *expected, const tv_compare_options *options,
                            tv_comparison *result);

TV_END_DECLS

#endif
