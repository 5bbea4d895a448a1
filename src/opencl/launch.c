// Checking, binding and enqueuing one kernel.
#include "opencl/launch.h"

#include "opencl/copy/job.h"
#include "opencl/program.h"

#include <inttypes.h>
#include <stdlib.h>

/// A grid in OpenCL's order, innermost first.
typedef struct range {
    cl_uint rank;
    size_t items[3], group[3]; ///< a group of 0 is the driver's to choose
    bool empty;
} range;

static tv_status blame(const tv_kernel *kernel, tv_status status)
{
    return status == TV_OK ? TV_OK : tv_fail(status, "%s: %s", kernel->name, tv_last_error());
}

static tv_status check_device(const tvi_opencl *device, const tv_kernel *kernel)
{
    const tv_device_info *info = &device->info;
    TV_TRY(tvi_check_features(info, kernel));
    if (kernel->local_memory > info->local_memory)
        return tv_fail(TV_ERR_LIMIT, "it needs %zu bytes of local memory, but %s has %zu",
                       kernel->local_memory, info->name, info->local_memory);
    return TV_OK;
}

/// The size along OpenCL's dimension `d`.
static int64_t along(const tv_extents *extents, int d)
{
    return d < extents->rank ? extents->v[extents->rank - 1 - d] : 1;
}

static tv_status take_range(range *r, const tvi_opencl *device, const tv_kernel *kernel,
                            const tv_extents *grid, const tv_extents *asked)
{
    const tv_extents *group = asked ? asked : kernel->group.rank > 0 ? &kernel->group : NULL;
    if (!grid || grid->rank < 1 || grid->rank > 3 ||
        (group && (group->rank < 0 || group->rank > 3)))
        return TVI_FAIL(TV_ERR_SHAPE, "a grid and its groups have rank 1 to 3");
    const int64_t largest = kernel->index_dtype == TV_I32 ? INT32_MAX : INT64_MAX;
    *r = (range){.rank = (cl_uint)grid->rank};
    size_t room = device->info.largest_group;
    for (int d = 0; d < 3; d++) {
        const int64_t items = along(grid, d), step = group ? along(group, d) : 1;
        if (items < 0)
            return TVI_FAIL(TV_ERR_SHAPE, "on axis %d, the grid has a negative size: %" PRId64,
                            -1 - d, items);
        if (items > largest)
            return TVI_FAIL(TV_ERR_LIMIT, "a grid of %" PRId64 " items does not fit %s indices",
                            items, tv_dtype_name(kernel->index_dtype));
        if (kernel->group.rank > 0 && step != along(&kernel->group, d))
            return TVI_FAIL(TV_ERR_SHAPE, "the group is not the one that it was written for");
        if (step < 1 || items % step != 0)
            return TVI_FAIL(TV_ERR_SHAPE,
                            "on axis %d, a grid of %" PRId64 " is not whole groups of %" PRId64,
                            -1 - d, items, step);
        if ((room /= (size_t)step) == 0)
            return TVI_FAIL(TV_ERR_LIMIT, "a group on %s has at most %zu items", device->info.name,
                            device->info.largest_group);
        r->items[d] = (size_t)items;
        r->group[d] = group ? (size_t)step : 0;
        r->empty |= items == 0;
    }
    return TV_OK;
}

static tv_status bind(const tvi_opencl *device, const tv_kernel *kernel,
                      const tvi_argument *arguments, size_t count, tv_scalar *values)
{
    tv_binding *bindings = tvi_zeroed(count, sizeof *bindings);
    if (!bindings)
        return TV_ERR_MEMORY;
    tv_status status = TV_OK;
    for (size_t i = 0; i < count && i < kernel->operand_count && status == TV_OK; i++) {
        const tv_operand *operand = &kernel->operands[i];
        bindings[i] = (tv_binding){.layout = arguments[i].layout, .scalar = arguments[i].scalar};
        status = tvi_check_memory(device, operand, &arguments[i], &bindings[i].buffer_size);
        if (status != TV_OK)
            tv_fail(status, "%s: operand '%s': %s", kernel->name, operand->name, tv_last_error());
    }
    if (status == TV_OK)
        status = tv_kernel_bind(kernel, bindings, count, values, kernel->parameter_count);
    free(bindings);
    return status;
}

static tv_status enqueue(const tvi_program *program, const tv_kernel *kernel, const range *r,
                         const tvi_argument *arguments, const tv_scalar *values,
                         const tvi_command *command)
{
    for (cl_uint i = 0; i < kernel->parameter_count; i++) {
        const tv_parameter *parameter = &kernel->parameters[i];
        const cl_mem *memory = &arguments[parameter->operand].memory;
        TV_TRY(parameter->size > 0
                   ? TVI_CL(SetKernelArg, program->kernel, i, parameter->size, values[i].bytes)
                   : TVI_CL(SetKernelArg, program->kernel, i, sizeof(cl_mem[1]), memory));
    }
    return TVI_CL(EnqueueNDRangeKernel, command->queue.handle, program->kernel, r->rank, NULL,
                  r->items, r->group[0] ? r->group : NULL, command->wait_count, command->waits,
                  command->event);
}

static tv_status run(tvi_opencl *device, const tv_kernel *kernel, const range *r,
                     const tvi_argument *arguments, const tv_scalar *values,
                     const tvi_command *command)
{
    // OpenCL 1.2 refuses an empty grid, but the event must still follow what it waits for.
    if (r->empty)
        return TVI_CL(EnqueueMarkerWithWaitList, command->queue.handle, command->wait_count,
                      command->waits, command->event);
    tvi_program *program = tvi_program_get(device, kernel);
    if (!program)
        return tv_last_status();
    tv_status status = enqueue(program, kernel, r, arguments, values, command);
    tvi_program_put(device, program);
    return status;
}

tv_status tvi_launch(const tvi_command *command, const tv_kernel *kernel, const tv_extents *grid,
                     const tv_extents *group, const tvi_argument *arguments, size_t count)
{
    tvi_opencl *device = command->device;
    range r;
    TV_TRY(blame(kernel, check_device(device, kernel)));
    if (take_range(&r, device, kernel, grid, group) != TV_OK)
        return blame(kernel, tv_last_status());
    tv_scalar *values = tvi_zeroed(kernel->parameter_count, sizeof *values);
    if (!values)
        return TV_ERR_MEMORY;
    tv_status status = bind(device, kernel, arguments, count, values);
    if (status == TV_OK)
        status = blame(kernel, run(device, kernel, &r, arguments, values, command));
    free(values);
    return status;
}

tv_status tv_compile(tv_device *device, const tv_kernel *kernel)
{
    tvi_opencl *state = tvi_opencl_of(device);
    if (!state || !kernel)
        return state ? tvi_null_object("kernel") : tvi_failed();
    TV_TRY(blame(kernel, check_device(state, kernel)));
    tvi_program *program = tvi_program_get(state, kernel);
    if (!program)
        return blame(kernel, tv_last_status());
    tvi_program_put(state, program);
    return TV_OK;
}
