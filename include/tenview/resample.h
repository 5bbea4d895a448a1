// Resampling: a lazy view at another size.
#ifndef TENVIEW_RESAMPLE_H
#define TENVIEW_RESAMPLE_H

#include "view.h"

TV_BEGIN_DECLS

/// Elements are taken to have their centres at half-integers, and the edges repeat. Neither method
/// filters, so shrinking by more than half skips elements, as OpenCV's resize does.
typedef enum tv_resample_method {
    TV_LINEAR = 0, ///< for real numbers; integers are rounded to nearest
    TV_NEAREST,    ///< for any type
} tv_resample_method;

/// Reads "linear" (or "bilinear") and "nearest".
TV_API tv_status tv_resample_method_from_name(const char *name, tv_resample_method *method);

/// Returns a read-only view of the same type with `shape`, which differs from the view's on at most
/// two axes. It is worked out a strip at a time, as it is copied.
TV_API tv_view *tv_resample(tv_view *view, const tv_extents *shape, tv_resample_method method);

TV_END_DECLS

#endif
