// A view's padding.
#include "base/error.h"
#include "common/arith.h"
#include "view/memory.h"
#include "view/resize.h"
#include "view/scales.h"

#include <tenview/compose.h>
#include <tenview/copy.h>
#include <tenview/subtensor.h>

/// The side of the storage's padding that lies before or after an axis of the view; or NULL if what
/// lies there is not padding.
static int64_t *side_beyond(const tv_view *view, int axis, bool after, const tv_padding *padding)
{
    const tvi_dim *dim = &view->dims[axis];
    if (tvi_abs(dim->step) != 1)
        return NULL;
    int64_t beyond = view->origin[dim->axis] + dim->step * (after ? dim->size : -1);
    bool upward = after == (dim->step > 0);
    if (beyond != (upward ? view->storage->layout.shape.v[dim->axis] : -1))
        return NULL;
    return (int64_t *)&(upward ? &padding->after : &padding->before)->v[dim->axis];
}

tv_padding tv_padding_of(const tv_view *view)
{
    tv_padding padding = {.before.rank = tv_rank(view), .after.rank = tv_rank(view)};
    for (int i = 0; i < tv_rank(view) && view->storage->padding; i++) {
        const int64_t *before = side_beyond(view, i, false, view->storage->padding);
        const int64_t *after = side_beyond(view, i, true, view->storage->padding);
        padding.before.v[i] = before ? *before : 0;
        padding.after.v[i] = after ? *after : 0;
    }
    return padding;
}

static tv_status require_owned(const tv_view *view)
{
    if (view->storage->users && tvi_has_strides(view->storage))
        return TV_OK;
    return TVI_FAIL(TV_ERR_CAPABILITY, "the layout is fixed: tenview did not allocate this view's "
                                       "storage, or the view is reshaped");
}

tv_status tv_extend_padding(tv_view *view, const tv_padding *padding)
{
    tv_padding wanted, present = tv_padding_of(view);
    TV_TRY(tvi_require(view, 0, "the view"));
    TV_TRY(tvi_take_padding(&wanted, padding, view->rank));
    tvi_frame frame;
    bool changes = false;
    for (int i = 0; i < 2 * view->rank; i++) {
        int axis = i / 2;
        bool after = i % 2;
        int64_t width = (after ? &wanted.after : &wanted.before)->v[axis];
        if (width <= (after ? &present.after : &present.before)->v[axis])
            continue;
        if (!changes) {
            TV_TRY(require_owned(view));
            frame = *tvi_frame_of(view->storage);
        }
        int64_t *side = side_beyond(view, axis, after, &frame.padding);
        if (!side)
            return TVI_FAIL(TV_ERR_RANGE,
                            "cannot pad %s axis %d: the view does not reach the edge of "
                            "its root there, in steps of one",
                            after ? "after" : "before", axis);
        *side = width;
        changes = true;
    }
    return changes ? tvi_reframe(view->storage, &frame) : TV_OK;
}

tv_status tv_align_rows(tv_view *view, size_t alignment)
{
    TV_TRY(tvi_require(view, 0, "the view"));
    TV_TRY(tvi_check_row_alignment(alignment));
    TV_TRY(require_owned(view));
    tvi_frame frame = *tvi_frame_of(view->storage);
    if (alignment <= frame.row_alignment)
        return TV_OK;
    frame.row_alignment = alignment;
    return tvi_reframe(view->storage, &frame);
}

tv_view *tv_with_padding(tv_view *view)
{
    TVI_TRY_NULL(tvi_require(view, 0, "the view"));
    if (!tvi_has_strides(view->storage))
        return tv_retain(view);
    tv_padding padding = tv_padding_of(view);
    tvi_gauge gauge;
    if (view->scales)
        tvi_gauge_of(view, &gauge);
    for (int i = 0; view->scales && i < view->rank; i++)
        if (gauge.rulers[i].stride != 0 && padding.before.v[i] + padding.after.v[i] > 0)
            return TVI_FAIL_NULL(TV_ERR_SHAPE,
                                 "the padding along axis %d has no scales: take stored() first", i);
    tvi_layout layout;
    tvi_lower(view, &layout);
    tvi_layout_widen(&layout, &padding, 1);
    if (view->scales && gauge.table->count != 1 && tv_count(view) == 0 &&
        tv_extents_count(&layout.shape) > 0)
        return TVI_FAIL_NULL(TV_ERR_SHAPE,
                             "the padding of an empty view has no scales: take stored() first");
    tvi_storage *storage = tvi_memory_alias(view, &layout);
    if (!storage)
        return NULL;
    tvi_draft draft;
    tvi_draft_root(&draft, storage);
    draft.names = view->names;
    for (int i = 0; i < view->rank; i++)
        draft.dims[i].name = view->dims[i].name;
    tvi_keep_format(storage, view);
    tv_view *result = tvi_draft_finish(&draft);
    return view->scales ? tvi_put_scales(result, &gauge) : result;
}

static tv_status copy_region(tv_view *dst, tv_view *src, const tv_region *region)
{
    TV_AUTO tv_view *to = tv_subtensor(dst, region, 0);
    TV_AUTO tv_view *from = tv_subtensor(src, region, 0);
    return tv_copy(to, from, NULL);
}

// The border is cut into two slabs for each axis. Each spans the padding of the later axes, but not
// that of the earlier ones, so that every element is in one slab.
tv_status tv_fill_border(tv_view *view, const tv_border_options *options)
{
    TV_AUTO tv_view *inside =
        options && options->mode != TV_BORDER_CONSTANT ? tv_stored(view) : tv_retain(view);
    TV_TRY(tvi_require(inside, TV_CAN_WRITE, "the view"));
    tv_padding padding = tv_padding_of(inside);
    TV_AUTO tv_view *room = tv_with_padding(inside);
    TV_AUTO tv_view *values = room ? tv_pad(inside, &padding, options) : NULL;
    TV_TRY(tvi_require(values, 0, "the border"));

    tv_region slab = {.origin.rank = inside->rank, .size = tv_shape(room)};
    for (int i = 0; i < inside->rank; i++) {
        slab.size.v[i] = padding.before.v[i];
        TV_TRY(copy_region(room, values, &slab));
        slab.origin.v[i] = padding.before.v[i] + inside->dims[i].size;
        slab.size.v[i] = padding.after.v[i];
        TV_TRY(copy_region(room, values, &slab));
        slab.origin.v[i] = padding.before.v[i];
        slab.size.v[i] = inside->dims[i].size;
    }
    return TV_OK;
}
