// Changing the layout of memory that tenview owns, and the shape of storage that can grow.
//
// Views of the storage follow its elements to their new place. So the layout cannot change, and
// the call fails with TV_ERR_BUSY, while anything depends on addresses or sizes: an accessor, an
// export, a plan, a running copy, a reshaped view, a view with its padding, a value step or a
// composite. A call that fails leaves every view as it was. No other thread may be making or
// querying views of the storage meanwhile.
#ifndef TENVIEW_RESIZE_H
#define TENVIEW_RESIZE_H

#include "view.h"

TV_BEGIN_DECLS

/// Gives a view with TV_CAN_RESIZE a new shape, and a new type unless `dtype` is TV_NO_DTYPE.
/// Values keep their coordinates and are converted; new elements are zero. With a new rank all are
/// zero, and names and padding go.
///
/// Fails with TV_ERR_BUSY if another view would be cut off, or would change rank or type. (Before
/// allocation, the type is free to change.)
///
/// An axis that grows for a second time gets room to spare, so that repeated growth takes time in
/// proportion to the final size. On an inner axis, that leaves the tensor not contiguous.
TV_API tv_status tv_resize(tv_view *view, const tv_extents *shape, tv_dtype dtype);

/// Takes the memory, filled with zeros, of a tensor that was made with `deferred`. `view` may be
/// any view of it. Until then it can be resized, padded and cut into windows at no cost, but not
/// read or written. On other views this does nothing.
TV_API tv_status tv_allocate(tv_view *view);
TV_API bool tv_is_allocated(const tv_view *view);

TV_END_DECLS

#endif
