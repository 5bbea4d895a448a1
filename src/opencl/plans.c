// Runs a plan as a kernel, which is written once for each blueprint.
#include "opencl/plans.h"

#include "opencl/buffers.h"
#include "opencl/copy/job.h"
#include "opencl/event.h"
#include "opencl/launch.h"

#include <stdlib.h>
#include <string.h>

enum {
    /// Another thread may be launching any of them, so none is dropped; later ones are not kept.
    KEPT_KERNELS = 1024
};

struct tvi_kept_kernel {
    tvi_blueprint blueprint;
    const tv_kernel *kernel;
    tvi_kept_kernel *next;
};

void tvi_forget_kernels(tvi_opencl *device)
{
    for (tvi_kept_kernel *kept; (kept = device->kernels);) {
        device->kernels = kept->next;
        tv_kernel_free(kept->kernel);
        free(kept);
    }
}

/// Under the device's lock. Sets `*spare` to the kernel if it is not kept.
static const tv_kernel *kernel_for(tvi_opencl *device, const tvi_blueprint *blueprint,
                                   const tv_kernel **spare)
{
    int count = 0;
    for (const tvi_kept_kernel *kept = device->kernels; kept; kept = kept->next, count++)
        if (memcmp(&kept->blueprint, blueprint, sizeof *blueprint) == 0)
            return kept->kernel;
    const tv_kernel *kernel = tvi_write_kernel(blueprint);
    tvi_kept_kernel *kept = kernel && count < KEPT_KERNELS ? malloc(sizeof *kept) : NULL;
    if (!kept)
        return *spare = kernel;
    *kept = (tvi_kept_kernel){*blueprint, kernel, device->kernels};
    device->kernels = kept;
    return kernel;
}

static tv_status launch(tvi_opencl *device, void *queue, const tv_device_plan *plan,
                        const tvi_job *job, const tv_kernel *kernel, cl_mem flag)
{
    tvi_argument arguments[TVI_MOST_TENSORS + TVI_SCALARS + 1], *next = arguments;
    for (int i = 0; i < plan->tensor_count; i++)
        *next++ = (tvi_argument){plan->tensors[i].buffer.handle, .layout = &job->tensors[i]};
    for (int i = 0; i < TVI_SCALARS; i++)
        *next++ = (tvi_argument){.scalar = tv_scalar_of(kernel->index_type, &job->scalars[i])};
    *next = (tvi_argument){flag, .layout = &TVI_FLAG};
    tvi_command command = {.device = device};
    TV_TRY(tvi_next_on(device, queue, &command.queue.handle));
    return tvi_launch(&command, kernel, TV_EXTENTS(job->items), NULL, arguments,
                      kernel->operand_count);
}

static tv_status launch_and_check(tvi_opencl *device, void *queue, const tv_device_plan *plan,
                                  const tvi_job *job, const tv_kernel *kernel)
{
    int32_t misfit = 0;
    tv_buffer flag;
    TV_TRY(tvi_allocate(device, &(tv_buffer_request){sizeof misfit, .contents = &misfit}, &flag));
    tv_status status = launch(device, queue, plan, job, kernel, flag.handle);
    if (status == TV_OK)
        status = tvi_read_buffer(device, queue, &flag, 0, &misfit, sizeof misfit);
    tvi_free(device, &flag);
    return misfit ? tv_fail(TV_ERR_OVERFLOW, "a value does not fit its new type") : status;
}

static tv_status copy_run(tvi_opencl *device, void *queue, const tv_device_plan *plan)
{
    const tv_placement *dst = &plan->tensors[TVI_DST], *src = &plan->tensors[TVI_SRC];
    cl_command_queue next;
    TV_TRY(tvi_next_on(device, queue, &next));
    return TVI_CL(EnqueueCopyBuffer, next, src->buffer.handle, dst->buffer.handle,
                  (size_t)src->layout.offset / 8, (size_t)dst->layout.offset / 8,
                  tv_packed_size(dst->layout.dtype, tv_extents_count(&dst->layout.shape)), 0, NULL,
                  NULL);
}

static tv_status run_job(tvi_opencl *device, void *queue, const tv_device_plan *plan,
                         const tvi_job *job)
{
    if (job->blueprint.form == TVI_FORM_RUN)
        return copy_run(device, queue, plan);
    const tv_kernel *spare = NULL;
    pthread_mutex_lock(&device->lock);
    const tv_kernel *kernel = kernel_for(device, &job->blueprint, &spare);
    pthread_mutex_unlock(&device->lock);
    if (!kernel)
        return tv_last_status();
    tv_status status = tvi_check_features(&device->info, kernel);
    if (status == TV_OK)
        status = tvi_checks_values(&job->blueprint)
                     ? launch_and_check(device, queue, plan, job, kernel)
                     : launch(device, queue, plan, job, kernel, NULL);
    tv_kernel_free(spare);
    return status;
}

tv_status tvi_run_plan(void *state, void *queue, const tv_device_plan *plan)
{
    tvi_opencl *device = state;
    tvi_job *job = tvi_job_new(plan, &device->info);
    tv_status status = job ? run_job(device, queue, plan, job) : tv_last_status();
    free(job);
    return status;
}

tv_status tvi_explain(void *state, const tv_device_plan *plan, unsigned flags, FILE *out)
{
    return tvi_explain_plan(&((const tvi_opencl *)state)->info, plan, flags, out);
}
