// Moves pieces between leaves. Memory goes to the CPU engine. Any other storage is reached a block
// at a time: by a loan, straight to or from the other side's memory, or through a staging buffer.
#include "view/copier.h"

#include "base/error.h"
#include "view/blocks.h"
#include "view/crew.h"
#include "view/device_copy.h"
#include "view/larder.h"
#include "view/memory.h"
#include "view/portions.h"
#include "view/relay.h"
#include "view/reshape.h"
#include "view/slabs.h"
#include "view/strips.h"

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
    if (copier->larder && source->has_encoded)
        return tvi_copy_by_portions(transfer, copier);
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
    TV_TRY(tvi_copy_blocks(&first, copier));
    return tvi_copy_blocks(piece, copier);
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

uint8_t *tvi_staging_buffer(tvi_copier *copier, int which, int64_t size)
{
    if (copier->staging[which].size < size) {
        tvi_buffer_free(copier->staging[which].bytes);
        copier->staging[which].bytes = tvi_buffer_new((size_t)size, TVI_CACHE_LINE, false);
        copier->staging[which].size = copier->staging[which].bytes ? size : 0;
    }
    return copier->staging[which].bytes;
}

/// Copies a piece whose destination (with `write`) or source is not memory.
static tv_status copy_by_blocks(tvi_transfer *piece, bool write, tvi_copier *copier)
{
    tvi_side *side = write ? &piece->dst : &piece->src;
    const tvi_foreign *foreign = tvi_as_foreign(side->storage);
    tvi_request request;
    tvi_cut cut = tvi_cut_to_block(piece, write, copier, &request);
    if (cut.axis >= 0)
        return copy_halves(piece, cut, copier);
    if (write && tvi_spans_parts(piece, copier))
        return tvi_relay_in_memory(piece, copier);
    if (tvi_needs_group(foreign, write, copier))
        return tvi_foreign_in_group(foreign, write, &request.region, tvi_share_blocks, piece,
                                    copier);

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
    return tvi_share_blocks(b->piece, b->copier);
}

static tv_status copy_by_loans(tvi_transfer *piece, tvi_copier *copier)
{
    tvi_cut cut = tvi_cut_at_parts(piece, false, copier);
    if (cut.axis >= 0)
        return copy_halves(piece, cut, copier);
    borrower b = {.piece = piece, .copier = copier};
    bool lent;
    tvi_request_for(&b.request, &piece->src, &piece->shape, false);
    const tvi_foreign *foreign = tvi_as_foreign(piece->src.storage);
    if (tvi_needs_group(foreign, false, copier))
        return tvi_foreign_in_group(foreign, false, &b.request.region, tvi_share_blocks, piece,
                                    copier);
    TV_TRY(tvi_foreign_borrow(foreign, &b.request.region, &lent, use_loan, &b, copier));
    if (!lent && tvi_is_on_device(piece->dst.storage))
        return tvi_copy_with_device(piece, copier);
    return lent ? TV_OK : copy_by_blocks(piece, !tvi_is_memory(piece->dst.storage), copier);
}

static tv_status read_into_memory(tvi_transfer *piece, tvi_copier *copier)
{
    const tvi_foreign *foreign = tvi_as_foreign(piece->src.storage);
    if (copier->larder && tvi_is_worth_keeping(piece->src.storage)) {
        // A group is opened only for pieces that are not at hand.
        bool at_hand = tvi_starts_in_larder(piece, copier), done = false;
        tvi_cut cut = tvi_cut_at_parts(piece, false, at_hand ? NULL : copier);
        if (cut.axis >= 0)
            return copy_halves(piece, cut, copier);
        if (at_hand || !tvi_needs_group(foreign, false, copier))
            TV_TRY(tvi_copy_from_larder(piece, copier, &done));
        if (done)
            return TV_OK;
    }
    return foreign->ops.lend ? copy_by_loans(piece, copier) : copy_by_blocks(piece, false, copier);
}

tv_status tvi_copy_blocks(tvi_transfer *piece, tvi_copier *copier)
{
    const tvi_storage *dst = piece->dst.storage;
    if (tvi_is_on_device(dst) && !copier->story && tvi_lends_decoded(piece->src.storage))
        return copy_by_loans(piece, copier);
    if (tvi_is_on_device(dst) || (tvi_is_memory(dst) && tvi_is_on_device(piece->src.storage)))
        return tvi_copy_with_device(piece, copier);
    if (tvi_is_foreign(dst))
        return tvi_is_one_loan(piece) ? copy_by_loans(piece, copier)
                                      : copy_by_blocks(piece, true, copier);
    if (tvi_is_memory(piece->src.storage))
        return tvi_copy_in_memory(piece, copier);
    if (piece->src.storage->class->recipe)
        return tvi_copy_by_strips(piece, copier);
    return read_into_memory(piece, copier);
}

static tv_status visit(tvi_transfer *piece, tvi_visitor *self)
{
    tvi_copier *copier = (tvi_copier *)self;
    if (!piece->dst.storage->has_foreign && !piece->src.storage->has_foreign)
        return tvi_copy_blocks(piece, copier);
    return tvi_copy_or_relay(piece, copier);
}

void tvi_copier_init(tvi_copier *copier, const tv_copy_options *options)
{
    *copier =
        (tvi_copier){.visitor = {visit, .takes_composites = true}, .budget = TVI_DEFAULT_BUDGET};
    if (!options)
        return;
    copier->control.cancelled = options->cancelled;
    copier->control.context = options->context;
    copier->progress = options->progress;
    if (options->budget > 0)
        copier->budget = options->budget < INT64_MAX ? (int64_t)options->budget : INT64_MAX;
}

void tvi_copier_end(tvi_copier *copier)
{
    for (size_t side = 0; side < TVI_LENGTH(copier->staging); side++) {
        tvi_buffer_free(copier->staging[side].bytes);
        copier->staging[side].bytes = NULL;
        copier->staging[side].size = 0;
    }
}

static tv_status copy_whole(tvi_transfer *transfer, tvi_copier *copier)
{
    if (tvi_writes_fragments(transfer) && !transfer->src.storage->device && !copier->story)
        return tvi_relay_in_rows(transfer, copier);
    return tvi_is_memory(transfer->dst.storage) ? tvi_copy_into_memory(transfer, copier)
                                                : tvi_walk(transfer, &copier->visitor);
}

tv_status tvi_copier_run(tvi_copier *copier, const tv_view *dst, const tv_view *src,
                         const tvi_step *step)
{
    tvi_transfer transfer;
    tvi_chain chain = {*step, NULL};
    TV_TRY(tvi_transfer_init(&transfer, dst, src, &chain));
    if (tv_count(dst) == 0)
        return TV_OK;
    TV_TRY(tvi_copy_with_larder(&transfer, copier, copy_whole));
    return copier->busy ? tvi_copier_wait(copier) : TV_OK;
}
