// The tensors that checkpoints keep beside a quantized weight: NAME_scale, NAME_zero_point, ...
#pragma once

#include "io/format.h"

typedef enum tvi_companion {
    TVI_SCALE,
    TVI_SCALE_INV,
    TVI_ZERO_POINT,
    TVI_BLOCK,         ///< tenview's own, for the rare block that the shapes do not give
    TVI_FIRST_REFUSED, ///< from here on, those of schemes that tenview does not know
    TVI_COMPANIONS = TVI_FIRST_REFUSED + 3
} tvi_companion;

/// Returns memory to free(), or NULL after a failure.
char *tvi_companion_name(const char *weight, tvi_companion kind);

bool tvi_may_have_scales(const tvi_format *format, const char *name);

/// The tensors among which a weight is looked for.
typedef struct tvi_neighbours {
    const tvi_format *format;
    /// Sets `*view` to a new reference, or leaves it NULL if there is no such tensor.
    tv_status (*find)(void *context, const char *name, tv_view **view);
    void *context;
} tvi_neighbours;

/// A `find` whose context is a tv_file. A tensor that tenview cannot read counts as none.
tv_status tvi_find_in_file(void *file, const char *name, tv_view **view);

/// Sets `*weight` to the name, to free(), of the tensor that the convention ties `name` to; or
/// leaves it NULL.
tv_status tvi_find_weight(const tvi_neighbours *among, const char *name, char **weight);

/// False if the shapes of a weight and of its scales allow no block, or more than one.
bool tvi_infer_block(const tv_extents *shape, const tv_extents *counts, tv_extents *block);

/// Sets `scales_of` in a list that is whole.
tv_status tvi_mark_companions(tv_file *file);

/// Returns `view`, the tensor `name`, quantized by its companions if it has any and the file's
/// options allow that.
tv_view *tvi_apply_companions(tv_file *file, const char *name, tv_view *view);
