// Replaces entries in the table of opencl/loader.h.
#include "driver.h"

#include "faults.h"
#include "opencl/loader.h"

#include <errno.h>
#include <stdatomic.h>

static struct tvi_cl_functions real;
static atomic_long references;
void (*before_waiting)(void);

long opencl_references(void)
{
    return references;
}

// NOLINTBEGIN(bugprone-macro-parentheses)
#define LIST(...) __VA_ARGS__
#define FAILS_NOW(name) strikes("cl" #name, ENOMEM)

#define DEFINE_CALL(name, parameters, ...)                                                         \
    static cl_int name parameters                                                                  \
    {                                                                                              \
        return FAILS_NOW(name) ? CL_OUT_OF_HOST_MEMORY : real.name(__VA_ARGS__);                   \
    }
// No caller could stay safe from work that there is no way to wait for, so these wait all the same.
#define DEFINE_WAIT(name, parameters, ...)                                                         \
    static cl_int name parameters                                                                  \
    {                                                                                              \
        if (before_waiting)                                                                        \
            before_waiting();                                                                      \
        const cl_int code = real.name(__VA_ARGS__);                                                \
        return FAILS_NOW(name) ? CL_OUT_OF_HOST_MEMORY : code;                                     \
    }
#define DEFINE_ENQUEUE(name, parameters, ...)                                                      \
    static cl_int name(LIST parameters, cl_uint count, const cl_event *waits, cl_event *event)     \
    {                                                                                              \
        if (FAILS_NOW(name))                                                                       \
            return CL_OUT_OF_HOST_MEMORY;                                                          \
        references += event != NULL;                                                               \
        return real.name(__VA_ARGS__, count, waits, event);                                        \
    }
#define DEFINE_CREATE(name, type, parameters, ...)                                                 \
    static type name(LIST parameters, cl_int *code)                                                \
    {                                                                                              \
        if (code)                                                                                  \
            *code = CL_OUT_OF_HOST_MEMORY;                                                         \
        type made = FAILS_NOW(name) ? NULL : real.name(__VA_ARGS__, code);                         \
        references += made != NULL;                                                                \
        return made;                                                                               \
    }
#define DEFINE_COUNT(name, type, change)                                                           \
    static cl_int name(type object)                                                                \
    {                                                                                              \
        references += change;                                                                      \
        return real.name(object);                                                                  \
    }
// NOLINTEND(bugprone-macro-parentheses)

typedef cl_command_queue queue;
typedef const size_t *sizes;

// clang-format off
#define QUERY(X, name, type) X(CALL, name, (type a, cl_uint b, size_t c, void *d, size_t *e), a, b, c, d, e)
#define EACH_CALL(X)                                                                               \
    QUERY(X, GetPlatformInfo, cl_platform_id) QUERY(X, GetDeviceInfo, cl_device_id)                \
    QUERY(X, GetCommandQueueInfo, queue) QUERY(X, GetMemObjectInfo, cl_mem)                        \
    QUERY(X, GetProgramInfo, cl_program) QUERY(X, GetEventInfo, cl_event)                          \
    X(CALL, Flush, (queue a), a)                                                                   \
    X(CALL, SetKernelArg, (cl_kernel a, cl_uint b, size_t c, const void *d), a, b, c, d)           \
    X(CALL, SetMemObjectDestructorCallback, (cl_mem a, void (*b)(cl_mem, void *), void *c), a, b, c) \
    X(CALL, SetEventCallback, (cl_event a, cl_int b, void (*c)(cl_event, cl_int, void *), void *d), a, b, c, d) \
    X(CALL, BuildProgram, (cl_program a, cl_uint b, const cl_device_id *c, const char *d, void (*e)(cl_program, void *), void *f), a, b, c, d, e, f) \
    X(WAIT, Finish, (queue a), a)                                                                  \
    X(WAIT, WaitForEvents, (cl_uint a, const cl_event *b), a, b)                                   \
    X(ENQUEUE, EnqueueReadBuffer, (queue a, cl_mem b, cl_bool c, size_t d, size_t e, void *f), a, b, c, d, e, f) \
    X(ENQUEUE, EnqueueWriteBuffer, (queue a, cl_mem b, cl_bool c, size_t d, size_t e, const void *f), a, b, c, d, e, f) \
    X(ENQUEUE, EnqueueCopyBuffer, (queue a, cl_mem b, cl_mem c, size_t d, size_t e, size_t f), a, b, c, d, e, f) \
    X(ENQUEUE, EnqueueFillBuffer, (queue a, cl_mem b, const void *c, size_t d, size_t e, size_t f), a, b, c, d, e, f) \
    X(ENQUEUE, EnqueueNDRangeKernel, (queue a, cl_kernel b, cl_uint c, sizes d, sizes e, sizes f), a, b, c, d, e, f) \
    X(ENQUEUE, EnqueueUnmapMemObject, (queue a, cl_mem b, void *c), a, b, c)                       \
    X(ENQUEUE, EnqueueBarrierWithWaitList, (queue a), a)                                           \
    X(ENQUEUE, EnqueueMarkerWithWaitList, (queue a), a)                                            \
    /* The reference that this one gives is its event. */                                          \
    X(CREATE, EnqueueMapBuffer, void *, (queue a, cl_mem b, cl_bool c, cl_map_flags d, size_t e, size_t f, cl_uint g, const cl_event *h, cl_event *i), a, b, c, d, e, f, g, h, i) \
    X(CREATE, CreateContext, cl_context, (const cl_context_properties *a, cl_uint b, const cl_device_id *c, void (*d)(const char *, const void *, size_t, void *), void *e), a, b, c, d, e) \
    X(CREATE, CreateCommandQueue, queue, (cl_context a, cl_device_id b, cl_command_queue_properties c), a, b, c) \
    X(CREATE, CreateBuffer, cl_mem, (cl_context a, cl_mem_flags b, size_t c, void *d), a, b, c, d) \
    X(CREATE, CreateProgramWithSource, cl_program, (cl_context a, cl_uint b, const char **c, sizes d), a, b, c, d) \
    X(CREATE, CreateProgramWithBinary, cl_program, (cl_context a, cl_uint b, const cl_device_id *c, sizes d, const unsigned char **e, cl_int *f), a, b, c, d, e, f) \
    X(CREATE, CreateKernel, cl_kernel, (cl_program a, const char *b), a, b)                        \
    X(COUNT, RetainContext, cl_context, 1) X(COUNT, ReleaseContext, cl_context, -1)                \
    X(COUNT, RetainCommandQueue, queue, 1) X(COUNT, ReleaseCommandQueue, queue, -1)                \
    X(COUNT, RetainMemObject, cl_mem, 1) X(COUNT, ReleaseMemObject, cl_mem, -1)                    \
    X(COUNT, RetainEvent, cl_event, 1) X(COUNT, ReleaseEvent, cl_event, -1)                        \
    X(COUNT, ReleaseProgram, cl_program, -1) X(COUNT, ReleaseKernel, cl_kernel, -1)
// clang-format on

#define DEFINE(kind, ...) DEFINE_##kind(__VA_ARGS__)
EACH_CALL(DEFINE)

void intercept_opencl(void)
{
    OK(tvi_load_opencl());
    real = tvi_cl;
#define REPLACE(kind, name, ...) tvi_cl.name = name;
    EACH_CALL(REPLACE)
}
