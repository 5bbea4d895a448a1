// Sub-tensors, and the growth of their parents.
#include "base/error.h"
#include "common/arith.h"
#include "view/axes.h"
#include "view/resize.h"

#include <inttypes.h>
#include <stdlib.h>
#include <tenview/subtensor.h>

tv_view *tv_parent(const tv_view *view)
{
    return view ? view->parent : NULL;
}

tv_extents tv_origin(const tv_view *view)
{
    tv_extents coordinates = {.rank = tv_rank(view)};
    for (int i = 0; tv_parent(view) && i < view->rank; i++) {
        const tvi_dim *dim = &view->dims[i];
        if (dim->axis >= 0)
            coordinates.v[i] =
                (view->origin[dim->axis] - view->parent->origin[dim->axis]) / dim->step;
    }
    return coordinates;
}

/// Raises `end` to the view's shape, and returns whether any of it lay beyond.
static bool sticks_out(const tv_view *view, tv_extents *end)
{
    bool beyond = false;
    for (int i = 0; i < view->rank; i++) {
        beyond |= end->v[i] > view->dims[i].size;
        end->v[i] = tvi_max(end->v[i], view->dims[i].size);
    }
    return beyond;
}

/// Grows `view`, and the ancestors that must grow with it, to reach `end`. Only the root's growth
/// can fail, so a first pass does that alone, and a second sets the sizes of the windows.
static tv_status grow(tv_view *view, tv_extents end, bool set_sizes)
{
    for (bool allowed = true; sticks_out(view, &end); view = view->parent) {
        if (!allowed)
            return TVI_FAIL(TV_ERR_RANGE,
                            "the parent would outgrow its own parent %s, which it was "
                            "not made to extend",
                            tvi_quote_shape(view).chars);
        if (!view->parent)
            return tvi_require(view, TV_CAN_RESIZE, "the parent") == TV_OK ? tvi_extend(view, &end)
                                                                           : tvi_failed();
        if (!set_sizes && view->pins > 0)
            return TVI_FAIL(TV_ERR_BUSY, "the parent cannot grow while it is in use: " TVI_USES);
        for (int i = 0; i < view->rank; i++) {
            if (view->dims[i].axis < 0 && end.v[i] > view->dims[i].size)
                return TVI_FAIL(TV_ERR_RANGE,
                                "the parent cannot grow along its new or broadcast axis %d", i);
            if (set_sizes)
                view->dims[i].size = end.v[i];
        }
        tv_extents origin = tv_origin(view);
        TV_TRY(tv_extents_add(&end, &end, &origin));
        allowed = view->extends_parent;
    }
    return TV_OK;
}

static tv_status make_room(tv_view *parent, const tv_region *region, bool extend)
{
    tv_extents end;
    end.rank = parent->rank;
    for (int i = 0; i < end.rank; i++)
        end.v[i] = region->origin.v[i] + region->size.v[i];
    if (!sticks_out(parent, &end))
        return TV_OK;
    if (!extend)
        return TVI_FAIL(TV_ERR_RANGE, "the region at %s of size %s lies outside shape %s",
                        tvi_quote(&region->origin).chars, tvi_quote(&region->size).chars,
                        tvi_quote_shape(parent).chars);
    TV_TRY(grow(parent, end, false));
    return grow(parent, end, true);
}

tv_view *tv_subtensor(tv_view *parent, const tv_region *region, unsigned flags)
{
    TVI_TRY_NULL(tvi_require(parent, 0, "the parent"));
    if (flags & ~(unsigned)TV_EXTEND_PARENT)
        return TVI_FAIL_NULL(TV_ERR_ARGUMENT, "unknown flags 0x%x for a sub-tensor", flags);
    TVI_TRY_NULL(tvi_check_region(region, parent->rank));
    // Once the parent has grown, nothing may fail.
    tv_view *view = tvi_room_like(parent);
    if (!view || make_room(parent, region, flags & TV_EXTEND_PARENT) != TV_OK) {
        free(view);
        return NULL;
    }

    tvi_draft draft;
    tvi_draft_copy(&draft, parent);
    for (int i = 0; i < parent->rank; i++)
        tvi_draft_narrow(&draft, &draft.dims[i], region->origin.v[i], region->size.v[i], 1);
    tvi_draft_finish_in(&draft, view);
    view->parent = tv_retain(parent);
    view->extends_parent = flags & TV_EXTEND_PARENT;
    return view;
}

static tv_status check_sizes(int64_t length, const int64_t *sizes, size_t count)
{
    if (!sizes && (count == 0 || (uint64_t)length % count != 0))
        return TVI_FAIL(TV_ERR_SHAPE,
                        "cannot split an axis of size %" PRId64 " into %zu equal parts", length,
                        count);
    int64_t left = sizes ? length : 0;
    for (size_t i = 0; sizes && i < count && left >= 0; i++)
        left = sizes[i] < 0 ? -1 : left - sizes[i];
    if (left != 0)
        return TVI_FAIL(TV_ERR_SHAPE,
                        "the sizes of the parts are negative, or do not add up to %" PRId64,
                        length);
    return TV_OK;
}

tv_status tv_split(tv_view *view, int axis, const int64_t *sizes, tv_view **parts, size_t count)
{
    TV_TRY(tvi_require(view, 0, "the view"));
    TV_TRY(tvi_resolve_axis(axis, view->rank, &axis));
    TV_TRY(TVI_GIVEN(parts));
    int64_t length = view->dims[axis].size;
    TV_TRY(check_sizes(length, sizes, count));

    tv_region region = {.origin.rank = view->rank, .size = tv_shape(view)};
    for (size_t i = 0; i < count; i++) {
        region.size.v[axis] = sizes ? sizes[i] : length / (int64_t)count;
        if (!(parts[i] = tv_subtensor(view, &region, 0))) {
            while (i > 0)
                tv_release(parts[--i]);
            return tvi_failed();
        }
        region.origin.v[axis] += region.size.v[axis];
    }
    return TV_OK;
}
