// A device of your own: memory that the host cannot address. It is a part of backend.h.
//
// The back end supplies buffers of bytes, and runs plans between them. tenview lays tensors out in
// those buffers, and does the rest: geometry, growth, padding, overlap, mapping, and whatever the
// back end declines.
#ifndef TENVIEW_DEVICE_BACKEND_H
#define TENVIEW_DEVICE_BACKEND_H

#include "device.h"

#include <stdio.h>

TV_BEGIN_DECLS

typedef struct tv_buffer {
    void *handle; ///< the back end's own; buffers with one handle have the same bytes
    size_t size;
    /// The host can reach it in place, at an address that stays safe until the buffer is freed.
    bool mappable;
    void *extra; ///< whatever else the back end keeps with it
} tv_buffer;

/// A tensor in a buffer.
typedef struct tv_placement {
    tv_buffer buffer;
    tv_tensor_layout layout;
} tv_placement;

// Plans -------------------------------------------------------------------------------------------

/// How a plan comes by each value, from its inputs. Their names are in the order of the inputs;
/// brackets show the axes that one has after those of the plan.
typedef enum tv_method {
    TV_METHOD_READ,    ///< x
    TV_METHOD_NEAREST, ///< x[i, j], i, j
    /// x[i, j], i, j, u, v: `u` of the way to i + 1, and `v` of the way to j + 1. A weight of 0
    /// does not read the neighbour. Between floats a and b, that is `a * (1 - u) + b * u`, or `a`
    /// if they are equal; and then the same with v. Between bytes it is first `a * (2^14 - v) + b *
    /// v >> 7`, and then `a * (2^14 - u) + b * u + 2^20 >> 21`.
    TV_METHOD_LINEAR,
    TV_METHOD_SWIZZLE, ///< x[i], i; or 255 where i is negative
    /// w[4], x[3]: the sum of `256 * (x[k] - 128) * w[k] >> 16`, and of w[3], shifted right by 5
    /// and clamped to a byte.
    TV_METHOD_MIX,
    TV_METHOD_MIX_UP,   ///< w[4], luma, chroma[i, j, 2], i, j: the same, of those three
    TV_METHOD_MIX_DOWN, ///< w[4], x[2, 2, 3]: the same, of the unrounded means of four pixels
} tv_method;

/// What a step does besides converting. It computes in the type of its scales, and each operation
/// rounds on its own.
typedef enum tv_step_kind {
    TV_STEP_CAST,
    TV_STEP_AFFINE,     ///< x * scale + offset
    TV_STEP_DEQUANTIZE, ///< (x - offset) * scale
    /// x / scale + offset. A quotient that is bound for an integer type is rounded first, and NaN
    /// then counts as 0, unless it is an error.
    TV_STEP_QUANTIZE,
} tv_step_kind;

typedef struct tv_step {
    tv_step_kind kind;
    tv_dtype to;
    tv_rounding rounding;
    tv_overflow overflow; ///< TV_OVERFLOW_ERROR only if some value could fail
    int scales, offsets;  ///< positions among the plan's tensors, or -1; no offsets are zeros
} tv_step;

/// One piece of a copy, all on one device. Its first tensor is the destination, which overlaps no
/// other; the method's inputs follow, and then the steps' tables. All start with the destination's
/// axes, along which a table mostly has strides of 0.
///
/// Those axes are normal: none is shorter than 2, the destination's strides are positive and
/// descend, and no two neighbours could be one axis.
typedef struct tv_device_plan {
    tv_method method;
    const tv_placement *tensors;
    int tensor_count;
    const tv_step *steps;
    int step_count;
    void *reserved[4];
} tv_device_plan;

// The table ---------------------------------------------------------------------------------------

typedef struct tv_buffer_request {
    size_t size;          ///< a positive multiple of 4
    const void *contents; ///< to copy before returning; or NULL
    bool zeroed;
    bool mappable; ///< it must be; any other may be
} tv_buffer_request;

/// Every entry is required, and may be called from several threads at once. Work runs in the order
/// in which it is put on a `queue`, which is NULL for the device's default.
typedef struct tv_device_ops {
    tv_status (*allocate)(void *state, const tv_buffer_request *request, tv_buffer *buffer);
    /// Work on the buffer may still be in flight.
    void (*free)(void *state, const tv_buffer *buffer);

    /// These two wait until they are done with `bytes`.
    tv_status (*read)(void *state, void *queue, const tv_buffer *buffer, size_t offset, void *bytes,
                      size_t size);
    tv_status (*write)(void *state, void *queue, const tv_buffer *buffer, size_t offset,
                       const void *bytes, size_t size);

    /// For all of a mappable buffer, which is not used in any other way between the two.
    tv_status (*map)(void *state, void *queue, const tv_buffer *buffer, void **address);
    tv_status (*unmap)(void *state, void *queue, const tv_buffer *buffer, void *address);

    /// Runs a plan, to the bits that the host would give. A plan that does more than read, with no
    /// steps, may be declined with TV_ERR_UNSUPPORTED and the reason; it then goes through the
    /// host. A value that does not fit gives TV_ERR_OVERFLOW, and tenview finds which.
    tv_status (*copy)(void *state, void *queue, const tv_device_plan *plan);
    /// Declines as `copy` would; or ends a line of tv_explain_copy(), and adds what `flags` ask
    /// for.
    tv_status (*explain)(void *state, const tv_device_plan *plan, unsigned flags, FILE *out);

    /// Waits for the default queue.
    tv_status (*finish)(void *state);
    /// Called once, after the last reference and the last buffer. Not called if making it fails.
    void (*release)(void *state);
    void *reserved[8];
} tv_device_ops;

/// Returns a device with one reference. `ops` must outlive it; the name is copied.
TV_API tv_device *tv_device_new(const tv_device_ops *ops, void *state, const char *name);

/// The state of a device that was made with `ops`, and NULL for any other.
TV_API void *tv_device_state(const tv_device *device, const tv_device_ops *ops);

// For the back end's own interface ----------------------------------------------------------------

/// As tv_wrap(). On success the buffer is the view's, and goes to `free` with it. The
/// options' `release` follows at once, so a back end whose work may be in flight calls that itself.
TV_API tv_view *tv_wrap_on(tv_device *device, const tv_buffer *buffer, tv_dtype dtype,
                           const tv_extents *shape, const tv_wrap_options *options);

/// Where a view with TV_CAN_MAP lies, until its layout changes. Fails with TV_ERR_BUSY while any of
/// its buffer is mapped.
TV_API tv_status tv_placement_of(const tv_view *view, tv_placement *placement);

/// The device that `host` is a mapping of; or NULL, with a failure.
TV_API tv_device *tv_mapped_device(const tv_view *host);

/// As tv_copy(), tv_unmap() and tv_map(), but they put their work on `queue`, and do not call
/// `finish`. A copy must not touch two devices.
TV_API tv_status tv_copy_on(void *queue, tv_view *dst, tv_view *src,
                            const tv_copy_options *options);
TV_API tv_status tv_unmap_on(void *queue, tv_view *host);

/// If the mapping is released while it lasts, it is unmapped on `queue` too. So it keeps that until
/// it calls `let_go`, once, and on failure as well. `unmapped` says that it has just put that work
/// there, which the default queue should now follow. `let_go` may be NULL.
TV_API tv_view *tv_map_on(void *queue, void (*let_go)(void *queue, bool unmapped), tv_view *view,
                          unsigned access);

TV_END_DECLS

#endif
