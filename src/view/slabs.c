// The pieces of a composite may each be too small to share among threads, and may share rows. So
// each thread takes a slab of the destination, with whatever pieces fall into it, and weaves those
// that it can.
#include "view/slabs.h"

#include "base/error.h"
#include "base/machine.h"
#include "cpu/tuning.h"
#include "cpu/weave.h"

typedef struct census {
    tvi_visitor visitor;
    int64_t pieces, computed;
} census;

static tv_status count_piece(tvi_transfer *piece, tvi_visitor *visitor)
{
    ((census *)visitor)->computed += !tvi_is_memory(piece->src.storage);
    ((census *)visitor)->pieces++;
    return TV_OK;
}

typedef struct weaver {
    tvi_visitor visitor;
    tvi_copier *copier;
    tvi_weave weave;
} weaver;

static tv_status finish_weave(weaver *w)
{
    return w->weave.count > 0 ? tvi_weave_run(&w->weave, &w->copier->control) : TV_OK;
}

static tv_status weave_piece(tvi_transfer *piece, tvi_visitor *visitor)
{
    weaver *w = (weaver *)visitor;
    tvi_layout to, from;
    tvi_side_lower(&piece->dst, &piece->shape, &to);
    tvi_side_lower(&piece->src, &piece->shape, &from);
    uint8_t *dst = tvi_buffer_of(piece->dst.storage, true, w->copier);
    const uint8_t *src = tvi_buffer_of(piece->src.storage, false, w->copier);
    bool converts = !tvi_is_memory(piece->src.storage) || to.swapped != from.swapped ||
                    to.dtype != from.dtype || tvi_is_half_byte(to.dtype) ||
                    tvi_chain_converts(piece->chain);

    if (!converts && tvi_weave_add(&w->weave, dst, &to, src, &from))
        return TV_OK;
    bool may_start = !converts && w->weave.count > 0;
    TV_TRY(finish_weave(w));
    if (may_start && tvi_weave_add(&w->weave, dst, &to, src, &from))
        return TV_OK;
    return w->copier->visitor.visit(piece, &w->copier->visitor);
}

static tv_status copy_weaving(tvi_transfer *transfer, tvi_copier *copier)
{
    weaver w;
    w.visitor = (tvi_visitor){.visit = weave_piece};
    w.copier = copier;
    w.weave.count = 0;
    w.weave.beyond_cache = copier->control.beyond_cache;
    TV_TRY(tvi_walk(transfer, &w.visitor));
    return finish_weave(&w);
}

/// The outermost axis in the destination that shares out evenly enough; failing that, the longest.
static int axis_to_share(const tvi_layout *dst, int64_t workers)
{
    int outermost = -1, longest = 0;
    for (int i = 0; i < dst->shape.rank; i++) {
        int64_t size = dst->shape.v[i];
        if (size > dst->shape.v[longest])
            longest = i;
        if ((size % workers == 0 || size >= 8 * workers) &&
            (outermost < 0 || tvi_abs(dst->strides[i]) > tvi_abs(dst->strides[outermost])))
            outermost = i;
    }
    return outermost >= 0 ? outermost : longest;
}

tv_status tvi_copy_by_slabs(tvi_transfer *transfer, tvi_copier *copier)
{
    tvi_layout dst;
    tvi_side_lower(&transfer->dst, &transfer->shape, &dst);
    int64_t bytes = 2 * tvi_bytes_for(dst.dtype, tvi_layout_count(&dst));
    int workers = tvi_workers_for(bytes, &copier->control);
    census c = {.visitor.visit = count_piece};
    if (workers > 1) {
        tvi_transfer counted = *transfer;
        TV_TRY(tvi_walk(&counted, &c.visitor));
    }
    // Computed pieces cost much more than the margins around them, and share out their own strips.
    bool by_pieces = c.pieces == 1 || (c.computed > 0 && c.computed < 4 * (int64_t)workers);

    bool outer = copier->control.beyond_cache;
    copier->control.beyond_cache |= tvi_is_beyond_cache(bytes, tvi_cache_size());
    tv_status status = by_pieces ? tvi_walk(transfer, &copier->visitor)
                                 : tvi_copier_share(copier, transfer,
                                                    workers > 1 ? axis_to_share(&dst, workers) : -1,
                                                    workers, bytes, copy_weaving);
    copier->control.beyond_cache = outer;
    return status;
}
