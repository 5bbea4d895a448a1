// The first half of making a schedule.
#pragma once

#include "common/arith.h"
#include "cpu/schedule.h"

/// The axes of a nest while they are shared out between rows, columns and loops.
typedef struct tvi_shaper {
    tvi_schedule *s;
    const tvi_pipeline *pipeline;
    int64_t cache;
    int64_t cells; ///< in all
    int rank;
    tvi_axis axes[TV_MAX_RANK];
    tvi_run *owner[TV_MAX_RANK];
    int64_t taken[TV_MAX_RANK]; ///< how much of the axis is in the tile
} tvi_shaper;

/// How a run picks its next axis.
typedef enum tvi_rule {
    TVI_DENSE_IN_DST,
    TVI_DENSE_IN_SRC,
    TVI_NEXT_IN_DST,
    TVI_NEXT_IN_SRC
} tvi_rule;

void tvi_clear_tile(tvi_shaper *b);

/// These give an axis, or -1: the free one with the shortest source stride but 0; the one that a
/// run would take next; and the one of which it has only a block.
int tvi_fastest_in_source(const tvi_shaper *b);
int tvi_next_axis(const tvi_shaper *b, const tvi_run *run, tvi_rule how);
int tvi_open_axis(const tvi_shaper *b, const tvi_run *run);

/// Adds an axis to a run, or more of the run's last axis, for about `target` cells in all and at
/// most half as many again. Returns whether the axis is now whole.
bool tvi_take_axis(tvi_shaper *b, tvi_run *run, int index, int64_t target);

/// The same for as many axes as it takes.
void tvi_grow_run(tvi_shaper *b, tvi_run *run, tvi_rule how, int64_t target);

static inline bool tvi_starts_dense(const tvi_shaper *b)
{
    return b->rank > 0 && b->axes[0].dst == b->s->dst_width;
}

/// Shapes a tile for these kernels to shuffle, if they can. They may be NULL.
bool tvi_try_shuffle(tvi_shaper *b, const tvi_kernels *kernels);

/// Sets the schedule's cell, rows, columns and mover, and what goes with that.
void tvi_shape_tile(tvi_shaper *b);

/// The most of a run's first `count` rows or columns that start in one first-level cache set.
int64_t tvi_crowding(const tvi_run *run, bool dst, int64_t count);

static inline int64_t tvi_widest(const tvi_schedule *s)
{
    return tvi_max(s->dst_width, s->src_width);
}
