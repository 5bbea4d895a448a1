// A temporary tensor on disk, in tiles.
#pragma once

#include <tenview/view.h>

/// A tile of whole rows, planes or more, that takes at most `bytes`.
tv_extents tvi_tile_within(tv_dtype dtype, const tv_extents *shape, int64_t bytes);

/// Each tile must be written whole, and before it is read. The file is made in TMPDIR at the first
/// write, and has no name.
tv_view *tvi_tile_file(tv_dtype dtype, const tv_extents *shape, const tv_extents *tile);
