// Fetches the components of a region as rows, and hands those to the kernels.
#include "view/mixers.h"

#include "base/error.h"
#include "cpu/pattern.h"

#include <tenview/geometry.h>

typedef struct mixer {
    tvi_computed computed;
    tvi_arrangement wanted[2]; ///< of the inputs
    int axis, shift_y;
    union {
        tvi_mix mix;
        tvi_pattern pattern;
    };
} mixer;

static bool is_swizzle(const mixer *self);

/// The region of an input that a region of results needs.
static void input_for(const tvi_computed *computed, int which, const tv_region *region,
                      tv_region *input)
{
    const mixer *self = (const mixer *)computed;
    const tv_view *view = self->computed.inputs[which];
    tvi_sampling sampling = is_swizzle(self) ? TVI_ONE_TO_ONE : self->mix.sampling;
    input->origin.rank = input->size.rank = view->rank;
    for (int i = 0; i < view->rank; i++) {
        int shift = i == 0 ? self->shift_y : 1;
        int64_t first = region->origin.v[i], end = first + region->size.v[i];
        if (i == self->axis) {
            first = 0;
            end = view->dims[i].size;
        } else if (sampling == TVI_AVERAGED) {
            first <<= shift;
            end <<= shift;
        } else if (which == 1) {
            first >>= shift;
            end = ((end - 1) >> shift) + 1;
        }
        input->origin.v[i] = first;
        input->size.v[i] = end - first;
    }
}

static int64_t room(const tvi_computed *computed, const tv_region *region)
{
    const mixer *self = (const mixer *)computed;
    int64_t bytes = 0;
    for (int i = 0; i < 2 && computed->inputs[i]; i++) {
        tv_region input;
        input_for(computed, i, region, &input);
        bytes += tvi_room_to_fetch(computed->inputs[i], &input.size, &self->wanted[i]);
    }
    return bytes;
}

static tv_status fetch_inputs(const mixer *self, const tv_region *region, tvi_workshop *workshop,
                              tvi_patch in[2])
{
    uint8_t *room = workshop->room;
    for (int i = 0; i < 2 && self->computed.inputs[i]; i++) {
        const tv_view *view = self->computed.inputs[i];
        tv_region input;
        input_for(&self->computed, i, region, &input);
        TV_TRY(tvi_fetch(view, &input, &self->wanted[i], room, workshop->copier, &in[i]));
        room += tvi_room_to_fetch(view, &input.size, &self->wanted[i]);
    }
    return TV_OK;
}

/// The lines of a region that has the same pixels as its input, and their length. Axes that
/// continue a line in both patches are taken into it.
static int64_t find_lines(const mixer *self, const tv_region *region, const tvi_patch *out,
                          int64_t out_pitch, const tvi_patch *in, int64_t in_pitch,
                          tvi_lines *lines)
{
    int64_t length = 1;
    *lines = (tvi_lines){&region->size, 0};
    for (int i = region->size.rank - 1; i >= 0; i--) {
        int axis = self->computed.arrangement.order[i];
        if (axis == self->axis || region->size.v[axis] == 1)
            continue;
        if (lines->across == 0 && out->strides[axis] == length * out_pitch &&
            in->strides[axis] == length * in_pitch)
            length *= region->size.v[axis];
        else
            lines->across |= UINT32_C(1) << axis;
    }
    return length;
}

static void point_at_planes(uint8_t **rows, int count, uint8_t *first, int64_t stride)
{
    for (int i = 0; i < count; i++)
        rows[i] = first + i * stride;
}

static void mix_pixels(const mixer *self, const tv_region *region, const tvi_patch *out,
                       const tvi_patch *in, const tvi_picture_kernels *kernels)
{
    tvi_lines lines;
    int64_t length = find_lines(self, region, out, 1, in, 1, &lines);
    for (int64_t line = 0, count = tvi_line_count(lines); line < count; line++) {
        uint8_t *to[4], *from[6] = {NULL};
        point_at_planes(to, self->mix.outputs, tvi_line_at(lines, out, line),
                        out->strides[self->axis]);
        point_at_planes(from, 3, tvi_line_at(lines, in, line), in->strides[self->axis]);
        kernels->mix(to, (const uint8_t **)from, length, &self->mix);
    }
}

static void mix_up(const mixer *self, const tv_region *region, const tvi_patch *out,
                   const tvi_patch in[2], const tvi_picture_kernels *kernels)
{
    // A first pixel that is the second of its pair goes alone.
    const int64_t top = region->origin.v[0], head = region->origin.v[1] % 2;
    for (int64_t y = 0; y < region->size.v[0]; y++) {
        const uint8_t *luma = in[0].data + y * in[0].strides[0];
        const uint8_t *chroma =
            in[1].data + (((top + y) >> self->shift_y) - (top >> self->shift_y)) * in[1].strides[0];
        uint8_t *to[4], *row = out->data + y * out->strides[0];
        point_at_planes(to, self->mix.outputs, row, out->strides[2]);
        if (head)
            kernels->mix(to, (const uint8_t *[6]){luma, chroma}, 1, &self->mix);
        point_at_planes(to, self->mix.outputs, row + head, out->strides[2]);
        kernels->mix(to, (const uint8_t *[6]){luma + head, chroma + 2 * head},
                     region->size.v[1] - head, &self->mix);
    }
}

static void mix_down(const mixer *self, const tv_region *region, const tvi_patch *out,
                     const tvi_patch *in, const tvi_picture_kernels *kernels)
{
    for (int64_t y = 0; y < region->size.v[0]; y++) {
        uint8_t *from[6], *upper = in->data + (y << self->shift_y) * in->strides[0];
        point_at_planes(from, 3, upper, in->strides[2]);
        point_at_planes(from + 3, 3, upper + self->shift_y * in->strides[0], in->strides[2]);
        kernels->mix((uint8_t *[4]){out->data + y * out->strides[0]}, (const uint8_t **)from,
                     2 * region->size.v[1], &self->mix);
    }
}

static tv_status compute_mix(const tvi_computed *computed, const tv_region *region,
                             const tvi_patch *out, tvi_workshop *workshop)
{
    const mixer *self = (const mixer *)computed;
    tvi_patch in[2];
    TV_TRY(fetch_inputs(self, region, workshop, in));
    (self->mix.sampling == TVI_REPEATED ? mix_up
     : self->mix.sampling == TVI_AVERAGED
         ? mix_down
         : mix_pixels)(self, region, out, in, workshop->kernels->picture);
    return TV_OK;
}

static tv_status compute_swizzle(const tvi_computed *computed, const tv_region *region,
                                 const tvi_patch *out, tvi_workshop *workshop)
{
    const mixer *self = (const mixer *)computed;
    tvi_patch in[2];
    tvi_lines lines;
    TV_TRY(fetch_inputs(self, region, workshop, in));
    int64_t length = find_lines(self, region, out, 4, in, self->pattern.src_pitch, &lines);
    for (int64_t line = 0, count = tvi_line_count(lines); line < count; line++)
        workshop->kernels->shuffle(tvi_line_at(lines, out, line), 0, tvi_line_at(lines, in, line),
                                   length, &self->pattern);
    return TV_OK;
}

static void describe(const tvi_storage *storage, tvi_text *text)
{
    (void)storage;
    tvi_text_add(text, "computed from other planes");
}

static const tvi_recipe MIX = {input_for, room, compute_mix},
                        SWIZZLE = {input_for, room, compute_swizzle};
static const tvi_storage_class MIXER = {
    .describe = describe, .destroy = tvi_computed_destroy, .recipe = &MIX};
static const tvi_storage_class SWIZZLER = {
    .describe = describe, .destroy = tvi_computed_destroy, .recipe = &SWIZZLE};

static bool is_swizzle(const mixer *self)
{
    return self->computed.storage.class == &SWIZZLER;
}

static const tvi_arrangement ROWS = {{0, 1}, 1}, PLANES = {{2, 0, 1}, 1}, PIXELS = {{0, 1, 2}, 2};

static mixer *new_mixer(const tvi_storage_class *class, tv_view *first, tv_view *second,
                        const tv_extents *shape, int axis, const tvi_arrangement *arrangement)
{
    TVI_TRY_NULL(tvi_require(first, TV_CAN_READ, "the image"));
    TVI_TRY_NULL(tvi_check_shape(TV_U8, shape));
    mixer *self = tvi_computed_new(sizeof *self, class, first, second, TV_U8, shape, arrangement);
    if (!self)
        return NULL;
    self->computed.storage.why_read_only = "it is the lazy result of to_format";
    self->computed.whole_axis = self->axis = axis;
    self->wanted[0] = *arrangement;
    self->shift_y = 0;
    return self;
}

static tv_view *finish(mixer *self, const tvi_mix *mix, tvi_sampling sampling)
{
    self->mix = *mix;
    self->mix.sampling = sampling;
    return tvi_root_view(&self->computed.storage, NULL, NULL);
}

static tv_view *three_channels(tv_view *view, int axis)
{
    tv_extents shape = tv_shape(view);
    shape.v[axis] = 3;
    return view->dims[axis].size == 1 ? tv_broadcast(view, &shape) : tv_slice(view, axis, 0, 3, 1);
}

tv_view *tvi_mix_pixels(tv_view *view, int axis, const tvi_mix *mix)
{
    TV_AUTO tv_view *input = three_channels(view, axis);
    tv_extents shape = tv_shape(view);
    tvi_arrangement planes = {.dense = view->rank > 1};
    shape.v[axis] = mix->outputs;
    tvi_order_like(view, planes.order);
    tvi_move_in_order(planes.order, axis, 0);
    mixer *self = new_mixer(&MIXER, input, NULL, &shape, axis, &planes);
    return self ? finish(self, mix, TVI_ONE_TO_ONE) : NULL;
}

tv_view *tvi_mix_up(tv_view *luma, tv_view *chroma, int shift_y, const tvi_mix *mix)
{
    TVI_TRY_NULL(tvi_require(chroma, TV_CAN_READ, "the image"));
    mixer *self =
        new_mixer(&MIXER, luma, chroma,
                  TV_EXTENTS(tv_size(luma, 0), tv_size(luma, 1), mix->outputs), 2, &PLANES);
    if (!self)
        return NULL;
    self->wanted[0] = ROWS;
    self->wanted[1] = PIXELS;
    self->shift_y = shift_y;
    return finish(self, mix, TVI_REPEATED);
}

tv_view *tvi_mix_down(tv_view *view, int shift_y, const tvi_mix *mix)
{
    TVI_TRY_NULL(tvi_require(view, 0, "the image"));
    TV_AUTO tv_view *input = three_channels(view, 2);
    mixer *self =
        new_mixer(&MIXER, input, NULL,
                  TV_EXTENTS(view->dims[0].size >> shift_y, view->dims[1].size / 2, 2), 2, &PIXELS);
    if (!self)
        return NULL;
    self->wanted[0] = PLANES;
    self->shift_y = shift_y;
    return finish(self, mix, TVI_AVERAGED);
}

tv_view *tvi_swizzle(tv_view *view, int axis, const int sources[4])
{
    tv_extents shape = tv_shape(view);
    tvi_arrangement pixels = {.dense = view->rank > 1 ? 2 : 1};
    tvi_pixel pixel = {.width = 1, .pitch = shape.v[axis], .count = 4};
    shape.v[axis] = 4;
    tvi_order_like(view, pixels.order);
    tvi_move_in_order(pixels.order, axis, view->rank - 1);
    mixer *self = new_mixer(&SWIZZLER, view, NULL, &shape, axis, &pixels);
    if (!self)
        return NULL;
    for (int i = 0; i < 4; i++)
        pixel.at[i] = tvi_max(sources[i], 0);
    tvi_pattern_reorder(&self->pattern, &pixel);
    for (int i = 0; i < 4; i++)
        self->pattern.set_bits |= sources[i] < 0 ? UINT32_C(255) << 8 * i : 0;
    return tvi_root_view(&self->computed.storage, NULL, NULL);
}
