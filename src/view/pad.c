// Lazy padding: a storage for each padded axis, whose margins show a constant, or the input again.
#include "base/error.h"
#include "common/arith.h"
#include "view/memory.h"
#include "view/scales.h"
#include "view/transfer.h"

#include <tenview/compose.h>
#include <tenview/geometry.h>

static constexpr int64_t MANY_LAPS = 8;

typedef struct pad {
    tvi_layer layer;
    int axis;
    int64_t before;
    tv_border mode;
    tv_view *constant; ///< broadcast to this storage's shape; NULL in other modes
} pad;

static tvi_segment segment_at(const tvi_storage *storage, int64_t coordinate)
{
    const pad *self = (const pad *)storage;
    const tv_view *input = self->layer.input;
    int64_t size = input->dims[self->axis].size, index = coordinate - self->before;
    if (index >= 0 && index < size)
        return (tvi_segment){self->before, self->before + size, input, 0, 1};

    if (self->mode == TV_BORDER_CONSTANT || self->mode == TV_BORDER_REPLICATE || size == 1) {
        tvi_segment margin = {0, self->before, input, 0, 0};
        if (index >= 0)
            margin = (tvi_segment){self->before + size, storage->layout.shape.v[self->axis], input,
                                   size - 1, 0};
        if (self->constant)
            margin.input = self->constant;
        return margin;
    }

    // The margins are whole laps over the input. Reflection leaves out the element that it turns
    // at.
    int64_t skipped = self->mode == TV_BORDER_REFLECT, length = size - skipped;
    int64_t shift = index < 0 ? 0 : skipped;
    int64_t lap = tvi_floor_div(index - shift, length), begin = self->before + shift + lap * length;
    if (lap % 2 == 0 || self->mode == TV_BORDER_WRAP)
        return (tvi_segment){begin, begin + length, input, shift, 1};
    return (tvi_segment){begin, begin + length, input, size - 1 - shift, -1};
}

/// A few resampled elements can span any number of laps, and to look at one is to look at all.
static void keep_one_lap(const pad *self, tvi_transfer *transfer, tvi_side *side)
{
    const int64_t size = self->layer.input->dims[self->axis].size;
    const tvi_reach reach = tvi_side_reach(side, &transfer->shape, self->axis);
    if (self->mode < TV_BORDER_REFLECT || size == 1 || reach.count / MANY_LAPS < size)
        return;
    for (int i = 0; i < transfer->shape.rank; i++)
        if (side->axis[i] == self->axis && i != reach.coarsest)
            tvi_transfer_narrow(transfer, i, 0, 1);
    side->origin[self->axis] = self->before;
    side->step[reach.coarsest] = 1;
    transfer->shape.v[reach.coarsest] = size;
    transfer->index.bits = 0; // the scales of later steps lie along the axis as it was
}

static tv_status resolve(tvi_transfer *transfer, tvi_side *side, tvi_visitor *visitor)
{
    const pad *self = (const pad *)side->storage;
    if (tvi_only_looks(transfer))
        keep_one_lap(self, transfer, side);
    return tvi_walk_segments(transfer, side, self->axis, segment_at, visitor);
}

static void describe(const tvi_storage *storage, tvi_text *text)
{
    (void)storage;
    tvi_text_add(text, "lazily padded");
}

static void destroy(tvi_storage *storage)
{
    tv_release(((pad *)storage)->constant);
    tvi_layer_destroy(storage);
}

static const tvi_storage_class PAD = {
    .resolve = resolve, .describe = describe, .destroy = destroy, .cuts = true};

static tv_view *pad_axis(tv_view *view, int axis, int64_t before, int64_t after, tv_border mode,
                         tv_view *constant)
{
    const tvi_dim *old = &view->dims[axis];
    if (old->size == 0 && mode != TV_BORDER_CONSTANT && before + after > 0)
        return TVI_FAIL_NULL(TV_ERR_SHAPE,
                             "axis %d is empty, and can be padded only with a constant", axis);
    tv_extents shape = tv_shape(view);
    shape.v[axis] += before + after;
    pad *self = tvi_layer_new(sizeof *self, &PAD, TV_CAN_READ, view, tv_dtype_of(view), &shape);
    if (!self)
        return NULL;
    tvi_storage *storage = &self->layer.storage;
    storage->why_read_only = "it is the lazy result of pad";
    tvi_keep_format(storage, view);
    self->axis = axis;
    self->before = before;
    self->mode = mode;
    self->constant = NULL;
    if (constant && !(self->constant = tv_broadcast(constant, &shape))) {
        tvi_storage_destroy(storage);
        return NULL;
    }

    tvi_draft draft;
    tvi_draft_root(&draft, storage);
    tvi_draft_label_like(&draft, view);
    tvi_dim *dim = &draft.dims[axis];
    dim->valid_begin = tvi_all_valid(old) ? 0 : before + tvi_min(old->valid_begin, old->size);
    dim->valid_end = tvi_all_valid(old) ? INT64_MAX : before + tvi_min(old->valid_end, old->size);
    return tvi_draft_finish(&draft);
}

tv_view *tv_pad(tv_view *view, const tv_padding *widths, const tv_border_options *options)
{
    static const tv_border_options DEFAULTS;
    options = options ? options : &DEFAULTS;
    TV_AUTO tv_view *input = tvi_real(view);
    TVI_TRY_NULL(tvi_require(input, TV_CAN_READ, "the view"));
    if ((unsigned)options->mode > TV_BORDER_WRAP)
        return TVI_FAIL_NULL(TV_ERR_ARGUMENT, "%d is not a tv_border", (int)options->mode);
    tv_padding padding;
    tv_extents shape = tv_shape(input);
    TVI_TRY_NULL(tvi_take_padding(&padding, widths, input->rank));
    TVI_TRY_NULL(tvi_padded_shape(&shape, tv_dtype_of(input), &shape, &padding));
    TV_AUTO tv_view *constant = NULL;
    if (options->mode == TV_BORDER_CONSTANT &&
        !(constant = tvi_constant(&options->value, tv_dtype_of(input))))
        return NULL;

    // The outermost axis goes on last, so that its margins are one piece each.
    tv_view *result = tv_retain(input);
    for (int axis = input->rank - 1; result && axis >= 0; axis--) {
        if (padding.before.v[axis] + padding.after.v[axis] > 0) {
            TV_AUTO tv_view *inner = result;
            result = pad_axis(inner, axis, padding.before.v[axis], padding.after.v[axis],
                              options->mode, constant);
        }
    }
    if (result != input)
        return result;
    tv_release(result);
    return tv_astype(input, tv_dtype_of(input), NULL); // read-only, like any other result
}

tv_status tv_border_from_name(const char *name, tv_border *border)
{
    static const char *const NAMES[] = {"constant", "replicate edge", "reflect", "symmetric",
                                        "wrap"};
    return tvi_find_choice("mode", NAMES, TVI_LENGTH(NAMES), name, (unsigned *)border);
}
