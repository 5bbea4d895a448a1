// Opening and closing accessors.
#include "base/error.h"
#include "view/view.h"

#include <tenview/accessor.h>
#include <tenview/layouts.h>
#include <tenview/padding.h>

tv_status tv_accessor_open_(tv_accessor *accessor, tv_view *view, unsigned access)
{
    *accessor = (tv_accessor){0};
    TV_TRY(tvi_require(view, TV_CAN_ACCESS_MEMORY | (access & TV_CAN_READ_WRITE), "the view"));
    TV_TRY(tvi_hold(view));
    tvi_layout layout;
    tvi_lower(view, &layout);
    accessor->view = view;
    tvi_get_shape(view, &accessor->shape);
    accessor->strides.rank = view->rank;
    for (int i = 0; i < view->rank; i++)
        accessor->strides.v[i] = layout.strides[i] / 8;
    accessor->count = tvi_layout_count(&layout);
    accessor->dtype = layout.dtype;
    accessor->element_size = tv_dtype_size(layout.dtype);
    accessor->element_bits = tv_dtype_bits(layout.dtype);
    accessor->byte_order = layout.swapped ? TV_BIG_ENDIAN : TV_NATIVE_ENDIAN;
    accessor->writable = access & TV_CAN_WRITE;
    accessor->padding = tv_padding_of(view);
    accessor->valid = tv_valid_region(view);
    tv_layout_name(view, accessor->layout, sizeof accessor->layout);

    int64_t first = layout.offset / 8;
    tvi_layout_widen(&layout, &accessor->padding, 1);
    tvi_span span = tvi_layout_span(&layout);
    accessor->size = (size_t)tvi_layout_count(&layout) * accessor->element_size;
    accessor->span = (size_t)(span.end - span.begin);
    if (view->storage->buffer) {
        accessor->data = view->storage->buffer + first;
        accessor->buffer = view->storage->buffer + span.begin;
    }
    return TV_OK;
}

void tv_accessor_close_(tv_view *view)
{
    tvi_let_go(view);
}
