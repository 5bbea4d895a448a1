// A pipeline: the kernels that take packed source elements to packed destination elements.
#pragma once

#include "cpu/kernels/kernels.h"
#include "plan/plan.h"

typedef struct tvi_stage {
    tvi_convert_kernel *kernel;
    int numbers;      ///< in each element: 2 for complex
    tv_dtype checked; ///< in a stage that checks and writes nothing, the type of what it reads
    tv_dtype target;  ///< the type that its step converts to
    tvi_convert_args args;
} tvi_stage;

typedef struct tvi_pipeline {
    const tvi_kernels *kernels;
    int64_t dst_size, src_size; ///< of an element
    int count;
    tvi_stage stages[5 * (TVI_MAX_STEPS + 1) + 2]; ///< 5 at most for a step, and two byte swaps
} tvi_pipeline;

void tvi_pipeline_init(tvi_pipeline *pipeline, const tvi_plan *plan, const tvi_kernels *kernels);

/// A check that failed. `value` is the first element that it looked at, which is the culprit if
/// there was only one.
typedef struct tvi_misfit {
    tv_scalar value;
    tv_dtype target;
} tvi_misfit;

/// Converts, or just copies, `count` elements. Returns false, and fills in `misfit`, if a check
/// fails. The caller has entered the default float mode, and fences after streaming.
bool tvi_pipeline_run(const tvi_pipeline *pipeline, uint8_t *dst, const uint8_t *src, int64_t count,
                      bool stream, tvi_misfit *misfit);

/// Repeats the first `period` bytes of a buffer up to `size`.
void tvi_repeat(uint8_t *buffer, int64_t period, int64_t size);
