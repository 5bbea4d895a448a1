// tv_copy: checks the two views, takes precautions where pieces could get in each other's way, and
// hands the transfer to the copier.
#include "base/error.h"
#include "view/hazards.h"
#include "view/operands.h"
#include "view/overflow.h"
#include "view/spill.h"

static tv_status copy_pieces(tvi_copier *copier, tv_view *dst, tv_view *src, const tvi_step *step)
{
    // The CPU engine sees to the hazards within one piece.
    if ((dst->storage->one_piece && src->storage->one_piece) || tv_count(dst) == 0)
        return tvi_copier_run(copier, dst, src, step);

    tvi_transfer unused;
    tvi_hazards hazards;
    TV_TRY(
        tvi_transfer_init(&unused, dst, src, NULL)); // shapes that differ fail before any reading
    TV_TRY(tvi_find_hazards(dst, src, &hazards));
    if (hazards.overlap)
        return tvi_copy_through_temporary(copier, dst, src, step);
    if (hazards.lasting_damage && (hazards.can_fail || tvi_step_can_fail(step)))
        TV_TRY(tvi_dry_run(copier, src, step));
    return tvi_copier_run(copier, dst, src, step);
}

static tv_status copy_pinned(tv_view *dst, tv_view *src, const tv_copy_options *options)
{
    tvi_operands o;
    tvi_copier copier;
    tvi_copier_init(&copier, options);
    tv_status status = tvi_operands_init(&o, dst, src, options);
    if (status == TV_OK && (status = copy_pieces(&copier, o.dst, o.src, &o.step)) != TV_OK)
        status = tvi_explain_overflow(status, &copier, o.values, &o.step);
    tvi_copier_end(&copier);
    tvi_operands_release(&o);
    return status;
}

tv_status tv_copy(tv_view *dst, tv_view *src, const tv_copy_options *options)
{
    if (!dst || !src)
        return tvi_null_view();
    TV_TRY(tvi_pin_both(dst, src));
    tv_status status = copy_pinned(dst, src, options);
    tvi_unpin(dst);
    tvi_unpin(src);
    return status;
}
