// The CPU's way in: a plan is compiled to a program once, and run on any pair of buffers.
#pragma once

#include "cpu/schedule.h"

typedef struct tvi_program {
    bool tiny; ///< it has no schedule, and goes through the stack
    tvi_schedule schedule;
    tvi_pipeline pipeline;
} tvi_program;

/// What a run needs from, and reports to, the copy that it is part of.
typedef struct tvi_control {
    bool (*cancelled)(void *context);
    void *context;
    bool alone;        ///< other threads are busy with other parts of the copy
    int worker;        ///< which of them this one is
    bool beyond_cache; ///< the copy as a whole is, however small this part
    int64_t unpolled;  ///< bytes moved since `cancelled` was last asked
    tvi_misfit misfit; ///< set with TV_ERR_OVERFLOW
} tvi_control;

/// Fails with TV_ERR_CANCELLED if the copy is.
tv_status tvi_poll(tvi_control *control);

/// Notes that `bytes` are about to move, and polls if enough have since the last time.
tv_status tvi_count_work(tvi_control *control, int64_t bytes);

/// What programs are compiled for. Tests choose their own, to reach every path with small tensors.
typedef struct tvi_target {
    const tvi_kernels *kernels;
    int64_t cache;
} tvi_target;

tv_status tvi_host_target(tvi_target *target);

/// The plan's destination does not overlap itself.
void tvi_program_init(tvi_program *program, const tvi_plan *plan, const tvi_target *target);

/// Starts the threads, and sets aside the scratch, that runs will need.
tv_status tvi_program_reserve(const tvi_program *program);

/// The elements of the two sides do not overlap, unless the program is tiny.
tv_status tvi_program_run(const tvi_program *program, const tvi_plan *plan, uint8_t *dst,
                          const uint8_t *src, tvi_control *control);

void tvi_program_describe(const tvi_program *program, const tvi_plan *plan, tvi_text *text);
