// Pairing the axes of two views.
#pragma once

#include "view/view.h"

/// For each axis of `view`, sets `partner` to the axis of `other` that goes with it, or to -1.
/// Where both have names, they pair by name; axes without pair from the innermost outward. Fails if
/// an axis of `other` that is longer than 1 is left over. The roles name the views in messages.
tv_status tvi_pair_axes(const tv_view *view, const char *role, const tv_view *other,
                        const char *other_role, int partner[TV_MAX_RANK]);

/// Returns `other` with its axes in the order of those of `view`, which has the same rank.
tv_view *tvi_align_axes(const tv_view *view, const char *role, tv_view *other,
                        const char *other_role);

/// Returns `src` with the axes of `dst`, broadcast to its shape as a copy would; but along axis
/// `except`, unless that is -1, it keeps its own size.
tv_view *tvi_fit_axes(const tv_view *dst, const tv_view *src, int except);

/// Fails, because the source does not broadcast to the destination.
tv_status tvi_fail_broadcast(const tv_view *dst, const tv_view *src);

/// For messages: "(h=2, w=3)".
tvi_quoted tvi_quote_shape(const tv_view *view);
void tvi_text_add_shape(tvi_text *text, const tv_view *view);
