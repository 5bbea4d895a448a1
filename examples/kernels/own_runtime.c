// A kernel from the writer, run by plain OpenCL calls: it divides a window of a buffer by a number.
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <stdio.h>
#include <tenview/writer.h>

enum {
    MOST_PARAMETERS = 16
};
static float values[3][4] = {{1, 2, 3, 4}, {5, 6, 7, 8}, {9, 10, 11, 12}};

/// The 2 x 3 elements from (1, 1) on. Offsets and strides count bits.
static const tv_tensor_layout WINDOW = {TV_F32, TV_EXTENTS_INIT(2, 3), TV_EXTENTS_INIT(4 * 32L, 32),
                                        .offset = 5 * 32L};

static const tv_kernel *write_kernel(void)
{
    tv_writer *w = tv_writer_new("divide", NULL);
    tv_tensor *data = tv_k_tensor(w, "data", &WINDOW, NULL);
    tv_tile *divisor = tv_k_argument(w, "divisor", TV_F32);
    const tv_tiles *at = TV_TILES(tv_k_global_id(w, -2), tv_k_global_id(w, -1));
    tv_k_store(data, at, tv_k_div(tv_k_load(data, at, 1, 1), divisor));
    return tv_writer_finish(w);
}

/// A parameter of size 0 is its operand's buffer; the others have their values from the binding.
static cl_int set_arguments(cl_kernel compiled, const tv_kernel *kernel, const tv_scalar *bound,
                            cl_mem buffer)
{
    cl_int code = CL_SUCCESS;
    for (cl_uint i = 0; i < kernel->parameter_count && code == CL_SUCCESS; i++) {
        const size_t size = kernel->parameters[i].size;
        code = size > 0 ? clSetKernelArg(compiled, i, size, bound[i].bytes)
                        : clSetKernelArg(compiled, i, sizeof(cl_mem), &buffer);
    }
    return code;
}

/// OpenCL refuses an object that it failed to make, so the first failure passes on to the last
/// call.
static cl_int run(const tv_kernel *kernel, const tv_scalar *bound)
{
    cl_platform_id platform = NULL;
    cl_device_id device = NULL;
    clGetPlatformIDs(1, &platform, NULL);
    clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL);
    cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
    cl_command_queue queue = clCreateCommandQueue(context, device, 0, NULL);
    cl_mem buffer = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, sizeof values, values, NULL);
    cl_program program =
        clCreateProgramWithSource(context, 1, (const char *[]){kernel->source}, NULL, NULL);
    clBuildProgram(program, 1, &device, kernel->build_options, NULL, NULL);
    cl_kernel compiled = clCreateKernel(program, kernel->name, NULL);

    cl_int code = set_arguments(compiled, kernel, bound, buffer);
    if (code == CL_SUCCESS) // OpenCL lists the innermost axis first
        code =
            clEnqueueNDRangeKernel(queue, compiled, 2, NULL, (size_t[]){3, 2}, NULL, 0, NULL, NULL);
    if (code == CL_SUCCESS)
        code = clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, sizeof values, values, 0, NULL, NULL);
    clReleaseKernel(compiled);
    clReleaseProgram(program);
    clReleaseMemObject(buffer);
    clReleaseCommandQueue(queue);
    clReleaseContext(context);
    return code;
}

int main(void)
{
    const tv_kernel *kernel = write_kernel();
    const tv_binding operands[] = {{.layout = &WINDOW, .buffer_size = sizeof values},
                                   {.scalar = TV_SCALAR(4.0f)}};
    tv_scalar bound[MOST_PARAMETERS];
    const tv_status status = tv_kernel_bind(kernel, operands, 2, bound, MOST_PARAMETERS);
    const cl_int code = status == TV_OK ? run(kernel, bound) : CL_SUCCESS;
    tv_kernel_free(kernel);
    if (status != TV_OK)
        fprintf(stderr, "%s\n", tv_last_error());
    if (code != CL_SUCCESS)
        fprintf(stderr, "OpenCL failed with code %d\n", code);
    printf("the last row is %g %g %g %g\n", values[2][0], values[2][1], values[2][2], values[2][3]);
    return !(values[2][0] == 9 && values[2][1] == 2.5f && values[2][3] == 3 && values[0][3] == 4);
}
