// The pool, the parallel-for, and a host's own executor.
#include "support.h"

#include <pthread.h>
#include <stdatomic.h>

enum {
    TASKS = 1000
};

static tv_status mark(void *context, size_t index)
{
    ((atomic_int *)context)[index]++;
    return TV_OK;
}

static tv_status mark_all(void *context, size_t index)
{
    (void)index;
    return tv_parallel_for(TASKS, mark, context);
}

static void *mark_often(void *context)
{
    for (int round = 0; round < 200; round++)
        tv_parallel_for(2, mark_all, context);
    return NULL;
}

TEST(each_task_runs_once_with_nested_loops_and_several_callers)
{
    static atomic_int marks[TASKS];
    pthread_t callers[3];
    OK(tv_set_threads(5));
    for (int i = 0; i < 3; i++)
        CHECK(pthread_create(&callers[i], NULL, mark_often, marks) == 0);
    for (int i = 0; i < 3; i++)
        pthread_join(callers[i], NULL);
    for (int i = 0; i < TASKS; i++)
        CHECK(marks[i] == 3 * 200 * 2);
}

static tv_status fail_off_the_calling_thread(void *caller, size_t index)
{
    (void)index;
    return pthread_equal(pthread_self(), *(pthread_t *)caller)
               ? TV_OK
               : tv_fail(TV_ERR_IO, "a worker's trouble");
}

TEST(a_workers_failure_moves_to_the_caller)
{
    pthread_t caller = pthread_self();
    OK(tv_set_threads(2));
    FAILS(tv_parallel_for(SIZE_MAX / 2, fail_off_the_calling_thread, &caller), TV_ERR_IO,
          "a worker's trouble");
}

static void run_backwards(void *context, size_t count, void (*task)(void *, size_t), void *argument)
{
    *(size_t *)context = count;
    while (count > 0)
        task(argument, --count);
}

TEST(large_copies_go_to_the_hosts_executor_and_small_ones_do_not)
{
    size_t tasks = 0;
    TV_AUTO tv_view *source = counting(TV_EXTENTS(1000, 1000), NULL);
    TV_AUTO tv_view *turned = tv_permute(source, TV_EXTENTS(1, 0));
    TV_AUTO tv_view *out = tv_empty(TV_I32, TV_EXTENTS(1000, 1000), NULL);
    TV_AUTO tv_view *corner = tv_subtensor(out, TV_REGION((998, 1), (2, 2)), 0);
    OK(tv_set_threads(4));
    tv_set_executor(run_backwards, &tasks);
    OK(tv_fill(corner, TV_SCALAR(1)));
    CHECK(tasks == 0);
    OK(tv_copy(out, turned, NULL));
    tv_set_executor(NULL, NULL);
    CHECK(tasks == 4 && HOLDS(corner, int32_t, 1998, 2998, 1999, 2999));
}

static bool always(void *calls)
{
    ++*(int *)calls;
    return true;
}

TEST(a_long_copy_can_be_cancelled)
{
    int calls = 0;
    OK(tv_set_threads(1));
    TV_AUTO tv_view *one = tv_zeros(TV_U8, TV_EXTENTS(), NULL);
    TV_AUTO tv_view *out = tv_empty(TV_U8, TV_EXTENTS(200 << 20), NULL);
    FAILS(tv_copy(out, one, &(tv_copy_options){.cancelled = always, .context = &calls}),
          TV_ERR_CANCELLED, "cancelled");
    CHECK(calls == 1);
}

RUN_TESTS(CASE(each_task_runs_once_with_nested_loops_and_several_callers),
          CASE(a_workers_failure_moves_to_the_caller),
          CASE(large_copies_go_to_the_hosts_executor_and_small_ones_do_not),
          CASE(a_long_copy_can_be_cancelled))
