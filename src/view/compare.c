// Compares by copying one view into a storage that, for each block written, reads the same block of
// the other. So any two views compare, in blocks that suit them, within the budget.
#include "base/alloc.h"
#include "base/error.h"
#include "base/float_mode.h"
#include "common/arith.h"
#include "view/axes.h"
#include "view/foreign.h"
#include "view/scales.h"

#include <math.h>
#include <string.h>
#include <tenview/compare.h>
#include <tenview/padding.h>
#include <tenview/subtensor.h>

/// Elements that are widened at a time.
enum {
    BATCH = 1024
};

typedef union batch {
    int64_t integers[BATCH];
    uint64_t naturals[BATCH];
    double reals[2 * BATCH];
} batch;

typedef struct comparer {
    int leader;                 ///< the side that is copied, and so chooses the blocks: 0 or 1
    tv_view *follower;          ///< the other side
    tv_dtype types[2], wide[2]; ///< of actual and expected
    const tv_compare_options *options;
    tv_copy_options copy;
    tv_comparison *result;
    uint8_t *block;
    size_t block_size;
    batch values[2];
    bool differs; ///< there is a worst element
} comparer;

/// Long doubles hold 64-bit integers exactly on both supported processors.
typedef struct number {
    long double real;
    double imaginary;
} number;

static number number_at(const batch *values, tv_dtype wide, int64_t i)
{
    switch (wide) {
    case TV_I64: return (number){(long double)values->integers[i], 0};
    case TV_U64: return (number){(long double)values->naturals[i], 0};
    case TV_F64: return (number){values->reals[i], 0};
    default: return (number){values->reals[2 * i], values->reals[2 * i + 1]};
    }
}

static double length_of(double x, double y)
{
    x = __builtin_fabs(x);
    y = __builtin_fabs(y);
    double large = x > y ? x : y, small = x > y ? y : x;
    if (small == 0 || isinf(large))
        return large;
    return large * __builtin_sqrt(1 + small / large * (small / large));
}

static double distance(number a, number b)
{
    bool a_is_nan = isnan(a.real) || isnan(a.imaginary),
         b_is_nan = isnan(b.real) || isnan(b.imaginary);
    if (a_is_nan || b_is_nan)
        return a_is_nan == b_is_nan ? 0 : INFINITY;
    return length_of(a.real == b.real ? 0 : (double)(a.real - b.real),
                     a.imaginary == b.imaginary ? 0 : a.imaginary - b.imaginary);
}

static tv_extents index_in(const tv_region *region, int64_t flat)
{
    tv_extents index = region->origin;
    for (int i = index.rank - 1; i >= 0; flat /= region->size.v[i--])
        index.v[i] += flat % region->size.v[i];
    return index;
}

static bool comes_before(const tv_extents *a, const tv_extents *b)
{
    int i = 0;
    while (i < a->rank && a->v[i] == b->v[i])
        i++;
    return i < a->rank && a->v[i] < b->v[i];
}

/// The worst element of one batch. A mismatch is worse than any match.
typedef struct worst {
    int64_t at, mismatches;
    double error;
} worst;

static worst scan(const comparer *c, const batch values[2], int64_t count)
{
    worst found = {.at = -1};
    uint32_t host_mode = tvi_enter_float_mode();
    for (int64_t i = 0; i < count; i++) {
        number expected = number_at(&values[1], c->wide[1], i);
        double error = distance(number_at(&values[0], c->wide[0], i), expected);
        if (error == 0)
            continue;
        double allowed = c->options->atol +
                         c->options->rtol * length_of((double)expected.real, expected.imaginary);
        bool mismatch = isinf(error) || !(error <= allowed);
        if (mismatch ? found.mismatches == 0 || error > found.error
                     : found.mismatches == 0 && error > found.error) {
            found.at = i;
            found.error = error;
        }
        found.mismatches += mismatch;
    }
    tvi_leave_float_mode(host_mode);
    return found;
}

static void record(comparer *c, const uint8_t *const bytes[2], worst found, const tv_extents *index)
{
    tv_comparison *result = c->result;
    int gravity = (found.mismatches > 0) - (result->mismatches > 0);
    bool worse =
        !c->differs || gravity > 0 ||
        (gravity == 0 &&
         (found.error > result->worst_error ||
          (found.error == result->worst_error && comes_before(index, &result->worst_index))));
    result->mismatches += found.mismatches;
    if (!worse)
        return;
    c->differs = true;
    result->worst_error = found.error;
    result->worst_index = *index;
    result->actual = tv_scalar_of(c->types[0], bytes[0] + found.at * tvi_bytes_of(c->types[0]));
    result->expected = tv_scalar_of(c->types[1], bytes[1] + found.at * tvi_bytes_of(c->types[1]));
}

static tv_status copy_packed(void *dst, tv_dtype to, tv_view *src, const tv_copy_options *options)
{
    tv_extents shape = tv_shape(src);
    TV_AUTO tv_view *packed = src ? tv_wrap(dst, SIZE_MAX, to, &shape, NULL) : NULL;
    return tv_copy(packed, src, options);
}

static tv_status compare_batch(comparer *c, const uint8_t *const blocks[2], const tv_region *region,
                               int64_t first, int64_t count)
{
    const uint8_t *bytes[2];
    for (int side = 0; side < 2; side++)
        bytes[side] = blocks[side] + first * tvi_bytes_of(c->types[side]);
    if (c->types[0] == c->types[1] &&
        memcmp(bytes[0], bytes[1], (size_t)(count * tvi_bytes_of(c->types[0]))) == 0)
        return TV_OK;

    batch *values = c->values;
    for (int side = 0; side < 2; side++) {
        TV_AUTO tv_view *stored =
            tv_wrap((void *)bytes[side], SIZE_MAX, c->types[side], TV_EXTENTS(count), NULL);
        TV_TRY(copy_packed(&values[side], c->wide[side], stored, NULL));
    }
    worst found = scan(c, values, count);
    if (found.at >= 0) {
        tv_extents index = index_in(region, first + found.at);
        record(c, bytes, found, &index);
    }
    return TV_OK;
}

static tv_status compare_block(void *context, const tv_region *region, const void *buffer,
                               size_t size)
{
    comparer *c = context;
    tv_dtype type = tv_dtype_of(c->follower);
    int64_t count = (int64_t)size / tvi_bytes_of(c->types[c->leader]);
    size_t needed = (size_t)(count * tvi_bytes_of(type));
    if (c->block_size < needed) {
        tvi_buffer_free(c->block);
        c->block_size = needed;
        if (!(c->block = tvi_buffer_new(needed, TVI_CACHE_LINE, false)))
            return tvi_failed();
    }
    TV_AUTO tv_view *part = tv_subtensor(c->follower, region, 0);
    TV_TRY(copy_packed(c->block, type, part, &c->copy));
    const uint8_t *blocks[] = {c->leader ? c->block : buffer, c->leader ? buffer : c->block};
    for (int64_t first = 0; first < count; first += BATCH)
        TV_TRY(compare_batch(c, blocks, region, first, tvi_min(BATCH, count - first)));
    return TV_OK;
}

static tv_status compare_region(comparer *c, tv_view *actual, tv_view *expected,
                                const tv_region *region)
{
    static const tv_storage_ops OPS = {.write = compare_block};
    tv_extents shape = tv_shape(actual);
    for (int side = 0; side < 2; side++) {
        c->types[side] = tv_dtype_of(side ? expected : actual);
        c->wide[side] = tv_dtype_widest(c->types[side]);
    }
    c->leader = expected->storage->has_foreign && !actual->storage->has_foreign;
    tv_view *leader = c->leader ? expected : actual;
    c->follower = c->leader ? actual : expected;
    c->copy = c->options->copy ? *c->options->copy : (tv_copy_options){};
    // There are two copies at work, and the follower's block may be the wider one.
    size_t budget = c->copy.budget ? c->copy.budget : tv_current_budget();
    c->copy.budget = budget / (2 + tv_dtype_size(tv_dtype_of(c->follower)) /
                                       tv_dtype_size(tv_dtype_of(leader))) +
                     1;

    // Blocks must suit the follower too, or its chunks would be decoded for each.
    tv_extents piece;
    bool encoded = tvi_encoded_piece_of(c->follower, &piece);
    TV_AUTO tv_view *sink = tv_from_storage(&OPS, c, tv_dtype_of(leader), &shape,
                                            &(tv_storage_options){.piece = encoded ? &piece : NULL,
                                                                  .encoded = encoded,
                                                                  .disposable = true});
    TV_AUTO tv_view *to = tv_subtensor(sink, region, 0);
    TV_AUTO tv_view *from = to ? tv_subtensor(leader, region, 0) : NULL;
    tv_status status = tv_copy(to, from, &c->copy);
    tvi_buffer_free(c->block);
    return status;
}

/// Real values, in whole bytes.
static tv_view *comparable(tv_view *view)
{
    tv_dtype dtype = tv_dtype_of(view);
    if (tv_is_quantized(view) || !tvi_is_half_byte(dtype))
        return tvi_real(view);
    return tv_astype(view, tvi_is_integer(dtype) ? TV_I8 : TV_F16, NULL);
}

tv_status tv_compare(tv_view *actual, tv_view *expected, const tv_compare_options *options,
                     tv_comparison *result)
{
    static const tv_compare_options DEFAULTS;
    options = options ? options : &DEFAULTS;
    TV_AUTO tv_view *a = comparable(actual);
    TV_AUTO tv_view *b = comparable(expected);
    TV_TRY(tvi_require(a, TV_CAN_READ, "the first view"));
    TV_TRY(tvi_require(b, TV_CAN_READ, "the second view"));
    TV_TRY(TVI_GIVEN(result));
    if (!(options->atol >= 0 && options->rtol >= 0 && options->allowed_fraction >= 0 &&
          options->allowed_fraction <= 1))
        return TVI_FAIL(TV_ERR_ARGUMENT,
                        "tolerances cannot be negative or NaN, nor the allowed fraction above 1");
    TV_AUTO tv_view *aligned = tvi_align_axes(a, "the first view", b, "the second");
    TV_TRY(tvi_require(aligned, 0, "the second view"));
    tv_extents shape = tv_shape(a), other = tv_shape(aligned);
    if (!tv_extents_equal(&shape, &other))
        return TVI_FAIL(TV_ERR_SHAPE, "the shapes differ: %s and %s", tvi_quote_shape(a).chars,
                        tvi_quote_shape(b).chars);

    tv_region region = tv_valid_region(a), other_region = tv_valid_region(aligned);
    TV_TRY(tv_region_intersect(&region, &region, &other_region));
    *result = (tv_comparison){
        .count = a->nothing_valid || aligned->nothing_valid ? 0 : tv_region_count(&region)};
    if (result->count > 0)
        TV_TRY(
            compare_region(&(comparer){.options = options, .result = result}, a, aligned, &region));
    result->close = (double)result->mismatches <= options->allowed_fraction * (double)result->count;
    return TV_OK;
}
