// Cuts a piece into strips that stay in the cache. Each is computed straight into the destination
// if that lies right, and otherwise into scratch, from where an ordinary copy takes it.
#include "view/strips.h"

#include "base/error.h"
#include "base/float_mode.h"
#include "base/machine.h"
#include "cpu/scratch.h"
#include "cpu/tuning.h"
#include "view/blocks.h"
#include "view/computed.h"
#include "view/memory.h"

static_assert(TVI_WORKSHOP_BYTES + TVI_STRIP_BYTES <= TVI_STAGE_BYTES, "both lie on the stage");

/// The channels of a pixel are computed together.
static constexpr int64_t MOST_CHANNELS = 4;

/// The axis that is coarsest in the source, among those with more than `short_size` indices;
/// failing that, among all; or -1.
static int axis_to_cut(const tvi_transfer *piece, int64_t short_size)
{
    const tvi_computed *source = (const tvi_computed *)piece->src.storage;
    int best = -1;
    int64_t longest = 0;
    for (int i = 0; i < piece->shape.rank; i++) {
        int along = piece->src.axis[i];
        if (along < 0 || along == source->whole_axis ||
            source->storage.layout.shape.v[along] <= short_size)
            continue;
        int64_t stride = tvi_abs(piece->src.step[i]) * source->storage.layout.strides[along];
        if (stride > longest) {
            best = i;
            longest = stride;
        }
    }
    return best < 0 && short_size > 1 ? axis_to_cut(piece, 1) : best;
}

/// Gives the region that a piece needs, and returns how many of its elements the piece uses.
static int64_t request_for(const tvi_transfer *piece, tvi_request *request)
{
    const tvi_computed *source = (const tvi_computed *)piece->src.storage;
    int64_t used = 1;
    tvi_request_for(request, &piece->src, &piece->shape, false);
    for (int i = 0; i < piece->shape.rank; i++)
        used *= piece->src.axis[i] >= 0 ? piece->shape.v[i] : 1;
    if (source->whole_axis >= 0) {
        int64_t *size = &request->region.size.v[source->whole_axis];
        int64_t whole = source->storage.layout.shape.v[source->whole_axis];
        request->count = request->count / *size * whole;
        request->bytes = request->bytes / *size * whole;
        request->region.origin.v[source->whole_axis] = 0;
        *size = whole;
    }
    return used;
}

/// True, with `patch` set, if the destination can take the region as it is computed.
static bool find_patch(const tvi_transfer *piece, const tv_region *region, const tvi_copier *copier,
                       tvi_patch *patch)
{
    const tvi_computed *source = (const tvi_computed *)piece->src.storage;
    tvi_layout to, along;
    if (!tvi_is_memory(piece->dst.storage))
        return false;
    tvi_side_lower(&piece->dst, &piece->shape, &to);
    if (to.dtype != source->storage.layout.dtype || tvi_chain_converts(piece->chain))
        return false;
    tvi_layout_packed(&along, to.dtype, &region->size);
    along.swapped = to.swapped;
    along.offset = to.offset;
    for (int i = 0; i < piece->shape.rank; i++) {
        int axis = piece->src.axis[i];
        if (to.shape.v[i] == 1)
            continue;
        if (axis < 0 || to.shape.v[i] != region->size.v[axis])
            return false;
        along.strides[axis] = piece->src.step[i] * to.strides[i];
        along.offset += piece->src.step[i] < 0 ? (to.shape.v[i] - 1) * to.strides[i] : 0;
    }
    uint8_t *buffer = tvi_buffer_of(piece->dst.storage, true, copier);
    if (tvi_as_patch(buffer, &along, &source->arrangement, patch))
        return true;
    if (!source->packs_too)
        return false;
    tvi_arrangement packed = source->arrangement;
    tvi_move_in_order(packed.order, source->whole_axis, region->size.rank - 1);
    packed.dense++;
    return tvi_as_patch(buffer, &along, &packed, patch);
}

static tv_status compute(const tvi_computed *source, const tv_region *region, const tvi_patch *out,
                         tvi_workshop *workshop)
{
    uint32_t host_mode = tvi_enter_float_mode();
    tv_status status = source->storage.class->recipe->compute(source, region, out, workshop);
    tvi_leave_float_mode(host_mode);
    workshop->fresh = false;
    return status;
}

static tv_status copy_strips(tvi_transfer *piece, tvi_workshop *workshop)
{
    const tvi_computed *source = (const tvi_computed *)piece->src.storage;
    tvi_copier *copier = workshop->copier;
    tvi_request request;
    tvi_patch patch;
    bool direct;
    for (;;) {
        int64_t used = request_for(piece, &request);
        direct = used == request.count && !copier->control.beyond_cache &&
                 find_patch(piece, &request.region, copier, &patch);
        bool has_gaps = request.count > MOST_CHANNELS * used && request.bytes > TVI_CALL_BYTES;
        if (request.bytes <= (direct ? TVI_CHUNK_BYTES : TVI_STRIP_BYTES) && !has_gaps &&
            source->storage.class->recipe->room(source, &request.region) <= TVI_WORKSHOP_BYTES)
            break;
        int axis = axis_to_cut(piece, MOST_CHANNELS);
        tvi_transfer first;
        tvi_transfer_cut(piece, axis, piece->shape.v[axis] / 2, &first);
        TV_TRY(copy_strips(&first, workshop));
    }
    TV_TRY(tvi_count_work(&copier->control, TVI_COMPUTING_COST * request.bytes));

    if (direct)
        return compute(source, &request.region, &patch, workshop);
    tvi_storage strip;
    tvi_memory_borrow(&strip, workshop->room + TVI_WORKSHOP_BYTES);
    tvi_layout_ordered(&strip.layout, source->storage.layout.dtype, &request.region.size,
                       source->arrangement.order);
    tvi_as_patch(strip.buffer, &strip.layout, &source->arrangement, &patch);
    TV_TRY(compute(source, &request.region, &patch, workshop));
    tvi_enter_block(&piece->src, &piece->shape, &request, &strip);
    return tvi_walk(piece, &copier->visitor);
}

static tv_status work(tvi_transfer *piece, tvi_copier *copier)
{
    tvi_target target;
    TV_TRY(tvi_host_target(&target));
    tvi_scratch *scratch = tvi_scratch_enter(&copier->control);
    if (!scratch)
        return tvi_failed();
    tv_status status =
        copy_strips(piece, &(tvi_workshop){copier, target.kernels, scratch->stage, true});
    tvi_scratch_leave(scratch, &copier->control);
    return status;
}

tv_status tvi_copy_by_strips(tvi_transfer *piece, tvi_copier *copier)
{
    const tvi_storage *source = piece->src.storage;
    tvi_layout to;
    tvi_side_lower(&piece->dst, &piece->shape, &to);
    int64_t count = tvi_layout_count(&to), written = tvi_bytes_for(to.dtype, count);
    int64_t computed = tvi_bytes_for(source->layout.dtype, count);
    int64_t effort = written + TVI_COMPUTING_COST * tvi_min(computed, INT64_MAX / 64);
    int workers = source->has_foreign ? 1 : tvi_workers_for(effort, &copier->control);
    bool outer = copier->control.beyond_cache;
    copier->control.beyond_cache |= tvi_is_beyond_cache(written + computed, tvi_cache_size());
    tv_status status = tvi_copier_share(copier, piece, axis_to_cut(piece, 4 * (int64_t)workers),
                                        workers, effort, work);
    copier->control.beyond_cache = outer;
    return status;
}
