// Copying out of a computed storage.
#pragma once

#include "view/copier.h"

/// For a piece whose destination is memory, or a composite of that.
tv_status tvi_copy_by_strips(tvi_transfer *piece, tvi_copier *copier);
