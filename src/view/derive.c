// Derives scales and zero points: the view is copied into a storage that notes each block's range.
#include "base/error.h"
#include "base/float_mode.h"
#include "common/arith.h"
#include "cpu/tiers.h"
#include "view/scales.h"

#include <float.h>
#include <inttypes.h>
#include <string.h>

/// While the view is read, the table's scales hold the top of each range and its offsets the
/// bottom.
typedef struct survey {
    tvi_gauge gauge;
    const tvi_kernels *kernels;
} survey;

static void note_row(const survey *s, const tvi_ruler *r, int64_t place, const float *values,
                     int64_t first, int64_t count)
{
    float *low = (float *)s->gauge.table->offsets + place,
          *high = (float *)s->gauge.table->scales + place;
    if (r->block == 1) {
        s->kernels->widen_range(low + first, high + first, values, count, true);
        return;
    }
    int64_t block = first / r->block, length = (block + 1) * r->block - first;
    for (int64_t done = 0; done < count; done += length, length = r->block, block++)
        s->kernels->widen_range(low + block, high + block, values + done,
                                tvi_min(length, count - done), false);
}

static void note_axis(const survey *s, const tv_region *region, int axis, int64_t place,
                      const float *values)
{
    int64_t inner = 1;
    bool varies = false;
    for (int i = axis; i < s->gauge.rank; i++) {
        inner *= region->size.v[i];
        varies |= s->gauge.rulers[i].stride != 0;
    }
    const tvi_ruler *r = &s->gauge.rulers[axis];
    if (!varies)
        note_row(s, &(tvi_ruler){.block = inner + 1}, place, values, 0, inner);
    else if (axis == s->gauge.rank - 1)
        note_row(s, r, place, values, region->origin.v[axis], inner);
    else
        for (int64_t i = 0, step = inner / region->size.v[axis]; i < region->size.v[axis]; i++)
            note_axis(s, region, axis + 1,
                      place + (region->origin.v[axis] + i) / r->block * r->stride,
                      values + i * step);
}

static tv_status note_block(void *context, const tv_region *region, const void *buffer, size_t size)
{
    (void)size;
    uint32_t host_mode = tvi_enter_float_mode();
    note_axis(context, region, 0, 0, buffer);
    tvi_leave_float_mode(host_mode);
    return TV_OK;
}

/// The least value of a float type, narrower than float32, that is not below `scale`; or infinity.
static float round_up(float scale, tv_dtype dtype)
{
    const tvi_type *type = &tvi_types[dtype];
    uint32_t bits, dropped = (UINT32_C(1) << (23 - type->mantissa_bits)) - 1;
    double smallest_normal = tvi_value_of_code(
        dtype, type->specials == TVI_POWERS ? 0 : UINT64_C(1) << type->mantissa_bits);
    if (scale < smallest_normal) {
        double unit = smallest_normal / (1 << type->mantissa_bits),
               units = (double)(int)(scale / unit);
        return (float)(units * unit < scale ? (units + 1) * unit : scale);
    }
    memcpy(&bits, &scale, sizeof bits);
    bits = (bits + dropped) & ~dropped;
    memcpy(&scale, &bits, sizeof scale);
    return scale <= tvi_value_of_code(dtype, type->largest_code) ? scale : __builtin_inff();
}

static float next_up(float positive)
{
    uint32_t bits;
    memcpy(&bits, &positive, sizeof bits);
    bits++;
    memcpy(&positive, &bits, sizeof bits);
    return positive;
}

static float nearest_even(float x)
{
    return (x + 0x1.8p23f) - 0x1.8p23f;
}

// Not inlined, so that its arithmetic stays between the changes of float mode.
__attribute__((noinline)) static tv_status settle(tvi_table *table, tv_dtype dtype, bool symmetric,
                                                  tv_dtype scale_dtype)
{
    bool is_integer = tvi_is_integer(dtype);
    float top = is_integer ? (float)tvi_highest_integer(dtype)
                           : (float)tvi_value_of_code(dtype, tvi_types[dtype].largest_code);
    float bottom = is_integer ? (float)tvi_lowest_integer(dtype) : -top;
    float middle = bottom == 0 ? (top + 1) / 2 : 0, *scales = table->scales,
          *zeros = table->offsets;
    for (int64_t i = 0; i < table->count; i++) {
        float low = zeros[i], high = scales[i];
        if (low < -FLT_MAX || high > FLT_MAX)
            return TVI_FAIL(TV_ERR_ARGUMENT,
                            "cannot derive scale number %" PRId64
                            ": among its values is a NaN or an infinity",
                            i);
        float scale = symmetric               ? (high > -low ? high : -low) / (top - middle)
                      : high - low <= FLT_MAX ? (high - low) / (top - bottom)
                                              : high / (top - bottom) - low / (top - bottom);
        scale = high == low ? 1 : scale < FLT_MIN ? FLT_MIN : scale;
        // On a tie, the zero point and an end of the range can both round outward.
        for (bool fits = false; !fits; scale = next_up(scales[i])) {
            scales[i] = tvi_types[scale_dtype].bits < 32 ? round_up(scale, scale_dtype) : scale;
            if (scales[i] > FLT_MAX)
                return TVI_FAIL(TV_ERR_OVERFLOW, "scale number %" PRId64 " is %g, too large for %s",
                                i, scale, tv_dtype_name(scale_dtype));
            float zero = symmetric ? middle : nearest_even(bottom - low / scales[i]);
            zeros[i] = zero < top ? zero : top;
            fits = !is_integer || ((double)(high / scales[i]) + zeros[i] <
                                       (double)tvi_highest_integer(dtype) + 0.5 &&
                                   (double)(low / scales[i]) + zeros[i] > (double)bottom - 0.5);
        }
    }
    return TV_OK;
}

static tv_status fill_table(tv_view *view, survey *s, tv_dtype dtype, bool symmetric,
                            tv_dtype scale_dtype, const tv_copy_options *copy)
{
    tvi_table *table = s->gauge.table;
    tv_extents shape = tv_shape(view);
    memset(table->scales, 0, (size_t)table->count * sizeof(float));
    memset(table->offsets, 0, (size_t)table->count * sizeof(float));
    TV_AUTO tv_view *sink = tv_from_storage(&(tv_storage_ops){.write = note_block}, s, TV_F32,
                                            &shape, &(tv_storage_options){.disposable = true});
    TV_TRY(tv_copy(sink, view, copy));
    uint32_t host_mode = tvi_enter_float_mode();
    tv_status status = settle(table, dtype, symmetric, scale_dtype);
    tvi_leave_float_mode(host_mode);
    return status;
}

static tv_status check_options(tv_dtype dtype, const tv_derive_options *options,
                               tv_dtype scale_dtype)
{
    TV_TRY(tvi_check_code_type(dtype));
    if ((unsigned)options->symmetry > TV_ASYMMETRIC)
        return TVI_FAIL(TV_ERR_ARGUMENT, "%d is not a tv_symmetry", (int)options->symmetry);
    if (options->symmetry == TV_ASYMMETRIC && (!tvi_is_integer(dtype) || dtype == TV_I32))
        return TVI_FAIL(TV_ERR_ARGUMENT, "scales for %s are always symmetric",
                        tv_dtype_name(dtype));
    if (tv_dtype_kind(scale_dtype) != TV_KIND_FLOAT)
        return TVI_FAIL(TV_ERR_TYPE, "scales are floats, not %s", tv_dtype_name(scale_dtype));
    if (options->per_axis && options->block)
        return TVI_FAIL(TV_ERR_ARGUMENT, "scales are for an axis or for blocks, not for both");
    return options->block ? tvi_check_extents(options->block, "the block") : TV_OK;
}

tv_status tv_derive_quantization(tv_view *view, tv_dtype dtype, const tv_derive_options *options,
                                 tv_quantization *quantization)
{
    static const tv_derive_options DEFAULTS;
    options = options ? options : &DEFAULTS;
    tv_dtype scale_dtype = options->scale_dtype ? options->scale_dtype : TV_F32;
    tv_extents shape = tv_shape(view);
    tvi_grid grid;
    int axis = -1;
    TV_TRY(TVI_GIVEN(quantization));
    *quantization = (tv_quantization){};
    TV_TRY(tvi_require(view, TV_CAN_READ, "the view"));
    TV_TRY(check_options(dtype, options, scale_dtype));
    if (options->per_axis)
        TV_TRY(tvi_resolve_axis(options->axis, shape.rank, &axis));
    TV_TRY(tvi_grid_init(&grid, &shape, options->block, NULL, axis));

    survey s = {.kernels = tvi_current_tier()};
    tvi_table *table =
        s.kernels ? tvi_table_new(tv_extents_count(&grid.counts), sizeof(float), true) : NULL;
    if (!table)
        return tvi_failed();
    tvi_gauge_init(&s.gauge, table, &grid);
    bool symmetric = options->symmetry ? options->symmetry == TV_SYMMETRIC
                                       : tv_dtype_kind(dtype) != TV_KIND_UINT;
    tv_status status = fill_table(view, &s, dtype, symmetric, scale_dtype, options->copy);
    if (status == TV_OK)
        status = tvi_publish_table(table, &grid, dtype, scale_dtype, quantization);
    tvi_table_release(table);
    return status;
}
