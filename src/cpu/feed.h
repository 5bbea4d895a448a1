// A feed: gives a kernel the scales and offsets of the elements of one tile, a run at a time.
#pragma once

#include "cpu/kernels/kernels.h"
#include "plan/nest.h"

enum {
    TVI_CHUNK = 512 ///< elements that pass through a pipeline together
};

/// How the place in a step's tables runs through a tile. Axes are innermost first; after the last
/// the places repeat.
typedef struct tvi_course {
    int64_t first, rank;
    struct {
        int64_t size, stride;
    } axes[TV_MAX_RANK];
} tvi_course;

typedef struct tvi_feed {
    const tvi_step *step;
    const tvi_kernels *kernels;
    int64_t width; ///< of a number in the tables
    tvi_course course;
    int64_t period;
    bool kept; ///< the buffers hold the course from its start, for a whole period and a chunk
    int64_t at, place, left; ///< where it was last asked, and what is left of the first axis there
    int64_t runs;            ///< whole runs of that axis that start there, along the second
    int64_t reach;           ///< the elements from there to the end of the second axis
    alignas(TVI_CACHE_LINE) uint8_t buffers[2][(2 * TVI_CHUNK + TVI_CACHE_LINE) * sizeof(double)];
} tvi_feed;

/// Once for each thread and program.
void tvi_feed_init(tvi_feed *feed, const tvi_step *step, const tvi_kernels *kernels);

/// Starts on a tile whose first element has `index`, and whose elements follow `axes`.
void tvi_feed_start(tvi_feed *feed, int64_t index, const tvi_axis *axes, int rank);

/// Goes to element `at` of the tile, and returns how many it can serve from there: as many as a
/// cache line has bytes, at least.
int64_t tvi_feed_seek(tvi_feed *feed, int64_t at, int64_t wanted);

/// After that: how many from there on have the same factors, or 0 if they are few.
int64_t tvi_feed_steady(const tvi_feed *feed);

/// Serves `count` of those. If they are fewer than a kernel takes, they are repeated.
void tvi_feed_take(tvi_feed *feed, int64_t count, tvi_factors *factors);

/// The factors at one place in a step's tables.
void tvi_factors_at(const tvi_step *step, int64_t place, tvi_factors *factors);

/// Repeats the first `period` bytes of a buffer up to `size`.
void tvi_repeat(uint8_t *buffer, int64_t period, int64_t size);
