// Views on a device: buffers, mappings and queues. A CPU maps in place, and a GPU through a staging
// buffer, so each test runs as both.
#include "rig.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <unistd.h>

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

TEST(an_offset_within_a_byte_is_not_given_in_bytes)
{
    TV_AUTO tv_view *root = tv_zeros(TV_U4, TV_EXTENTS(8), &(tv_alloc_options){.device = device});
    TV_AUTO tv_view *window = tv_slice(root, 0, 3, 8, 1);
    FAILS(tv_buffer_of(window, NULL, &(size_t){}), TV_ERR_TYPE, "in the middle of a byte");
}

TEST(only_work_on_a_device_is_enqueued)
{
    TV_AUTO tv_view *host = counting(TV_EXTENTS(2), NULL);
    FAILS(tv_enqueue_copy(host, host, NULL, NULL), TV_ERR_CAPABILITY, "no view is on a device");
    TV_AUTO tv_view *there = tv_zeros(TV_I32, TV_EXTENTS(2), &(tv_alloc_options){.device = device});
    FAILS(tv_enqueue_copy(there, host, NULL, &(tv_enqueue_options){.after_count = 1}),
          TV_ERR_ARGUMENT, "does not hold 1 events");
    OK(tv_enqueue_copy(there, host, NULL,
                       &(tv_enqueue_options){.after = (tv_event *[]){NULL}, .after_count = 1}));
    CHECK(HOLDS(there, int32_t, 0, 1));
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
    FAILS(tv_resize(root, TV_EXTENTS(3, 3), TV_I32), TV_ERR_BUSY, "a mapping");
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

/// An event that holds work back until open_gate(). A test that waits for that work is killed.
static tv_event *new_gate(void)
{
    if (by_effort(1, 0, 0))
        skip(); // a simulator runs a queue when it is flushed, and would wait for the gate
    cl_event event = clCreateUserEvent(tv_device_context(device), NULL);
    tv_event *gate = tv_event_adopt(event);
    clReleaseEvent(event);
    alarm(300);
    return gate;
}

static void open_gate(tv_event *gate)
{
    alarm(0);
    CHECK(clSetUserEventStatus(tv_event_handle(gate), CL_COMPLETE) == CL_SUCCESS);
    tv_event_free(gate);
}

static cl_command_queue new_queue(void)
{
    return clCreateCommandQueue(tv_device_context(device), tv_device_id(device), 0, NULL);
}

TEST(enqueued_work_waits_for_its_events_and_outlives_its_views)
{
    tv_event *events[4] = {new_gate()};
    cl_context context = tv_device_context(device);
    cl_command_queue unordered = clCreateCommandQueue(context, tv_device_id(device),
                                                      CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE, NULL);
    cl_command_queue other = new_queue();
    TV_AUTO tv_view *dst = numbers_on_device(TV_EXTENTS(3, 4));
    tv_view *src = numbers_on_device(TV_EXTENTS(3, 2));
    tv_view *scaled = tv_affine(src, 0, &(double){10}, NULL, 1);
    tv_view *padded = tv_pad(scaled, TV_PADDING((0, 1), (0, 1)), NULL);

    OK(tv_enqueue_copy(dst, padded, NULL,
                       &(tv_enqueue_options){unordered, &events[0], 1, .event = &events[1]}));
    tv_release(padded);
    tv_release(scaled);
    tv_release(src);
    TV_AUTO tv_view *host = tv_enqueue_map(
        dst, TV_CAN_READ_WRITE, &(tv_enqueue_options){other, &events[1], 1, .event = &events[2]});
    CHECK(host && !tv_event_is_done(events[2]));
    open_gate(events[0]);
    OK(tv_event_wait(events[2]));
    CHECK(HOLDS(host, int32_t, 0, 0, 10, 0, 0, 20, 30, 0, 0, 40, 50, 0));
    OK(TV_SET(host, TV_EXTENTS(2, 3), 9));
    OK(tv_enqueue_unmap(host, &(tv_enqueue_options){unordered, .event = &events[3]}));
    OK(tv_event_wait(events[3]));
    CHECK(HOLDS(dst, int32_t, 0, 0, 10, 0, 0, 20, 30, 0, 0, 40, 50, 9));
    for (int i = 1; i < 4; i++)
        tv_event_free(events[i]);
    clReleaseCommandQueue(other);
    if (unordered)
        clReleaseCommandQueue(unordered);
}

/// A buffer of 1, 2, 3, 4 over the test's memory, with the test's reference to it.
typedef struct lent {
    alignas(128) int32_t numbers[4];
    cl_mem buffer;
    atomic_int releases;
} lent;

static void take_back(void *context)
{
    lent *memory = context;
    clReleaseMemObject(memory->buffer);
    memset(memory->numbers, 0, sizeof memory->numbers);
    memory->releases++;
}

static tv_view *lend(lent *memory)
{
    *memory = (lent){.numbers = {1, 2, 3, 4}};
    memory->buffer = clCreateBuffer(tv_device_context(device), CL_MEM_USE_HOST_PTR,
                                    sizeof memory->numbers, memory->numbers, NULL);
    return tv_wrap_buffer(device, memory->buffer, TV_I32, TV_EXTENTS(4),
                          &(tv_wrap_options){.release = take_back, .release_context = memory});
}

static void enqueue_by_launch(tv_view *dst, tv_view *src, const tv_enqueue_options *options)
{
    tv_writer *w = tv_writer_new("move", NULL);
    tv_tensor *to = tv_k_tensor_like(w, "to", dst, NULL);
    const tv_tiles *at = TV_TILES(tv_k_int(w, 0));
    tv_k_store(to, at, tv_k_load(tv_k_tensor_like(w, "from", src, NULL), at, 1, 4));
    const tv_kernel *kernel = finished(w);
    OK(tv_launch(device, kernel, TV_EXTENTS(1), (tv_argument[]){{.view = dst}, {.view = src}}, 2,
                 &(tv_launch_options){.enqueue = *options}));
    tv_kernel_free(kernel);
}

TEST(a_wrapped_buffer_is_given_back_when_its_work_has_ended)
{
    static lent memory;
    for (int way = 0; way < 3; way++) {
        // The driver's copy, a generated kernel, and the caller's own.
        tv_event *gate = new_gate();
        TV_AUTO tv_view *dst = tv_zeros(way == 1 ? TV_I16 : TV_I32, TV_EXTENTS(4),
                                        &(tv_alloc_options){.device = device});
        tv_view *src = lend(&memory);
        const tv_enqueue_options options = {.queue = new_queue(), .after = &gate, .after_count = 1};
        if (way == 2)
            enqueue_by_launch(dst, src, &options);
        else
            OK(tv_enqueue_copy(dst, src, &(tv_copy_options){.overflow = TV_OVERFLOW_WRAP},
                               &options));
        // Later work that has ended must not hide it.
        tv_release(tv_clone_to(src, device, NULL));
        tv_release(src);
        const int early = memory.releases;
        open_gate(gate);
        CHECK(clFinish(options.queue) == CL_SUCCESS && early == 0);
        clReleaseCommandQueue(options.queue);
        for (int ms = 0; memory.releases == 0 && ms < 300'000; ms++)
            usleep(1000);
        TV_AUTO tv_view *result = tv_astype(dst, TV_I32, NULL);
        CHECK(memory.releases == 1 && HOLDS(result, int32_t, 1, 2, 3, 4));
    }
}

TEST(an_idle_wrapped_buffer_is_given_back_at_once)
{
    lent memory;
    tv_view *src = lend(&memory);
    TV_AUTO tv_view *dst = tv_clone_to(src, device, NULL);
    CHECK(memory.releases == 0);
    tv_release(src);
    CHECK(memory.releases == 1 && HOLDS(dst, int32_t, 1, 2, 3, 4));
}

TEST(releasing_a_pending_mapping_does_not_wait)
{
    TV_AUTO tv_view *view = numbers_on_device(TV_EXTENTS(3));
    for (int own_queue = 0; own_queue < 2; own_queue++) {
        tv_event *gate = new_gate();
        const tv_enqueue_options options = {
            .queue = own_queue ? new_queue() : NULL, .after = &gate, .after_count = 1};
        tv_view *host = tv_enqueue_map(view, TV_CAN_READ_WRITE, &options);
        CHECK(host);
        if (own_queue)
            clReleaseCommandQueue(options.queue);
        tv_release(host);
        open_gate(gate);
        CHECK(HOLDS(view, int32_t, 0, 1, 2));
    }
}

TEST(a_released_mapping_ends_before_later_work_on_its_queue_or_the_default)
{
    tv_event *gate = new_gate(), *copied[2];
    TV_AUTO tv_view *view = numbers_on_device(TV_EXTENTS(3));
    cl_command_queue queue = new_queue();
    tv_view *host = tv_enqueue_map(view, TV_CAN_WRITE, &(tv_enqueue_options){.queue = queue});
    CHECK(clFinish(queue) == CL_SUCCESS);
    OK(tv_fill(host, TV_SCALAR(7)));
    tv_view *copies[] = {numbers_on_device(TV_EXTENTS(3)), numbers_on_device(TV_EXTENTS(3))};
    clEnqueueBarrierWithWaitList(queue, 1, (cl_event[]){tv_event_handle(gate)}, NULL);
    tv_release(host);
    for (int i = 0; i < 2; i++)
        OK(tv_enqueue_copy(copies[i], view, NULL,
                           &(tv_enqueue_options){.queue = i ? queue : NULL, .event = &copied[i]}));
    usleep(50'000); // time for a copy to overtake
    open_gate(gate);
    for (int i = 0; i < 2; i++) {
        OK(tv_event_wait(copied[i]));
        CHECK(HOLDS(copies[i], int32_t, 7, 7, 7));
        tv_event_free(copied[i]);
        tv_release(copies[i]);
    }
    clReleaseCommandQueue(queue);
}

static tv_view *wrap_new(cl_mem_flags flags, void *bytes, size_t size, tv_dtype dtype,
                         const tv_extents *shape)
{
    cl_mem buffer = clCreateBuffer(tv_device_context(device), flags, size, bytes, NULL);
    tv_view *view = tv_wrap_buffer(device, buffer, dtype, shape, NULL);
    clReleaseMemObject(buffer);
    return view;
}

TEST(half_bytes_are_written_in_a_buffer_that_is_not_whole_words)
{
    uint8_t bytes[] = {0xff, 0xff, 0xff, 0xff, 0xff, 0xff}, seen[6];
    TV_AUTO tv_view *numbers = numbers_on_device(TV_EXTENTS(12));
    TV_AUTO tv_view *twelve = wrap_new(CL_MEM_COPY_HOST_PTR, bytes, 6, TV_U4, TV_EXTENTS(12));
    OK(tv_copy(twelve, numbers, NULL));
    OK(tv_read(twelve, NULL, seen, 6));
    CHECK(memcmp(seen, "\x10\x32\x54\x76\x98\xba", 6) == 0);

    TV_AUTO tv_view *six = wrap_new(CL_MEM_COPY_HOST_PTR, bytes, 3, TV_U4, TV_EXTENTS(6));
    TV_AUTO tv_view *five = tv_slice(six, 0, 0, 5, 1), *host = counting(TV_EXTENTS(5), NULL);
    OK(tv_copy(five, host, NULL));
    OK(tv_read(six, NULL, seen, 3));
    CHECK(memcmp(seen, "\x10\x32\xf4", 3) == 0);
}

TEST(a_buffer_that_kernels_cannot_use_is_copied_and_mapped)
{
    static const cl_mem_flags FLAGS[] = {CL_MEM_READ_ONLY, CL_MEM_WRITE_ONLY, CL_MEM_USE_HOST_PTR};
    alignas(128) static uint8_t bytes[1 + 40 * 3 * sizeof(int32_t)];
    for (int i = 0; i < LENGTH(FLAGS); i++) {
        void *unaligned = FLAGS[i] == CL_MEM_USE_HOST_PTR ? bytes + 1 : NULL;
        TV_AUTO tv_view *all =
            wrap_new(FLAGS[i], unaligned, sizeof bytes - 1, TV_I32, TV_EXTENTS(40, 3));
        TV_AUTO tv_view *numbers = counting(TV_EXTENTS(40, 3), NULL);
        OK(tv_copy(all, numbers, NULL));
        TV_AUTO tv_view *window = tv_subtensor(all, TV_REGION((37, 1), (2, 2)), 0);
        TV_AUTO tv_view *flipped = tv_flip(window, 0), *host = tv_map(flipped, TV_CAN_READ_WRITE);
        CHECK(HOLDS(host, int32_t, 115, 116, 112, 113));
        OK(TV_SET(host, TV_EXTENTS(0, 1), -1));
        OK(tv_unmap(host));
        TV_AUTO tv_view *corner = tv_subtensor(all, TV_REGION((37, 0), (3, 1)), 0);
        OK(tv_fill(corner, TV_SCALAR(-2)));
        TV_AUTO tv_view *end = tv_slice(all, 0, 36, 40, 1);
        CHECK(HOLDS(end, int32_t, 108, 109, 110, -2, 112, 113, -2, 115, -1, -2, 118, 119));
    }
}

static void *count_up(void *column)
{
    for (int32_t i = 1; i <= 300; i++) {
        int32_t seen[2] = {};
        if (tv_fill(column, TV_SCALAR(i)) != TV_OK ||
            tv_read(column, NULL, seen, sizeof seen) != TV_OK || seen[0] != i || seen[1] != i)
            return column;
    }
    return NULL;
}

TEST(threads_write_interleaved_windows_of_a_buffer_that_kernels_cannot)
{
    if (by_effort(1, 0, 0))
        skip(); // a simulator serves one thread
    TV_AUTO tv_view *all = wrap_new(CL_MEM_READ_ONLY, NULL, 16, TV_I32, TV_EXTENTS(2, 2));
    TV_AUTO tv_view *left = tv_slice(all, 1, 0, 1, 1), *right = tv_slice(all, 1, 1, 2, 1);
    pthread_t thread;
    CHECK(pthread_create(&thread, NULL, count_up, left) == 0);
    void *lost_left, *lost_right = count_up(right);
    CHECK(pthread_join(thread, &lost_left) == 0 && !lost_left && !lost_right);
}

static char *explained_transposition(tv_device *on, int64_t rows)
{
    const tv_alloc_options there = {.device = on};
    TV_AUTO tv_view *src = tv_empty(TV_F32, TV_EXTENTS(rows, 4096), &there);
    TV_AUTO tv_view *dst = tv_empty(TV_F32, TV_EXTENTS(4096, rows), &there);
    TV_AUTO tv_view *transposed = tv_permute(src, TV_EXTENTS(1, 0));
    char *text = tv_explain_copy(dst, transposed, NULL, TV_EXPLAIN_SOURCE);
    CHECK(text);
    return text;
}

TEST(a_stand_in_explains_the_kernel_that_a_device_runs)
{
    if (by_effort(1, 0, 0))
        skip(); // a simulator fills what it allocates
    tv_device *sketch = tv_device_sketch(tv_device_info_of(device)->kind);
    char *real = explained_transposition(device, 4096);
    char *sketched = explained_transposition(sketch, 4096);
    char *empty = explained_transposition(sketch, 0);
    assert_string_equal(sketched, real);
    assert_string_equal(empty, "// float32 (4096, 0) has no elements, so nothing is copied\n");
    free(real);
    free(sketched);
    free(empty);
    tv_device_release(sketch);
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
    const int64_t size = (int64_t)tv_device_info_of(device)->largest_buffer + 1;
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
        CASE(an_offset_within_a_byte_is_not_given_in_bytes),
        CASE(only_work_on_a_device_is_enqueued),
        CASE(interleaved_windows_are_mapped_at_once),
        CASE(an_unmatched_unmap_is_refused),
        CASE(an_accessor_keeps_its_view_mapped_with_the_padding),
        CASE(a_window_has_its_own_scales_on_the_device),
        CASE(enqueued_work_waits_for_its_events_and_outlives_its_views),
        CASE(a_wrapped_buffer_is_given_back_when_its_work_has_ended),
        CASE(an_idle_wrapped_buffer_is_given_back_at_once),
        CASE(half_bytes_are_written_in_a_buffer_that_is_not_whole_words),
        CASE(a_buffer_that_kernels_cannot_use_is_copied_and_mapped),
        CASE(threads_write_interleaved_windows_of_a_buffer_that_kernels_cannot),
        CASE(a_stand_in_explains_the_kernel_that_a_device_runs),
        CASE(releasing_a_pending_mapping_does_not_wait),
        CASE(a_released_mapping_ends_before_later_work_on_its_queue_or_the_default),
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
