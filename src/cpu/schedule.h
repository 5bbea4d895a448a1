// A schedule: how the CPU walks a plan's loop nest, tile by tile.
//
// A *cell* is a run of elements that is contiguous on both sides, often just one element. A *tile*
// is rows by columns of cells. Where the layouts allow, each row is contiguous in the destination
// and each column in the source; either may span several short axes. A tile is written a *panel*
// of rows at a time. Strides and offsets here count bytes.
#pragma once

#include "base/text.h"
#include "cpu/pipeline.h"

enum {
    TVI_MAX_RUN = 4096,       ///< rows or columns in a tile that needs tables of offsets
    TVI_MAX_LOOKAHEAD = 8192, ///< cache lines
    TVI_MAX_RUN_AXES = 16,
    TVI_STAGE_BYTES = 640 * 1024,
    TVI_PANEL_BYTES = 64 * 1024,
};

typedef enum tvi_mover {
    TVI_LINE,      ///< one row, contiguous on both sides
    TVI_FILL,      ///< one row that repeats one cell
    TVI_SHUFFLE,   ///< by a tvi_pattern
    TVI_TRANSPOSE, ///< in registers
    TVI_GATHER,    ///< cell by cell
} tvi_mover;

/// The rows or the columns of a tile.
typedef struct tvi_run {
    int rank;
    tvi_axis axes[TVI_MAX_RUN_AXES]; ///< innermost first; the last may be a block of a longer axis
    int64_t count;
    int loop;           ///< the one that steps through that axis's blocks, or -1
    int64_t last_count; ///< in that loop's last tile
} tvi_run;

typedef struct tvi_schedule {
    uint64_t serial; ///< the same only in its copies, and never 0
    tvi_mover mover;
    int64_t dst_offset, src_offset, index_offset;
    tvi_run cell;                 ///< of elements, on several axes only if their scales differ
    int64_t dst_width, src_width; ///< of a cell
    int64_t width;                ///< of a cell while it is moved
    tvi_run rows, columns;
    int64_t panel_rows;
    int64_t run_rows; ///< this many rows follow each other in the destination
    int loop_count;
    int64_t tiles;
    int64_t lookahead; ///< the source is prefetched this many tiles ahead, or 0
    int64_t bytes;     ///< read and written, in all

    bool dense_rows;    ///< each row is contiguous in the destination
    bool dense_columns; ///< each column is contiguous in the source
    bool dense_source;  ///< and follows the one before
    bool crowded;       ///< many columns share a cache set
    bool staged;        ///< the tile's source is first copied to scratch
    bool convert_first; ///< and converted then, because that makes it narrower
    bool buffered;      ///< panels are built in scratch, not in the destination
    bool stream;
    bool direct; ///< whole lines can be streamed as they are transposed, with no panel
    /// Those that gather by a sieve: the rows, or on the way to the stage the columns. Or NULL.
    const tvi_kernels *sifting;
    int64_t lap_pixels, lap_src; ///< a shuffled tile may span several rows of an image: its laps
    tvi_axis loops[TV_MAX_RANK]; ///< over tiles, innermost first
    tvi_pattern pattern;
} tvi_schedule;

/// The bytes of the struct that mean anything.
static inline size_t tvi_schedule_size(const tvi_schedule *s)
{
    return s->mover == TVI_SHUFFLE
               ? sizeof *s
               : offsetof(tvi_schedule, loops) + (size_t)s->loop_count * sizeof s->loops[0];
}

/// `cache` is the size of the last-level cache: larger copies stream.
void tvi_schedule_init(tvi_schedule *schedule, const tvi_nest *nest, const tvi_pipeline *pipeline,
                       int64_t cache);

/// Fills `table` with the offset of each row or column, on one side.
void tvi_run_offsets(const tvi_run *run, bool dst, int64_t *table);

/// Fills `table` with an offset in each cache line of a tile's source, in ascending order, and
/// returns their number.
int64_t tvi_source_lines(const tvi_schedule *schedule, int64_t table[TVI_MAX_LOOKAHEAD]);

void tvi_schedule_describe(const tvi_schedule *schedule, tvi_text *text);
