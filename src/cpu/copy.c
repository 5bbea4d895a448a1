// Overlapping sides go through a temporary: block by block where some order is safe, and otherwise
// all at once.
#include "cpu/copy.h"

#include "base/error.h"
#include "cpu/tuning.h"
#include "plan/overlap.h"

tv_status tvi_check_destination(const tvi_plan *plan)
{
    tvi_answer overlaps = tvi_overlaps_itself(plan);
    if (overlaps == TVI_NO)
        return TV_OK;
    return TVI_FAIL(TV_ERR_ARGUMENT,
                    "the destination %s itself: its strides %s two elements the same bytes",
                    overlaps == TVI_YES ? "overlaps" : "may overlap",
                    overlaps == TVI_YES ? "give" : "are too tangled to rule out giving");
}

typedef struct detour {
    const tvi_plan *plan;
    tvi_target target;
    uint8_t *dst;
    const uint8_t *src;
    uint8_t *temporary;
    int64_t capacity; ///< elements
    bool descending;
    bool only_check;
    tvi_control *control;
} detour;

/// Converts a block into the temporary, and then moves it on.
static tv_status pass_through(const detour *d, const tvi_nest *block)
{
    tvi_plan in = *d->plan, out;
    tvi_plan_divide(&in, block, in.dst_type, false, &out);
    TV_TRY(tvi_run_once(&in, &d->target, d->temporary, d->src, d->control));
    return d->only_check ? TV_OK : tvi_run_once(&out, &d->target, d->dst, d->temporary, d->control);
}

/// Cuts the outermost axis into blocks that fit the temporary.
static tv_status walk_blocks(const detour *d, const tvi_nest *nest)
{
    int64_t count = tvi_nest_count(nest);
    if (count <= d->capacity)
        return pass_through(d, nest);

    const tvi_axis outer = nest->axes[nest->rank - 1];
    int64_t slices = tvi_max(d->capacity / (count / outer.size), 1);
    for (int64_t done = 0; done < outer.size; done += slices) {
        int64_t size = tvi_min(slices, outer.size - done);
        int64_t first = d->descending ? outer.size - done - size : done;
        tvi_nest block = *nest;
        tvi_nest_narrow(&block, nest->rank - 1, first, size);
        block.rank -= size == 1;
        TV_TRY(walk_blocks(d, &block));
    }
    return TV_OK;
}

static bool can_fail(const tvi_plan *plan)
{
    for (int i = 0; i < plan->step_count; i++)
        if (tvi_step_can_fail(&plan->steps[i]))
            return true;
    return false;
}

static bool changes_nothing(const tvi_plan *plan, int64_t distance)
{
    const tvi_nest *nest = &plan->nest;
    for (int i = 0; i < nest->rank; i++)
        if (nest->axes[i].dst != nest->axes[i].src)
            return false;
    return !tvi_plan_converts(plan) && nest->dst_offset == nest->src_offset + 8 * distance;
}

static tv_status run_overlapping(detour *d, int64_t distance)
{
    const tvi_plan *plan = d->plan;
    if (changes_nothing(plan, distance))
        return TV_OK;
    int64_t count = tvi_nest_count(&plan->nest), size = tvi_bytes_of(plan->dst_type);
    tvi_order order = tvi_safe_order(plan, distance);
    d->descending = order == TVI_DESCENDING;
    d->capacity = order == TVI_NO_SAFE_ORDER ? count : tvi_min(count, TVI_OVERLAP_BLOCK / size);
    TV_TRY(tvi_host_target(&d->target));
    d->temporary = tvi_buffer_new((size_t)(d->capacity * size), TVI_CACHE_LINE, false);
    if (!d->temporary)
        return tvi_failed();

    d->only_check = d->capacity < count && can_fail(plan);
    tv_status status = d->only_check ? walk_blocks(d, &plan->nest) : TV_OK;
    d->only_check = false;
    if (status == TV_OK)
        status = walk_blocks(d, &plan->nest);
    tvi_buffer_free(d->temporary);
    return status;
}

tv_status tvi_cpu_run(const tvi_program *program, const tvi_plan *plan, uint8_t *dst,
                      const uint8_t *src, tvi_control *control)
{
    if (program->way != TVI_TINY) {
        tvi_layout to, from;
        tvi_plan_dst(plan, &to);
        tvi_plan_src(plan, &from);
        int64_t distance = (int64_t)((uintptr_t)src - (uintptr_t)dst);
        if (tvi_may_overlap(&to, &from, distance, false))
            return run_overlapping(
                &(detour){.plan = plan, .dst = dst, .src = src, .control = control}, distance);
    }
    return tvi_program_run(program, plan, dst, src, control);
}

tv_status tvi_cpu_run_plan(const tvi_plan *plan, uint8_t *dst, const uint8_t *src,
                           tvi_control *control)
{
    tvi_target target;
    tvi_program program;
    TV_TRY(tvi_count_work(control, TVI_CALL_BYTES));
    TV_TRY(tvi_check_destination(plan));
    TV_TRY(tvi_host_target(&target));
    if (control->beyond_cache)
        target.cache = 0;
    tvi_program_init(&program, plan, &target);
    return tvi_cpu_run(&program, plan, dst, src, control);
}

tv_status tvi_cpu_copy(uint8_t *dst, const tvi_layout *to, const uint8_t *src,
                       const tvi_layout *from)
{
    tvi_plan plan;
    tvi_chain chain = {.next = NULL};
    TV_TRY(tvi_step_init(&chain.step, tvi_value_type(from->dtype), tvi_value_type(to->dtype),
                         TV_ROUND_DEFAULT, TV_OVERFLOW_DEFAULT));
    if (tvi_layout_count(to) == 0)
        return TV_OK;
    tvi_plan_init(&plan, to, from, &chain, NULL);
    return tvi_cpu_run_plan(&plan, dst, src, &(tvi_control){});
}
