// Padding: room in memory around a tensor, for kernels that read or write past its edges. And the
// valid region: the part of a tensor whose values mean something.
//
// Both follow a view through geometry. A window has padding only on the sides where it reaches its
// root's edge in steps of one, since elsewhere lie its neighbours' elements.
#ifndef TENVIEW_PADDING_H
#define TENVIEW_PADDING_H

#include "view.h"

TV_BEGIN_DECLS

TV_API tv_padding tv_padding_of(const tv_view *view);

/// Makes the padding at least `padding` on each side. Elements, and the padding that was there,
/// keep their values; new padding is zero. This changes the root's layout: see resize.h.
TV_API tv_status tv_extend_padding(tv_view *view, const tv_padding *padding);

/// Makes each innermost row of the root start on a multiple of at least `alignment` bytes, a power
/// of two. This too changes the layout.
TV_API tv_status tv_align_rows(tv_view *view, size_t alignment);

/// Returns a view of the elements together with their padding.
TV_API tv_view *tv_with_padding(tv_view *view);

/// What lies beyond the edges of `abcd`.
typedef enum tv_border {
    TV_BORDER_CONSTANT = 0,
    TV_BORDER_REPLICATE, ///< aa|abcd|dd
    TV_BORDER_REFLECT,   ///< cb|abcd|cb
    TV_BORDER_SYMMETRIC, ///< ba|abcd|dc
    TV_BORDER_WRAP,      ///< cd|abcd|ab
} tv_border;

/// Reads "constant", "replicate" (or NumPy's "edge"), "reflect", "symmetric" and "wrap".
TV_API tv_status tv_border_from_name(const char *name, tv_border *border);

typedef struct tv_border_options {
    tv_border mode;
    tv_scalar value; ///< for TV_BORDER_CONSTANT; converted as a copy would
    void *reserved[4];
} tv_border_options;

/// Writes the view's padding, corners included, and nothing else.
TV_API tv_status tv_fill_border(tv_view *view, const tv_border_options *options);

/// All of the view unless it was set. tv_compare() looks only inside it; copies ignore it.
TV_API tv_region tv_valid_region(const tv_view *view);

/// Sets the valid region of this view, and so of those made from it afterwards. NULL means all.
/// No other thread may be using the view.
TV_API tv_status tv_set_valid_region(tv_view *view, const tv_region *region);

TV_END_DECLS

#endif
