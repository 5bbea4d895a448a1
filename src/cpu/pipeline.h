// A pipeline: the kernels that take packed source elements to packed destination elements.
#pragma once

#include "cpu/control.h"
#include "cpu/feed.h"
#include "plan/plan.h"

/// A stage has one of the two kinds of kernel.
typedef struct tvi_stage {
    tvi_convert_kernel *kernel;
    tvi_scale_kernel *scale;
    int numbers;      ///< in each element: 2 for complex
    tv_dtype checked; ///< in a stage that checks and writes nothing, the type of what it reads
    tv_dtype target;  ///< the type that its step converts to
    int feed;         ///< the number of the one that has its factors, or -1 if they are `factors`
    tvi_load load;    ///< TVI_LOADS, unless the stage is one that may be fused with another
    tvi_store store;
    tvi_op op;
    tvi_factors factors;
    tvi_convert_args args;
} tvi_stage;

typedef struct tvi_pipeline {
    const tvi_kernels *kernels;
    int64_t dst_size, src_size; ///< of an element
    int count, feeds;
    bool translates;                  ///< long runs go by a list of what becomes of each byte
    tvi_step fed[TVI_MAX_PLAN_STEPS]; ///< the steps whose factors vary
    tvi_stage stages[6 * TVI_MAX_PLAN_STEPS + 2]; ///< 6 at most for a step, and two byte swaps
} tvi_pipeline;

void tvi_pipeline_init(tvi_pipeline *pipeline, const tvi_plan *plan, const tvi_kernels *kernels);

/// True if a run of `count` elements is better converted where it lies than gathered with others.
bool tvi_is_worth_a_call(const tvi_pipeline *pipeline, int64_t count);

/// What one thread's runs of a pipeline need, and leave.
typedef struct tvi_flow {
    tvi_misfit *misfit;
    tvi_feed *feeds; ///< started on the tile, if the pipeline has any
    int64_t at;      ///< the place in the tile of the next element; it moves on by itself
} tvi_flow;

/// Converts, or just copies, `count` elements. Returns false, and fills in the misfit, if a check
/// fails. The caller has entered the default float mode, and fences after streaming.
bool tvi_pipeline_run(const tvi_pipeline *pipeline, uint8_t *dst, const uint8_t *src, int64_t count,
                      bool stream, tvi_flow *flow);
