// OpenCL devices, their buffers and queues, and launching kernels on them. Link tenview::opencl.
// device.h has what tensors on any device share.
//
// OpenCL is loaded when a device is first asked for, so a program starts without it, and needs none
// of its headers. `struct _cl_mem *` is cl_mem, and so on. Everything here is thread-safe.
#ifndef TENVIEW_OPENCL_H
#define TENVIEW_OPENCL_H

#include "device.h"
#include "kernel.h"

TV_BEGIN_DECLS

// NOLINTBEGIN(bugprone-reserved-identifier)
struct _cl_command_queue;
struct _cl_context;
struct _cl_device_id;
struct _cl_event;
struct _cl_mem;
// NOLINTEND(bugprone-reserved-identifier)

// Devices -----------------------------------------------------------------------------------------

typedef enum tv_device_kind {
    TV_DEVICE_OTHER,
    TV_DEVICE_CPU,
    TV_DEVICE_GPU,
} tv_device_kind;

typedef struct tv_device_info {
    int index; ///< "opencl:1" names the device with index 1; -1 for one that is not listed
    char name[128], vendor[128], platform[128], version[128], driver[128];
    tv_device_kind kind;
    unsigned features; ///< TV_FEATURE_ flags
    int compute_units;
    size_t largest_group;                        ///< in work-items
    size_t memory, largest_buffer, local_memory; ///< in bytes
    void *reserved[8];
} tv_device_info;

/// Sets `*count` to the number of devices, and describes the first `capacity` of them. Where there
/// are none, fails with TV_ERR_DEVICE and a message that says what to install.
TV_API tv_status tv_list_devices(tv_device_info *devices, size_t capacity, size_t *count);

/// Returns the device that a person would mean by `name`, in any letter case: "opencl" or NULL for
/// the first GPU, or else the first device; "opencl:1" or "1" by index; "gpu" or "cpu" for the
/// first of a kind; and otherwise the one device that has the text in its name, vendor or platform,
/// such as "opencl:radeon" or "pocl". It has a context, a default queue and a cache of programs,
/// which all who open it share. Release it with tv_device_release().
TV_API tv_device *tv_device_open(const char *name);

/// Returns a device that works in the context of `queue`, with that as its default. It holds its
/// own references to both.
TV_API tv_device *tv_device_adopt(struct _cl_command_queue *queue);

/// Returns a stand-in for a typical device of a kind, which needs no OpenCL. Tensors on it take no
/// memory, and are good for tv_explain_copy() and tv_k_tensor_like() only.
TV_API tv_device *tv_device_sketch(tv_device_kind kind);

/// These last as long as the device.
TV_API const tv_device_info *tv_device_info_of(const tv_device *device);
TV_API struct _cl_device_id *tv_device_id(const tv_device *device);
TV_API struct _cl_context *tv_device_context(const tv_device *device);
TV_API struct _cl_command_queue *tv_device_queue(const tv_device *device);

/// Waits for everything on the default queue.
TV_API tv_status tv_device_finish(tv_device *device);

// Buffers -----------------------------------------------------------------------------------------

/// As tv_wrap(), for a buffer of the device's context, to which the view holds its own reference.
///
/// `release` is called when the last view has gone and the work enqueued through the views has
/// ended, whatever other references the buffer has. If some is still in flight, that is on a thread
/// of the driver's, where it must not wait for OpenCL.
///
/// CL_MEM_READ_ONLY and CL_MEM_WRITE_ONLY restrict tv_launch() only. A copy whose kernel cannot use
/// the buffer (for those flags, unaligned host memory, or half-bytes in an incomplete last word)
/// goes through a temporary one. It then also writes back the bytes between its elements, so
/// nothing may write those meanwhile, except other copies on the same device and queue.
TV_API tv_view *tv_wrap_buffer(tv_device *device, struct _cl_mem *buffer, tv_dtype dtype,
                               const tv_extents *shape, const tv_wrap_options *options);

/// Lends the whole buffer under a view, never a sub-buffer, and gives the bytes from its start to
/// element (0, 0, ...). Either may be NULL. Both change with the root's layout: see resize.h. Fails
/// with TV_ERR_BUSY while a part of the buffer is mapped.
TV_API tv_status tv_buffer_of(const tv_view *view, struct _cl_mem **buffer, size_t *offset);

// Events ------------------------------------------------------------------------------------------

/// The end of something that was enqueued.
typedef struct tv_event tv_event;

/// Waits for it, and fails if it failed.
TV_API tv_status tv_event_wait(tv_event *event);

/// True once tv_event_wait() would not block.
TV_API bool tv_event_is_done(const tv_event *event);

/// Does not wait. NULL is ignored.
TV_API void tv_event_free(tv_event *event);

/// To and from OpenCL's own events. The first takes a reference; the second lends one.
TV_API tv_event *tv_event_adopt(struct _cl_event *event);
TV_API struct _cl_event *tv_event_handle(const tv_event *event);

/// For whatever is enqueued.
typedef struct tv_enqueue_options {
    struct _cl_command_queue *queue; ///< of the same device and context; default: the device's own
    tv_event *const *after;          ///< the work starts when these have ended; NULLs are skipped
    size_t after_count;
    tv_event **event; ///< is set to a new event, or on failure to NULL
    void *reserved[4];
} tv_enqueue_options;

/// As tv_copy(), tv_map() and tv_unmap(), without waiting. The elements of a mapping are there once
/// its event has ended. Views may be released while their work is in flight. Releasing a mapping
/// from here does not wait: it is unmapped on the queue that mapped it, and later work on the
/// default queue follows that.
///
/// A copy touches one device only. Where it reads or writes the host's side, or looks for overflow,
/// it does wait, for `after` and for the queue.
TV_API tv_status tv_enqueue_copy(tv_view *dst, tv_view *src, const tv_copy_options *copy,
                                 const tv_enqueue_options *options);
TV_API tv_view *tv_enqueue_map(tv_view *view, unsigned access, const tv_enqueue_options *options);
TV_API tv_status tv_enqueue_unmap(tv_view *host, const tv_enqueue_options *options);

// Kernels -----------------------------------------------------------------------------------------

/// What stands for one operand of a kernel: `{view}`, `{.scalar = TV_SCALAR(0.5f)}`, or
/// `{.image = image}`.
typedef struct tv_argument {
    tv_view *view;
    tv_scalar scalar;
    struct _cl_mem *image;         ///< 2-D, CL_RGBA, of the operand's type
    const tv_extents *image_shape; ///< default: its height, and 4 times its width
    void *reserved[2];
} tv_argument;

typedef struct tv_launch_options {
    const tv_extents *group; ///< divides the grid; default: the kernel's, or the driver's choice
    tv_enqueue_options enqueue;
    void *reserved[8];
} tv_launch_options;

/// Compiles a kernel unless the device has it cached, binds its operands, and enqueues a work-item
/// for each element of `grid`, which has rank 1 to 3. Does not wait.
///
/// Nothing runs if an argument contradicts what the kernel assumes (see tv_kernel_bind()), if
/// its buffer is mapped (TV_ERR_BUSY), or if the device lacks what it needs (TV_ERR_UNSUPPORTED). A
/// failed build gives the compiler's log.
TV_API tv_status tv_launch(tv_device *device, const tv_kernel *kernel, const tv_extents *grid,
                           const tv_argument *arguments, size_t count,
                           const tv_launch_options *options);

/// Only compiles, so that the first launch need not.
TV_API tv_status tv_compile(tv_device *device, const tv_kernel *kernel);

/// Where a device's programs have come from, so far. docs/opencl.md describes the caches.
typedef struct tv_program_counts {
    uint64_t compiled, from_disk, from_memory;
} tv_program_counts;

TV_API tv_program_counts tv_device_programs(tv_device *device);

TV_END_DECLS

#endif
