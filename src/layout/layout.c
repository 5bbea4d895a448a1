// Making and measuring strided layouts.
#include "layout/layout.h"

#include "base/error.h"
#include "common/arith.h"

#include <inttypes.h>

// The same limit as on a shape's size: see tvi_check_shape().
static constexpr int64_t LARGEST_SPAN = INT64_MAX / 64 * 8;

void tvi_layout_packed(tvi_layout *layout, tv_dtype dtype, const tv_extents *shape)
{
    layout->dtype = dtype;
    layout->swapped = false;
    layout->offset = 0;
    layout->shape.rank = shape->rank;
    int64_t stride = tvi_types[dtype].bits;
    for (int i = shape->rank - 1; i >= 0; i--) {
        layout->shape.v[i] = shape->v[i];
        layout->strides[i] = stride;
        stride *= tvi_max(shape->v[i], 1);
    }
}

void tvi_layout_ordered(tvi_layout *layout, tv_dtype dtype, const tv_extents *shape,
                        const int *order)
{
    tvi_layout_packed(layout, dtype, shape);
    int64_t stride = tvi_types[dtype].bits;
    for (int i = shape->rank - 1; i >= 0; i--) {
        layout->strides[order[i]] = stride;
        stride *= tvi_max(shape->v[order[i]], 1);
    }
}

void tvi_layout_packed_like(tvi_layout *layout, const tvi_layout *like)
{
    *layout = *like;
    layout->offset = 0;
    for (int i = 0; i < like->shape.rank; i++) {
        int64_t own = tvi_abs(like->strides[i]), stride = own > 0 ? tvi_types[like->dtype].bits : 0;
        for (int k = 0; k < like->shape.rank; k++) {
            int64_t other = tvi_abs(like->strides[k]);
            if (other > 0 && (other < own || (other == own && k > i)))
                stride *= tvi_max(like->shape.v[k], 1);
        }
        layout->strides[i] = like->strides[i] < 0 ? -stride : stride;
        layout->offset += like->strides[i] < 0 ? stride * tvi_max(like->shape.v[i] - 1, 0) : 0;
    }
}

void tvi_layout_order(const tvi_layout *layout, int *order)
{
    for (int i = 0; i < layout->shape.rank; i++) {
        int at = i;
        for (; at > 0 && tvi_abs(layout->strides[order[at - 1]]) < tvi_abs(layout->strides[i]);
             at--)
            order[at] = order[at - 1];
        order[at] = i;
    }
}

bool tvi_same_strides(const tvi_layout *a, const tvi_layout *b)
{
    for (int i = 0; i < a->shape.rank; i++)
        if (a->shape.v[i] > 1 && a->strides[i] != b->strides[i])
            return false;
    return true;
}

int tvi_coarsest_axis(const tvi_layout *layout)
{
    int coarsest = -1;
    for (int i = 0; i < layout->shape.rank; i++)
        if (layout->shape.v[i] > 1 &&
            tvi_abs(layout->strides[i]) > (coarsest < 0 ? 0 : tvi_abs(layout->strides[coarsest])))
            coarsest = i;
    return coarsest;
}

tv_status tvi_check_bits(tv_dtype dtype, int64_t bits, const char *what)
{
    int unit = tvi_is_half_byte(dtype) ? 4 : 8;
    if (bits % unit == 0)
        return TV_OK;
    return TVI_FAIL(TV_ERR_ARGUMENT, "%s of %" PRId64 " bits is not a multiple of %d, as %s needs",
                    what, bits, unit, tvi_types[dtype].name);
}

tv_status tvi_layout_strided(tvi_layout *layout, tv_dtype dtype, const tv_extents *shape,
                             const tv_extents *strides, int64_t unit)
{
    tvi_layout_packed(layout, dtype, shape);
    if (!strides)
        return TV_OK;
    if (strides->rank != shape->rank)
        return TVI_FAIL(TV_ERR_SHAPE, "strides %s do not have the rank of shape %s",
                        tvi_quote(strides).chars, tvi_quote(shape).chars);

    int64_t span = 0;
    for (int i = 0; i < shape->rank; i++) {
        int64_t stride, reach;
        bool in_range = tvi_multiply(strides->v[i], unit, &stride) && stride >= -LARGEST_SPAN &&
                        stride <= LARGEST_SPAN;
        // The stride of an axis with one element means nothing, and may be anything.
        if (!in_range && shape->v[i] <= 1)
            continue;
        if (!in_range || !tvi_multiply(tvi_abs(stride), tvi_max(shape->v[i] - 1, 0), &reach) ||
            !tvi_add(span, reach, &span) || span > LARGEST_SPAN)
            return TVI_FAIL(TV_ERR_LIMIT,
                            "shape %s with strides %s is too large: its size overflows",
                            tvi_quote(shape).chars, tvi_quote(strides).chars);
        if (unit != 8)
            TV_TRY(tvi_check_bits(dtype, stride, "a stride"));
        layout->strides[i] = stride;
    }
    return TV_OK;
}

int64_t tvi_layout_count(const tvi_layout *layout)
{
    int64_t count = 1;
    for (int i = 0; i < layout->shape.rank; i++)
        count *= layout->shape.v[i];
    return count;
}

bool tvi_layout_is_packed(const tvi_layout *layout)
{
    if (tvi_layout_count(layout) == 0)
        return true;
    int64_t stride = tvi_types[layout->dtype].bits;
    for (int i = layout->shape.rank - 1; i >= 0; i--) {
        if (layout->shape.v[i] > 1 && layout->strides[i] != stride)
            return false;
        stride *= layout->shape.v[i];
    }
    return true;
}

void tvi_layout_widen(tvi_layout *layout, const tv_padding *padding, int sign)
{
    for (int i = 0; i < layout->shape.rank; i++) {
        layout->offset -= sign * padding->before.v[i] * layout->strides[i];
        layout->shape.v[i] += sign * (padding->before.v[i] + padding->after.v[i]);
    }
}

tvi_span tvi_layout_span(const tvi_layout *layout)
{
    int64_t begin = layout->offset, end = layout->offset + tvi_types[layout->dtype].bits;
    for (int i = 0; i < layout->shape.rank; i++) {
        if (layout->shape.v[i] == 0)
            return (tvi_span){layout->offset / 8, layout->offset / 8};
        int64_t reach = layout->strides[i] * (layout->shape.v[i] - 1);
        begin += tvi_min(reach, 0);
        end += tvi_max(reach, 0);
    }
    return (tvi_span){tvi_floor_div(begin, 8), tvi_ceil_div(end, 8)};
}

// Works from the innermost axis outward. `left` elements, `stride` apart, are what remains of the
// old axes that have been joined so far; each new axis is cut from them.
bool tvi_layout_reshape(tvi_layout *out, const tvi_layout *in, const tv_extents *shape)
{
    tvi_layout_packed(out, in->dtype, shape);
    out->swapped = in->swapped;
    out->offset = in->offset;
    if (tvi_layout_count(in) == 0)
        return true;

    int old = in->shape.rank;
    int64_t left = 1, stride = tvi_types[in->dtype].bits;
    for (int i = shape->rank - 1; i >= 0; i--) {
        while (left % shape->v[i] != 0) {
            old--;
            if (left == 1)
                stride = in->strides[old];
            else if (in->shape.v[old] > 1 && in->strides[old] != left * stride)
                return false;
            left *= in->shape.v[old];
        }
        out->strides[i] = stride;
        stride *= shape->v[i];
        left /= shape->v[i];
    }
    return true;
}
