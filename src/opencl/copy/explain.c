// What a plan would run, in words; and a device that can do nothing else.
#include "opencl/copy/job.h"

#include <stdlib.h>

tv_status tvi_check_features(const tv_device_info *device, const tv_kernel *kernel)
{
    char missing[128];
    if (tv_features_text(kernel->needs & ~device->features, missing, sizeof missing) == 0)
        return TV_OK;
    return tv_fail(TV_ERR_UNSUPPORTED, "it needs %s, which %s lacks", missing, device->name);
}

static void describe(const tvi_job *job, FILE *out)
{
    const tvi_blueprint *b = &job->blueprint;
    if (b->form == TVI_FORM_ELEMENTS)
        fprintf(out, "element by element");
    else if (b->form == TVI_FORM_ROWS)
        fprintf(out, "in vectors of %d", b->width);
    else if (b->form == TVI_FORM_WOVEN)
        fprintf(out, "in vectors of %d for each of %d channels", b->width, b->channels);
    else if (b->form == TVI_FORM_BLOCKS)
        fprintf(out, "in blocks of %d x %d, transposed in registers%s", b->height, b->width,
                b->streamed ? " and streamed" : "");
    else
        fprintf(out, "in tiles of %d x %d, transposed in local memory", b->tile_height,
                b->tile_width);
    fprintf(out, ", with %d value step%s: %lld work-items in groups of %d\n", b->step_count,
            b->step_count == 1 ? "" : "s", (long long)job->items, b->group);
}

static tv_status explain_job(const tv_device_info *device, const tvi_job *job, unsigned flags,
                             FILE *out)
{
    if (job->blueprint.form == TVI_FORM_RUN) {
        fputs("as one run of bytes, with no kernel\n", out);
        return TV_OK;
    }
    const tv_kernel *kernel = tvi_write_kernel(&job->blueprint);
    tv_status status = kernel ? tvi_check_features(device, kernel) : tv_last_status();
    if (kernel && status == TV_OK) {
        describe(job, out);
        fputs(flags & TV_EXPLAIN_SOURCE ? kernel->source : "", out);
    }
    tv_kernel_free(kernel);
    return status;
}

tv_status tvi_explain_plan(const tv_device_info *device, const tv_device_plan *plan, unsigned flags,
                           FILE *out)
{
    tvi_job *job = tvi_job_new(plan, device);
    tv_status status = job ? explain_job(device, job, flags, out) : tv_last_status();
    free(job);
    return status;
}
