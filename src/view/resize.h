// Changing the layout of a storage under its views.
#pragma once

#include "view/owned.h"

/// Moves a storage with `users`, and its values, to a new frame; or fails and changes nothing.
/// The views that own the storage take on its new shape.
tv_status tvi_reframe(tvi_storage *storage, tvi_frame *frame);

/// As tv_resize(), for a sub-tensor that sticks out.
tv_status tvi_extend(tv_view *view, const tv_extents *shape);
