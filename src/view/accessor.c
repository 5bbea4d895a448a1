// Opening and closing accessors.
#include "base/error.h"
#include "view/view.h"

#include <tenview/accessor.h>
#include <tenview/layouts.h>
#include <tenview/padding.h>

tv_status tv_accessor_open_(tv_accessor *accessor, tv_view *view, unsigned access)
{
    *accessor = (tv_accessor){};
    if (tv_supports(view, TV_CAN_MAP)) {
        TV_AUTO tv_view *host = tv_map(view, TV_CAN_READ | (access & TV_CAN_WRITE));
        return tv_accessor_open_(accessor, host, access);
    }
    TV_TRY(tvi_require(view, TV_CAN_ACCESS_MEMORY | (access & TV_CAN_READ_WRITE), "the view"));
    TV_TRY(tvi_hold(view));
    tvi_layout layout;
    tvi_lower(view, &layout);
    accessor->view = view;
    tvi_get_shape(view, &accessor->shape);
    bool shares_bytes = tvi_is_half_byte(layout.dtype);
    accessor->strides.rank = view->rank;
    for (int i = 0; i < view->rank; i++)
        accessor->strides.v[i] = shares_bytes ? layout.strides[i] : layout.strides[i] / 8;
    accessor->count = tvi_layout_count(&layout);
    accessor->dtype = tv_dtype_of(view);
    accessor->element_size = (size_t)tvi_bytes_of(layout.dtype);
    accessor->element_bits = tvi_types[layout.dtype].bits;
    accessor->byte_order = layout.swapped ? TV_BIG_ENDIAN : TV_NATIVE_ENDIAN;
    accessor->writable = access & TV_CAN_WRITE;
    accessor->quantized = view->scales != NULL;
    accessor->format = tv_pixel_format_of(view);
    accessor->channels = accessor->format ? tvi_channels(accessor->format) : 1;
    accessor->padding = tv_padding_of(view);
    accessor->valid = tv_valid_region(view);
    tv_layout_name(view, accessor->layout, sizeof accessor->layout);

    int64_t first = layout.offset;
    tvi_layout_widen(&layout, &accessor->padding, 1);
    tvi_span span = tvi_layout_span(&layout);
    accessor->size = (size_t)tvi_bytes_for(layout.dtype, tvi_layout_count(&layout));
    accessor->first_bit = first - 8 * span.begin;
    accessor->span = (size_t)(span.end - span.begin);
    if (view->storage->buffer) {
        accessor->data = shares_bytes ? NULL : view->storage->buffer + first / 8;
        accessor->buffer = view->storage->buffer + span.begin;
    }
    return TV_OK;
}

void tv_accessor_close_(tv_view *view)
{
    tvi_let_go(view);
}
