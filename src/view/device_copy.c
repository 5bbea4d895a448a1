// A piece within one device is offered to it as a plan. Any other crosses in blocks of host memory,
// where the CPU engine does the value steps. A block that is not one run of bytes on the device is
// gathered or scattered there, by a plan without steps.
#include "view/device_copy.h"

#include "base/error.h"
#include "view/device_plan.h"
#include "view/formula.h"
#include "view/memory.h"

/// Large enough for a bus to reach its speed, and small enough to be converted in the cache.
static constexpr int64_t BLOCK = 4 * TVI_MIB;

/// Reading this much in vain costs less than a kernel that would leave it out.
static constexpr int64_t SMALL_SPAN = 64 * TVI_KIB;

static void leave_out_repeats(tvi_transfer *transfer)
{
    for (int i = 0; i < transfer->shape.rank; i++)
        if (transfer->dst.axis[i] < 0)
            tvi_transfer_narrow(transfer, i, 0, 1);
}

/// Copies all of one leaf to another of its shape. Axes along which both repeat are left out.
static tv_status copy_leaf(const tvi_storage *dst, const tvi_storage *src, tvi_copier *copier)
{
    tvi_chain chain = {.next = NULL};
    tvi_transfer transfer = {.shape = dst->layout.shape, .chain = &chain};
    TV_TRY(tvi_step_init(&chain.step, src->layout.dtype, dst->layout.dtype, TV_ROUND_DEFAULT,
                         TV_OVERFLOW_DEFAULT));
    tvi_side_over(&transfer.dst, dst);
    tvi_side_over(&transfer.src, src);
    leave_out_repeats(&transfer);
    return tvi_walk(&transfer, &copier->visitor);
}

/// The bytes of a layout's elements, without those that it repeats.
static int64_t distinct_bytes(const tvi_layout *layout)
{
    tvi_layout packed;
    tvi_layout_packed_like(&packed, layout);
    return tvi_layout_span(&packed).end;
}

/// True if the elements fill whole bytes, with no gaps.
static bool is_one_run(const tvi_layout *layout)
{
    tvi_layout packed;
    tvi_layout_packed_like(&packed, layout);
    return tvi_same_strides(&packed, layout) && (layout->offset - packed.offset) % 8 == 0 &&
           tvi_layout_count(layout) * tvi_types[layout->dtype].bits % 8 == 0;
}

/// If the host's side of a piece has the very bytes of `run`, returns their address.
static uint8_t *same_run_in_memory(const tvi_transfer *piece, bool write, const tvi_layout *run,
                                   const tvi_copier *copier)
{
    const tvi_side *side = write ? &piece->dst : &piece->src;
    if (!tvi_is_memory(side->storage) || tvi_chain_converts(piece->chain))
        return NULL;
    tvi_layout host;
    tvi_side_lower(side, &piece->shape, &host);
    if (host.dtype != run->dtype || host.swapped != run->swapped || !tvi_same_strides(&host, run) ||
        !is_one_run(run) || !is_one_run(&host))
        return NULL;
    return tvi_buffer_of(side->storage, write, copier) + tvi_layout_span(&host).begin;
}

/// Unless the device's side fits a block, moves half of the piece to `first`, and returns true.
static bool cut_to_block(tvi_transfer *piece, const tvi_layout *on_device, const tvi_copier *copier,
                         tvi_transfer *first)
{
    int axis = tvi_coarsest_axis(on_device);
    if (axis < 0 || distinct_bytes(on_device) <= tvi_min(BLOCK, copier->budget / 4))
        return false;
    tvi_transfer_cut(piece, axis, piece->shape.v[axis] / 2, first);
    return true;
}

static tv_status read_span(const tvi_allocation *from, tvi_span span, void *bytes,
                           const tvi_copier *copier)
{
    return TVI_ASK(from->device, read, copier->queue, &from->buffer, (size_t)span.begin, bytes,
                   (size_t)(span.end - span.begin));
}

/// Fills `block`, a storage of memory, with the elements of `there`, and sets its layout.
static tv_status fetch(tvi_storage *block, const tvi_storage *there, tvi_copier *copier)
{
    tvi_span span = tvi_layout_span(&there->layout);
    int64_t bytes = distinct_bytes(&there->layout);
    if (span.end - span.begin <= tvi_max(2 * bytes, tvi_min(SMALL_SPAN, copier->budget / 2))) {
        block->layout = there->layout;
        block->layout.offset -= 8 * span.begin;
        block->buffer = tvi_staging_buffer(copier, false, span.end - span.begin);
        return block->buffer ? read_span(there->allocation, span, block->buffer, copier)
                             : tvi_failed();
    }
    tvi_storage gathered;
    tvi_allocation *room =
        tvi_allocation_new(there->device, (tv_buffer_request){.size = (size_t)bytes});
    if (!room)
        return tvi_failed();
    tvi_device_borrow(&gathered, room);
    tvi_layout_packed_like(&gathered.layout, &there->layout);
    tv_status status = copy_leaf(&gathered, there, copier);
    if (status == TV_OK)
        status = fetch(block, &gathered, copier);
    tvi_allocation_release(room);
    return status;
}

static tv_status download(tvi_transfer *piece, tvi_copier *copier)
{
    tvi_storage there, block;
    tvi_transfer first;
    tvi_device_borrow(&there, piece->src.storage->allocation);
    tvi_side_lower(&piece->src, &piece->shape, &there.layout);
    if (cut_to_block(piece, &there.layout, copier, &first)) {
        TV_TRY(download(&first, copier));
        return download(piece, copier);
    }
    TV_TRY(tvi_poll(&copier->control));
    uint8_t *direct = same_run_in_memory(piece, true, &there.layout, copier);
    if (direct)
        return read_span(there.allocation, tvi_layout_span(&there.layout), direct, copier);
    tvi_memory_borrow(&block, NULL);
    TV_TRY(fetch(&block, &there, copier));
    tvi_side_over(&piece->src, &block);
    return tvi_copy_in_memory(piece, copier);
}

/// The part of the destination that differs: a value that is broadcast crosses only once.
static void find_distinct(const tvi_transfer *piece, tvi_layout *layout)
{
    tvi_side_lower(&piece->dst, &piece->shape, layout);
    for (int i = 0; tvi_is_memory(piece->src.storage) && i < piece->shape.rank; i++)
        if (piece->src.axis[i] < 0 && (piece->index.bits == 0 || piece->index.strides[i] == 0))
            layout->strides[i] = 0;
}

static tv_status scatter(const tvi_storage *there, const tvi_storage *block, tvi_copier *copier)
{
    tv_buffer_request request = {.size = (size_t)tvi_layout_span(&block->layout).end,
                                 .contents = block->buffer};
    tvi_allocation *room = tvi_allocation_new(there->device, request);
    if (!room)
        return tvi_failed();
    tvi_storage staged;
    tvi_device_borrow(&staged, room);
    staged.layout = block->layout;
    tv_status status = copy_leaf(there, &staged, copier);
    tvi_allocation_release(room);
    return status;
}

static tv_status write_run(const tvi_storage *there, const void *bytes, const tvi_copier *copier)
{
    tvi_span span = tvi_layout_span(&there->layout);
    return TVI_ASK(there->device, write, copier->queue, &there->allocation->buffer,
                   (size_t)span.begin, bytes, (size_t)(span.end - span.begin));
}

static tv_status upload(tvi_transfer *piece, tvi_copier *copier)
{
    tvi_storage there, block;
    tvi_layout distinct;
    tvi_transfer first;
    find_distinct(piece, &distinct);
    if (cut_to_block(piece, &distinct, copier, &first)) {
        TV_TRY(upload(&first, copier));
        // Otherwise the staged blocks of a large copy would pile up on the device.
        TV_TRY(tvi_copier_wait(copier));
        return upload(piece, copier);
    }
    TV_TRY(tvi_poll(&copier->control));
    tvi_device_borrow(&there, piece->dst.storage->allocation);
    tvi_side_lower(&piece->dst, &piece->shape, &there.layout);
    const uint8_t *direct = same_run_in_memory(piece, false, &there.layout, copier);
    // Writing waits for the queue, which the margins of a pad must not make a copy do.
    const bool may_wait = !piece->src.storage->constant;
    if (direct && may_wait)
        return write_run(&there, direct, copier);

    tvi_memory_borrow(&block, tvi_staging_buffer(copier, true, distinct_bytes(&distinct)));
    if (!block.buffer)
        return tvi_failed();
    tvi_layout_packed_like(&block.layout, &distinct);
    tvi_side_over(&piece->dst, &block);
    leave_out_repeats(piece);
    TV_TRY(tvi_copy_into_memory(piece, copier));
    if (may_wait && is_one_run(&there.layout) && tvi_same_strides(&block.layout, &there.layout))
        return write_run(&there, block.buffer, copier);
    return scatter(&there, &block, copier);
}

static tv_status cross_from_host(tvi_transfer *piece, const char *why, tvi_copier *copier)
{
    if (!copier->story)
        return upload(piece, copier);
    tvi_start_story(piece, copier);
    fprintf(copier->story, why ? "through the host: %s\n" : "from the host\n", why);
    return TV_OK;
}

tv_status tvi_copy_with_device(tvi_transfer *piece, tvi_copier *copier)
{
    const tvi_storage *dst = piece->dst.storage, *src = piece->src.storage;
    if (tvi_is_memory(dst))
        return download(piece, copier);
    // A composite on the host is put together there, and crosses in few blocks.
    if (!src->device)
        return cross_from_host(piece, NULL, copier);
    if (src->class->resolve)
        return src->class->resolve(piece, &piece->src, &copier->visitor);
    if (src->device != dst->device || src->several_devices)
        return cross_from_host(piece, "the source is on another device", copier);

    TV_TRY(tvi_poll(&copier->control));
    tvi_transfer offered = *piece;
    tv_status status = src->class->recipe ? tvi_compute_on_device(&offered, copier)
                                          : tvi_offer_piece(&offered, copier);
    return status == TV_ERR_UNSUPPORTED ? cross_from_host(piece, tv_last_error(), copier) : status;
}

tv_status tvi_copier_wait(tvi_copier *copier)
{
    tv_device *device = copier->busy;
    copier->busy = NULL;
    return device && !copier->queue ? device->ops->finish(device->state) : TV_OK;
}

static void borrow_leaf(tvi_storage *leaf, const tvi_storage *owner, const tvi_layout *layout)
{
    if (owner->allocation)
        tvi_device_borrow(leaf, owner->allocation);
    else
        tvi_memory_borrow(leaf, owner->buffer);
    leaf->layout = *layout;
}

tv_status tvi_copy_layouts(const tvi_storage *dst, const tvi_layout *to, const tvi_storage *src,
                           const tvi_layout *from, void *queue)
{
    if (tvi_layout_count(to) == 0)
        return TV_OK;
    tvi_storage target, source;
    borrow_leaf(&target, dst, to);
    borrow_leaf(&source, src, from);
    tvi_copier copier;
    tvi_copier_init(&copier, NULL);
    copier.queue = queue;
    tv_status status = copy_leaf(&target, &source, &copier);
    if (status == TV_OK)
        status = tvi_copier_wait(&copier);
    tvi_copier_end(&copier);
    return status;
}
