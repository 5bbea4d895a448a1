// Events, and the options of whatever is enqueued.
#include "opencl/event.h"

#include <stdio.h>
#include <stdlib.h>

struct tv_event {
    cl_event handle;
    char operation[64];
};

static tv_event *event_new(const char *operation)
{
    tv_event *event = tvi_zeroed(1, sizeof *event);
    if (event)
        snprintf(event->operation, sizeof event->operation, "%s", operation);
    return event;
}

tv_event *tv_event_adopt(cl_event handle)
{
    if (!handle) {
        tv_fail(TV_ERR_ARGUMENT, "event is NULL");
        return NULL;
    }
    tv_event *event = tvi_load_opencl() == TV_OK ? event_new("an adopted event") : NULL;
    if (event && TVI_CL(RetainEvent, handle) == TV_OK) {
        event->handle = handle;
        return event;
    }
    free(event);
    return NULL;
}

cl_event tv_event_handle(const tv_event *event)
{
    return event ? event->handle : NULL;
}

void tv_event_free(tv_event *event)
{
    if (event && event->handle)
        tvi_cl.ReleaseEvent(event->handle);
    free(event);
}

/// CL_COMPLETE is 0, earlier states are above it, and errors below.
static cl_int ask_state(cl_event event, cl_int *state)
{
    return tvi_cl.GetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof *state, state,
                               NULL);
}

bool tvi_has_ended(cl_event event)
{
    cl_int state;
    return ask_state(event, &state) == CL_SUCCESS && state <= CL_COMPLETE;
}

// If the driver cannot say, a caller that polls must still get on to tv_event_wait().
bool tv_event_is_done(const tv_event *event)
{
    cl_int state;
    return !event || ask_state(event->handle, &state) != CL_SUCCESS || state <= CL_COMPLETE;
}

cl_event tvi_mark(cl_command_queue queue)
{
    cl_event event;
    if (tvi_cl.EnqueueMarkerWithWaitList(queue, 0, NULL, &event) == CL_SUCCESS) {
        if (tvi_cl.Flush(queue) == CL_SUCCESS) // or it might never end
            return event;
        tvi_cl.ReleaseEvent(event);
    }
    tvi_cl.Finish(queue);
    return NULL;
}

tv_status tvi_wait(cl_event event, const char *operation)
{
    cl_int code = tvi_cl.WaitForEvents(1, &event), state;
    const bool failed = ask_state(event, &state) == CL_SUCCESS && state < 0;
    return tvi_cl_check(failed ? state : code, operation);
}

tv_status tv_event_wait(tv_event *event)
{
    return event ? tvi_wait(event->handle, event->operation) : tvi_null_object("event");
}

tv_status tvi_next_on(const tvi_opencl *device, const tvi_queue *queue, cl_command_queue *next)
{
    queue = queue ? queue : &device->queue;
    *next = queue->handle;
    TV_TRY(tvi_load_opencl());
    return queue->out_of_order ? TVI_CL(EnqueueBarrierWithWaitList, *next, 0, NULL, NULL) : TV_OK;
}

static tv_status take_queue(tvi_command *command, cl_command_queue queue)
{
    cl_context context;
    cl_device_id id;
    TV_TRY(TVI_CL_GET(CommandQueue, queue, CL_QUEUE_CONTEXT, context));
    TV_TRY(TVI_CL_GET(CommandQueue, queue, CL_QUEUE_DEVICE, id));
    if (context != command->device->context || id != command->device->id)
        return tv_fail(TV_ERR_ARGUMENT, "the queue belongs to another context or device");
    return tvi_describe_queue(&command->queue, queue);
}

static tv_status take_waits(tvi_command *command, const tv_enqueue_options *options)
{
    if (!options->after || options->after_count > UINT32_MAX)
        return tv_fail(TV_ERR_ARGUMENT, "`after` does not hold %zu events", options->after_count);
    cl_event *waits = tvi_zeroed(options->after_count, sizeof(cl_event[1]));
    if (!waits)
        return TV_ERR_MEMORY;
    for (size_t i = 0; i < options->after_count; i++)
        if (options->after[i])
            waits[command->wait_count++] = options->after[i]->handle;
    if (command->wait_count > 0)
        command->waits = waits;
    else
        free(waits); // OpenCL refuses an empty list that is not NULL
    return TV_OK;
}

tv_status tvi_command_begin(tvi_command *command, const tv_device *device, const char *operation,
                            const tv_enqueue_options *options)
{
    *command = (tvi_command){.destination = options ? options->event : NULL};
    if (!(command->device = tvi_opencl_of(device)))
        return tvi_failed();
    TV_TRY(tvi_load_opencl());
    command->queue = command->device->queue;
    if (options && options->queue)
        TV_TRY(take_queue(command, options->queue));
    if (options && options->after_count > 0)
        TV_TRY(take_waits(command, options));
    if (command->destination) {
        command->result = event_new(operation);
        if (!command->result)
            return TV_ERR_MEMORY;
        command->event = &command->result->handle;
    }
    return TV_OK;
}

tv_status tvi_command_end(tvi_command *command, tv_status status)
{
    free(command->waits);
    // Until its queue is flushed, an event may never end for one who polls it, or for another
    // queue.
    if (status == TV_OK && command->result)
        status = TVI_CL(Flush, command->queue.handle);
    if (status != TV_OK)
        tv_event_free(command->result);
    if (command->destination)
        *command->destination = status == TV_OK ? command->result : NULL;
    return status;
}
