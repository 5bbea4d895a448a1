// What the parts of one copy share: cancellation, failed checks, and the threads.
#pragma once

#include <tenview/dtype.h>

/// A check that failed. `value` is the first element that it looked at, which is the culprit if
/// there was only one.
typedef struct tvi_misfit {
    tv_scalar value;
    tv_dtype target;
} tvi_misfit;

/// What a run needs from, and reports to, the copy that it is part of.
typedef struct tvi_control {
    bool (*cancelled)(void *context);
    void *context;
    bool alone;        ///< other threads are busy with other parts of the copy
    int worker;        ///< which of them this one is
    int level;         ///< how many blocks of scratch that one holds already
    bool beyond_cache; ///< the copy as a whole is, however small this part
    int64_t unpolled;  ///< bytes moved since `cancelled` was last asked
    tvi_misfit misfit; ///< set with TV_ERR_OVERFLOW
} tvi_control;

/// Fails with TV_ERR_CANCELLED if the copy is.
tv_status tvi_poll(tvi_control *control);

/// Notes that `bytes` are about to move, and polls if enough have since the last time.
tv_status tvi_count_work(tvi_control *control, int64_t bytes);

/// The threads that are worth using to read and write this much: at best, and just now.
int tvi_most_workers(int64_t bytes);
int tvi_workers_for(int64_t bytes, const tvi_control *control);

/// Does items `first` up to `end`, under a control of its own.
typedef tv_status tvi_task(void *context, int64_t first, int64_t end, tvi_control *control);

/// Gives each of `workers` threads a run of the `count` items, which move `bytes` in all.
tv_status tvi_share_out(int workers, int64_t count, int64_t bytes, tvi_task *task, void *context,
                        tvi_control *control);
