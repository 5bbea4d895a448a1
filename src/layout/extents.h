// Checking extents and regions, and quoting them in messages.
#pragma once

#include "base/text.h"

#include <tenview/dtype.h>
#include <tenview/extents.h>

/// Copies only the values in use: whole structs are too large for the paths that make views.
static inline void tvi_extents_copy(tv_extents *to, const tv_extents *from)
{
    to->rank = from->rank;
    for (int i = 0; i < from->rank; i++)
        to->v[i] = from->v[i];
}

static inline bool tvi_is_sound(const tv_extents *extents)
{
    return extents && extents->rank >= 0 && extents->rank <= TV_MAX_RANK;
}

/// Fails unless `extents` is there and has a possible rank. `what` names it in the message.
tv_status tvi_check_extents(const tv_extents *extents, const char *what);

/// Fails unless the type exists, no size is negative, and the tensor is within the size limit.
tv_status tvi_check_shape(tv_dtype dtype, const tv_extents *shape);

/// Fails unless `region` has rank `rank`, and its origin, size and end are not negative.
tv_status tvi_check_region(const tv_region *region, int rank);

/// Checks a caller's padding, which may be NULL or all zeros, and gives it in full.
tv_status tvi_take_padding(tv_padding *out, const tv_padding *given, int rank);

/// The shape with its padding, checked.
tv_status tvi_padded_shape(tv_extents *out, tv_dtype dtype, const tv_extents *shape,
                           const tv_padding *padding);

/// Turns a negative axis into its position, or fails with TV_ERR_RANGE.
tv_status tvi_resolve_axis(int64_t axis, int rank, int *position);

/// The same for the index of an element.
tv_status tvi_resolve_index(const tv_extents *index, const tv_extents *shape, tv_extents *position);

void tvi_text_add_extents(tvi_text *text, const tv_extents *extents);

/// For messages: `tv_fail(..., "%s", tvi_quote(shape).chars)`.
typedef struct tvi_quoted {
    char chars[256];
} tvi_quoted;

tvi_quoted tvi_quote(const tv_extents *extents);
