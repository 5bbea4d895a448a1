// Tables of scales and offsets, and gauges: the rule that gives each element its place in one.
#pragma once

#include "layout/extents.h"

#include <stdatomic.h>

/// Shared, and never changed once it is filled.
typedef struct tvi_table {
    atomic_long references;
    int64_t count;
    void *scales, *offsets; ///< floats or doubles; NULL offsets are zeros
    _Atomic(void *) upload; ///< a copy on a device, or NULL
    void (*forget)(void *upload);
} tvi_table;

tvi_table *tvi_table_new(int64_t count, size_t width, bool has_offsets);

/// Both take NULL.
tvi_table *tvi_table_retain(tvi_table *table);
void tvi_table_release(tvi_table *table);

/// For tables of floats.
bool tvi_same_tables(const tvi_table *a, const tvi_table *b);

/// Coordinate x adds (start + step * x) / block * stride to the place. The dividend is never
/// negative. This form survives any slice, also one that cuts a block or runs backwards.
typedef struct tvi_ruler {
    int64_t start, step, block; ///< the step is 0 if one scale is meant for any length of the axis
    int64_t stride;             ///< 0 if the place is the same all along the axis
} tvi_ruler;

typedef struct tvi_gauge {
    tvi_table *table; ///< borrowed, unless a function says otherwise
    int64_t base;
    int rank;
    tvi_ruler rulers[TV_MAX_RANK];
} tvi_gauge;

/// Blocks over a tensor, with a packed table of their `counts`.
typedef struct tvi_grid {
    tv_extents block, skip, counts;
    uint32_t whole; ///< a bit for each axis that is one block, whatever its length
} tvi_grid;

/// Checks a caller's block and skip, which may be NULL or of rank 0, and works out the counts.
/// Without a block, there is one along each axis; but one for each index of `axis`, unless that
/// is -1.
tv_status tvi_grid_init(tvi_grid *grid, const tv_extents *shape, const tv_extents *block,
                        const tv_extents *skip, int axis);

void tvi_gauge_init(tvi_gauge *gauge, tvi_table *table, const tvi_grid *grid);

/// Gives the floats that a tensor of `shape` uses, in a new table, and the plainest grid for them.
tvi_table *tvi_gauge_extract(const tvi_gauge *gauge, const tv_extents *shape, tvi_grid *grid);
