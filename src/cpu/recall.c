// Finds a kept schedule by everything that went into it, but for the nest's offsets.
#include "cpu/recall.h"

#include <string.h>

enum {
    KEPT = 4
};

/// Has no padding, so that it compares as bytes.
typedef struct circumstances {
    const tvi_kernels *kernels;
    int64_t cache, rank, dst_size, src_size, converts;
} circumstances;

typedef struct memory {
    circumstances given;
    tvi_axis axes[TV_MAX_RANK];
    tvi_schedule schedule; ///< its offsets count from the nest's
} memory;

static thread_local struct {
    memory kept[KEPT];
    unsigned made;
} own;

static void shift(tvi_schedule *s, const tvi_nest *nest, int64_t sign)
{
    s->dst_offset += sign * (nest->dst_offset / 8);
    s->src_offset += sign * (nest->src_offset / 8);
    s->index_offset += sign * nest->index_offset;
}

void tvi_schedule_recall(tvi_schedule *schedule, const tvi_nest *nest, const tvi_pipeline *pipeline,
                         int64_t cache)
{
    circumstances given = {pipeline->kernels,  cache,
                           nest->rank,         pipeline->dst_size,
                           pipeline->src_size, pipeline->count > 0};
    const size_t axes_size = (size_t)nest->rank * sizeof nest->axes[0];
    memory *m = own.kept, *end = m + KEPT;
    while (m < end && (memcmp(&m->given, &given, sizeof given) != 0 ||
                       memcmp(m->axes, nest->axes, axes_size) != 0))
        m++;
    if (m == end) {
        m = &own.kept[own.made++ % KEPT];
        m->given = given;
        memcpy(m->axes, nest->axes, axes_size);
        tvi_schedule_init(&m->schedule, nest, pipeline, cache);
        shift(&m->schedule, nest, -1);
    }
    memcpy(schedule, &m->schedule, tvi_schedule_size(&m->schedule));
    shift(schedule, nest, 1);
}
