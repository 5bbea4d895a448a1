// The CPU's way in: a plan is compiled to a program once, and run on any pair of buffers.
#pragma once

#include "cpu/schedule.h"

/// What programs are compiled for. Tests choose their own, to reach every path with small tensors.
typedef struct tvi_target {
    const tvi_kernels *kernels;
    int64_t cache;
} tvi_target;

tv_status tvi_host_target(tvi_target *target);

typedef enum tvi_way {
    TVI_TINY,     ///< element by element, through the stack
    TVI_TILED,    ///< by the schedule
    TVI_BY_HALVES ///< some side has elements that share bytes: see cpu/halves.h
} tvi_way;

typedef struct tvi_program {
    tvi_way way;
    tvi_target target;
    tvi_schedule schedule;
    tvi_pipeline pipeline;
} tvi_program;

/// The plan's destination does not overlap itself.
void tvi_program_init(tvi_program *program, const tvi_plan *plan, const tvi_target *target);

/// Starts the threads, and sets aside the scratch, that runs will need.
tv_status tvi_program_reserve(const tvi_program *program);

/// The elements of the two sides do not overlap, unless the program is tiny.
tv_status tvi_program_run(const tvi_program *program, const tvi_plan *plan, uint8_t *dst,
                          const uint8_t *src, tvi_control *control);

/// Compiles and runs.
tv_status tvi_run_once(const tvi_plan *plan, const tvi_target *target, uint8_t *dst,
                       const uint8_t *src, tvi_control *control);

void tvi_program_describe(const tvi_program *program, const tvi_plan *plan, tvi_text *text);
