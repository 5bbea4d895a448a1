// The methods and steps of device_backend.h, in the writer's terms.
#include "opencl/copy/values.h"

#include "opencl/copy/axes.h"

tv_tiles tvi_coordinates(const tvi_draft_kernel *k, tv_tile *outer, tv_tile *inner)
{
    tv_tiles at = k->batch;
    at.v[at.count++] = outer;
    at.v[at.count++] = inner;
    return at;
}

static tv_tile *number(const tvi_draft_kernel *k, int64_t value)
{
    return tv_k_int(k->writer, value);
}

static tv_tile *as(tv_tile *tile, tv_dtype dtype)
{
    return tv_k_cast(tile, dtype, NULL);
}

static tv_tiles coordinates_at(const tvi_draft_kernel *k, const tvi_place *place, tv_tile *x)
{
    if (k->blueprint->channels == 0)
        return tvi_coordinates(k, place->y, x);
    tv_tiles at = tvi_coordinates(k, place->y, number(k, 0));
    at.v[at.count++] = x;
    return at;
}

// Interleaved tensors ----------------------------------------------------------------------------

/// Between a row for each channel, and the same number of rows that hold whole pixels in turn.
static tv_tile *weave(tv_tile *tile, bool joining, bool reversed)
{
    const int channels = tv_k_height(tile), width = tv_k_width(tile);
    tv_tiles rows = {.count = channels};
    for (int y = 0; y < channels; y++) {
        tv_tiles lanes = {.count = width};
        for (int x = 0; x < width; x++) {
            const int channel = joining ? (y * width + x) % channels : y;
            const int other = reversed ? channels - 1 - channel : channel;
            const int flat =
                joining ? other * width + (y * width + x) / channels : x * channels + other;
            lanes.v[x] = tv_k_element(tile, flat / width, flat % width);
        }
        rows.v[y] = tv_k_concat(&lanes, 1);
    }
    return tv_k_concat(&rows, 0);
}

static tv_tiles pixels_at(const tvi_draft_kernel *k, const tvi_place *place, int row)
{
    tv_tile *first = TVI_WITH(k, mul, place->x, k->blueprint->channels);
    return tvi_coordinates(k, place->y, TVI_WITH(k, add, first, row * k->blueprint->width));
}

static tv_tile *load_pixels(const tvi_draft_kernel *k, const tvi_place *place)
{
    tv_tiles rows = {.count = k->blueprint->channels};
    for (int i = 0; i < rows.count; i++) {
        const tv_tiles at = pixels_at(k, place, i);
        rows.v[i] = tv_k_load(k->tensors[TVI_SRC], &at, 1, k->blueprint->width);
    }
    return weave(tv_k_concat(&rows, 0), false, k->blueprint->tensors[TVI_SRC].reversed);
}

static void store_pixels(const tvi_draft_kernel *k, const tvi_place *place, tv_tile *planes)
{
    tv_tile *pixels = weave(planes, true, k->blueprint->tensors[TVI_DST].reversed);
    for (int i = 0; i < k->blueprint->channels; i++) {
        const tv_tiles at = pixels_at(k, place, i);
        tv_k_store(k->tensors[TVI_DST], &at, tv_k_row(pixels, i));
    }
}

// Methods -----------------------------------------------------------------------------------------

static bool is_still(const tvi_draft_kernel *k, int tensor)
{
    return k->blueprint->tensors[tensor].pace == TVI_STILL;
}

/// A tensor that does not move along X gives a tile of width 1.
static tv_tile *load(const tvi_draft_kernel *k, int tensor, const tvi_place *place)
{
    if (k->blueprint->tensors[tensor].interleaved)
        return load_pixels(k, place);
    const tv_tiles at = coordinates_at(k, place, is_still(k, tensor) ? number(k, 0) : place->x);
    return tv_k_load(k->tensors[tensor], &at, place->height,
                     is_still(k, tensor) ? 1 : k->blueprint->width);
}

static tv_tile *load_mirrored(const tvi_draft_kernel *k, const tvi_place *place)
{
    const int width = k->blueprint->width;
    tv_tile *last = TVI_WITH(k, mul, TVI_WITH(k, sub, k->scalars[TVI_ITEMS_X], 1), width);
    tv_tile *tile =
        load(k, TVI_SRC, &(tvi_place){place->y, tv_k_sub(last, place->x), place->height});
    tv_tiles rows = {.count = place->height}, lanes = {.count = width};
    for (int y = 0; y < rows.count; y++) {
        for (int x = 0; x < width; x++)
            lanes.v[x] = tv_k_element(tile, y, width - 1 - x);
        rows.v[y] = tv_k_concat(&lanes, 1);
    }
    return tv_k_concat(&rows, 0);
}

/// The X of each lane.
static tv_tile *lanes_at(const tvi_draft_kernel *k, const tvi_place *place)
{
    return tv_k_add(place->x, tv_k_iota(k->writer, 1, k->blueprint->width));
}

/// Loads from an input that has axes of its own.
static tv_tile *gather(const tvi_draft_kernel *k, int tensor, const tvi_place *place,
                       const tv_tiles *own)
{
    tv_tiles at = coordinates_at(k, place, is_still(k, tensor) ? number(k, 0) : lanes_at(k, place));
    int64_t width = tv_k_width(at.v[at.count - 1]);
    for (int i = 0; i < own->count; i++) {
        at.v[at.count++] = own->v[i];
        width = tvi_max(width, tv_k_width(own->v[i]));
    }
    return tv_k_load(k->tensors[tensor], &at, 1, (int)width);
}

static tv_tile *load_index(const tvi_draft_kernel *k, int tensor, const tvi_place *place)
{
    return tv_k_cast(load(k, tensor, place), tv_k_index_dtype(k->writer),
                     &(tv_cast_options){.overflow = TV_OVERFLOW_WRAP});
}

static tv_tile *blend_floats(const tvi_draft_kernel *k, tv_tile *a, tv_tile *b, tv_tile *weight)
{
    tv_tile *mixed = tv_k_add(tv_k_mul(a, tv_k_sub(number(k, 1), weight)), tv_k_mul(b, weight));
    return tv_k_select(tv_k_equal(a, b), a, mixed);
}

/// The sum of two integers, with weights that make 2^14 together.
static tv_tile *weigh(const tvi_draft_kernel *k, tv_tile *a, tv_tile *b, tv_tile *weight)
{
    weight = as(weight, TV_I32);
    return tv_k_add(tv_k_mul(as(a, TV_I32), tv_k_sub(number(k, 1 << 14), weight)),
                    tv_k_mul(as(b, TV_I32), weight));
}

static tv_tile *interpolate(const tvi_draft_kernel *k, const tvi_place *place)
{
    tv_tile *indices[2][2], *weights[2], *x[2][2], *lines[2];
    for (int i = 0; i < 2; i++) {
        weights[i] = load(k, 4 + i, place);
        tv_tile *moves = as(TVI_WITH(k, greater, weights[i], 0), tv_k_index_dtype(k->writer));
        indices[i][0] = load_index(k, 2 + i, place);
        indices[i][1] = tv_k_add(indices[i][0], moves);
    }
    for (int i = 0; i < 4; i++)
        x[i / 2][i % 2] = gather(k, 1, place, TV_TILES(indices[0][i / 2], indices[1][i % 2]));
    if (tv_k_dtype(x[0][0]) != TV_U8) {
        for (int i = 0; i < 2; i++)
            lines[i] = blend_floats(k, x[0][i], x[1][i], weights[0]);
        return blend_floats(k, lines[0], lines[1], weights[1]);
    }
    for (int i = 0; i < 2; i++)
        lines[i] = TVI_WITH(k, shift_right, weigh(k, x[i][0], x[i][1], weights[1]), 7);
    tv_tile *sum = TVI_WITH(k, add, weigh(k, lines[0], lines[1], weights[0]), 1 << 20);
    return as(TVI_WITH(k, shift_right, sum, 21), TV_U8);
}

static tv_tile *swizzle(const tvi_draft_kernel *k, const tvi_place *place)
{
    tv_tile *channel = load_index(k, 2, place);
    tv_tile *value = gather(k, 1, place, TV_TILES(TVI_WITH(k, max, channel, 0)));
    return tv_k_select(TVI_WITH(k, less, channel, 0), number(k, 255), value);
}

/// One of the three that are mixed, times 256.
static tv_tile *component(const tvi_draft_kernel *k, const tvi_place *place, int which)
{
    if (k->blueprint->method == TV_METHOD_MIX_DOWN) {
        tv_tile *sum = number(k, 0);
        for (int i = 0; i < 4; i++) {
            const tv_tiles *own = TV_TILES(number(k, i / 2), number(k, i % 2), number(k, which));
            sum = tv_k_add(sum, as(gather(k, 2, place, own), TV_I32));
        }
        return TVI_WITH(k, mul, sum, 64);
    }
    tv_tile *byte;
    if (k->blueprint->method == TV_METHOD_MIX) {
        byte = gather(k, 2, place, TV_TILES(number(k, which)));
    } else if (which == 0) {
        byte = load(k, 2, place);
    } else {
        tv_tile *row = load_index(k, 4, place), *column = load_index(k, 5, place);
        byte = gather(k, 3, place, TV_TILES(row, column, number(k, which - 1)));
    }
    return TVI_WITH(k, mul, as(byte, TV_I32), 256);
}

static tv_tile *mix(const tvi_draft_kernel *k, const tvi_place *place)
{
    tv_tile *sum = as(gather(k, 1, place, TV_TILES(number(k, 3))), TV_I32);
    for (int i = 0; i < 3; i++) {
        tv_tile *weight = as(gather(k, 1, place, TV_TILES(number(k, i))), TV_I32);
        tv_tile *centred = TVI_WITH(k, sub, component(k, place, i), 128 * 256);
        sum = tv_k_add(sum, TVI_WITH(k, shift_right, tv_k_mul(centred, weight), 16));
    }
    return as(TVI_WITH(k, shift_right, sum, 5), TV_U8);
}

tv_tile *tvi_fetch_values(const tvi_draft_kernel *k, const tvi_place *place)
{
    switch ((tv_method)k->blueprint->method) {
    case TV_METHOD_READ:
        return k->blueprint->mirrored ? load_mirrored(k, place) : load(k, TVI_SRC, place);
    case TV_METHOD_NEAREST: {
        tv_tile *row = load_index(k, 2, place), *column = load_index(k, 3, place);
        return gather(k, 1, place, TV_TILES(row, column));
    }
    case TV_METHOD_LINEAR: return interpolate(k, place);
    case TV_METHOD_SWIZZLE: return swizzle(k, place);
    default: return mix(k, place);
    }
}

// Steps -------------------------------------------------------------------------------------------

static tv_tile *round_quotient(const tvi_draft_kernel *k, const struct tvi_step_trait *step,
                               tv_tile *x)
{
    tv_tile *whole = step->rounding == TV_ROUND_NEAREST_EVEN   ? tv_k_rint(x)
                     : step->rounding == TV_ROUND_NEAREST_AWAY ? tv_k_round(x)
                                                               : tv_k_trunc(x);
    return step->overflow == TV_OVERFLOW_ERROR
               ? whole
               : tv_k_select(tv_k_equal(whole, whole), whole, number(k, 0));
}

static tv_tile *compute(const tvi_draft_kernel *k, const struct tvi_step_trait *step,
                        const tvi_place *place, tv_tile *x)
{
    tv_tile *scale = load(k, step->scales, place);
    tv_tile *offset = step->offsets >= 0 ? load(k, step->offsets, place) : number(k, 0);
    x = as(x, tv_k_dtype(scale));
    if (step->kind == TV_STEP_AFFINE)
        return tv_k_add(tv_k_mul(x, scale), offset);
    if (step->kind == TV_STEP_DEQUANTIZE)
        return tv_k_mul(tv_k_sub(x, offset), scale);
    x = tv_k_div(x, scale);
    return tv_k_add(tv_dtype_kind(step->to) == TV_KIND_FLOAT ? x : round_quotient(k, step, x),
                    offset);
}

static void report_misfits(const tvi_draft_kernel *k, const tvi_place *place, tv_tile *fits)
{
    const int height = tv_k_height(fits), width = tv_k_width(fits);
    tv_tile *all = tv_k_row(fits, 0);
    for (int y = 1; y < height; y++)
        all = tv_k_and(all, tv_k_row(fits, y));
    // Lanes beyond the edge hold no values.
    if (!k->blueprint->loops && width > 1)
        all = tv_k_or(all, tv_k_greater_equal(lanes_at(k, place), k->scalars[TVI_SIZE_X]));
    tv_tile *lanes = tv_k_element(all, 0, 0);
    for (int x = 1; x < width; x++)
        lanes = tv_k_and(lanes, tv_k_element(all, 0, x));
    tv_k_if(k->writer, tv_k_not(lanes));
    tv_k_store(k->flag, &(tv_tiles){}, number(k, 1));
    tv_k_end(k->writer);
}

void tvi_deliver_values(const tvi_draft_kernel *k, const tvi_place *place, tv_tile *values)
{
    const tvi_blueprint *b = k->blueprint;
    for (const struct tvi_step_trait *step = b->steps; step < b->steps + b->step_count; step++) {
        tv_cast_options rules = {.rounding = step->rounding, .overflow = step->overflow};
        if (step->kind != TV_STEP_CAST)
            values = compute(k, step, place, values);
        if (step->kind == TV_STEP_QUANTIZE) // whatever is to be rounded has been
            rules.rounding = TV_ROUND_TOWARD_ZERO;
        if (step->overflow == TV_OVERFLOW_ERROR)
            report_misfits(k, place, tv_k_fits(values, step->to, &rules));
        values = tv_k_cast(values, step->to, &rules);
    }
    values = tv_k_broadcast(values, place->height, b->width);
    if (b->tensors[TVI_DST].interleaved) {
        store_pixels(k, place, values);
        return;
    }
    const tv_tiles at = coordinates_at(k, place, place->x);
    tv_k_store(k->tensors[TVI_DST], &at, values);
}
