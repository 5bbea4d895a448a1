// A volume is resampled plane by plane, and each plane touches a whole layer of chunks. If that
// layer exceeds the larder, each chunk is gone before the next plane asks for it.
#include "view/portions.h"

#include "view/blocks.h"
#include "view/computed.h"
#include "view/larder.h"

/// With no more visits than this to a piece, cuts would cost about as much as they save.
static constexpr double FEW_VISITS = 4;

/// Smaller portions cost more in calls than they can save.
static constexpr int64_t FEWEST_ELEMENTS = 1 << 12;

/// The encoded pieces that a transfer reads. Those of one storage are taken to fill a box.
typedef struct demand {
    tvi_visitor visitor;
    const tvi_storage *storage;
    int64_t low[TV_MAX_RANK], high[TV_MAX_RANK]; ///< its box, in pieces
    double pieces, bytes;
    double visited; ///< the bytes, counted again for each visit
} demand;

static void close_box(demand *d)
{
    if (!d->storage)
        return;
    double pieces = 1;
    for (int i = 0; i < d->storage->layout.shape.rank; i++)
        pieces *= (double)(d->high[i] - d->low[i] + 1);
    d->pieces += pieces;
    d->bytes += pieces * tvi_encoded_bytes(d->storage);
}

static tv_status add_leaf(tvi_transfer *leaf, tvi_visitor *visitor)
{
    demand *d = (demand *)visitor;
    const tvi_storage *storage = leaf->src.storage;
    if (storage->class->recipe)
        return tvi_walk_inputs(leaf, visitor);
    if (!tvi_is_worth_keeping(storage))
        return TV_OK;
    bool is_new = storage != d->storage;
    if (is_new)
        close_box(d);
    d->storage = storage;
    double bytes = tvi_encoded_bytes(storage);
    for (int i = 0; i < storage->layout.shape.rank; i++) {
        tvi_reach reach = tvi_side_reach(&leaf->src, &leaf->shape, i);
        int64_t piece = tvi_as_foreign(storage)->piece.v[i];
        int64_t low = reach.low / piece, high = reach.high / piece;
        d->low[i] = is_new ? low : tvi_min(d->low[i], low);
        d->high[i] = is_new ? high : tvi_max(d->high[i], high);
        bytes *= (double)tvi_min(high - low + 1, reach.count);
    }
    d->visited += bytes;
    return TV_OK;
}

/// Uses up the transfer.
static tv_status measure(tvi_transfer *transfer, demand *d)
{
    *d = (demand){.visitor.visit = add_leaf};
    TV_TRY(tvi_walk(transfer, &d->visitor));
    close_box(d);
    return TV_OK;
}

/// The axis whose halves share the fewest pieces; among equals, the coarsest in the source.
static tv_status choose_axis(const tvi_transfer *transfer, int *best)
{
    tvi_layout from;
    tvi_side_lower(&transfer->src, &transfer->shape, &from);
    double least = 0;
    for (int axis = 0; axis < transfer->shape.rank; axis++) {
        if (transfer->src.axis[axis] < 0)
            continue;
        tvi_transfer first, second = *transfer;
        demand a, b;
        tvi_transfer_cut(&second, axis, transfer->shape.v[axis] / 2, &first);
        TV_TRY(measure(&first, &a));
        TV_TRY(measure(&second, &b));
        if (*best < 0 || a.bytes + b.bytes < least ||
            (a.bytes + b.bytes == least &&
             tvi_abs(from.strides[axis]) > tvi_abs(from.strides[*best]))) {
            *best = axis;
            least = a.bytes + b.bytes;
        }
    }
    return TV_OK;
}

tv_status tvi_copy_by_portions(tvi_transfer *transfer, tvi_copier *copier)
{
    tvi_transfer first = *transfer;
    demand d;
    TV_TRY(tvi_poll(&copier->control));
    TV_TRY(measure(&first, &d));
    bool comes_back = transfer->src.storage->has_computed || d.visited > FEW_VISITS * d.bytes;
    int axis = -1;
    if (comes_back && !tvi_fits_in_larder(copier->larder, d.pieces, d.bytes) &&
        tv_extents_count(&transfer->shape) > FEWEST_ELEMENTS)
        TV_TRY(choose_axis(transfer, &axis));
    if (axis < 0)
        return tvi_walk(transfer, &copier->visitor);
    tvi_transfer_cut(transfer, axis, transfer->shape.v[axis] / 2, &first);
    TV_TRY(tvi_copy_by_portions(&first, copier));
    return tvi_copy_by_portions(transfer, copier);
}
