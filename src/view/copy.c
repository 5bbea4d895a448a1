// tv_copy: checks the two views, takes precautions where pieces could get in each other's way, and
// hands the transfer to the copier.
#include "view/copy.h"

#include "base/error.h"
#include "view/hazards.h"
#include "view/overflow.h"
#include "view/spill.h"

tv_status tvi_check_copy(const tv_view *dst, const tv_view *src, const tv_copy_options *options,
                         tvi_step *step)
{
    TV_TRY(tvi_require(dst, TV_CAN_WRITE, "the destination"));
    TV_TRY(tvi_require(src, TV_CAN_READ, "the source"));
    return tvi_step_init(step, tv_type(src), tv_type(dst),
                         options ? options->rounding : TV_ROUND_DEFAULT,
                         options ? options->overflow : TV_OVERFLOW_DEFAULT);
}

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
    tvi_step step;
    tvi_copier copier;
    TV_TRY(tvi_check_copy(dst, src, options, &step));
    tvi_copier_init(&copier, options);
    tv_status status = copy_pieces(&copier, dst, src, &step);
    if (status != TV_OK)
        status = tvi_explain_overflow(status, &copier, src, &step);
    tvi_copier_end(&copier);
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
