// A temporary for a copy whose two sides overlap.
#pragma once

#include "view/copier.h"

/// Reads all of `src`, and only then writes `dst`. The values wait in memory if both sides are
/// there, or if they fit the budget; otherwise in a temporary file.
tv_status tvi_copy_through_temporary(tvi_copier *copier, tv_view *dst, tv_view *src,
                                     const tvi_step *step);
