// The accessor, padding, and the lifetime of views whose layout changes.
#include "support.h"

TEST(padding_gives_the_layout_of_arm_compute_library)
{
    tv_padding padding = tv_padding_2d(3, 1, 2, 1, 1);
    TV_AUTO tv_view *view = tv_zeros(TV_F32, TV_EXTENTS(2, 3, 5),
                                     &(tv_alloc_options){.axes = "chw", .padding = &padding});
    tv_accessor a;
    OK(tv_accessor_open(&a, view, TV_CAN_READ));
    CHECK(tv_extents_equal(&a.strides, TV_EXTENTS(160, 32, 4)) &&
          tv_extents_equal(&a.shape, TV_EXTENTS(2, 3, 5)));
    CHECK(a.data - a.buffer == 36 && a.size == 320 && a.span == 320 &&
          (uint8_t *)&TV_AT(float, &a, 1, 2, 4) - a.buffer == 276);
    CHECK((uint8_t *)&TV_AT(float, &a, 0, -1, -1) == a.buffer && (uintptr_t)a.buffer % 64 == 0);
    CHECK(a.count == 30 && a.element_size == 4 && a.element_bits == 32 && a.dtype == TV_F32 &&
          !a.writable);
    CHECK(tv_extents_equal(&a.padding.after, TV_EXTENTS(0, 1, 2)) &&
          tv_region_count(&a.valid) == 30);
    assert_string_equal(a.layout, "CHW");
    tv_accessor_close(&a);
    tv_accessor_close(&a);
}

TEST(the_accessor_tells_pixels_codes_and_half_bytes)
{
    tv_accessor a;
    TV_AUTO tv_view *pixels = tv_zeros(TV_U8, TV_EXTENTS(2, 5, 4), NULL);
    TV_AUTO tv_view *image = tv_image(TV_BGRA, &pixels, 1, NULL);
    OK(tv_accessor_open(&a, image, TV_CAN_READ));
    CHECK(a.format == TV_BGRA && a.channels == 4 && !a.quantized);
    tv_accessor_close(&a);

    TV_AUTO tv_view *halves = tv_zeros(TV_I4, TV_EXTENTS(3, 5), NULL);
    TV_AUTO tv_view *codes = tv_quantized(halves, &(tv_quantization){.scale = 2});
    TV_AUTO tv_view *rows = tv_slice(codes, 0, 1, 3, 1);
    OK(tv_accessor_open(&a, rows, TV_CAN_READ));
    CHECK(a.quantized && a.format == TV_NO_PIXEL_FORMAT && a.channels == 1 && a.dtype == TV_I4);
    CHECK(!a.data && a.element_bits == 4 && a.first_bit == 4 && a.span == 6 &&
          tv_extents_equal(&a.strides, TV_EXTENTS(20, 4)));
    tv_accessor_close(&a);
}

TEST(a_window_reports_its_own_size_and_writes_through_to_its_parent)
{
    TV_AUTO tv_view *parent = counting(TV_EXTENTS(3, 4), NULL);
    tv_view *window = tv_subtensor(parent, TV_REGION((1, 1), (2, 2)), 0);
    tv_accessor a;
    OK(tv_accessor_open(&a, window, TV_CAN_READ_WRITE));
    tv_release(window);
    CHECK(a.size == 16 && a.span == 24 && tv_parent(a.view) == parent);
    TV_AT(int32_t, &a, 1, 0) = -1;
    FAILS(tv_resize(parent, TV_EXTENTS(9, 9), TV_NO_DTYPE), TV_ERR_BUSY, "in use");
    FAILS(tv_extend_padding(parent, TV_PADDING((1, 1), (1, 1))), TV_ERR_BUSY, "in use");
    NO_VIEW(tv_subtensor(parent, TV_REGION((3, 0), (1, 4)), TV_EXTEND_PARENT), TV_ERR_BUSY,
            "in use");
    tv_accessor_close(&a);
    OK(tv_resize(parent, TV_EXTENTS(3, 2), TV_NO_DTYPE));
    CHECK(HOLDS(parent, int32_t, 0, 1, 4, 5, 8, -1));
}

TEST(an_accessor_needs_memory_and_the_right_to_write)
{
    uint8_t bytes[12] = {[5] = 7};
    TV_AUTO tv_view *view =
        tv_wrap(bytes, sizeof bytes, TV_U8, TV_EXTENTS(1, 2),
                &(tv_wrap_options){.read_only = true, .padding = TV_PADDING((1, 1), (1, 1))});
    TV_AUTO tv_view *lazy = tv_astype(view, TV_F32, NULL);
    tv_accessor a;
    CHECK(HOLDS(view, uint8_t, 7, 0));
    FAILS(tv_accessor_open(&a, view, TV_CAN_READ_WRITE), TV_ERR_CAPABILITY, "read-only");
    FAILS(tv_accessor_open(&a, lazy, TV_CAN_READ), TV_ERR_CAPABILITY, "no memory access");
    tv_accessor_close(&a);
    NO_VIEW(tv_wrap(bytes, 11, TV_U8, TV_EXTENTS(1, 2),
                    &(tv_wrap_options){.padding = TV_PADDING((1, 1), (1, 1))}),
            TV_ERR_ARGUMENT, "too small");
}

TEST(views_may_be_released_in_any_order)
{
    enum {
        COUNT = 8
    };
    for (int round = 0; round < 300; round++) {
        tv_view *v[COUNT] = {counting(TV_EXTENTS(2, 2), &(tv_alloc_options){.axes = "hw"})};
        v[1] = tv_subtensor(v[0], TV_REGION((0, 0), (2, 3)), TV_EXTEND_PARENT);
        v[2] = tv_subtensor(v[1], TV_REGION((0, 0), (3, 1)), TV_EXTEND_PARENT);
        v[3] = tv_reshape(v[2], TV_EXTENTS(3));
        v[4] = tv_astype(v[3], TV_I32, NULL);
        v[5] = tv_pad(v[4], TV_PADDING((0), (2)), NULL);
        v[6] = tv_concat(&v[3], 3, 0);
        v[7] = tv_with_padding(v[1]);
        for (int left = COUNT; left > 0; left--) {
            int64_t gone = random_below(left);
            tv_release(v[gone]);
            v[gone] = v[left - 1];
            for (int i = 0; i < left - 1; i++) {
                int32_t value;
                OK(TV_GET(v[i], tv_rank(v[i]) == 2 ? TV_EXTENTS(1, 0) : TV_EXTENTS(1), &value));
                CHECK(value == 2);
            }
        }
    }
}

TEST(a_comparison_reports_the_worst_element)
{
    TV_AUTO tv_view *a = counting(TV_EXTENTS(2, 3), NULL);
    TV_AUTO tv_view *b =
        tv_wrap((float[]){0, 1.5f, 2, 3, 6, 5}, 24, TV_F32, TV_EXTENTS(2, 3), NULL);
    tv_comparison result;
    OK(tv_compare(a, b, &(tv_compare_options){.atol = 0.5}, &result));
    CHECK(!result.close && result.count == 6 && result.mismatches == 1 && result.worst_error == 2);
    CHECK(tv_extents_equal(&result.worst_index, TV_EXTENTS(1, 1)) &&
          result.expected.dtype == TV_F32);
    OK(tv_set_valid_region(a, TV_REGION((0, 2), (2, 1))));
    OK(tv_compare(a, b, NULL, &result));
    CHECK(result.close && result.count == 2 && result.worst_error == 0);
}

RUN_TESTS(CASE(padding_gives_the_layout_of_arm_compute_library),
          CASE(the_accessor_tells_pixels_codes_and_half_bytes),
          CASE(a_window_reports_its_own_size_and_writes_through_to_its_parent),
          CASE(an_accessor_needs_memory_and_the_right_to_write),
          CASE(views_may_be_released_in_any_order), CASE(a_comparison_reports_the_worst_element))
