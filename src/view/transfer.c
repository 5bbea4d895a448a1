// Setting up, cutting and walking transfers.
#include "view/transfer.h"

#include "base/error.h"
#include "common/arith.h"
#include "view/axes.h"

static void set_axis(tvi_side *side, int i, const tvi_dim *dim)
{
    side->axis[i] = dim ? dim->axis : -1;
    side->step[i] = dim ? dim->step : 0;
}

static void start_side(tvi_side *side, const tv_view *view)
{
    side->storage = view->storage;
    for (int i = 0; i < view->storage->layout.shape.rank; i++)
        side->origin[i] = view->origin[i];
}

tv_status tvi_transfer_init(tvi_transfer *transfer, const tv_view *dst, const tv_view *src,
                            const tvi_chain *chain)
{
    int partner[TV_MAX_RANK], rank = 0;
    TVI_ASSUME(dst->dims && src->dims);
    TV_TRY(tvi_pair_axes(dst, "the destination", src, "the source", partner));
    for (int i = 0; i < dst->rank; i++) {
        const tvi_dim *to = &dst->dims[i], *from = partner[i] >= 0 ? &src->dims[partner[i]] : NULL;
        if (from && from->size != to->size && from->size != 1)
            return tvi_fail_broadcast(dst, src);
        if (to->size == 1)
            continue;
        set_axis(&transfer->dst, rank, to);
        set_axis(&transfer->src, rank, from && from->size == to->size ? from : NULL);
        transfer->shape.v[rank++] = to->size;
    }
    transfer->shape.rank = rank;
    start_side(&transfer->dst, dst);
    start_side(&transfer->src, src);
    transfer->chain = chain;
    transfer->index.bits = 0;
    return TV_OK;
}

void tvi_transfer_region(tvi_transfer *transfer, const tvi_storage *dst, const tv_view *src,
                         const tv_region *region)
{
    int rank = 0;
    for (int i = 0; i < src->rank; i++) {
        transfer->dst.origin[i] = 0;
        transfer->src.origin[i] = region->origin.v[i];
        if (region->size.v[i] == 1)
            continue;
        transfer->dst.axis[rank] = transfer->src.axis[rank] = i;
        transfer->dst.step[rank] = transfer->src.step[rank] = 1;
        transfer->shape.v[rank++] = region->size.v[i];
    }
    transfer->shape.rank = rank;
    transfer->dst.storage = dst;
    tvi_side_enter(&transfer->src, &transfer->shape, src);
    transfer->chain = NULL;
    transfer->index.bits = 0;
}

tv_status tvi_walk(tvi_transfer *transfer, tvi_visitor *visitor)
{
    const tvi_storage *dst = transfer->dst.storage, *src = transfer->src.storage;
    bool scatters =
        visitor->takes_composites && src->class->recipe && dst->class->cuts && !dst->has_foreign;
    if (dst->class->resolve && !scatters)
        return dst->class->resolve(transfer, &transfer->dst, visitor);
    // An encoded piece is written whole, wherever the blocks of scales end.
    bool cuts = src->class->cuts || (src->cuts_at_blocks && dst->has_encoded);
    if (src->class->resolve && !(cuts && visitor->takes_composites && !tvi_is_memory(dst)))
        return src->class->resolve(transfer, &transfer->src, visitor);
    return visitor->visit(transfer, visitor);
}

static const tvi_storage_class LEAF;
static const tvi_storage NOWHERE = {.class = &LEAF};

bool tvi_only_looks(const tvi_transfer *transfer)
{
    return transfer->dst.storage == &NOWHERE;
}

tv_status tvi_walk_region(const tv_view *view, const tv_region *region, tvi_visitor *visitor)
{
    tvi_transfer transfer;
    tvi_transfer_region(&transfer, &NOWHERE, view, region);
    for (int i = 0; i < transfer.shape.rank; i++)
        set_axis(&transfer.dst, i, NULL);
    return tvi_walk(&transfer, visitor);
}

tv_status tvi_walk_view(const tv_view *view, tvi_visitor *visitor)
{
    tv_region all;
    tvi_get_shape(view, &all.size);
    for (all.origin.rank = 0; all.origin.rank < view->rank; all.origin.rank++)
        all.origin.v[all.origin.rank] = 0;
    return tv_count(view) > 0 ? tvi_walk_region(view, &all, visitor) : TV_OK;
}

static void move_origin(tvi_side *side, int axis, int64_t by)
{
    if (side->axis[axis] >= 0)
        side->origin[side->axis[axis]] += by * side->step[axis];
}

void tvi_transfer_narrow(tvi_transfer *transfer, int axis, int64_t begin, int64_t size)
{
    move_origin(&transfer->dst, axis, begin);
    move_origin(&transfer->src, axis, begin);
    if (transfer->index.bits > 0)
        transfer->index.offset += begin * transfer->index.strides[axis];
    transfer->shape.v[axis] = size;
    if (size == 1) {
        set_axis(&transfer->dst, axis, NULL);
        set_axis(&transfer->src, axis, NULL);
    }
}

/// Copies only what is in use: a whole transfer is large, and a composite may have many pieces.
static void copy_side(tvi_side *to, const tvi_side *from, int rank)
{
    to->storage = from->storage;
    for (int i = 0; i < rank; i++) {
        to->axis[i] = from->axis[i];
        to->step[i] = from->step[i];
    }
    for (int i = 0; i < from->storage->layout.shape.rank; i++)
        to->origin[i] = from->origin[i];
}

void tvi_transfer_cut(tvi_transfer *rest, int axis, int64_t size, tvi_transfer *first)
{
    TVI_ASSUME(axis >= 0 && axis < rest->shape.rank);
    tvi_extents_copy(&first->shape, &rest->shape);
    copy_side(&first->dst, &rest->dst, rest->shape.rank);
    copy_side(&first->src, &rest->src, rest->shape.rank);
    first->chain = rest->chain;
    first->index.bits = 0;
    if (rest->index.bits > 0)
        first->index = rest->index;
    tvi_transfer_narrow(first, axis, 0, size);
    tvi_transfer_narrow(rest, axis, size, rest->shape.v[axis] - size);
}

void tvi_side_over(tvi_side *side, const tvi_storage *storage)
{
    const tv_extents *shape = &storage->layout.shape;
    side->storage = storage;
    for (int i = 0; i < shape->rank; i++) {
        side->step[i] = shape->v[i] > 1 && storage->layout.strides[i] != 0;
        side->axis[i] = side->step[i] ? i : -1;
        side->origin[i] = 0;
    }
}

void tvi_side_enter(tvi_side *side, const tv_extents *shape, const tv_view *view)
{
    int64_t index[TV_MAX_RANK];
    for (int i = 0; i < view->rank; i++)
        index[i] = side->origin[i];
    start_side(side, view);
    for (int i = 0; i < view->rank; i++)
        if (view->dims[i].axis >= 0)
            side->origin[view->dims[i].axis] += index[i] * view->dims[i].step;

    for (int i = 0; i < shape->rank; i++) {
        if (side->axis[i] >= 0) {
            const tvi_dim *dim = &view->dims[side->axis[i]];
            side->axis[i] = dim->axis;
            side->step[i] *= dim->step;
        }
    }
}

tvi_reach tvi_side_reach(const tvi_side *side, const tv_extents *shape, int storage_axis)
{
    tvi_reach reach = {side->origin[storage_axis], side->origin[storage_axis], 1, -1};
    for (int i = 0; i < shape->rank; i++) {
        if (side->axis[i] != storage_axis)
            continue;
        *(side->step[i] < 0 ? &reach.low : &reach.high) += side->step[i] * (shape->v[i] - 1);
        reach.count *= shape->v[i];
        if (reach.coarsest < 0 || tvi_abs(side->step[i]) > tvi_abs(side->step[reach.coarsest]))
            reach.coarsest = i;
    }
    return reach;
}

int64_t tvi_side_fit(const tvi_side *side, const tv_extents *shape, const tvi_reach *reach,
                     int64_t begin, int64_t end)
{
    TVI_ASSUME(reach->coarsest >= 0);
    int64_t step = side->step[reach->coarsest], size = shape->v[reach->coarsest];
    int64_t low = reach->low - tvi_min(step, 0) * (size - 1); // of the first index alone
    int64_t high = reach->high - tvi_max(step, 0) * (size - 1);
    if (low < begin || high >= end)
        return 0;
    TVI_ASSUME(step != 0);
    return tvi_min(size, (step > 0 ? (end - 1 - high) / step : (begin - low) / step) + 1);
}

void tvi_side_lower(const tvi_side *side, const tv_extents *shape, tvi_layout *layout)
{
    const tvi_layout *root = &side->storage->layout;
    layout->dtype = root->dtype;
    layout->swapped = root->swapped;
    layout->offset = root->offset;
    for (int i = 0; i < root->shape.rank; i++)
        layout->offset += side->origin[i] * root->strides[i];
    layout->shape.rank = shape->rank;
    for (int i = 0; i < shape->rank; i++) {
        layout->shape.v[i] = shape->v[i];
        layout->strides[i] = side->axis[i] >= 0 ? side->step[i] * root->strides[side->axis[i]] : 0;
    }
}

void tvi_transfer_plan(const tvi_transfer *piece, tvi_plan *plan)
{
    tvi_layout to, from;
    tvi_side_lower(&piece->dst, &piece->shape, &to);
    tvi_side_lower(&piece->src, &piece->shape, &from);
    tvi_plan_init(plan, &to, &from, piece->chain, &piece->index);
}

/// Turns an axis of size q * period into axes of sizes `period` and q, if there is room.
static bool fold_axis(tvi_transfer *transfer, int axis, int64_t period)
{
    int outer = 0;
    while (outer < transfer->shape.rank && transfer->shape.v[outer] > 1)
        outer++;
    if (outer == TV_MAX_RANK)
        return false;
    transfer->shape.rank += outer == transfer->shape.rank;
    transfer->shape.v[outer] = transfer->shape.v[axis] / period;
    transfer->shape.v[axis] = period;
    if (transfer->index.bits > 0)
        transfer->index.strides[outer] = transfer->index.strides[axis] * period;
    tvi_side *sides[] = {&transfer->dst, &transfer->src};
    for (int i = 0; i < 2; i++) {
        sides[i]->axis[outer] = sides[i]->axis[axis];
        sides[i]->step[outer] = sides[i]->step[axis] * period;
    }
    return true;
}

bool tvi_transfer_part_rows(tvi_transfer *transfer, const tvi_side *inner, int crossed, int64_t row,
                            tvi_transfer *first)
{
    tvi_reach reach = tvi_side_reach(inner, &transfer->shape, crossed);
    int axis = reach.coarsest;
    TVI_ASSUME(axis >= 0);
    int64_t size = transfer->shape.v[axis], step = tvi_abs(inner->step[axis]);
    int64_t period = row / tvi_gcd(step, row);
    TVI_ASSUME(step > 0 && period > 1);
    int64_t fit = tvi_side_fit(inner, &transfer->shape, &reach, 0, row);
    bool is_head = row % step == 0 && fit > 0 && fit < period;
    bool is_body = !is_head && size >= 2 * period;
    if (is_body && size % period == 0 && fold_axis(transfer, axis, period))
        return false;
    bool has_tail = is_body && size % period != 0;
    tvi_transfer_cut(transfer, axis, has_tail ? size - size % period : tvi_max(fit, 1), first);
    return true;
}

static tv_status enter_segment(tvi_transfer *transfer, tvi_side *side, int axis,
                               const tvi_segment *segment, tvi_visitor *visitor)
{
    side->origin[axis] =
        segment->first + segment->direction * (side->origin[axis] - segment->begin);
    for (int i = 0; i < transfer->shape.rank; i++) {
        if (side->axis[i] == axis && segment->direction == 0)
            set_axis(side, i, NULL);
        else if (side->axis[i] == axis)
            side->step[i] *= segment->direction;
    }
    tvi_side_enter(side, &transfer->shape, segment->input);
    return tvi_walk(transfer, visitor);
}

tv_status tvi_walk_segments(tvi_transfer *transfer, tvi_side *side, int axis,
                            tvi_segment_finder *segment_at, tvi_visitor *visitor)
{
    for (;;) {
        TVI_ASSUME(axis >= 0 && axis < side->storage->layout.shape.rank);
        tvi_segment segment = segment_at(side->storage, side->origin[axis]);
        tvi_reach reach = tvi_side_reach(side, &transfer->shape, axis);
        if (reach.low >= segment.begin && reach.high < segment.end)
            return enter_segment(transfer, side, axis, &segment, visitor);

        // If even one index straddles an edge, it is set apart, and cut along a finer axis.
        int64_t fit = tvi_side_fit(side, &transfer->shape, &reach, segment.begin, segment.end);
        tvi_transfer first;
        tvi_transfer_cut(transfer, reach.coarsest, tvi_max(fit, 1), &first);
        TV_TRY(tvi_walk_segments(&first, tvi_same_side(&first, transfer, side), axis, segment_at,
                                 visitor));
    }
}
