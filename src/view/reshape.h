// Reshaping, for views that need not keep their memory access.
#pragma once

#include "view/view.h"

/// As tv_reshape(), but where no strides give the new shape, returns a view without memory access.
tv_view *tvi_reshape_anyhow(tv_view *view, const tv_extents *shape);

/// True if the destination is a reshape of encoded pieces, each of which would be rewritten for
/// many fragments of rows.
bool tvi_writes_fragments(const tvi_transfer *transfer);
