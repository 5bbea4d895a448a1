// A temporary buffer in place of a wrapped one that a copy's kernel cannot use: one whose flags
// forbid it, whose host memory is not aligned, or that ends within a word of half-bytes.
#pragma once

#include "opencl/launch.h"

typedef struct tvi_detour {
    tv_buffer spare; ///< its handle is NULL if the kernel uses the buffer itself
    cl_mem original;
    size_t begin, size; ///< the bytes there from the tensor's first element to its last
} tvi_detour;

/// If need be, enqueues a copy of a tensor's bytes to a new buffer, and makes `*memory` and
/// `layout` describe that. Whatever this returns, tvi_detour_end() must follow.
tv_status tvi_detour_begin(tvi_detour *detour, tvi_opencl *device, const tvi_queue *queue,
                           const tv_operand *operand, cl_mem *memory, tv_tensor_layout *layout);

/// If the kernel has `written`, enqueues the way back.
tv_status tvi_detour_end(const tvi_detour *detour, tvi_opencl *device, const tvi_queue *queue,
                         bool written);
