// The plan for one piece of a copy: a loop nest, and what happens to each value on its way.
// It says nothing of where the buffers are, or of what will run it.
#pragma once

#include "plan/nest.h"
#include "plan/step.h"

/// Value steps, linked from the first to be applied to the last.
typedef struct tvi_chain {
    tvi_step step;
    const struct tvi_chain *next;
} tvi_chain;

typedef struct tvi_plan {
    tvi_nest nest;
    tv_dtype dst_type, src_type;
    bool dst_swapped, src_swapped;
    int step_count;
    tvi_step steps[TVI_MAX_PLAN_STEPS];
} tvi_plan;

/// The layouts have one shape, which is not empty. `chain` and `index` may be NULL.
void tvi_plan_init(tvi_plan *plan, const tvi_layout *dst, const tvi_layout *src,
                   const tvi_chain *chain, const tvi_index *index);

/// False if all steps only move bits.
bool tvi_chain_converts(const tvi_chain *chain);

/// True if the step's scales differ between the plan's elements.
bool tvi_plan_varies(const tvi_plan *plan, const tvi_step *step);

/// False if the plan only moves bits.
static inline bool tvi_plan_converts(const tvi_plan *plan)
{
    return plan->step_count > 0 || plan->dst_swapped != plan->src_swapped;
}

/// Makes `plan` copy `nest`, a part of its own, by way of a packed buffer of type `between`. It
/// keeps its steps, and `move` becomes the other half, which has none: from the source to a buffer
/// in the source's order if `before` is set, and otherwise from one in the destination's order to
/// the destination.
void tvi_plan_divide(tvi_plan *plan, const tvi_nest *nest, tv_dtype between, bool before,
                     tvi_plan *move);

/// One side of the plan, as a layout whose axes are the nest's.
void tvi_plan_dst(const tvi_plan *plan, tvi_layout *layout);
void tvi_plan_src(const tvi_plan *plan, tvi_layout *layout);
