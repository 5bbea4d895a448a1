// The first half of making a schedule.
#pragma once

#include "base/arith.h"
#include "cpu/schedule.h"

/// The axes of a nest while they are shared out between rows, columns and loops.
typedef struct tvi_shaper {
    tvi_schedule *s;
    const tvi_pipeline *pipeline;
    int rank;
    tvi_axis axes[TV_MAX_RANK];
    tvi_run *owner[TV_MAX_RANK];
    int64_t taken[TV_MAX_RANK]; ///< how much of the axis is in the tile
} tvi_shaper;

/// Sets the schedule's cell, rows and columns, and what goes with its mover.
tvi_mover tvi_shape_tile(tvi_shaper *b);

/// The most of a run's first `count` rows or columns that start in one first-level cache set.
int64_t tvi_crowding(const tvi_run *run, bool dst, int64_t count);

static inline int64_t tvi_widest(const tvi_schedule *s)
{
    return tvi_max(s->dst_width, s->src_width);
}
