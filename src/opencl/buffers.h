// The entries of OpenCL's tv_device_ops that are about buffers.
#pragma once

#include "opencl/device.h"

tv_status tvi_allocate(void *state, const tv_buffer_request *request, tv_buffer *buffer);
void tvi_free(void *state, const tv_buffer *buffer);
tv_status tvi_read_buffer(void *state, void *queue, const tv_buffer *buffer, size_t offset,
                          void *bytes, size_t size);
tv_status tvi_write_buffer(void *state, void *queue, const tv_buffer *buffer, size_t offset,
                           const void *bytes, size_t size);
tv_status tvi_map_buffer(void *state, void *queue, const tv_buffer *buffer, void **address);
tv_status tvi_unmap_buffer(void *state, void *queue, const tv_buffer *buffer, void *address);

/// A copy to a wrapped buffer may read, change and write back more than its own elements (see
/// detour.h). So all that write to one are enqueued between these, where nothing may wait.
void tvi_begin_writing(tvi_opencl *device, const tv_buffer *buffer);
void tvi_end_writing(tvi_opencl *device, const tv_buffer *buffer);

/// The driver's copy, which no flag of a buffer restricts.
tv_status tvi_copy_bytes(const tvi_opencl *device, const tvi_queue *queue, cl_mem dst, size_t to,
                         cl_mem src, size_t from, size_t size);
