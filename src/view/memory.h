// Storage in host memory whose layout is fixed.
#pragma once

#include "view/view.h"

#include <tenview/tensor_layout.h>

enum {
    TVI_MEMORY = TV_CAN_READ_WRITE | TV_CAN_ACCESS_MEMORY
};

void tvi_describe_memory(const tvi_storage *storage, tvi_text *text);

/// Sets up a storage, on the stack, over a buffer that the caller keeps. Its layout is left to set.
void tvi_memory_borrow(tvi_storage *storage, const void *buffer);

/// A new storage over the buffer of `view`, with another layout. It pins the buffer's owner.
tvi_storage *tvi_memory_alias(tv_view *view, const tvi_layout *layout);

/// Returns a read-only view of rank 0 that holds `value` converted to `dtype`.
tv_view *tvi_constant(const tv_scalar *value, tv_dtype dtype);

/// Moves a layout to `offset` in a buffer, and fails unless all its elements then lie inside. The
/// offset counts units of `unit` bits.
tv_status tvi_place_in_buffer(tvi_layout *layout, const void *buffer, size_t size, size_t offset,
                              int64_t unit);

/// Checks a caller's byte order, and applies it to a layout.
tv_status tvi_set_byte_order(tvi_layout *layout, tv_byte_order order);

void tvi_publish_layout(tv_tensor_layout *out, const tvi_layout *layout);
