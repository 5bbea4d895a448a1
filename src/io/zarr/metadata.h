// The metadata of a Zarr array, in either version, as one description.
#pragma once

#include "io/zarr/codecs.h"

enum {
    TVI_ZARR_LEVELS = 4 ///< chunks, and three of shards around them
};

/// The cells of the grid, or what a shard is cut into. Shapes are on the axes of the array.
typedef struct tvi_zarr_level {
    tv_extents shape;
    tv_extents order;  ///< stored axis i is axis order.v[i]
    tvi_coders coders; ///< after the elements, or the shard, have become bytes

    // A shard only:
    int64_t parts;
    tvi_coders index_coders;
    tv_byte_order index_order;
    bool index_first;
} tvi_zarr_level;

typedef struct tvi_zarr_layout {
    tv_dtype dtype;
    tv_byte_order byte_order;
    tv_extents shape;
    tv_scalar fill; ///< with no type if missing chunks have no defined value
    bool key_starts_with_c;
    char separator; ///< 0 if the metadata does not say
    int depth;      ///< levels of shards
    tvi_zarr_level levels[TVI_ZARR_LEVELS];
    size_t chunk_bytes;
} tvi_zarr_layout;

tv_status tvi_zarr_parse(json_object *document, int version, tvi_zarr_layout *layout);

/// Makes the document for a new array like `view`, but for its attributes and axis names.
tv_status tvi_zarr_describe(const tv_view *view, const tv_encoding *encoding, int version,
                            json_object *document);
