// Launches: grids, queues and events, images, far offsets, and what is refused.
#include "rig.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static const tv_tensor_layout FOUR = {TV_I32, TV_EXTENTS_INIT(4), TV_EXTENTS_INIT(32), .offset = 0};

/// data[i] = data[i] * 10 + digit
static const tv_kernel *appender(void)
{
    tv_writer *w = tv_writer_new("append", NULL);
    tv_tensor *data = tv_k_tensor(w, "data", &FOUR, NULL);
    const tv_tiles *at = TV_TILES(tv_k_global_id(w, -1));
    tv_tile *shifted = tv_k_mul(tv_k_load(data, at, 1, 1), tv_k_int(w, 10));
    tv_k_store(data, at, tv_k_add(shifted, tv_k_argument(w, "digit", TV_I32)));
    return finished(w);
}

static tv_status append(tv_device *device, tv_view *data, int digit, const tv_extents *grid,
                        const tv_launch_options *options)
{
    const tv_kernel *kernel = appender();
    const tv_argument arguments[] = {{.view = data}, {.scalar = TV_SCALAR(digit)}};
    tv_status status = tv_launch(device, kernel, grid, arguments, 2, options);
    tv_kernel_free(kernel);
    return status;
}

TEST(an_item_knows_its_place)
{
    static tv_tile *(*const PLACES[])(tv_writer *, int) = {tv_k_global_id, tv_k_global_size,
                                                           tv_k_local_id,  tv_k_local_size,
                                                           tv_k_group_id,  tv_k_group_count};
    const int grid[] = {4, 3, 10}, group[] = {2, 1, 5};
    operand out = random_operand(TV_I32, TV_EXTENTS(4, 3, 10, 3, 6));
    memset(out.bytes, 0, out.size);
    tv_writer *w = tv_writer_new("places", &(tv_writer_options){.group = TV_EXTENTS(2, 1, 5)});
    tv_tensor *t = fixed_tensor(w, "out", &out);
    tv_tile *z = tv_k_global_id(w, -3), *y = tv_k_global_id(w, -2), *x = tv_k_global_id(w, -1);
    tv_k_if(w, tv_k_equal(x, tv_k_int(w, 9)));
    tv_k_return(w);
    tv_k_end(w);
    for (int i = 0; i < 18; i++)
        tv_k_store(t, TV_TILES(z, y, x, tv_k_int(w, i / 6), tv_k_int(w, i % 6)),
                   PLACES[i % 6](w, i / 6 - 3));
    RUN(w, TV_EXTENTS(4, 3, 10), out);
    for (int i = 0; i < 120 * 18; i++) {
        const int axis = i / 6 % 3, ids[] = {i / 540, i / 180 % 3, i / 18 % 10};
        const int id = ids[axis], n = grid[axis], m = group[axis];
        const int expected[] = {id, n, id % m, m, id / m, n / m};
        CHECK(((int32_t *)out.bytes)[i] == (ids[2] == 9 ? 0 : expected[i % 6]));
    }
    free(out.bytes);
}

TEST(components_have_the_values_of_the_launch)
{
    TV_AUTO tv_view *declared = tv_empty(TV_I16, TV_EXTENTS(2, 2, 2, 2, 2, 2), NULL);
    TV_AUTO tv_view *parent = tv_zeros(TV_I16, TV_EXTENTS(2, 3, 4, 5, 6, 7), NULL);
    TV_AUTO tv_view *flipped = tv_flip(parent, 1), *out = tv_zeros(TV_I32, TV_EXTENTS(8), NULL);
    tv_writer *w = tv_writer_new("components", NULL);
    tv_tensor *t = tv_k_tensor_like(w, "t", declared, NULL),
              *tout = tv_k_tensor_like(w, "out", out, NULL);
    tv_tensor *merged = tv_k_sampler(t, &(tv_sampler_options){.merge = TV_EXTENTS(1, 3, 2)});
    const tv_tiles *all =
        TV_TILES(tv_k_size(t, 0), tv_k_size(t, -1), tv_k_size(merged, 1),
                 tv_k_size_product(t, TV_AXIS(1) | TV_AXIS(4)), tv_k_size_product(t, TV_ALL_AXES),
                 tv_k_stride(t, 1), tv_k_stride(t, -1), tv_k_offset(t));
    tv_k_store(tout, TV_TILES(tv_k_int(w, 0)), tv_k_concat(all, 1));
    RUN(w, TV_EXTENTS(1), operand_of(flipped), operand_of(out));
    CHECK(HOLDS(out, int32_t, 2, 7, 60, 18, 5040, -1680, 2, 3360));
}

TEST(raw_code_reaches_tiles_and_tensors)
{
    TV_AUTO tv_view *out = tv_zeros(TV_I32, TV_EXTENTS(2), NULL);
    tv_writer *w = tv_writer_new("raw", NULL);
    tv_k_tensor_like(w, "Out", out, NULL);
    tv_tile *v = tv_k_variable("v", tv_k_int(w, 7)), *before = tv_k_add(v, tv_k_int(w, 1));
    tv_k_raw(w, "$0 = popcount($0) * $1;", TV_TILES(v, tv_k_add(v, v)));
    tv_k_raw(w, "atomic_add((global int *)${Out}, $0);\natomic_add((global int *)${out} + 1, $1);",
             TV_TILES(v, before));
    RUN(w, TV_EXTENTS(5), operand_of(out));
    CHECK(HOLDS(out, int32_t, 5 * 42, 5 * 8));
}

TEST(raw_code_sees_tiles_as_they_were_before_it)
{
    TV_AUTO tv_view *out = tv_zeros(TV_I32, TV_EXTENTS(4), NULL);
    tv_writer *w = tv_writer_new("raw", NULL);
    tv_tensor *t = tv_k_tensor_like(w, "out", out, NULL);
    tv_tile *zero = tv_k_int(w, 0), *one = tv_k_int(w, 1);
    tv_tile *v = tv_k_variable("v", one), *pair = tv_k_variable("pair", tv_k_iota(w, 1, 2));
    tv_tile *r = tv_k_variable("r", tv_k_zeros(w, TV_I32, 1, 4));
    tv_k_raw(w, "$0 = 100; $1 = 200; $2 = (int4)($3, $4, $5, $6.s1);",
             TV_TILES(v, pair, r, tv_k_add(v, one), tv_k_add(v, zero), tv_k_element(pair, 0, 1),
                      tv_k_broadcast(v, 1, 2)));
    tv_k_store(t, TV_TILES(zero), r);
    RUN(w, TV_EXTENTS(1), operand_of(out));
    CHECK(HOLDS(out, int32_t, 2, 1, 1, 1));
}

/// Checks the digits of a loop's counters. Each turn also stores at its counter, through an edge.
static void check_loop(int start, int stop, int step, bool constant, int32_t expected)
{
    TV_AUTO tv_view *out = tv_zeros(TV_I32, TV_EXTENTS(2), NULL), *last = tv_slice(out, 0, 1, 2, 1);
    tv_writer *w = tv_writer_new("loop", NULL);
    tv_tensor *t = tv_k_sampler(tv_k_tensor_like(w, "out", last, NULL),
                                &(tv_sampler_options){.edge = TV_EDGE_SKIP});
    tv_tile *given = tv_k_argument(w, "step", TV_I32), *zero = tv_k_int(w, 0);
    tv_tile *digits = tv_k_variable("digits", zero);
    tv_tile *i = tv_k_for(w, tv_k_int(w, start), tv_k_int(w, stop),
                          constant ? tv_k_neg(tv_k_int(w, -step)) : given);
    tv_k_assign(digits, tv_k_add(tv_k_mul(digits, tv_k_int(w, 10)), tv_k_abs(i)));
    tv_k_store(t, TV_TILES(i), digits);
    tv_k_end(w);
    tv_k_store(t, TV_TILES(zero), digits);
    RUN(w, TV_EXTENTS(1), operand_of(last), {.scalar = TV_SCALAR(step)});
    CHECK(HOLDS(out, int32_t, 0, expected));
}

TEST(a_loop_runs_in_the_direction_of_its_step)
{
    for (int constant = 0; constant < 2; constant++) {
        check_loop(5, -2, -2, constant, 5311);
        check_loop(5, -2, 2, constant, 0);
        check_loop(1, 5, 2, constant, 13);
        check_loop(1, 5, -2, constant, 0);
    }
}

TEST(streamed_stores_are_seen_after_a_barrier_and_a_return)
{
    TV_AUTO tv_view *data = tv_zeros(TV_I32, TV_EXTENTS(2, 2, 4), NULL);
    tv_writer *w = tv_writer_new("swap", &(tv_writer_options){.group = TV_EXTENTS(2)});
    tv_tensor *t = tv_k_tensor_like(w, "t", data,
                                    &(tv_tensor_options){.alignment_bits = 128, .streamed = true});
    tv_tile *id = tv_k_global_id(w, -1), *zero = tv_k_int(w, 0), *one = tv_k_int(w, 1);
    tv_k_store(t, TV_TILES(zero, id, zero), tv_k_add(id, tv_k_iota(w, 1, 4)));
    tv_k_barrier(w);
    tv_k_if(w, tv_k_equal(id, one));
    tv_k_return(w);
    tv_k_end(w);
    tv_k_store(t, TV_TILES(one, id, zero), tv_k_load(t, TV_TILES(zero, one, zero), 1, 4));
    RUN(w, TV_EXTENTS(2), operand_of(data));
    CHECK(HOLDS(data, int32_t, 0, 1, 2, 3, 1, 2, 3, 4, 1, 2, 3, 4, 0, 0, 0, 0));
}

TEST(hostile_text_stays_text)
{
    static const char *const NAMES[] = {"kernel", "float4", "M_PI", "x); evil(", "",
                                        "9",      "t",      "x",    "exp",       "x"};
    TV_AUTO tv_view *out = tv_zeros(TV_I8, TV_EXTENTS(2), NULL);
    operand operands[1 + LENGTH(NAMES)] = {operand_of(out)};
    tv_writer *w = tv_writer_new("a() {} kernel void b", NULL);
    tv_tensor *t = tv_k_tensor_like(w, "*/ \\\n#error", out, NULL);
    tv_tile *sum = tv_k_zeros(w, TV_I8, 1, 2);
    for (int i = 0; i < LENGTH(NAMES); i++) {
        operands[1 + i] = (operand){.scalar = TV_SCALAR(-i)};
        sum = tv_k_variable(NAMES[i], tv_k_add(sum, tv_k_argument(w, NAMES[i], TV_I8)));
    }
    tv_k_print(w, "\"); %s %n \\ ?\?/ \xc3\xa9", sum);
    tv_k_comment(w, "one\n#error two\r#error three */ \xe2\x80\xa8 ?\?/");
    tv_k_assign(sum, tv_k_neg(tv_k_row(sum, 0)));
    tv_k_comment(w, "a backslash \\");
    tv_k_store(t, TV_TILES(tv_k_int(w, 0)), sum);

    char printed[128] = "";
    FILE *capture = tmpfile();
    const int saved = fflush(stdout) + dup(STDOUT_FILENO);
    CHECK(capture && dup2(fileno(capture), STDOUT_FILENO) >= 0);
    run(w, TV_EXTENTS(1), operands, LENGTH(operands));
    CHECK(fflush(stdout) == 0 && dup2(saved, STDOUT_FILENO) >= 0 && close(saved) == 0);
    CHECK(pread(fileno(capture), printed, sizeof printed - 1, 0) > 0 && fclose(capture) == 0);
    assert_string_equal(printed, "\"); %s %n \\ ?\?/ \xc3\xa9: -45 -45\n");
    CHECK(HOLDS(out, int8_t, 45, 45));
}

static cl_mem image_of(cl_channel_type channel, void *pixels)
{
    const cl_image_desc description = {CL_MEM_OBJECT_IMAGE2D, .image_width = 3, .image_height = 6};
    cl_int code;
    cl_mem image = clCreateImage(tv_device_context(the_device()), CL_MEM_COPY_HOST_PTR,
                                 &(cl_image_format){CL_RGBA, channel}, &description, pixels, &code);
    OK(tvi_cl_check(code, "clCreateImage"));
    return image;
}

// out[n, y, x] = in[n, y - 1, x + 4], where both are (2, 3, 12).
static const tv_kernel *image_shifter(tv_dtype dtype)
{
    tv_tensor_layout layout;
    OK(tv_tensor_layout_packed(&layout, dtype, TV_EXTENTS(1, 1, 4)));
    tv_writer *w = tv_writer_new("shift", NULL);
    tv_tensor *t[2];
    for (int i = 0; i < 2; i++)
        t[i] = tv_k_sampler(tv_k_tensor(w, "image", &layout, &(tv_tensor_options){.image = true}),
                            &(tv_sampler_options){.edge = TV_EDGE_SKIP});
    tv_tile *n = tv_k_global_id(w, -3), *y = scaled_id(w, -2, 2), *x = scaled_id(w, -1, 8);
    const tv_tiles *from = TV_TILES(n, tv_k_sub(y, tv_k_int(w, 1)), tv_k_add(x, tv_k_int(w, 4)));
    tv_k_store(t[1], TV_TILES(n, y, x), tv_k_load(t[0], from, 2, 8));
    return finished(w);
}

static void check_images(tv_dtype dtype, cl_channel_type channel)
{
    const size_t size = tv_dtype_size(dtype);
    uint8_t in[72 * 4], out[sizeof in], zeros[4] = {};
    TV_AUTO tv_view *numbers = counting(TV_EXTENTS(72), NULL),
                    *typed = tv_astype(numbers, dtype, NULL);
    OK(tv_read(typed, NULL, in, 72 * size));
    memset(out, 1, sizeof out);
    const tv_kernel *kernel = image_shifter(dtype);
    const tv_extents *grid = TV_EXTENTS(2, 2, 2), *shape = TV_EXTENTS(2, 3, 12);
    tv_argument images[] = {{.image = image_of(channel, in), .image_shape = shape},
                            {.image = image_of(channel, out), .image_shape = shape}};
    CHECK(kernel->needs == TV_FEATURE_IMAGES);
    OK(tv_launch(the_device(), kernel, grid, images, 2, NULL));
    CHECK(clEnqueueReadImage(tv_device_queue(the_device()), images[1].image, CL_TRUE,
                             (size_t[]){0, 0, 0}, (size_t[]){3, 6, 1}, 0, 0, out, 0, NULL,
                             NULL) == CL_SUCCESS);
    for (size_t i = 0; i < 72; i++)
        CHECK(!memcmp(out + i * size, i % 36 < 12 || i % 12 >= 8 ? zeros : in + (i - 8) * size,
                      size));

    images[0].image_shape = TV_EXTENTS(3, 3, 8);
    FAILS(tv_launch(the_device(), kernel, grid, images, 2, NULL), TV_ERR_SHAPE, "6 rows of 12");
    images[0].image_shape = NULL;
    FAILS(tv_launch(the_device(), kernel, grid, images, 2, NULL), TV_ERR_SHAPE, "rank 3");
    for (int i = 0; i < 2; i++)
        clReleaseMemObject(images[i].image);
    tv_kernel_free(kernel);
}

TEST(images_are_read_and_written)
{
    check_images(TV_F32, CL_FLOAT);
    check_images(TV_F16, CL_HALF_FLOAT);
    check_images(TV_I16, CL_SIGNED_INT16);
    check_images(TV_U8, CL_UNSIGNED_INT8);
}

TEST(images_and_buffers_do_not_stand_for_each_other)
{
    static uint8_t pixels[72 * 4];
    const tv_extents *shape = TV_EXTENTS(2, 3, 12), *grid = TV_EXTENTS(1);
    const tv_kernel *shifter = image_shifter(TV_F32), *plain = appender();
    cl_mem bytes = image_of(CL_UNSIGNED_INT8, pixels), scaled = image_of(CL_UNORM_INT8, pixels);
    cl_mem buffer = upload(pixels, sizeof pixels);
    tv_argument arguments[] = {{.image = buffer}, {.image = bytes, .image_shape = shape}};
    FAILS(tv_launch(the_device(), shifter, grid, arguments, 2, NULL), TV_ERR_TYPE,
          "it is not a 2-D image");
    arguments[0].image = scaled;
    FAILS(tv_launch(the_device(), shifter, grid, arguments, 2, NULL), TV_ERR_TYPE,
          "floats or plain integers");
    arguments[0] = arguments[1];
    FAILS(tv_launch(the_device(), shifter, grid, arguments, 2, NULL), TV_ERR_TYPE,
          "it is uint8, but the kernel was written for float32");
    FAILS(tv_launch(the_device(), plain, grid, arguments, 2, NULL), TV_ERR_TYPE, "not a buffer");
    NO_VIEW(view_in(the_device(), bytes, &FOUR), TV_ERR_TYPE, "cannot wrap an image");
    clReleaseMemObject(bytes);
    clReleaseMemObject(scaled);
    clReleaseMemObject(buffer);
    tv_kernel_free(shifter);
    tv_kernel_free(plain);
}

TEST(offsets_reach_past_4_gib)
{
    // Untouched pages cost nothing, but a simulator touches them all.
    const int64_t row = (INT64_C(1) << 31) + 64, size = 2 * row + 64;
    if (by_effort(1, 0, 0) || tv_device_info_of(the_device())->largest_buffer < (size_t)size)
        skip();
    TV_AUTO tv_view *all =
        tv_empty(TV_I64, TV_EXTENTS(size / 8), &(tv_alloc_options){.device = the_device()});
    cl_mem buffer;
    OK(tv_buffer_of(all, &buffer, NULL));
    const tv_tensor_layout layout = {TV_I64, TV_EXTENTS_INIT(3, 2), TV_EXTENTS_INIT(-8 * row, 64),
                                     .offset = 8 * (2 * row + 8)};
    TV_AUTO tv_view *far = view_in(the_device(), buffer, &layout);
    tv_writer *w = tv_writer_new("far", NULL);
    tv_tensor *t = tv_k_tensor_like(w, "t", far, NULL);
    tv_tile *y = tv_k_global_id(w, -1);
    tv_k_store(t, TV_TILES(y, tv_k_int(w, 0)), tv_k_concat(TV_TILES(y, tv_k_offset(t)), 1));
    const tv_kernel *kernel = finished(w);
    OK(tv_launch(the_device(), kernel, TV_EXTENTS(3), &(tv_argument){.view = far}, 1, NULL));
    for (int64_t i = 0, pair[2]; i < 3; i++) {
        OK(tv_read(all, TV_REGION(((2 - i) * row / 8 + 1), (2)), pair, sizeof pair));
        CHECK(pair[0] == i && pair[1] == 2 * row + 8);
    }
    tv_kernel_free(kernel);
}

TEST(events_order_work_across_queues)
{
    if (by_effort(1, 0, 0))
        skip(); // a simulator runs a queue when it is flushed, and would wait for the gate
    tv_device *device = the_device();
    int32_t data[4] = {};
    cl_mem buffer = upload(data, sizeof data);
    TV_AUTO tv_view *view = view_in(device, buffer, &FOUR);
    cl_command_queue other =
        clCreateCommandQueue(tv_device_context(device), tv_device_id(device), 0, NULL);
    cl_event gate = clCreateUserEvent(tv_device_context(device), NULL);
    tv_event *events[5] = {NULL, tv_event_adopt(gate)};
    CHECK(tv_event_handle(events[1]) == gate);
    // The second launch is empty, and still keeps the order.
    for (int i = 1; i <= 3; i++) {
        tv_launch_options options = {
            .enqueue = {i < 3 ? other : NULL, &events[i - 1], 2, .event = &events[i + 1]}};
        OK(append(device, view, i, TV_EXTENTS(i == 2 ? 0 : 4), &options));
    }
    CHECK(!tv_event_is_done(events[4]) && clSetUserEventStatus(gate, CL_COMPLETE) == CL_SUCCESS);
    OK(tv_event_wait(events[4]));
    download(buffer, data, sizeof data);
    CHECK(tv_event_is_done(events[2]) && data[0] == 13 && data[3] == 13);
    for (int i = 0; i < 5; i++)
        tv_event_free(events[i]);
    clReleaseEvent(gate);
    clReleaseCommandQueue(other);
    clReleaseMemObject(buffer);
}

TEST(a_failure_surfaces_on_wait)
{
    cl_event gate = clCreateUserEvent(tv_device_context(the_device()), NULL);
    tv_event *event = tv_event_adopt(gate);
    clSetUserEventStatus(gate, CL_OUT_OF_HOST_MEMORY);
    FAILS(tv_event_wait(event), TV_ERR_MEMORY,
          "an adopted event failed with CL_OUT_OF_HOST_MEMORY");
    tv_event_free(event);
    clReleaseEvent(gate);
}

TEST(an_adopted_context_keeps_apart)
{
    cl_device_id id = tv_device_id(the_device());
    cl_context context = clCreateContext(NULL, 1, &id, NULL, NULL, NULL);
    cl_command_queue queue = clCreateCommandQueue(context, id, 0, NULL);
    tv_device *device = tv_device_adopt(queue);
    clReleaseCommandQueue(queue);
    clReleaseContext(context);
    CHECK(tv_device_context(device) == context && tv_device_queue(device) == queue);
    CHECK(tv_device_info_of(device)->index == tv_device_info_of(the_device())->index);

    int32_t data[4] = {1, 2, 3, 4};
    cl_mem buffer = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, sizeof data, data, NULL);
    TV_AUTO tv_view *view = view_in(device, buffer, &FOUR);
    NO_VIEW(view_in(the_device(), buffer, &FOUR), TV_ERR_ARGUMENT, "belongs to another context");
    OK(append(device, view, 7, TV_EXTENTS(3), NULL));
    CHECK(clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, sizeof data, data, 0, NULL, NULL) ==
          CL_SUCCESS);
    CHECK(data[0] == 17 && data[2] == 37 && data[3] == 4);
    FAILS(append(the_device(), view, 0, TV_EXTENTS(4), NULL), TV_ERR_ARGUMENT,
          "tv_append: operand 'data': it belongs to another context");
    FAILS(
        append(the_device(), view, 0, TV_EXTENTS(4), &(tv_launch_options){.enqueue.queue = queue}),
        TV_ERR_ARGUMENT, "the queue belongs to another context");
    clReleaseMemObject(buffer);
    tv_device_release(device);
}

TEST(bad_launches_are_refused)
{
    tv_device *device = the_device();
    int32_t data[4] = {};
    cl_mem buffer = upload(data, sizeof data);
    cl_mem constant = clCreateBuffer(tv_device_context(device), CL_MEM_READ_ONLY, 16, NULL, NULL);
    TV_AUTO tv_view *view = view_in(device, buffer, &FOUR),
                    *fixed = view_in(device, constant, &FOUR);
    TV_AUTO tv_view *flipped = tv_flip(view, 0), *lazy = tv_astype(view, TV_I32, NULL);
    tv_event *event = (tv_event *)data;
    FAILS(append(device, flipped, 0, TV_EXTENTS(4), &(tv_launch_options){.enqueue.event = &event}),
          TV_ERR_SHAPE, "the stride is -32 bits, but the kernel has it fixed at 32");
    CHECK(event == NULL);
    FAILS(append(device, fixed, 0, TV_EXTENTS(4), NULL), TV_ERR_CAPABILITY,
          "it is written, but was made with CL_MEM_READ_ONLY");
    TV_AUTO tv_view *shown = tv_wrap_buffer(device, buffer, TV_I32, TV_EXTENTS(4),
                                            &(tv_wrap_options){.read_only = true});
    FAILS(append(device, shown, 0, TV_EXTENTS(4), NULL), TV_ERR_CAPABILITY,
          "the view is read-only");
    FAILS(append(device, lazy, 0, TV_EXTENTS(4), NULL), TV_ERR_CAPABILITY, "is lazy: copy it");
    TV_AUTO tv_view *mapped = tv_map(view, TV_CAN_READ);
    FAILS(append(device, view, 0, TV_EXTENTS(4), NULL), TV_ERR_BUSY, "tv_append: operand 'data'");
    OK(tv_unmap(mapped));
    FAILS(append(device, view, 0, TV_EXTENTS(), NULL), TV_ERR_SHAPE, "rank 1 to 3");
    FAILS(append(device, view, 0, TV_EXTENTS(-2), NULL), TV_ERR_SHAPE,
          "on axis -1, the grid has a negative size: -2");
    FAILS(append(device, view, 0, TV_EXTENTS(INT64_C(1) << 31), NULL), TV_ERR_LIMIT,
          "int32 indices");
    FAILS(append(device, view, 0, TV_EXTENTS(4), &(tv_launch_options){.group = TV_EXTENTS(3)}),
          TV_ERR_SHAPE, "a grid of 4 is not whole groups of 3");
    FAILS(append(device, view, 0, TV_EXTENTS(512, 512),
                 &(tv_launch_options){.group = TV_EXTENTS(512, 512)}),
          TV_ERR_LIMIT, "at most");
    FAILS(append(NULL, view, 0, TV_EXTENTS(4), NULL), TV_ERR_ARGUMENT, "device is NULL");
    tv_device *sketch = tv_device_sketch(TV_DEVICE_GPU);
    FAILS(append(sketch, view, 0, TV_EXTENTS(4), NULL), TV_ERR_CAPABILITY,
          "a stand-in for a GPU is not an OpenCL device");
    tv_device_release(sketch);

    const tv_kernel *kernel = appender();
    TV_AUTO tv_view *host = tv_zeros(TV_I32, TV_EXTENTS(4), NULL);
    const tv_argument arguments[] = {{.view = host}, {.scalar = TV_SCALAR(1)}};
    FAILS(tv_launch(device, kernel, TV_EXTENTS(4), arguments, 2, NULL), TV_ERR_CAPABILITY,
          "operand 'data': the view is not on a device");
    FAILS(tv_launch(device, kernel, TV_EXTENTS(4), arguments, 1, NULL), TV_ERR_ARGUMENT,
          "has 2 operands");
    FAILS(tv_launch(device, kernel, TV_EXTENTS(4), (tv_argument[2]){{.view = view}}, 2, NULL),
          TV_ERR_TYPE, "operand 'digit': it is a scalar, but was given none");
    tv_kernel_free(kernel);
    clReleaseMemObject(buffer);
    clReleaseMemObject(constant);
}

TEST(a_device_that_lacks_a_feature_is_refused_by_name)
{
    tv_writer *w = tv_writer_new("needy", &(tv_writer_options){.exact = true});
    tv_k_print(w, "", tv_k_cast(tv_k_sqrt(tv_k_argument(w, "x", TV_F32)), TV_F64, NULL));
    const tv_kernel *kernel = finished(w);
    tv_device *lesser = tv_device_adopt(tv_device_queue(the_device()));
    tvi_opencl_of(lesser)->info.features = TV_FEATURE_SUBNORMALS;
    FAILS(tv_compile(lesser, kernel), TV_ERR_UNSUPPORTED,
          "tv_needy: it needs float64, exact division, which");
    FAILS(tv_launch(lesser, kernel, TV_EXTENTS(1), &(tv_argument){}, 1, NULL), TV_ERR_UNSUPPORTED,
          "float64");
    tv_device_release(lesser);
    tv_kernel_free(kernel);
}

TEST(a_kernel_needs_its_group_and_its_local_memory)
{
    tv_writer *w = tv_writer_new("shared", &(tv_writer_options){.group = TV_EXTENTS(2)});
    tv_tensor *t = tv_k_local(w, "t", TV_I32, TV_EXTENTS(64));
    tv_k_store(t, TV_TILES(tv_k_local_id(w, -1)), tv_k_int(w, 0));
    const tv_kernel *kernel = finished(w);
    tv_device *lesser = tv_device_adopt(tv_device_queue(the_device()));
    FAILS(tv_launch(lesser, kernel, TV_EXTENTS(4), NULL, 0,
                    &(tv_launch_options){.group = TV_EXTENTS(4)}),
          TV_ERR_SHAPE, "the group is not the one that it was written for");
    tvi_opencl_of(lesser)->info.local_memory = 255;
    FAILS(tv_compile(lesser, kernel), TV_ERR_LIMIT, "it needs 256 bytes of local memory");
    tv_device_release(lesser);
    tv_kernel_free(kernel);
}

TEST(a_failed_build_gives_the_log)
{
    tv_writer *w = tv_writer_new("broken", NULL);
    tv_k_raw(w, "no_such_name = 1;", NULL);
    const tv_kernel *kernel = finished(w);
    FAILS(tv_launch(the_device(), kernel, TV_EXTENTS(1), NULL, 0, NULL), TV_ERR_DEVICE,
          "tv_broken: clBuildProgram failed with CL_BUILD_PROGRAM_FAILURE");
    FAILS(tv_compile(the_device(), kernel), TV_ERR_DEVICE, "no_such_name");
    tv_kernel_free(kernel);
}

RUN_TESTS(CASE(an_item_knows_its_place), CASE(components_have_the_values_of_the_launch),
          CASE(raw_code_reaches_tiles_and_tensors), CASE(hostile_text_stays_text),
          CASE(raw_code_sees_tiles_as_they_were_before_it),
          CASE(a_loop_runs_in_the_direction_of_its_step),
          CASE(streamed_stores_are_seen_after_a_barrier_and_a_return),
          CASE(images_are_read_and_written), CASE(offsets_reach_past_4_gib),
          CASE(events_order_work_across_queues), CASE(a_failure_surfaces_on_wait),
          CASE(an_adopted_context_keeps_apart), CASE(bad_launches_are_refused),
          CASE(a_device_that_lacks_a_feature_is_refused_by_name),
          CASE(images_and_buffers_do_not_stand_for_each_other),
          CASE(a_kernel_needs_its_group_and_its_local_memory), CASE(a_failed_build_gives_the_log))
