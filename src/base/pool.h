// tenview's own threads: the default tv_executor.
#pragma once

#include <stddef.h>
#include <stdint.h>

/// Starts the threads that `threads` tasks at once need, as far as the system allows.
void tvi_pool_start(int threads);

/// Runs the tasks on the calling thread and on any workers that come in time. If the pool is busy
/// with another caller's tasks, this thread does all of its own.
void tvi_pool_run(size_t count, void (*task)(void *argument, size_t index), void *argument);

/// Notes a job that takes one thread at most this long. True if the calling thread's last few came
/// back to back, so that workers, once woken, would stay awake.
bool tvi_pool_is_in_demand(int64_t job_nanoseconds);
