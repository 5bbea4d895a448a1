// Between a view's axes and its storage's, for gauges; and the steps that apply them.
#include "view/scales.h"

#include "base/alloc.h"
#include "base/error.h"
#include "common/arith.h"
#include "view/steps.h"

void tvi_gauge_of(const tv_view *view, tvi_gauge *gauge)
{
    const tvi_gauge *stored = &view->scales->gauge;
    uint32_t varying = 0;
    gauge->table = stored->table;
    gauge->base = stored->base;
    gauge->rank = view->rank;
    for (int i = 0; i < view->rank; i++) {
        const tvi_dim *dim = &view->dims[i];
        gauge->rulers[i] = (tvi_ruler){};
        if (dim->axis < 0 || stored->rulers[dim->axis].stride == 0 || dim->size <= 1 ||
            stored->table->count == 0)
            continue;
        tvi_ruler r = stored->rulers[dim->axis];
        r.start += r.step * view->origin[dim->axis];
        r.step *= dim->step;
        if (r.start / r.block != (r.start + r.step * (dim->size - 1)) / r.block) {
            gauge->rulers[i] = r;
            varying |= UINT32_C(1) << dim->axis;
        }
    }
    // An empty view may start beyond the last block.
    for (int i = 0; i < stored->rank && tv_count(view) > 0; i++) {
        const tvi_ruler *r = &stored->rulers[i];
        if (r->stride != 0 && !(varying >> i & 1))
            gauge->base += (r->start + r->step * view->origin[i]) / r->block * r->stride;
    }
}

static tv_status lay_on_storage(const tv_view *view, const tvi_gauge *gauge, tvi_gauge *stored)
{
    *stored = (tvi_gauge){.base = gauge->base, .rank = view->storage->layout.shape.rank};
    for (int i = 0; i < view->rank; i++) {
        const tvi_dim *dim = &view->dims[i];
        const tvi_ruler *r = &gauge->rulers[i];
        if (dim->axis < 0 && r->stride != 0)
            return TVI_FAIL(TV_ERR_SHAPE, "scales cannot vary along axis %d, which is a broadcast",
                            i);
        if (dim->axis < 0)
            continue;
        int64_t step = dim->step < 0 ? -r->step : r->step, spacing = tvi_abs(dim->step);
        stored->rulers[dim->axis] = (tvi_ruler){r->start * spacing - step * view->origin[dim->axis],
                                                step, r->block * spacing, r->stride};
    }
    stored->table = tvi_table_retain(gauge->table);
    return TV_OK;
}

tv_view *tvi_put_scales(tv_view *view, const tvi_gauge *gauge)
{
    TV_AUTO tv_view *plain = view;
    tvi_scales *scales = plain ? tvi_malloc(sizeof *scales) : NULL;
    if (!scales)
        return NULL;
    atomic_init(&scales->references, 1);
    tvi_draft draft;
    tvi_draft_copy(&draft, plain);
    draft.scales = scales;
    draft.owner = plain->owner;
    tv_view *result =
        lay_on_storage(plain, gauge, &scales->gauge) == TV_OK ? tvi_draft_finish(&draft) : NULL;
    tvi_scales_release(scales);
    return result;
}

tv_status tvi_same_scales(const tv_view *a, const tv_view *b, bool *same)
{
    *same = tv_dtype_of(a) == tv_dtype_of(b);
    if (!*same)
        return TV_OK;
    tv_extents shape = tv_shape(a);
    tvi_gauge gauge;
    tvi_grid grids[2];
    tvi_table *tables[2];
    for (int side = 0; side < 2; side++) {
        tvi_gauge_of(side ? b : a, &gauge);
        tables[side] = tvi_gauge_extract(&gauge, &shape, &grids[side]);
    }
    tv_status status = tables[0] && tables[1] ? TV_OK : tvi_failed();
    *same = status == TV_OK && tv_extents_equal(&grids[0].block, &grids[1].block) &&
            tv_extents_equal(&grids[0].skip, &grids[1].skip) &&
            tvi_same_tables(tables[0], tables[1]);
    tvi_table_release(tables[0]);
    tvi_table_release(tables[1]);
    return status;
}

tv_view *tvi_real(tv_view *view)
{
    if (!view || !view->scales)
        return tv_retain(view);
    tvi_step step;
    tvi_gauge gauge;
    TVI_TRY_NULL(
        tvi_step_init(&step, tv_dtype_of(view), TV_F32, TV_ROUND_DEFAULT, TV_OVERFLOW_DEFAULT));
    step.op = TVI_DEQUANTIZE;
    tvi_gauge_of(view, &gauge);
    return tvi_add_step(view, &step, &gauge);
}

tv_view *tvi_codes_for(tv_view *view, tv_dtype dtype, const tvi_gauge *gauge, tv_rounding rounding,
                       tv_overflow overflow)
{
    TV_AUTO tv_view *real = tvi_real(view);
    tvi_step step;
    TVI_TRY_NULL(tvi_require(real, TV_CAN_READ, "the source"));
    TVI_TRY_NULL(tvi_step_init(&step, tv_dtype_of(real), dtype,
                               rounding == TV_ROUND_DEFAULT ? TV_ROUND_NEAREST_EVEN : rounding,
                               overflow));
    step.op = TVI_QUANTIZE;
    return tvi_add_step(real, &step, gauge);
}

tv_status tvi_check_real_target(const tv_view *view, tv_dtype dtype)
{
    if (!view->scales || !tvi_is_integer(dtype))
        return TV_OK;
    return TVI_FAIL(TV_ERR_TYPE,
                    "cannot convert a quantized view to plain %s; for its codes take stored(), and "
                    "for its values convert to a float type first",
                    tv_dtype_name(dtype));
}

tv_status tvi_check_code_type(tv_dtype dtype)
{
    TV_TRY(tvi_check_dtype(dtype));
    const tvi_type *type = &tvi_types[dtype];
    if (tvi_is_integer(dtype)
            ? type->bits <= 16 || dtype == TV_I32
            : type->kind == TV_KIND_FLOAT && type->bits <= 8 && dtype != TV_F8_E8M0FNU)
        return TV_OK;
    return TVI_FAIL(TV_ERR_TYPE,
                    "%s cannot hold quantized codes: those are integers of 4, 8 or 16 bits, int32, "
                    "float4 or a signed float8",
                    type->name);
}
