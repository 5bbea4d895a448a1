// From planes to luma and chroma, and back.
#include "view/planes.h"

#include "base/error.h"
#include "view/mixers.h"
#include "view/reshape.h"

#include <tenview/compose.h>
#include <tenview/geometry.h>

void tvi_components_release(tvi_components *components)
{
    tv_release(components->luma);
    tv_release(components->chroma);
    *components = (tvi_components){};
}

static tv_status check_components(const tvi_components *components)
{
    return components->luma && components->chroma ? TV_OK : tvi_failed();
}

static tv_view *channel(tv_view *view, int64_t index)
{
    return tv_select(view, (tv_selector[]){TV_ELLIPSIS, TV_INDEX(index)}, 2);
}

static tv_status find_components(const tvi_format *format, tv_view *const *planes,
                                 tvi_components *out)
{
    if (format->planes == 1) {
        TV_AUTO tv_view *chroma = channel(planes[0], !format->chroma_first);
        out->luma = channel(planes[0], format->chroma_first);
        out->chroma = tvi_reshape_anyhow(
            chroma, TV_EXTENTS(tv_size(planes[0], 0), tv_size(planes[0], 1) / 2, 2));
    } else {
        out->luma = tv_retain(planes[0]);
        out->chroma = format->planes == 3 ? tv_stack(planes + 1, 2, 2)
                      : format->v_first   ? tv_flip(planes[1], 2)
                                          : tv_retain(planes[1]);
    }
    return check_components(out);
}

static tv_view *interleave(const tvi_format *format, const tvi_components *components)
{
    int64_t height = tv_size(components->chroma, 0), width = 2 * tv_size(components->chroma, 1);
    TV_AUTO tv_view *luma =
        tv_pad(components->luma, TV_PADDING((0, 0), (0, width - tv_size(components->luma, 1))),
               &(tv_border_options){.mode = TV_BORDER_REPLICATE});
    TV_AUTO tv_view *chroma = tvi_reshape_anyhow(components->chroma, TV_EXTENTS(height, width));
    tv_view *halves[] = {format->chroma_first ? chroma : luma,
                         format->chroma_first ? luma : chroma};
    TV_AUTO tv_view *pairs = tv_stack(halves, 2, 2);
    return tvi_by_planes(pairs);
}

tv_status tvi_planes_for(tv_pixel_format format, const tvi_components *components,
                         tv_view *planes[3])
{
    const tvi_format *facts = &tvi_formats[format];
    planes[0] = facts->planes == 1 ? interleave(facts, components) : tv_retain(components->luma);
    planes[1] = planes[2] = NULL;
    if (facts->planes == 2)
        planes[1] = facts->v_first ? tv_flip(components->chroma, 2) : tv_retain(components->chroma);
    for (int i = 1; facts->planes == 3 && i < 3; i++)
        planes[i] = channel(components->chroma, i - 1);
    for (int i = 0; i < facts->planes; i++)
        TV_TRY(tvi_require(planes[i], 0, "a plane"));
    return TV_OK;
}

static tv_status resolve(tvi_transfer *transfer, tvi_side *side, tvi_visitor *visitor)
{
    tvi_side_enter(side, &transfer->shape, ((const tvi_layer *)side->storage)->input);
    return tvi_walk(transfer, visitor);
}

static void describe(const tvi_storage *storage, tvi_text *text)
{
    const tvi_storage *first = ((const tvi_planar *)storage)->planes[0]->storage;
    first->class->describe(first, text);
}

static void destroy(tvi_storage *storage)
{
    tvi_planar *self = (tvi_planar *)storage;
    for (int i = 0; i < 3; i++)
        tvi_let_go(self->planes[i]);
    tvi_components_release(&self->stored);
    tv_release(self->pairs);
    tvi_layer_destroy(storage);
}

static const tvi_storage_class PLANAR = {
    .resolve = resolve, .describe = describe, .destroy = destroy};

static tv_status adopt_planes(tvi_planar *self, tv_view *const *planes, int count)
{
    tvi_storage *storage = &self->layer.storage;
    storage->capabilities = TV_CAN_READ_WRITE;
    storage->why_read_only =
        "its pixels share chroma, so only a crop with all three channels can be, "
        "and only by a copy of its own; or write its planes";
    for (int i = 0; i < count; i++) {
        TV_TRY(tvi_storage_add_input(storage, planes[i]));
        self->planes[i] = planes[i];
    }
    return TV_OK;
}

tv_view *tvi_planar_image(const tvi_pixels *pixels, tv_view *const *planes,
                          const tvi_components *made_of)
{
    const tvi_format *format = &tvi_formats[pixels->format];
    TVI_AUTO_COMPONENTS stored = {};
    tvi_mix same;
    if (made_of)
        stored = (tvi_components){tv_retain(made_of->luma), tv_retain(made_of->chroma)};
    else
        TVI_TRY_NULL(find_components(format, planes, &stored));
    TVI_TRY_NULL(tvi_mix_init(&same, pixels, pixels, 0, 3));
    TV_AUTO tv_view *pairs =
        format->planes == 3 && !made_of ? tvi_by_planes(stored.chroma) : tv_retain(stored.chroma);
    TV_AUTO tv_view *full = tvi_mix_up(stored.luma, stored.chroma, format->shift_y, &same);
    tvi_planar *self = full ? tvi_layer_new(sizeof *self, &PLANAR, TV_CAN_READ, full, TV_U8,
                                            &full->storage->layout.shape)
                            : NULL;
    if (!self)
        return NULL;
    tvi_storage *storage = &self->layer.storage;
    storage->layout = full->storage->layout;
    storage->pixels = *pixels;
    storage->pixels.axis = 2;
    self->planes[0] = self->planes[1] = self->planes[2] = NULL;
    self->stored = (tvi_components){tv_retain(stored.luma), tv_retain(stored.chroma)};
    self->pairs = tv_retain(pairs);
    if (adopt_planes(self, planes, format->planes) != TV_OK) {
        tvi_storage_destroy(storage);
        return NULL;
    }
    return tvi_root_view(storage, "hwc", NULL);
}

bool tvi_crop_of(const tv_view *image, tv_region *crop)
{
    bool plain = image->rank == 3;
    *crop = *TV_REGION((image->origin[0], image->origin[1]), (1, 1));
    for (int i = 0; i < image->rank; i++) {
        const tvi_dim *dim = &image->dims[i];
        plain &= dim->axis == i && (dim->step == 1 || dim->size <= 1);
        if (dim->axis < 0 || dim->axis == 2)
            continue;
        crop->size.v[dim->axis] = dim->size == 0 ? 0 : tvi_abs(dim->step) * (dim->size - 1) + 1;
        if (dim->step < 0 && dim->size > 0)
            crop->origin.v[dim->axis] -= crop->size.v[dim->axis] - 1;
    }
    return plain;
}

/// Keeps the samples, `1 << shift` pixels to each, that a crop uses. Each is `length` long.
static tv_view *cut(tv_view *view, const tv_region *crop, int shift_y, int shift_x, int64_t length)
{
    tv_selector ranges[2];
    for (int i = 0; i < 2; i++) {
        int shift = i == 0 ? shift_y : shift_x;
        int64_t first = crop->origin.v[i] >> shift, each = i == 0 ? 1 : length;
        int64_t end =
            crop->size.v[i] == 0 ? first : ((crop->origin.v[i] + crop->size.v[i] - 1) >> shift) + 1;
        ranges[i] = (tv_selector)TV_SLICE(first * each, end * each, 1);
    }
    return tv_select(view, ranges, 2);
}

tv_status tvi_crop_components(const tv_view *image, const tv_region *crop, bool write,
                              tvi_components *out)
{
    const tvi_planar *self = (const tvi_planar *)image->storage;
    out->luma = cut(self->stored.luma, crop, 0, 0, 1);
    out->chroma = cut(write ? self->stored.chroma : self->pairs, crop,
                      tvi_formats[image->storage->pixels.format].shift_y, 1, 1);
    return check_components(out);
}

tv_view *tvi_crop_samples(const tv_view *image, const tv_region *crop)
{
    const tvi_format *format = &tvi_formats[image->storage->pixels.format];
    const int64_t height = crop->size.v[0] >> format->shift_y, width = crop->size.v[1] / 2;
    if (format->planes == 1) {
        TV_AUTO tv_view *plane = tvi_crop_plane(image, crop, 0);
        TV_AUTO tv_view *blocks = tvi_reshape_anyhow(plane, TV_EXTENTS(height, width, 2, 2));
        TV_AUTO tv_view *rows = tv_permute(blocks, TV_EXTENTS(0, 3, 1, 2));
        return format->chroma_first ? tv_flip(rows, 1) : tv_retain(rows);
    }
    TVI_AUTO_COMPONENTS own = {};
    TVI_TRY_NULL(tvi_crop_components(image, crop, true, &own));
    TV_AUTO tv_view *luma =
        tvi_reshape_anyhow(own.luma, TV_EXTENTS(height, 1 + format->shift_y, width, 2));
    TV_AUTO tv_view *chroma = tvi_reshape_anyhow(own.chroma, TV_EXTENTS(height, 1, width, 2));
    return tv_concat((tv_view *[]){luma, chroma}, 2, 1);
}

tv_view *tvi_crop_plane(const tv_view *image, const tv_region *crop, int index)
{
    const tvi_format *format = &tvi_formats[image->storage->pixels.format];
    tv_view *plane = ((const tvi_planar *)image->storage)->planes[index];
    if (format->planes == 1)
        return cut(plane, crop, 0, 1, 2);
    return cut(plane, crop, index > 0, index > 0, 1);
}
