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
