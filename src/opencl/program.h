// Compiled kernels, cached for each device.
#pragma once

#include "opencl/device.h"

enum {
    TVI_CACHED_PROGRAMS = 256 ///< in memory, for each device
};

struct tvi_program {
    pthread_mutex_t lock; ///< held while it is built, and from binding until enqueued
    cl_kernel kernel;
    // Under the device's lock:
    int users;
    tvi_program *next;
    // The key:
    const char *options;
    size_t source_length;
    char source[];
};

/// Returns the program for a kernel, built, and locked until tvi_program_put().
tvi_program *tvi_program_get(tvi_opencl *device, const tv_kernel *kernel);
void tvi_program_put(tvi_opencl *device, tvi_program *program);

/// Drops the programs that are not in use, but for the `keep` most recent. The caller has the
/// device's lock, or its last reference.
void tvi_forget_programs(tvi_opencl *device, size_t keep);
