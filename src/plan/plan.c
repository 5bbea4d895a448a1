// From two layouts and a chain of steps to a plan, and back to layouts.
#include "plan/plan.h"

void tvi_plan_init(tvi_plan *plan, const tvi_layout *dst, const tvi_layout *src,
                   const tvi_chain *chain, const tvi_index *index)
{
    tvi_nest_init(&plan->nest, dst, src, index);
    plan->dst_type = dst->dtype;
    plan->src_type = src->dtype;
    plan->dst_swapped = dst->swapped;
    plan->src_swapped = src->swapped;
    plan->step_count = 0;
    for (; chain; chain = chain->next)
        if (tvi_step_changes(&chain->step))
            plan->steps[plan->step_count++] = chain->step;
}

bool tvi_chain_converts(const tvi_chain *chain)
{
    while (chain && !tvi_step_changes(&chain->step))
        chain = chain->next;
    return chain != NULL;
}

bool tvi_plan_varies(const tvi_plan *plan, const tvi_step *step)
{
    const tvi_nest *nest = &plan->nest;
    for (int i = 0; i < nest->rank; i++)
        if (tvi_step_place(step, nest->index_offset + nest->axes[i].index) !=
            tvi_step_place(step, nest->index_offset))
            return true;
    return false;
}

void tvi_plan_divide(tvi_plan *plan, const tvi_nest *nest, tv_dtype between, bool before,
                     tvi_plan *move)
{
    tvi_plan *first = before ? move : plan, *second = before ? plan : move;
    tvi_nest_divide(nest, tvi_types[between].bits, before, &first->nest, &second->nest);
    move->step_count = 0;
    move->dst_swapped = move->src_swapped = false;
    move->dst_type = move->src_type = before ? plan->src_type : plan->dst_type;
    first->dst_type = second->src_type = between;
}

static void take_side(const tvi_plan *plan, bool dst, tvi_layout *layout)
{
    const tvi_nest *nest = &plan->nest;
    layout->dtype = dst ? plan->dst_type : plan->src_type;
    layout->swapped = dst ? plan->dst_swapped : plan->src_swapped;
    layout->offset = dst ? nest->dst_offset : nest->src_offset;
    layout->shape.rank = nest->rank;
    for (int i = 0; i < nest->rank; i++) {
        const tvi_axis *axis = &nest->axes[nest->rank - 1 - i];
        layout->shape.v[i] = axis->size;
        layout->strides[i] = dst ? axis->dst : axis->src;
    }
}

void tvi_plan_dst(const tvi_plan *plan, tvi_layout *layout)
{
    take_side(plan, true, layout);
}

void tvi_plan_src(const tvi_plan *plan, tvi_layout *layout)
{
    take_side(plan, false, layout);
}
