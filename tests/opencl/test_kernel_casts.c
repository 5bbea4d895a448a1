// Casts in kernels, against tv_copy(): from every code of a small type, and from wide values at and
// around every place where rounding or a range could go wrong.
#include "rig.h"

#include <math.h>
#include <stdlib.h>

// clang-format off
static const tv_cast_options RULES[] = {
    {.overflow = TV_OVERFLOW_DEFAULT}, {.overflow = TV_OVERFLOW_SATURATE}, {.overflow = TV_OVERFLOW_WRAP},
    {.overflow = TV_OVERFLOW_ERROR},
    // These matter only from floats to integers.
    {TV_ROUND_NEAREST_EVEN, .overflow = TV_OVERFLOW_ERROR}, {TV_ROUND_NEAREST_EVEN, .overflow = TV_OVERFLOW_WRAP},
    {TV_ROUND_NEAREST_AWAY, .overflow = TV_OVERFLOW_ERROR}, {TV_ROUND_NEAREST_AWAY, .overflow = TV_OVERFLOW_WRAP},
};
// clang-format on

static int rule_count(tv_dtype from, tv_dtype to)
{
    tv_kind kind = tv_dtype_kind(to);
    if (tv_dtype_kind(from) == TV_KIND_COMPLEX && kind != TV_KIND_COMPLEX && to != TV_BOOL)
        return 0;
    bool rounds =
        tv_dtype_kind(from) == TV_KIND_FLOAT && (kind == TV_KIND_INT || kind == TV_KIND_UINT);
    return rounds ? LENGTH(RULES) : 4;
}

/// Random high bits, then a run of ones or zeros, then a step to either side: ties and limits.
static uint64_t awkward_bits(int bits)
{
    uint64_t word, low = (UINT64_C(1) << random_below(bits)) - 1;
    random_bytes((uint8_t *)&word, sizeof word);
    word = random_below(3) == 0 ? (word & 1) * UINT64_MAX << random_below(bits) : word;
    return (random_below(2) ? word | low : word & ~low) + (uint64_t)random_below(3) - 1;
}

static uint64_t awkward_value(tv_dtype dtype, int bits)
{
    uint64_t word = awkward_bits(bits);
    if (tv_dtype_kind(dtype) == TV_KIND_INT || tv_dtype_kind(dtype) == TV_KIND_UINT)
        return (word >> random_below(64)) * (random_below(2) ? 1 : UINT64_MAX);
    const int mantissa = bits == 32 ? 23 : 52, bias = bits == 32 ? 127 : 1023;
    const int64_t exponents[] = {bias - 28 + random_below(48),     bias - 2 + random_below(68),
                                 bias + 126 + random_below(3),     bias - 151 + random_below(27),
                                 random_below(2) * (2 * bias + 1), random_below(2 * bias)};
    uint64_t exponent = (uint64_t)llabs(exponents[random_below(LENGTH(exponents))]);
    return (word & ((UINT64_C(1) << mantissa) - 1)) | exponent << mantissa |
           (uint64_t)random_below(2) << (bits - 1);
}

static tv_view *sources(tv_dtype dtype)
{
    const int bits = tv_dtype_bits(dtype), most = by_effort(256, 1 << 16, 1 << 18);
    const int count = bits <= 8 ? 256 : bits == 16 && most > 256 ? 1 << 16 : most;
    const size_t size = (size_t)(bits + 7) / 8 / (tv_dtype_kind(dtype) == TV_KIND_COMPLEX ? 2 : 1);
    tv_view *view = tv_empty(dtype, TV_EXTENTS(count), NULL);
    operand all = operand_of(view);
    for (size_t i = 0; i < all.size / size; i++) {
        uint64_t word = size <= 2 ? i * 257 * 129 % 65536 : awkward_value(dtype, 8 * (int)size);
        memcpy(all.bytes + i * size, &word, size);
    }
    return view;
}

static bool is_nan_at(tv_view *view, int64_t i)
{
    double parts[2] = {};
    TV_AUTO tv_view *wide = tv_astype(view, TV_C128, NULL);
    OK(tv_read(wide, TV_REGION((i), (1)), parts, sizeof parts));
    return isnan(parts[0]) || isnan(parts[1]);
}

static tv_status copy_one(tv_view *to, tv_view *from, int64_t first, int64_t end,
                          const tv_cast_options *rule)
{
    TV_AUTO tv_view *part = tv_slice(from, 0, first, end, 1);
    TV_AUTO tv_view *place = tv_slice(to, 0, first, end, 1);
    return tv_copy(place, part, &(tv_copy_options){rule->rounding, .overflow = rule->overflow});
}

/// Runs of values that are said to fit must copy, and any other must fail. Those get `actual`.
static void expect_under_error(tv_view *expected, tv_view *actual, tv_view *source,
                               const uint8_t *fits, const tv_cast_options *rule)
{
    OK(tv_copy(expected, actual, NULL));
    for (int64_t i = 0, end, count = tv_count(source); i < count; i = end) {
        for (end = i + 1; fits[i] && end < count && fits[end];)
            end++;
        if (!fits[i] && count > 256 && random_below(by_effort(1, 32, 4)) != 0)
            continue;
        if (copy_one(expected, source, i, end, rule) != (fits[i] ? TV_OK : TV_ERR_OVERFLOW))
            fail_at(__FILE__, __LINE__, "%s to %s, rule %d: fits is %d from %lld on",
                    tv_dtype_name(tv_dtype_of(source)), tv_dtype_name(tv_dtype_of(actual)),
                    (int)(rule - RULES), fits[i], (long long)i);
        if (!fits[i])
            OK(copy_one(expected, actual, i, end, RULES));
    }
}

static void check_row(tv_view *actual, tv_view *source, const uint8_t *fits,
                      const tv_cast_options *rule)
{
    const int64_t count = tv_count(source), bits = tv_dtype_bits(tv_dtype_of(actual));
    TV_AUTO tv_view *expected = tv_zeros(tv_dtype_of(actual), TV_EXTENTS(count), NULL);
    if (rule->overflow == TV_OVERFLOW_ERROR)
        expect_under_error(expected, actual, source, fits, rule);
    else
        OK(copy_one(expected, source, 0, count, rule));
    const operand got = operand_of(actual);
    const uint8_t *a = got.bytes + got.layout.offset / 8, *e = operand_of(expected).bytes;
    const size_t size = (size_t)(bits + 7) / 8;
    for (int64_t i = 0; i < count; i++) {
        // Only the payload of a NaN is free, and only where a type has several.
        if (memcmp(a + i * bits / 8, e + i * bits / 8, size) == 0 ||
            (bits > 8 && tv_dtype_of(actual) != tv_dtype_of(source) && is_nan_at(actual, i) &&
             is_nan_at(expected, i)))
            continue;
        uint64_t words[3] = {};
        const int64_t source_bits = tv_dtype_bits(tv_dtype_of(source));
        memcpy(&words[0], operand_of(source).bytes + i * source_bits / 8,
               source_bits > 64 ? 8 : (size_t)(source_bits + 7) / 8);
        memcpy(&words[1], a + i * bits / 8, size > 8 ? 8 : size);
        memcpy(&words[2], e + i * bits / 8, size > 8 ? 8 : size);
        fail_at(__FILE__, __LINE__, "%s %#lx to %s, rule %d: %#lx, not %#lx",
                tv_dtype_name(tv_dtype_of(source)), words[0], tv_dtype_name(tv_dtype_of(actual)),
                (int)(rule - RULES), words[1], words[2]);
    }
}

/// One kernel casts to every `step`th type from `first` on, by every rule: a row of its own tensor
/// for each.
static void check_casts_from(tv_dtype from, int width, int first, int step)
{
    TV_AUTO tv_view *source = sources(from);
    const int64_t count = tv_count(source);
    TV_AUTO tv_view *fits = tv_empty(TV_BOOL, TV_EXTENTS(TV_DTYPE_END, LENGTH(RULES), count), NULL);
    tv_view *results[TV_DTYPE_END] = {NULL};
    operand operands[TV_DTYPE_END + 2] = {operand_of(source), operand_of(fits)};
    int operand_count = 2;

    tv_writer *w = tv_writer_new("casts", NULL);
    tv_tile *x = scaled_id(w, -1, width);
    tv_tile *values = tv_k_load(fixed_tensor(w, "source", &operands[0]), TV_TILES(x), 1, width);
    tv_tensor *tfits = fixed_tensor(w, "fits", &operands[1]);
    for (int to = first; to < TV_DTYPE_END; to += step) {
        // A simulator rounds these twice, by way of float64.
        if (by_effort(1, 0, 0) && (from == TV_I64 || from == TV_U64) &&
            (to == TV_F32 || to == TV_C64))
            continue;
        results[to] = tv_empty((tv_dtype)to, TV_EXTENTS(LENGTH(RULES), count), NULL);
        operands[operand_count] = operand_of(results[to]);
        tv_tensor *out = fixed_tensor(w, "out", &operands[operand_count++]);
        for (int r = 0; r < rule_count(from, (tv_dtype)to); r++) {
            tv_k_store(out, TV_TILES(tv_k_int(w, r), x),
                       tv_k_cast(values, (tv_dtype)to, &RULES[r]));
            if (RULES[r].overflow == TV_OVERFLOW_ERROR)
                tv_k_store(tfits, TV_TILES(tv_k_int(w, to), tv_k_int(w, r), x),
                           tv_k_fits(values, (tv_dtype)to, &RULES[r]));
        }
    }
    run(w, TV_EXTENTS(count / width), operands, operand_count);

    for (int to = 1; to < TV_DTYPE_END; to++) {
        for (int r = 0; results[to] && r < rule_count(from, (tv_dtype)to); r++) {
            TV_AUTO tv_view *row = tv_select(results[to], (tv_selector[]){TV_INDEX(r)}, 1);
            check_row(row, source, operands[1].bytes + (to * LENGTH(RULES) + r) * count, &RULES[r]);
        }
        tv_release(results[to]);
    }
}

TEST(casts_give_the_bits_of_a_copy)
{
    if (by_effort(0, 0, 1)) {
        for (tv_dtype from = TV_BOOL; from < TV_DTYPE_END; from++)
            for (int width = 1; width <= 4; width *= 4)
                check_casts_from(from, width, TV_BOOL, 1);
        return;
    }
    check_casts_from(TV_F32, 4, TV_BOOL, 1);
    check_casts_from(TV_F64, 2, 1 + TV_F64 % 3, 3);
    check_casts_from(TV_I64, 1, 1 + TV_I64 % 2, 2);
    check_casts_from(TV_F16, 8, 1 + TV_F16 % 7, 7);
    check_casts_from(TV_F64, 2, TV_F8_E8M0FNU, TV_DTYPE_END);
    check_casts_from(TV_C64, 2, TV_BOOL, TV_DTYPE_END);
}

TEST(every_type_is_decoded)
{
    tv_view *views[2 * TV_DTYPE_END];
    operand operands[2 * TV_DTYPE_END];
    int count = 0;
    tv_writer *w = tv_writer_new("decode", NULL);
    tv_tile *x = scaled_id(w, -1, 2);
    for (tv_dtype from = TV_BOOL; from < TV_DTYPE_END; from++, count += 2) {
        views[count] = sources(from);
        views[count + 1] = tv_empty(TV_C64, TV_EXTENTS(tv_count(views[count])), NULL);
        tv_tensor *tensors[2];
        for (int i = 0; i < 2; i++) {
            operands[count + i] = operand_of(views[count + i]);
            tensors[i] = fixed_tensor(w, "t", &operands[count + i]);
        }
        tv_k_if(w, tv_k_less(x, tv_k_size(tensors[0], 0)));
        tv_k_store(tensors[1], TV_TILES(x),
                   tv_k_cast(tv_k_load(tensors[0], TV_TILES(x), 1, 2), TV_C64, NULL));
        tv_k_end(w);
    }
    run(w, TV_EXTENTS(by_effort(256, 1 << 16, 1 << 18) / 2), operands, count);
    for (int i = 0; i < count; i += 2) {
        check_row(views[i + 1], views[i], NULL, RULES);
        tv_release(views[i]);
        tv_release(views[i + 1]);
    }
}

RUN_TESTS(CASE(casts_give_the_bits_of_a_copy), CASE(every_type_is_decoded))
