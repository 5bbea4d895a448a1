// Images as callers make them and take them apart: from planes or a frame, and back.
#include "base/error.h"
#include "common/arith.h"
#include "view/axes.h"
#include "view/colour.h"
#include "view/planes.h"
#include "view/reshape.h"

#include <inttypes.h>
#include <string.h>
#include <tenview/compose.h>
#include <tenview/geometry.h>

typedef struct plane_list {
    tv_view *of[3];
} plane_list;

#define AUTO_PLANES __attribute__((cleanup(release_planes))) plane_list
static void release_planes(plane_list *planes)
{
    for (int i = 0; i < 3; i++)
        tv_release(planes->of[i]);
}

/// The shape of a plane; its last size is 1 where it has no such axis.
static tv_extents plane_shape(tv_pixel_format format, int index, int64_t height, int64_t width)
{
    const tvi_format *f = &tvi_formats[format];
    if (f->planes == 1)
        return (tv_extents)TV_EXTENTS_INIT(height, width + (width & f->shift_x),
                                           f->shift_x ? 2 : tvi_channels(format));
    if (index > 0) {
        height = (height + f->shift_y) >> f->shift_y;
        width = (width + f->shift_x) >> f->shift_x;
    }
    return (tv_extents){index > 0 && f->planes == 2 ? 3 : 2,
                        {height, width, index > 0 && f->planes == 2 ? 2 : 1}};
}

static tv_status check_plane(const tv_view *plane, size_t index)
{
    TV_TRY(tvi_require(plane, 0, "a plane"));
    if (tv_dtype_of(plane) != TV_U8 || plane->scales)
        return TVI_FAIL(TV_ERR_TYPE, "plane %zu is %s%s, not plain uint8", index,
                        plane->scales ? "quantized " : "", tv_dtype_name(tv_dtype_of(plane)));
    if (plane->rank != 2 && plane->rank != 3)
        return TVI_FAIL(TV_ERR_SHAPE, "plane %zu has shape %s, not (h, w) or (h, w, c)", index,
                        tvi_quote_shape(plane).chars);
    for (int axis = 0; axis < 2; axis++)
        if (tv_axis_name(plane, axis) && strcmp(tv_axis_name(plane, axis), "c") == 0)
            return TVI_FAIL(TV_ERR_SHAPE, "plane %zu is %s: permute its channels to the end", index,
                            tvi_quote_shape(plane).chars);
    return TV_OK;
}

/// Rows that run into each other are a mistake in the pitch.
static tv_status check_pitch(const tv_view *plane, int index)
{
    TVI_ASSUME(plane);
    if (!tvi_has_strides(plane->storage) || tv_count(plane) == 0 || plane->dims[0].size == 1)
        return TV_OK;
    tvi_layout layout;
    tvi_lower(plane, &layout);
    int64_t pitch = tvi_abs(layout.strides[0]), step = tvi_abs(layout.strides[1]);
    int64_t row = step * (layout.shape.v[1] - 1) + 8;
    if (plane->rank == 3 && tvi_abs(layout.strides[2]) < step)
        row += tvi_abs(layout.strides[2]) * (layout.shape.v[2] - 1);
    bool is_transposed = pitch * (layout.shape.v[0] - 1) < step;
    if (pitch >= row || is_transposed || plane->dims[0].axis < 0)
        return TV_OK;
    return TVI_FAIL(TV_ERR_ARGUMENT,
                    "plane %d has a pitch of %" PRId64 " bytes, below its row of %" PRId64, index,
                    pitch / 8, row / 8);
}

/// Gives a plane the shape that the format needs, where it has that or folds its last two axes.
static tv_view *take_plane(tv_view *plane, tv_pixel_format format, int index, int64_t height,
                           int64_t width)
{
    tv_extents wanted = plane_shape(format, index, height, width), given = tv_shape(plane);
    bool folded = given.rank == 2 && (tvi_shares_chroma(format) || wanted.v[2] == 1);
    bool fits =
        given.v[0] == wanted.v[0] &&
        (folded ? given.v[1] == wanted.v[1] * wanted.v[2]
                : given.rank == 3 && given.v[1] == wanted.v[1] && given.v[2] == wanted.v[2]);
    if (!fits)
        return TVI_FAIL_NULL(TV_ERR_SHAPE,
                             "plane %d of %s, %" PRId64 " high and %" PRId64
                             " wide, needs shape %s, not %s",
                             index, tv_pixel_format_name(format), height, width,
                             tvi_quote(&wanted).chars, tvi_quote(&given).chars);
    TVI_TRY_NULL(check_pitch(plane, index));
    TV_AUTO tv_view *shaped =
        given.rank == wanted.rank ? tv_retain(plane) : tvi_reshape_anyhow(plane, &wanted);
    return tv_with_axes(shaped, NULL);
}

static tv_status split_frame(tv_view *frame, tv_pixel_format format, plane_list *planes)
{
    const tvi_format *f = &tvi_formats[format];
    int64_t rows = frame->dims[0].size, width = frame->dims[1].size,
            height = rows / 3 << f->shift_y;
    if (rows % 3 != 0 || (width & f->shift_x) || tv_count(frame) != rows * width)
        return TVI_FAIL(TV_ERR_SHAPE,
                        "a frame of %s has shape (%s, w)%s, not %s; or give its %d planes", f->name,
                        f->shift_y ? "3h / 2" : "3h", f->shift_y ? " with h and w even" : "",
                        tvi_quote_shape(frame).chars, f->planes);
    TV_AUTO tv_view *rest = tv_slice(frame, 0, height, TV_END, 1);
    TV_AUTO tv_view *chroma =
        f->planes == 2
            ? NULL
            : tvi_reshape_anyhow(rest, TV_EXTENTS(2, height >> f->shift_y, width >> f->shift_x));
    planes->of[0] = tv_slice(frame, 0, 0, height, 1);
    for (int i = 1; i < f->planes; i++)
        planes->of[i] = f->planes == 2 ? tv_retain(rest)
                                       : tv_select(chroma, (tv_selector[]){TV_INDEX(i - 1)}, 1);
    for (int i = 0; i < f->planes; i++)
        TV_TRY(tvi_require(planes->of[i], 0, "a plane"));
    return TV_OK;
}

static tv_view *label(tv_view *view, const tv_view *named, const tvi_pixels *pixels)
{
    bool has_names = named->rank == 3 && tv_axis_name(named, 0);
    TV_AUTO tv_view *image = view ? tvi_label_image(view, pixels) : NULL;
    return tv_with_axis_names(
        image,
        has_names ? (const char *[]){named->dims[0].name, named->dims[1].name, named->dims[2].name}
                  : (const char *[]){"h", "w", "c"},
        3);
}

static tv_view *from_planes(const tvi_pixels *pixels, tv_view *const *given)
{
    const tvi_format *f = &tvi_formats[pixels->format];
    AUTO_PLANES planes = {};
    int64_t height = given[0]->dims[0].size, width = given[0]->dims[1].size;
    if (f->planes == 1 && f->shift_x && given[0]->rank == 2)
        width /= 2;
    for (int i = 0; i < f->planes; i++)
        if (!(planes.of[i] = take_plane(given[i], pixels->format, i, height, width)))
            return NULL;
    if (f->shift_x)
        return tvi_planar_image(pixels, planes.of, NULL);
    TV_AUTO tv_view *whole = f->planes == 1 ? tv_retain(planes.of[0]) : tv_stack(planes.of, 3, 2);
    return label(whole, given[0], pixels);
}

tv_view *tv_image(tv_pixel_format format, tv_view *const *planes, size_t count,
                  const tv_colour *colour)
{
    tvi_pixels pixels = {.axis = 2};
    TVI_TRY_NULL(tvi_set_pixels(&pixels, format, colour));
    size_t needed = (size_t)tvi_formats[format].planes;
    if (count != needed && count != 1)
        return TVI_FAIL_NULL(TV_ERR_ARGUMENT, "%s has %zu plane%s, not %zu",
                             tv_pixel_format_name(format), needed, needed > 1 ? "s" : "", count);
    TVI_TRY_NULL(TVI_GIVEN(planes));
    for (size_t i = 0; i < count; i++)
        TVI_TRY_NULL(check_plane(planes[i], i));
    if (count == needed)
        return from_planes(&pixels, planes);
    if (format == TV_YUV444 && planes[0]->rank == 3 && planes[0]->dims[2].size == 3)
        return check_pitch(planes[0], 0) == TV_OK ? label(planes[0], planes[0], &pixels) : NULL;
    AUTO_PLANES split = {};
    return split_frame(planes[0], format, &split) == TV_OK ? from_planes(&pixels, split.of) : NULL;
}

tv_pixel_format tv_pixel_format_of(const tv_view *view)
{
    return view && tvi_channel_axis(view) >= 0 ? view->storage->pixels.format : TV_NO_PIXEL_FORMAT;
}

tv_colour tv_colour_of(const tv_view *view)
{
    return tv_pixel_format_of(view) ? view->storage->pixels.colour : (tv_colour){};
}

tv_view *tv_plane(tv_view *image, int index)
{
    TVI_TRY_NULL(tvi_require(image, 0, "the image"));
    tv_pixel_format format = tv_pixel_format_of(image);
    if (!format)
        return TVI_FAIL_NULL(TV_ERR_TYPE, "the view has no pixel format, and so no planes");
    if (index < 0 || index >= tv_plane_count(format))
        return TVI_FAIL_NULL(TV_ERR_RANGE, "%s has no plane %d", tv_pixel_format_name(format),
                             index);
    tv_region crop;
    if (tvi_shares_chroma(format) && !tvi_crop_of(image, &crop))
        return TVI_FAIL_NULL(TV_ERR_SHAPE,
                             "only a plain crop of %s has planes: for any other view of "
                             "it, take those of to_format",
                             tv_pixel_format_name(format));
    if (tvi_shares_chroma(format))
        return tvi_crop_plane(image, &crop, index);
    if (format != TV_YUV444)
        return tv_retain(image);
    int axis = tvi_channel_axis(image);
    TV_AUTO tv_view *component = tv_slice(image, axis, index, index + 1, 1);
    return tv_drop_axis(component, axis);
}

tv_view *tv_frame(tv_view *image)
{
    AUTO_PLANES planes = {{tv_plane(image, 0)}};
    AUTO_PLANES rows = {};
    const tvi_format *f = &tvi_formats[tv_pixel_format_of(image)];
    if (!planes.of[0] || f->planes == 1)
        return tv_retain(planes.of[0]);
    if (image->rank != 3 || tvi_channel_axis(image) != 2 ||
        (f->shift_y &&
         (image->origin[0] | image->origin[1] | image->dims[0].size | image->dims[1].size) % 2 !=
             0))
        return TVI_FAIL_NULL(TV_ERR_SHAPE, "a frame of %s needs an image (h, w, c)%s; this is %s",
                             f->name, f->shift_y ? " whose origin and size are even" : "",
                             tvi_quote_shape(image).chars);
    for (int i = 0; i < f->planes; i++) {
        planes.of[i] = i == 0 ? planes.of[0] : tv_plane(image, i);
        TV_AUTO tv_view *unnamed = tv_with_axes(planes.of[i], NULL);
        rows.of[i] = tvi_reshape_anyhow(unnamed, TV_EXTENTS(tv_count(unnamed)));
    }
    TV_AUTO tv_view *all = tv_concat(rows.of, (size_t)f->planes, 0);
    return tvi_reshape_anyhow(
        all, TV_EXTENTS(image->dims[0].size * 3 >> f->shift_y, image->dims[1].size));
}
