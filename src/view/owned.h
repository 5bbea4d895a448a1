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

/// True if `to`, of the same rank, is shorter along some axis.
bool tvi_shrinks(const tv_extents *from, const tv_extents *to);

/// Moves the values to a new frame, whose capacity is chosen here. The views are left to follow.
tv_status tvi_move_to_frame(tvi_storage *storage, tvi_frame *frame);
