// Tensors on a device. opencl.h opens devices; docs/opencl.md is a tour.
//
// Give a device to tv_empty() or tv_zeros(), and the rest of tenview works on the result as on host
// memory. Its elements have strides but no addresses: it has TV_CAN_MAP in place of
// TV_CAN_ACCESS_MEMORY. Every call here, and tv_copy(), returns when the device has finished.
#ifndef TENVIEW_DEVICE_H
#define TENVIEW_DEVICE_H

#include "quantization.h"
#include "tensor_layout.h"

TV_BEGIN_DECLS

/// As for views. Each view keeps its device alive, and work in flight needs neither.
TV_API tv_device *tv_device_retain(tv_device *device);
TV_API void tv_device_release(tv_device *device);

/// Such as "opencl:0". For NULL, "cpu".
TV_API const char *tv_device_name(const tv_device *device);

/// The device that a view lies on, borrowed from it; or NULL. For a lazy view, that of its first
/// input that has one.
TV_API tv_device *tv_device_of(const tv_view *view);

/// As tv_clone(), to a device, or with NULL to host memory.
TV_API tv_view *tv_clone_to(tv_view *view, tv_device *device, const tv_copy_options *options);

/// Returns a view of host memory with the elements, padding and labels of a view that has
/// TV_CAN_MAP. Its strides may differ. `access` is TV_CAN_READ, TV_CAN_READ_WRITE, or TV_CAN_WRITE
/// if every element will be overwritten. Only the view's own elements move, if any do.
///
/// Any number of windows of a tensor can be mapped at once, unless two share elements and one of
/// those can be written. Meanwhile, copies and kernels on the tensor fail with TV_ERR_BUSY.
TV_API tv_view *tv_map(tv_view *view, unsigned access);

/// Ends the mapping that `host`, or a window of it, shows; the device then has what was written.
/// `host` can only be released afterwards. Pointers into it stay safe for as long as it lives, but
/// what they show is unspecified.
///
/// Releasing the last view of a mapping ends it too, but cannot report a failure.
TV_API tv_status tv_unmap(tv_view *host);

/// As tv_quantization_of(), for a kernel to read: `scales` and `zero_points` are both new tensors
/// of one shape on the view's device, of rank 0 if one value serves all elements.
TV_API tv_status tv_quantization_on_device(const tv_view *view, tv_quantization *quantization);

enum {
    TV_EXPLAIN_SOURCE = 1, ///< give the source of each kernel too
};

/// Says, without running it, how tv_copy() would fill a view on a device: a line for each piece,
/// with the kernel that it takes, or why it goes through the host. The lines are comments of C.
/// Returns text for free(), or NULL.
TV_API char *tv_explain_copy(tv_view *dst, tv_view *src, const tv_copy_options *options,
                             unsigned flags);

TV_END_DECLS

#endif
