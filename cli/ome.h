// OME-Zarr images, whose attributes describe the axes and the voxels of the arrays below them.
#pragma once

#include "conversion.h"

/// For a copy into Zarr. Fails if the steps would make such attributes false. Sets `*needs_zarr2`
/// if they are of OME 0.4 or before, which readers look for in that version only.
tv_status check_ome(const conversion *c, bool *needs_zarr2);
