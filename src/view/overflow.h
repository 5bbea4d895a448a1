// Looking for values that do not fit, without writing any.
#pragma once

#include "view/copier.h"

/// Reads all of `src` through `step`, and drops the results.
tv_status tvi_dry_run(tvi_copier *copier, tv_view *src, const tvi_step *step);

/// Passes `status` on. If it came from a failed check, first finds the element of `src` with the
/// lowest index that fails, and names it in the message.
tv_status tvi_explain_overflow(tv_status status, tvi_copier *copier, tv_view *src,
                               const tvi_step *step);
