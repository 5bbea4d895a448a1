// What a view is, and what it can do.
#include "base/error.h"
#include "common/arith.h"
#include "view/view.h"

int tvi_channel_axis(const tv_view *view)
{
    const tvi_pixels *pixels = &view->storage->pixels;
    for (int i = 0; pixels->format && !view->scales && i < view->rank; i++) {
        const tvi_dim *dim = &view->dims[i];
        if (dim->axis == pixels->axis && dim->size == tvi_channels(pixels->format) &&
            (dim->step == 1 || dim->size == 1))
            return i;
    }
    return -1;
}

void tvi_keep_format(tvi_storage *storage, const tv_view *view)
{
    int axis = tvi_channel_axis(view);
    if (axis < 0 || storage->layout.shape.v[axis] != view->dims[axis].size)
        return;
    storage->pixels = view->storage->pixels;
    storage->pixels.axis = axis;
    if (tvi_shares_chroma(storage->pixels.format))
        storage->pixels.format = TV_YUV444;
}

static bool is_crop(const tv_view *image)
{
    for (int i = 0; i < image->rank; i++)
        if (tvi_abs(image->dims[i].step) > 1)
            return false;
    return tvi_channel_axis(image) >= 0;
}

unsigned tv_capabilities(const tv_view *view)
{
    if (!view)
        return 0;
    const tvi_storage *storage = view->storage;
    bool read_only = view->repeats || (storage->pixels.format &&
                                       tvi_shares_chroma(storage->pixels.format) && !is_crop(view));
    return (storage->capabilities & ~(read_only ? TV_CAN_WRITE : 0u)) |
           (view->owner ? TV_CAN_RESIZE : 0);
}

bool tv_supports(const tv_view *view, unsigned capabilities)
{
    return view && (tv_capabilities(view) & capabilities) == capabilities;
}

const char *tvi_why_read_only(const tv_view *view)
{
    return view->repeats ? "it is a broadcast, whose elements repeat"
                         : view->storage->why_read_only;
}

tv_status tvi_require(const tv_view *view, unsigned capabilities, const char *role)
{
    if (!view)
        return tvi_null_view();
    unsigned missing = capabilities & ~tv_capabilities(view);
    if (missing == 0)
        return TV_OK;
    if (missing & TV_CAN_ACCESS_MEMORY)
        return TVI_FAIL(TV_ERR_CAPABILITY, "%s has no memory access: copy it into memory first",
                        role);
    if (missing & TV_CAN_MAP)
        return TVI_FAIL(TV_ERR_CAPABILITY, "%s %s", role,
                        view->storage->device ? "is lazy: copy it to a tensor on its device first"
                                              : "is not on a device");
    if (missing & TV_CAN_WRITE)
        return TVI_FAIL(TV_ERR_CAPABILITY, "%s cannot be written: %s", role,
                        tvi_why_read_only(view));
    if (missing & TV_CAN_READ)
        return TVI_FAIL(TV_ERR_CAPABILITY, "%s cannot be read: %s", role,
                        tvi_is_memory(view->storage) ? view->storage->why_read_only
                                                     : "its storage is write-only");
    return TVI_FAIL(TV_ERR_CAPABILITY,
                    "%s cannot be resized: only the view that allocated a tensor can, or that "
                    "opened a Zarr array to write",
                    role);
}

tv_dtype tv_dtype_of(const tv_view *view)
{
    return view ? tvi_value_type(view->storage->layout.dtype) : TV_NO_DTYPE;
}

int tv_rank(const tv_view *view)
{
    return view ? view->rank : 0;
}

void tvi_get_shape(const tv_view *view, tv_extents *shape)
{
    shape->rank = view->rank;
    for (int i = 0; i < view->rank; i++)
        shape->v[i] = view->dims[i].size;
}

tv_extents tv_shape(const tv_view *view)
{
    tv_extents shape = {};
    if (view)
        tvi_get_shape(view, &shape);
    return shape;
}

int64_t tv_count(const tv_view *view)
{
    int64_t count = view != NULL;
    for (int i = 0; i < tv_rank(view); i++)
        count *= view->dims[i].size;
    return count;
}

int64_t tv_size(const tv_view *view, int axis)
{
    if (tvi_require(view, 0, "the view") != TV_OK ||
        tvi_resolve_axis(axis, view->rank, &axis) != TV_OK)
        return -1;
    return view->dims[axis].size;
}

void tvi_lower(const tv_view *view, tvi_layout *layout)
{
    const tvi_layout *root = &view->storage->layout;
    layout->dtype = root->dtype;
    layout->swapped = root->swapped;
    layout->offset = root->offset;
    tvi_get_shape(view, &layout->shape);
    for (int i = 0; i < view->rank; i++) {
        const tvi_dim *dim = &view->dims[i];
        layout->strides[i] = dim->axis >= 0 ? dim->step * root->strides[dim->axis] : 0;
    }
    // An empty view may start beyond the storage's last element.
    if (tvi_layout_count(layout) > 0 || view->storage->padding)
        for (int i = 0; i < root->shape.rank; i++)
            layout->offset += view->origin[i] * root->strides[i];
}
