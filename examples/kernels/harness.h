// What the examples of kernels share: awkward tensors to run on, and a check against plain C.
#pragma once

#include <tenview/backend.h>
#include <tenview/opencl.h>
#include <tenview/tenview.h>
#include <tenview/writer.h>

/// Each example defines this. main() calls it with the device that its argument names, if any.
tv_status run(tv_device *device);

/// A float32 window inside a larger, padded tensor, whose axes lie in memory in another order.
typedef struct window {
    tv_view *view;
    tv_view *surroundings; ///< the whole tensor with its padding; NaN outside the window
    float *values;         ///< a packed copy on the host, as the window was made
} window;

#define AUTO_WINDOW __attribute__((cleanup(free_window))) window

/// Its values are small multiples of 1/8, so sums of their products are exact in any order. On
/// failure, `view` is NULL.
window make_window(tv_device *device, const tv_extents *shape, const tv_extents *order);
void free_window(window *w);

/// Launches a kernel on some views, waits for it, and frees it.
tv_status launch(const tv_kernel *kernel, const tv_extents *grid, tv_view *const *views,
                 size_t count);

/// Fails unless the window has what the example has put in `values`, within a relative tolerance,
/// and nothing around it was written.
tv_status check(const window *w, double tolerance);
