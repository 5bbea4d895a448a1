// A view: a counted reference to a storage, and an index map onto it.
//
// Index i of the view is the storage's coordinate `origin` plus, for each axis of the view,
// i[axis] * step along one axis of the storage. The map holds no strides, so it stays right when
// the storage's layout changes.
#pragma once

#include "layout/gauge.h"
#include "layout/names.h"
#include "view/storage.h"

typedef struct tvi_dim {
    int64_t size;
    int64_t step; ///< 0 with no storage axis
    int axis;     ///< of the storage, or -1 on a new or broadcast axis
    const char *name;
    int64_t valid_begin, valid_end; ///< the end may lie beyond the size
} tvi_dim;

/// A view's quantization. Its rulers lie along the axes of the storage, so geometry needs to know
/// nothing of them.
typedef struct tvi_scales {
    atomic_long references;
    tvi_gauge gauge; ///< it holds a reference to the table
} tvi_scales;

struct tv_view {
    atomic_long references;
    tvi_storage *storage;
    int rank;
    tvi_dim *dims;
    int64_t *origin;    ///< for each axis of the storage
    tvi_names *names;   ///< what the dims' names point into
    tvi_scales *scales; ///< NULL unless it is quantized
    bool owner;         ///< it can resize its storage; the first such has room for any rank
    bool repeats;       ///< it comes from a broadcast, and is read-only
    bool nothing_valid;
    bool extends_parent;
    tv_view *parent;          ///< of a sub-tensor
    atomic_long pins;         ///< of a sub-tensor, whose own size can grow
    tv_view *previous, *next; ///< among the storage's users
};

/// A view in the making, on the stack.
typedef struct tvi_draft {
    tvi_storage *storage;
    tvi_names *names;
    tvi_scales *scales;
    bool owner, repeats, nothing_valid;
    int rank;
    tvi_dim dims[TV_MAX_RANK];
    int64_t origin[TV_MAX_RANK];
} tvi_draft;

/// Starts a draft from all of `view`, or from all but its dims.
void tvi_draft_copy(tvi_draft *draft, const tv_view *view);
void tvi_draft_start(tvi_draft *draft, const tv_view *view);

/// Starts a draft of all of a storage, with no names.
void tvi_draft_root(tvi_draft *draft, tvi_storage *storage);

/// Gives a draft of the same rank the names and valid region of `view`.
void tvi_draft_label_like(tvi_draft *draft, const tv_view *view);

/// `names` may be NULL. It must live until the draft is finished.
void tvi_draft_name(tvi_draft *draft, tvi_names *names);

/// Keeps `size` indices of `dim`, from `start` on, `step` apart.
void tvi_draft_narrow(tvi_draft *draft, tvi_dim *dim, int64_t start, int64_t size, int64_t step);

/// Makes the view. If that fails and the storage has no other view, the storage is destroyed.
tv_view *tvi_draft_finish(const tvi_draft *draft);

/// The same in two parts, of which the second cannot fail. The room is memory to free(), for
/// another view of the same rank and storage.
tv_view *tvi_room_like(const tv_view *view);
tv_view *tvi_draft_finish_in(const tvi_draft *draft, tv_view *room);

/// Makes the first view of a new leaf, or destroys the leaf. Its names, if any, are `axes` as for
/// tv_with_axes(), or else `list`.
tv_view *tvi_root_view(tvi_storage *storage, const char *axes, const char *const *list);

/// Field by field: gcc builds a literal on the stack in pieces, and stalls when it reads it back.
static inline void tvi_dim_init(tvi_dim *dim, int axis, int64_t size)
{
    dim->size = size;
    dim->step = axis >= 0;
    dim->axis = axis;
    dim->name = NULL;
    dim->valid_begin = 0;
    dim->valid_end = INT64_MAX;
}

static inline bool tvi_all_valid(const tvi_dim *dim)
{
    return dim->valid_begin == 0 && dim->valid_end >= dim->size;
}

void tvi_get_shape(const tv_view *view, tv_extents *shape);

/// Derives the strides of a view of memory.
void tvi_lower(const tv_view *view, tvi_layout *layout);

/// The axis that has all channels of an image, in order; or -1 if the view is no image.
int tvi_channel_axis(const tv_view *view);

/// Makes a storage with the axes of `view` an image if that is one, unless its channels have
/// changed. Its pixels share no chroma.
void tvi_keep_format(tvi_storage *storage, const tv_view *view);

void tvi_scales_release(tvi_scales *scales);

const char *tvi_why_read_only(const tv_view *view);

/// Fails unless the view is there and has `capabilities`. `role` names it in the message.
tv_status tvi_require(const tv_view *view, unsigned capabilities, const char *role);

/// Keeps the view's shape, and its storage's layout, as they are. Fails if the storage is not
/// allocated.
tv_status tvi_pin(const tv_view *view);
tv_status tvi_pin_both(const tv_view *a, const tv_view *b);
void tvi_unpin(const tv_view *view);

/// For messages: what pins a view.
#define TVI_USES                                                                                   \
    "by a pointer, a mapping or an exported array, a plan or a running copy, or a reshaped or "    \
    "lazy view"

/// Pin and retain, and the reverse. tvi_let_go() ignores NULL.
tv_status tvi_hold(tv_view *view);
void tvi_let_go(tv_view *view);
