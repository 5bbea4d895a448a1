// Kernels only say that some value did not fit. Bisection by dry runs then finds the first, on any
// storage and in any order of tiles, for about the cost of one more pass.
#include "view/overflow.h"

#include "base/error.h"

#include <tenview/geometry.h>

static tv_status drop(void *context, const tv_region *region, const void *buffer, size_t size)
{
    (void)context, (void)region, (void)buffer, (void)size;
    return TV_OK;
}

tv_status tvi_dry_run(tvi_copier *copier, tv_view *src, const tvi_step *step)
{
    static const tv_storage_ops SINK = {.write = drop};
    TV_TRY(tvi_require(src, 0, "the source"));
    tv_extents shape = tv_shape(src);
    TV_AUTO tv_view *sink = tv_from_storage(&SINK, NULL, step->to, &shape, NULL);
    TV_TRY(tvi_require(sink, 0, "the sink"));
    copier->control.misfit.value.dtype = TV_NO_DTYPE;
    void (*progress)(void *, int64_t) = copier->progress;
    copier->progress = NULL;
    tv_status status = tvi_copier_run(copier, sink, src, step);
    copier->progress = progress;
    return status;
}

static bool is_misfit(tv_status status, const tvi_copier *copier)
{
    return status == TV_ERR_OVERFLOW && copier->control.misfit.value.dtype != TV_NO_DTYPE;
}

static tv_status try_box(tvi_copier *copier, tv_view *src, const tv_selector *box,
                         const tvi_step *step)
{
    TV_AUTO tv_view *part = tv_select(src, box, (size_t)src->rank);
    return tvi_dry_run(copier, part, step);
}

/// Ends with the misfit of that one element in the copier.
static tv_status find_first(tvi_copier *copier, tv_view *src, const tvi_step *step,
                            tv_extents *index)
{
    tv_selector box[TV_MAX_RANK];
    for (int i = 0; i < src->rank; i++)
        box[i] = (tv_selector)TV_SLICE(0, src->dims[i].size, 1);
    for (index->rank = 0; index->rank < src->rank; index->rank++) {
        tv_selector *range = &box[index->rank];
        for (int64_t end = range->stop; end - range->start > 1; range->stop = end) {
            range->stop = range->start + (end - range->start) / 2;
            tv_status status = try_box(copier, src, box, step);
            if (is_misfit(status, copier))
                end = range->stop;
            else if (status == TV_OK)
                range->start = range->stop;
            else
                return status;
        }
        index->v[index->rank] = range->start;
    }
    return try_box(copier, src, box, step);
}

tv_status tvi_explain_overflow(tv_status status, tvi_copier *copier, tv_view *src,
                               const tvi_step *step)
{
    if (!is_misfit(status, copier))
        return status;
    tv_extents index;
    status = find_first(copier, src, step, &index);
    if (status == TV_OK)
        return TVI_FAIL(TV_ERR_OVERFLOW, "a value did not fit its new type, and has changed since");
    if (!is_misfit(status, copier))
        return status;

    char value[80];
    tv_scalar_text(&copier->control.misfit.value, value, sizeof value);
    return TVI_FAIL(TV_ERR_OVERFLOW, "overflow: the value %s at index %s does not fit %s", value,
                    tvi_quote(&index).chars, tv_dtype_name(copier->control.misfit.target));
}
