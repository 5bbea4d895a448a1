// Moves pieces between leaves. Memory goes to the CPU engine. Any other storage is reached a block
// at a time: by a loan, straight to or from the other side's memory, or through a staging buffer.
#include "view/copier.h"

#include "base/error.h"
#include "view/blocks.h"
#include "view/device_copy.h"
#include "view/memory.h"
#include "view/slabs.h"
#include "view/strips.h"

static tv_status copy_piece(tvi_transfer *piece, tvi_copier *copier);

tv_status tvi_copy_in_memory(const tvi_transfer *piece, tvi_copier *copier)
{
    tvi_plan plan;
    tvi_transfer_plan(piece, &plan);
    return tvi_cpu_run_plan(&plan, tvi_buffer_of(piece->dst.storage, true, copier),
                            tvi_buffer_of(piece->src.storage, false, copier), &copier->control);
}

tv_status tvi_copy_into_memory(tvi_transfer *transfer, tvi_copier *copier)
{
    const tvi_storage *source = transfer->src.storage;
    if (source->one_piece || source->has_foreign || !source->class->resolve)
        return tvi_walk(transfer, &copier->visitor);
    return tvi_copy_by_slabs(transfer, copier);
}

typedef struct shared {
    const tvi_transfer *whole;
    const tvi_copier *copier;
    int axis;
    tv_status (*work)(tvi_transfer *, tvi_copier *);
} shared;

static tv_status work_on_part(void *context, int64_t first, int64_t end, tvi_control *control)
{
    const shared *s = context;
    tvi_transfer part = *s->whole;
    tvi_copier own = {.visitor = s->copier->visitor,
                      .control = *control,
                      .budget = s->copier->budget,
                      .moved = {s->copier->moved[0], s->copier->moved[1]}};
    tvi_transfer_narrow(&part, s->axis, first, end - first);
    tv_status status = s->work(&part, &own);
    *control = own.control;
    return status;
}

tv_status tvi_copier_share(tvi_copier *copier, tvi_transfer *transfer, int axis, int workers,
                           int64_t bytes, tv_status (*work)(tvi_transfer *, tvi_copier *))
{
    if (workers == 1 || axis < 0)
        return work(transfer, copier);
    return tvi_share_out(workers, transfer->shape.v[axis], bytes, work_on_part,
                         &(shared){transfer, copier, axis, work}, &copier->control);
}

static tv_status copy_halves(tvi_transfer *piece, tvi_cut cut, tvi_copier *copier)
{
    tvi_transfer first;
    tvi_transfer_cut(piece, cut.axis, cut.size, &first);
    TV_TRY(copy_piece(&first, copier));
    return copy_piece(piece, copier);
}

/// If the memory on the other side has exactly the bytes of the block, returns their address.
static uint8_t *memory_like_block(const tvi_transfer *piece, bool write, const tvi_request *request,
                                  const tvi_copier *copier)
{
    if (!tvi_is_memory(piece->src.storage))
        return NULL;
    tvi_plan plan;
    tvi_transfer_plan(piece, &plan);
    const tvi_axis *line = plan.nest.axes;
    int64_t bits = tvi_types[plan.dst_type].bits;
    if (tvi_plan_converts(&plan) || plan.dst_type != plan.src_type || plan.nest.rank != 1 ||
        (plan.nest.dst_offset | plan.nest.src_offset) % 8 != 0 || line->dst != bits ||
        line->src != bits || line->size * bits != 8 * request->bytes)
        return NULL;
    uint8_t *address =
        write ? tvi_buffer_of(piece->src.storage, false, copier) + plan.nest.src_offset / 8
              : tvi_buffer_of(piece->dst.storage, true, copier) + plan.nest.dst_offset / 8;
    return (uintptr_t)address % (uintptr_t)tvi_bytes_of(plan.dst_type) == 0 ? address : NULL;
}

uint8_t *tvi_staging_buffer(tvi_copier *copier, bool write, int64_t size)
{
    if (copier->staging[write].size < size) {
        tvi_buffer_free(copier->staging[write].bytes);
        copier->staging[write].bytes = tvi_buffer_new((size_t)size, TVI_CACHE_LINE, false);
        copier->staging[write].size = copier->staging[write].bytes ? size : 0;
    }
    return copier->staging[write].bytes;
}

/// Copies a piece whose destination (with `write`) or source is not memory.
static tv_status copy_by_blocks(tvi_transfer *piece, bool write, tvi_copier *copier)
{
    tvi_side *side = write ? &piece->dst : &piece->src;
    const tvi_foreign *foreign = tvi_as_foreign(side->storage);
    tvi_request request;
    tvi_request_for(&request, side, &piece->shape,
                    write ? foreign->ops.write_steps != NULL : foreign->ops.read_steps != NULL);
    tvi_cut cut = tvi_cut_at_gaps(side, &piece->shape, &request, write);
    if (cut.axis < 0)
        cut = tvi_cut_to_size(piece, side, &request, copier->budget / 2);
    if (cut.axis >= 0)
        return copy_halves(piece, cut, copier);

    tvi_storage block;
    tvi_memory_borrow(&block, NULL);
    tvi_layout_packed(&block.layout, side->storage->layout.dtype, &request.region.size);
    block.layout.swapped = side->storage->layout.swapped;
    tvi_enter_block(side, &piece->shape, &request, &block);
    uint8_t *direct = memory_like_block(piece, write, &request, copier);
    if (direct)
        return tvi_foreign_move(foreign, write, &request, direct, copier);

    if (!(block.buffer = tvi_staging_buffer(copier, write, request.bytes)))
        return tvi_failed();
    if (write)
        TV_TRY(tvi_copy_into_memory(piece, copier));
    TV_TRY(tvi_foreign_move(foreign, write, &request, block.buffer, copier));
    return write ? TV_OK : tvi_copy_in_memory(piece, copier);
}

typedef struct borrower {
    tvi_transfer *piece;
    tvi_request request;
    tvi_copier *copier;
} borrower;

static tv_status use_loan(const tvi_storage *loan, void *argument)
{
    borrower *b = argument;
    tvi_enter_block(&b->piece->src, &b->piece->shape, &b->request, loan);
    return tvi_copy_in_memory(b->piece, b->copier);
}

static tv_status copy_by_loans(tvi_transfer *piece, tvi_copier *copier)
{
    tvi_cut cut = tvi_cut_at_pieces(&piece->src, &piece->shape);
    if (cut.axis >= 0)
        return copy_halves(piece, cut, copier);
    borrower b = {.piece = piece, .copier = copier};
    bool lent;
    tvi_request_for(&b.request, &piece->src, &piece->shape, false);
    TV_TRY(tvi_foreign_borrow(tvi_as_foreign(piece->src.storage), &b.request.region, &lent,
                              use_loan, &b, copier));
    return lent ? TV_OK : copy_by_blocks(piece, false, copier);
}

static tv_status copy_piece(tvi_transfer *piece, tvi_copier *copier)
{
    const tvi_storage *dst = piece->dst.storage;
    if (tvi_is_on_device(dst) || (tvi_is_memory(dst) && tvi_is_on_device(piece->src.storage)))
        return tvi_copy_with_device(piece, copier);
    if (tvi_is_foreign(dst))
        return copy_by_blocks(piece, true, copier);
    if (tvi_is_memory(piece->src.storage))
        return tvi_copy_in_memory(piece, copier);
    if (piece->src.storage->class->recipe)
        return tvi_copy_by_strips(piece, copier);
    if (tvi_as_foreign(piece->src.storage)->ops.lend)
        return copy_by_loans(piece, copier);
    return copy_by_blocks(piece, false, copier);
}

static tv_status visit(tvi_transfer *piece, tvi_visitor *self)
{
    return copy_piece(piece, (tvi_copier *)self);
}

void tvi_copier_init(tvi_copier *copier, const tv_copy_options *options)
{
    *copier =
        (tvi_copier){.visitor = {visit, .takes_composites = true}, .budget = TVI_DEFAULT_BUDGET};
    if (!options)
        return;
    copier->control.cancelled = options->cancelled;
    copier->control.context = options->cancelled_context;
    if (options->budget > 0)
        copier->budget = options->budget < INT64_MAX ? (int64_t)options->budget : INT64_MAX;
}

void tvi_copier_end(tvi_copier *copier)
{
    for (int side = 0; side < 2; side++) {
        tvi_buffer_free(copier->staging[side].bytes);
        copier->staging[side].bytes = NULL;
        copier->staging[side].size = 0;
    }
}

tv_status tvi_copier_run(tvi_copier *copier, const tv_view *dst, const tv_view *src,
                         const tvi_step *step)
{
    tvi_transfer transfer;
    tvi_chain chain = {*step, NULL};
    TV_TRY(tvi_transfer_init(&transfer, dst, src, &chain));
    if (tv_count(dst) == 0)
        return TV_OK;
    TV_TRY(tvi_is_memory(dst->storage) ? tvi_copy_into_memory(&transfer, copier)
                                       : tvi_walk(&transfer, &copier->visitor));
    return copier->busy ? tvi_copier_wait(copier) : TV_OK;
}
