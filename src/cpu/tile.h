// Copying tiles, on one thread.
#pragma once

#include "cpu/outlet.h"

typedef struct tvi_worker {
    const tvi_schedule *schedule;
    const tvi_pipeline *pipeline;
    uint8_t *dst; ///< the buffers
    const uint8_t *src;
    tvi_scratch *scratch; ///< NULL if the schedule needs none
    tvi_misfit misfit;
    tvi_flow flow;
    struct {
        int64_t index, rows, columns;
    } fed; ///< the tile that the feeds were last started on
    tvi_lookahead ahead;
    tvi_outlet outlet;
} tvi_worker;

static inline bool tvi_needs_scratch(const tvi_schedule *schedule, const tvi_pipeline *pipeline)
{
    return (schedule->mover != TVI_LINE && schedule->mover != TVI_FILL) || pipeline->feeds > 0;
}

/// Call once before the tiles, with the fields up to `scratch` set, and once after them.
void tvi_worker_begin(tvi_worker *worker);
void tvi_worker_end(tvi_worker *worker);

/// Copies the tiles from `first` up to `end`. Returns false, with `misfit` set, if a check fails.
bool tvi_worker_run(tvi_worker *worker, int64_t first, int64_t end);
