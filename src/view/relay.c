// From planes to pencils, every block of the destination touches every chunk of the source. A
// temporary file, in tiles that are the overlap of a good block for each side, suits both.
#include "view/relay.h"

#include "base/error.h"
#include "view/blocks.h"
#include "view/crew.h"
#include "view/memory.h"
#include "view/tile_file.h"

/// Writing and reading a temporary file costs about this many times the work on one side.
static constexpr double DETOUR_COST = 2;

/// The way to `middle`, with all conversions; and the way on.
static void split_way(const tvi_transfer *piece, const tvi_storage *middle, tvi_transfer legs[2])
{
    legs[0] = legs[1] = *piece;
    tvi_side_over(&legs[0].dst, middle);
    tvi_side_over(&legs[1].src, middle);
    legs[1].chain = NULL;
    legs[1].index.bits = 0;
}

/// Gives the axes from the coarsest to the finest on one side.
static void order_of(const tvi_side *side, const tv_extents *shape, int *order)
{
    tvi_layout layout;
    tvi_side_lower(side, shape, &layout);
    tvi_layout_order(&layout, order);
}

static tv_status relay_in_order(const tvi_transfer *block, const int *order, tvi_copier *copier,
                                tv_status (*pass_on)(tvi_transfer *, tvi_copier *))
{
    tv_dtype dtype = block->dst.storage->layout.dtype;
    tvi_storage middle;
    tvi_memory_borrow(
        &middle,
        tvi_staging_buffer(copier, 2, tvi_bytes_for(dtype, tv_extents_count(&block->shape))));
    if (!middle.buffer)
        return tvi_failed();
    tvi_layout_ordered(&middle.layout, dtype, &block->shape, order);
    tvi_transfer legs[2];
    split_way(block, &middle, legs);
    TV_TRY(tvi_copy_into_memory(&legs[0], copier));
    return pass_on(&legs[1], copier);
}

tv_status tvi_relay_in_memory(tvi_transfer *block, tvi_copier *copier)
{
    // In the order of the source, which can then be read straight into it.
    int order[TV_MAX_RANK];
    order_of(&block->src, &block->shape, order);
    return relay_in_order(block, order, copier, tvi_share_blocks);
}

static tv_status walk_on(tvi_transfer *transfer, tvi_copier *copier)
{
    return tvi_walk(transfer, &copier->visitor);
}

tv_status tvi_relay_in_rows(tvi_transfer *transfer, tvi_copier *copier)
{
    int order[TV_MAX_RANK] = {};
    order_of(&transfer->dst, &transfer->shape, order);
    int64_t count = tv_extents_count(&transfer->shape);
    if (count == 1 ||
        tvi_bytes_for(transfer->dst.storage->layout.dtype, count) <= copier->budget / 2)
        return relay_in_order(transfer, order, copier, walk_on);
    tvi_transfer first;
    tvi_transfer_cut(transfer, order[0], transfer->shape.v[order[0]] / 2, &first);
    TV_TRY(tvi_relay_in_rows(&first, copier));
    return tvi_relay_in_rows(transfer, copier);
}

typedef struct tally {
    tvi_visitor visitor;
    double work;
} tally;

static tv_status add_leaf(tvi_transfer *leaf, tvi_visitor *visitor)
{
    double each = tvi_is_foreign(leaf->src.storage) ? tvi_overhead(&leaf->src, &leaf->shape) : 1;
    ((tally *)visitor)->work += each * (double)tv_extents_count(&leaf->shape);
    return TV_OK;
}

/// As tvi_overhead(), for a source that may be a composite.
static double source_overhead(const tvi_transfer *piece)
{
    tvi_transfer walked = *piece;
    tally t = {.visitor.visit = add_leaf};
    return tvi_walk(&walked, &t.visitor) == TV_OK ? t.work / (double)tv_extents_count(&piece->shape)
                                                  : 1;
}

/// How many times over the blocks of a piece do the work that its two sides need at least.
static double repetition(const tvi_transfer *piece, const tvi_copier *copier)
{
    // Groups make no difference, and are taken to be open.
    tvi_copier model = *copier;
    model.groups[0] = model.groups[1] = &model;
    tvi_transfer block = *piece;
    tvi_narrow_to_typical_block(&block, copier);
    tvi_narrow_to_typical_block(&block, &model);
    return source_overhead(&block) / source_overhead(piece) +
           tvi_overhead(&block.dst, &block.shape) / tvi_overhead(&piece->dst, &piece->shape) - 1;
}

static tv_view *plan_file(const tvi_transfer *piece, const tvi_copier *copier)
{
    tv_dtype dtype = piece->dst.storage->layout.dtype;
    // A composite is taken to be laid out as its shape suggests.
    tv_extents common = tvi_is_foreign(piece->src.storage)
                            ? tvi_block_for_side(piece, false, copier->budget / 2)
                            : tvi_tile_within(dtype, &piece->shape, copier->budget / 4);
    tv_extents written = tvi_block_for_side(piece, true, copier->budget / 2);
    for (int i = 0; i < common.rank; i++)
        common.v[i] = tvi_min(common.v[i], written.v[i]);
    return tvi_tile_file(dtype, &piece->shape, &common);
}

tv_status tvi_copy_or_relay(tvi_transfer *piece, tvi_copier *copier)
{
    const tvi_storage *dst = piece->dst.storage, *src = piece->src.storage;
    bool may_conflict = tvi_is_foreign(dst) && src->has_foreign && !src->device &&
                        (dst->has_encoded || src->has_encoded);
    double direct = may_conflict ? repetition(piece, copier) : 1;
    if (direct <= 2 + DETOUR_COST)
        return tvi_share_blocks(piece, copier);

    TV_AUTO tv_view *file = plan_file(piece, copier);
    TV_TRY(tvi_require(file, 0, "the temporary file"));
    tvi_transfer legs[2];
    split_way(piece, file->storage, legs);
    if (direct <= repetition(&legs[0], copier) + repetition(&legs[1], copier) + DETOUR_COST)
        return tvi_share_blocks(piece, copier);
    copier->detours++;
    tv_status status = tvi_share_blocks(&legs[0], copier);
    tvi_copier_end(copier);
    if (status == TV_OK)
        status = tvi_share_blocks(&legs[1], copier);
    copier->detours--;
    return status;
}
