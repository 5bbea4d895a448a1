// Chooses the way from one pixel format to another.
#include "view/colour.h"

#include "base/error.h"
#include "view/axes.h"
#include "view/mixers.h"
#include "view/planes.h"
#include "view/reshape.h"

#include <string.h>
#include <tenview/compose.h>
#include <tenview/geometry.h>

tv_view *tvi_label_image(tv_view *view, const tvi_pixels *pixels)
{
    tv_extents shape = tv_shape(view);
    tv_view *image = tvi_reshape_anyhow(view, &shape);
    if (image)
        image->storage->pixels = *pixels;
    return image;
}

/// Looks at a new storage as `image` looks at its own, but for the number of channels; or, without
/// `same_map`, at all of it under the image's labels. Takes over `root`.
static tv_view *look_like(tv_view *root, const tv_view *image, bool same_map)
{
    TV_AUTO tv_view *owned = root;
    if (!root)
        return NULL;
    tvi_draft draft;
    int axis = tvi_channel_axis(image);
    if (same_map) {
        tvi_draft_copy(&draft, image);
        draft.storage = root->storage;
        draft.dims[axis].size = root->dims[2].size;
    } else {
        tvi_draft_copy(&draft, root);
        tvi_draft_label_like(&draft, image);
    }
    draft.dims[axis].valid_begin = 0;
    draft.dims[axis].valid_end = INT64_MAX;
    return tvi_draft_finish(&draft);
}

static tv_view *mix(tv_view *image, const tvi_pixels *from, const tvi_pixels *to)
{
    tvi_mix rule;
    TVI_TRY_NULL(tvi_mix_init(&rule, from, to, 0, tvi_channels(to->format)));
    if (!tvi_shares_chroma(from->format))
        return look_like(tvi_mix_pixels(image, to->axis, &rule), image, false);
    // Converting the whole image, and cutting the result as the view is cut, keeps pixels and
    // chroma in step under any geometry.
    const tvi_planar *planar = (const tvi_planar *)image->storage;
    return look_like(tvi_mix_up(planar->stored.luma, planar->stored.chroma,
                                tvi_formats[from->format].shift_y, &rule),
                     image, true);
}

/// Between formats of R, G and B, or from grey to those: by geometry where that will do.
static tv_view *reorder(tv_view *image, tv_pixel_format from, tv_pixel_format to, int axis)
{
    const char *own = tvi_formats[from].components, *wanted = tvi_formats[to].components;
    int sources[4] = {};
    for (int i = 0; wanted[i]; i++) {
        const char *found = strchr(own, from == TV_GREY && i < 3 ? 'y' : wanted[i]);
        sources[i] = found ? (int)(found - own) : -1;
    }
    if (tvi_channels(to) == 4)
        return look_like(tvi_swizzle(image, axis, sources), image, false);
    tv_extents shape = tv_shape(image);
    shape.v[axis] = 3;
    if (from == TV_GREY)
        return tv_broadcast(image, &shape);
    return sources[0] == 0 ? tv_slice(image, axis, 0, 3, 1) : tv_slice(image, axis, 2, TV_END, -1);
}

/// To a format whose pixels share no chroma.
static tv_view *convert_pixels(tv_view *image, const tvi_pixels *to)
{
    const tvi_pixels *from = &image->storage->pixels;
    bool yuv = tvi_is_yuv(from->format) || tvi_is_yuv(to->format);
    if (yuv ? tvi_is_yuv(from->format) && tvi_is_yuv(to->format) && tvi_same_colour(from, to)
            : from->format == to->format)
        return tv_retain(image);
    if (yuv || to->format == TV_GREY)
        return mix(image, from, to);
    return reorder(image, from->format, to->format, to->axis);
}

/// True, with its crop, if an image has the very samples that `to` needs, when its first pixel is
/// at `corner` of that.
static bool has_samples(const tv_view *image, const tvi_pixels *to, const int64_t corner[2],
                        tv_region *crop)
{
    const tvi_pixels *from = &image->storage->pixels;
    const int shift_y = tvi_formats[to->format].shift_y;
    return tvi_shares_chroma(from->format) && tvi_formats[from->format].shift_y == shift_y &&
           tvi_same_colour(from, to) && tvi_crop_of(image, crop) &&
           ((crop->origin.v[0] ^ corner[0]) & shift_y) == 0 &&
           ((crop->origin.v[1] ^ corner[1]) & 1) == 0;
}

/// For an image (h, w, c) of whole blocks.
static tv_view *compute_samples(tv_view *image, const tvi_pixels *from, const tvi_pixels *to)
{
    tvi_mix luma, chroma;
    TVI_TRY_NULL(tvi_mix_init(&luma, from, to, 0, 1));
    TVI_TRY_NULL(tvi_mix_init(&chroma, from, to, 1, 2));
    return tvi_mix_down(image, tvi_formats[to->format].shift_y, &luma, &chroma);
}

/// The components for an image (h, w, c) whose first pixel is at `corner` of the result.
static tv_status subsample(tv_view *image, const tvi_pixels *to, const int64_t corner[2],
                           tvi_components *out)
{
    tv_region crop;
    if (has_samples(image, to, corner, &crop))
        return tvi_crop_components(image, &crop, false, out);

    // Repeating the edge makes the mean of a block that of the pixels in it.
    const int shift_y = tvi_formats[to->format].shift_y;
    const int64_t top = corner[0] & shift_y, left = corner[1] & 1;
    const int64_t height = image->dims[0].size, width = image->dims[1].size;
    const int64_t bottom = (top + height) & shift_y, right = (left + width) & 1;
    TV_AUTO tv_view *blocks = top + left + bottom + right == 0
                                  ? tv_retain(image)
                                  : tv_pad(image, TV_PADDING((top, left, 0), (bottom, right, 0)),
                                           &(tv_border_options){.mode = TV_BORDER_REPLICATE});
    TV_AUTO tv_view *samples = compute_samples(blocks, &image->storage->pixels, to);
    TV_AUTO tv_view *rows = tv_slice(samples, 1, 0, -1, 1);
    TV_AUTO tv_view *luma =
        tvi_reshape_anyhow(rows, TV_EXTENTS(top + height + bottom, left + width + right));
    out->luma = tv_select(
        luma, (tv_selector[]){TV_SLICE(top, top + height, 1), TV_SLICE(left, left + width, 1)}, 2);
    out->chroma = tv_select(samples, (tv_selector[]){TV_ALL, TV_INDEX(-1)}, 2);
    return out->luma && out->chroma ? TV_OK : tvi_failed();
}

static tv_view *convert_to_planes(tv_view *image, const tvi_pixels *to)
{
    if (image->rank != 3 || to->axis != 2)
        return TVI_FAIL_NULL(
            TV_ERR_SHAPE, "%s needs an image of shape (h, w, c), not %s with channels on axis %d",
            tv_pixel_format_name(to->format), tvi_quote_shape(image).chars, to->axis);
    TVI_AUTO_COMPONENTS components = {};
    tv_view *planes[3] = {NULL}, *result = NULL;
    if (subsample(image, to, (const int64_t[]){0, 0}, &components) == TV_OK &&
        tvi_planes_for(to->format, &components, planes) == TV_OK)
        result = tvi_planar_image(to, planes, &components);
    for (int i = 0; i < 3; i++)
        tv_release(planes[i]);
    return look_like(result, image, false);
}

static tv_status find_target(const tv_view *image, tv_pixel_format format, const tv_colour *colour,
                             tvi_pixels *to)
{
    TV_TRY(tvi_require(image, TV_CAN_READ, "the image"));
    if (tvi_channel_axis(image) < 0)
        return TVI_FAIL(TV_ERR_TYPE, "the view has no pixel format: make an image of it first, and "
                                     "keep its channels whole");
    *to = image->storage->pixels;
    to->axis = tvi_channel_axis(image);
    TV_TRY(tvi_set_pixels(to, format, colour));
    if ((format == TV_UV88) != (image->storage->pixels.format == TV_UV88))
        return TVI_FAIL(
            TV_ERR_TYPE, "cannot convert %s to %s: uv88 has no luma, and is no colour format",
            tv_pixel_format_name(image->storage->pixels.format), tv_pixel_format_name(format));
    return TV_OK;
}

tv_view *tv_to_pixel_format(tv_view *image, tv_pixel_format format, const tv_colour *colour)
{
    tvi_pixels to;
    TVI_TRY_NULL(find_target(image, format, colour, &to));
    const tvi_pixels *from = &image->storage->pixels;
    if (tvi_is_yuv(from->format) && !tvi_is_yuv(format) && format != TV_GREY &&
        !tvi_same_colour(from, &to))
        return TVI_FAIL_NULL(
            TV_ERR_ARGUMENT,
            "%s has no matrix or range: state those of the %s along with its format",
            tv_pixel_format_name(format), tv_pixel_format_name(from->format));
    tv_view *result;
    if (tvi_shares_chroma(format)) {
        result = convert_to_planes(image, &to);
    } else {
        TV_AUTO tv_view *converted = convert_pixels(image, &to);
        // A computed storage that is new can take the label itself.
        bool is_new = converted && converted->storage != image->storage;
        result = is_new ? tv_retain(converted) : converted ? tvi_label_image(converted, &to) : NULL;
        to.axis = is_new ? converted->dims[to.axis].axis : to.axis;
        if (result)
            result->storage->pixels = to;
    }
    if (result) {
        result->storage->capabilities &= ~(unsigned)TV_CAN_WRITE;
        result->storage->why_read_only = "it is the lazy result of to_format";
    }
    return result;
}

tv_view *tvi_match_format(const tv_view *dst, tv_view *src)
{
    tvi_pixels to;
    const tvi_pixels *wanted = &dst->storage->pixels;
    TVI_TRY_NULL(find_target(src, wanted->format, &wanted->colour, &to));
    return convert_pixels(src, &to);
}

/// Returns `src`, which has been fitted to `dst`, as an image along the axes of the storage of
/// that.
static tv_view *as_stored(const tv_view *dst, tv_view *src)
{
    tvi_draft draft;
    tvi_draft_start(&draft, src);
    draft.names = NULL;
    for (; draft.rank < 3; draft.rank++)
        tvi_dim_init(&draft.dims[draft.rank], -1, 1);
    for (int i = 0; i < dst->rank; i++) {
        if (dst->dims[i].axis < 0)
            continue;
        tvi_dim *dim = &draft.dims[dst->dims[i].axis];
        *dim = src->dims[i];
        dim->name = NULL;
        if (dst->dims[i].step < 0)
            tvi_draft_narrow(&draft, dim, dim->size - 1, dim->size, -1);
    }
    return tvi_draft_finish(&draft);
}

static tv_view *as_one_run(tv_view *first, tv_view *second)
{
    TV_AUTO tv_view *a = tvi_reshape_anyhow(first, TV_EXTENTS(-1));
    TV_AUTO tv_view *b = tvi_reshape_anyhow(second, TV_EXTENTS(-1));
    return tv_concat((tv_view *[]){a, b}, 2, 0);
}

// One copy of both planes sees to overlap, and can be planned, like any other.
tv_status tvi_match_samples(const tv_view *dst, tv_view *src, tv_view **samples, tv_view **values)
{
    *samples = *values = NULL;
    tvi_pixels to = dst->storage->pixels, plain = {TV_YUV444, to.colour, 2};
    bool is_image = tvi_channel_axis(src) >= 0;
    if (is_image)
        TV_TRY(find_target(src, to.format, &dst->storage->pixels.colour, &to));
    TV_AUTO tv_view *fitted = tvi_fit_axes(dst, src, is_image ? tvi_channel_axis(dst) : -1);
    TV_AUTO tv_view *upright = fitted ? as_stored(dst, fitted) : NULL;
    TV_AUTO tv_view *image =
        !upright || is_image ? tv_retain(upright) : tvi_label_image(upright, &plain);
    TV_TRY(tvi_require(image, 0, "the source"));
    if (tvi_channel_axis(image) != 2)
        return TVI_FAIL(TV_ERR_SHAPE,
                        "the channels of the source %s do not meet those of the destination %s",
                        tvi_quote_shape(src).chars, tvi_quote_shape(dst).chars);

    tv_region crop, unused;
    TVI_AUTO_COMPONENTS in = {};
    TVI_AUTO_COMPONENTS out = {};
    tvi_crop_of(dst, &crop);
    bool whole_blocks = (crop.origin.v[1] | crop.size.v[1]) % 2 == 0 &&
                        ((crop.origin.v[0] | crop.size.v[0]) & tvi_formats[to.format].shift_y) == 0;
    if (whole_blocks && !has_samples(image, &to, crop.origin.v, &unused)) {
        *values = compute_samples(image, &image->storage->pixels, &to);
        *samples = tvi_crop_samples(dst, &crop);
        return *samples && *values ? TV_OK : tvi_failed();
    }
    TV_TRY(subsample(image, &to, crop.origin.v, &in));
    if (whole_blocks && tvi_formats[to.format].planes == 1) {
        tv_view *planes[3];
        TV_TRY(tvi_planes_for(to.format, &in, planes));
        *values = planes[0];
        *samples = tvi_crop_plane(dst, &crop, 0);
    } else {
        TV_TRY(tvi_crop_components(dst, &crop, true, &out));
        *values = as_one_run(in.luma, in.chroma);
        *samples = as_one_run(out.luma, out.chroma);
    }
    return *samples && *values ? TV_OK : tvi_failed();
}
