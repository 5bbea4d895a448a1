// tv_copy: checks the two views, takes precautions where pieces could get in each other's way, and
// hands the transfer to the copier.
#include "base/error.h"
#include "view/axes.h"
#include "view/hazards.h"
#include "view/operands.h"
#include "view/overflow.h"
#include "view/spill.h"

#include <stdlib.h>

static tv_status copy_pieces(tvi_copier *copier, tv_view *dst, tv_view *src, const tvi_step *step)
{
    // The CPU engine sees to the hazards within one piece.
    const bool both_mapped = dst->storage->has_mapped && src->storage->has_mapped;
    if ((dst->storage->one_piece && src->storage->one_piece && !both_mapped) || tv_count(dst) == 0)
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

static tv_status copy(tvi_copier *copier, tv_view *dst, tv_view *src,
                      const tv_copy_options *options)
{
    if (!dst || !src)
        return tvi_null_view();
    TV_TRY(tvi_pin_both(dst, src));
    tvi_operands o;
    tv_status status = tvi_operands_init(&o, dst, src, options);
    if (status == TV_OK && (status = copy_pieces(copier, o.dst, o.src, &o.step)) != TV_OK)
        status = tvi_explain_overflow(status, copier, o.values, &o.step);
    tvi_copier_end(copier);
    tvi_operands_release(&o);
    tvi_unpin(dst);
    tvi_unpin(src);
    return status;
}

tv_status tv_copy(tv_view *dst, tv_view *src, const tv_copy_options *options)
{
    tvi_copier copier;
    tvi_copier_init(&copier, options);
    return copy(&copier, dst, src, options);
}

tv_status tv_copy_on(void *queue, tv_view *dst, tv_view *src, const tv_copy_options *options)
{
    const tv_device *to = tv_device_of(dst), *from = tv_device_of(src);
    if (dst && src &&
        (dst->storage->several_devices || src->storage->several_devices ||
         (to && from && to != from)))
        return TVI_FAIL(TV_ERR_ARGUMENT, "a copy on a queue cannot touch two devices or contexts; "
                                         "tv_copy() can, through the host");
    tvi_copier copier;
    tvi_copier_init(&copier, options);
    copier.queue = queue;
    return copy(&copier, dst, src, options);
}

char *tv_explain_copy(tv_view *dst, tv_view *src, const tv_copy_options *options, unsigned flags)
{
    TVI_TRY_NULL(tvi_require(dst, TV_CAN_MAP, "the destination"));
    char *text = NULL;
    size_t length;
    tvi_copier copier;
    tvi_copier_init(&copier, options);
    copier.story_flags = flags;
    copier.story = open_memstream(&text, &length);
    tv_status status = copier.story ? copy(&copier, dst, src, options) : TV_OK;
    if (copier.story && status == TV_OK && tv_count(dst) == 0)
        fprintf(copier.story, "// %s %s has no elements, so nothing is copied\n",
                tv_dtype_name(tv_dtype_of(dst)), tvi_quote_shape(dst).chars);
    const bool cut_short = !copier.story || ferror(copier.story);
    if ((copier.story && fclose(copier.story) != 0) || cut_short)
        status = TVI_FAIL(TV_ERR_MEMORY, "out of memory: cannot explain the copy");
    if (status == TV_OK)
        return text;
    free(text);
    return NULL;
}
