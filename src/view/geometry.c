// Geometry that only rewrites a view's index map.
#include "base/error.h"
#include "common/arith.h"
#include "view/axes.h"

#include <inttypes.h>
#include <tenview/geometry.h>

static tv_status start_on_axis(tvi_draft *draft, const tv_view *view, int *axis)
{
    TV_TRY(tvi_require(view, 0, "the view"));
    tvi_draft_copy(draft, view);
    return tvi_resolve_axis(*axis, view->rank, axis);
}

static int64_t clip_bound(int64_t bound, int64_t size, int64_t step, bool is_start)
{
    int64_t lowest = step > 0 ? 0 : -1, highest = lowest + size;
    if (bound == TV_END)
        return is_start == (step > 0) ? lowest : highest;
    return tvi_clamp(bound < 0 ? bound + size : bound, lowest, highest);
}

static tv_status take_range(tvi_draft *draft, tvi_dim *dim, int64_t start, int64_t stop,
                            int64_t step)
{
    if (step == 0)
        return TVI_FAIL(TV_ERR_ARGUMENT, "a slice's step cannot be 0");
    step = tvi_max(step, -INT64_MAX);
    start = clip_bound(start, dim->size, step, true);
    stop = clip_bound(stop, dim->size, step, false);
    int64_t length = tvi_max(step > 0 ? stop - start : start - stop, 0);
    int64_t size = tvi_abs(step) == 1 ? length : tvi_ceil_div(length, tvi_abs(step));
    tvi_draft_narrow(draft, dim, size > 0 ? start : 0, size, step);
    return TV_OK;
}

/// Moves the draft's origin to one index of an axis that the draft will not have.
static tv_status take_index(tvi_draft *draft, tvi_dim dim, int axis, int64_t index)
{
    if (index < -dim.size || index >= dim.size)
        return TVI_FAIL(TV_ERR_RANGE,
                        "index %" PRId64 " is out of range for axis %d, of size %" PRId64, index,
                        axis, dim.size);
    tvi_draft_narrow(draft, &dim, index < 0 ? index + dim.size : index, 1, 1);
    draft->nothing_valid |= !tvi_all_valid(&dim);
    return TV_OK;
}

tv_view *tv_slice(tv_view *view, int axis, int64_t start, int64_t stop, int64_t step)
{
    tvi_draft draft;
    TVI_TRY_NULL(start_on_axis(&draft, view, &axis));
    TVI_TRY_NULL(take_range(&draft, &draft.dims[axis], start, stop, step));
    return tvi_draft_finish(&draft);
}

tv_view *tv_flip(tv_view *view, int axis)
{
    return tv_slice(view, axis, TV_END, TV_END, -1);
}

static tv_status check_rank(size_t rank)
{
    if (rank <= TV_MAX_RANK)
        return TV_OK;
    return TVI_FAIL(TV_ERR_LIMIT, "rank %zu is above the limit of %d", rank, TV_MAX_RANK);
}

/// Sets `skipped` to the number of axes that no selector speaks of.
static tv_status count_selectors(const tv_view *view, const tv_selector *selectors, size_t count,
                                 int *skipped)
{
    size_t of_kind[4] = {};
    if (count > 0)
        TV_TRY(TVI_GIVEN(selectors));
    for (size_t i = 0; i < count; i++) {
        if ((unsigned)selectors[i].kind > TV_SELECT_ELLIPSIS)
            return TVI_FAIL(TV_ERR_ARGUMENT, "%d is not a kind of selector", selectors[i].kind);
        of_kind[selectors[i].kind]++;
    }
    size_t used = of_kind[TV_SELECT_SLICE] + of_kind[TV_SELECT_INDEX];
    if (used > (size_t)view->rank)
        return TVI_FAIL(TV_ERR_RANGE, "too many indices: %zu for shape %s", used,
                        tvi_quote_shape(view).chars);
    if (of_kind[TV_SELECT_ELLIPSIS] > 1)
        return TVI_FAIL(TV_ERR_RANGE, "an index can have only one ellipsis");
    *skipped = view->rank - (int)used;
    return check_rank((size_t)view->rank - of_kind[TV_SELECT_INDEX] + of_kind[TV_SELECT_NEW_AXIS]);
}

tv_view *tv_select(tv_view *view, const tv_selector *selectors, size_t count)
{
    int skipped, axis = 0;
    TVI_TRY_NULL(tvi_require(view, 0, "the view"));
    TVI_TRY_NULL(count_selectors(view, selectors, count, &skipped));
    tvi_draft draft;
    tvi_draft_start(&draft, view);
    for (size_t i = 0; i < count; i++) {
        const tv_selector *item = &selectors[i];
        if (item->kind == TV_SELECT_SLICE) {
            tvi_dim *dim = &draft.dims[draft.rank++];
            *dim = view->dims[axis++];
            TVI_TRY_NULL(take_range(&draft, dim, item->start, item->stop, item->step));
        } else if (item->kind == TV_SELECT_INDEX) {
            TVI_TRY_NULL(take_index(&draft, view->dims[axis], axis, item->start));
            axis++;
        } else if (item->kind == TV_SELECT_NEW_AXIS) {
            tvi_dim_init(&draft.dims[draft.rank++], -1, 1);
        } else {
            for (int k = 0; k < skipped; k++)
                draft.dims[draft.rank++] = view->dims[axis++];
        }
    }
    while (axis < view->rank)
        draft.dims[draft.rank++] = view->dims[axis++];
    return tvi_draft_finish(&draft);
}

tv_view *tv_permute(tv_view *view, const tv_extents *order)
{
    TVI_TRY_NULL(tvi_require(view, 0, "the view"));
    TVI_TRY_NULL(tvi_check_extents(order, "order"));
    if (order->rank != view->rank)
        return TVI_FAIL_NULL(TV_ERR_SHAPE, "the permutation %s has %d axes, but shape %s has %d",
                             tvi_quote(order).chars, order->rank, tvi_quote_shape(view).chars,
                             view->rank);
    tvi_draft draft;
    tvi_draft_start(&draft, view);
    uint64_t seen = 0;
    for (int i = 0, axis; i < view->rank; i++) {
        TVI_TRY_NULL(tvi_resolve_axis(order->v[i], view->rank, &axis));
        if (seen >> axis & 1)
            return TVI_FAIL_NULL(TV_ERR_SHAPE, "the permutation %s has axis %d twice",
                                 tvi_quote(order).chars, axis);
        seen |= UINT64_C(1) << axis;
        draft.dims[draft.rank++] = view->dims[axis];
    }
    return tvi_draft_finish(&draft);
}

tv_view *tv_broadcast(tv_view *view, const tv_extents *shape)
{
    TVI_TRY_NULL(tvi_require(view, 0, "the view"));
    TVI_TRY_NULL(tvi_check_shape(tv_dtype_of(view), shape));
    tvi_draft draft;
    tvi_draft_start(&draft, view);
    int added = shape->rank - view->rank;
    for (; added >= 0 && draft.rank < shape->rank; draft.rank++) {
        int64_t size = shape->v[draft.rank];
        tvi_dim dim;
        if (draft.rank < added)
            tvi_dim_init(&dim, -1, 1);
        else
            dim = view->dims[draft.rank - added];
        if (dim.size != size && dim.size != 1)
            break;
        if (dim.size != size) {
            const char *name = dim.name;
            draft.nothing_valid |= !tvi_all_valid(&dim);
            draft.repeats |= size > 1;
            tvi_dim_init(&dim, -1, size);
            dim.name = name;
        }
        draft.dims[draft.rank] = dim;
    }
    if (added < 0 || draft.rank < shape->rank)
        return TVI_FAIL_NULL(TV_ERR_SHAPE, "cannot broadcast shape %s to %s",
                             tvi_quote_shape(view).chars, tvi_quote(shape).chars);
    return tvi_draft_finish(&draft);
}

/// Applies one selector at `position`, and takes all of the axes before it.
static tv_view *select_at(tv_view *view, int position, tv_selector selector)
{
    tv_selector selectors[TV_MAX_RANK + 1];
    for (int i = 0; i < position; i++)
        selectors[i] = (tv_selector)TV_ALL;
    selectors[position] = selector;
    return tv_select(view, selectors, (size_t)position + 1);
}

tv_view *tv_insert_axis(tv_view *view, int axis)
{
    TVI_TRY_NULL(tvi_require(view, 0, "the view"));
    TVI_TRY_NULL(tvi_resolve_axis(axis, view->rank + 1, &axis));
    return select_at(view, axis, (tv_selector)TV_NEW_AXIS);
}

tv_view *tv_drop_axis(tv_view *view, int axis)
{
    TVI_TRY_NULL(tvi_require(view, 0, "the view"));
    TVI_TRY_NULL(tvi_resolve_axis(axis, view->rank, &axis));
    if (view->dims[axis].size != 1)
        return TVI_FAIL_NULL(TV_ERR_SHAPE, "cannot drop axis %d of %s: its size is not 1", axis,
                             tvi_quote_shape(view).chars);
    return select_at(view, axis, (tv_selector)TV_INDEX(0));
}
