// Copying a composite of memory into memory, one slab of the destination at a time.
#pragma once

#include "view/copier.h"

/// The destination is memory, and so is every leaf of the source. The two do not overlap.
tv_status tvi_copy_by_slabs(tvi_transfer *transfer, tvi_copier *copier);
