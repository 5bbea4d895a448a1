// A layout: where each element of a tensor lies in a buffer.
#pragma once

#include "layout/dtype.h"
#include "layout/extents.h"

/// Offsets and strides count bits, so that types smaller than a byte need no second kind of layout.
typedef struct tvi_layout {
    tv_dtype dtype;
    bool swapped;   ///< the bytes of each number are in the other order
    int64_t offset; ///< of element (0, 0, ...)
    tv_extents shape;
    int64_t strides[TV_MAX_RANK];
} tvi_layout;

/// Lays a checked shape out from offset 0, last axis fastest, in this machine's byte order.
void tvi_layout_packed(tvi_layout *layout, tv_dtype dtype, const tv_extents *shape);

/// The same, with the axes in `order`, outermost first.
void tvi_layout_ordered(tvi_layout *layout, tv_dtype dtype, const tv_extents *shape,
                        const int *order);

/// Closes the gaps of a layout, and moves it to the start of its buffer. Its axes keep their order
/// and direction, and strides of 0 stay.
void tvi_layout_packed_like(tvi_layout *layout, const tvi_layout *like);

/// Sorts the axes from the longest stride to the shortest. Equal ones keep their order.
void tvi_layout_order(const tvi_layout *layout, int *order);

/// For layouts of one shape. Axes of size 1 do not count.
bool tvi_same_strides(const tvi_layout *a, const tvi_layout *b);

/// The axis with the longest stride, among those that move; or -1.
int tvi_coarsest_axis(const tvi_layout *layout);

/// Lays a checked shape out from offset 0, by a caller's strides (NULL for packed), which it
/// checks. They count units of `unit` bits.
tv_status tvi_layout_strided(tvi_layout *layout, tv_dtype dtype, const tv_extents *shape,
                             const tv_extents *strides, int64_t unit);

/// Fails unless elements of the type can lie this many bits apart.
tv_status tvi_check_bits(tv_dtype dtype, int64_t bits, const char *what);

int64_t tvi_layout_count(const tvi_layout *layout);
bool tvi_layout_is_packed(const tvi_layout *layout);

/// Takes in `padding`, or with `sign` -1 leaves it out, at the same strides.
void tvi_layout_widen(tvi_layout *layout, const tv_padding *padding, int sign);

/// Bytes from `begin` up to `end` of the buffer hold all the elements.
typedef struct tvi_span {
    int64_t begin, end;
} tvi_span;

tvi_span tvi_layout_span(const tvi_layout *layout);

/// Gives the same elements, in row-major order, a new shape with the same count. Returns false if
/// no strides do that.
bool tvi_layout_reshape(tvi_layout *out, const tvi_layout *in, const tv_extents *shape);
