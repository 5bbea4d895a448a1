// Copies and mappings on a caller's queue. Each may take several commands, so its wait list is a
// barrier before them, and its event a marker after.
#include "opencl/event.h"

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

tv_status tv_enqueue_copy(tv_view *dst, tv_view *src, const tv_copy_options *rules,
                          const tv_enqueue_options *options)
{
    tvi_command command;
    tv_device *device = device_under(!src || (dst && !tv_device_of(dst)) ? src : dst);
    tv_status status = begin(&command, device, "a copy", options);
    return end(&command, status == TV_OK ? tv_copy_on(&command.queue, dst, src, rules) : status);
}

tv_view *tv_enqueue_map(tv_view *view, unsigned access, const tv_enqueue_options *options)
{
    tvi_command command;
    tv_status status = begin(&command, device_under(view), "a map", options);
    tv_view *host = status == TV_OK ? tv_map_on(&command.queue, view, access) : NULL;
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
