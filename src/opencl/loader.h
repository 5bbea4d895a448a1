// OpenCL's functions, found at run time, and its errors.
#pragma once

#include "common/arith.h"

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <tenview/backend.h>
#include <tenview/opencl.h>

// clang-format off
#define TVI_EACH_CL_FUNCTION(X)                                                                    \
    X(GetPlatformIDs) X(GetPlatformInfo) X(GetDeviceIDs) X(GetDeviceInfo)                          \
    X(CreateContext) X(RetainContext) X(ReleaseContext)                                            \
    X(CreateCommandQueue) X(RetainCommandQueue) X(ReleaseCommandQueue) X(GetCommandQueueInfo)      \
    X(Flush) X(Finish)                                                                             \
    X(CreateBuffer) X(RetainMemObject) X(ReleaseMemObject) X(SetMemObjectDestructorCallback)       \
    X(GetMemObjectInfo) X(GetImageInfo)                                                            \
    X(EnqueueReadBuffer) X(EnqueueWriteBuffer) X(EnqueueCopyBuffer) X(EnqueueFillBuffer)           \
    X(EnqueueMapBuffer) X(EnqueueUnmapMemObject) X(EnqueueBarrierWithWaitList)                     \
    X(CreateProgramWithSource) X(CreateProgramWithBinary) X(BuildProgram) X(ReleaseProgram)        \
    X(GetProgramInfo) X(GetProgramBuildInfo)                                                       \
    X(CreateKernel) X(ReleaseKernel) X(SetKernelArg)                                               \
    X(EnqueueNDRangeKernel) X(EnqueueMarkerWithWaitList)                                           \
    X(WaitForEvents) X(GetEventInfo) X(RetainEvent) X(ReleaseEvent) X(SetEventCallback)
// clang-format on

/// `tvi_cl.Finish` is clFinish(). Set once tvi_load_opencl() has succeeded.
extern struct tvi_cl_functions {
#define TVI_DECLARE(name) typeof(cl##name) *name; // NOLINT(bugprone-macro-parentheses)
    TVI_EACH_CL_FUNCTION(TVI_DECLARE)
#undef TVI_DECLARE
} tvi_cl;

/// Also fails in a forked child, so whatever could wait for a driver starts with this.
tv_status tvi_load_opencl(void);

/// Ends the message of a failure to find OpenCL or a device.
#define TVI_WHAT_TO_INSTALL                                                                        \
    "install your GPU's OpenCL driver, or PoCL to run on the CPU (on Debian and Ubuntu: apt "      \
    "install pocl-opencl-icd)"

/// TV_OK for CL_SUCCESS. Otherwise fails with the operation and OpenCL's name for the code.
tv_status tvi_cl_check(cl_int code, const char *operation);

/// Calls an OpenCL function that returns a code: `TVI_CL(Finish, queue)`.
#define TVI_CL(name, ...) tvi_cl_check(tvi_cl.name(__VA_ARGS__), "cl" #name)

/// Reads one fact about an object: `TVI_CL_GET(Event, event, CL_EVENT_CONTEXT, context)`.
#define TVI_CL_GET(kind, object, fact, variable)                                                   \
    TVI_CL(Get##kind##Info, object, fact, sizeof(typeof(variable)[1]), &(variable), NULL)

/// tv_fail(), spelled so that analysers see which status comes back.
#define TVI_FAIL(status, ...) (tv_fail(status, __VA_ARGS__), (tv_status)(status))

/// The thread's last failure, which is known to have happened.
static inline tv_status tvi_failed(void)
{
    const tv_status status = tv_last_status();
    return status == TV_OK ? TV_ERR_ARGUMENT : status;
}

/// As for views, a NULL object fails with the failure that made it NULL.
tv_status tvi_null_object(const char *what);

/// Zeroed. Records TV_ERR_MEMORY if it returns NULL.
void *tvi_zeroed(size_t count, size_t size);
