// Where a tensor lies in a buffer, as kernels and devices are told.
#ifndef TENVIEW_TENSOR_LAYOUT_H
#define TENVIEW_TENSOR_LAYOUT_H

#include "memory.h"

TV_BEGIN_DECLS

/// Offsets and strides count bits.
typedef struct tv_tensor_layout {
    tv_dtype dtype;
    tv_extents shape;
    tv_extents strides; ///< of any sign; multiples of 8, or of 4 for the 4-bit types
    int64_t offset;     ///< from the start of the buffer to element (0, 0, ...)
    tv_byte_order byte_order;
} tv_tensor_layout;

/// Sets `layout` to that of a view, within the whole buffer that the view looks at. Fails with
/// TV_ERR_CAPABILITY for a view that has no strides, such as a file or a join.
TV_API tv_status tv_tensor_layout_of(const tv_view *view, tv_tensor_layout *layout);

/// Sets `layout` to that of a tensor that starts its buffer, last axis fastest, with no gaps.
TV_API tv_status tv_tensor_layout_packed(tv_tensor_layout *layout, tv_dtype dtype,
                                         const tv_extents *shape);

TV_END_DECLS

#endif
