// A Zarr array as storage. Its pieces are the chunks, and its groups the shards.
#pragma once

#include "io/format.h"
#include "io/zarr/metadata.h"
#include "io/zarr/node.h"

typedef struct tvi_zarr_array {
    tvi_tensor tensor; ///< unused while the array is new
    const tv_store *store;
    char *prefix;
    const char *label;
    tvi_zarr_layout layout;
    uint8_t fill[16]; ///< in the array's byte order
    bool is_new;      ///< nobody else knows of it yet
    uint64_t identity[2];
} tvi_zarr_array;

/// Sets up `array`, whose store, prefix and label are set, for an array's node.
tv_status tvi_zarr_array_init(tvi_zarr_array *array, const tvi_node *node);

/// Fails if another array has taken this one's place, whose chunks would be read wrongly.
tv_status tvi_zarr_check_identity(const tvi_zarr_array *array);

/// The entries and options that reading and writing take.
tv_storage_ops tvi_zarr_ops(const tvi_zarr_array *array);
tv_storage_options tvi_zarr_options(const tvi_zarr_array *array);

// The rest is for the array's own files.

/// Encoded bytes: a range of a value of the store, or of memory. With neither, they are absent.
typedef struct tvi_zarr_source {
    void *value;
    const uint8_t *memory;
    int64_t offset, size;
} tvi_zarr_source;

/// The key of the cell of the grid that holds `index`, and its value once that is opened.
typedef struct tvi_zarr_cell {
    const tvi_zarr_array *array;
    char *key;
    tvi_zarr_source source;
    void *lock;
} tvi_zarr_cell;

/// Whether or not this succeeds, end with tvi_zarr_cell_end().
tv_status tvi_zarr_cell_begin(tvi_zarr_cell *cell, const tvi_zarr_array *array,
                              const tv_extents *index);

/// Opens the value; first, for a writer that will put back some of it, under the cell's lock.
tv_status tvi_zarr_cell_open(tvi_zarr_cell *cell, bool locked);
void tvi_zarr_cell_end(tvi_zarr_cell *cell);

/// Names the array and the cell in a failure.
tv_status tvi_zarr_blame(const tvi_zarr_cell *cell, tv_status status);

tv_status tvi_zarr_read(const tvi_zarr_array *array, const tvi_zarr_source *source, int64_t offset,
                        void *buffer, size_t size);

/// Reads and decodes all of a source, into at most `most` bytes.
tv_status tvi_zarr_unpack(const tvi_zarr_array *array, const tvi_coders *coders,
                          const tvi_zarr_source *source, size_t most, tvi_workspace *work,
                          tvi_bytes_at *data);

/// Lends a region from the chunk that holds it.
tv_status tvi_zarr_lend_chunk(const tvi_zarr_array *array, const tvi_zarr_source *chunk,
                              const tv_region *region, tv_loan *loan);

/// Elements to be written, within one chunk.
typedef struct tvi_zarr_update {
    const tv_region *region;
    const tv_extents *steps; ///< NULL for ones
    const void *buffer;
} tvi_zarr_update;

/// False if the update replaces all that a chunk held.
bool tvi_zarr_keeps_some(const tvi_zarr_array *array, const tvi_zarr_update *update);

/// Gives the encoded chunk that results from `old` and the update: in the workspace, or in the
/// update's buffer. Its bytes are NULL if it need not be stored.
tv_status tvi_zarr_make_chunk(const tvi_zarr_array *array, const tvi_zarr_source *old,
                              const tvi_zarr_update *update, tvi_workspace *work,
                              tvi_bytes_at *data);

/// Replaces the entries that differ for an array with shards.
void tvi_zarr_use_shards(tv_storage_ops *ops);
