// The computed storages that convert colours.
#pragma once

#include "plan/mix.h"
#include "view/computed.h"

/// Each returns the first view of a new storage, with no labels.

/// Mixes the first three channels of a view, along `axis`, or its only one.
tv_view *tvi_mix_pixels(tv_view *view, int axis, const tvi_mix *mix);

/// Mixes luma (h, w) with chroma pairs (h >> shift_y, w / 2, 2), into (h, w, outputs).
tv_view *tvi_mix_up(tv_view *luma, tv_view *chroma, int shift_y, const tvi_mix *mix);

/// Mixes a view (h, w, c), whose blocks are whole, into *samples* (h >> shift_y, rows, w / 2, 2).
/// The last of the rows has a pair of chroma for each block, and those before it have the luma.
tv_view *tvi_mix_down(tv_view *view, int shift_y, const tvi_mix *luma, const tvi_mix *chroma);

/// Makes four channels along `axis`, each the channel that `sources` names, or 255 for -1.
tv_view *tvi_swizzle(tv_view *view, int axis, const int sources[4]);
