// Running kernels on host memory, for the tests.
#include "rig.h"

#include "view/view.h"

#include <stdio.h>
#include <stdlib.h>

// Drivers keep memory until the process ends, and their compilers leak.
const char *__lsan_default_suppressions(void); // NOLINT(bugprone-reserved-identifier)
__attribute__((visibility("default"))) const char *__lsan_default_suppressions(void) // NOLINT
{
    return "leak:libpocl\nleak:libLLVM\nleak:libclang\n";
}

tv_device *the_device(void)
{
    static tv_device *device;
    if (!device) {
        setenv("TENVIEW_CACHE_DIR", "", 0); // the user's cache is left alone
        device = tv_device_open(getenv("TENVIEW_TEST_DEVICE"));
    }
    OK(device ? TV_OK : tv_last_status());
    return device;
}

int by_effort(int least, int usual, int most)
{
    const char *effort = getenv("TENVIEW_TEST_EFFORT");
    CHECK(!effort || strcmp(effort, "least") == 0 || strcmp(effort, "most") == 0);
    return !effort ? usual : *effort == 'l' ? least : most;
}

operand operand_of(tv_view *view)
{
    operand result = {};
    OK(tv_tensor_layout_of(view, &result.layout));
    result.bytes = view->storage->buffer;
    result.size = (size_t)tvi_layout_span(&view->storage->layout).end;
    return result;
}

operand random_operand(tv_dtype dtype, const tv_extents *shape)
{
    operand result = {.size =
                          (size_t)(tv_extents_count(shape) * tv_dtype_bits(dtype) + 31) / 32 * 4};
    OK(tv_tensor_layout_packed(&result.layout, dtype, shape));
    result.bytes = malloc(result.size);
    random_bytes(result.bytes, result.size);
    return result;
}

tv_tensor *fixed_tensor(tv_writer *writer, const char *name, const operand *like)
{
    const tv_tensor_options options = {
        .fixed_sizes = TV_ALL_AXES, .fixed_strides = TV_ALL_AXES, .fixed_offset = true};
    return tv_k_tensor(writer, name, &like->layout, &options);
}

const tv_kernel *finished(tv_writer *writer)
{
    const tv_kernel *kernel = tv_writer_finish(writer);
    if (!kernel)
        fail_at(__FILE__, __LINE__, "%s", tv_last_error());
    if (getenv("TENVIEW_TEST_PRINT"))
        fputs(kernel->source, stdout);
    return kernel;
}

cl_mem upload(void *bytes, size_t size)
{
    cl_int code;
    cl_mem buffer =
        clCreateBuffer(tv_device_context(the_device()), CL_MEM_COPY_HOST_PTR, size, bytes, &code);
    OK(tvi_cl_check(code, "clCreateBuffer"));
    return buffer;
}

void download(cl_mem buffer, void *bytes, size_t size)
{
    cl_command_queue queue = tv_device_queue(the_device());
    OK(tvi_cl_check(clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, size, bytes, 0, NULL, NULL),
                    "clEnqueueReadBuffer"));
}

tv_view *view_in(tv_device *device, cl_mem buffer, const tv_tensor_layout *layout)
{
    const tv_wrap_options options = {.strides = &layout->strides,
                                     .offset = (size_t)layout->offset,
                                     .byte_order = layout->byte_order,
                                     .in_bits = true};
    return tv_wrap_buffer(device, buffer, layout->dtype, &layout->shape, &options);
}

tv_device *fresh_device(const char *kind)
{
    cl_command_queue queue = tv_device_queue(the_device());
    CHECK(setenv("TENVIEW_OPENCL_KIND", kind ? kind : "", 1) == 0);
    tv_device *device = tv_device_adopt(queue);
    OK(device ? TV_OK : tv_last_status());
    return device;
}

void run(tv_writer *writer, const tv_extents *grid, const operand *operands, int count)
{
    const tv_kernel *kernel = finished(writer);
    tv_argument arguments[TV_MAX_OPERANDS];
    cl_mem buffers[TV_MAX_OPERANDS];
    for (int i = 0; i < count; i++) {
        const operand *o = &operands[i];
        buffers[i] = o->bytes ? upload(o->bytes, o->size) : NULL;
        arguments[i] = (tv_argument){
            o->bytes ? view_in(the_device(), buffers[i], &o->layout) : NULL, .scalar = o->scalar};
    }
    OK(tv_launch(the_device(), kernel, grid, arguments, (size_t)count, NULL));
    OK(tv_device_finish(the_device()));
    for (int i = 0; i < count; i++) {
        if (kernel->operands[i].written)
            download(buffers[i], operands[i].bytes, operands[i].size);
        if (buffers[i])
            clReleaseMemObject(buffers[i]);
        tv_release(arguments[i].view);
    }
    tv_kernel_free(kernel);
}

tv_tile *scaled_id(tv_writer *writer, int axis, int factor)
{
    return tv_k_mul(tv_k_global_id(writer, axis), tv_k_int(writer, factor));
}
