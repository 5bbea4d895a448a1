// Computed storage on a device.
#pragma once

#include "view/copier.h"

/// For a piece whose source is computed from the device that its destination is on. Uses up the
/// piece. Fails with TV_ERR_UNSUPPORTED if the device declines.
tv_status tvi_compute_on_device(tvi_transfer *piece, tvi_copier *copier);
