// A computed storage becomes a plan whose inputs are its own, and small tables of the indices and
// weights along each axis. An input that is itself lazy is first copied, on the device.
#include "view/formula.h"

#include "base/error.h"
#include "base/float_mode.h"
#include "cpu/kernels/picture.h"
#include "view/blocks.h"
#include "view/computed.h"
#include "view/device_plan.h"

#include <stdlib.h>
#include <string.h>

/// Until the end, terms lie along the axes of `region`, and start with it.
typedef struct formula {
    const tvi_computed *source;
    tvi_rule rule;
    tv_region region, needed[2];
    tvi_copier *copier;
    tvi_term terms[TVI_MOST_INPUTS];
    tvi_allocation *made[TVI_MOST_INPUTS];
    int count;
} formula;

static bool is_lazy(const tv_view *input)
{
    return input && !tvi_is_on_device(input->storage);
}

static tv_status allocate(formula *f, const void *contents, int64_t size)
{
    f->terms[f->count].allocation = f->made[f->count] = tvi_allocation_new(
        f->source->storage.device, (tv_buffer_request){.size = (size_t)size, .contents = contents});
    return f->made[f->count] ? TV_OK : tvi_failed();
}

/// Adds the part of an input that is needed, along that input's own axes.
static tv_status add_input(formula *f, int which, tvi_term **added)
{
    const tv_view *view = f->source->inputs[which];
    const tv_region *needed = &f->needed[which];
    tvi_term *term = *added = &f->terms[f->count];
    if (!is_lazy(view)) {
        term->allocation = view->storage->allocation;
        tvi_lower(view, &term->layout);
        term->layout.shape = needed->size;
        for (int i = 0; i < view->rank; i++)
            term->layout.offset += needed->origin.v[i] * term->layout.strides[i];
        f->count++;
        return TV_OK;
    }
    tvi_storage room;
    tvi_transfer transfer;
    tvi_layout_packed(&term->layout, tv_dtype_of(view), &needed->size);
    TV_TRY(allocate(f, NULL, tvi_layout_span(&term->layout).end));
    tvi_device_borrow(&room, f->made[f->count++]);
    room.layout = term->layout;
    tvi_transfer_region(&transfer, &room, view, needed);
    return tvi_walk(&transfer, &f->copier->visitor);
}

static void add_own_axis(tvi_term *term, int64_t size, int64_t stride)
{
    term->own_sizes[term->own_rank] = size;
    term->own_strides[term->own_rank++] = stride;
}

/// Makes an axis one that the method indexes itself. With -1, that has just one index.
static void set_apart(tvi_term *term, int axis)
{
    add_own_axis(term, axis < 0 ? 1 : term->layout.shape.v[axis],
                 axis < 0 ? 0 : term->layout.strides[axis]);
    if (axis >= 0)
        term->layout.strides[axis] = 0;
}

static int64_t length_of(const formula *f, int axis)
{
    return axis < 0 ? 1 : f->region.size.v[axis];
}

/// Adds a table with `columns` values for each index of the region along `axis`, or along none.
static tv_status add_table(formula *f, int axis, tv_dtype dtype, int columns, const void *values)
{
    const int64_t bits = tvi_types[dtype].bits;
    tvi_term *term = &f->terms[f->count];
    TV_TRY(allocate(f, values, length_of(f, axis) * columns * bits / 8));
    term->layout.dtype = dtype;
    if (axis >= 0)
        term->layout.strides[axis] = columns * bits;
    if (columns > 1)
        add_own_axis(term, columns, bits);
    f->count++;
    return TV_OK;
}

/// `scratch` has room for a tap for each index. The table takes its place, being smaller.
static tv_status add_taps(formula *f, int which, bool weights, tvi_tap *scratch)
{
    const int axis = f->rule.axes[which];
    const int64_t count = length_of(f, axis), low = axis < 0 ? 0 : f->needed[0].origin.v[axis];
    const tv_dtype values = f->source->storage.layout.dtype;
    const tv_dtype dtype = !weights ? TV_I64 : values == TV_U8 ? TV_I16 : values;
    const size_t size = tv_dtype_size(dtype);
    uint32_t host_mode = tvi_enter_float_mode();
    tvi_list_taps(&f->rule.ratios[which], axis < 0 ? 0 : f->region.origin.v[axis], count, scratch);
    for (int64_t i = 0; i < count; i++) {
        const double weight = scratch[i].weight;
        const tv_scalar entry = !weights ? TV_SCALAR(scratch[i].first - low)
                                : dtype == TV_I16
                                    ? TV_SCALAR(tvi_fixed_weight(weight, TVI_WEIGHT_BITS))
                                : dtype == TV_F32 ? TV_SCALAR((float)weight)
                                                  : TV_SCALAR(scratch[i].weight);
        memcpy((uint8_t *)scratch + (size_t)i * size, entry.bytes, size);
    }
    tvi_leave_float_mode(host_mode);
    return add_table(f, axis, dtype, 1, scratch);
}

static tv_status write_resampling(formula *f, void *scratch)
{
    tvi_term *x;
    TV_TRY(add_input(f, 0, &x));
    set_apart(x, f->rule.axes[0]);
    set_apart(x, f->rule.axes[1]);
    for (int i = 0; i < (f->rule.method == TV_METHOD_LINEAR ? 4 : 2); i++)
        TV_TRY(add_taps(f, i % 2, i >= 2, scratch));
    return TV_OK;
}

static tv_status write_swizzle(formula *f)
{
    const int axis = f->source->whole_axis;
    TVI_ASSUME(axis >= 0);
    tvi_term *x;
    TV_TRY(add_input(f, 0, &x));
    set_apart(x, axis);
    return add_table(f, axis, TV_I32, 1, f->rule.sources + f->region.origin.v[axis]);
}

static tv_status write_chroma(formula *f, int64_t *scratch)
{
    tvi_term *chroma;
    TV_TRY(add_input(f, 1, &chroma));
    for (int axis = 0; axis < 3; axis++)
        set_apart(chroma, axis);
    for (int axis = 0; axis < 2; axis++) {
        for (int64_t i = 0; i < length_of(f, axis); i++)
            scratch[i] = ((f->region.origin.v[axis] + i) >> (axis == 0 ? f->rule.shift_y : 1)) -
                         f->needed[1].origin.v[axis];
        TV_TRY(add_table(f, axis, TV_I64, 1, scratch));
    }
    return TV_OK;
}

/// Adds the weights of the outputs that the region has along `axis`; or with -1, of the first.
static tv_status add_weights(formula *f, const tvi_mix *mix, int axis)
{
    int16_t weights[4][4];
    for (int i = 0; i < 4; i++) {
        memcpy(weights[i], mix->weights[i], sizeof mix->weights[i]);
        weights[i][3] = mix->offsets[i];
    }
    return add_table(f, axis, TV_I16, 4, weights[axis < 0 ? 0 : f->region.origin.v[axis]]);
}

static tv_status write_mix(formula *f, void *scratch)
{
    const int axis = f->source->whole_axis;
    tvi_term *x;
    TV_TRY(add_weights(f, f->rule.mixes, axis));
    TV_TRY(add_input(f, 0, &x));
    if (f->rule.method == TV_METHOD_MIX_UP) {
        x->layout.strides[axis] = 0;
        return write_chroma(f, scratch);
    }
    set_apart(x, axis);
    return TV_OK;
}

/// For the samples of tvi_mix_down(), where the region has only luma or only chroma.
static tv_status write_samples(formula *f)
{
    const int64_t row = f->region.origin.v[1];
    const bool is_luma = row <= f->rule.shift_y;
    tvi_term *x;
    TV_TRY(add_weights(f, &f->rule.mixes[!is_luma], is_luma ? -1 : 3));
    TV_TRY(add_input(f, 0, &x));
    int64_t *strides = x->layout.strides;
    const int64_t down = strides[0], along = strides[1];
    if (is_luma) {
        f->rule.method = TV_METHOD_MIX;
        x->layout.offset += row * down + f->region.origin.v[3] * along;
    } else {
        add_own_axis(x, 2, f->rule.shift_y * down);
        add_own_axis(x, 2, along);
    }
    set_apart(x, 2);
    strides[0] = (1 + f->rule.shift_y) * down;
    strides[1] = is_luma ? down : 0;
    strides[2] = 2 * along;
    strides[3] = is_luma ? along : 0;
    return TV_OK;
}

static tv_status write_terms(formula *f)
{
    if (f->rule.method == TV_METHOD_SWIZZLE)
        return write_swizzle(f);
    if (f->rule.method == TV_METHOD_MIX_DOWN)
        return write_samples(f);
    int64_t longest = tvi_max(length_of(f, f->rule.axes[0]), length_of(f, f->rule.axes[1]));
    void *scratch = tvi_malloc((size_t)longest * sizeof(tvi_tap));
    if (!scratch)
        return tvi_failed();
    tv_status status = f->rule.mixes ? write_mix(f, scratch) : write_resampling(f, scratch);
    free(scratch);
    return status;
}

static tv_status offer(formula *f, tvi_transfer *piece, const tvi_request *request)
{
    TV_TRY(write_terms(f));
    tvi_storage term = {};
    tvi_enter_block(&piece->src, &piece->shape, request, &term);
    for (int i = 0; i < f->count; i++) {
        term.layout = f->terms[i].layout;
        term.layout.shape = f->region.size;
        tvi_side_lower(&piece->src, &piece->shape, &f->terms[i].layout);
    }
    return tvi_offer_plan(piece, f->rule.method, f->terms, f->count, f->copier);
}

/// Sets the regions of the inputs, and returns the bytes that copies of them and the tables take.
static int64_t measure(formula *f)
{
    int64_t bytes = 0;
    for (int i = 0; i < 2; i++) {
        const tv_view *input = f->source->inputs[i];
        if (input)
            f->source->storage.class->recipe->input_for(f->source, i, &f->region, &f->needed[i]);
        if (is_lazy(input))
            bytes += tvi_bytes_for(tv_dtype_of(input), tv_region_count(&f->needed[i]));
        bytes += 2 * (int64_t)sizeof(tvi_tap) * length_of(f, f->rule.axes[i]);
    }
    return bytes;
}

/// If a piece of samples has both luma and chroma, moves its start to `first`, and returns true.
static bool cut_at_chroma(tvi_transfer *piece, int shift_y, tvi_transfer *first)
{
    const tvi_reach rows = tvi_side_reach(&piece->src, &piece->shape, 1);
    if (rows.low > shift_y || rows.high <= shift_y)
        return false;
    const int64_t fit = tvi_side_fit(&piece->src, &piece->shape, &rows, 0, shift_y + 1);
    tvi_transfer_cut(piece, rows.coarsest, tvi_max(fit, 1), first);
    return true;
}

tv_status tvi_compute_on_device(tvi_transfer *piece, tvi_copier *copier)
{
    formula f = {.source = (const tvi_computed *)piece->src.storage, .copier = copier};
    if (!f.source->storage.class->recipe->rule) {
        tvi_side_enter(&piece->src, &piece->shape, f.source->inputs[0]);
        return tvi_walk(piece, &copier->visitor);
    }
    f.rule = f.source->storage.class->recipe->rule(f.source);
    tvi_transfer first;
    if (f.rule.method == TV_METHOD_MIX_DOWN && cut_at_chroma(piece, f.rule.shift_y, &first)) {
        TV_TRY(tvi_compute_on_device(&first, copier));
        return tvi_compute_on_device(piece, copier);
    }
    tvi_request request;
    tvi_layout read;
    tvi_request_for(&request, &piece->src, &piece->shape, false);
    tvi_side_lower(&piece->src, &piece->shape, &read);
    f.region = request.region;
    for (int i = 0; i < piece->shape.rank; i++)
        read.strides[i] *= piece->src.axis[i] != f.source->whole_axis;
    const int axis = tvi_coarsest_axis(&read);
    if (measure(&f) > copier->budget / 2 && axis >= 0) {
        tvi_transfer_cut(piece, axis, piece->shape.v[axis] / 2, &first);
        TV_TRY(tvi_compute_on_device(&first, copier));
        TV_TRY(tvi_copier_wait(copier));
        return tvi_compute_on_device(piece, copier);
    }
    tv_status status = offer(&f, piece, &request);
    for (int i = 0; i < TVI_MOST_INPUTS; i++)
        tvi_allocation_release(f.made[i]);
    return status;
}
