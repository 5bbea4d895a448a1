// What a kernel does at one place: it loads or computes values, takes them through the steps, and
// stores them.
#pragma once

#include "opencl/copy/job.h"

typedef struct tvi_draft_kernel {
    tv_writer *writer;
    const tvi_blueprint *blueprint;
    tv_tensor *tensors[TVI_MOST_TENSORS]; ///< with one coordinate for all of Y, and one for X
    tv_tile *scalars[TVI_SCALARS];
    tv_tensor *flag;
    tv_tiles batch; ///< the coordinates that come before those two
} tvi_draft_kernel;

/// `height` rows from `y` on, or with channels all of those at `y`; and a vector from `x` on.
typedef struct tvi_place {
    tv_tile *y, *x;
    int height;
} tvi_place;

/// The batch, followed by two coordinates.
tv_tiles tvi_coordinates(const tvi_draft_kernel *k, tv_tile *outer, tv_tile *inner);

/// The values that the plan's method gives. Not for a transposition.
tv_tile *tvi_fetch_values(const tvi_draft_kernel *k, const tvi_place *place);

/// Applies the steps, and stores the results.
void tvi_deliver_values(const tvi_draft_kernel *k, const tvi_place *place, tv_tile *values);

/// Shorthands for operations with a literal.
#define TVI_WITH(k, operation, tile, number) tv_k_##operation(tile, tv_k_int((k)->writer, number))
