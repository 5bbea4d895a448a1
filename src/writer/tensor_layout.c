// Checking the layouts that describe tensors to kernels.
#include "writer/kernel.h"

#include "base/error.h"
#include "common/arith.h"
#include "layout/extents.h"

int64_t tvi_size_product(const tv_tensor_layout *layout, tv_axis_set axes)
{
    int64_t product = 1;
    for (int axis = 0; axis < layout->shape.rank; axis++)
        product *= axes & TV_AXIS(axis) ? layout->shape.v[axis] : 1;
    return product;
}

static tv_status measure(tvi_reach *reach, const tv_tensor_layout *layout)
{
    const int unit = tvi_unit_of(layout->dtype);
    int64_t ends[2] = {layout->offset}, count = 1;
    bool fits = tvi_add(layout->offset, tvi_types[layout->dtype].bits, &ends[1]);
    bool whole = layout->offset % unit == 0;
    reach->empty = false;
    for (int axis = 0; axis < layout->shape.rank; axis++) {
        int64_t stride = layout->strides.v[axis], size = tvi_max(layout->shape.v[axis], 1), length;
        int64_t *end = &ends[stride > 0];
        fits = fits && tvi_multiply(stride, size - 1, &length) && tvi_add(*end, length, end);
        whole &= stride % unit == 0;
        count *= size;
        reach->empty |= layout->shape.v[axis] == 0;
    }
    if (!whole)
        return TVI_FAIL(TV_ERR_ARGUMENT,
                        "strides %s and offset %lld count bits, and must be multiples of %d",
                        tvi_quote(&layout->strides).chars, (long long)layout->offset, unit);
    if (!fits)
        return TVI_FAIL(TV_ERR_LIMIT, "shape %s with strides %s is too large: its size overflows",
                        tvi_quote(&layout->shape).chars, tvi_quote(&layout->strides).chars);
    if (ends[0] < 0 && !reach->empty)
        return TVI_FAIL(TV_ERR_RANGE, "some elements lie before the start of the buffer");
    reach->end = reach->empty ? 0 : tvi_ceil_div(ends[1], 8);
    reach->is_wide = tvi_max(count, ends[1] / unit) > TVI_NARROW_INDEX_LIMIT;
    return TV_OK;
}

tv_status tvi_take_layout(tv_tensor_layout *out, tvi_reach *reach, const tv_tensor_layout *given,
                          bool image)
{
    if (!given)
        return TVI_FAIL(TV_ERR_ARGUMENT, "a tensor's layout is NULL");
    TV_TRY(tv_tensor_layout_packed(out, given->dtype, &given->shape));
    if (image)
        return measure(reach, out);
    if (given->strides.rank != given->shape.rank)
        return TVI_FAIL(TV_ERR_SHAPE, "shape %s has %d strides", tvi_quote(&given->shape).chars,
                        given->strides.rank);
    if ((unsigned)given->byte_order > TV_BIG_ENDIAN)
        return TVI_FAIL(TV_ERR_ARGUMENT, "%d is not a tv_byte_order", (int)given->byte_order);
    tvi_extents_copy(&out->strides, &given->strides);
    out->offset = given->offset;
    if (given->byte_order == TV_BIG_ENDIAN && tvi_types[given->dtype].bits > 8)
        out->byte_order = TV_BIG_ENDIAN;
    return measure(reach, out);
}
