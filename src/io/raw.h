// A packed array at some offset in a file, as storage.
#pragma once

#include "io/file.h"

typedef struct tvi_raw_array {
    tv_dtype dtype;
    tv_extents shape;
    tv_byte_order byte_order;
    bool first_axis_fastest;
    int64_t offset; ///< of the first element
} tvi_raw_array;

typedef enum tvi_access {
    TVI_READ_ONLY,
    TVI_UPDATE,
    TVI_FILL_NEW, ///< the file holds nothing yet
} tvi_access;

/// The bytes of the elements; or, after a failure, -1 if the type or shape is unsound.
int64_t tvi_raw_size(const tvi_raw_array *array);

/// The view has its own descriptor of the file.
tv_view *tvi_raw_view(const tvi_file *file, const tvi_raw_array *array, tvi_access access);
