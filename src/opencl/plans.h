// The entries of OpenCL's tv_device_ops that are about plans.
#pragma once

#include "opencl/device.h"

tv_status tvi_run_plan(void *state, void *queue, const tv_device_plan *plan);
tv_status tvi_explain(void *state, const tv_device_plan *plan, unsigned flags, FILE *out);

/// For the device's last reference.
void tvi_forget_kernels(tvi_opencl *device);
