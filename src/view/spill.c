// The values wait in a temporary whose axes are those of the destination.
#include "view/spill.h"

#include "base/error.h"
#include "view/foreign.h"
#include "view/tile_file.h"

static constexpr int64_t LARGE_TILE = TVI_MIB;

static tv_status move_back(tvi_copier *copier, tv_view *dst, tv_view *src)
{
    return tvi_copier_run(copier, dst, src,
                          &(tvi_step){.from = tv_dtype_of(dst), .to = tv_dtype_of(dst)});
}

static tv_status set_aside(tvi_copier *copier, const tv_view *temporary, const tv_view *dst,
                           tv_view *src, const tvi_step *step)
{
    TV_TRY(tvi_require(temporary, 0, "the temporary"));
    tvi_draft draft;
    tvi_draft_copy(&draft, temporary);
    tvi_draft_label_like(&draft, dst);
    TV_AUTO tv_view *named = tvi_draft_finish(&draft);
    return named ? tvi_copier_run(copier, named, src, step) : tvi_failed();
}

tv_status tvi_copy_through_temporary(tvi_copier *copier, tv_view *dst, tv_view *src,
                                     const tvi_step *step)
{
    tv_extents shape = tv_shape(dst);
    bool in_memory =
        !dst->storage->has_foreign && !src->storage->has_foreign && !dst->storage->has_mapped;
    const tv_alloc_options place = {.device = dst->storage->device};
    bool on_disk =
        !in_memory && !place.device && tv_count(dst) * tvi_bytes_of(step->to) > copier->budget / 2;
    tv_extents tile;
    if (!tvi_encoded_piece_of(dst, &tile))
        tile = tvi_tile_within(step->to, &shape, tvi_min(LARGE_TILE, copier->budget / 4));
    TV_AUTO tv_view *temporary =
        on_disk ? tvi_tile_file(step->to, &shape, &tile) : tv_empty(step->to, &shape, &place);
    copier->detours += on_disk;
    tv_status status = set_aside(copier, temporary, dst, src, step);
    if (status == TV_OK)
        status = move_back(copier, dst, temporary);
    copier->detours -= on_disk;
    return status;
}
