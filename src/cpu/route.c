// Finds the kernels for each conversion. Most take one; the rest pass through a 64-bit type, by a
// route that rounds only once.
#include "cpu/pipeline.h"

#include "base/float_mode.h"
#include "common/arith.h"

#include <float.h>
#include <string.h>

/// The lane kernels' ways in and out, for each real type that has one.
static const struct {
    tvi_load load;
    tvi_store store;
} LANES[TV_DTYPE_END] = {
    [TV_BOOL] = {TVI_LOAD_BOOL, TVI_STORE_BOOL},
    [TV_I4] = {TVI_LOAD_I4, TVI_STORE_INT8},
    [TV_U4] = {TVI_LOAD_U4, TVI_STORE_INT8},
    [TV_F4_E2M1FN] = {TVI_LOAD_F8, TVI_STORE_F8},
    [TV_I8] = {TVI_LOAD_I8, TVI_STORE_INT8},
    [TV_U8] = {TVI_LOAD_U8, TVI_STORE_INT8},
    [TV_I16] = {TVI_LOAD_I16, TVI_STORE_INT16},
    [TV_U16] = {TVI_LOAD_U16, TVI_STORE_INT16},
    [TV_I32] = {TVI_LOAD_I32, TVI_STORE_INT32},
    [TV_U32] = {TVI_LOAD_I32, TVI_STORE_INT32},
    [TV_I64] = {TVI_LOAD_I64_SATURATE, TVI_STORE_INT64},
    [TV_U64] = {TVI_LOAD_I64_SATURATE, TVI_STORE_INT64},
    [TV_F16] = {TVI_LOAD_F16, TVI_STORE_F16},
    [TV_BF16] = {TVI_LOAD_BF16, TVI_STORE_BF16},
    [TV_F32] = {TVI_LOAD_F32, TVI_STORE_F32},
    [TV_F64] = {TVI_LOAD_F64_TO_ODD, TVI_STORE_F64},
    [TV_F8_E4M3FN] = {TVI_LOAD_F8, TVI_STORE_F8},
    [TV_F8_E4M3FNUZ] = {TVI_LOAD_F8, TVI_STORE_F8},
    [TV_F8_E5M2] = {TVI_LOAD_F8, TVI_STORE_F8},
    [TV_F8_E5M2FNUZ] = {TVI_LOAD_F8, TVI_STORE_F8},
    [TV_F8_E8M0FNU] = {TVI_LOAD_E8M0, TVI_STORE_E8M0},
};

/// Each stage that is added starts as a copy of `next`.
typedef struct router {
    tvi_pipeline *pipeline;
    tvi_stage next;
} router;

static tvi_stage *add(router *r, tvi_convert_kernel *kernel)
{
    tvi_stage *stage = &r->pipeline->stages[r->pipeline->count++];
    *stage = r->next;
    stage->kernel = kernel;
    stage->load = TVI_LOADS;
    return stage;
}

static tvi_stage *add_lanes(router *r, tvi_load load, tvi_store store)
{
    tvi_stage *stage = add(r, r->pipeline->kernels->convert[load][store]);
    stage->load = load;
    stage->store = store;
    return stage;
}

static tvi_stage *add_map(router *r, tvi_map map)
{
    return add(r, r->pipeline->kernels->map[map]);
}

/// The nearest float32 that is not beyond `bound`, as seen from `inside`.
static float f32_within(double bound, double inside)
{
    if (bound > FLT_MAX || bound < -FLT_MAX)
        return bound > 0 ? FLT_MAX : -FLT_MAX;
    float nearest = (float)bound;
    if (bound < inside ? nearest >= bound : nearest <= bound)
        return nearest;
    uint32_t bits;
    memcpy(&bits, &nearest, sizeof bits);
    bits += (bound < inside) == (bound > 0) ? 1 : UINT32_MAX;
    memcpy(&nearest, &bits, sizeof nearest);
    return nearest;
}

static void set_bounds(tvi_convert_args *args, const tvi_domain *domain)
{
    args->low_i64 = domain->integer_low;
    args->high_u64 = domain->integer_high;
    args->low_i32 = (int32_t)tvi_max(domain->integer_low, INT32_MIN);
    args->high_i32 = domain->integer_high > INT32_MAX ? INT32_MAX : (int32_t)domain->integer_high;
    args->low_f64 = domain->low;
    args->high_f64 = domain->high;
    args->low_f32 = f32_within(domain->low, domain->high);
    args->high_f32 = f32_within(domain->high, domain->low);
    args->nan_fits = domain->has_nan;
    args->infinity_fits = domain->has_infinity;
}

static void add_check(router *r, const tvi_step *step, tv_dtype from)
{
    tvi_stage *stage = from == TV_I64   ? add_map(r, TVI_CHECK_I64)
                       : from == TV_U64 ? add_map(r, TVI_CHECK_U64)
                       : from == TV_F64 ? add_map(r, TVI_CHECK_F64)
                                        : add_lanes(r, LANES[from].load, TVI_STORE_CHECK);
    stage->checked = stage->numbers == 2 ? step->from : from;
    tvi_domain domain = tvi_step_domain(step);
    set_bounds(&stage->args, &domain);
}

static void route_to_integer(router *r, tv_dtype from, tv_dtype to)
{
    // Kernels round, then clamp to the values that truncate into range.
    tvi_domain domain =
        tvi_step_domain(&(tvi_step){.from = from, .to = to, .rounding = TV_ROUND_TOWARD_ZERO});
    set_bounds(&r->next.args, &domain);
    bool saturate = r->next.args.saturate;
    bool beyond_lanes = domain.integer_high > INT32_MAX;

    if (tvi_types[from].kind == TV_KIND_FLOAT && (beyond_lanes || (from == TV_F64 && !saturate))) {
        if (from != TV_F64)
            add_lanes(r, LANES[from].load, TVI_STORE_F64);
        add_map(r, TVI_F64_TO_INT64);
    } else if ((from == TV_U32 || from == TV_U64) && saturate && !beyond_lanes) {
        add_lanes(r, from == TV_U32 ? TVI_LOAD_U32_SATURATE : TVI_LOAD_U64_SATURATE,
                  LANES[to].store);
        return;
    } else if (from == TV_U64 || (from == TV_I64 && (beyond_lanes || !saturate))) {
        if (saturate)
            add_map(r, from == TV_U64 ? TVI_CLAMP_U64 : TVI_CLAMP_I64);
    } else {
        add_lanes(r, from == TV_F64 ? TVI_LOAD_F64_AS_INT : LANES[from].load, LANES[to].store);
        return;
    }
    if (tvi_types[to].bits < 64)
        add_lanes(r, TVI_LOAD_I64_WRAP, LANES[to].store)->args.saturate = false;
}

static tvi_load load_for_float(tv_dtype from, tv_dtype to)
{
    bool rounds_again = tvi_types[to].bits < 32;
    switch (from) {
    case TV_I32: return rounds_again ? TVI_LOAD_I32_TO_ODD : TVI_LOAD_I32;
    case TV_U32: return rounds_again ? TVI_LOAD_U32_TO_ODD : TVI_LOAD_U32_AS_F32;
    case TV_I64: return rounds_again ? TVI_LOAD_I64_TO_ODD : TVI_LOAD_I64_AS_F32;
    case TV_F64: return rounds_again ? TVI_LOAD_F64_TO_ODD : TVI_LOAD_F64;
    default: return LANES[from].load;
    }
}

static void route_to_float(router *r, tv_dtype from, tv_dtype to)
{
    if (r->next.args.saturate) {
        double largest = tvi_value_of_code(to, tvi_types[to].largest_code);
        set_bounds(&r->next.args, &(tvi_domain){.low = -largest, .high = largest});
    }
    bool clamp_f64 = to == TV_F64 && r->next.args.saturate && tvi_types[from].kind == TV_KIND_FLOAT;

    if (from == TV_U64 || (from == TV_I64 && to == TV_F64)) {
        add_map(r, from == TV_I64 ? TVI_I64_TO_F64 : TVI_U64_TO_F64)->args.to_odd = to != TV_F64;
        from = TV_F64;
    }
    if (from != to)
        add_lanes(r, load_for_float(from, to), LANES[to].store);
    if (clamp_f64)
        add_map(r, TVI_CLAMP_F64);
}

static void route_real(router *r, const tvi_step *step, tv_dtype from, tv_dtype to)
{
    if (from == TV_U32 && to != TV_BOOL && (tvi_types[to].bits == 64 || tvi_step_can_fail(step))) {
        add_lanes(r, TVI_LOAD_I32, TVI_STORE_ZERO_EXTENDED);
        from = to == TV_U64 ? TV_U64 : TV_I64;
    }
    if (from == to)
        return;
    if (tvi_step_can_fail(step))
        add_check(r, step, from);

    if (to == TV_BOOL)
        add_lanes(r, LANES[from].load, TVI_STORE_BOOL);
    else if (tvi_is_integer(to))
        route_to_integer(r, from, to);
    else
        route_to_float(r, from, to);
}

static int numbers_in(tv_dtype dtype)
{
    return tvi_types[dtype].kind == TV_KIND_COMPLEX ? 2 : 1;
}

static void route_cast(tvi_pipeline *pipeline, const tvi_step *step)
{
    tv_dtype from = tvi_types[step->from].part, to = tvi_types[step->to].part;
    // After a check only infinity can be out of range, and a float type then keeps it.
    bool saturate = step->overflow == TV_OVERFLOW_SATURATE ||
                    (step->overflow == TV_OVERFLOW_ERROR && tvi_is_integer(to));
    router r = {pipeline,
                {.numbers = numbers_in(step->from),
                 .target = step->to,
                 .args = {.from = &tvi_types[from],
                          .to = &tvi_types[to],
                          .rounding = step->rounding,
                          .saturate = saturate}}};
    route_real(&r, step, from, to);

    if (numbers_in(step->from) > numbers_in(step->to))
        add_lanes(&r, TVI_LOAD_U16, TVI_STORE_BOOL)->numbers = 1; // either half is nonzero
    else if (numbers_in(step->from) < numbers_in(step->to) && to == TV_F32)
        add_lanes(&r, TVI_LOAD_I32, TVI_STORE_ZERO_EXTENDED);
    else if (numbers_in(step->from) < numbers_in(step->to))
        add(&r, pipeline->kernels->zero_extend_64);
}

static void add_arithmetic(tvi_pipeline *pipeline, const tvi_plan *plan, const tvi_step *step)
{
    const tvi_kernels *kernels = pipeline->kernels;
    router r = {pipeline,
                {.numbers = 1,
                 .op = step->op,
                 .args = {.from = &tvi_types[TV_F32],
                          .to = &tvi_types[step->to],
                          .rounding = step->rounding,
                          .keep_nan = step->overflow == TV_OVERFLOW_ERROR}}};
    tvi_stage *stage = add_lanes(&r, TVI_LOAD_F32, TVI_STORE_F32);
    stage->scale = kernels->scale[step->op][TVI_LOAD_F32][TVI_STORE_F32];
    if (step->to == TV_F64) {
        stage->scale = kernels->affine_f64;
        stage->load = TVI_LOADS;
    }
    stage->feed = tvi_plan_varies(plan, step) ? pipeline->feeds++ : -1;
    if (stage->feed >= 0)
        pipeline->fed[stage->feed] = *step;
    else
        tvi_factors_at(step, tvi_step_place(step, plan->nest.index_offset), &stage->factors);
}

static void route_step(tvi_pipeline *pipeline, const tvi_plan *plan, const tvi_step *step)
{
    if (step->op == TVI_CAST) {
        route_cast(pipeline, step);
        return;
    }
    tv_dtype work = step->to == TV_F64 ? TV_F64 : TV_F32;
    route_cast(pipeline, &(tvi_step){.from = step->from, .to = work, .overflow = TV_OVERFLOW_WRAP});
    add_arithmetic(pipeline, plan, step);
    route_cast(pipeline, &(tvi_step){.from = work,
                                     .to = step->to,
                                     .rounding = step->rounding,
                                     .overflow = step->overflow});
}

/// Fused kernels store by the default rules: codes saturate, and floats do not.
static bool can_fuse(const tvi_stage *first, const tvi_stage *second)
{
    if (first->load == TVI_LOADS || second->load != TVI_LOAD_F32 ||
        !first->scale == !second->scale || first->store != TVI_STORE_F32 ||
        first->numbers != second->numbers)
        return false;
    if (second->scale)
        return !first->args.saturate;
    if (first->op != TVI_QUANTIZE)
        return !second->args.saturate;
    return second->args.saturate && first->args.rounding == TV_ROUND_NEAREST_EVEN;
}

/// Joins arithmetic with the conversions before and after it, where there is a kernel for that.
static void fuse(tvi_pipeline *pipeline)
{
    tvi_stage *last = pipeline->stages;
    for (const tvi_stage *next = last + 1; next < pipeline->stages + pipeline->count; next++) {
        const tvi_stage *arithmetic = next->scale ? next : last;
        tvi_scale_kernel *fused =
            can_fuse(last, next) ? pipeline->kernels->scale[arithmetic->op][last->load][next->store]
                                 : NULL;
        if (fused) {
            tvi_stage joined = *arithmetic;
            joined.scale = fused;
            joined.load = last->load;
            joined.store = next->store;
            joined.args = next->args;
            joined.args.from = last->args.from;
            *last = joined;
        } else if (++last != next) {
            *last = *next;
        }
    }
    pipeline->count = (int)tvi_min(pipeline->count, last + 1 - pipeline->stages);
}

static void route_swap(tvi_pipeline *pipeline, tv_dtype dtype)
{
    int bits = tvi_types[tvi_types[dtype].part].bits;
    router r = {pipeline, {.numbers = numbers_in(dtype)}};
    if (bits > 8)
        add_map(&r, bits == 16 ? TVI_SWAP_16 : bits == 32 ? TVI_SWAP_32 : TVI_SWAP_64);
}

static bool is_worth_a_list(const tvi_pipeline *pipeline)
{
    const tvi_stage *stages = pipeline->stages;
    for (int i = 0; i < pipeline->count; i++)
        if (stages[i].checked)
            return false;
    bool only_widens = pipeline->count == 1 && !stages->scale && stages->store == TVI_STORE_INT16;
    return pipeline->kernels->translate && pipeline->src_size == 1 && pipeline->dst_size <= 2 &&
           pipeline->count > 0 && !only_widens;
}

// Not inlined, so that its arithmetic stays between the changes of float mode.
__attribute__((noinline)) static void route(tvi_pipeline *pipeline, const tvi_plan *plan)
{
    if (plan->src_swapped)
        route_swap(pipeline, plan->src_type);
    for (int i = 0; i < plan->step_count; i++)
        route_step(pipeline, plan, &plan->steps[i]);
    if (plan->dst_swapped)
        route_swap(pipeline, plan->dst_type);
    fuse(pipeline);
    pipeline->translates = is_worth_a_list(pipeline);
}

void tvi_pipeline_init(tvi_pipeline *pipeline, const tvi_plan *plan, const tvi_kernels *kernels)
{
    pipeline->kernels = kernels;
    pipeline->dst_size = tvi_bytes_of(plan->dst_type);
    pipeline->src_size = tvi_bytes_of(plan->src_type);
    pipeline->count = pipeline->feeds = 0;
    pipeline->translates = false;
    if (tvi_plan_converts(plan)) {
        uint32_t host_mode = tvi_enter_float_mode();
        route(pipeline, plan);
        tvi_leave_float_mode(host_mode);
    }
}
