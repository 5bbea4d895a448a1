// Reshape. Memory gets new strides. Anything else gets a storage that converts coordinates, by way
// of the flat row-major index, as each transfer passes through.
#include "view/reshape.h"

#include "base/error.h"
#include "common/arith.h"
#include "view/axes.h"
#include "view/memory.h"
#include "view/scales.h"
#include "view/transfer.h"

#include <inttypes.h>
#include <tenview/geometry.h>

/// Rewrites `side` as `result`, on the axes of the input, one axis at a time from the innermost.
/// Steps that are multiples of that axis's size pass on outward; the others must stay within one
/// row. Returns the axis where they do not, or -1.
static int unflatten(const tvi_side *side, const tv_extents *shape, tvi_side *result)
{
    const tv_view *input = ((const tvi_layer *)side->storage)->input;
    int64_t bits = tvi_types[tv_dtype_of(input)].bits;
    tvi_layout flat;
    tvi_side_lower(side, shape, &flat);
    int64_t index = flat.offset / bits;
    for (int i = 0; i < shape->rank; i++) {
        result->axis[i] = -1;
        result->step[i] = flat.strides[i] / bits;
    }

    for (int axis = input->rank - 1; axis >= 0; axis--) {
        int64_t size = input->dims[axis].size;
        result->origin[axis] = index % size;
        index /= size;
        for (int i = 0; i < shape->rank; i++) {
            if (result->axis[i] < 0 && result->step[i] % size == 0)
                result->step[i] /= size;
            else if (result->axis[i] < 0)
                result->axis[i] = axis;
        }
        tvi_reach reach = tvi_side_reach(result, shape, axis);
        if (reach.low < 0 || reach.high >= size)
            return axis;
    }
    return -1;
}

/// Rows of the result that follow each other on both sides become one run, which is cut into a few
/// boxes where each row would be cut into fragments. A run may go past the end of an axis, so the
/// other side must be one of which only the strides matter.
static void join_rows(tvi_transfer *transfer, const tvi_side *side)
{
    const tvi_side *other = side == &transfer->dst ? &transfer->src : &transfer->dst;
    tv_extents *shape = &transfer->shape;
    tvi_layout ours, theirs;
    tvi_side_lower(side, shape, &ours);
    tvi_side_lower(other, shape, &theirs);
    for (int i = 0; i < shape->rank; i++)
        if (other->axis[i] >= 0 && !tvi_is_memory(other->storage))
            return;
    const int64_t *strides[] = {ours.strides, theirs.strides, transfer->index.strides};
    for (int inner = 0; inner < shape->rank; inner++) {
        for (int outer = 0; outer < shape->rank && side->axis[inner] >= 0; outer++) {
            bool follows = outer != inner && side->axis[outer] >= 0;
            for (int k = 0; follows && k < (transfer->index.bits > 0 ? 3 : 2); k++)
                follows = strides[k][outer] == strides[k][inner] * shape->v[inner];
            if (!follows)
                continue;
            shape->v[inner] *= shape->v[outer];
            tvi_transfer_narrow(transfer, outer, 0, 1);
            outer = -1;
        }
    }
}

static tv_status resolve(tvi_transfer *transfer, tvi_side *side, tvi_visitor *visitor)
{
    const tv_view *input = ((const tvi_layer *)side->storage)->input;
    tvi_side inner;
    if (input->storage->has_foreign && !input->storage->device &&
        unflatten(side, &transfer->shape, &inner) >= 0)
        join_rows(transfer, side);
    for (int crossed; (crossed = unflatten(side, &transfer->shape, &inner)) >= 0;) {
        tvi_transfer first;
        if (tvi_transfer_part_rows(transfer, &inner, crossed, input->dims[crossed].size, &first))
            TV_TRY(resolve(&first, tvi_same_side(&first, transfer, side), visitor));
    }
    *side = inner;
    tvi_side_enter(side, &transfer->shape, input);
    return tvi_walk(transfer, visitor);
}

static void describe(const tvi_storage *storage, tvi_text *text)
{
    const tvi_storage *below = ((const tvi_layer *)storage)->input->storage;
    below->class->describe(below, text);
    tvi_text_add(text, ", reshaped");
}

static const tvi_storage_class RESHAPE = {
    .resolve = resolve, .describe = describe, .destroy = tvi_layer_destroy, .cuts = true};

bool tvi_writes_fragments(const tvi_transfer *transfer)
{
    const tvi_storage *dst = transfer->dst.storage;
    tvi_side unused;
    if (dst->class != &RESHAPE || !dst->has_encoded || dst->device ||
        unflatten(&transfer->dst, &transfer->shape, &unused) < 0)
        return false;
    tvi_transfer joined = *transfer;
    join_rows(&joined, &joined.dst);
    int axes = 0;
    for (int i = 0; i < joined.shape.rank; i++)
        axes += joined.shape.v[i] > 1;
    return axes > 1;
}

/// Works out a size of -1, and checks the count.
static tv_status settle_shape(const tv_view *view, const tv_extents *asked, tv_extents *shape)
{
    TV_TRY(tvi_check_extents(asked, "shape"));
    tvi_extents_copy(shape, asked);
    int open = 0;
    while (open < shape->rank && shape->v[open] != -1)
        open++;
    if (open < shape->rank)
        shape->v[open] = 1;
    for (int i = open + 1; i < shape->rank; i++)
        if (shape->v[i] == -1)
            return TVI_FAIL(TV_ERR_SHAPE, "shape %s has more than one -1", tvi_quote(asked).chars);
    TV_TRY(tvi_check_shape(tv_dtype_of(view), shape));

    int64_t count = tv_count(view), known = tv_extents_count(shape);
    if (open < shape->rank ? known == 0 || count % known != 0 : known != count)
        return TVI_FAIL(TV_ERR_SHAPE, "cannot reshape %s, of %" PRId64 " elements, to %s",
                        tvi_quote_shape(view).chars, count, tvi_quote(asked).chars);
    if (open < shape->rank)
        shape->v[open] = count / known;
    return TV_OK;
}

/// The place of an axis in row-major order: the elements outside it, then its rank among the axes
/// of size 1 there, and their number. An axis with the same place and size in two shapes is the
/// same.
typedef struct place {
    int64_t outside, size;
    int unit, units;
} place;

static place place_of(const tv_extents *shape, int axis)
{
    place p = {1, shape->v[axis], 0, 0};
    for (int i = 0; i < axis; i++)
        p.outside *= shape->v[i];
    if (p.size == 1) {
        for (int i = axis - 1; i >= 0 && shape->v[i] == 1; i--)
            p.unit++;
        for (int i = axis - p.unit; i < shape->rank && shape->v[i] == 1; i++)
            p.units++;
    }
    return p;
}

static int same_axis(const tv_extents *from, int axis, const tv_extents *to)
{
    if (tv_extents_equal(from, to))
        return axis;
    place old = place_of(from, axis);
    for (int i = 0; old.outside > 0 && i < to->rank; i++) {
        place now = place_of(to, i);
        if (now.outside == old.outside && now.size == old.size && now.unit == old.unit &&
            now.units == old.units)
            return i;
    }
    return -1;
}

/// Gives the gauge of a quantized view along the axes of `shape`.
static tv_status carry_scales(const tv_view *view, const tv_extents *shape, tvi_gauge *gauge)
{
    tvi_gauge old;
    tv_extents from = tv_shape(view);
    tvi_gauge_of(view, &old);
    *gauge = (tvi_gauge){.table = old.table, .base = old.base, .rank = shape->rank};
    for (int i = 0; i < view->rank; i++) {
        if (old.rulers[i].stride == 0)
            continue;
        int kept = same_axis(&from, i, shape);
        if (kept < 0)
            return TVI_FAIL(TV_ERR_SHAPE,
                            "cannot split or merge axis %d, along which the scales vary; "
                            "reshape the codes, from stored(), or the real values, from astype",
                            i);
        gauge->rulers[kept] = old.rulers[i];
    }
    return TV_OK;
}

/// Finishes a view of `storage`, with the labels of those axes of `view` that it still has.
static tv_view *finish(tvi_storage *storage, const tv_view *view)
{
    tvi_draft draft;
    tv_extents old;
    tvi_draft_root(&draft, storage);
    tvi_get_shape(view, &old);
    draft.names = view->names;
    draft.nothing_valid = view->nothing_valid;
    for (int i = 0; i < view->rank; i++) {
        const tvi_dim *dim = &view->dims[i];
        int kept =
            dim->name || !tvi_all_valid(dim) ? same_axis(&old, i, &storage->layout.shape) : -1;
        if (kept >= 0) {
            draft.dims[kept] = *dim;
            draft.dims[kept].axis = kept;
            draft.dims[kept].step = 1;
        } else if (!tvi_all_valid(dim)) {
            tvi_storage_destroy(storage);
            return TVI_FAIL_NULL(TV_ERR_SHAPE,
                                 "cannot split or merge axis %d: only part of it is valid, "
                                 "and the valid region would no longer be a box",
                                 i);
        }
    }
    return tvi_draft_finish(&draft);
}

static tv_view *reshape(tv_view *view, const tv_extents *asked, bool keep_memory_access)
{
    tv_extents shape;
    TVI_TRY_NULL(tvi_require(view, 0, "the view"));
    TVI_TRY_NULL(settle_shape(view, asked, &shape));
    tvi_gauge gauge;
    if (view->scales)
        TVI_TRY_NULL(carry_scales(view, &shape, &gauge));
    tvi_storage *storage;
    tvi_layout old, reshaped;
    if (tvi_has_strides(view->storage))
        tvi_lower(view, &old);
    if (tvi_has_strides(view->storage) && tvi_layout_reshape(&reshaped, &old, &shape))
        storage = tvi_memory_alias(view, &reshaped);
    else if (tvi_has_strides(view->storage) && keep_memory_access)
        return TVI_FAIL_NULL(TV_ERR_SHAPE,
                             "cannot reshape %s to %s without a copy: no strides give "
                             "that shape; copy it to a packed tensor first",
                             tvi_quote_shape(view).chars, tvi_quote(&shape).chars);
    else
        storage = tvi_layer_new(sizeof(tvi_layer), &RESHAPE, TV_CAN_READ_WRITE, view,
                                tv_dtype_of(view), &shape);
    tv_view *result = storage ? finish(storage, view) : NULL;
    return view->scales ? tvi_put_scales(result, &gauge) : result;
}

tv_view *tv_reshape(tv_view *view, const tv_extents *shape)
{
    return reshape(view, shape, true);
}

tv_view *tvi_reshape_anyhow(tv_view *view, const tv_extents *shape)
{
    return reshape(view, shape, false);
}
