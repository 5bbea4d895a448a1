// Layouts and scalars, as both a writer and a launch check them.
#pragma once

#include "layout/dtype.h"

#include <tenview/copy.h>
#include <tenview/kernel.h>

/// The largest size or offset in a kernel with 32-bit indices. What is left is room for grids that
/// are rounded up to whole tiles and groups.
#define TVI_NARROW_INDEX_LIMIT (INT32_MAX - (1 << 24))

/// The bits that strides and offsets count inside a kernel.
static inline int tvi_unit_of(tv_dtype dtype)
{
    return tvi_types[dtype].bits == 4 ? 4 : 8;
}

/// What a tensor takes.
typedef struct tvi_reach {
    bool empty;
    int64_t end;  ///< in bytes from the start of the buffer
    bool is_wide; ///< it needs 64-bit indices
} tvi_reach;

/// Checks a caller's layout, and copies it with the byte order spelled in one way. An image is
/// given the strides of a packed tensor.
tv_status tvi_take_layout(tv_tensor_layout *out, tvi_reach *reach, const tv_tensor_layout *given,
                          bool image);

/// The product of the sizes of some axes of a checked layout.
int64_t tvi_size_product(const tv_tensor_layout *layout, tv_axis_set axes);

/// Converts a value in place, as tv_copy() would.
tv_status tvi_convert_scalar(tv_scalar *value, tv_dtype dtype, const tv_cast_options *options);
