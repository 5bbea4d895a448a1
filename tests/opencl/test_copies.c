// Copies on a device, in the shapes for both kinds, against the same copies in host memory.
#include "rig.h"

#include <math.h>
#include <stdlib.h>

static const char *const KINDS[] = {"cpu", "gpu"};

/// A window of a tensor of random bytes, twice: in host memory, and on the device.
typedef struct twins {
    tv_view *roots[2], *views[2];
} twins;

static void release_twins(twins *t)
{
    for (int i = 0; i < 2; i++) {
        tv_release(t->roots[i]);
        tv_release(t->views[i]);
    }
}
#define AUTO_TWINS __attribute__((cleanup(release_twins))) twins

#define CHANGE(t, expression)                                                                      \
    for (int twin = 0; twin < 2; twin++) {                                                         \
        TV_AUTO tv_view *v = (t).views[twin];                                                      \
        (t).views[twin] = (expression);                                                            \
        OK((t).views[twin] ? TV_OK : tv_last_status());                                            \
    }

/// Its axes lie in memory in `order`. With `ragged`, the root is larger, and some axes are flipped.
static twins make_twins(tv_device *device, tv_dtype dtype, const tv_extents *shape,
                        const tv_extents *order, bool ragged)
{
    tv_extents outer = *shape, back = *shape;
    tv_region window = {.origin.rank = shape->rank, .size = *shape};
    for (int i = 0; i < shape->rank; i++) {
        const int64_t axis = order ? order->v[i] : i;
        window.origin.v[axis] = ragged ? random_below(3) : 0;
        outer.v[i] = shape->v[axis] + window.origin.v[axis] + (ragged ? random_below(2) : 0);
        back.v[axis] = i;
    }
    operand random = random_operand(dtype, &outer);
    twins t;
    for (int i = 0; i < 2; i++) {
        t.roots[i] = tv_empty(dtype, &outer, &(tv_alloc_options){.device = i ? device : NULL});
        OK(tv_write(t.roots[i], NULL, random.bytes, random.size));
        t.views[i] = tv_permute(t.roots[i], &back);
    }
    free(random.bytes);
    CHANGE(t, tv_subtensor(v, &window, 0));
    for (int i = 0; ragged && i < shape->rank; i++)
        if (random_below(4) == 0)
            CHANGE(t, tv_flip(v, i));
    return t;
}

/// Bit for bit; but a NaN that has been converted may have any payload.
static bool same_roots(const twins *t, bool converted)
{
    const bool floats = tv_dtype_kind(tv_dtype_of(t->roots[0])) >= TV_KIND_FLOAT && converted;
    const tv_dtype dtype = floats ? TV_C128 : tv_dtype_of(t->roots[0]);
    const size_t size = tv_packed_size(dtype, tv_count(t->roots[0]));
    double *values[2];
    for (int i = 0; i < 2; i++) {
        TV_AUTO tv_view *typed = tv_astype(t->roots[i], dtype, NULL);
        values[i] = calloc(size + 1, 1);
        OK(tv_read(typed, NULL, values[i], size));
        for (size_t k = 0; floats && k < size / sizeof(double); k++)
            values[i][k] = isnan(values[i][k]) ? NAN : values[i][k];
    }
    const bool same = memcmp(values[0], values[1], size) == 0;
    free(values[0]);
    free(values[1]);
    return same;
}

/// Copies both twins, and checks that the device took the way with `words` in it, if any.
static void check_copy(const twins *dst, const twins *src, const tv_copy_options *options,
                       const char *words)
{
    char *story = tv_explain_copy(dst->views[1], src->views[1], options, 0), message[256];
    // A simulator does not divide exactly, and says so.
    const bool lacks = story && strstr(story, "which Oclgrind");
    if (story && !lacks && (strstr(story, "through the host") || (words && !strstr(story, words))))
        fail_at(__FILE__, __LINE__, "expected '%s' in %s", words ? words : "no host", story);
    const tv_status status = tv_copy(dst->views[0], src->views[0], options);
    snprintf(message, sizeof message, "%s", tv_last_error());
    if (status != TV_OK) {
        CHECK(status == TV_ERR_OVERFLOW);
        FAILS(tv_copy(dst->views[1], src->views[1], options), TV_ERR_OVERFLOW, message);
    } else {
        OK(tv_copy(dst->views[1], src->views[1], options));
        const bool moved = tv_dtype_of(dst->views[0]) == tv_dtype_of(src->roots[0]) &&
                           tv_supports(src->views[1], TV_CAN_MAP);
        if (!same_roots(dst, !moved))
            fail_at(__FILE__, __LINE__, "%s from %s differs: %s",
                    tv_dtype_name(tv_dtype_of(dst->views[0])),
                    tv_dtype_name(tv_dtype_of(src->roots[0])), story);
    }
    free(story);
}

typedef struct layout_case {
    tv_dtype from, to;
    tv_extents shape, src_order, dst_order;
    const char *ways[2]; ///< for each kind
} layout_case;

#define E TV_EXTENTS_INIT
#define TRANSPOSED {"in registers", "in local memory"}
#define BOTH(words) {words, words}
// clang-format off
static const layout_case LAYOUTS[] = {
    {TV_F32, TV_F32, E(70, 90),       E(0, 1),       E(0, 1),       BOTH("no kernel")},
    {TV_I16, TV_I16, E(5, 6, 7),      E(2, 0, 1),    E(0, 1, 2),    BOTH("element by element")},
    {TV_F32, TV_F32, E(67, 131),      E(1, 0),       E(0, 1),       TRANSPOSED},
    {TV_U8,  TV_U8,  E(2, 68, 136),   E(0, 2, 1),    E(0, 1, 2),    TRANSPOSED},
    {TV_U8,  TV_U8,  E(144, 176),     E(1, 0),       E(0, 1),       TRANSPOSED},
    {TV_I16, TV_F32, E(72, 136),      E(1, 0),       E(0, 1),       TRANSPOSED},
    {TV_F32, TV_F16, E(20, 18, 3, 5), E(0, 1, 2, 3), E(2, 3, 1, 0), TRANSPOSED},
    {TV_C64, TV_C64, E(2, 2, 2, 2, 2, 2, 2, 2, 2, 2, 2, 2, 2), E(7, 2, 12, 0, 9, 4, 11, 1, 6, 10, 3, 8, 5),
                     E(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12),   TRANSPOSED},
    {TV_U8,  TV_U8,  E(70, 66, 4),    E(1, 0, 2),    E(0, 1, 2),    TRANSPOSED},
    {TV_U4,  TV_U4,  E(66, 72),       E(1, 0),       E(0, 1),       TRANSPOSED},
    {TV_I8,  TV_I4,  E(67, 71),       E(1, 0),       E(0, 1),       TRANSPOSED},
    {TV_U8,  TV_F32, E(3, 37, 41),    E(1, 2, 0),    E(0, 1, 2),    BOTH("each of 3 channels")},
    {TV_F16, TV_F16, E(4, 36, 32),    E(0, 1, 2),    E(1, 2, 0),    BOTH("each of 4 channels")},
    {TV_F16, TV_F16, E(9, 11, 44),    E(1, 0, 2),    E(0, 1, 2),    BOTH("in vectors")},
    {TV_F64, TV_I32, E(4099),         E(0),          E(0),          BOTH("in vectors")},
    {TV_I4,  TV_F16, E(4100),         E(0),          E(0),          BOTH("in vectors")},
};
// clang-format on

TEST(each_form_of_kernel_is_right)
{
    for (int kind = 0; kind < 2; kind++) {
        tv_device *device = fresh_device(KINDS[kind]);
        for (const layout_case *c = LAYOUTS; c < LAYOUTS + LENGTH(LAYOUTS); c++) {
            AUTO_TWINS src = make_twins(device, c->from, &c->shape, &c->src_order, false);
            AUTO_TWINS dst = make_twins(device, c->to, &c->shape, &c->dst_order, false);
            check_copy(&dst, &src, NULL, c->ways[kind]);
        }
        for (int64_t width = 45; width <= 48; width += 3) { // only 48 is whole vectors
            AUTO_TWINS src = make_twins(device, TV_U8, TV_EXTENTS(35, width, 3), NULL, false);
            AUTO_TWINS dst = make_twins(device, TV_U8, TV_EXTENTS(35, width, 3), NULL, false);
            for (int axis = 1; axis <= 2; axis++) { // a mirror, and then its channels reversed
                CHANGE(src, tv_flip(v, axis));
                CHANGE(dst, tv_flip(v, 0));
                check_copy(&dst, &src, NULL, axis == 1 ? "each of 3 channels" : NULL);
            }
        }
        tv_device_release(device);
    }
}

TEST(large_transposes_of_whole_lines_are_streamed)
{
    if (by_effort(1, 0, 0))
        skip();
    static const tv_dtype TYPES[] = {TV_U8, TV_F32};
    tv_device *device = fresh_device("cpu");
    for (int i = 0; i < LENGTH(TYPES); i++) {
        const int64_t rows = 3001 / (int64_t)tv_dtype_size(TYPES[i]);
        const tv_extents *shape = TV_EXTENTS(3, rows, 31 * 64);
        AUTO_TWINS src = make_twins(device, TYPES[i], shape, TV_EXTENTS(2, 0, 1), true);
        AUTO_TWINS dst = make_twins(device, TYPES[i], shape, NULL, false);
        check_copy(&dst, &src, NULL, "streamed");
    }
    tv_device_release(device);
}

static tv_extents random_order(int rank)
{
    tv_extents order = {.rank = rank};
    for (int i = 0; i < rank; i++) {
        const int64_t other = random_below(i + 1);
        order.v[i] = order.v[other];
        order.v[other] = i;
    }
    return order;
}

static tv_extents random_shape(void)
{
    static const int64_t SIZES[] = {2, 3, 4, 5, 8, 16, 17, 32, 40, 67};
    const int64_t least = random_below(8) == 0 ? 1 : 4200;
    tv_extents shape = {};
    while (tv_extents_count(&shape) <= least)
        shape.v[shape.rank++] = SIZES[random_below(LENGTH(SIZES))];
    while (tv_extents_count(&shape) > by_effort(9000, 40000, 40000))
        shape.v[shape.rank - 1] -= shape.v[shape.rank - 1] / 2;
    return shape;
}

static tv_dtype random_type(bool complex)
{
    const tv_dtype dtype = (tv_dtype)(1 + random_below(TV_DTYPE_END - 1));
    return !complex && tv_dtype_kind(dtype) == TV_KIND_COMPLEX ? TV_F32 : dtype;
}

/// Returns codes with scales for all, for each index of an axis, or for blocks along one.
static void quantize_twins(twins *t)
{
    const int rank = tv_rank(t->views[0]), axis = (int)random_below(rank);
    const int64_t block = (int64_t[]){1, 8, 1000}[random_below(3)];
    tv_quantization q = {.block.rank = rank};
    tv_extents counts = {.rank = rank};
    for (int i = 0; i < rank; i++) {
        q.block.v[i] = i == axis ? block : -1;
        counts.v[i] = i == axis ? (tv_size(t->views[0], i) + block - 1) / block : 1;
    }
    TV_AUTO tv_view *numbers = counting(&counts, NULL);
    TV_AUTO tv_view *scales = tv_affine(numbers, 0, &(double){0.37}, &(double){0.11}, 1);
    q.scales = scales;
    q.zero_point =
        tv_dtype_kind(tv_dtype_of(t->views[0])) == TV_KIND_FLOAT ? 0 : (float)random_below(4);
    CHANGE(*t, tv_quantized(v, &q));
}

static void add_random_steps(twins *t)
{
    const int axis = (int)random_below(tv_rank(t->views[0]));
    double factors[67];
    for (int i = 0; i < LENGTH(factors); i++)
        factors[i] = (double)(random_below(2000) - 1000) / 77;
    const size_t count = random_below(2) ? 1 : (size_t)tv_size(t->views[0], axis);
    if (random_below(3) == 0)
        CHANGE(*t, tv_affine(v, axis, factors, factors, count));
    const tv_dtype between = tv_is_quantized(t->views[0]) ? TV_BF16 : random_type(false);
    if (random_below(4) == 0)
        CHANGE(*t, tv_astype(v, between, NULL));
}

static void random_copy(tv_device *device)
{
    static const tv_dtype CODES[] = {TV_I8, TV_U8,        TV_I16,      TV_I4,
                                     TV_U4, TV_F8_E4M3FN, TV_F4_E2M1FN};
    const int64_t task = random_below(5); // move, convert, steps, dequantize, quantize
    const tv_dtype code = CODES[random_below(LENGTH(CODES))];
    const tv_dtype from = task == 3 ? code : task == 4 ? TV_F16 : random_type(task == 0);
    const tv_dtype to = task == 0   ? from
                        : task == 3 ? TV_F32
                        : task == 4 ? code
                                    : random_type(true);
    const tv_extents shape = random_shape();
    const tv_extents order = random_order(shape.rank), other = random_order(shape.rank);
    tv_extents narrow = shape;
    if (random_below(6) == 0)
        narrow.v[random_below(shape.rank)] = 1;
    AUTO_TWINS src = make_twins(device, from, &narrow, &order, random_below(2));
    AUTO_TWINS dst =
        make_twins(device, to, &shape, random_below(3) ? &other : &order, random_below(2));
    if (task >= 3)
        quantize_twins(task == 3 ? &src : &dst);
    if (task >= 2)
        add_random_steps(&src);
    tv_copy_options options = {.rounding = (tv_rounding)random_below(4)};
    options.overflow = (tv_overflow)random_below(4);
    check_copy(&dst, &src, &options, NULL);
}

TEST(random_copies_give_the_bits_of_the_host)
{
    for (int kind = 0; kind < 2; kind++) {
        tv_device *device = fresh_device(KINDS[kind]);
        for (int i = 0; i < by_effort(6, 16, 400); i++)
            random_copy(device);
        tv_device_release(device);
    }
}

TEST(values_that_fit_pass_a_check_up_to_the_edge)
{
    for (int kind = 0; kind < 2; kind++) {
        tv_device *device = fresh_device(KINDS[kind]);
        AUTO_TWINS src = make_twins(device, TV_F32, TV_EXTENTS(4099), NULL, false);
        AUTO_TWINS dst = make_twins(device, TV_F8_E8M0FNU, TV_EXTENTS(4099), NULL, false);
        const tv_copy_options strict = {.overflow = TV_OVERFLOW_ERROR};
        OK(tv_fill(src.views[1], TV_SCALAR(2.0f)));
        OK(tv_copy(dst.views[1], src.views[1], &strict));
        OK(TV_SET(src.views[1], TV_EXTENTS(4098), -1.0f));
        FAILS(tv_copy(dst.views[1], src.views[1], &strict), TV_ERR_OVERFLOW, "-1 at index (4098");
        tv_device_release(device);
    }
}

static void check_lazy(tv_device *device, twins *src, tv_dtype to, size_t budget)
{
    const tv_extents shape = tv_shape(src->views[0]), order = random_order(shape.rank);
    AUTO_TWINS dst = make_twins(device, to, &shape, &order, true);
    check_copy(&dst, src, &(tv_copy_options){.budget = budget}, NULL);
}

TEST(pictures_are_resampled_on_the_device)
{
    static const tv_dtype TYPES[] = {TV_U8, TV_F32, TV_I4, TV_F16, TV_F64};
    for (int i = 0; i < by_effort(3, 5, 100); i++) {
        tv_device *device = fresh_device(KINDS[i % 2]);
        const tv_dtype dtype = TYPES[i % LENGTH(TYPES)];
        const tv_extents order = random_order(3);
        AUTO_TWINS src = make_twins(device, dtype, TV_EXTENTS(31, 47, 3), &order, true);
        const int64_t height = i % 4 == 3 ? 31 : 20 + random_below(40),
                      width = 40 + random_below(40);
        CHANGE(src, tv_resample(v, TV_EXTENTS(height, width, 3),
                                dtype == TV_I4 ? TV_NEAREST : TV_LINEAR));
        CHANGE(src, tv_slice(v, 1, -2, 2, -1));
        check_lazy(device, &src, dtype, i % 3 ? 0 : 1 << 13);
        tv_device_release(device);
    }
}

static tv_view *image_of(tv_view *bytes, tv_pixel_format format)
{
    return tv_image(format, &bytes, 1, &(tv_colour){TV_BT709, TV_LIMITED_RANGE});
}

TEST(colours_are_converted_on_the_device)
{
    static const tv_pixel_format PAIRS[][2] = {{TV_NV12, TV_RGB},   {TV_RGB, TV_IYUV},
                                               {TV_BGR, TV_RGBA},   {TV_IYUV, TV_BGRA},
                                               {TV_RGB, TV_YUV444}, {TV_RGB, TV_UYVY422}};
    for (int i = 0; i < by_effort(3, 4, 2 * LENGTH(PAIRS)); i++) {
        tv_device *device = fresh_device(KINDS[(i + i / LENGTH(PAIRS)) % 2]);
        const tv_pixel_format *pair = PAIRS[i % LENGTH(PAIRS)];
        const bool planar = pair[0] == TV_NV12 || pair[0] == TV_IYUV;
        AUTO_TWINS src = make_twins(
            device, TV_U8, planar ? TV_EXTENTS(60, 48) : TV_EXTENTS(40, 48, 3), NULL, false);
        CHANGE(src, image_of(v, pair[0]));
        CHANGE(src, tv_subtensor(v, TV_REGION((1, 3, 0), (37, 43, 3)), 0));
        CHANGE(src, tv_to_pixel_format(v, pair[1], NULL));
        check_lazy(device, &src, TV_F16, 0);
        tv_device_release(device);
    }
}

TEST(unaligned_and_swapped_buffers_are_copied)
{
    for (int kind = 0; kind < 2; kind++) {
        tv_device *device = fresh_device(KINDS[kind]);
        AUTO_TWINS src = make_twins(device, TV_U8, TV_EXTENTS(70 * 301), NULL, false);
        AUTO_TWINS dst = make_twins(device, TV_F64, TV_EXTENTS(70, 60), TV_EXTENTS(1, 0), true);
        const tv_wrap_options odd = {
            .strides = TV_EXTENTS(301, 5), .offset = 1, .byte_order = TV_BIG_ENDIAN};
        cl_mem buffer;
        OK(tv_buffer_of(src.roots[1], &buffer, NULL));
        CHANGE(src, twin
                        ? tv_wrap_buffer(device, buffer, TV_I32, TV_EXTENTS(70, 60), &odd)
                        : tv_wrap(operand_of(v).bytes, 70 * 301, TV_I32, TV_EXTENTS(70, 60), &odd));
        check_copy(&dst, &src, NULL, NULL);
        tv_device_release(device);
    }
}

TEST(a_new_size_is_not_a_new_kernel)
{
    for (int kind = 0; kind < 2; kind++) {
        tv_device *device = fresh_device(KINDS[kind]);
        for (int64_t size = 81; size < by_effort(90, 200, 200); size += 22) {
            AUTO_TWINS src =
                make_twins(device, TV_F32, TV_EXTENTS(67, size), TV_EXTENTS(1, 0), false);
            AUTO_TWINS dst = make_twins(device, TV_F32, TV_EXTENTS(67, size), NULL, false);
            check_copy(&dst, &src, NULL, "transposed");
        }
        const tv_program_counts counts = tv_device_programs(device);
        CHECK(counts.compiled + counts.from_disk == 1);
        tv_device_release(device);
    }
}

TEST(what_a_device_cannot_do_exactly_goes_through_the_host)
{
    tv_device *device = fresh_device(NULL);
    tvi_opencl_of(device)->info.features = TV_FEATURE_SUBNORMALS;
    AUTO_TWINS src = make_twins(device, TV_F32, TV_EXTENTS(30, 20), TV_EXTENTS(1, 0), true);
    AUTO_TWINS dst = make_twins(device, TV_I8, TV_EXTENTS(30, 20), NULL, true);
    quantize_twins(&dst);
    char *story = tv_explain_copy(dst.views[1], src.views[1], NULL, TV_EXPLAIN_SOURCE);
    CHECK(story && strstr(story, ") through the host: it needs exact division, which"));
    free(story);
    for (int i = 0; i < 2; i++)
        OK(tv_copy(dst.views[i], src.views[i], NULL));
    CHECK(same_roots(&dst, true));
    tv_device_release(device);
}

TEST(copies_reach_past_4_gib)
{
    // Untouched pages cost nothing on a CPU, but a simulator touches them all.
    const int64_t rows = 70, pitch = (INT64_C(1) << 32) / (rows - 2);
    if (by_effort(1, 0, 0) ||
        tv_device_info_of(the_device())->largest_buffer < (size_t)(rows * pitch))
        skip();
    for (int kind = 0; kind < 2; kind++) {
        tv_device *device = fresh_device(KINDS[kind]);
        TV_AUTO tv_view *vast =
            tv_empty(TV_U8, TV_EXTENTS(rows, pitch), &(tv_alloc_options){.device = device});
        TV_AUTO tv_view *window = tv_subtensor(vast, TV_REGION((0, pitch - 99), (rows, 99)), 0);
        AUTO_TWINS src = make_twins(device, TV_U8, TV_EXTENTS(rows, 99), TV_EXTENTS(1, 0), false);
        AUTO_TWINS dst = make_twins(device, TV_U8, TV_EXTENTS(rows, 99), NULL, false);
        OK(tv_copy(window, src.views[1], NULL));
        OK(tv_copy(dst.views[1], window, NULL));
        OK(tv_copy(dst.views[0], src.views[0], NULL));
        uint8_t last, expected;
        OK(TV_GET(vast, TV_EXTENTS(-1, -1), &last));
        OK(TV_GET(src.views[0], TV_EXTENTS(-1, -1), &expected));
        CHECK(same_roots(&dst, false) && last == expected);
        tv_device_release(device);
    }
}

RUN_TESTS(CASE(each_form_of_kernel_is_right), CASE(large_transposes_of_whole_lines_are_streamed),
          CASE(random_copies_give_the_bits_of_the_host),
          CASE(values_that_fit_pass_a_check_up_to_the_edge),
          CASE(pictures_are_resampled_on_the_device), CASE(colours_are_converted_on_the_device),
          CASE(unaligned_and_swapped_buffers_are_copied), CASE(a_new_size_is_not_a_new_kernel),
          CASE(what_a_device_cannot_do_exactly_goes_through_the_host),
          CASE(copies_reach_past_4_gib))
