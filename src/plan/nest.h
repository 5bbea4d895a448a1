// A loop nest that walks two layouts together.
#pragma once

#include "layout/layout.h"

/// Each element's *index*, which is laid out like an address. Its bits are shared out between the
/// steps whose scales vary, and each finds its place in its own tables there. So one more stride
/// serves any number of such steps.
typedef struct tvi_index {
    int bits;      ///< in use; with none, the other fields mean nothing
    int64_t seams; ///< has the lowest bit of each step's share
    int64_t offset;
    int64_t strides[TV_MAX_RANK];
} tvi_index;

typedef struct tvi_axis {
    int64_t size;
    int64_t dst, src, index; ///< strides
} tvi_axis;

/// Unlike everywhere else, axes run innermost first. Strides and offsets count bits.
typedef struct tvi_nest {
    int rank;
    int64_t dst_offset, src_offset, index_offset;
    int64_t index_seams;
    tvi_axis axes[TV_MAX_RANK];
} tvi_nest;

/// Makes the normal nest for two layouts of one shape, which is not empty: no axis has size 1,
/// destination strides are not negative and ascend, and no two neighbours could be one axis.
/// `index` may be NULL.
void tvi_nest_init(tvi_nest *nest, const tvi_layout *dst, const tvi_layout *src,
                   const tvi_index *index);

/// The same, but with no axes merged.
void tvi_nest_sort(tvi_nest *nest, const tvi_layout *dst, const tvi_layout *src);

/// Makes a nest normal again after a change.
void tvi_nest_normalize(tvi_nest *nest);

/// Keeps `size` indices of an axis, from `first` on.
void tvi_nest_narrow(tvi_nest *nest, int axis, int64_t first, int64_t size);

/// Puts a buffer between the two sides of a normal nest. `first` copies the source to it, and
/// `second` copies it to the destination. Its elements, of `bits` each, lie packed in the order of
/// the destination; or, with `like_source`, in that of the source, and then `second` has the index.
/// Either result may be `nest`.
void tvi_nest_divide(const tvi_nest *nest, int64_t bits, bool like_source, tvi_nest *first,
                     tvi_nest *second);

int64_t tvi_nest_count(const tvi_nest *nest);
