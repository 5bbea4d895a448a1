// What every enqueued command shares: its queue, its wait list and its event.
#pragma once

#include "opencl/device.h"

/// The last three arguments of a clEnqueue function are `wait_count`, `waits` and `event`.
typedef struct tvi_command {
    tvi_opencl *device;
    tvi_queue queue;
    cl_uint wait_count;
    cl_event *waits;
    cl_event *event; ///< NULL if the caller wants none
    tv_event *result, **destination;
} tvi_command;

/// Checks a caller's options, which may be NULL. `operation` is what a failure is blamed on when
/// the event is waited for. Whatever this returns, tvi_command_end() must follow.
tv_status tvi_command_begin(tvi_command *command, const tv_device *device, const char *operation,
                            const tv_enqueue_options *options);

/// Gives the caller the event if `status` is TV_OK, and returns the status.
tv_status tvi_command_end(tvi_command *command, tv_status status);

/// Gives the queue that an entry of tv_device_ops is to use, such that its next command follows all
/// earlier ones.
tv_status tvi_next_on(const tvi_opencl *device, const tvi_queue *queue, cl_command_queue *next);

/// Returns an event that ends after all that is on a queue now. If none can be made, waits for that
/// work and returns NULL.
cl_event tvi_mark(cl_command_queue queue);

/// True if it is known to have run, or failed.
bool tvi_has_ended(cl_event event);

/// Waits for an event, and blames `operation` if it has failed.
tv_status tvi_wait(cl_event event, const char *operation);
