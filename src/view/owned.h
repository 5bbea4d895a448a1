// Memory that tenview owns, and whose layout can therefore change.
#pragma once

#include "view/view.h"

/// All that decides where the elements lie.
typedef struct tvi_frame {
    tv_dtype dtype;
    tv_extents shape;
    tv_extents capacity; ///< the shape that it could grow to in place
    tv_padding padding;
    size_t row_alignment; ///< 0 for none
    bool extends;         ///< it is asked for by a sub-tensor that sticks out
} tvi_frame;

/// The frame of memory with `users`.
const tvi_frame *tvi_frame_of(const tvi_storage *storage);

tv_status tvi_check_row_alignment(size_t alignment);

/// Moves a storage with `users`, and its values, to a new frame; or fails and changes nothing.
/// The capacity is chosen here. The views that own the storage take on its new shape.
tv_status tvi_reframe(tvi_storage *storage, tvi_frame *frame);

/// As tv_resize(), for a sub-tensor that sticks out.
tv_status tvi_extend(tv_view *view, const tv_extents *shape);
