// Lazy views that are put together from others. A copy out of one writes each element of its
// destination once, straight from the part that has it.
#ifndef TENVIEW_COMPOSE_H
#define TENVIEW_COMPOSE_H

#include "padding.h"

TV_BEGIN_DECLS

/// Returns a read-only view that is larger by `widths`, as from NumPy's pad.
TV_API tv_view *tv_pad(tv_view *view, const tv_padding *widths, const tv_border_options *options);

/// Joins views of one type end to end along `axis`. Axes are those of the first view; where
/// another names its axes too, they match by name. The result can be written if all parts can,
/// and a copy into it scatters to them.
TV_API tv_view *tv_concat(tv_view *const *views, size_t count, int axis);

/// Joins views of one type and shape along a new axis, which becomes axis `axis` of the result.
TV_API tv_view *tv_stack(tv_view *const *views, size_t count, int axis);

TV_END_DECLS

#endif
