// Layouts by name: plain ones such as "NHWC", and blocked ones such as "nChw8c".
//
// A name lists one-letter axes, outermost first. A number and a letter add a block: "nChw8c" is
// (n, c / 8, h, w, c % 8), and "OIhw4i16o4i" has three blocks. Letter case does not matter.
#ifndef TENVIEW_LAYOUTS_H
#define TENVIEW_LAYOUTS_H

#include "view.h"

TV_BEGIN_DECLS

/// Writes the view's axis names as one word in capitals, such as "NCHW"; or "" unless each is one
/// letter.
TV_API size_t tv_layout_name(const tv_view *view, char *text, size_t size);

/// Returns a view, with the shape of `layout`, of one whose axes are named. Copy it to get the data
/// in that layout. Where a last block is not full, the rest is zeros and the view is read-only.
/// Blocked axes are named like "c/8" and "c%8".
TV_API tv_view *tv_to_layout(tv_view *view, const char *layout);

/// The way back: `view` has the shape of `layout`, and the result has one axis for each letter, in
/// that order, with sizes `shape`. If `shape` is NULL, all blocks are full. Writing to the result
/// leaves the rest of a last block as it is.
TV_API tv_view *tv_from_layout(tv_view *view, const char *layout, const tv_extents *shape);

TV_END_DECLS

#endif
