// The range and mean of a tensor's values.
#pragma once

#include "cli.h"

/// Long doubles hold 64-bit integers exactly, and no sum of doubles overflows them.
typedef struct statistics {
    tv_dtype wide;                ///< the type that values are read as
    long double least, most, sum; ///< of the finite values; complex ones count by magnitude
    int64_t finite, nans, infinities;
} statistics;

tv_status gather_statistics(tv_view *view, statistics *s);
