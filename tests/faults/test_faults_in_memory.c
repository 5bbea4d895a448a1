// Views, copies and kernels, with each allocation and thread start failing in turn.
#include "faults.h"

#include <tenview/writer.h>

static void geometry(void)
{
    MAKE(named, tv_zeros(TV_I32, TV_EXTENTS(2, 3), &(tv_alloc_options){.axes = "hw"}));
    STEP(tv_write(named, NULL, (int32_t[]){0, 1, 2, 3, 4, 5}, 24));
    MAKE(turned, tv_permute_named(named, "wh"));
    MAKE(flipped, tv_flip(turned, 0));
    MAKE(cut, tv_slice(flipped, 0, 0, 2, 1));
    MAKE(packed, tv_clone(cut, NULL));
    MAKE(row, tv_reshape(packed, TV_EXTENTS(-1)));
    MAKE(wide, tv_broadcast(row, TV_EXTENTS(2, 4)));
    MAKE(blocked, tv_to_layout(named, "hW2w"));
    MAKE(plain, tv_from_layout(blocked, "hW2w", TV_EXTENTS(2, 3)));
    MAKE(again, tv_clone(plain, NULL));
    CHECK(HOLDS(wide, int32_t, 2, 5, 1, 4, 2, 5, 1, 4) && HOLDS(again, int32_t, 0, 1, 2, 3, 4, 5));
    CHECK(strcmp(tv_axis_name(packed, 0), "w") == 0);

    tv_view *parts[3] = {};
    STEP(tv_split(named, 1, NULL, parts, 3));
    CHECK(HOLDS(parts[2], int32_t, 2, 5));
    for (int i = 0; i < 3; i++)
        tv_release(parts[i]);

    struct DLManagedTensorVersioned *tensor;
    STEP_THEN((tensor = tv_to_dlpack(flipped, TV_EXPORT_SHARE_OR_COPY)) != NULL, true);
    MAKE(back, tv_from_dlpack(tensor));
    CHECK(HOLDS(back, int32_t, 2, 5, 1, 4, 0, 3));
}

static void changes_of_layout(void)
{
    TV_AUTO tv_view *root = counting(TV_EXTENTS(2, 2), NULL);
    STEP_THEN(tv_resize(root, TV_EXTENTS(2, 3), TV_U8) == TV_OK, HOLDS(root, int32_t, 0, 1, 2, 3));
    TV_AUTO tv_view *window = tv_subtensor(root, TV_REGION((1, 0), (1, 2)), 0);
    TV_AUTO tv_view *beyond = NULL;
    STEP_THEN((beyond = tv_subtensor(root, TV_REGION((2, 0), (1, 1)), TV_EXTEND_PARENT)) != NULL,
              has_shape(root, TV_EXTENTS(2, 3)));
    STEP(tv_fill(beyond, TV_SCALAR(9)));
    STEP(tv_extend_padding(root, TV_PADDING((0, 1), (0, 0))));
    STEP(tv_align_rows(root, 32));
    STEP(tv_fill_border(root, &(tv_border_options){.mode = TV_BORDER_REPLICATE}));
    MAKE(all, tv_with_padding(root));
    CHECK(HOLDS(window, uint8_t, 2, 3) && HOLDS(all, uint8_t, 0, 0, 1, 0, 2, 2, 3, 0, 9, 9, 0, 0));

    MAKE(later, tv_empty(TV_U8, TV_EXTENTS(2), &(tv_alloc_options){.deferred = true}));
    STEP_THEN(tv_allocate(later) == TV_OK, !tv_is_allocated(later));
    CHECK(HOLDS(later, uint8_t, 0, 0));
}

static void value_steps(void)
{
    TV_AUTO tv_view *x = counting(TV_EXTENTS(1, 2), NULL);
    MAKE(real, tv_astype(x, TV_F32, NULL));
    MAKE(scaled, tv_affine(real, 1, (double[]){2, 4}, (double[]){1, 1}, 2));
    MAKE(larger, tv_resample(scaled, TV_EXTENTS(1, 4), TV_LINEAR));
    MAKE(padded, tv_pad(larger, TV_PADDING((0, 1), (0, 0)), &(tv_border_options){}));
    MAKE(mirrored, tv_pad(padded, TV_PADDING((0, 0), (0, 1)),
                          &(tv_border_options){.mode = TV_BORDER_REFLECT}));
    MAKE(joined, tv_concat((tv_view *[]){mirrored, real}, 2, 1));
    MAKE(stacked, tv_stack((tv_view *[]){joined}, 1, 0));
    MAKE(out, tv_empty(TV_U8, TV_EXTENTS(1, 1, 8), NULL));
    STEP(tv_copy(out, stacked, &(tv_copy_options){.overflow = TV_OVERFLOW_ERROR}));
    CHECK(HOLDS(out, uint8_t, 0, 1, 2, 4, 5, 4, 0, 1));

    tv_plan *plan;
    uint8_t bytes[6];
    MAKE(planned, tv_empty(TV_U8, TV_EXTENTS(1, 6), NULL));
    STEP_THEN((plan = tv_plan_copy(planned, mirrored, NULL)) != NULL, true);
    STEP(tv_plan_run(plan, bytes, sizeof bytes, (int32_t[]){1, 1}, 8));
    tv_plan_free(plan);
    CHECK(bytes[0] == 0 && bytes[1] == 3 && bytes[4] == 5);
}

static void quantization(void)
{
    float numbers[] = {1, -7, 14, 4};
    MAKE(real, tv_wrap(numbers, sizeof numbers, TV_F32, TV_EXTENTS(2, 2), NULL));
    tv_quantization q = {}, again = {};
    STEP(tv_derive_quantization(real, TV_I4, &(tv_derive_options){.per_axis = true}, &q));
    MAKE(lazy, tv_quantize(real, TV_I4, &q, NULL));
    MAKE(codes, tv_clone(lazy, NULL));
    MAKE(turned, tv_permute(codes, TV_EXTENTS(1, 0)));
    STEP(tv_quantization_of(turned, &again));
    MAKE(values, tv_astype(turned, TV_F32, NULL));
    tv_comparison result;
    STEP(tv_compare(codes, real, NULL, &result));
    CHECK(result.close && HOLDS(again.scales, float, 1, 2) && HOLDS(values, float, 1, 14, -7, 4));
    tv_quantization_release(&q);
    tv_quantization_release(&again);
}

static void images(void)
{
    uint8_t pixels[] = {10, 20, 30, 40, 128, 128};
    const tv_colour colour = {TV_BT601, TV_FULL_RANGE};
    MAKE(frame, tv_wrap(pixels, sizeof pixels, TV_U8, TV_EXTENTS(3, 2), NULL));
    MAKE(image, tv_image(TV_NV12, &frame, 1, &colour));
    MAKE(lazy, tv_to_pixel_format(image, TV_RGB, NULL));
    MAKE(rgb, tv_clone(lazy, NULL));
    MAKE(flipped, tv_flip(rgb, 0));
    STEP(tv_copy(image, flipped, NULL));
    MAKE(planar, tv_to_pixel_format(image, TV_IYUV, NULL));
    MAKE(luma, tv_plane(planar, 0));
    MAKE(whole, tv_frame(planar));
    CHECK(HOLDS(luma, uint8_t, 30, 40, 10, 20) && HOLDS(whole, uint8_t, 30, 40, 10, 20, 128, 128));
}

static tv_status read_inner(void *inner, const tv_region *region, void *buffer, size_t size)
{
    return tv_read(inner, region, buffer, size);
}

static tv_status write_inner(void *inner, const tv_region *region, const void *buffer, size_t size)
{
    return tv_write(inner, region, buffer, size);
}

/// The small budget sends these through a temporary file, and makes them keep decoded chunks.
static void chunked_storage(void)
{
    const tv_extents *shape = TV_EXTENTS(8, 8);
    const tv_copy_options tight = {.budget = 128};
    const tv_storage_ops ops = {read_inner, .write = write_inner};
    const tv_storage_options in_rows = {"rows", "yx", .piece = TV_EXTENTS(1, 8), .encoded = true};
    TV_AUTO tv_view *source = counting(shape, NULL);
    TV_AUTO tv_view *target = tv_zeros(TV_I32, shape, NULL);
    MAKE(from, tv_from_storage(&ops, source, TV_I32, shape, &in_rows));
    MAKE(to, tv_from_storage(&ops, target, TV_I32, shape, &in_rows));
    TV_AUTO tv_view *swapped = tv_with_axes(from, "xy");
    STEP(tv_copy(to, swapped, &tight));
    TV_AUTO tv_view *expected = tv_permute(source, TV_EXTENTS(1, 0));
    CHECK(same_values(target, expected));

    MAKE(reshaped, tv_reshape(from, TV_EXTENTS(32, 2)));
    MAKE(column, tv_slice(reshaped, 1, 1, 2, 1));
    MAKE(read, tv_clone(column, NULL));
    CHECK(same_values(read, column));

    TV_AUTO tv_view *backwards = tv_flip(to, 0);
    TV_AUTO tv_view *flipped = tv_flip(expected, 0);
    STEP_THEN(tv_copy(to, backwards, &tight) == TV_OK, tv_copy(target, expected, NULL) == TV_OK);
    CHECK(same_values(target, flipped));
}

static void large_copies(void)
{
    OK(tv_set_threads(3));
    MAKE(square, tv_zeros(TV_U8, TV_EXTENTS(2048, 2048), NULL));
    STEP(TV_SET(square, TV_EXTENTS(5, 2000), (uint8_t)1));
    MAKE(turned, tv_permute(square, TV_EXTENTS(1, 0)));
    MAKE(expected, tv_clone(turned, NULL));
    STEP(tv_copy(square, turned, NULL));
    uint8_t value;
    OK(TV_GET(square, TV_EXTENTS(2000, 5), &value));
    CHECK(value == 1);
    CHECK(same_values(square, expected));
}

TEST(threads_and_scratch_may_fail_to_start)
{
    survive_faults_from_cold(large_copies);
}

TEST(views_and_copies_survive_each_fault)
{
    OK(tv_set_threads(1));
    survive_faults(geometry);
    survive_faults(changes_of_layout);
    survive_faults(value_steps);
    survive_faults(quantization);
    survive_faults(images);
    survive_faults(chunked_storage);
}

RUN_TESTS(FAULT_CASE(threads_and_scratch_may_fail_to_start),
          FAULT_CASE(views_and_copies_survive_each_fault))
