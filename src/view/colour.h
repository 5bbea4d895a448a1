// Converting images, as a copy into one needs it.
#pragma once

#include "view/view.h"

/// Returns the same view, on a storage of its own that is an image with `pixels`.
tv_view *tvi_label_image(tv_view *view, const tvi_pixels *pixels);

/// Returns `src` in the format of `dst`, an image whose pixels share no chroma.
tv_view *tvi_match_format(const tv_view *dst, tv_view *src);

/// For `dst`, a crop of an image whose pixels share chroma, and `src`, of uint8: gives the samples
/// to write and their values, each as one run. Both are set, to a reference or to NULL.
tv_status tvi_match_samples(const tv_view *dst, tv_view *src, tv_view **samples, tv_view **values);
