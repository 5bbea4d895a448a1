// Arguments that are wrong, and the cause that each message names.
#include "support.h"

static const tv_colour VIDEO = {TV_BT709, TV_LIMITED_RANGE};
static uint8_t bytes[64];

#define WRAP(dtype, shape, ...)                                                                    \
    tv_wrap(bytes, sizeof bytes, dtype, shape, &(tv_wrap_options){__VA_ARGS__})

// NOLINTBEGIN(clang-analyzer-optin.core.EnumCastOutOfRange): that is the test.
TEST(numbers_outside_their_enums)
{
    TV_AUTO tv_view *v = tv_zeros(TV_U8, TV_EXTENTS(4, 4), NULL);
    tv_quantization q;
    NO_VIEW(tv_astype(v, TV_I8, &(tv_cast_options){.rounding = TV_ROUND_NEAREST_AWAY + 1}),
            TV_ERR_ARGUMENT, "tv_rounding");
    NO_VIEW(tv_astype(v, TV_I8, &(tv_cast_options){.overflow = TV_OVERFLOW_ERROR + 1}),
            TV_ERR_ARGUMENT, "tv_overflow");
    NO_VIEW(tv_pad(v, NULL, &(tv_border_options){.mode = TV_BORDER_WRAP + 1}), TV_ERR_ARGUMENT,
            "tv_border");
    NO_VIEW(tv_resample(v, TV_EXTENTS(2, 2), TV_NEAREST + 1), TV_ERR_ARGUMENT,
            "tv_resample_method");
    NO_VIEW(tv_image(TV_PIXEL_FORMAT_END, &v, 1, NULL), TV_ERR_ARGUMENT, "tv_pixel_format");
    NO_VIEW(tv_image(TV_GREY, &v, 1, &(tv_colour){TV_BT2020 + 1, TV_FULL_RANGE}), TV_ERR_ARGUMENT,
            "tv_colour_matrix");
    NO_VIEW(WRAP(TV_U16, TV_EXTENTS(2), .byte_order = TV_BIG_ENDIAN + 1), TV_ERR_ARGUMENT,
            "tv_byte_order");
    NO_VIEW(tv_select(v, &(tv_selector){.kind = 9}, 1), TV_ERR_ARGUMENT, "kind of selector");
    NO_VIEW(tv_subtensor(v, TV_REGION((0, 0), (1, 1)), 6), TV_ERR_ARGUMENT, "flags 0x6");
    FAILS(tv_derive_quantization(v, TV_I8, &(tv_derive_options){.symmetry = TV_ASYMMETRIC + 1}, &q),
          TV_ERR_ARGUMENT, "tv_symmetry");
    FAILS(tv_set_threads(-1), TV_ERR_ARGUMENT, "negative");
}
// NOLINTEND(clang-analyzer-optin.core.EnumCastOutOfRange)

TEST(geometry_that_cannot_be)
{
    TV_AUTO tv_view *v = tv_zeros(TV_U8, TV_EXTENTS(4, 4), NULL);
    TV_AUTO tv_view *longest = tv_broadcast(v, TV_EXTENTS(INT64_C(1) << 52, 4, 4));
    NO_VIEW(tv_zeros(TV_U8, NULL, NULL), TV_ERR_ARGUMENT, "shape is NULL");
    NO_VIEW(tv_slice(v, 0, 0, 1, 0), TV_ERR_ARGUMENT, "step cannot be 0");
    NO_VIEW(tv_select(v, (tv_selector[]){TV_ELLIPSIS, TV_ELLIPSIS}, 2), TV_ERR_RANGE,
            "one ellipsis");
    NO_VIEW(tv_reshape(v, TV_EXTENTS(-1, -1)), TV_ERR_SHAPE, "more than one -1");
    NO_VIEW(tv_with_axis_names(v, (const char *[]){"y"}, 1), TV_ERR_SHAPE, "1 names for 2 axes");
    NO_VIEW(tv_pad(v, TV_PADDING((1), (1)), NULL), TV_ERR_SHAPE, "should have rank 2");
    NO_VIEW(tv_concat((tv_view *[]){longest, longest}, 2, 0), TV_ERR_LIMIT, "too large");
    NO_VIEW(WRAP(TV_U8, TV_EXTENTS(2, 2), .strides = TV_EXTENTS(1)), TV_ERR_SHAPE,
            "do not have the rank");
    NO_VIEW(WRAP(TV_U8, TV_EXTENTS(2), .offset = 65), TV_ERR_ARGUMENT, "offset 65 lies beyond");
    FAILS(tv_set_valid_region(v, TV_REGION((1, 1), (4, 1))), TV_ERR_RANGE, "lies outside shape");
}

TEST(scales_that_cannot_be)
{
    TV_AUTO tv_view *codes =
        tv_zeros(TV_I8, TV_EXTENTS(4), &(tv_alloc_options){.padding = TV_PADDING((1), (1))});
    TV_AUTO tv_view *scales = tv_wrap((float[]){1, 2, 3, 4e30f}, 16, TV_F32, TV_EXTENTS(4), NULL);
    TV_AUTO tv_view *quantized = tv_quantized(codes, &(tv_quantization){.scales = scales});
    TV_AUTO tv_view *one = tv_slice(codes, 0, 0, 1, 1),
                    *repeated = tv_broadcast(one, TV_EXTENTS(4));
    tv_quantization q = {.scale = 1, .skip = TV_EXTENTS_INIT(2)};
    NO_VIEW(tv_quantized(codes, &q), TV_ERR_SHAPE, "skip needs a block");
    q.block = q.skip;
    NO_VIEW(tv_quantized(codes, &q), TV_ERR_SHAPE, "does not lie within the block");
    NO_VIEW(tv_quantized(repeated, &(tv_quantization){.scales = scales}), TV_ERR_SHAPE,
            "which is a broadcast");
    NO_VIEW(tv_with_padding(quantized), TV_ERR_SHAPE, "has no scales");
    FAILS(tv_quantization_of(codes, &q), TV_ERR_TYPE, "not quantized");

#define DERIVE(dtype, ...)                                                                         \
    tv_derive_quantization(scales, dtype, &(tv_derive_options){__VA_ARGS__}, &q)
    FAILS(DERIVE(TV_I32, .symmetry = TV_ASYMMETRIC), TV_ERR_ARGUMENT, "always symmetric");
    FAILS(DERIVE(TV_I8, .scale_dtype = TV_I16), TV_ERR_TYPE, "scales are floats");
    FAILS(DERIVE(TV_I8, .scale_dtype = TV_F16), TV_ERR_OVERFLOW, "too large for float16");
    FAILS(DERIVE(TV_I8, .per_axis = true, .block = TV_EXTENTS(2)), TV_ERR_ARGUMENT, "not for both");
}

TEST(images_that_cannot_be)
{
    TV_AUTO tv_view *line = tv_zeros(TV_U8, TV_EXTENTS(12), NULL);
    TV_AUTO tv_view *pixels = tv_zeros(TV_U8, TV_EXTENTS(2, 2, 3), NULL);
    TV_AUTO tv_view *rgb = tv_image(TV_RGB, &pixels, 1, NULL),
                    *planar = tv_permute_named(rgb, "chw");
    NO_VIEW(tv_image(TV_GREY, &line, 1, NULL), TV_ERR_SHAPE, "not (h, w) or (h, w, c)");
    NO_VIEW(tv_plane(rgb, 1), TV_ERR_RANGE, "rgb has no plane 1");
    NO_VIEW(tv_to_pixel_format(planar, TV_NV12, &VIDEO), TV_ERR_SHAPE, "channels on axis 0");
}

TEST(plans_that_cannot_be)
{
    TV_AUTO tv_view *left = WRAP(TV_U8, TV_EXTENTS(2)),
                    *right = WRAP(TV_U8, TV_EXTENTS(2), .offset = 2);
    TV_AUTO tv_view *both = tv_concat((tv_view *[]){left, right}, 2, 0);
    TV_AUTO tv_view *laps =
        tv_pad(left, TV_PADDING((0), (9000)), &(tv_border_options){.mode = TV_BORDER_WRAP});
    TV_AUTO tv_view *out = tv_empty(TV_U8, TV_EXTENTS(9002), NULL),
                    *few = tv_slice(out, 0, 0, 4, 1);
    NO_VIEW(tv_plan_copy(few, both, NULL), TV_ERR_UNSUPPORTED, "wrapped once");
    NO_VIEW(tv_plan_copy(out, laps, NULL), TV_ERR_LIMIT, "at most 4096 pieces");
    FAILS(tv_plan_run(NULL, bytes, 1, bytes, 1), TV_ERR_ARGUMENT, "plan is NULL");
}

TEST(an_empty_view_gains_no_elements_that_have_no_scales)
{
    const tv_alloc_options padded = {.padding = TV_PADDING((1, 1), (1, 1))};
    TV_AUTO tv_view *codes = tv_zeros(TV_I8, TV_EXTENTS(0, 3), &padded);
    TV_AUTO tv_view *none = tv_zeros(TV_F32, TV_EXTENTS(0), NULL);
    TV_AUTO tv_view *by_row = tv_quantized(codes, &(tv_quantization){.scales = none});
    NO_VIEW(tv_with_padding(by_row), TV_ERR_SHAPE, "has no scales");
    TV_AUTO tv_view *clone = tv_clone(by_row, NULL);
    FAILS(tv_resize(clone, TV_EXTENTS(2, 3), TV_NO_DTYPE), TV_ERR_BUSY, "has scales");

    TV_AUTO tv_view *uniform = tv_quantized(codes, &(tv_quantization){.scale = 2});
    OK(tv_fill_border(uniform, NULL));
}

RUN_TESTS(CASE(an_empty_view_gains_no_elements_that_have_no_scales),
          CASE(numbers_outside_their_enums), CASE(geometry_that_cannot_be),
          CASE(scales_that_cannot_be), CASE(images_that_cannot_be), CASE(plans_that_cannot_be))
