// Value steps: storages that add one step to whatever is read through them.
#pragma once

#include "plan/step.h"
#include "view/view.h"

/// Returns a view with the shape and labels of `view`, whose elements go through `step`. Unless
/// that is a plain cast, it has a gauge along the view's axes.
tv_view *tvi_add_step(tv_view *view, const tvi_step *step, const tvi_gauge *gauge);

/// Fails unless the view can be read, and is below the limit on steps.
tv_status tvi_check_room_for_step(const tv_view *view);
