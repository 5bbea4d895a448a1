// A loop nest that walks two layouts together.
#pragma once

#include "layout/layout.h"

typedef struct tvi_axis {
    int64_t size;
    int64_t dst, src; ///< strides
} tvi_axis;

/// Unlike everywhere else, axes run innermost first. Strides and offsets count bits.
typedef struct tvi_nest {
    int rank;
    int64_t dst_offset, src_offset;
    tvi_axis axes[TV_MAX_RANK];
} tvi_nest;

/// Makes the normal nest for two layouts of one shape, which is not empty: no axis has size 1,
/// destination strides are not negative and ascend, and no two neighbours could be one axis.
void tvi_nest_init(tvi_nest *nest, const tvi_layout *dst, const tvi_layout *src);

/// The same, but with no axes merged.
void tvi_nest_sort(tvi_nest *nest, const tvi_layout *dst, const tvi_layout *src);

int64_t tvi_nest_count(const tvi_nest *nest);
