// Choosing blocks. Each cut halves a piece, so any block is a few cuts away.
#include "view/blocks.h"

#include <tenview/runtime.h>

/// Reading this much in vain costs about as much as another call.
static constexpr int64_t LARGEST_GAP = 4 * TVI_KIB;

/// A block of this size is still in the cache when it is used.
static constexpr int64_t COMFORTABLE_BLOCK = 2 * TVI_MIB;

/// Unbroken runs of this length make the cost of starting one negligible.
static constexpr double LONG_RUN_IN_MEMORY = 1 * TVI_KIB;
static constexpr double LONG_READ = 64 * TVI_KIB;
static constexpr double LONG_WRITE = 1 * TVI_MIB;

/// Scores of cuts, beside 1 for one that loses nothing. Decoding a piece twice is as bad as runs of
/// LARGEST_GAP; and better than that are any runs for a storage whose costs are unknown.
static constexpr double DECODED_TWICE = 1.0 / 16;
static constexpr double COST_UNKNOWN = 1.0 / 8;
static constexpr double FORBIDDEN = -1;

/// A block that only the encoding side can share among threads has this many pieces for each.
static constexpr double PIECES_PER_THREAD = 8;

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

/// Cuts until the request holds no element that the side does not touch; or, for reading, until
/// the gaps that are left cost less than more calls would.
static tvi_cut cut_at_gaps(const tvi_side *side, const tv_extents *shape,
                           const tvi_request *request, bool write)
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

/// One side of a piece, and the grid along which it likes to be cut.
typedef struct party {
    const tvi_side *side;
    const tv_extents *shape;
    const tvi_foreign *foreign; ///< NULL for any other storage
    const tv_extents *grid;     ///< NULL for none
    bool write;
    bool whole; ///< it takes one cell of the grid at a time
} party;

/// Without a copier, groups are ignored.
static party party_of(const tvi_transfer *piece, bool write, const tvi_copier *copier)
{
    party p = {write ? &piece->dst : &piece->src, &piece->shape, .write = write};
    if (!tvi_is_foreign(p.side->storage))
        return p;
    p.foreign = tvi_as_foreign(p.side->storage);
    bool by_groups = copier && tvi_needs_group(p.foreign, write, copier);
    p.grid = by_groups ? &p.foreign->group : p.foreign->chunked ? &p.foreign->piece : NULL;
    p.whole = by_groups || p.foreign->encoded;
    return p;
}

/// The cut along `axis` at the edge between cells that is nearest its middle, if it crosses one.
static tvi_cut cut_between_cells(const party *p, int axis)
{
    const tvi_side *side = p->side;
    if (!p->grid || side->axis[axis] < 0)
        return NO_CUT;
    int64_t cell = p->grid->v[side->axis[axis]];
    tvi_reach reach = tvi_side_reach(side, p->shape, side->axis[axis]);
    int64_t first = reach.low / cell, last = reach.high / cell;
    if (first == last || reach.coarsest != axis)
        return NO_CUT;
    int64_t edge = (first + last + 1) / 2 * cell;
    int64_t fit = side->step[axis] > 0 ? tvi_side_fit(side, p->shape, &reach, 0, edge)
                                       : tvi_side_fit(side, p->shape, &reach, edge, reach.high + 1);
    return (tvi_cut){axis, tvi_max(fit, 1)};
}

static bool is_between_cells(const party *p, tvi_cut cut)
{
    int along = p->side->axis[cut.axis];
    if (along < 0)
        return true;
    int64_t step = p->side->step[cut.axis], after = p->side->origin[along] + cut.size * step;
    return (after - step) / p->grid->v[along] != after / p->grid->v[along];
}

static tvi_cut cut_to_cell(const party *p)
{
    for (int axis = 0; axis < p->shape->rank; axis++) {
        tvi_cut cut = cut_between_cells(p, axis);
        if (cut.axis >= 0)
            return cut;
    }
    return NO_CUT;
}

tvi_cut tvi_cut_at_parts(const tvi_transfer *piece, bool write, const tvi_copier *copier)
{
    party p = party_of(piece, write, copier);
    return cut_to_cell(&p);
}

bool tvi_spans_parts(const tvi_transfer *piece, const tvi_copier *copier)
{
    party dst = party_of(piece, true, copier);
    return dst.whole && cut_to_cell(&dst).axis >= 0;
}

bool tvi_is_one_loan(const tvi_transfer *piece)
{
    party src = party_of(piece, false, NULL);
    return src.whole && src.foreign->ops.lend && cut_to_cell(&src).axis < 0;
}

/// Near the middle of `axis`, on an edge of both grids if one is at hand.
static tvi_cut place_cut(const party *src, const party *dst, int axis)
{
    tvi_cut for_src = cut_between_cells(src, axis), for_dst = cut_between_cells(dst, axis);
    if (for_src.axis >= 0 && (for_dst.axis < 0 || is_between_cells(dst, for_src)))
        return for_src;
    return for_dst.axis >= 0 ? for_dst : (tvi_cut){axis, src->shape->v[axis] / 2};
}

/// How well a side takes a cut: 1 or more if it loses nothing.
static double score(const party *p, tvi_cut cut)
{
    const tvi_side *side = p->side;
    int along = side->axis[cut.axis];
    if (along < 0)
        return 1; // the same elements are fetched again, but they are few beside the other side's
    if (p->write && p->foreign && p->foreign->in_order)
        for (int i = 0; i < p->shape->rank; i++)
            if (side->axis[i] >= 0 && side->axis[i] < along)
                return FORBIDDEN;
    int64_t step = tvi_abs(side->step[cut.axis]);
    if (p->grid && p->write)
        return cut_between_cells(p, cut.axis).axis >= 0 ? 1 : p->whole ? FORBIDDEN : 0;
    if (p->grid) {
        double cells = (double)(step * p->shape->v[cut.axis]) / (double)p->grid->v[along];
        return is_between_cells(p, cut) ? 1 : DECODED_TWICE * (cells > 1 ? cells : 1);
    }
    // A composite is taken to be laid out as its shape suggests.
    double run = (double)(step * tvi_abs(side->storage->layout.strides[along]) * cut.size) / 8;
    if (run == 0)
        return 1;
    return run / (!side->storage->has_foreign ? LONG_RUN_IN_MEMORY
                  : p->write                  ? LONG_WRITE
                                              : LONG_READ);
}

static double joint_score(const party *src, const party *dst, tvi_cut cut)
{
    double for_src = score(src, cut), for_dst = score(dst, cut);
    if (src->whole && dst->foreign && !dst->foreign->parallel && for_dst > 0 &&
        for_dst < COST_UNKNOWN)
        for_dst = COST_UNKNOWN;
    return for_src < for_dst ? for_src : for_dst;
}

static double comfortable_size(const party *src, const party *dst, const tvi_copier *copier)
{
    // The grids within a composite are unknown, and large blocks cut the fewest of their cells.
    if (!src->foreign && src->side->storage->has_encoded)
        return (double)copier->budget;
    if (copier->control.alone || !dst->foreign ||
        (src->foreign && src->foreign->parallel && dst->foreign->parallel))
        return (double)COMFORTABLE_BLOCK;
    double shared = PIECES_PER_THREAD * tv_threads() *
                    (tvi_encoded_bytes(src->side->storage) + tvi_encoded_bytes(dst->side->storage));
    return shared > (double)COMFORTABLE_BLOCK ? shared : (double)COMFORTABLE_BLOCK;
}

/// Cuts until the request fits the budget, and further while that costs no speed.
static tvi_cut cut_to_size(const tvi_transfer *piece, const party *asked, int64_t bytes,
                           const tvi_copier *copier)
{
    party src = party_of(piece, false, NULL), dst = party_of(piece, true, copier);
    bool fits = bytes <= copier->budget / 2;
    if (fits && (double)bytes <= comfortable_size(&src, &dst, copier))
        return NO_CUT;
    // Of the cuts that lose nothing, the one along the storage's outermost axis keeps its order.
    tvi_cut best = NO_CUT;
    double best_score = FORBIDDEN;
    for (int axis = 0; axis < piece->shape.rank; axis++) {
        int along = asked->side->axis[axis];
        if (along < 0)
            continue;
        tvi_cut cut = place_cut(&src, &dst, axis);
        double lower = joint_score(&src, &dst, cut);
        lower = lower >= 1 ? 1 + TV_MAX_RANK - along : lower;
        if (lower > best_score) {
            best = cut;
            best_score = lower;
        }
    }
    return best_score >= 1 || !fits ? best : NO_CUT;
}

tvi_cut tvi_cut_to_block(const tvi_transfer *piece, bool write, const tvi_copier *copier,
                         tvi_request *request)
{
    party p = party_of(piece, write, copier);
    const tvi_foreign *foreign = tvi_as_foreign(p.side->storage);
    const tv_storage_ops *ops = &foreign->ops;
    tvi_request_for(request, p.side, p.shape,
                    write ? ops->write_steps != NULL : ops->read_steps != NULL);
    // Other storage than memory may need larger blocks than this one takes.
    if (p.whole) {
        tvi_cut cut = cut_to_cell(&p);
        if (cut.axis >= 0 && write && piece->src.storage->has_foreign) {
            int64_t count = tv_extents_count(p.shape);
            return cut_to_size(piece, &p, tvi_bytes_for(p.side->storage->layout.dtype, count),
                               copier);
        }
        if (cut.axis >= 0 || tvi_needs_group(foreign, write, copier)) {
            tvi_request_for(request, p.side, p.shape, false);
            return cut;
        }
    }
    tvi_cut cut = cut_at_gaps(p.side, p.shape, request, write);
    return cut.axis >= 0 || p.whole ? cut : cut_to_size(piece, &p, request->bytes, copier);
}

tvi_cut tvi_next_cut(const tvi_transfer *piece, const tvi_copier *copier)
{
    bool write = !tvi_is_memory(piece->dst.storage);
    if (write ? tvi_is_one_loan(piece) : tvi_as_foreign(piece->src.storage)->ops.lend != NULL)
        return tvi_cut_at_parts(piece, false, copier);
    tvi_request request;
    return tvi_cut_to_block(piece, write, copier, &request);
}

static void keep_larger_half(tvi_transfer *piece, tvi_cut cut)
{
    int64_t rest = piece->shape.v[cut.axis] - cut.size;
    tvi_transfer_narrow(piece, cut.axis, cut.size > rest ? 0 : cut.size, tvi_max(cut.size, rest));
}

void tvi_narrow_to_typical_block(tvi_transfer *piece, const tvi_copier *copier)
{
    for (tvi_cut cut; (cut = tvi_next_cut(piece, copier)).axis >= 0;)
        keep_larger_half(piece, cut);
}

tv_extents tvi_block_for_side(const tvi_transfer *piece, bool write, int64_t limit)
{
    tvi_transfer block = *piece;
    party p = party_of(&block, write, NULL);
    while (tvi_bytes_for(piece->dst.storage->layout.dtype, tv_extents_count(p.shape)) > limit) {
        tvi_cut best = NO_CUT;
        double best_score = p.whole ? 1 : 0;
        for (int axis = 0; axis < p.shape->rank; axis++) {
            tvi_cut cut = place_cut(&p, &p, axis);
            double value = cut.size > 0 ? score(&p, cut) : FORBIDDEN;
            // Of the cuts that lose nothing, that of the longest axis leaves the roundest block.
            value = value >= 1 ? (double)p.shape->v[axis] : value;
            if (value > best_score) {
                best = cut;
                best_score = value;
            }
        }
        if (best.axis < 0)
            break;
        keep_larger_half(&block, best);
    }
    return block.shape;
}

double tvi_encoded_bytes(const tvi_storage *storage)
{
    if (!tvi_is_foreign(storage) || !tvi_as_foreign(storage)->encoded)
        return 0;
    const tv_extents *piece = &tvi_as_foreign(storage)->piece;
    double bytes = tvi_types[storage->layout.dtype].bits / 8.0;
    for (int i = 0; i < piece->rank; i++)
        bytes *= (double)piece->v[i];
    return bytes;
}

double tvi_overhead(const tvi_side *side, const tv_extents *shape)
{
    const tvi_foreign *foreign = tvi_as_foreign(side->storage);
    const tvi_layout *layout = &side->storage->layout;
    double decoded = 1, run = tvi_types[layout->dtype].bits / 8.0;
    bool unbroken = true;
    for (int i = layout->shape.rank - 1; i >= 0; i--) {
        tvi_reach reach = tvi_side_reach(side, shape, i);
        int64_t cell = foreign->piece.v[i], cells = reach.high / cell - reach.low / cell + 1;
        decoded *= (double)tvi_min(cells, reach.count) * (double)cell / (double)reach.count;
        run *= unbroken ? (double)reach.count : 1;
        unbroken &= reach.high - reach.low + 1 == layout->shape.v[i];
    }
    return foreign->encoded ? decoded : foreign->parallel ? 1 + (double)LARGEST_GAP / run : 1;
}
