// Opening and adopting devices, and the table through which tenview reaches them.
#include "opencl/device.h"

#include "opencl/buffers.h"
#include "opencl/plans.h"
#include "opencl/program.h"

#include <stdlib.h>

static tv_status finish(void *state)
{
    TV_TRY(tvi_load_opencl());
    return TVI_CL(Finish, ((const tvi_opencl *)state)->queue.handle);
}

static void release(void *state)
{
    tvi_opencl *device = state;
    tvi_forget_programs(device, 0);
    tvi_forget_kernels(device);
    tvi_cl.ReleaseCommandQueue(device->queue.handle);
    tvi_cl.ReleaseContext(device->context);
    pthread_mutex_destroy(&device->writing);
    pthread_mutex_destroy(&device->lock);
    free(device);
}

static const tv_device_ops OPS = {.allocate = tvi_allocate,
                                  .free = tvi_free,
                                  .read = tvi_read_buffer,
                                  .write = tvi_write_buffer,
                                  .map = tvi_map_buffer,
                                  .unmap = tvi_unmap_buffer,
                                  .copy = tvi_run_plan,
                                  .explain = tvi_explain,
                                  .finish = finish,
                                  .release = release};

tvi_opencl *tvi_opencl_of(const tv_device *device)
{
    tvi_opencl *state = tv_device_state(device, &OPS);
    if (!device)
        tvi_null_object("device");
    else if (!state)
        tv_fail(TV_ERR_CAPABILITY, "%s is not an OpenCL device", tv_device_name(device));
    return state;
}

tv_status tvi_describe_queue(tvi_queue *queue, cl_command_queue handle)
{
    cl_command_queue_properties properties;
    TV_TRY(TVI_CL_GET(CommandQueue, handle, CL_QUEUE_PROPERTIES, properties));
    *queue = (tvi_queue){handle, properties & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE};
    return TV_OK;
}

static tv_status describe(tvi_opencl *state, cl_command_queue queue)
{
    if (!queue)
        return TVI_FAIL(TV_ERR_ARGUMENT, "queue is NULL");
    const tvi_listed_device *listed;
    size_t count;
    TV_TRY(tvi_find_devices(&listed, &count));
    TV_TRY(TVI_CL_GET(CommandQueue, queue, CL_QUEUE_DEVICE, state->id));
    TV_TRY(TVI_CL_GET(CommandQueue, queue, CL_QUEUE_CONTEXT, state->context));
    TV_TRY(tvi_describe_queue(&state->queue, queue));
    TV_TRY(tvi_describe_device(&state->info, state->id));
    for (size_t i = 0; i < count; i++)
        if (listed[i].id == state->id)
            state->info.index = (int)i;
    return tvi_override_kind(&state->info);
}

static tv_device *device_on(cl_command_queue queue, const char *remark)
{
    tvi_opencl *state = tvi_zeroed(1, sizeof *state);
    tv_device *device = NULL;
    if (state && describe(state, queue) == TV_OK) {
        char name[64];
        if (state->info.index >= 0)
            snprintf(name, sizeof name, "opencl:%d%s", state->info.index, remark);
        else
            snprintf(name, sizeof name, "opencl%s", remark);
        device = tv_device_new(&OPS, state, name);
    }
    if (!device) {
        free(state);
        return NULL;
    }
    pthread_mutex_init(&state->writing, NULL);
    pthread_mutex_init(&state->lock, NULL);
    tvi_cl.RetainContext(state->context);
    tvi_cl.RetainCommandQueue(queue);
    return device;
}

tv_device *tv_device_adopt(cl_command_queue queue)
{
    return device_on(queue, " (adopted)");
}

static tv_device *open_listed(const tvi_listed_device *listed)
{
    const cl_context_properties properties[] = {CL_CONTEXT_PLATFORM,
                                                (cl_context_properties)listed->platform, 0};
    tv_device *device = NULL;
    cl_int code;
    cl_context context = tvi_cl.CreateContext(properties, 1, &listed->id, NULL, NULL, &code);
    if (tvi_cl_check(code, "clCreateContext") == TV_OK) {
        cl_command_queue queue = tvi_cl.CreateCommandQueue(context, listed->id, 0, &code);
        if (tvi_cl_check(code, "clCreateCommandQueue") == TV_OK) {
            device = device_on(queue, "");
            tvi_cl.ReleaseCommandQueue(queue);
        }
        tvi_cl.ReleaseContext(context);
    }
    if (!device)
        tv_fail(tv_last_status(), "%s: %s", listed->info.name, tv_last_error());
    return device;
}

// Two openings of one name must share a context, or their buffers could not meet in a kernel.
tv_device *tv_device_open(const char *name)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    static tv_device *opened[TVI_MAX_DEVICES];
    const tvi_listed_device *listed;
    size_t count, index;
    if (tvi_find_devices(&listed, &count) != TV_OK ||
        tvi_choose_device(name, listed, count, &index) != TV_OK)
        return NULL;
    pthread_mutex_lock(&lock);
    if (!opened[index])
        opened[index] = open_listed(&listed[index]);
    tv_device *device = tv_device_retain(opened[index]);
    pthread_mutex_unlock(&lock);
    return device;
}

const tv_device_info *tv_device_info_of(const tv_device *device)
{
    const tvi_opencl *state = tvi_opencl_of(device);
    return state ? &state->info : NULL;
}

cl_device_id tv_device_id(const tv_device *device)
{
    const tvi_opencl *state = tvi_opencl_of(device);
    return state ? state->id : NULL;
}

cl_context tv_device_context(const tv_device *device)
{
    const tvi_opencl *state = tvi_opencl_of(device);
    return state ? state->context : NULL;
}

cl_command_queue tv_device_queue(const tv_device *device)
{
    const tvi_opencl *state = tvi_opencl_of(device);
    return state ? state->queue.handle : NULL;
}

tv_status tv_device_finish(tv_device *device)
{
    tvi_opencl *state = tvi_opencl_of(device);
    return state ? finish(state) : tv_last_status();
}
