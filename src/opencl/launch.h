// Launching a kernel on OpenCL's own memory objects.
#pragma once

#include "opencl/event.h"

/// What stands for one operand: a tensor if it has a layout, and otherwise a scalar.
typedef struct tvi_argument {
    cl_mem memory; ///< a buffer or an image; NULL will do for an empty tensor
    const tv_tensor_layout *layout;
    tv_scalar scalar;
} tvi_argument;

/// As tv_launch(), for a command that has begun.
tv_status tvi_launch(const tvi_command *command, const tv_kernel *kernel, const tv_extents *grid,
                     const tv_extents *group, const tvi_argument *arguments, size_t count);

/// arguments.c: checks a memory object against an operand, and gives its size if it is a buffer.
tv_status tvi_check_memory(const tvi_opencl *device, const tv_operand *operand,
                           const tvi_argument *argument, size_t *size);
