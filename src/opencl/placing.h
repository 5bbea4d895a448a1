// Where new buffers lie. Kernels depend on that, so devices and their stand-ins must agree on it.
#pragma once

#include <tenview/backend.h>
#include <tenview/opencl.h>

static inline bool tvi_lies_on_host(const tv_device_info *device, const tv_buffer_request *request)
{
    return request->mappable || device->kind == TV_DEVICE_CPU;
}
