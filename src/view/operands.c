// Rewrites a copy between labelled views as one between plain views.
#include "view/operands.h"

#include "base/error.h"
#include "view/axes.h"
#include "view/colour.h"
#include "view/scales.h"

static tv_view *codes_like(const tv_view *dst, tv_view *src, const tv_cast_options *rules)
{
    TV_AUTO tv_view *fitted = tvi_fit_axes(dst, src, -1);
    bool same = false;
    if (!fitted || (fitted->scales && tvi_same_scales(dst, fitted, &same) != TV_OK))
        return NULL;
    if (same)
        return tv_stored(fitted);
    tvi_gauge gauge;
    tvi_gauge_of(dst, &gauge);
    return tvi_codes_for(fitted, tv_dtype_of(dst), &gauge, rules->rounding, rules->overflow);
}

static tv_status rewrite(tvi_operands *o, tv_view *dst, tv_view *src, const tv_cast_options *rules)
{
    tv_pixel_format format = tv_pixel_format_of(dst);
    if (!dst->scales)
        TV_TRY(tvi_check_real_target(src, tv_dtype_of(dst)));
    if (tvi_shares_chroma(format) && tv_count(dst) > 0) {
        o->values = tv_dtype_of(src) == TV_U8 ? tv_retain(src) : tv_astype(src, TV_U8, rules);
        TV_TRY(tvi_require(o->values, 0, "the source"));
        return tvi_match_samples(dst, o->values, &o->dst, &o->src);
    }
    o->src = dst->scales                         ? codes_like(dst, src, rules)
             : format && tv_pixel_format_of(src) ? tvi_match_format(dst, src)
                                                 : tvi_real(src);
    o->values = tv_retain(o->src);
    o->dst = o->src ? tv_stored(dst) : NULL;
    return o->dst ? TV_OK : tvi_failed();
}

tv_status tvi_operands_init(tvi_operands *o, tv_view *dst, tv_view *src,
                            const tv_copy_options *options)
{
    tv_rounding rounding = options ? options->rounding : TV_ROUND_DEFAULT;
    tv_overflow overflow = options ? options->overflow : TV_OVERFLOW_DEFAULT;
    o->made = dst->scales || src->scales || dst->storage->pixels.format;
    o->dst = o->made ? NULL : dst;
    o->values = o->src = o->made ? NULL : src;
    TV_TRY(tvi_require(dst, TV_CAN_WRITE, "the destination"));
    TV_TRY(tvi_require(src, TV_CAN_READ, "the source"));
    if (o->made)
        TV_TRY(
            rewrite(o, dst, src, &(tv_cast_options){.rounding = rounding, .overflow = overflow}));
    return tvi_step_init(&o->step, tv_dtype_of(o->src), tv_dtype_of(o->dst), rounding, overflow);
}
