// Reading and writing regions and single elements of any view. Values have the view's own type, in
// this machine's byte order; regions are packed, last axis fastest. Those of a quantized view are
// its codes.
#ifndef TENVIEW_ACCESS_H
#define TENVIEW_ACCESS_H

#include "view.h"

TV_BEGIN_DECLS

/// Reads `region`, or all of the view if it is NULL, into the first bytes of `buffer`.
TV_API tv_status tv_read(tv_view *view, const tv_region *region, void *buffer, size_t size);

/// Writes the first bytes of `buffer` into `region`, or into all of the view if it is NULL.
TV_API tv_status tv_write(tv_view *view, const tv_region *region, const void *buffer, size_t size);

/// Reads or writes the element at `index`, whose values may be negative to count from the end.
/// `dtype` is the type of `*value`; the call fails with TV_ERR_TYPE unless it is the view's.
TV_API tv_status tv_get(tv_view *view, const tv_extents *index, tv_dtype dtype, void *value);
TV_API tv_status tv_set(tv_view *view, const tv_extents *index, tv_dtype dtype, const void *value);

/// Sets every element to `value`, converted, or quantized, as a copy would.
TV_API tv_status tv_fill(tv_view *view, tv_scalar value);

TV_END_DECLS

/// The same, with the type taken from C: `float x; TV_GET(v, index, &x); TV_SET(v, index, 2.5f);`
#define TV_GET(view, index, pointer) tv_get(view, index, TV_DTYPE_OF(*(pointer)), pointer)
#define TV_SET(view, index, value) tv_set(view, index, TV_DTYPE_OF(value), TV_ADDRESS_OF_(value))

#endif
