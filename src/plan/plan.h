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
    tvi_step steps[TVI_MAX_STEPS + 1]; ///< one more, for the copy's own conversion
} tvi_plan;

/// The layouts have one shape, which is not empty. `chain` may be NULL.
void tvi_plan_init(tvi_plan *plan, const tvi_layout *dst, const tvi_layout *src,
                   const tvi_chain *chain);

/// False if the plan only moves bits.
static inline bool tvi_plan_converts(const tvi_plan *plan)
{
    return plan->step_count > 0 || plan->dst_swapped != plan->src_swapped;
}

/// One side of the plan, as a layout whose axes are the nest's.
void tvi_plan_dst(const tvi_plan *plan, tvi_layout *layout);
void tvi_plan_src(const tvi_plan *plan, tvi_layout *layout);
