// New views of the same elements. No data moves, any storage will do, and axis names follow.
#ifndef TENVIEW_GEOMETRY_H
#define TENVIEW_GEOMETRY_H

#include "view.h"

TV_BEGIN_DECLS

/// As a start or a stop: the end that Python takes when one is left out.
#define TV_END INT64_MIN

/// Python's `start:stop:step` on one axis: negative bounds count from the end, bounds beyond the
/// axis are clipped, and `step` may be negative but not 0.
TV_API tv_view *tv_slice(tv_view *view, int axis, int64_t start, int64_t stop, int64_t step);

/// One item of a NumPy subscript. Write them with the initialisers below.
typedef struct tv_selector {
    int kind;
    int64_t start, stop, step;
} tv_selector;

enum {
    TV_SELECT_SLICE,
    TV_SELECT_INDEX,
    TV_SELECT_NEW_AXIS,
    TV_SELECT_ELLIPSIS,
};

// clang-format off
#define TV_SLICE(start, stop, step) {TV_SELECT_SLICE, start, stop, step}
#define TV_ALL                      TV_SLICE(TV_END, TV_END, 1)
#define TV_INDEX(index)             {TV_SELECT_INDEX, index, 0, 0}
#define TV_NEW_AXIS                 {TV_SELECT_NEW_AXIS, 0, 0, 0}
#define TV_ELLIPSIS                 {TV_SELECT_ELLIPSIS, 0, 0, 0}
// clang-format on

/// NumPy's basic indexing. `v[2, ..., ::-1]` is
///
///     tv_select(v, (tv_selector[]){TV_INDEX(2), TV_ELLIPSIS, TV_SLICE(TV_END, TV_END, -1)}, 3)
TV_API tv_view *tv_select(tv_view *view, const tv_selector *selectors, size_t count);

/// Axis `i` of the result is axis `order->v[i]` of `view`.
TV_API tv_view *tv_permute(tv_view *view, const tv_extents *order);

/// Puts named axes in the order of `axes`, which is written as for tv_with_axes().
TV_API tv_view *tv_permute_named(tv_view *view, const char *axes);

TV_API tv_view *tv_flip(tv_view *view, int axis);

/// Repeats axes of size 1, and adds outer ones, by NumPy's rules. A view that repeats elements is
/// read-only.
TV_API tv_view *tv_broadcast(tv_view *view, const tv_extents *shape);

/// Adds an axis of size 1, which becomes axis `axis` of the result.
TV_API tv_view *tv_insert_axis(tv_view *view, int axis);

/// Removes an axis of size 1.
TV_API tv_view *tv_drop_axis(tv_view *view, int axis);

/// The same elements, in row-major order, under a new shape, one of whose sizes may be -1 for
/// "the rest". Axes that are neither split nor merged keep their names. A view of memory stays one,
/// so this fails with TV_ERR_SHAPE where no strides give the new shape; it never copies.
TV_API tv_view *tv_reshape(tv_view *view, const tv_extents *shape);

TV_END_DECLS

#endif
