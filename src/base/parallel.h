// Spreading work over threads, tenview's or the host's.
#pragma once

#include <tenview/backend.h>
#include <tenview/runtime.h>

/// Calls `task` once for each worker below `workers`, which is at most TV_MAX_THREADS. Some may run
/// one after another, so tasks share their work dynamically and never wait for each other.
void tvi_run_workers(int workers, void (*task)(void *argument, size_t worker), void *argument);

/// Starts now whatever threads tvi_run_workers() would.
void tvi_start_workers(int workers);
