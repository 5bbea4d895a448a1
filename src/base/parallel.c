// The thread count, the choice of executor, and the parallel-for on top of them.
#include "base/parallel.h"

#include "base/error.h"
#include "base/machine.h"
#include "base/pool.h"
#include "common/arith.h"

#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>

// Copies are bound by memory, which this many cores saturate.
enum {
    MOST_THREADS_BY_DEFAULT = 16
};

static atomic_int thread_count;
static tv_executor *host_executor;
static void *host_context;

static int default_threads(void)
{
    const char *setting = getenv("TENVIEW_THREADS");
    long asked = setting ? strtol(setting, NULL, 10) : 0;
    if (asked > 0)
        return (int)tvi_min(asked, TV_MAX_THREADS);
    return (int)tvi_min(tvi_usable_cpus(), MOST_THREADS_BY_DEFAULT);
}

tv_status tv_set_threads(int threads)
{
    if (threads < 0)
        return TVI_FAIL(TV_ERR_ARGUMENT, "the number of threads is negative: %d", threads);
    thread_count = (int)tvi_min(threads, TV_MAX_THREADS);
    return TV_OK;
}

int tv_threads(void)
{
    int threads = thread_count;
    if (threads != 0)
        return threads;
    int found = default_threads();
    return atomic_compare_exchange_strong(&thread_count, &threads, found) ? found : threads;
}

void tv_set_executor(tv_executor *executor, void *context)
{
    host_executor = executor;
    host_context = context;
}

void tvi_start_workers(int workers)
{
    if (workers > 1 && !host_executor)
        tvi_pool_start(workers);
}

void tvi_run_workers(int workers, void (*task)(void *argument, size_t worker), void *argument)
{
    if (workers <= 1)
        task(argument, 0);
    else if (host_executor)
        host_executor(host_context, (size_t)workers, task, argument);
    else
        tvi_pool_run((size_t)workers, task, argument);
}

typedef struct loop {
    tv_status (*task)(void *context, size_t index);
    void *context;
    size_t count;
    atomic_size_t next;
    atomic_bool failed;
    tvi_failure failure;
} loop;

static void run_loop(void *argument, size_t worker)
{
    (void)worker;
    loop *l = argument;
    for (size_t i; !l->failed && (i = atomic_fetch_add(&l->next, 1)) < l->count;) {
        tv_status status = l->task(l->context, i);
        if (status != TV_OK && !atomic_exchange(&l->failed, true)) {
            l->failure.status = status;
            snprintf(l->failure.message, sizeof l->failure.message, "%s", tv_last_error());
        }
    }
}

tv_status tv_parallel_for(size_t count, tv_status (*task)(void *context, size_t index),
                          void *context)
{
    TV_TRY(TVI_GIVEN(task));
    loop l = {.task = task, .context = context, .count = count};
    int threads = tv_threads();
    tvi_run_workers(count < (size_t)threads ? (int)count : threads, run_loop, &l);
    return l.failed ? tv_fail(l.failure.status, "%s", l.failure.message) : TV_OK;
}
