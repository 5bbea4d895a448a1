// The arguments of a launch: from views and images to memory objects, and what OpenCL itself knows
// about those.
#include "opencl/device.h"
#include "opencl/launch.h"
#include "opencl/loan.h"

#include <stdlib.h>
#include <tenview/writer.h>

enum {
    PIXEL = 4 ///< elements
};

static const struct {
    cl_channel_type channel;
    tv_dtype dtype;
} CHANNELS[] = {
    {CL_FLOAT, TV_F32},          {CL_HALF_FLOAT, TV_F16},     {CL_SIGNED_INT8, TV_I8},
    {CL_SIGNED_INT16, TV_I16},   {CL_SIGNED_INT32, TV_I32},   {CL_UNSIGNED_INT8, TV_U8},
    {CL_UNSIGNED_INT16, TV_U16}, {CL_UNSIGNED_INT32, TV_U32},
};

/// The type of an image, and its shape at rank 2.
static tv_status describe_image(tv_tensor_layout *layout, cl_mem image)
{
    cl_mem_object_type type;
    TV_TRY(TVI_CL_GET(MemObject, image, CL_MEM_TYPE, type));
    if (type != CL_MEM_OBJECT_IMAGE2D)
        return TVI_FAIL(TV_ERR_TYPE, "it is not a 2-D image");
    cl_image_format format;
    size_t height, width;
    TV_TRY(TVI_CL_GET(Image, image, CL_IMAGE_FORMAT, format));
    TV_TRY(TVI_CL_GET(Image, image, CL_IMAGE_HEIGHT, height));
    TV_TRY(TVI_CL_GET(Image, image, CL_IMAGE_WIDTH, width));
    for (size_t i = 0; i < TVI_LENGTH(CHANNELS); i++)
        if (format.image_channel_order == CL_RGBA &&
            format.image_channel_data_type == CHANNELS[i].channel)
            return tv_tensor_layout_packed(layout, CHANNELS[i].dtype,
                                           TV_EXTENTS((int64_t)height, (int64_t)width * PIXEL));
    return TVI_FAIL(TV_ERR_TYPE,
                    "the image is not CL_RGBA with channels of floats or plain integers");
}

static tv_status check_image(cl_mem image, const tv_tensor_layout *claimed)
{
    tv_tensor_layout actual;
    TV_TRY(describe_image(&actual, image));
    const tv_extents *shape = &claimed->shape;
    if (actual.dtype != claimed->dtype)
        return tv_fail(TV_ERR_TYPE, "the image holds %s, not %s", tv_dtype_name(actual.dtype),
                       tv_dtype_name(claimed->dtype));
    if (tv_extents_count(shape) != tv_extents_count(&actual.shape) || shape->rank < 1 ||
        shape->v[shape->rank - 1] != actual.shape.v[1])
        return tv_fail(TV_ERR_SHAPE, "the image has %lld rows of %lld elements; the shape does not",
                       (long long)actual.shape.v[0], (long long)actual.shape.v[1]);
    return TV_OK;
}

static tv_status check_buffer(cl_mem buffer, const tv_operand *operand, size_t *size)
{
    cl_mem_object_type type;
    void *host;
    TV_TRY(TVI_CL_GET(MemObject, buffer, CL_MEM_TYPE, type));
    TV_TRY(TVI_CL_GET(MemObject, buffer, CL_MEM_HOST_PTR, host));
    if (type != CL_MEM_OBJECT_BUFFER)
        return tv_fail(TV_ERR_TYPE, "it is not a buffer");
    // A device that shares the host's memory uses such a buffer where it lies.
    if ((uintptr_t)host % operand->base_alignment != 0)
        return tv_fail(TV_ERR_ARGUMENT,
                       "the host memory under its buffer is not aligned to %zu bytes",
                       operand->base_alignment);
    return TVI_CL_GET(MemObject, buffer, CL_MEM_SIZE, *size);
}

tv_status tvi_check_memory(const tvi_opencl *device, const tv_operand *operand,
                           const tvi_argument *argument, size_t *size)
{
    *size = 0;
    if (operand->kind == TV_OPERAND_SCALAR || !argument->layout ||
        (!argument->memory && operand->kind == TV_OPERAND_BUFFER))
        return TV_OK; // tv_kernel_bind() has the words for whatever is wrong
    cl_context context;
    cl_mem_flags flags;
    TV_TRY(TVI_CL_GET(MemObject, argument->memory, CL_MEM_CONTEXT, context));
    TV_TRY(TVI_CL_GET(MemObject, argument->memory, CL_MEM_FLAGS, flags));
    if (context != device->context)
        return tv_fail(TV_ERR_ARGUMENT, "it belongs to another context");
    if (operand->written && flags & CL_MEM_READ_ONLY)
        return tv_fail(TV_ERR_CAPABILITY, "it is written, but was made with CL_MEM_READ_ONLY");
    if ((operand->read || operand->whole_words) && flags & CL_MEM_WRITE_ONLY)
        return tv_fail(TV_ERR_CAPABILITY, "it is read, but was made with CL_MEM_WRITE_ONLY");
    return operand->kind == TV_OPERAND_IMAGE ? check_image(argument->memory, argument->layout)
                                             : check_buffer(argument->memory, operand, size);
}

static tv_status take_argument(tvi_argument *taken, tv_placement *place, const tv_operand *operand,
                               const tv_argument *argument)
{
    *taken =
        (tvi_argument){argument->image, argument->view || argument->image ? &place->layout : NULL,
                       argument->scalar};
    if (argument->view) {
        TV_TRY(tv_placement_of(argument->view, place));
        if (!tvi_opencl_of(tv_device_of(argument->view)))
            return tvi_failed();
        if (operand->written && !tv_supports(argument->view, TV_CAN_WRITE))
            return tv_fail(TV_ERR_CAPABILITY, "it is written, but the view is read-only");
        taken->memory = place->buffer.handle;
        return TV_OK;
    }
    if (!argument->image)
        return operand->kind == TV_OPERAND_BUFFER ? tvi_null_object("view") : TV_OK;
    TV_TRY(describe_image(&place->layout, argument->image));
    return argument->image_shape
               ? tv_tensor_layout_packed(&place->layout, place->layout.dtype, argument->image_shape)
               : TV_OK;
}

static tv_status launch(const tvi_command *command, const tv_kernel *kernel, const tv_extents *grid,
                        const tv_extents *group, const tv_argument *arguments, size_t count)
{
    if (!kernel)
        return tvi_null_object("kernel");
    if (count != kernel->operand_count || (count > 0 && !arguments))
        return tv_kernel_bind(kernel, NULL, count, NULL, 0); // which has the words for it
    tvi_argument taken[TV_MAX_OPERANDS];
    tv_placement *places = tvi_zeroed(count, sizeof *places);
    tv_status status = places ? TV_OK : TV_ERR_MEMORY;
    for (size_t i = 0; i < count && status == TV_OK; i++) {
        const tv_operand *operand = &kernel->operands[i];
        status = take_argument(&taken[i], &places[i], operand, &arguments[i]);
        if (status != TV_OK)
            tv_fail(status, "%s: operand '%s': %s", kernel->name, operand->name, tv_last_error());
    }
    if (status == TV_OK)
        status = tvi_launch(command, kernel, grid, group, taken, count);
    for (size_t i = 0; i < count && status == TV_OK; i++)
        tvi_loan_extend(places[i].buffer.extra, command->queue.handle);
    free(places);
    return status;
}

tv_status tv_launch(tv_device *device, const tv_kernel *kernel, const tv_extents *grid,
                    const tv_argument *arguments, size_t count, const tv_launch_options *options)
{
    static const tv_launch_options DEFAULTS;
    options = options ? options : &DEFAULTS;
    tvi_command command;
    tv_status status =
        tvi_command_begin(&command, device, kernel ? kernel->name : "", &options->enqueue);
    if (status == TV_OK)
        status = launch(&command, kernel, grid, options->group, arguments, count);
    return tvi_command_end(&command, status);
}
