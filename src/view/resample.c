// The storage that resamples. Each row of the result is made from two of the input.
#include "base/error.h"
#include "cpu/stretcher.h"
#include "cpu/tiers.h"
#include "cpu/tuning.h"
#include "view/axes.h"
#include "view/computed.h"
#include "view/scales.h"

enum {
    ROWS_AT_ONCE = 64
};

typedef struct resampler {
    tvi_computed computed;
    int down, along; ///< the axes; `down` is -1 if only one is resampled
    bool turned;     ///< rows lie side by side in the input, so that many cost little more than one
    tvi_ratio ratios[2];
    tvi_arrangement wanted; ///< of the input
    int64_t pitch, step; ///< as in tvi_byte_pixels, for pixels that are read in place; or 0 and 1
    uint8_t ties[];
} resampler;

/// The first thing in the workshop.
typedef struct bench {
    alignas(TVI_CACHE_LINE) tvi_stretcher stretcher;
} bench;

static int64_t last_of(const tvi_tap *tap)
{
    return tap->first + (tap->weight > 0);
}

static void input_for(const tvi_computed *computed, int input, const tv_region *region,
                      tv_region *needed)
{
    (void)input;
    const resampler *self = (const resampler *)computed;
    const int axes[] = {self->down, self->along};
    tvi_extents_copy(&needed->origin, &region->origin);
    tvi_extents_copy(&needed->size, &region->size);
    for (int i = self->down < 0; i < 2; i++) {
        int64_t *origin = &needed->origin.v[axes[i]], *size = &needed->size.v[axes[i]];
        tvi_tap low, high;
        tvi_list_taps(&self->ratios[i], *origin, 1, &low);
        tvi_list_taps(&self->ratios[i], *origin + *size - 1, 1, &high);
        *origin = low.first;
        *size = last_of(&high) + 1 - low.first;
    }
}

/// Sets the stretcher's first fields, and gives the input that one row of the region needs, but
/// for where along `down` that is.
static void measure(const resampler *self, const tv_region *region, tvi_stretcher *s,
                    tv_region *input)
{
    const tvi_arrangement *arrangement = &self->computed.arrangement;
    const int rank = region->size.rank;
    s->kernels = tvi_current_tier();
    s->dtype = self->computed.storage.layout.dtype;
    s->linear = self->ratios[1].method == TV_LINEAR;
    int64_t channels = 1;
    for (int i = rank - arrangement->dense + 1; i < rank; i++)
        channels *= region->size.v[arrangement->order[i]];
    s->pixels = (tvi_byte_pixels){channels, self->pitch ? self->pitch : channels, self->step};
    s->first = region->origin.v[self->along];
    s->count = region->size.v[self->along];
    input_for(&self->computed, 0, region, input);
    s->low = input->origin.v[self->along];
    s->span = input->size.v[self->along];
    if (self->down >= 0)
        input->size.v[self->down] = 1;
}

static int64_t room(const tvi_computed *computed, const tv_region *region)
{
    const resampler *self = (const resampler *)computed;
    tvi_stretcher s;
    tv_region input;
    measure(self, region, &s, &input);
    return (int64_t)sizeof(bench) + tvi_stretcher_room(&s) + TVI_CACHE_LINE +
           2 * tvi_room_to_fetch(computed->inputs[0], &input.size, &self->wanted);
}

/// How many of the rows are fetched together. They stop where the room is full, or where skipping
/// a gap between them saves more than another fetch costs.
static int64_t rows_in_band(const resampler *self, const tvi_tap *taps, int64_t count,
                            int64_t row_bytes, int64_t room_bytes)
{
    int64_t rows = 1;
    while (rows < count && (last_of(&taps[rows]) + 1 - taps[0].first) * row_bytes <= room_bytes &&
           (self->turned ||
            (taps[rows].first - last_of(&taps[rows - 1]) - 1) * row_bytes < TVI_CALL_BYTES / 2))
        rows++;
    return rows;
}

static void stretch_band(const resampler *self, const tvi_stretcher *s, tvi_lines lines,
                         const tvi_patch *out, int64_t first_row, const tvi_patch *in,
                         const tvi_tap *taps, int64_t rows)
{
    const int64_t out_pitch = self->down >= 0 ? out->strides[self->down] : 0;
    const int64_t in_pitch = self->down >= 0 ? in->strides[self->down] : 0;
    for (int64_t line = 0, count = tvi_line_count(lines); line < count; line++) {
        uint8_t *to = tvi_line_at(lines, out, line) + first_row * out_pitch;
        const uint8_t *from = tvi_line_at(lines, in, line);
        for (const tvi_tap *tap = taps; tap < taps + rows; tap++, to += out_pitch)
            tvi_stretch(s, to, from + (tap->first - taps->first) * in_pitch,
                        from + (last_of(tap) - taps->first) * in_pitch, tap->weight);
    }
}

static tv_status compute(const tvi_computed *computed, const tv_region *region,
                         const tvi_patch *out, tvi_workshop *workshop)
{
    const resampler *self = (const resampler *)computed;
    const tvi_arrangement *arrangement = &computed->arrangement;
    tvi_stretcher *s = &((bench *)workshop->room)->stretcher, wanted;
    tv_region input;
    measure(self, region, &wanted, &input);
    if (workshop->fresh || s->first != wanted.first || s->count != wanted.count ||
        s->pixels.channels != wanted.pixels.channels) {
        *s = wanted;
        tvi_stretcher_init(s, &self->ratios[1], workshop->room + sizeof(bench));
    }
    int64_t taken = (int64_t)sizeof(bench) +
                    tvi_ceil_div(tvi_stretcher_room(s), TVI_CACHE_LINE) * TVI_CACHE_LINE;
    int64_t row_bytes = tvi_room_to_fetch(computed->inputs[0], &input.size, &self->wanted);

    tvi_lines lines = {&region->size, 0};
    for (int i = 0; i < region->size.rank - arrangement->dense; i++)
        if (arrangement->order[i] != self->down)
            lines.across |= UINT32_C(1) << arrangement->order[i];
    const int64_t all_rows = self->down >= 0 ? region->size.v[self->down] : 1;
    for (int64_t done = 0, rows = 1; done < all_rows; done += rows) {
        tvi_tap taps[ROWS_AT_ONCE];
        taps[0] = (tvi_tap){};
        if (self->down >= 0) {
            // Bands may be short, so their taps are listed only a little beyond the last one's
            // length.
            int64_t listed = tvi_min(tvi_min(all_rows - done, 2 * rows + 8), ROWS_AT_ONCE);
            tvi_list_taps(&self->ratios[0], region->origin.v[self->down] + done, listed, taps);
            rows =
                rows_in_band(self, taps, listed, row_bytes,
                             self->turned ? TVI_WORKSHOP_BYTES - taken
                                          : tvi_min(TVI_WORKSHOP_BYTES - taken, TVI_STRIP_BYTES));
            input.origin.v[self->down] = taps[0].first;
            input.size.v[self->down] = last_of(&taps[rows - 1]) + 1 - taps[0].first;
        }
        tvi_patch in;
        TV_TRY(tvi_fetch(computed->inputs[0], &input, &self->wanted, workshop->room + taken,
                         workshop->copier, &in));
        stretch_band(self, s, lines, out, done, &in, taps, rows);
    }
    return TV_OK;
}

static void describe(const tvi_storage *storage, tvi_text *text)
{
    tvi_text_add(text, "resampled from %s",
                 tvi_quote_shape(((const tvi_computed *)storage)->inputs[0]).chars);
}

static tvi_rule rule(const tvi_computed *computed)
{
    const resampler *self = (const resampler *)computed;
    return (tvi_rule){self->ratios[1].method == TV_LINEAR ? TV_METHOD_LINEAR : TV_METHOD_NEAREST,
                      {self->down, self->along},
                      .ratios = self->ratios};
}

static const tvi_recipe RECIPE = {input_for, room, compute, rule};
static const tvi_storage_class RESAMPLER = {
    .describe = describe, .destroy = tvi_computed_destroy, .recipe = &RECIPE};

/// Rows run along the later axis, and take in what lies inside that in the view's memory.
static void arrange(const tv_view *view, const int axes[2], tvi_arrangement *arrangement)
{
    int *order = arrangement->order, place = 0;
    tvi_order_like(view, order);
    if (view->dims[axes[1]].size == 1)
        tvi_move_in_order(order, axes[1], view->rank - 1);
    for (bool after = false; place < view->rank && axes[0] >= 0; place++) {
        if (after && order[place] == axes[0])
            tvi_move_in_order(order, axes[0], 0);
        after |= order[place] == axes[1];
    }
    for (arrangement->dense = 1; order[view->rank - arrangement->dense] != axes[1];)
        arrangement->dense++;
}

/// Pixels of bytes can be read where they lie, even if their channels are reversed or are only some
/// of those in memory, as when RGB is a view of BGRA.
static void choose_input(resampler *self, tv_resample_method method)
{
    const tv_view *input = self->computed.inputs[0];
    self->wanted = self->computed.arrangement;
    int order[TV_MAX_RANK], outer = 0;
    tvi_order_like(input, order);
    while (order[outer] != self->down && order[outer] != self->along)
        outer++;
    self->turned = order[outer] == self->along;
    self->pitch = 0;
    self->step = 1;
    if (method != TV_LINEAR || !tvi_is_memory(input->storage) ||
        input->storage->layout.dtype != TV_U8 || self->wanted.dense > 2)
        return;
    tvi_layout layout;
    tvi_lower(input, &layout);
    int inner = self->wanted.order[input->rank - 1];
    int64_t pitch = layout.strides[self->along] / 8, channels = 1, step = 1;
    if (self->wanted.dense == 2 && layout.shape.v[inner] > 1) {
        channels = layout.shape.v[inner];
        step = layout.strides[inner] / 8;
    }
    if (pitch >= channels && pitch <= 4 && tvi_abs(step) == 1) {
        self->wanted.dense = 0;
        self->pitch = pitch;
        self->step = step;
    }
}

/// The first result that reads index `bound` or a later one; by its first tap, or by its last.
static int64_t first_reaching(const tvi_ratio *ratio, int64_t bound, bool by_last)
{
    int64_t low = 0, high = ratio->to;
    while (low < high) {
        tvi_tap tap;
        int64_t middle = low + (high - low) / 2;
        tvi_list_taps(ratio, middle, 1, &tap);
        if ((by_last ? last_of(&tap) : tap.first) >= bound)
            high = middle;
        else
            low = middle + 1;
    }
    return low;
}

static tv_view *new_resampler(tv_view *input, const tv_extents *shape, const int axes[2],
                              tv_resample_method method, const tvi_arrangement *arrangement)
{
    tvi_ratio ratios[2];
    for (int i = 0; i < 2; i++)
        ratios[i] = axes[i] < 0
                        ? (tvi_ratio){1, 1, method, NULL}
                        : (tvi_ratio){input->dims[axes[i]].size, shape->v[axes[i]], method, NULL};
    TVI_TRY_NULL(tvi_check_shape(tv_dtype_of(input), shape));
    resampler *self =
        tvi_computed_new(sizeof *self + tvi_ties_size(&ratios[0]) + tvi_ties_size(&ratios[1]),
                         &RESAMPLER, input, NULL, tv_dtype_of(input), shape, arrangement);
    if (!self)
        return NULL;
    self->computed.storage.why_read_only = "it is the lazy result of resample";
    self->down = axes[0];
    self->along = axes[1];
    choose_input(self, method);
    tvi_keep_format(&self->computed.storage, input);
    tvi_draft draft;
    tvi_draft_root(&draft, &self->computed.storage);
    tvi_draft_label_like(&draft, input);

    uint8_t *ties = self->ties;
    for (int i = 0; i < 2; ties += tvi_ties_size(&ratios[i++])) {
        if (tvi_ties_size(&ratios[i]) > 0) {
            tvi_settle_ties(&ratios[i], ties);
            ratios[i].ties = ties;
        }
        self->ratios[i] = ratios[i];
        if (axes[i] < 0)
            continue;
        // A result is valid if all that it is made of is.
        tvi_dim *dim = &draft.dims[axes[i]];
        bool all_valid = tvi_all_valid(&input->dims[axes[i]]);
        dim->valid_begin = all_valid ? 0 : first_reaching(&ratios[i], dim->valid_begin, false);
        dim->valid_end =
            all_valid ? INT64_MAX
                      : tvi_max(first_reaching(&ratios[i], dim->valid_end, true), dim->valid_begin);
    }
    return tvi_draft_finish(&draft);
}

/// Sets `axes` to the two that change, with -1 first for each that does not.
static tv_status find_axes(const tv_view *view, const tv_extents *shape, int axes[2])
{
    TV_TRY(tvi_check_shape(tv_dtype_of(view), shape));
    if (shape->rank != view->rank)
        return TVI_FAIL(TV_ERR_SHAPE, "cannot resample %s to %s: give a size for every axis",
                        tvi_quote_shape(view).chars, tvi_quote(shape).chars);
    axes[0] = axes[1] = -1;
    for (int i = 0; i < view->rank; i++) {
        if (shape->v[i] == view->dims[i].size)
            continue;
        if (axes[0] >= 0 || view->dims[i].size == 0)
            return TVI_FAIL(TV_ERR_SHAPE, "cannot resample %s to %s: %s",
                            tvi_quote_shape(view).chars, tvi_quote(shape).chars,
                            axes[0] >= 0 ? "more than two axes would change" : "an axis is empty");
        axes[0] = axes[1];
        axes[1] = i;
    }
    return TV_OK;
}

tv_view *tv_resample(tv_view *view, const tv_extents *shape, tv_resample_method method)
{
    int axes[2];
    TVI_TRY_NULL(tvi_require(view, TV_CAN_READ, "the view"));
    TVI_TRY_NULL(find_axes(view, shape, axes));
    TV_AUTO tv_view *real = tvi_real(view);
    TVI_TRY_NULL(tvi_require(real, 0, "the view"));
    tv_dtype dtype = tv_dtype_of(real),
             work = method == TV_NEAREST || dtype == TV_U8 ? dtype : tvi_arithmetic_type(dtype);
    if ((unsigned)method > TV_NEAREST)
        return TVI_FAIL_NULL(TV_ERR_ARGUMENT, "%d is not a tv_resample_method", (int)method);
    if (method == TV_LINEAR && (dtype == TV_BOOL || tv_dtype_kind(dtype) == TV_KIND_COMPLEX))
        return TVI_FAIL_NULL(TV_ERR_TYPE, "cannot interpolate %s: resample it by the nearest",
                             tv_dtype_name(dtype));
    if (axes[1] < 0)
        return tv_astype(real, dtype, NULL); // read-only, like any other result

    tvi_arrangement arrangement;
    arrange(view, axes, &arrangement);
    if (work == dtype)
        return new_resampler(real, shape, axes, method, &arrangement);
    TV_AUTO tv_view *wide = tv_astype(real, work, NULL);
    TV_AUTO tv_view *result = wide ? new_resampler(wide, shape, axes, method, &arrangement) : NULL;
    return tv_astype(result, dtype, &(tv_cast_options){.rounding = TV_ROUND_NEAREST_EVEN});
}

tv_status tv_resample_method_from_name(const char *name, tv_resample_method *method)
{
    static const char *const NAMES[] = {"linear bilinear", "nearest nearest_exact"};
    return tvi_find_choice("method", NAMES, TVI_LENGTH(NAMES), name, (unsigned *)method);
}
