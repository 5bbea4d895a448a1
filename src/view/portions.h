// Cuts a copy that comes back to encoded pieces into portions whose pieces all fit in the larder.
#pragma once

#include "view/copier.h"

/// For a copier that has a larder, and a destination that is memory.
tv_status tvi_copy_by_portions(tvi_transfer *transfer, tvi_copier *copier);
