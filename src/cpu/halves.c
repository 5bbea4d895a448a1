// Cuts a plan into blocks, and moves half-bytes between them and scratch.
#include "cpu/halves.h"

#include "base/error.h"
#include "cpu/scratch.h"
#include "cpu/tuning.h"

// A byte that is only half inside a line may be in use by another thread.

static uint8_t get_half(const uint8_t *buffer, int64_t bit)
{
    return __atomic_load_n(buffer + bit / 8, __ATOMIC_RELAXED) >> bit % 8 & 15;
}

static void put_half(uint8_t *buffer, int64_t bit, uint8_t code)
{
    uint8_t change = (uint8_t)(((get_half(buffer, bit) ^ code) & 15) << bit % 8);
    if (change)
        __atomic_fetch_xor(buffer + bit / 8, change, __ATOMIC_RELAXED);
}

typedef struct mover {
    const tvi_kernels *kernels;
    const tvi_nest *nest;
    bool packs; ///< the destination has the halves; otherwise the source has
    uint8_t *dst;
    const uint8_t *src;
} mover;

static void move_singly(const mover *m, const tvi_axis *line, int64_t dst, int64_t src,
                        int64_t first, int64_t end)
{
    for (int64_t i = first; i < end; i++) {
        if (m->packs)
            put_half(m->dst, dst + i * line->dst, m->src[(src + i * line->src) / 8]);
        else
            m->dst[(dst + i * line->dst) / 8] = get_half(m->src, src + i * line->src);
    }
}

static void move_line(const mover *m, const tvi_axis *line, int64_t dst, int64_t src)
{
    int64_t head = 0, pairs = 0;
    if ((m->packs ? line->dst : line->src) == 4) {
        head = (m->packs ? dst : src) % 8 / 4;
        pairs = (line->size - head) / 2;
        (m->packs ? m->kernels->pack : m->kernels->unpack)(
            m->dst + (dst + head * line->dst) / 8, m->src + (src + head * line->src) / 8, pairs);
    }
    move_singly(m, line, dst, src, 0, head);
    move_singly(m, line, dst, src, head + 2 * pairs, line->size);
}

static void move_axis(const mover *m, int axis, int64_t dst, int64_t src)
{
    const tvi_axis *axes = m->nest->axes;
    if (axis <= 0)
        move_line(m, axis == 0 ? axes : &(tvi_axis){.size = 1}, dst, src);
    for (int64_t i = 0; axis > 0 && i < axes[axis].size; i++)
        move_axis(m, axis - 1, dst + i * axes[axis].dst, src + i * axes[axis].src);
}

/// The side that has no halves is packed scratch.
static void move(const tvi_kernels *kernels, const tvi_plan *plan, uint8_t *dst, const uint8_t *src)
{
    mover m = {kernels, &plan->nest, tvi_is_half_byte(plan->dst_type), dst, src};
    move_axis(&m, plan->nest.rank - 1, plan->nest.dst_offset, plan->nest.src_offset);
}

typedef struct job {
    const tvi_plan *plan;
    tvi_target target;
    uint8_t *dst;
    const uint8_t *src;
    int64_t block[TV_MAX_RANK]; ///< sizes
} job;

/// The axis that is finest on one side, among those of which the block has only a part; or -1.
static int finest_open_axis(const job *j, bool in_source)
{
    const tvi_axis *axes = j->plan->nest.axes;
    int best = -1;
    for (int i = 0; i < j->plan->nest.rank; i++)
        if (j->block[i] < axes[i].size && !(in_source && axes[i].src == 0) &&
            (best < 0 || (in_source && tvi_abs(axes[i].src) < tvi_abs(axes[best].src))))
            best = i;
    return best;
}

/// The two sides take turns to lengthen their lines. Returns the number of blocks.
static int64_t choose_block(job *j)
{
    const tvi_nest *nest = &j->plan->nest;
    for (int i = 0; i < nest->rank; i++)
        j->block[i] = 1;
    for (int64_t count = 1, turn = 0;
         2 * count <= TVI_HALVES_BLOCK && finest_open_axis(j, false) >= 0; turn++) {
        int axis = finest_open_axis(j, turn % 2);
        if (axis < 0)
            continue;
        count /= j->block[axis];
        j->block[axis] = tvi_min(2 * j->block[axis], nest->axes[axis].size);
        count *= j->block[axis];
    }
    int64_t blocks = 1;
    for (int i = 0; i < nest->rank; i++)
        blocks *= tvi_ceil_div(nest->axes[i].size, j->block[i]);
    return blocks;
}

static tv_status copy_block(const job *j, int64_t number, tvi_scratch *scratch,
                            tvi_control *control)
{
    tvi_plan plan = *j->plan, half;
    for (int i = 0; i < plan.nest.rank; i++) {
        int64_t size = plan.nest.axes[i].size, blocks = tvi_ceil_div(size, j->block[i]);
        int64_t first = number % blocks * j->block[i];
        tvi_nest_narrow(&plan.nest, i, first, tvi_min(j->block[i], size - first));
        number /= blocks;
    }
    tvi_nest_normalize(&plan.nest);
    TV_TRY(tvi_count_work(control, 2 * tvi_nest_count(&plan.nest)));

    const uint8_t *src = j->src;
    if (tvi_is_half_byte(plan.src_type)) {
        tvi_plan_divide(&plan, &plan.nest, tvi_unpacked(plan.src_type), true, &half);
        move(j->target.kernels, &half, scratch->stage, src);
        src = scratch->stage;
    }
    if (!tvi_is_half_byte(plan.dst_type))
        return tvi_run_once(&plan, &j->target, j->dst, src, control);

    uint8_t *unpacked = scratch->stage + TVI_HALVES_BLOCK;
    tvi_plan_divide(&plan, &plan.nest, tvi_unpacked(plan.dst_type), false, &half);
    TV_TRY(
        tvi_run_once(&plan, &(tvi_target){j->target.kernels, INT64_MAX}, unpacked, src, control));
    move(j->target.kernels, &half, j->dst, unpacked);
    return TV_OK;
}

static tv_status copy_blocks(void *context, int64_t first, int64_t end, tvi_control *control)
{
    tvi_scratch *scratch = tvi_scratch_enter(control);
    if (!scratch)
        return tvi_failed();
    tv_status status = TV_OK;
    for (; status == TV_OK && first < end; first++)
        status = copy_block(context, first, scratch, control);
    tvi_scratch_leave(scratch, control);
    return status;
}

/// Turns a plan that only moves whole pairs into one of bytes.
static bool move_as_bytes(tvi_plan *plan)
{
    tvi_nest *nest = &plan->nest;
    tvi_axis *line = nest->axes;
    int64_t all = nest->dst_offset | nest->src_offset;
    for (int i = 1; i < nest->rank; i++)
        all |= nest->axes[i].dst | nest->axes[i].src;
    if (tvi_plan_converts(plan) || plan->dst_type != plan->src_type || nest->rank == 0 ||
        line->dst != 4 || line->src != 4 || line->size % 2 != 0 || all % 8 != 0)
        return false;
    *line = (tvi_axis){line->size / 2, 8, 8, 0};
    plan->dst_type = plan->src_type = TV_U8;
    tvi_nest_normalize(nest);
    return true;
}

tv_status tvi_run_halves(const tvi_plan *plan, const tvi_target *target, uint8_t *dst,
                         const uint8_t *src, tvi_control *control)
{
    tvi_plan whole = *plan;
    if (move_as_bytes(&whole))
        return tvi_run_once(&whole, target, dst, src, control);

    job j = {.plan = plan, .target = *target, .dst = dst, .src = src};
    int64_t count = tvi_nest_count(&plan->nest), blocks = choose_block(&j);
    int64_t bytes = count * (tvi_bytes_of(plan->dst_type) + tvi_bytes_of(plan->src_type));
    if (tvi_is_beyond_cache(bytes, target->cache))
        j.target.cache = 0;
    return tvi_share_out(tvi_workers_for(bytes, control), blocks, bytes, copy_blocks, &j, control);
}
