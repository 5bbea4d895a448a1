// Building a tvi_pattern, for pixels of a few cells each.
#pragma once

#include "cpu/kernels/kernels.h"

/// Where the cells of one pixel come from, in the order in which they are written.
typedef struct tvi_pixel {
    int64_t width; ///< of a cell
    int64_t pitch; ///< between pixels in the source
    int count;
    int64_t at[16];
} tvi_pixel;

// Each fills in a pattern whose `kernels` are set, or returns false if those cannot do that.

/// The cells stay together, in one row.
bool tvi_pattern_reorder(tvi_pattern *pattern, const tvi_pixel *pixel);

/// Each cell goes to its own row.
bool tvi_pattern_split(tvi_pattern *pattern, const tvi_pixel *pixel);

/// Each cell comes from its own contiguous row.
bool tvi_pattern_merge(tvi_pattern *pattern, const tvi_pixel *pixel);
