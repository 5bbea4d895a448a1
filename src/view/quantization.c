// Quantization parameters as callers give them and get them back.
#include "base/error.h"
#include "base/float_mode.h"
#include "common/arith.h"
#include "view/axes.h"
#include "view/memory.h"
#include "view/scales.h"
#include "view/steps.h"

#include <float.h>
#include <inttypes.h>
#include <tenview/memory.h>

static tv_status misfit_shape(const tv_view *view, const tv_quantization *q, const tvi_grid *grid)
{
    if (q->block.rank != 0 || !q->scales)
        return TVI_FAIL(TV_ERR_SHAPE, "%s in blocks of %s needs scales of shape %s, not %s",
                        tvi_quote_shape(view).chars, tvi_quote(&q->block).chars,
                        tvi_quote(&grid->counts).chars,
                        q->scales ? tvi_quote_shape(q->scales).chars : "one");
    if (q->scales->rank == 1)
        return TVI_FAIL(TV_ERR_SHAPE, "there are %" PRId64 " scales for axis %d of %s",
                        tv_count(q->scales), q->axis, tvi_quote_shape(view).chars);
    return TVI_FAIL(TV_ERR_SHAPE,
                    "scales of shape %s do not fit %s: if each serves a block, give its size",
                    tvi_quote_shape(q->scales).chars, tvi_quote_shape(view).chars);
}

static tv_status find_grid(const tv_view *view, const tv_quantization *q, tvi_grid *grid)
{
    tv_extents shape = tv_shape(view), given = tv_shape(q->scales), block = q->block;
    int64_t count = q->scales ? tv_count(q->scales) : 1;
    int axis = -1, named = 0;
    if (q->axis != 0)
        TV_TRY(tvi_resolve_axis(q->axis, shape.rank, &named));
    TV_TRY(tvi_check_extents(&q->block, "the block"));
    TV_TRY(tvi_check_extents(&q->skip, "skip"));
    if (block.rank == 0 && count != 1 && given.rank == 1) {
        TV_TRY(tvi_resolve_axis(named, shape.rank, &axis));
    } else if (block.rank == 0 && count != 1 && given.rank == shape.rank) {
        for (; block.rank < shape.rank; block.rank++)
            block.v[block.rank] = given.v[block.rank] == 1 ? -1 : 1;
    }
    TV_TRY(tvi_grid_init(grid, &shape, &block, &q->skip, axis));
    bool fits = tv_extents_count(&grid->counts) == count &&
                (count == 1 || axis >= 0 || tv_extents_equal(&given, &grid->counts));
    return fits ? TV_OK : misfit_shape(view, q, grid);
}

static tv_status read_floats(tv_view *view, float fallback, const tv_extents *shape, float *values)
{
    TV_AUTO tv_view *to = tv_wrap(values, SIZE_MAX, TV_F32, shape, NULL);
    TV_AUTO tv_view *from =
        view ? tv_retain(view) : tv_wrap(&fallback, sizeof fallback, TV_F32, TV_EXTENTS(), NULL);
    return tv_copy(to, from, NULL);
}

// Not inlined, so that its comparisons stay between the changes of float mode.
__attribute__((noinline)) static tv_status check_values(tvi_table *table, tv_dtype dtype)
{
    const float *scales = table->scales, *zeros = table->offsets;
    bool is_integer = tvi_is_integer(dtype), any = false;
    double high = dtype == TV_I32 ? 0
                  : is_integer    ? (double)tvi_highest_integer(dtype)
                                  : tvi_value_of_code(dtype, tvi_types[dtype].largest_code);
    double low = dtype == TV_I32 ? 0 : is_integer ? (double)tvi_lowest_integer(dtype) : -high;
    for (int64_t i = 0; i < table->count; i++) {
        if (!(scales[i] > 0 && scales[i] <= FLT_MAX))
            return TVI_FAIL(TV_ERR_ARGUMENT,
                            "a scale must be positive and finite as a float32; number %" PRId64
                            " is %g",
                            i, scales[i]);
        if (zeros && !(zeros[i] >= low && zeros[i] <= high &&
                       (!is_integer || zeros[i] == (float)(int)zeros[i])))
            return TVI_FAIL(TV_ERR_ARGUMENT,
                            "a zero point for %s must be %s from %g to %g; number %" PRId64
                            " is %g",
                            tv_dtype_name(dtype), is_integer ? "an integer" : "a number", low, high,
                            i, zeros[i]);
        any |= zeros && zeros[i] != 0;
    }
    table->offsets = any ? table->offsets : NULL;
    return TV_OK;
}

static tv_status fill_table(tvi_table *table, const tv_quantization *q, tv_dtype dtype)
{
    tv_extents shape = tv_shape(q->scales), other = tv_shape(q->zero_points);
    if (q->zero_points && tv_count(q->zero_points) != 1 && !tv_extents_equal(&shape, &other))
        return TVI_FAIL(TV_ERR_SHAPE, "the zero points have shape %s, but the scales %s",
                        tvi_quote(&other).chars, tvi_quote(&shape).chars);
    TV_TRY(read_floats(q->scales, q->scale, &shape, table->scales));
    if (table->offsets)
        TV_TRY(read_floats(q->zero_points, q->zero_point, &shape, table->offsets));
    uint32_t host_mode = tvi_enter_float_mode();
    tv_status status = check_values(table, dtype);
    tvi_leave_float_mode(host_mode);
    return status;
}

/// On success the caller releases the gauge's table.
static tv_status take_parameters(const tv_view *view, tv_dtype dtype,
                                 const tv_quantization *quantization, tvi_gauge *gauge)
{
    tvi_grid grid;
    TV_TRY(tvi_require(view, 0, "the view"));
    TV_TRY(TVI_GIVEN(quantization));
    TV_TRY(tvi_check_code_type(dtype));
    TV_TRY(find_grid(view, quantization, &grid));
    tvi_table *table = tvi_table_new(tv_extents_count(&grid.counts), sizeof(float),
                                     quantization->zero_points || quantization->zero_point != 0);
    tv_status status = table ? fill_table(table, quantization, dtype) : tvi_failed();
    if (status != TV_OK)
        tvi_table_release(table);
    else
        tvi_gauge_init(gauge, table, &grid);
    return status;
}

tv_view *tv_quantized(tv_view *view, const tv_quantization *quantization)
{
    tvi_gauge gauge;
    if (tv_is_quantized(view))
        return TVI_FAIL_NULL(TV_ERR_TYPE,
                             "the view is quantized already; to give its codes other parameters, "
                             "take stored() first, and to requantize, copy it");
    TVI_TRY_NULL(take_parameters(view, tv_dtype_of(view), quantization, &gauge));
    tv_view *result = tvi_put_scales(tv_retain(view), &gauge);
    tvi_table_release(gauge.table);
    return result;
}

tv_view *tv_quantize(tv_view *view, tv_dtype dtype, const tv_quantization *quantization,
                     const tv_cast_options *options)
{
    static const tv_cast_options DEFAULTS;
    options = options ? options : &DEFAULTS;
    tvi_gauge gauge;
    TVI_TRY_NULL(tvi_check_room_for_step(view));
    TVI_TRY_NULL(take_parameters(view, dtype, quantization, &gauge));
    tv_view *result = tvi_put_scales(
        tvi_codes_for(view, dtype, &gauge, options->rounding, options->overflow), &gauge);
    tvi_table_release(gauge.table);
    return result;
}

bool tv_is_quantized(const tv_view *view)
{
    return view && view->scales;
}

tv_view *tv_stored(tv_view *view)
{
    TVI_TRY_NULL(tvi_require(view, 0, "the view"));
    if (!view->scales)
        return tv_retain(view);
    tvi_draft draft;
    tvi_draft_copy(&draft, view);
    draft.scales = NULL;
    return tvi_draft_finish(&draft);
}

static tv_view *view_of_floats(float *values, const tv_extents *shape, tv_dtype dtype)
{
    TV_AUTO tv_view *floats = tv_wrap(values, SIZE_MAX, TV_F32, shape, NULL);
    TV_AUTO tv_view *converted = tv_astype(floats, dtype, NULL);
    return tv_clone(converted, NULL);
}

tv_status tvi_publish_table(const tvi_table *table, const tvi_grid *grid, tv_dtype code_dtype,
                            tv_dtype scale_dtype, tv_quantization *out)
{
    const float *zeros = table->offsets;
    bool zeros_differ = false;
    for (int64_t i = 1; zeros && i < table->count; i++)
        zeros_differ |= zeros[i] != zeros[0];
    *out =
        (tv_quantization){.zero_point = zeros && table->count > 0 && !zeros_differ ? zeros[0] : 0};
    uint32_t varying = ~grid->whole & (uint32_t)((UINT64_C(1) << grid->counts.rank) - 1);
    if (varying == 0) {
        out->scale = table->count > 0 ? *(const float *)table->scales : 1;
        return TV_OK;
    }

    tv_extents shape = grid->counts;
    int axis = __builtin_ctz(varying);
    if (varying >> axis == 1 && grid->block.v[axis] == 1) {
        out->axis = axis;
        shape = (tv_extents)TV_EXTENTS_INIT(table->count);
    } else {
        out->block = grid->block;
        out->skip = grid->skip;
    }
    if (!(out->scales = view_of_floats(table->scales, &shape, scale_dtype)) ||
        (zeros_differ &&
         !(out->zero_points = view_of_floats(table->offsets, &shape,
                                             tvi_is_integer(code_dtype) ? TV_I32 : TV_F32))))
        return tvi_failed();
    return TV_OK;
}

tv_status tv_quantization_of(const tv_view *view, tv_quantization *quantization)
{
    TV_TRY(TVI_GIVEN(quantization));
    *quantization = (tv_quantization){};
    TV_TRY(tvi_require(view, 0, "the view"));
    if (!view->scales)
        return TVI_FAIL(TV_ERR_TYPE, "the view is not quantized");
    tvi_gauge gauge;
    tvi_grid grid;
    tv_extents shape = tv_shape(view);
    tvi_gauge_of(view, &gauge);
    tvi_table *table = tvi_gauge_extract(&gauge, &shape, &grid);
    tv_status status =
        table ? tvi_publish_table(table, &grid, tv_dtype_of(view), TV_F32, quantization)
              : tvi_failed();
    tvi_table_release(table);
    return status;
}

void tv_quantization_release(tv_quantization *quantization)
{
    if (!quantization)
        return;
    tv_release(quantization->scales);
    tv_release(quantization->zero_points);
    quantization->scales = quantization->zero_points = NULL;
}

/// Puts a parameter on the device: `*view`, or else `value` at the shape of `like`.
static tv_status move_parameter(tv_view **view, tv_dtype dtype, float value, const tv_view *like,
                                tv_device *device)
{
    tv_extents shape = tv_shape(like);
    const tv_scalar scalar = TV_SCALAR(value);
    TV_AUTO tv_view *host = *view ? *view : tvi_constant(&scalar, dtype);
    *view = tv_empty(dtype, &shape, &(tv_alloc_options){.device = device});
    return tv_copy(*view, host, NULL);
}

tv_status tv_quantization_on_device(const tv_view *view, tv_quantization *q)
{
    TV_TRY(tv_quantization_of(view, q));
    TV_TRY(tvi_require(view, TV_CAN_MAP, "the view"));
    tv_device *device = view->storage->device;
    TV_TRY(move_parameter(&q->scales, TV_F32, q->scale, q->scales, device));
    return move_parameter(&q->zero_points, tvi_is_integer(tv_dtype_of(view)) ? TV_I32 : TV_F32,
                          q->zero_point, q->scales, device);
}
