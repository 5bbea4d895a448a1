// Views on a device: buffers, mappings and queues. A CPU maps in place, and a GPU through a staging
// buffer, so each test runs as both.
#include "rig.h"

#include <stdlib.h>

static tv_device *device;

static tv_view *numbers_on_device(const tv_extents *shape)
{
    return counting(shape, &(tv_alloc_options){.device = device});
}

TEST(a_window_is_the_buffer_of_its_root_and_an_offset)
{
    TV_AUTO tv_view *root = numbers_on_device(TV_EXTENTS(300, 300));
    TV_AUTO tv_view *window = tv_subtensor(root, TV_REGION((268, 96), (20, 20)), 0);
    TV_AUTO tv_view *inner = tv_subtensor(window, TV_REGION((1, 2), (2, 2)), 0);
    cl_mem buffers[2];
    size_t offset;
    OK(tv_buffer_of(root, &buffers[0], NULL));
    OK(tv_buffer_of(window, &buffers[1], &offset));
    CHECK(buffers[0] == buffers[1] && offset == 321984);
    CHECK(HOLDS(inner, int32_t, 80798, 80799, 81098, 81099));

    cl_mem part = clCreateSubBuffer(buffers[0], 0, CL_BUFFER_CREATE_TYPE_REGION,
                                    &(cl_buffer_region){4096, 16}, NULL);
    TV_AUTO tv_view *wrapped = tv_wrap_buffer(device, part, TV_I32, TV_EXTENTS(4), NULL);
    NO_VIEW(tv_wrap_buffer(device, part, TV_I32, TV_EXTENTS(5), NULL), TV_ERR_ARGUMENT,
            "needs 20 bytes, and it has 16");
    NO_VIEW(tv_wrap_buffer(device, part, TV_I32, TV_EXTENTS(2),
                           &(tv_wrap_options){.strides = TV_EXTENTS(-4)}),
            TV_ERR_ARGUMENT, "before");
    clReleaseMemObject(part);
    CHECK(HOLDS(wrapped, int32_t, 1024, 1025, 1026, 1027));
}

TEST(interleaved_windows_are_mapped_at_once)
{
    TV_AUTO tv_view *root = numbers_on_device(TV_EXTENTS(2, 3));
    tv_view *hosts[3];
    for (int i = 0; i < 3; i++) {
        TV_AUTO tv_view *column = tv_slice(root, 1, i, i + 1, 1);
        hosts[i] = tv_map(column, i == 1 ? TV_CAN_READ : TV_CAN_READ_WRITE);
        CHECK(HOLDS(hosts[i], int32_t, i, 3 + i));
    }
    NO_VIEW(tv_map(root, TV_CAN_READ), TV_ERR_BUSY, "mapped already");
    FAILS(tv_fill(root, TV_SCALAR(0)), TV_ERR_BUSY, "while a part of it is mapped");
    FAILS(tv_fill(hosts[1], TV_SCALAR(0)), TV_ERR_CAPABILITY, "mapped for reading");
    FAILS(tv_resize(root, TV_EXTENTS(3, 3), TV_I32), TV_ERR_BUSY, "");
    OK(tv_fill(hosts[0], TV_SCALAR(-1)));
    OK(tv_fill(hosts[2], TV_SCALAR(-2)));
    OK(tv_unmap(hosts[0]));
    for (int i = 0; i < 3; i++)
        tv_release(hosts[i]);
    CHECK(HOLDS(root, int32_t, -1, 1, -2, -1, 4, -2));
}

TEST(an_unmatched_unmap_is_refused)
{
    TV_AUTO tv_view *root = numbers_on_device(TV_EXTENTS(4)), *host = tv_map(root, TV_CAN_READ);
    FAILS(tv_unmap(root), TV_ERR_ARGUMENT, "not one that mapping returned");
    OK(tv_unmap(host));
    FAILS(tv_unmap(host), TV_ERR_ARGUMENT, "unmapped already");
    FAILS(tv_enqueue_unmap(host, NULL), TV_ERR_ARGUMENT, "unmapped already");
    NO_VIEW(tv_clone(host, NULL), TV_ERR_CAPABILITY, "");
    TV_AUTO tv_view *memory = counting(TV_EXTENTS(4), NULL);
    NO_VIEW(tv_map(memory, TV_CAN_READ), TV_ERR_CAPABILITY, "not on a device");
}

TEST(an_accessor_keeps_its_view_mapped_with_the_padding)
{
    const tv_padding padding = tv_padding_2d(2, 1, 0, 0, 1);
    TV_AUTO tv_view *view =
        counting(TV_EXTENTS(2, 2), &(tv_alloc_options){.padding = &padding, .device = device});
    OK(tv_fill_border(view, &(tv_border_options){.mode = TV_BORDER_REPLICATE}));
    tv_accessor a;
    OK(tv_accessor_open(&a, view, TV_CAN_READ_WRITE));
    CHECK(TV_AT(int32_t, &a, 1, -1) == 2 && TV_AT(int32_t, &a, -1, 1) == 1);
    TV_AT(int32_t, &a, -1, -1) = 7;
    TV_AT(int32_t, &a, 1, 1) = 8;
    FAILS(tv_buffer_of(view, NULL, NULL), TV_ERR_BUSY, "close its accessor");
    tv_accessor_close(&a);
    TV_AUTO tv_view *all = tv_with_padding(view);
    CHECK(HOLDS(all, int32_t, 7, 0, 1, 0, 0, 1, 2, 2, 8));
}

TEST(a_window_has_its_own_scales_on_the_device)
{
    float scales[] = {1, 2, 3, 4};
    int32_t zero_points[] = {5, 6, 7, 8};
    TV_AUTO tv_view *codes =
        tv_zeros(TV_I8, TV_EXTENTS(2, 4), &(tv_alloc_options){.device = device});
    TV_AUTO tv_view *s = tv_wrap(scales, sizeof scales, TV_F32, TV_EXTENTS(4), NULL);
    TV_AUTO tv_view *z = tv_wrap(zero_points, sizeof zero_points, TV_I32, TV_EXTENTS(4), NULL);
    TV_AUTO tv_view *real =
        tv_quantized(codes, &(tv_quantization){.scales = s, .zero_points = z, .axis = 1});
    TV_AUTO tv_view *window = tv_slice(real, 1, 3, 0, -2);
    tv_quantization q;
    OK(tv_quantization_on_device(window, &q));
    CHECK(tv_device_of(q.scales) == device && tv_device_of(q.zero_points) == device);
    CHECK(HOLDS(q.scales, float, 4, 2) && HOLDS(q.zero_points, int32_t, 8, 6));
    tv_quantization_release(&q);

    TV_AUTO tv_view *flat = tv_quantized(codes, &(tv_quantization){.scale = 0.5f, .zero_point = 3});
    OK(tv_quantization_on_device(flat, &q));
    CHECK(HOLDS(q.scales, float, 0.5f) && HOLDS(q.zero_points, int32_t, 3));
    tv_quantization_release(&q);
}

TEST(enqueued_work_waits_for_its_events_and_outlives_its_views)
{
    if (by_effort(1, 0, 0))
        skip(); // a simulator runs a queue when it is flushed, and would wait for the gate
    cl_context context = tv_device_context(device);
    cl_command_queue unordered = clCreateCommandQueue(context, tv_device_id(device),
                                                      CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE, NULL);
    cl_command_queue other = clCreateCommandQueue(context, tv_device_id(device), 0, NULL);
    TV_AUTO tv_view *dst = numbers_on_device(TV_EXTENTS(3, 4));
    tv_view *src = numbers_on_device(TV_EXTENTS(3, 2));
    tv_view *scaled = tv_affine(src, 0, &(double){10}, NULL, 1);
    tv_view *padded = tv_pad(scaled, TV_PADDING((0, 1), (0, 1)), NULL);
    cl_event gate = clCreateUserEvent(context, NULL);
    tv_event *events[4] = {tv_event_adopt(gate)};

    OK(tv_enqueue_copy(dst, padded, NULL,
                       &(tv_enqueue_options){unordered, &events[0], 1, .event = &events[1]}));
    tv_release(padded);
    tv_release(scaled);
    tv_release(src);
    TV_AUTO tv_view *host = tv_enqueue_map(
        dst, TV_CAN_READ_WRITE, &(tv_enqueue_options){other, &events[1], 1, .event = &events[2]});
    CHECK(host && !tv_event_is_done(events[2]));
    CHECK(clSetUserEventStatus(gate, CL_COMPLETE) == CL_SUCCESS);
    OK(tv_event_wait(events[2]));
    CHECK(HOLDS(host, int32_t, 0, 0, 10, 0, 0, 20, 30, 0, 0, 40, 50, 0));
    OK(TV_SET(host, TV_EXTENTS(2, 3), 9));
    OK(tv_enqueue_unmap(host, &(tv_enqueue_options){unordered, .event = &events[3]}));
    OK(tv_event_wait(events[3]));
    CHECK(HOLDS(dst, int32_t, 0, 0, 10, 0, 0, 20, 30, 0, 0, 40, 50, 9));
    for (int i = 0; i < 4; i++)
        tv_event_free(events[i]);
    clReleaseEvent(gate);
    clReleaseCommandQueue(other);
    if (unordered)
        clReleaseCommandQueue(unordered);
}

TEST(two_contexts_meet_only_through_the_host)
{
    cl_device_id id = tv_device_id(device);
    cl_context context = clCreateContext(NULL, 1, &id, NULL, NULL, NULL);
    cl_command_queue queue = clCreateCommandQueue(context, id, 0, NULL);
    tv_device *stranger = tv_device_adopt(queue);
    TV_AUTO tv_view *src = numbers_on_device(TV_EXTENTS(3)), *flipped = tv_flip(src, 0);
    TV_AUTO tv_view *dst = tv_zeros(TV_I16, TV_EXTENTS(3), &(tv_alloc_options){.device = stranger});
    tv_device_release(stranger);
    clReleaseCommandQueue(queue);
    clReleaseContext(context);
    FAILS(tv_enqueue_copy(dst, flipped, NULL, NULL), TV_ERR_ARGUMENT, "two devices or contexts");
    OK(tv_copy(dst, flipped, NULL));
    CHECK(HOLDS(dst, int16_t, 2, 1, 0));
}

TEST(a_tensor_that_the_device_cannot_hold_is_refused)
{
    const int64_t size = (int64_t)tv_device_facts(device)->largest_buffer + 1;
    NO_VIEW(tv_empty(TV_U8, TV_EXTENTS(size), &(tv_alloc_options){.device = device}), TV_ERR_MEMORY,
            "clCreateBuffer would fail with CL_INVALID_BUFFER_SIZE");
    TV_AUTO tv_view *small = numbers_on_device(TV_EXTENTS(2));
    FAILS(tv_resize(small, TV_EXTENTS(size), TV_I32), TV_ERR_MEMORY, "cannot allocate");
    CHECK(HOLDS(small, int32_t, 0, 1));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        CASE(a_window_is_the_buffer_of_its_root_and_an_offset),
        CASE(interleaved_windows_are_mapped_at_once),
        CASE(an_unmatched_unmap_is_refused),
        CASE(an_accessor_keeps_its_view_mapped_with_the_padding),
        CASE(a_window_has_its_own_scales_on_the_device),
        CASE(enqueued_work_waits_for_its_events_and_outlives_its_views),
        CASE(two_contexts_meet_only_through_the_host),
        CASE(a_tensor_that_the_device_cannot_hold_is_refused)};
    int failures = 0;
    for (int kind = 0; kind < 2; kind++) {
        device = fresh_device(kind ? "gpu" : "cpu");
        failures += cmocka_run_group_tests_name(kind ? "as a GPU" : "as a CPU", tests, NULL, NULL);
        tv_device_release(device);
    }
    return failures;
}
