// Threads, and the instruction set that the kernels use. Neither changes a result.
#ifndef TENVIEW_RUNTIME_H
#define TENVIEW_RUNTIME_H

#include "base.h"

#define TV_MAX_THREADS 64

TV_BEGIN_DECLS

/// Sets the most threads that one copy uses, the caller's included; more than TV_MAX_THREADS count
/// as that many. 0 restores the default: the variable TENVIEW_THREADS, or else the CPUs that
/// affinity and the cgroup's quota allow, up to 16.
///
/// Threads start with the first large copy, sleep when idle, and start anew in a forked child.
TV_API tv_status tv_set_threads(int threads);
TV_API int tv_threads(void);

/// Calls `task(argument, i)` once for each `i` below `count`, on any threads and in any order, and
/// returns when all have ended. Tasks never wait for each other.
typedef void tv_executor(void *context, size_t count, void (*task)(void *argument, size_t index),
                         void *argument);

/// Runs parallel work on the caller's `executor` in place of tenview's threads, or on those again
/// if it is NULL. tv_set_threads() still sets how many tasks a copy makes. Do not call this while a
/// copy runs.
TV_API void tv_set_executor(tv_executor *executor, void *context);

/// The name of the kernels in use: "portable", "avx2", "avx512" or "neon". It is the best that the
/// CPU has, unless the variable TENVIEW_TIER names another. If that one is unknown or cannot run
/// here, this returns NULL, and copies fail.
TV_API const char *tv_tier(void);

TV_END_DECLS

#endif
