// Regions and elements, as copies to and from the caller's buffer.
#include "base/error.h"
#include "view/memory.h"

#include <tenview/access.h>
#include <tenview/copy.h>
#include <tenview/quantization.h>
#include <tenview/subtensor.h>

static tv_status move_region(tv_view *view, const tv_region *region, void *buffer, size_t size,
                             bool write, bool unpacked)
{
    TV_TRY(tvi_require(view, write ? TV_CAN_WRITE : TV_CAN_READ, "the view"));
    TV_AUTO tv_view *codes = tv_stored(view);
    TV_AUTO tv_view *part = region ? tv_subtensor(codes, region, 0) : tv_retain(codes);
    TV_TRY(tvi_require(part, 0, "the region"));
    tv_extents shape;
    tvi_get_shape(part, &shape);
    TV_AUTO tv_view *packed =
        tv_wrap(buffer, size, tv_dtype_of(view), &shape, &(tv_wrap_options){.unpacked = unpacked});
    return write ? tv_copy(part, packed, NULL) : tv_copy(packed, part, NULL);
}

tv_status tv_read(tv_view *view, const tv_region *region, void *buffer, size_t size)
{
    return move_region(view, region, buffer, size, false, false);
}

tv_status tv_write(tv_view *view, const tv_region *region, const void *buffer, size_t size)
{
    return move_region(view, region, (void *)buffer, size, true, false);
}

static tv_status move_element(tv_view *view, const tv_extents *index, tv_dtype dtype, void *value,
                              bool write)
{
    TV_TRY(tvi_require(view, 0, "the view"));
    if (dtype != tv_dtype_of(view))
        return TVI_FAIL(TV_ERR_TYPE, "the view holds %s, not %s", tv_dtype_name(tv_dtype_of(view)),
                        tv_dtype_name(dtype));
    tv_region element;
    tvi_get_shape(view, &element.size);
    TV_TRY(tvi_resolve_index(index, &element.size, &element.origin));
    for (int i = 0; i < view->rank; i++)
        element.size.v[i] = 1;
    return move_region(view, &element, value, tv_dtype_size(dtype), write, true);
}

tv_status tv_get(tv_view *view, const tv_extents *index, tv_dtype dtype, void *value)
{
    TV_TRY(move_element(view, index, dtype, value, false));
    if (tv_dtype_bits(dtype) == 4)
        *(uint8_t *)value &= 15; // an unpacked source may have anything in the high half
    return TV_OK;
}

tv_status tv_set(tv_view *view, const tv_extents *index, tv_dtype dtype, const void *value)
{
    return move_element(view, index, dtype, (void *)value, true);
}

tv_status tv_fill(tv_view *view, tv_scalar value)
{
    TV_TRY(tvi_require(view, TV_CAN_WRITE, "the view"));
    TV_AUTO tv_view *constant = tvi_constant(&value, view->scales ? TV_F32 : tv_dtype_of(view));
    return tv_copy(view, constant, NULL);
}
