// Buffers: making and wrapping them, and moving their bytes to and from the host.
#include "opencl/buffers.h"

#include "opencl/event.h"
#include "opencl/loan.h"
#include "opencl/placing.h"

#include <stdlib.h>
#include <string.h>
#include <tenview/accessor.h>

/// What drivers ask of host memory before they work on it in place.
static constexpr size_t PAGE = 4096;

static void CL_CALLBACK release_host_memory(cl_mem buffer, void *view)
{
    (void)buffer;
    tv_release(view);
}

// Only over memory of the caller's does OpenCL promise where a mapping will be. It also gives a CPU
// device tenview's huge pages.
static tv_status allocate_on_host(const tvi_opencl *device, const tv_buffer_request *request,
                                  cl_mem *memory)
{
    TV_AUTO tv_view *host = (request->zeroed ? tv_zeros : tv_empty)(
        TV_U8, TV_EXTENTS((int64_t)request->size), &(tv_alloc_options){.row_alignment = PAGE});
    tv_accessor bytes;
    TV_TRY(tv_accessor_open(&bytes, host, TV_CAN_READ_WRITE));
    if (request->contents)
        memcpy(bytes.data, request->contents, request->size);
    cl_int code;
    *memory =
        tvi_cl.CreateBuffer(device->context, CL_MEM_USE_HOST_PTR, request->size, bytes.data, &code);
    tv_accessor_close(&bytes);
    TV_TRY(tvi_cl_check(code, "clCreateBuffer"));
    TV_TRY(TVI_CL(SetMemObjectDestructorCallback, *memory, release_host_memory, host));
    tv_retain(host);
    return TV_OK;
}

static tv_status allocate_on_device(const tvi_opencl *device, const tv_buffer_request *request,
                                    cl_mem *memory)
{
    cl_int code;
    *memory = tvi_cl.CreateBuffer(device->context, request->contents ? CL_MEM_COPY_HOST_PTR : 0,
                                  request->size, (void *)request->contents, &code);
    TV_TRY(tvi_cl_check(code, "clCreateBuffer"));
    if (!request->zeroed)
        return TV_OK;
    // The next use may be on any queue, so this one is waited for.
    const cl_uint zero = 0;
    TV_TRY(TVI_CL(EnqueueFillBuffer, device->queue.handle, *memory, &zero, sizeof zero, 0,
                  request->size, 0, NULL, NULL));
    return TVI_CL(Finish, device->queue.handle);
}

tv_status tvi_allocate(void *state, const tv_buffer_request *request, tv_buffer *buffer)
{
    const tvi_opencl *device = state;
    const tv_device_info *info = &device->info;
    if (request->size > info->largest_buffer)
        return tv_fail(TV_ERR_MEMORY,
                       "cannot allocate %zu bytes on %s: clCreateBuffer would fail with "
                       "CL_INVALID_BUFFER_SIZE, since a buffer there has at most %zu",
                       request->size, info->name, info->largest_buffer);
    const bool on_host = tvi_lies_on_host(info, request);
    cl_mem memory = NULL;
    tv_status status = (on_host ? allocate_on_host : allocate_on_device)(device, request, &memory);
    *buffer = (tv_buffer){memory, request->size, .mappable = on_host};
    if (status == TV_OK)
        return TV_OK;
    if (memory)
        tvi_cl.ReleaseMemObject(memory);
    return tv_fail(status, "cannot allocate %zu bytes on %s: %s", request->size, info->name,
                   tv_last_error());
}

// OpenCL keeps a buffer until the commands that use it have ended.
void tvi_free(void *state, const tv_buffer *buffer)
{
    (void)state;
    tvi_cl.ReleaseMemObject(buffer->handle);
    tvi_loan_end(buffer->extra);
}

void tvi_begin_writing(tvi_opencl *device, const tv_buffer *buffer)
{
    if (buffer->extra)
        pthread_mutex_lock(&device->writing);
}

void tvi_end_writing(tvi_opencl *device, const tv_buffer *buffer)
{
    if (buffer->extra)
        pthread_mutex_unlock(&device->writing);
}

tv_status tvi_copy_bytes(const tvi_opencl *device, const tvi_queue *queue, cl_mem dst, size_t to,
                         cl_mem src, size_t from, size_t size)
{
    cl_command_queue next;
    TV_TRY(tvi_next_on(device, queue, &next));
    return TVI_CL(EnqueueCopyBuffer, next, src, dst, from, to, size, 0, NULL, NULL);
}

tv_status tvi_read_buffer(void *state, void *queue, const tv_buffer *buffer, size_t offset,
                          void *bytes, size_t size)
{
    cl_command_queue next;
    TV_TRY(tvi_next_on(state, queue, &next));
    return TVI_CL(EnqueueReadBuffer, next, buffer->handle, CL_TRUE, offset, size, bytes, 0, NULL,
                  NULL);
}

// A blocking write only promises to be done with the bytes, so this waits for its event.
tv_status tvi_write_buffer(void *state, void *queue, const tv_buffer *buffer, size_t offset,
                           const void *bytes, size_t size)
{
    cl_command_queue next;
    cl_event event;
    tvi_begin_writing(state, buffer);
    tv_status status = tvi_next_on(state, queue, &next);
    if (status == TV_OK)
        status = TVI_CL(EnqueueWriteBuffer, next, buffer->handle, CL_FALSE, offset, size, bytes, 0,
                        NULL, &event);
    tvi_end_writing(state, buffer);
    TV_TRY(status);
    status = tvi_wait(event, "clEnqueueWriteBuffer");
    tvi_cl.ReleaseEvent(event);
    return status;
}

/// A buffer may be unmapped on another queue, before its map has run.
struct tvi_pending_map {
    cl_mem buffer;
    cl_event event;
    tvi_pending_map *next;
};

tv_status tvi_map_buffer(void *state, void *queue, const tv_buffer *buffer, void **address)
{
    tvi_opencl *device = state;
    cl_command_queue next;
    cl_int code;
    TV_TRY(tvi_next_on(device, queue, &next));
    tvi_pending_map *map = tvi_zeroed(1, sizeof *map);
    if (!map)
        return TV_ERR_MEMORY;
    *address = tvi_cl.EnqueueMapBuffer(next, buffer->handle, CL_FALSE, CL_MAP_READ | CL_MAP_WRITE,
                                       0, buffer->size, 0, NULL, &map->event, &code);
    if (code != CL_SUCCESS) {
        free(map);
        return tvi_cl_check(code, "clEnqueueMapBuffer");
    }
    // Otherwise another queue might wait for the event in vain. Waiting for it flushes too.
    if (tvi_cl.Flush(next) != CL_SUCCESS)
        tvi_cl.WaitForEvents(1, &map->event);
    map->buffer = buffer->handle;
    pthread_mutex_lock(&device->lock);
    map->next = device->maps;
    device->maps = map;
    pthread_mutex_unlock(&device->lock);
    return TV_OK;
}

tv_status tvi_unmap_buffer(void *state, void *queue, const tv_buffer *buffer, void *address)
{
    tvi_opencl *device = state;
    pthread_mutex_lock(&device->lock);
    tvi_pending_map **link = &device->maps;
    while ((*link)->buffer != buffer->handle)
        link = &(*link)->next;
    tvi_pending_map *map = *link;
    *link = map->next;
    pthread_mutex_unlock(&device->lock);

    cl_command_queue next;
    tv_status status = tvi_next_on(device, queue, &next);
    if (status == TV_OK)
        status = TVI_CL(EnqueueUnmapMemObject, next, buffer->handle, address, 1, &map->event, NULL);
    tvi_cl.ReleaseEvent(map->event);
    free(map);
    return status;
}

static tv_status check_wrappable(const tvi_opencl *device, cl_mem memory)
{
    cl_mem_object_type type;
    cl_context context;
    if (!memory)
        return TVI_FAIL(TV_ERR_ARGUMENT, "buffer is NULL");
    TV_TRY(TVI_CL_GET(MemObject, memory, CL_MEM_TYPE, type));
    TV_TRY(TVI_CL_GET(MemObject, memory, CL_MEM_CONTEXT, context));
    if (type != CL_MEM_OBJECT_BUFFER)
        return TVI_FAIL(TV_ERR_TYPE, "cannot wrap an image: give it to tv_launch() as it is");
    if (context != device->context)
        return TVI_FAIL(TV_ERR_ARGUMENT, "the buffer belongs to another context than the device; "
                                         "see tv_device_adopt()");
    return TV_OK;
}

static tv_view *wrap(tv_device *device, cl_mem memory, tv_dtype dtype, const tv_extents *shape,
                     tv_wrap_options options)
{
    tv_buffer buffer = {.handle = memory};
    if (TVI_CL_GET(MemObject, memory, CL_MEM_SIZE, buffer.size) != TV_OK)
        return NULL;
    buffer.extra = tvi_loan_new(options.release, options.release_context);
    options.release = NULL;
    tv_view *view = buffer.extra ? tv_wrap_on(device, &buffer, dtype, shape, &options) : NULL;
    if (view)
        tvi_cl.RetainMemObject(memory);
    else
        free(buffer.extra);
    return view;
}

tv_view *tv_wrap_buffer(tv_device *device, cl_mem memory, tv_dtype dtype, const tv_extents *shape,
                        const tv_wrap_options *options)
{
    const tvi_opencl *state = tvi_opencl_of(device);
    tv_wrap_options given = options ? *options : (tv_wrap_options){}, trial = given;
    cl_mem parent;
    size_t origin;
    if (!state || check_wrappable(state, memory) != TV_OK ||
        TVI_CL_GET(MemObject, memory, CL_MEM_ASSOCIATED_MEMOBJECT, parent) != TV_OK ||
        TVI_CL_GET(MemObject, memory, CL_MEM_OFFSET, origin) != TV_OK)
        return NULL;
    if (!parent)
        return wrap(device, memory, dtype, shape, given);
    // A tensor that fits a sub-buffer becomes an offset in the parent, so that views which share
    // bytes share a handle.
    trial.release = NULL;
    TV_AUTO tv_view *fits = wrap(device, memory, dtype, shape, trial);
    given.offset += origin * (given.in_bits ? 8 : 1);
    return fits ? wrap(device, parent, dtype, shape, given) : NULL;
}

tv_status tv_buffer_of(const tv_view *view, cl_mem *buffer, size_t *offset)
{
    tv_placement placement;
    TV_TRY(tv_placement_of(view, &placement));
    if (!tvi_opencl_of(tv_device_of(view)))
        return tv_last_status();
    if (offset && placement.layout.offset % 8 != 0)
        return tv_fail(TV_ERR_TYPE, "the view starts in the middle of a byte: ask "
                                    "tv_tensor_layout_of() for its offset in bits");
    if (buffer)
        *buffer = placement.buffer.handle;
    if (offset)
        *offset = (size_t)placement.layout.offset / 8;
    return TV_OK;
}
