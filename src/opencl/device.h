// An open device, and the list of those that could be.
#pragma once

#include "opencl/loader.h"

#include <pthread.h>

typedef struct tvi_program tvi_program;
typedef struct tvi_kept_kernel tvi_kept_kernel;
typedef struct tvi_pending_map tvi_pending_map;

/// What the entries of tv_device_ops are given as a queue.
typedef struct tvi_queue {
    cl_command_queue handle;
    bool out_of_order;
} tvi_queue;

/// The state of a tv_device.
typedef struct tvi_opencl {
    tv_device_info info;
    cl_device_id id;
    cl_context context;
    tvi_queue queue;

    pthread_mutex_t writing; ///< see tvi_begin_writing()

    pthread_mutex_t lock;  ///< over what follows
    tvi_program *programs; ///< the most recently used first
    tv_program_counts counts;
    tvi_kept_kernel *kernels;
    tvi_pending_map *maps;
} tvi_opencl;

/// Fails, and returns NULL, unless the device is one of OpenCL's.
tvi_opencl *tvi_opencl_of(const tv_device *device);

tv_status tvi_describe_queue(tvi_queue *queue, cl_command_queue handle);

/// discovery.c: the devices that can run kernels, found once.
typedef struct tvi_listed_device {
    tv_device_info info;
    cl_platform_id platform;
    cl_device_id id;
} tvi_listed_device;

enum {
    TVI_MAX_DEVICES = 64
};

tv_status tvi_find_devices(const tvi_listed_device **devices, size_t *count);

/// Fails with TV_ERR_UNSUPPORTED for a device that cannot run the writer's kernels.
tv_status tvi_describe_device(tv_device_info *info, cl_device_id id);

/// Applies TENVIEW_OPENCL_KIND.
tv_status tvi_override_kind(tv_device_info *info);

/// The rules of tv_device_open().
tv_status tvi_choose_device(const char *name, const tvi_listed_device *devices, size_t count,
                            size_t *index);
