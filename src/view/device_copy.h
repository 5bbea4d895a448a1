// Pieces of a copy that touch a device.
#pragma once

#include "view/copier.h"
#include "view/device.h"

/// For a piece whose destination is on a device, or is memory while its source is on one.
tv_status tvi_copy_with_device(tvi_transfer *piece, tvi_copier *copier);

/// Waits for the work that the copier has started, unless it was given a queue.
tv_status tvi_copier_wait(tvi_copier *copier);

/// Copies between layouts of one shape in the buffers of two leaves with strides, by the default
/// rules. Nothing is checked: they must not overlap. `queue` is as in a copier.
tv_status tvi_copy_layouts(const tvi_storage *dst, const tvi_layout *to, const tvi_storage *src,
                           const tvi_layout *from, void *queue);
