// Choosing blocks. Each cut halves a piece, so any block is a few cuts away.
#include "view/blocks.h"

/// Reading this much in vain costs about as much as another call.
static const int64_t LARGEST_GAP = 4 * TVI_KIB;

/// A block of this size is still in the cache when it is used.
static const int64_t COMFORTABLE_BLOCK = 2 * TVI_MIB;

/// Unbroken runs of this length make the cost of starting one negligible.
static const double LONG_RUN_IN_MEMORY = 1 * TVI_KIB, LONG_READ = 64 * TVI_KIB,
                    LONG_WRITE = 1 * TVI_MIB;

static const tvi_cut NO_CUT = {-1, 0};

void tvi_request_for(tvi_request *request, const tvi_side *side, const tv_extents *shape,
                     bool use_steps)
{
    const tvi_layout *layout = &side->storage->layout;
    tv_region *region = &request->region;
    region->origin.rank = region->size.rank = request->steps.rank = layout->shape.rank;
    request->stepped = false;
    request->count = 1;
    for (int i = 0; i < layout->shape.rank; i++) {
        tvi_reach reach = tvi_side_reach(side, shape, i);
        int64_t step = 0;
        for (int k = 0; use_steps && k < shape->rank; k++)
            step = side->axis[k] == i ? tvi_gcd(step, tvi_abs(side->step[k])) : step;
        step = tvi_max(step, 1);
        region->origin.v[i] = reach.low;
        region->size.v[i] = (reach.high - reach.low) / step + 1;
        request->steps.v[i] = step;
        request->stepped |= step > 1;
        request->count *= region->size.v[i];
    }
    request->bytes = tvi_bytes_for(layout->dtype, request->count);
}

void tvi_enter_block(tvi_side *side, const tv_extents *shape, const tvi_request *request,
                     const tvi_storage *block)
{
    for (int i = 0; i < request->steps.rank; i++)
        side->origin[i] = (side->origin[i] - request->region.origin.v[i]) / request->steps.v[i];
    for (int i = 0; i < shape->rank; i++)
        if (side->axis[i] >= 0)
            side->step[i] /= request->steps.v[side->axis[i]];
    side->storage = block;
}

tvi_cut tvi_cut_at_gaps(const tvi_side *side, const tv_extents *shape, const tvi_request *request,
                        bool write)
{
    const tv_extents *size = &request->region.size;
    const tvi_foreign *foreign = tvi_as_foreign(side->storage);
    int64_t slice = request->count;
    for (int i = 0; i < size->rank; i++) {
        tvi_reach reach = tvi_side_reach(side, shape, i);
        slice /= size->v[i];
        if (reach.count == size->v[i])
            continue;
        int64_t slices = shape->v[reach.coarsest];
        // A gap within a piece is fetched in any case.
        if (!write && foreign->chunked &&
            tvi_abs(side->step[reach.coarsest]) <= foreign->piece.v[i])
            continue;
        int64_t gaps =
            tvi_bytes_for(side->storage->layout.dtype, (size->v[i] - reach.count) * slice);
        if (write || gaps / (slices - 1) > LARGEST_GAP)
            return (tvi_cut){reach.coarsest, slices / 2};
    }
    return NO_CUT;
}

/// The cut along `axis` at the edge between pieces that is nearest its middle, if it crosses one.
static tvi_cut cut_between_pieces(const tvi_side *side, const tv_extents *shape, int axis)
{
    if (side->axis[axis] < 0)
        return NO_CUT;
    int64_t piece = tvi_as_foreign(side->storage)->piece.v[side->axis[axis]];
    tvi_reach reach = tvi_side_reach(side, shape, side->axis[axis]);
    int64_t first = reach.low / piece, last = reach.high / piece;
    if (first == last || reach.coarsest != axis)
        return NO_CUT;
    int64_t edge = (first + last + 1) / 2 * piece;
    int64_t fit = side->step[axis] > 0 ? tvi_side_fit(side, shape, &reach, 0, edge)
                                       : tvi_side_fit(side, shape, &reach, edge, reach.high + 1);
    return (tvi_cut){axis, tvi_max(fit, 1)};
}

tvi_cut tvi_cut_at_pieces(const tvi_side *side, const tv_extents *shape)
{
    for (int axis = 0; axis < shape->rank; axis++) {
        tvi_cut cut = cut_between_pieces(side, shape, axis);
        if (cut.axis >= 0)
            return cut;
    }
    return NO_CUT;
}

/// How well a side takes a cut along `axis`: 1 or more if it loses nothing. May move the cut.
static double score(const tvi_side *side, const tv_extents *shape, double long_run, tvi_cut *cut)
{
    int along = side->axis[cut->axis];
    if (along < 0)
        return 1; // the same elements are fetched again, but they are few beside the other side's
    // A composite is taken to be laid out as its shape suggests.
    bool in_memory = !side->storage->has_foreign;
    if (tvi_is_foreign(side->storage) && tvi_as_foreign(side->storage)->chunked) {
        tvi_cut at_edge = cut_between_pieces(side, shape, cut->axis);
        if (at_edge.axis < 0)
            return 0;
        *cut = at_edge;
        return 1;
    }
    int64_t stride = tvi_abs(side->step[cut->axis] * side->storage->layout.strides[along]) / 8;
    if (stride == 0)
        return 1;
    return (double)(stride * cut->size) / (in_memory ? LONG_RUN_IN_MEMORY : long_run);
}

tvi_cut tvi_cut_to_size(const tvi_transfer *piece, const tvi_side *side, const tvi_request *request,
                        int64_t limit)
{
    if (request->bytes <= tvi_min(limit, COMFORTABLE_BLOCK))
        return NO_CUT;
    // Of the cuts that lose nothing, the one along the storage's outermost axis keeps its order.
    tvi_cut best = NO_CUT;
    double best_score = -1;
    for (int axis = 0; axis < piece->shape.rank; axis++) {
        if (side->axis[axis] < 0)
            continue;
        tvi_cut cut = {axis, piece->shape.v[axis] / 2};
        double for_src = score(&piece->src, &piece->shape, LONG_READ, &cut);
        double for_dst = score(&piece->dst, &piece->shape, LONG_WRITE, &cut);
        double lower = for_src < for_dst ? for_src : for_dst;
        lower = lower >= 1 ? 1 + TV_MAX_RANK - side->axis[axis] : lower;
        if (lower > best_score) {
            best = cut;
            best_score = lower;
        }
    }
    return best_score >= 1 || request->bytes > limit ? best : NO_CUT;
}
