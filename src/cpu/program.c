// Compiles plans, and shares their tiles among threads.
#include "cpu/program.h"

#include "base/error.h"
#include "base/float_mode.h"
#include "base/machine.h"
#include "base/parallel.h"
#include "cpu/halves.h"
#include "cpu/recall.h"
#include "cpu/tiers.h"
#include "cpu/tile.h"
#include "cpu/tuning.h"

#include <inttypes.h>
#include <stdatomic.h>

tv_status tvi_host_target(tvi_target *target)
{
    target->cache = tvi_cache_size();
    target->kernels = tvi_current_tier();
    return target->kernels ? TV_OK : tvi_failed();
}

void tvi_program_init(tvi_program *program, const tvi_plan *plan, const tvi_target *target)
{
    program->target = *target;
    program->way = TVI_BY_HALVES;
    if (tvi_is_half_byte(plan->dst_type) || tvi_is_half_byte(plan->src_type))
        return;
    tvi_pipeline_init(&program->pipeline, plan, target->kernels);
    bool tiny = tvi_nest_count(&plan->nest) <= TVI_TINY_COUNT && program->pipeline.feeds == 0;
    program->way = tiny ? TVI_TINY : TVI_TILED;
    if (!tiny)
        tvi_schedule_recall(&program->schedule, &plan->nest, &program->pipeline, target->cache);
}

static tv_status overflowed(void)
{
    return TVI_FAIL(TV_ERR_OVERFLOW, "a value does not fit its new type");
}

/// Reads everything before it writes anything, so the two sides may overlap.
static tv_status run_tiny(const tvi_pipeline *pipeline, const tvi_nest *nest, uint8_t *dst,
                          const uint8_t *src, tvi_misfit *misfit)
{
    int64_t dst_at[TVI_TINY_COUNT], src_at[TVI_TINY_COUNT], count = 1;
    dst_at[0] = nest->dst_offset / 8;
    src_at[0] = nest->src_offset / 8;
    for (const tvi_axis *axis = nest->axes; axis < nest->axes + nest->rank; axis++) {
        int64_t dst_stride = axis->dst / 8, src_stride = axis->src / 8;
        for (int64_t i = count; i < count * axis->size; i++) {
            dst_at[i] = dst_at[i - count] + dst_stride;
            src_at[i] = src_at[i - count] + src_stride;
        }
        count *= axis->size;
    }

    uint8_t gathered[TVI_TINY_COUNT * 16], converted[TVI_TINY_COUNT * 16];
    pipeline->kernels->move(gathered, NULL, src, src_at, count, pipeline->src_size);
    if (pipeline->count > 0) {
        uint32_t host_mode = tvi_enter_float_mode();
        bool fits = tvi_pipeline_run(pipeline, converted, gathered, count, false,
                                     &(tvi_flow){.misfit = misfit});
        tvi_leave_float_mode(host_mode);
        if (!fits)
            return overflowed();
    }
    pipeline->kernels->move(dst, dst_at, pipeline->count > 0 ? converted : gathered, NULL, count,
                            pipeline->dst_size);
    return TV_OK;
}

/// The tiles that one worker starts with. When it has done them, it helps with the others'.
typedef struct share {
    alignas(TVI_CACHE_LINE) _Atomic int64_t next;
    int64_t end;
    tvi_scratch *scratch;
} share;

typedef struct job {
    const tvi_program *program;
    uint8_t *dst;
    const uint8_t *src;
    const tvi_control *control;
    int workers;
    int64_t chunk; ///< tiles taken at a time
    atomic_bool failed;
    tvi_misfit *misfit;
    share shares[TV_MAX_THREADS];
} job;

static void work(void *argument, size_t index)
{
    job *j = argument;
    tvi_worker worker = {.schedule = &j->program->schedule,
                         .pipeline = &j->program->pipeline,
                         .dst = j->dst,
                         .src = j->src,
                         .scratch = j->shares[index].scratch};
    uint32_t host_mode = tvi_enter_float_mode();
    tvi_worker_begin(&worker);
    for (int i = 0; i < j->workers; i++) {
        share *tiles = &j->shares[(index + (size_t)i) % (size_t)j->workers];
        for (int64_t first;
             !j->failed && (first = atomic_fetch_add(&tiles->next, j->chunk)) < tiles->end;)
            if (!tvi_worker_run(&worker, first, tvi_min(first + j->chunk, tiles->end)) &&
                !atomic_exchange(&j->failed, true))
                *j->misfit = worker.misfit;
    }
    tvi_worker_end(&worker);
    tvi_leave_float_mode(host_mode);
}

/// As bytes to move.
static int64_t effort_of(const tvi_schedule *s)
{
    if (s->mover == TVI_TRANSPOSE || s->mover == TVI_GATHER)
        return s->bytes * TVI_COMPUTING_COST;
    bool plain = s->mover != TVI_SHUFFLE && s->dst_width == s->src_width;
    return plain ? s->bytes : s->bytes * TVI_COMPUTING_COST / 2;
}

static int most_workers(const tvi_schedule *s)
{
    return (int)tvi_min(tvi_most_workers(effort_of(s)), s->tiles);
}

static void give_back_scratch(job *j)
{
    for (int i = 0; i < j->workers; i++)
        if (j->shares[i].scratch)
            tvi_scratch_give_back(j->shares[i].scratch, j->control, i);
}

static tv_status take_scratch(job *j, const tvi_program *program, const tvi_control *control)
{
    bool needed = tvi_needs_scratch(&program->schedule, &program->pipeline);
    j->control = control;
    for (int i = 0; i < j->workers; i++) {
        j->shares[i].scratch = needed ? tvi_scratch_take(control, i) : NULL;
        if (needed && !j->shares[i].scratch) {
            j->workers = i;
            give_back_scratch(j);
            return tvi_failed();
        }
    }
    return TV_OK;
}

tv_status tvi_program_reserve(const tvi_program *program)
{
    static const tvi_control FRESH;
    if (program->way != TVI_TILED)
        return TV_OK;
    job j;
    j.workers = most_workers(&program->schedule);
    TV_TRY(take_scratch(&j, program, &FRESH));
    give_back_scratch(&j);
    tvi_start_workers(j.workers);
    return TV_OK;
}

/// Runs the tiles in rounds, between which the calling thread can ask about cancellation.
static tv_status run_rounds(job *j, tvi_control *control)
{
    const tvi_schedule *schedule = &j->program->schedule;
    int64_t tile_bytes = tvi_max(schedule->bytes / schedule->tiles, 1);
    int64_t interval = j->workers * TVI_ROUND_BYTES;
    int64_t round = control->cancelled ? tvi_ceil_div(interval, tile_bytes) : schedule->tiles;
    for (int64_t first = 0; first < schedule->tiles; first += round) {
        int64_t tiles = tvi_min(round, schedule->tiles - first);
        TV_TRY(tvi_count_work(control, tiles * tile_bytes));
        int64_t each = tvi_ceil_div(tiles, j->workers);
        for (int i = 0; i < j->workers; i++) {
            atomic_init(&j->shares[i].next, first + i * each);
            j->shares[i].end = first + tvi_min((i + 1) * each, tiles);
        }
        j->chunk = j->workers == 1 ? tiles : tvi_ceil_div(TVI_CHUNK_BYTES, tile_bytes);
        tvi_run_workers(j->workers, work, j);
        if (j->failed)
            return overflowed();
    }
    return TV_OK;
}

tv_status tvi_program_run(const tvi_program *program, const tvi_plan *plan, uint8_t *dst,
                          const uint8_t *src, tvi_control *control)
{
    if (program->way == TVI_TINY)
        return run_tiny(&program->pipeline, &plan->nest, dst, src, &control->misfit);
    if (program->way == TVI_BY_HALVES)
        return tvi_run_halves(plan, &program->target, dst, src, control);
    job j;
    j.program = program;
    j.dst = dst;
    j.src = src;
    j.misfit = &control->misfit;
    atomic_init(&j.failed, false);
    j.workers = (int)tvi_min(tvi_workers_for(effort_of(&program->schedule), control),
                             program->schedule.tiles);
    TV_TRY(take_scratch(&j, program, control));
    tv_status status = run_rounds(&j, control);
    give_back_scratch(&j);
    return status;
}

tv_status tvi_run_once(const tvi_plan *plan, const tvi_target *target, uint8_t *dst,
                       const uint8_t *src, tvi_control *control)
{
    tvi_program program;
    tvi_program_init(&program, plan, target);
    return tvi_program_run(&program, plan, dst, src, control);
}

void tvi_program_describe(const tvi_program *program, const tvi_plan *plan, tvi_text *text)
{
    static const char *const OPS[] = {"", "affine ", "dequantized ", "quantized "};
    tvi_text_add(text, "%s", tvi_types[plan->src_type].name);
    for (const tvi_step *step = plan->steps; step < plan->steps + plan->step_count; step++)
        tvi_text_add(text, " -> %s%s", OPS[step->op], tv_dtype_name(step->to));
    int64_t unit = program->way == TVI_BY_HALVES ? 1 : 8;
    tvi_text_add(text, "; loops (size: dst stride, src stride%s)", unit == 1 ? ", in bits" : "");
    for (int i = plan->nest.rank - 1; i >= 0; i--) {
        const tvi_axis *axis = &plan->nest.axes[i];
        tvi_text_add(text, " (%" PRId64 ": %" PRId64 ", %" PRId64 ")", axis->size, axis->dst / unit,
                     axis->src / unit);
    }
    tvi_text_add(text, "; ");
    if (program->way == TVI_BY_HALVES) {
        tvi_text_add(text, "unpacked, block by block; %s", program->target.kernels->name);
        return;
    }
    if (program->way == TVI_TINY)
        tvi_text_add(text, "element by element");
    else
        tvi_schedule_describe(&program->schedule, text);
    int workers = program->way == TVI_TINY ? 1 : most_workers(&program->schedule);
    tvi_text_add(text, "; %s on %s%d thread%s", program->target.kernels->name,
                 workers == 1 ? "" : "up to ", workers, workers == 1 ? "" : "s");
}
