// Single values.
#pragma once

#include <tenview/dtype.h>

/// Converts as a copy would, into whole bytes.
tv_status tvi_scalar_as(void *out, tv_dtype dtype, const tv_scalar *value);
