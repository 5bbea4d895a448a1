// The pieces of a composite may each be too small to share among threads, and may share rows. So
// each thread takes a slab of the destination, with whatever pieces fall into it, and weaves those
// that it can.
#include "view/slabs.h"

#include "base/error.h"
#include "base/machine.h"
#include "cpu/tuning.h"
#include "cpu/weave.h"

#include <tenview/runtime.h>

typedef struct census {
    tvi_visitor visitor;
    int64_t pieces;
} census;

static tv_status count_piece(tvi_transfer *piece, tvi_visitor *visitor)
{
    (void)piece;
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
    uint8_t *dst = piece->dst.storage->buffer, *src = tvi_source_buffer(piece, w->copier);
    bool converts = to.swapped != from.swapped;
    for (const tvi_chain *link = piece->chain; link; link = link->next)
        converts |= link->step.from != link->step.to;

    if (!converts && tvi_weave_add(&w->weave, dst, &to, src, &from))
        return TV_OK;
    bool may_start = !converts && w->weave.count > 0;
    TV_TRY(finish_weave(w));
    if (may_start && tvi_weave_add(&w->weave, dst, &to, src, &from))
        return TV_OK;
    return tvi_cpu_copy(dst, &to, src, &from, piece->chain, &w->copier->control);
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

typedef struct slabs {
    const tvi_transfer *whole;
    const tvi_copier *copier;
    int axis;
    int64_t first, end; ///< the indices of that axis in this round
    int64_t workers;
    atomic_flag failed;
    tvi_misfit misfit;
} slabs;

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

static tv_status copy_slab(void *context, size_t worker)
{
    slabs *s = context;
    int64_t each = tvi_ceil_div(s->end - s->first, s->workers),
            first = s->first + (int64_t)worker * each;
    if (first >= s->end)
        return TV_OK;
    tvi_copier copier = *s->copier;
    copier.control = (tvi_control){
        .alone = true, .worker = (int)worker, .beyond_cache = copier.control.beyond_cache};
    tvi_transfer slab = *s->whole;
    tvi_transfer_narrow(&slab, s->axis, first, tvi_min(each, s->end - first));
    tv_status status = copy_weaving(&slab, &copier);
    if (status == TV_ERR_OVERFLOW && !atomic_flag_test_and_set(&s->failed))
        s->misfit = copier.control.misfit;
    return status;
}

static tv_status copy_in_rounds(slabs *s, int64_t bytes, tvi_control *control)
{
    int64_t size = s->whole->shape.v[s->axis];
    int64_t round = s->workers * tvi_ceil_div(TVI_ROUND_BYTES, bytes / size);
    for (s->first = 0; s->first < size; s->first = s->end) {
        if (s->first > 0)
            TV_TRY(tvi_poll(control));
        s->end = tvi_min(s->first + round, size);
        tv_status status = tv_parallel_for((size_t)s->workers, copy_slab, s);
        control->misfit = s->misfit;
        TV_TRY(status);
    }
    return TV_OK;
}

tv_status tvi_copy_by_slabs(tvi_transfer *transfer, tvi_copier *copier)
{
    tvi_layout dst;
    tvi_side_lower(&transfer->dst, &transfer->shape, &dst);
    int64_t bytes = 2 * tvi_layout_count(&dst) * tvi_bytes_of(dst.dtype);
    int64_t workers =
        bytes < 2 * TVI_BYTES_PER_THREAD ? 1 : tvi_min(bytes / TVI_BYTES_PER_THREAD, tv_threads());
    census c = {.visitor.visit = count_piece};
    if (workers > 1) {
        tvi_transfer counted = *transfer;
        TV_TRY(tvi_walk(&counted, &c.visitor));
    }

    tv_status status;
    copier->control.beyond_cache = tvi_is_beyond_cache(bytes, tvi_cache_size());
    if (c.pieces > 1) {
        slabs s = {transfer, copier, axis_to_share(&dst, workers), .workers = workers,
                   .failed = ATOMIC_FLAG_INIT};
        status = copy_in_rounds(&s, bytes, &copier->control);
    } else if (c.pieces == 1) {
        status = tvi_walk(transfer, &copier->visitor);
    } else {
        status = copy_weaving(transfer, copier);
    }
    copier->control.beyond_cache = false;
    return status;
}
