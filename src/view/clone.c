// tv_clone: new memory with the labels of a view, and a copy into it.
#include "base/error.h"
#include "view/colour.h"
#include "view/planes.h"
#include "view/scales.h"

#include <tenview/memory.h>

static tv_view *clone_planes(tv_view *image, tv_device *device, const tv_copy_options *options)
{
    const tvi_pixels *pixels = &image->storage->pixels;
    tv_view *planes[3] = {NULL};
    bool cloned = true;
    for (int i = 0; cloned && i < tv_plane_count(pixels->format); i++) {
        TV_AUTO tv_view *plane = tv_plane(image, i);
        cloned = (planes[i] = tv_clone_to(plane, device, options)) != NULL;
    }
    TV_AUTO tv_view *whole = cloned ? tvi_planar_image(pixels, planes, NULL) : NULL;
    for (int i = 0; i < 3; i++)
        tv_release(planes[i]);
    if (!whole)
        return NULL;
    tvi_draft draft;
    tvi_draft_copy(&draft, whole);
    tvi_draft_label_like(&draft, image);
    tvi_draft_narrow(&draft, &draft.dims[1], 0, image->dims[1].size, 1); // pairs may be one wider
    return tvi_draft_finish(&draft);
}

/// True if the view starts at the first pixel of a sample, and has planes.
static bool keeps_its_samples(const tv_view *image)
{
    tv_pixel_format format = tv_pixel_format_of(image);
    tv_region crop;
    return tvi_shares_chroma(format) && tvi_crop_of(image, &crop) &&
           (crop.origin.v[0] & tvi_formats[format].shift_y) == 0 && crop.origin.v[1] % 2 == 0;
}

static tv_view *with_own_scales(tv_view *codes, const tv_view *view)
{
    tvi_gauge gauge;
    tvi_grid grid;
    tv_extents shape = tv_shape(view);
    tvi_gauge_of(view, &gauge);
    tvi_table *table = tvi_gauge_extract(&gauge, &shape, &grid);
    tvi_gauge_init(&gauge, table, &grid);
    tv_view *result = table ? tvi_put_scales(tv_retain(codes), &gauge) : NULL;
    tvi_table_release(table);
    return result;
}

tv_view *tv_clone_to(tv_view *view, tv_device *device, const tv_copy_options *options)
{
    TVI_TRY_NULL(tvi_require(view, TV_CAN_READ, "the view"));
    if (keeps_its_samples(view))
        return clone_planes(view, device, options);
    const char *names[TV_MAX_RANK];
    tv_extents shape = tv_shape(view);
    for (int i = 0; i < shape.rank; i++)
        names[i] = view->dims[i].name;
    TV_AUTO tv_view *stored = tv_stored(view);
    TV_AUTO tv_view *copy =
        tv_empty(tv_dtype_of(view), &shape,
                 &(tv_alloc_options){.axis_names = view->names ? names : NULL, .device = device});
    TVI_TRY_NULL(tv_copy(copy, stored, options));
    if (view->scales)
        return with_own_scales(copy, view);
    if (!tv_pixel_format_of(view))
        return tv_retain(copy);
    tvi_pixels pixels = view->storage->pixels;
    pixels.format = tvi_shares_chroma(pixels.format) ? TV_YUV444 : pixels.format;
    pixels.axis = tvi_channel_axis(view);
    return tvi_label_image(copy, &pixels);
}

tv_view *tv_clone(tv_view *view, const tv_copy_options *options)
{
    return tv_clone_to(view, NULL, options);
}
