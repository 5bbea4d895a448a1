// Fetches the components of a region as rows, and hands those to the kernels.
#include "view/mixers.h"

#include "base/error.h"
#include "cpu/pattern.h"
#include "cpu/porter.h"
#include "cpu/tiers.h"

#include <tenview/geometry.h>

typedef struct mixer {
    tvi_computed computed;
    tvi_sampling sampling;
    tvi_arrangement wanted[2]; ///< of the inputs
    int axis, along;           ///< of the channels of the inputs, and of their rows; that may be -1
    int shift_y;
    int32_t sources[4]; ///< of a swizzle
    union {
        tvi_mix mixes[2]; ///< the second makes the chroma that goes with the luma of the first
        tvi_pattern pattern;
    };
} mixer;

/// The region of an input that a region of results needs.
static void input_for(const tvi_computed *computed, int which, const tv_region *region,
                      tv_region *input)
{
    const mixer *self = (const mixer *)computed;
    const tv_view *view = self->computed.inputs[which];
    input->origin.rank = input->size.rank = view->rank;
    for (int i = 0; i < view->rank; i++) {
        int shift = i == 0 ? self->shift_y : 1;
        int own = self->sampling == TVI_AVERAGED && i == 1 ? 2 : i;
        int64_t first = region->origin.v[own], end = first + region->size.v[own];
        if (i == self->axis) {
            first = 0;
            end = view->dims[i].size;
        } else if (self->sampling == TVI_AVERAGED) {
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

/// The porters of one region: for the first input, for the chroma or the lower rows, and for the
/// results.
typedef struct crew {
    tvi_porter first, second, results;
    const tvi_kernels *kernels;
} crew;

/// Mixes `length` pixels. `chroma` is NULL, or starts with the pair of the first.
static void mix_row(const tvi_mix *mix, crew *c, uint8_t *out, uint8_t *in, uint8_t *chroma,
                    int64_t length)
{
    for (int64_t at = 0, count; at < length; at += count) {
        uint8_t *to[4], *from[6] = {NULL}, *results = out + at * c->results.pixels.pitch;
        count = tvi_next_pass(length - at);
        tvi_porter_read(&c->first, in + at * c->first.pixels.pitch, count, from);
        if (chroma)
            tvi_porter_read(&c->second, chroma + at / 2 * c->second.pixels.pitch, (count + 1) / 2,
                            from + 1);
        tvi_porter_rows(&c->results, results, to);
        c->kernels->picture->mix(to, (const uint8_t **)from, count, mix);
        tvi_porter_write(&c->results, results, count);
    }
}

/// Where a patch is one pixel wide, its pitch means nothing.
static tvi_byte_pixels pixels_in(const mixer *self, const tvi_patch *patch, int64_t width,
                                 int64_t channels)
{
    return (tvi_byte_pixels){channels, width == 1 ? 1 : patch->strides[self->along],
                             channels == 1 ? 0 : patch->strides[self->axis]};
}

static void hire(tvi_porter *porter, tvi_errand errand, tvi_byte_pixels pixels, int64_t length,
                 const crew *c)
{
    tvi_porter_init(porter, errand, &pixels, length, c->kernels);
}

static void mix_pixels(const mixer *self, const tv_region *region, const tvi_patch *out,
                       const tvi_patch *in, crew *c)
{
    const int64_t width = self->along < 0 ? 1 : region->size.v[self->along];
    tvi_byte_pixels to = pixels_in(self, out, width, self->mixes->outputs);
    tvi_byte_pixels from = pixels_in(self, in, width, 3);
    tvi_lines lines;
    int64_t length = find_lines(self, region, out, to.pitch, in, from.pitch, &lines);
    hire(&c->first, TVI_READ_ROWS, from, length, c);
    hire(&c->results, TVI_WRITE_ROWS, to, length, c);
    for (int64_t line = 0, count = tvi_line_count(lines); line < count; line++)
        mix_row(self->mixes, c, tvi_line_at(lines, out, line), tvi_line_at(lines, in, line), NULL,
                length);
}

// NOLINTBEGIN(clang-analyzer-core.UndefinedBinaryOperatorResult): fetching has set the strides.
static void mix_up(const mixer *self, const tv_region *region, const tvi_patch *out,
                   const tvi_patch in[2], crew *c)
{
    // A first pixel that is the second of its pair goes alone.
    const int64_t top = region->origin.v[0], head = region->origin.v[1] % 2;
    const int64_t width = region->size.v[1], length = width - head;
    hire(&c->first, TVI_READ_ROWS, pixels_in(self, &in[0], width, 1), length, c);
    hire(&c->second, TVI_READ_PACKED, pixels_in(self, &in[1], (head + width + 1) / 2, 2),
         length / 2, c);
    hire(&c->results, TVI_WRITE_ROWS, pixels_in(self, out, width, self->mixes->outputs), length, c);
    for (int64_t y = 0; y < region->size.v[0]; y++) {
        int64_t chroma_y = ((top + y) >> self->shift_y) - (top >> self->shift_y);
        uint8_t *row = out->data + y * out->strides[0], *luma = in[0].data + y * in[0].strides[0];
        uint8_t *chroma = in[1].data + chroma_y * in[1].strides[0];
        mix_row(self->mixes, c, row, luma, chroma, head);
        if (length > 0)
            mix_row(self->mixes, c, row + head * out->strides[1], luma + head * in[0].strides[1],
                    chroma + head * in[1].strides[1], length);
    }
}

static void mix_down(const mixer *self, const tv_region *region, const tvi_patch *out,
                     const tvi_patch *in, crew *c)
{
    const int64_t length = 2 * region->size.v[2], first = region->origin.v[1];
    hire(&c->first, TVI_READ_ROWS, pixels_in(self, in, length, 3), length, c);
    hire(&c->second, TVI_READ_ROWS, c->first.pixels, length, c);
    for (int64_t y = 0; y < region->size.v[0]; y++) {
        for (int64_t at = 0, count; at < length; at += count) {
            uint8_t *from[6];
            uint8_t *upper = in->data + (y << self->shift_y) * in->strides[0] + at * in->strides[1];
            count = tvi_next_pass(length - at);
            tvi_porter_read(&c->first, upper, count, from);
            if (self->shift_y)
                tvi_porter_read(&c->second, upper + in->strides[0], count, from + 3);
            else
                tvi_porter_rows(&c->first, upper, from + 3);
            for (int64_t i = 0; i < region->size.v[1]; i++) {
                bool is_chroma = first + i > self->shift_y;
                uint8_t **rows = from + (is_chroma ? 0 : 3 * (first + i));
                c->kernels->picture->mix(
                    (uint8_t *[4]){out->data + y * out->strides[0] + i * out->strides[1] + at},
                    (const uint8_t **)rows, count, &self->mixes[is_chroma]);
            }
        }
    }
}

// NOLINTEND(clang-analyzer-core.UndefinedBinaryOperatorResult)

static tv_status compute_mix(const tvi_computed *computed, const tv_region *region,
                             const tvi_patch *out, tvi_workshop *workshop)
{
    const mixer *self = (const mixer *)computed;
    tvi_patch in[2];
    crew c;
    c.kernels = workshop->kernels;
    TV_TRY(fetch_inputs(self, region, workshop, in));
    switch (self->sampling) {
    case TVI_ONE_TO_ONE: mix_pixels(self, region, out, in, &c); break;
    case TVI_REPEATED: mix_up(self, region, out, in, &c); break;
    case TVI_AVERAGED: mix_down(self, region, out, in, &c); break;
    }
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
        self->pattern.kernels->shuffle(tvi_line_at(lines, out, line), 0,
                                       tvi_line_at(lines, in, line), length, &self->pattern);
    return TV_OK;
}

static void describe(const tvi_storage *storage, tvi_text *text)
{
    (void)storage;
    tvi_text_add(text, "computed from other planes");
}

static tvi_rule mix_rule(const tvi_computed *computed)
{
    const mixer *self = (const mixer *)computed;
    if (self->sampling == TVI_REPEATED)
        return (tvi_rule){TV_METHOD_MIX_UP, {0, 1}, .mixes = self->mixes, .shift_y = self->shift_y};
    return (tvi_rule){self->sampling == TVI_AVERAGED ? TV_METHOD_MIX_DOWN : TV_METHOD_MIX,
                      {-1, -1},
                      .mixes = self->mixes,
                      .shift_y = self->shift_y};
}

static tvi_rule swizzle_rule(const tvi_computed *computed)
{
    return (tvi_rule){TV_METHOD_SWIZZLE, {-1, -1}, .sources = ((const mixer *)computed)->sources};
}

static const tvi_recipe MIX = {input_for, room, compute_mix, mix_rule},
                        SWIZZLE = {input_for, room, compute_swizzle, swizzle_rule};
static const tvi_storage_class MIXER = {
    .describe = describe, .destroy = tvi_computed_destroy, .recipe = &MIX};
static const tvi_storage_class SWIZZLER = {
    .describe = describe, .destroy = tvi_computed_destroy, .recipe = &SWIZZLE};

static const tvi_arrangement ROWS = {{0, 1}, 1}, PLANES = {{2, 0, 1}, 1};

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
    self->sampling = TVI_ONE_TO_ONE;
    self->wanted[0] = *arrangement;
    self->along = 1;
    self->shift_y = 0;
    return self;
}

/// Memory is read where it lies, if a porter can do that.
static void take_in_place(mixer *self, int input)
{
    const tv_view *view = self->computed.inputs[input];
    if (!view || !tvi_is_memory(view->storage) || self->along < 0)
        return;
    tvi_layout layout;
    tvi_lower(view, &layout);
    bool has_channels = self->axis < view->rank;
    tvi_byte_pixels pixels = {has_channels ? layout.shape.v[self->axis] : 1,
                              layout.strides[self->along] / 8,
                              has_channels ? layout.strides[self->axis] / 8 : 0};
    if (tvi_porter_takes(&pixels))
        self->wanted[input].dense = 0;
}

static tv_view *finish(mixer *self, const tvi_mix *mix, tvi_sampling sampling)
{
    self->mixes[0] = *mix;
    self->sampling = sampling;
    self->mixes[0].sampling = sampling == TVI_AVERAGED ? TVI_ONE_TO_ONE : sampling;
    self->computed.packs_too = sampling != TVI_AVERAGED && mix->outputs > 1 && self->along >= 0;
    take_in_place(self, 0);
    take_in_place(self, 1);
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
    if (!self)
        return NULL;
    self->along = view->rank > 1 ? planes.order[view->rank - 1] : -1;
    return finish(self, mix, TVI_ONE_TO_ONE);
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
    self->wanted[1] = PLANES;
    self->shift_y = shift_y;
    return finish(self, mix, TVI_REPEATED);
}

tv_view *tvi_mix_down(tv_view *view, int shift_y, const tvi_mix *luma, const tvi_mix *chroma)
{
    TVI_TRY_NULL(tvi_require(view, 0, "the image"));
    TV_AUTO tv_view *input = three_channels(view, 2);
    mixer *self =
        new_mixer(&MIXER, input, NULL,
                  TV_EXTENTS(view->dims[0].size >> shift_y, 2 + shift_y, view->dims[1].size / 2, 2),
                  2, &(tvi_arrangement){{1, 0, 2, 3}, 2});
    if (!self)
        return NULL;
    self->computed.whole_axis = 3;
    self->wanted[0] = PLANES;
    self->shift_y = shift_y;
    self->mixes[1] = *chroma;
    self->mixes[1].sampling = TVI_AVERAGED;
    return finish(self, luma, TVI_AVERAGED);
}

tv_view *tvi_swizzle(tv_view *view, int axis, const int sources[4])
{
    tv_extents shape = tv_shape(view);
    tvi_arrangement pixels = {.dense = view->rank > 1 ? 2 : 1};
    tvi_pixel pixel = {.width = 1, .pitch = shape.v[axis], .count = 4};
    shape.v[axis] = 4;
    tvi_order_like(view, pixels.order);
    tvi_move_in_order(pixels.order, axis, view->rank - 1);
    const tvi_kernels *kernels = tvi_current_tier();
    mixer *self = kernels ? new_mixer(&SWIZZLER, view, NULL, &shape, axis, &pixels) : NULL;
    if (!self)
        return NULL;
    for (int i = 0; i < 4; i++)
        pixel.at[i] = tvi_max(self->sources[i] = sources[i], 0);
    self->pattern.kernels = kernels;
    tvi_pattern_reorder(&self->pattern, &pixel);
    for (int i = 0; i < 4; i++)
        self->pattern.set_bits |= sources[i] < 0 ? UINT32_C(255) << 8 * i : 0;
    return tvi_root_view(&self->computed.storage, NULL, NULL);
}
