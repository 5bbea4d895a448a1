// A tensor as a kernel samples it, and the lowest layer of loads and stores.
#pragma once

#include "writer/writer.h"

/// One coordinate of a load or a store. It runs over `count` axes, from `order[first]` on.
typedef struct tvi_coordinate {
    int first, count;
    tv_edge edge; ///< never TV_EDGE_DEFAULT
} tvi_coordinate;

struct tv_tensor {
    tv_writer *writer;
    tvi_memory *memory;
    bool is_sampler;
    int rank; ///< at 0, there is still one coordinate, over no axes
    tvi_coordinate coordinates[TV_MAX_RANK];
    int order[TV_MAX_RANK];
    int row_step, column_step;
    tv_tile *fill;
};

// samplers.c

/// A tensor with one coordinate for each axis of `memory`.
tv_tensor *tvi_plain_tensor(tv_writer *writer, tvi_memory *memory);

/// As tvi_begin(), for a call on a tensor.
tv_writer *tvi_begin_on(tv_tensor *tensor, const char *operation, int count, tv_tile *const *tiles);

tvi_node *tvi_coordinate_size(const tv_tensor *tensor, int coordinate);

/// The distance between neighbours, or NULL if it is not known to be the same throughout.
tvi_node *tvi_coordinate_stride(const tv_tensor *tensor, int coordinate);

/// `offset`, moved to `index` along a coordinate.
tvi_node *tvi_advance(const tv_tensor *tensor, int coordinate, tvi_node *offset, tvi_node *index);

// elements.c

/// Whether offsets in the memory count half-bytes. Local memory gives each of those a byte.
bool tvi_has_half_bytes(const tvi_memory *memory);

/// Neighbouring elements, from `offset` on. `in_pairs` says that half-bytes fill whole bytes.
tvi_row tvi_read_run(tvi_memory *memory, tvi_node *offset, int count);
void tvi_write_run(tvi_memory *memory, tvi_node *offset, tvi_row row, bool in_pairs);

/// Whole pixels of an image, from element `x` of row `y` on.
tvi_row tvi_read_pixels(tvi_memory *memory, tvi_node *y, tvi_node *x, int count);
void tvi_write_pixels(tvi_memory *memory, tvi_node *y, tvi_node *x, tvi_row row);
