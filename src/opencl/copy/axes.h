// Sorting the axes of a plan: the first half of making a job.
#pragma once

#include "opencl/copy/job.h"

/// Chooses the form, and lays the job's tensors, which start as the plan's, along its axes. With
/// `may_transpose` false, there are no blocks or tiles; with it, the form says blocks.
void tvi_sort_axes(tvi_job *job, bool may_transpose);

/// The position of the axis along which a tensor of the job is loaded or stored.
int tvi_vector_axis(const tvi_blueprint *blueprint, int tensor);

static inline int64_t tvi_bits(const tv_tensor_layout *tensor)
{
    return tv_dtype_bits(tensor->dtype);
}

void tvi_flip(tv_tensor_layout *tensor, int axis);
