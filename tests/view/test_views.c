// Wrapping memory, geometry, and access to regions and elements, from C.
#include "support.h"

static void count_release(void *calls)
{
    ++*(int *)calls;
}

TEST(wrapped_memory_may_be_backwards_unaligned_and_big_endian)
{
    uint8_t bytes[] = {9, 0, 1, 9, 0, 2, 9, 1, 0};
    int releases = 0;
    tv_wrap_options options = {.strides = TV_EXTENTS(-3),
                               .offset = 7,
                               .byte_order = TV_BIG_ENDIAN,
                               .release = count_release,
                               .release_context = &releases};
    tv_view *view = tv_wrap(bytes, sizeof bytes, TV_U16, TV_EXTENTS(3), &options);
    tv_view *flipped = tv_flip(view, 0);
    tv_release(view);
    CHECK(HOLDS(flipped, uint16_t, 1, 2, 256) && releases == 0);
    tv_release(flipped);
    CHECK(releases == 1);

    options.offset = 5;
    NO_VIEW(tv_wrap(bytes, sizeof bytes, TV_U16, TV_EXTENTS(3), &options), TV_ERR_ARGUMENT,
            "1 bytes before");
    options.offset = 7;
    options.axes = "xy,z";
    NO_VIEW(tv_wrap(bytes, sizeof bytes, TV_U16, TV_EXTENTS(3), &options), TV_ERR_SHAPE,
            "names 2 axes");
    CHECK(releases == 1);
}

TEST(impossible_tensors_are_refused)
{
    float buffer[5];
    const int64_t huge = INT64_C(1) << 40;
    NO_VIEW(tv_wrap(buffer, sizeof buffer, TV_F32, TV_EXTENTS(2, 3), NULL), TV_ERR_ARGUMENT,
            "needs 24 bytes, and it has 20");
    NO_VIEW(tv_wrap(NULL, 20, TV_F32, TV_EXTENTS(1), NULL), TV_ERR_ARGUMENT, "buffer is NULL");
    NO_VIEW(tv_wrap(buffer, 20, TV_F32, TV_EXTENTS(3),
                    &(tv_wrap_options){.strides = TV_EXTENTS(INT64_MIN)}),
            TV_ERR_LIMIT, "overflows");
    NO_VIEW(tv_empty(TV_F32, TV_EXTENTS(huge, huge), NULL), TV_ERR_LIMIT, "overflows");
    NO_VIEW(tv_empty(TV_F32, TV_EXTENTS(0, huge, huge), NULL), TV_ERR_LIMIT, "overflows");
    NO_VIEW(tv_empty(TV_F32, TV_EXTENTS(2, -1), NULL), TV_ERR_SHAPE, "negative");
    NO_VIEW(tv_empty(TV_DTYPE_END, TV_EXTENTS(2), NULL), TV_ERR_TYPE, "not an element type");
    NO_VIEW(tv_empty(TV_F32, &(tv_extents){.rank = 33}, NULL), TV_ERR_LIMIT, "rank 33");
}

TEST(a_chain_of_calls_needs_one_check)
{
    TV_AUTO tv_view *view = counting(TV_EXTENTS(2, 3), NULL);
    FAILS(tv_copy(view, tv_astype(tv_flip(tv_drop_axis(view, 7), 0), TV_F32, NULL), NULL),
          TV_ERR_RANGE, "axis 7");
    FAILS(tv_copy(view, NULL, NULL), TV_ERR_ARGUMENT, "view is NULL");
    CHECK(tv_rank(NULL) == 0 && tv_count(NULL) == 0 && !tv_supports(NULL, 0));
}

TEST(selectors_index_as_numpy_does)
{
    TV_AUTO tv_view *view = counting(TV_EXTENTS(2, 3, 4), &(tv_alloc_options){.axes = "chw"});
    TV_AUTO tv_view *picked = tv_select(
        view, (tv_selector[]){TV_INDEX(-1), TV_ELLIPSIS, TV_NEW_AXIS, TV_SLICE(TV_END, 0, -2)}, 4);
    CHECK(has_shape(picked, TV_EXTENTS(3, 1, 2)) && HOLDS(picked, int32_t, 15, 13, 19, 17, 23, 21));
    CHECK(!tv_axis_name(picked, 1) && tv_find_axis(picked, "W") == 2 && tv_size(picked, -3) == 3);
    TV_AUTO tv_view *leap = tv_slice(picked, 0, 1, INT64_MAX, INT64_MAX);
    TV_AUTO tv_view *back = tv_slice(leap, 0, TV_END, TV_END, INT64_MIN);
    CHECK(HOLDS(back, int32_t, 19, 17));

    char text[100];
    tv_describe(picked, text, sizeof text);
    assert_string_equal(text, "int32 (h=3, 1, w=2) in memory, strides (16, 0, -8), read-write");
}

TEST(regions_and_elements_are_checked_before_they_are_written)
{
    TV_AUTO tv_view *view = counting(TV_EXTENTS(2, 3), NULL);
    int32_t values[2] = {7, 8}, value;
    OK(tv_write(view, TV_REGION((0, 1), (2, 1)), values, sizeof values));
    OK(TV_SET(view, TV_EXTENTS(-1, -1), 9));
    OK(TV_GET(view, TV_EXTENTS(1, 1), &value));
    CHECK(value == 8);
    FAILS(tv_write(view, TV_REGION((0, 0), (1, 3)), values, sizeof values), TV_ERR_ARGUMENT,
          "too small");
    FAILS(tv_write(view, TV_REGION((1, 2), (1, 2)), values, sizeof values), TV_ERR_RANGE,
          "outside");
    FAILS(tv_read(view, TV_REGION((1, INT64_MAX), (1, 2)), values, sizeof values), TV_ERR_RANGE,
          "overflowing");
    FAILS(tv_read(view, TV_REGION((1), (1)), values, sizeof values), TV_ERR_SHAPE, "rank 2");
    FAILS(TV_SET(view, TV_EXTENTS(0, 0), 1.5f), TV_ERR_TYPE, "holds int32, not float32");
    FAILS(TV_SET(view, TV_EXTENTS(0, 3), 1), TV_ERR_RANGE, "out of range");
    CHECK(HOLDS(view, int32_t, 0, 7, 2, 3, 8, 9));
}

TEST(a_call_outside_the_capabilities_names_the_cause)
{
    tv_extents strides;
    TV_AUTO tv_view *view = counting(TV_EXTENTS(3), NULL);
    TV_AUTO tv_view *lazy = tv_astype(view, TV_F32, NULL);
    TV_AUTO tv_view *wide = tv_broadcast(view, TV_EXTENTS(2, 3));
    CHECK(tv_supports(view, TV_CAN_READ_WRITE | TV_CAN_ACCESS_MEMORY | TV_CAN_RESIZE));
    CHECK(tv_capabilities(lazy) == TV_CAN_READ && !tv_supports(wide, TV_CAN_READ_WRITE));
    FAILS(tv_fill(lazy, TV_SCALAR(1)), TV_ERR_CAPABILITY, "astype");
    FAILS(tv_fill(wide, TV_SCALAR(1)), TV_ERR_CAPABILITY, "broadcast");
    FAILS(tv_strides(lazy, &strides), TV_ERR_CAPABILITY, "no memory access");
    FAILS(tv_resize(wide, TV_EXTENTS(4), TV_NO_DTYPE), TV_ERR_CAPABILITY, "cannot be resized");
}

TEST(an_index_becomes_an_offset_and_comes_back)
{
    TV_AUTO tv_view *view = counting(TV_EXTENTS(5, 6), NULL);
    TV_AUTO tv_view *turned = tv_permute(view, TV_EXTENTS(1, 0));
    TV_AUTO tv_view *odd = tv_slice(turned, 1, TV_END, TV_END, -2);
    int64_t offset;
    tv_extents index;
    CHECK(tv_is_contiguous(view) && !tv_is_contiguous(turned));
    OK(tv_index_to_offset(odd, TV_EXTENTS(5, 2), &offset));
    CHECK(offset == 5 * 4 - 2 * 48);
    OK(tv_offset_to_index(odd, offset, &index));
    CHECK(tv_extents_equal(&index, TV_EXTENTS(5, 2)));
    FAILS(tv_offset_to_index(odd, offset + 4, &index), TV_ERR_RANGE, "no element");
}

TEST(lazy_views_nest_to_a_stated_limit)
{
    tv_view *view = counting(TV_EXTENTS(2), NULL);
    for (int depth = 0; depth < 64; depth++) {
        TV_AUTO tv_view *inner = view;
        view = depth < 16 ? tv_astype(inner, depth % 2 ? TV_U32 : TV_F64,
                                      &(tv_cast_options){.overflow = TV_OVERFLOW_ERROR})
                          : tv_pad(inner, TV_PADDING((0), (1)), NULL);
    }
    uint32_t values[50];
    OK(tv_read(view, NULL, values, sizeof values));
    CHECK(values[1] == 1 && values[49] == 0);
    NO_VIEW(tv_astype(view, TV_F32, NULL), TV_ERR_LIMIT, "16 value steps");
    NO_VIEW(tv_reshape(view, TV_EXTENTS(5, 10)), TV_ERR_LIMIT, "64 deep");
    tv_release(view);
}

TEST(an_element_of_four_bits_comes_without_the_rest_of_its_byte)
{
    uint8_t stored = 0xf3, value;
    TV_AUTO tv_view *view =
        tv_wrap(&stored, 1, TV_U4, TV_EXTENTS(), &(tv_wrap_options){.unpacked = true});
    OK(tv_get(view, TV_EXTENTS(), TV_U4, &value));
    CHECK(value == 3);
}

RUN_TESTS(CASE(an_element_of_four_bits_comes_without_the_rest_of_its_byte),
          CASE(wrapped_memory_may_be_backwards_unaligned_and_big_endian),
          CASE(impossible_tensors_are_refused), CASE(a_chain_of_calls_needs_one_check),
          CASE(selectors_index_as_numpy_does),
          CASE(regions_and_elements_are_checked_before_they_are_written),
          CASE(a_call_outside_the_capabilities_names_the_cause),
          CASE(an_index_becomes_an_offset_and_comes_back), CASE(lazy_views_nest_to_a_stated_limit))
