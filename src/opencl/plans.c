// Runs a plan as a kernel, which is written once for each blueprint.
#include "opencl/plans.h"

#include "opencl/buffers.h"
#include "opencl/copy/job.h"
#include "opencl/detour.h"
#include "opencl/event.h"
#include "opencl/loan.h"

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
    // Padding starts as zeros. If it differed, that would only write a kernel again.
    for (const tvi_kept_kernel *kept = device->kernels; kept; kept = kept->next, count++)
        // NOLINTNEXTLINE(bugprone-suspicious-memory-comparison)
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

static tv_status launch_on(tvi_opencl *device, void *queue, const cl_mem *buffers,
                           const tvi_job *job, const tv_kernel *kernel, cl_mem flag)
{
    tvi_argument arguments[TVI_MOST_TENSORS + TVI_SCALARS + 1], *next = arguments;
    for (int i = 0; i < job->blueprint.tensor_count; i++)
        *next++ = (tvi_argument){buffers[i], .layout = &job->tensors[i]};
    for (int i = 0; i < TVI_SCALARS; i++)
        *next++ = (tvi_argument){.scalar = tv_scalar_of(kernel->index_dtype, &job->scalars[i])};
    *next = (tvi_argument){flag, .layout = &TVI_FLAG};
    tvi_command command = {.device = device};
    TV_TRY(tvi_next_on(device, queue, &command.queue.handle));
    return tvi_launch(&command, kernel, TV_EXTENTS(job->items), NULL, arguments,
                      kernel->operand_count);
}

/// Detours change the offsets in the job.
static tv_status launch(tvi_opencl *device, void *queue, const tv_device_plan *plan, tvi_job *job,
                        const tv_kernel *kernel, cl_mem flag)
{
    cl_mem buffers[TVI_MOST_TENSORS] = {};
    tvi_detour detours[TVI_MOST_TENSORS];
    int count = 0;
    tv_status status = TV_OK;
    tvi_begin_writing(device, &plan->tensors[TVI_DST].buffer);
    for (; count < plan->tensor_count && status == TV_OK; count++) {
        const tv_buffer *buffer = &plan->tensors[count].buffer;
        buffers[count] = buffer->handle;
        detours[count] = (tvi_detour){};
        if (buffer->extra)
            status = tvi_detour_begin(&detours[count], device, queue, &kernel->operands[count],
                                      &buffers[count], &job->tensors[count]);
    }
    if (status == TV_OK)
        status = launch_on(device, queue, buffers, job, kernel, flag);
    for (int i = 0; i < count; i++) {
        const tv_status ended =
            tvi_detour_end(&detours[i], device, queue, i == TVI_DST && status == TV_OK);
        status = status == TV_OK ? ended : status;
    }
    tvi_end_writing(device, &plan->tensors[TVI_DST].buffer);
    return status;
}

static tv_status launch_and_check(tvi_opencl *device, void *queue, const tv_device_plan *plan,
                                  tvi_job *job, const tv_kernel *kernel)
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
    const size_t size = tv_packed_size(dst->layout.dtype, tv_extents_count(&dst->layout.shape));
    tvi_begin_writing(device, &dst->buffer);
    const tv_status status =
        tvi_copy_bytes(device, queue, dst->buffer.handle, (size_t)dst->layout.offset / 8,
                       src->buffer.handle, (size_t)src->layout.offset / 8, size);
    tvi_end_writing(device, &dst->buffer);
    return status;
}

static tv_status run_job(tvi_opencl *device, void *queue, const tv_device_plan *plan, tvi_job *job)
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
    const tvi_queue *used = queue ? queue : &device->queue;
    for (int i = 0; i < plan->tensor_count; i++)
        tvi_loan_extend(plan->tensors[i].buffer.extra, used->handle);
    return status;
}

tv_status tvi_explain(void *state, const tv_device_plan *plan, unsigned flags, FILE *out)
{
    return tvi_explain_plan(&((const tvi_opencl *)state)->info, plan, flags, out);
}
