// Copies and mappings on a caller's queue. Each may take several commands, so its wait list is a
// barrier before them, and its event a marker after.
#include "opencl/event.h"

#include <stdlib.h>

static tv_status begin(tvi_command *command, tv_device *device, const char *operation,
                       const tv_enqueue_options *options)
{
    TV_TRY(tvi_command_begin(command, device, operation, options));
    return command->wait_count == 0 ? TV_OK
                                    : TVI_CL(EnqueueBarrierWithWaitList, command->queue.handle,
                                             command->wait_count, command->waits, NULL);
}

static tv_status end(tvi_command *command, tv_status status)
{
    if (status == TV_OK && command->event)
        status = TVI_CL(EnqueueMarkerWithWaitList, command->queue.handle, 0, NULL, command->event);
    return tvi_command_end(command, status);
}

/// The device of a view, or NULL with a failure.
static tv_device *device_under(const tv_view *view)
{
    if (view && !tv_device_of(view))
        tv_fail(TV_ERR_CAPABILITY, "nothing can be enqueued: no view is on a device");
    return tv_device_of(view);
}

tv_status tv_enqueue_copy(tv_view *dst, tv_view *src, const tv_copy_options *copy,
                          const tv_enqueue_options *options)
{
    tvi_command command;
    tv_device *device = device_under(!src || (dst && !tv_device_of(dst)) ? src : dst);
    tv_status status = begin(&command, device, "a copy", options);
    return end(&command, status == TV_OK ? tv_copy_on(&command.queue, dst, src, copy) : status);
}

/// The queue of a mapping, with a reference. The mapping's view keeps the device.
typedef struct kept_queue {
    tvi_queue queue;
    const tvi_opencl *device;
} kept_queue;

static void let_go(void *queue, bool unmapped)
{
    kept_queue *kept = queue;
    cl_command_queue own = kept->queue.handle, usual = kept->device->queue.handle;
    cl_event end;
    if (unmapped && own != usual && tvi_load_opencl() == TV_OK && (end = tvi_mark(own))) {
        if (tvi_cl.EnqueueBarrierWithWaitList(usual, 1, &end, NULL) != CL_SUCCESS)
            tvi_cl.WaitForEvents(1, &end);
        tvi_cl.ReleaseEvent(end);
    }
    tvi_cl.ReleaseCommandQueue(own);
    free(kept);
}

static tv_view *map_on(const tvi_command *command, tv_view *view, unsigned access)
{
    kept_queue *kept = tvi_zeroed(1, sizeof *kept);
    if (!kept)
        return NULL;
    *kept = (kept_queue){command->queue, command->device};
    tvi_cl.RetainCommandQueue(kept->queue.handle);
    return tv_map_on(kept, let_go, view, access);
}

tv_view *tv_enqueue_map(tv_view *view, unsigned access, const tv_enqueue_options *options)
{
    tvi_command command;
    tv_status status = begin(&command, device_under(view), "a map", options);
    tv_view *host = status == TV_OK ? map_on(&command, view, access) : NULL;
    if (end(&command, host ? TV_OK : tv_last_status()) == TV_OK)
        return host;
    tv_release(host);
    return NULL;
}

tv_status tv_enqueue_unmap(tv_view *host, const tv_enqueue_options *options)
{
    tvi_command command;
    tv_status status = begin(&command, tv_mapped_device(host), "an unmap", options);
    return end(&command, status == TV_OK ? tv_unmap_on(&command.queue, host) : status);
}
