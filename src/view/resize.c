// Changes of layout: whether the views of a storage allow one, and making them follow it.
#include "view/resize.h"

#include "base/error.h"
#include "view/foreign.h"

#include <limits.h>
#include <string.h>
#include <tenview/resize.h>

/// Added to the pins during a change of layout, so that those who pin meanwhile know to wait.
static const long CHANGING = LONG_MIN / 2;

static bool is_cut_off(const tv_view *view, const tv_extents *shape)
{
    int64_t last[TV_MAX_RANK];
    memcpy(last, view->origin, (size_t)shape->rank * sizeof last[0]);
    for (const tvi_dim *dim = view->dims; dim < view->dims + view->rank; dim++)
        if (dim->step > 0)
            last[dim->axis] += dim->step * (dim->size - 1);
    for (int i = 0; i < shape->rank; i++)
        if (last[i] >= shape->v[i])
            return true;
    return false;
}

/// Scales are not resized, and belong to one type of code.
static tv_status check_scales(const tv_view *view, const tvi_layout *old, const tvi_frame *frame)
{
    const tvi_gauge *gauge = &view->scales->gauge;
    if (frame->dtype != old->dtype || frame->shape.rank != old->shape.rank)
        return TVI_FAIL(TV_ERR_BUSY, "cannot change the rank or type of a quantized tensor");
    for (int i = 0; view->owner && i < old->shape.rank; i++)
        if (frame->shape.v[i] != old->shape.v[i] &&
            (gauge->rulers[i].step != 0 || (gauge->table->count == 0 && old->shape.v[i] == 0)))
            return TVI_FAIL(TV_ERR_BUSY, "cannot resize along axis %d, which has scales", i);
    return TV_OK;
}

static tv_status check_views(const tvi_storage *storage, const tvi_frame *frame)
{
    const tvi_layout *old = &storage->layout;
    bool new_rank = frame->shape.rank != old->shape.rank;
    bool new_type = frame->dtype != old->dtype && !storage->unallocated;
    for (const tv_view *view = storage->users->owners; view; view = view->next)
        if (view->scales)
            TV_TRY(check_scales(view, old, frame));
    // Growth hurts no other view, and must not take time in proportion to their number.
    if (!new_rank && frame->dtype == old->dtype && !tvi_shrinks(&old->shape, &frame->shape))
        return TV_OK;
    for (const tv_view *view = storage->users->others; view; view = view->next) {
        if (view->scales)
            TV_TRY(check_scales(view, old, frame));
        if (new_rank || new_type)
            return TVI_FAIL(TV_ERR_BUSY,
                            "cannot change the %s of a tensor while it has other views",
                            new_rank ? "rank" : "type");
        if (is_cut_off(view, &frame->shape))
            return TVI_FAIL(TV_ERR_BUSY, "cannot resize to %s: another view would be cut off",
                            tvi_quote(&frame->shape).chars);
    }
    return TV_OK;
}

static void follow_storage(tv_view *owner)
{
    const tv_extents *shape = &owner->storage->layout.shape;
    for (int i = 0; i < shape->rank; i++) {
        if (shape->rank != owner->rank)
            tvi_dim_init(&owner->dims[i], i, 0);
        owner->dims[i].size = shape->v[i];
        owner->origin[i] = 0;
    }
    owner->rank = shape->rank;
}

tv_status tvi_reframe(tvi_storage *storage, tvi_frame *frame)
{
    tvi_users *users = storage->users;
    tv_status status;
    long unpinned = 0;
    pthread_mutex_lock(&users->lock);
    if (atomic_compare_exchange_strong(&users->pins, &unpinned, CHANGING)) {
        tvi_lock_list(users);
        status = check_views(storage, frame);
        tvi_unlock_list(users);
        if (status == TV_OK)
            status = tvi_has_strides(storage)
                         ? tvi_move_to_frame(storage, frame)
                         : tvi_foreign_resize(storage, &frame->shape, frame->extends);
        tvi_lock_list(users);
        for (tv_view *owner = users->owners; status == TV_OK && owner; owner = owner->next)
            follow_storage(owner);
        tvi_unlock_list(users);
        atomic_fetch_sub(&users->pins, CHANGING);
    } else {
        status = TVI_FAIL(TV_ERR_BUSY,
                          "the tensor's layout cannot change while it is in use: " TVI_USES);
    }
    pthread_mutex_unlock(&users->lock);
    return status;
}

static tv_status resize(tv_view *view, const tv_extents *shape, tv_dtype dtype, bool extends)
{
    TV_TRY(tvi_require(view, TV_CAN_RESIZE, "the view"));
    bool in_memory = tvi_has_strides(view->storage);
    tvi_frame frame = in_memory ? *tvi_frame_of(view->storage)
                                : (tvi_frame){.dtype = tv_dtype_of(view), .shape = tv_shape(view)};
    dtype = dtype == TV_NO_DTYPE ? frame.dtype : dtype;
    TV_TRY(tvi_check_shape(dtype, shape));
    if (!in_memory && (dtype != frame.dtype || shape->rank != frame.shape.rank))
        return TVI_FAIL(TV_ERR_CAPABILITY, "only a tensor in memory can change its rank or type");
    // Other storage than memory may have changed its shape through another view.
    if (in_memory && dtype == frame.dtype && tv_extents_equal(shape, &frame.shape))
        return TV_OK;
    if (shape->rank != frame.shape.rank)
        TV_TRY(tvi_take_padding(&frame.padding, NULL, shape->rank));
    frame.dtype = dtype;
    frame.extends = extends;
    tvi_extents_copy(&frame.shape, shape);
    return tvi_reframe(view->storage, &frame);
}

tv_status tv_resize(tv_view *view, const tv_extents *shape, tv_dtype dtype)
{
    return resize(view, shape, dtype, false);
}

tv_status tvi_extend(tv_view *view, const tv_extents *shape)
{
    return resize(view, shape, TV_NO_DTYPE, true);
}
