// The strides and offsets of any view that has them, as callers are told.
#include "base/error.h"
#include "plan/overlap.h"
#include "view/axes.h"
#include "view/memory.h"

#include <inttypes.h>

static tv_status lower(const tv_view *view, tvi_layout *layout)
{
    if (!tv_supports(view, TV_CAN_MAP))
        TV_TRY(tvi_require(view, TV_CAN_ACCESS_MEMORY, "the view"));
    tvi_lower(view, layout);
    return TV_OK;
}

static tv_status lower_to_bytes(const tv_view *view, tvi_layout *layout)
{
    TV_TRY(lower(view, layout));
    if (!tvi_is_half_byte(layout->dtype))
        return TV_OK;
    return TVI_FAIL(TV_ERR_TYPE, "elements of %s share bytes: ask for strides in bits",
                    tv_dtype_name(layout->dtype));
}

static tv_status get_strides(const tv_view *view, bool in_bits, tv_extents *strides)
{
    tvi_layout layout;
    TV_TRY(in_bits ? lower(view, &layout) : lower_to_bytes(view, &layout));
    TV_TRY(TVI_GIVEN(strides));
    strides->rank = view->rank;
    for (int i = 0; i < view->rank; i++)
        strides->v[i] = in_bits ? layout.strides[i] : layout.strides[i] / 8;
    return TV_OK;
}

tv_status tv_strides(const tv_view *view, tv_extents *strides)
{
    return get_strides(view, false, strides);
}

tv_status tv_bit_strides(const tv_view *view, tv_extents *strides)
{
    return get_strides(view, true, strides);
}

void tvi_publish_layout(tv_tensor_layout *out, const tvi_layout *layout)
{
    *out = (tv_tensor_layout){.dtype = tvi_value_type(layout->dtype),
                              .offset = layout->offset,
                              .byte_order = layout->swapped ? TV_BIG_ENDIAN : TV_NATIVE_ENDIAN};
    tvi_extents_copy(&out->shape, &layout->shape);
    tv_extents_from(&out->strides, layout->strides, (size_t)layout->shape.rank);
}

tv_status tv_tensor_layout_of(const tv_view *view, tv_tensor_layout *layout)
{
    tvi_layout lowered;
    TV_TRY(lower(view, &lowered));
    TV_TRY(TVI_GIVEN(layout));
    tvi_publish_layout(layout, &lowered);
    return TV_OK;
}

tv_status tv_tensor_layout_packed(tv_tensor_layout *layout, tv_dtype dtype, const tv_extents *shape)
{
    TV_TRY(TVI_GIVEN(layout));
    TV_TRY(tvi_check_shape(dtype, shape));
    tvi_layout packed;
    tvi_layout_packed(&packed, dtype, shape);
    tvi_publish_layout(layout, &packed);
    return TV_OK;
}

bool tv_is_contiguous(const tv_view *view)
{
    tvi_layout layout;
    return view && tvi_has_strides(view->storage) && lower(view, &layout) == TV_OK &&
           layout.dtype == tv_dtype_of(view) && tvi_layout_is_packed(&layout);
}

tv_status tv_index_to_offset(const tv_view *view, const tv_extents *index, int64_t *offset)
{
    tvi_layout layout;
    tv_extents position;
    TV_TRY(lower_to_bytes(view, &layout));
    TV_TRY(TVI_GIVEN(offset));
    TV_TRY(tvi_resolve_index(index, &layout.shape, &position));
    *offset = 0;
    for (int i = 0; i < view->rank; i++)
        *offset += position.v[i] * layout.strides[i] / 8;
    return TV_OK;
}

tv_status tv_offset_to_index(const tv_view *view, int64_t offset, tv_extents *index)
{
    tvi_layout layout;
    TV_TRY(lower_to_bytes(view, &layout));
    TV_TRY(TVI_GIVEN(index));
    bool possible = offset > INT64_MIN / 64 && offset < INT64_MAX / 64;
    tvi_answer found = possible ? tvi_find_element(&layout, 8 * offset, index) : TVI_NO;
    if (found == TVI_UNKNOWN)
        return TVI_FAIL(TV_ERR_LIMIT, "the strides are too tangled to search for offset %" PRId64,
                        offset);
    if (found == TVI_NO)
        return TVI_FAIL(TV_ERR_RANGE, "no element of %s starts at offset %" PRId64,
                        tvi_quote_shape(view).chars, offset);
    return TV_OK;
}
