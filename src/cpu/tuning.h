// The constants that shape tiles and share out work. Sizes are in bytes. None changes a result.
#pragma once

#include "base/machine.h"
#include "common/arith.h"

/// Up to this many elements, choosing tiles costs more than moving them one by one.
#define TVI_TINY_COUNT 128

/// Contiguous runs of this size are copied as they lie. Streamed ones must be twice as long, and
/// converted ones in the cache may be shorter.
#define TVI_LONG_LINE (4 * TVI_KIB)
#define TVI_LONG_CONVERTED_LINE TVI_KIB

/// A run of this size pays for a kernel call of its own.
#define TVI_LEAST_CALLED_RUN 256

/// In a run this long, stores that stay within cache lines pay for doing its ends apart.
#define TVI_LEAST_ALIGNED_RUN (32 * TVI_KIB)

/// This many elements with one scale, or with scales side by side, pay for a kernel call of their
/// own.
#define TVI_LONG_SCALED_RUN 256

/// A run of bytes with one scale pays for a list of the 256 results from this length on.
#define TVI_LEAST_TRANSLATED 1024

/// Elements that share bytes are unpacked, and packed, in blocks of this many.
#define TVI_HALVES_BLOCK (128 * TVI_KIB)

/// Resampling and colour conversion make strips of up to this size. A byte of them, or one that is
/// transposed or gathered, takes about as long as moving this many.
#define TVI_STRIP_BYTES (96 * TVI_KIB)
#define TVI_COMPUTING_COST 4

/// A long line is cut into segments of this size, for the threads.
#define TVI_SEGMENT (128 * TVI_KIB)

/// Memory gives its full speed to reads of about this length, and most of it at the fair one.
#define TVI_COLUMN_BYTES (2 * TVI_KIB)
#define TVI_FAIR_COLUMN_BYTES 512

/// Streamed rows can be short, which keeps the tile small; an odd number of lines spreads a panel
/// over the cache sets. Ordinary stores want longer rows, for the processor's own prefetching.
#define TVI_STREAMED_ROW_BYTES 448
#define TVI_CACHED_ROW_BYTES TVI_KIB

/// A line of each column must stay in the first-level cache from one row to the next.
#define TVI_MOST_COLUMNS 256

/// Gathering spends a call on each row, so its tiles are larger both ways.
#define TVI_GATHERED_ROW_BYTES(stream) ((stream) ? TVI_KIB : 4 * TVI_KIB)
#define TVI_GATHERED_COLUMN_BYTES (8 * TVI_KIB)

/// Rows up to this size are taken whole if that makes the tile contiguous in the destination.
#define TVI_WHOLE_ROW_BYTES TVI_KIB

/// This tile, its stage and the next must fit the second-level cache. Larger ones gain nothing.
#define TVI_TILE_BYTES tvi_min(tvi_second_cache_size() / 4, 128 * TVI_KIB)

/// Building a panel and streaming it must alternate this finely, or memory sits idle in between.
#define TVI_PANEL_TARGET (2 * TVI_KIB)
#define TVI_CACHED_PANEL_TARGET (8 * TVI_KIB) ///< where nothing waits, fewer calls pay

/// What decides between the shapes of a tile, in hundredths of a clock cycle: to move a cell by
/// itself; to store a vector; to load and look up a window; to load and zip a lane; to start on a
/// row or column; and to start on a tile.
#define TVI_CELL_COST 100
#define TVI_VECTOR_COST 150
#define TVI_WINDOW_COST 200
#define TVI_LANE_COST 80
#define TVI_RUN_COST 300
#define TVI_TILE_COST 10000
#define TVI_CROWDED_COST 4 ///< a factor, for gathering from lines that do not stay in the cache

/// Making a sieve pays once it gathers this many runs. They are best about this long.
#define TVI_LEAST_SIFTED_RUNS 16
#define TVI_SIFTED_ROW_BYTES 512

/// Fewer cells cost more to set up than shuffling saves.
#define TVI_LEAST_SHUFFLED_CELLS 96

/// The widest tables take longer to fill than they save in a smaller copy.
#define TVI_LEAST_WIDELY_SHUFFLED (64 * TVI_KIB)

/// Columns a multiple of 4 KiB apart share a set of the first-level cache. With more in one set
/// than it has ways, the kernel changes its order; with far more, the source is staged in scratch
/// first.
#define TVI_FIRST_LEVEL_CACHE (32 * TVI_KIB)
#define TVI_WAYS 8
#define TVI_MOST_IN_A_SET 12
#define TVI_MOST_STREAMED_IN_A_SET 4 ///< of 16 rows, if they are to be streamed side by side

/// Beyond the cache, the source is prefetched this far ahead, so that memory has answered by the
/// time that the data is needed.
#define TVI_PREFETCH_DISTANCE (32 * TVI_KIB)

/// Kernels that take turns on a run prefetch this far along it, so that memory works during the
/// others' turns. The processor's own prefetching stops at each page.
#define TVI_RUN_AHEAD (4 * TVI_KIB)

/// Whether a copy that reads and writes `bytes` in all should stream and prefetch.
static inline bool tvi_is_beyond_cache(int64_t bytes, int64_t cache)
{
    return bytes > cache / 2;
}

/// The same for one that jumps about, where the processor's own prefetching hides no miss.
static inline bool tvi_is_beyond_cache_in_tiles(int64_t bytes, int64_t cache)
{
    return bytes > cache / 3;
}

/// Shorter stretches of the destination have too few whole lines to stream.
#define TVI_LEAST_STREAMED_RUN 256

/// Each thread gets at least this much to read and write, and takes it in chunks. They are large,
/// so that a repeated copy in the cache finds its lines on the same core: moving them costs more
/// than uneven shares do.
#define TVI_BYTES_PER_THREAD (512 * TVI_KIB)
#define TVI_CHUNK_BYTES (8 * TVI_MIB)

/// A sleeping thread comes too late for a smaller copy, and waking it delays the caller. Such
/// copies are shared only when they come back to back, which is judged by this speed.
#define TVI_BYTES_WORTH_WAKING (16 * TVI_MIB)
#define TVI_SLOWEST_BYTES_PER_NANOSECOND 10

/// Cancellation is looked for each time that a thread has done about this much.
#define TVI_ROUND_BYTES (128 * TVI_MIB)

/// Planning a piece takes about as long as moving this much.
#define TVI_CALL_BYTES (8 * TVI_KIB)

/// Pieces that share rows of the destination up to this size are copied together.
#define TVI_LONGEST_WOVEN_ROW (32 * TVI_KIB)

/// An overlapping copy with a safe order goes through a temporary of this size.
#define TVI_OVERLAP_BLOCK (256 * TVI_KIB)
