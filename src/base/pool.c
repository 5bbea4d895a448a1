// A small thread pool that runs one job at a time, and sleeps between jobs.
#include "base/pool.h"

#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdint.h>
#include <time.h>

// Waking a sleeping thread takes about this long. Spinning for as long first catches copies that
// come back to back, and at worst doubles what the wake-up would have cost.
static constexpr int64_t SPIN_NANOSECONDS = 50000;

static constexpr int LEAST_STREAK = 2;

static struct pool {
    atomic_bool taken; ///< by the caller whose job is running
    int workers;

    void (*task)(void *argument, size_t index);
    void *argument;
    size_t count;
    atomic_size_t next;

    atomic_uint generation; ///< odd while workers may join the job
    atomic_uint inside;     ///< workers that may be looking at the job
    atomic_int sleepers;
    atomic_bool caller_sleeps;
    pthread_mutex_t lock;
    pthread_cond_t posted, drained;
} pool;

static pthread_once_t prepared = PTHREAD_ONCE_INIT;

/// Also runs in a forked child, which has none of the parent's threads.
static void reset(void)
{
    pool = (struct pool){.lock = PTHREAD_MUTEX_INITIALIZER,
                         .posted = PTHREAD_COND_INITIALIZER,
                         .drained = PTHREAD_COND_INITIALIZER};
}

static void prepare(void)
{
    reset();
    pthread_atfork(NULL, NULL, reset);
}

static int64_t nanoseconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * INT64_C(1000000000) + now.tv_nsec;
}

/// Spins for a while, and returns whether `*word` left `value`.
static bool spin_while(atomic_uint *word, unsigned value)
{
    int64_t deadline = nanoseconds() + SPIN_NANOSECONDS;
    while (atomic_load(word) == value) {
        if (nanoseconds() > deadline)
            return false;
        sched_yield(); // with more threads than cores, the one that has work may need this core
    }
    return true;
}

static void run_tasks(void)
{
    for (size_t i; (i = atomic_fetch_add(&pool.next, 1)) < pool.count;)
        pool.task(pool.argument, i);
}

static void await_change(unsigned generation)
{
    if (spin_while(&pool.generation, generation))
        return;
    pthread_mutex_lock(&pool.lock);
    pool.sleepers++;
    while (pool.generation == generation)
        pthread_cond_wait(&pool.posted, &pool.lock);
    pool.sleepers--;
    pthread_mutex_unlock(&pool.lock);
}

static void wake(pthread_cond_t *condition, size_t threads)
{
    // A thread that has checked its condition holds the lock until it sleeps.
    pthread_mutex_lock(&pool.lock);
    pthread_mutex_unlock(&pool.lock);
    for (size_t i = 0; i < threads; i++)
        pthread_cond_signal(condition);
}

static void *work(void *unused)
{
    for (;;) {
        pool.inside++;
        unsigned generation = pool.generation;
        if (generation % 2 == 1)
            run_tasks();
        if (--pool.inside == 0 && pool.caller_sleeps)
            wake(&pool.drained, 1);
        await_change(generation);
    }
    return unused;
}

static void await_workers(void)
{
    for (unsigned inside; (inside = pool.inside) != 0;) {
        if (spin_while(&pool.inside, inside))
            continue;
        pthread_mutex_lock(&pool.lock);
        pool.caller_sleeps = true;
        while (pool.inside != 0)
            pthread_cond_wait(&pool.drained, &pool.lock);
        pool.caller_sleeps = false;
        pthread_mutex_unlock(&pool.lock);
    }
}

static void add_workers(int wanted)
{
    if (pool.workers >= wanted)
        return;
    // Workers inherit this mask, so the host's signals go to the host's threads. Faults stay
    // unblocked, for its crash handler.
    sigset_t blocked, before;
    sigfillset(&blocked);
    sigdelset(&blocked, SIGSEGV);
    sigdelset(&blocked, SIGBUS);
    pthread_sigmask(SIG_SETMASK, &blocked, &before);
    for (pthread_t thread; pool.workers < wanted; pool.workers++) {
        if (pthread_create(&thread, NULL, work, NULL) != 0)
            break;
        pthread_detach(thread);
    }
    pthread_sigmask(SIG_SETMASK, &before, NULL);
}

static bool take_pool(int threads)
{
    pthread_once(&prepared, prepare);
    if (atomic_exchange(&pool.taken, true))
        return false;
    add_workers(threads - 1);
    return true;
}

bool tvi_pool_is_in_demand(int64_t job_nanoseconds)
{
    static thread_local int64_t expected_by;
    static thread_local int streak;
    int64_t now = nanoseconds();
    streak = now > expected_by ? 0 : streak + (streak < LEAST_STREAK);
    expected_by = now + job_nanoseconds + SPIN_NANOSECONDS;
    return streak == LEAST_STREAK;
}

void tvi_pool_start(int threads)
{
    if (take_pool(threads))
        pool.taken = false;
}

void tvi_pool_run(size_t count, void (*task)(void *argument, size_t index), void *argument)
{
    if (!take_pool((int)count)) {
        for (size_t i = 0; i < count; i++)
            task(argument, i);
        return;
    }
    pool.task = task;
    pool.argument = argument;
    pool.count = count;
    pool.next = 1;
    pool.generation++;
    if (pool.sleepers > 0)
        wake(&pool.posted, count - 1);

    // Task 0 is always the caller's, so that a repeated copy finds its data in the same cache.
    task(argument, 0);
    run_tasks();
    pool.generation++;
    await_workers();
    pool.taken = false;
}
