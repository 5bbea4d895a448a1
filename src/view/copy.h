// The checks that a copy and a plan share.
#pragma once

#include "view/transfer.h"

/// Checks the capabilities, types and options of a copy between pinned views, and gives its own
/// conversion.
tv_status tvi_check_copy(const tv_view *dst, const tv_view *src, const tv_copy_options *options,
                         tvi_step *step);
