// What the tests on a device share.
#pragma once

#include "opencl/device.h"
#include "support.h"

#include <tenview/writer.h>

#define LENGTH(array) ((int)(sizeof(array) / sizeof((array)[0])))

/// The default device, or TENVIEW_TEST_DEVICE. Without one, the test fails.
tv_device *the_device(void);

/// One of three amounts, by TENVIEW_TEST_EFFORT: "least" for a simulator, unset, or "most".
int by_effort(int least, int usual, int most);

/// A tensor in host memory, and the whole buffer around it. Without a buffer, a scalar.
typedef struct operand {
    tv_tensor_layout layout;
    uint8_t *bytes;
    size_t size;
    tv_scalar scalar;
} operand;

/// Borrows the buffer of a view.
operand operand_of(tv_view *view);

/// A packed tensor of random bytes, for free().
operand random_operand(tv_dtype dtype, const tv_extents *shape);

/// Declares a tensor with nothing left to bind but its buffer.
tv_tensor *fixed_tensor(tv_writer *writer, const char *name, const operand *like);

const tv_kernel *finished(tv_writer *writer);
cl_mem upload(void *bytes, size_t size);
void download(cl_mem buffer, void *bytes, size_t size);

/// A view of a tensor in a buffer.
tv_view *view_in(tv_device *device, cl_mem buffer, const tv_tensor_layout *layout);

/// The default device again, with no programs yet; and treated as `kind`, unless that is NULL.
tv_device *fresh_device(const char *kind);

/// Finishes a kernel, runs it on copies of the buffers, and fetches those that it writes.
void run(tv_writer *writer, const tv_extents *grid, const operand *operands, int count);
#define RUN(writer, grid, ...)                                                                     \
    run(writer, grid, (operand[]){__VA_ARGS__}, LENGTH(((operand[]){__VA_ARGS__})))

/// `id * factor`, for a grid axis.
tv_tile *scaled_id(tv_writer *writer, int axis, int factor);
