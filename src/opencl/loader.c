// Loads the system's OpenCL loader, and names its error codes.
#include "opencl/loader.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct tvi_cl_functions tvi_cl;

static char why_missing[512];
static bool forked;

static void note_fork(void)
{
    forked = true;
}

static void load(void)
{
    const char *path = secure_getenv("TENVIEW_OPENCL_LIBRARY");
    void *library = dlopen(path && *path ? path : "libOpenCL.so.1", RTLD_NOW | RTLD_LOCAL);
    bool complete = library != NULL;
    pthread_atfork(NULL, NULL, note_fork);
#define FIND(name)                                                                                 \
    complete = complete && (tvi_cl.name = (typeof(tvi_cl.name))dlsym(library, "cl" #name));
    TVI_EACH_CL_FUNCTION(FIND)
    if (!complete)
        snprintf(why_missing, sizeof why_missing, "%s", dlerror());
}

tv_status tvi_load_opencl(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load);
    // A driver's threads are not in the child, which would wait for them for ever.
    if (forked)
        return tv_fail(TV_ERR_DEVICE, "OpenCL was in use before this process was forked, and does "
                                      "not work in the child: start a new process instead");
    if (*why_missing)
        return tv_fail(TV_ERR_DEVICE, "OpenCL 1.2 cannot be loaded (%s); " TVI_WHAT_TO_INSTALL,
                       why_missing);
    return TV_OK;
}

#define NAME(code) [-CL_##code] = "CL_" #code
// clang-format off
static const char *const ERROR_NAMES[] = {
    NAME(DEVICE_NOT_FOUND), NAME(DEVICE_NOT_AVAILABLE), NAME(COMPILER_NOT_AVAILABLE),
    NAME(MEM_OBJECT_ALLOCATION_FAILURE), NAME(OUT_OF_RESOURCES), NAME(OUT_OF_HOST_MEMORY),
    NAME(PROFILING_INFO_NOT_AVAILABLE), NAME(MEM_COPY_OVERLAP), NAME(IMAGE_FORMAT_MISMATCH),
    NAME(IMAGE_FORMAT_NOT_SUPPORTED), NAME(BUILD_PROGRAM_FAILURE), NAME(MAP_FAILURE),
    NAME(MISALIGNED_SUB_BUFFER_OFFSET), NAME(EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST),
    NAME(COMPILE_PROGRAM_FAILURE), NAME(LINKER_NOT_AVAILABLE), NAME(LINK_PROGRAM_FAILURE),
    NAME(DEVICE_PARTITION_FAILED), NAME(KERNEL_ARG_INFO_NOT_AVAILABLE), NAME(INVALID_VALUE),
    NAME(INVALID_DEVICE_TYPE), NAME(INVALID_PLATFORM), NAME(INVALID_DEVICE), NAME(INVALID_CONTEXT),
    NAME(INVALID_QUEUE_PROPERTIES), NAME(INVALID_COMMAND_QUEUE), NAME(INVALID_HOST_PTR),
    NAME(INVALID_MEM_OBJECT), NAME(INVALID_IMAGE_FORMAT_DESCRIPTOR), NAME(INVALID_IMAGE_SIZE),
    NAME(INVALID_SAMPLER), NAME(INVALID_BINARY), NAME(INVALID_BUILD_OPTIONS), NAME(INVALID_PROGRAM),
    NAME(INVALID_PROGRAM_EXECUTABLE), NAME(INVALID_KERNEL_NAME), NAME(INVALID_KERNEL_DEFINITION),
    NAME(INVALID_KERNEL), NAME(INVALID_ARG_INDEX), NAME(INVALID_ARG_VALUE), NAME(INVALID_ARG_SIZE),
    NAME(INVALID_KERNEL_ARGS), NAME(INVALID_WORK_DIMENSION), NAME(INVALID_WORK_GROUP_SIZE),
    NAME(INVALID_WORK_ITEM_SIZE), NAME(INVALID_GLOBAL_OFFSET), NAME(INVALID_EVENT_WAIT_LIST),
    NAME(INVALID_EVENT), NAME(INVALID_OPERATION), NAME(INVALID_GL_OBJECT),
    NAME(INVALID_BUFFER_SIZE), NAME(INVALID_MIP_LEVEL), NAME(INVALID_GLOBAL_WORK_SIZE),
    NAME(INVALID_PROPERTY), NAME(INVALID_IMAGE_DESCRIPTOR), NAME(INVALID_COMPILER_OPTIONS),
    NAME(INVALID_LINKER_OPTIONS), NAME(INVALID_DEVICE_PARTITION_COUNT),
};
// clang-format on

tv_status tvi_cl_check(cl_int code, const char *operation)
{
    if (code == CL_SUCCESS)
        return TV_OK;
    const cl_int known = (cl_int)TVI_LENGTH(ERROR_NAMES);
    const char *name = code < 0 && code > -known ? ERROR_NAMES[-code] : NULL;
    bool no_memory = code == CL_MEM_OBJECT_ALLOCATION_FAILURE || code == CL_OUT_OF_HOST_MEMORY;
    return tv_fail(no_memory ? TV_ERR_MEMORY : TV_ERR_DEVICE, "%s failed with %s (%d)", operation,
                   name ? name : "a code of the driver's own", code);
}

tv_status tvi_null_object(const char *what)
{
    return tv_last_status() != TV_OK ? tv_last_status()
                                     : tv_fail(TV_ERR_ARGUMENT, "%s is NULL", what);
}

void *tvi_zeroed(size_t count, size_t size)
{
    void *memory = calloc(count ? count : 1, size);
    if (!memory)
        tv_fail(TV_ERR_MEMORY, "out of memory: cannot allocate %zu times %zu bytes", count, size);
    return memory;
}
