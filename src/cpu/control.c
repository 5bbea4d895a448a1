// Polling for cancellation, and sharing work among threads in rounds, between which to poll.
#include "cpu/control.h"

#include "base/error.h"
#include "base/pool.h"
#include "cpu/tuning.h"

#include <stdatomic.h>
#include <tenview/runtime.h>

tv_status tvi_poll(tvi_control *control)
{
    control->unpolled = 0;
    if (control->cancelled && control->cancelled(control->context))
        return TVI_FAIL(TV_ERR_CANCELLED, "the copy was cancelled");
    return TV_OK;
}

tv_status tvi_count_work(tvi_control *control, int64_t bytes)
{
    if (control->unpolled >= TVI_ROUND_BYTES)
        TV_TRY(tvi_poll(control));
    control->unpolled += bytes;
    return TV_OK;
}

int tvi_most_workers(int64_t bytes)
{
    int64_t useful = bytes / TVI_BYTES_PER_THREAD;
    return useful <= 1 ? 1 : (int)tvi_min(useful, tv_threads());
}

int tvi_workers_for(int64_t bytes, const tvi_control *control)
{
    int most = control->alone ? 1 : tvi_most_workers(bytes);
    bool pays = most == 1 || bytes >= TVI_BYTES_WORTH_WAKING ||
                tvi_pool_is_in_demand(bytes / TVI_SLOWEST_BYTES_PER_NANOSECOND);
    return pays ? most : 1;
}

typedef struct round {
    tvi_task *task;
    void *context;
    int64_t first, end, each;
    atomic_flag failed;
    tvi_control *control;
} round;

static tv_status run_share(void *context, size_t worker)
{
    round *r = context;
    int64_t first = r->first + (int64_t)worker * r->each;
    tvi_control own = {.alone = true,
                       .worker = (int)worker,
                       .level = r->control->level,
                       .beyond_cache = r->control->beyond_cache};
    tv_status status = r->task(r->context, first, tvi_min(first + r->each, r->end), &own);
    if (status == TV_ERR_OVERFLOW && !atomic_flag_test_and_set(&r->failed))
        r->control->misfit = own.misfit;
    return status;
}

tv_status tvi_share_out(int workers, int64_t count, int64_t bytes, tvi_task *task, void *context,
                        tvi_control *control)
{
    if (workers == 1 || count == 1)
        return task(context, 0, count, control);
    round r = {task, context, .failed = ATOMIC_FLAG_INIT, .control = control};
    int64_t most = workers * tvi_ceil_div(TVI_ROUND_BYTES, tvi_max(bytes / count, 1));
    for (; r.first < count; r.first = r.end) {
        if (r.first > 0)
            TV_TRY(tvi_poll(control));
        r.end = tvi_min(r.first + most, count);
        r.each = tvi_ceil_div(r.end - r.first, workers);
        TV_TRY(tv_parallel_for((size_t)tvi_ceil_div(r.end - r.first, r.each), run_share, &r));
    }
    control->unpolled += bytes / workers;
    return TV_OK;
}
