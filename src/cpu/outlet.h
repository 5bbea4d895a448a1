// Writing panels of packed runs to the destination.
#pragma once

#include "cpu/scratch.h"

/// Runs `first` and on, of the `all` that start at `dst`. Their offsets are the scratch's
/// `run_dst`.
typedef struct tvi_delivery {
    uint8_t *dst;
    const uint8_t *panel;
    int64_t first, runs, all;
    int64_t bytes; ///< of each
} tvi_delivery;

/// Starts with the first three fields set, and the others zero.
typedef struct tvi_outlet {
    tvi_scratch *scratch;
    const tvi_kernels *kernels;
    bool stream;
    /// Only whole lines are streamed, so the start of each run's last line waits in the scratch's
    /// carry until the run is continued or ends.
    int64_t carried;
    uint8_t *end; ///< of the first run
    bool resume;  ///< the runs continue earlier ones
} tvi_outlet;

/// Prefetches from `ahead` while it streams.
void tvi_outlet_write(tvi_outlet *outlet, const tvi_delivery *d, tvi_lookahead *ahead);

/// Streams a tile with no panel in between. Sets the turn's `resume` and `carry`.
void tvi_outlet_turn(tvi_outlet *outlet, tvi_turn *turn, tvi_lookahead *ahead);

/// Writes all that is left, and makes streamed stores visible.
void tvi_outlet_finish(tvi_outlet *outlet);
