// Sub-tensors: windows that know their parent, and can make it grow.
#ifndef TENVIEW_SUBTENSOR_H
#define TENVIEW_SUBTENSOR_H

#include "view.h"

TV_BEGIN_DECLS

enum {
    /// Where the region sticks out, the parent grows to hold it, as by tv_resize(). A parent that
    /// is itself a sub-tensor grows within its own parent, and beyond it if it too has this flag.
    TV_EXTEND_PARENT = 1,
};

/// Returns a view of `region` within `parent`. No data moves; the view keeps the storage alive.
/// Fails with TV_ERR_RANGE if the region sticks out, unless `flags` has TV_EXTEND_PARENT.
TV_API tv_view *tv_subtensor(tv_view *parent, const tv_region *region, unsigned flags);

/// The parent of a sub-tensor, borrowed from it; NULL for any other view.
TV_API tv_view *tv_parent(const tv_view *view);

/// Where a sub-tensor starts in its parent; zeros for any other view.
TV_API tv_extents tv_origin(const tv_view *view);

/// Cuts a view along `axis` into `count` sub-tensors of the given sizes, which add up to the axis,
/// or of equal sizes if `sizes` is NULL. On success each of `parts` is a new reference.
TV_API tv_status tv_split(tv_view *view, int axis, const int64_t *sizes, tv_view **parts,
                          size_t count);

TV_END_DECLS

#endif
