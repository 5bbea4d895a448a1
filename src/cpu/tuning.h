// The constants that shape tiles and share out work. Sizes are in bytes. None changes a result.
#pragma once

#include "base/arith.h"

#ifdef TVI_TUNE
#include <stdlib.h>
extern int tvi_epoch;
#define TUNE(name, value) ({static int64_t v_; static int e_ = -1; if (e_ != tvi_epoch) {char *e = getenv(#name); v_ = e ? atol(e) : (value); e_ = tvi_epoch;} v_;})
#else
#define TUNE(name, value) (value)
#endif

/// Up to this many elements, choosing tiles costs more than moving them one by one.
#define TVI_TINY_COUNT 128

/// Contiguous runs of this size are copied as they lie. When they are converted and stay in the
/// cache, a shorter one already pays for the call.
#define TVI_LONG_LINE (4 * TVI_KIB)
#define TVI_LONG_CONVERTED_LINE 256

/// A long line is cut into segments of this size, for the threads.
#define TVI_SEGMENT (128 * TVI_KIB)

/// Memory gives its full speed to reads of about this length, but takes streamed writes of two
/// lines as well as long ones. Short rows keep the tile small.
#define TVI_COLUMN_BYTES TUNE(COLB, 2 * TVI_KIB)
#define TVI_FAIR_COLUMN_BYTES 512
#define TVI_STREAMED_ROW_BYTES TUNE(SROWB, 192)
#define TVI_CACHED_ROW_BYTES TUNE(CROWB, 512)

/// Rows up to this size are taken whole if that makes the tile contiguous in the destination.
#define TVI_WHOLE_ROW_BYTES TUNE(WROWB, TVI_KIB)

/// This tile and the next must fit the second-level cache, and a panel the first.
#define TVI_TILE_BYTES TUNE(TILEB, 128 * TVI_KIB)
#define TVI_PANEL_TARGET TUNE(PANELB, 2 * TVI_KIB)

/// Smaller tiles cost more to set up than registers save over gathering.
#define TVI_LEAST_TILE_BYTES 384
#define TVI_LEAST_SHUFFLE_BYTES 128

/// Columns a multiple of 4 KiB apart share a cache set. With more than this many in one, the
/// source is staged in scratch first.
#define TVI_MOST_IN_A_SET TUNE(INSET, 32)

#define TVI_WAYS 8
#define TVI_FIRST_LEVEL_CACHE (32 * TVI_KIB)

/// Beyond the cache, the source is prefetched this far ahead, so that memory has answered by the time that the data is needed.
#define TVI_PREFETCH_DISTANCE TUNE(PFD, 64 * TVI_KIB)

/// Whether a copy that reads and writes `bytes` in all should stream and prefetch.
static inline bool tvi_is_beyond_cache(int64_t bytes, int64_t cache)
{
    return bytes > cache / 4 * 3;
}

/// Shorter stretches of the destination have too few whole lines to stream.
#define TVI_LEAST_STREAMED_RUN 256

/// Each thread gets at least this much to read and write, and takes it in chunks.
#define TVI_BYTES_PER_THREAD TUNE(THREADB, 512 * TVI_KIB)
#define TVI_CHUNK_BYTES TUNE(CHUNKB, 8 * TVI_MIB)

/// Cancellation is looked for each time that a thread has done about this much.
#define TVI_ROUND_BYTES (128 * TVI_MIB)

/// Planning a piece takes about as long as moving this much.
#define TVI_CALL_BYTES (8 * TVI_KIB)

/// Pieces that share rows of the destination up to this size are copied together.
#define TVI_LONGEST_WOVEN_ROW TUNE(WOV, 32 * TVI_KIB)

/// An overlapping copy with a safe order goes through a temporary of this size.
#define TVI_OVERLAP_BLOCK (256 * TVI_KIB)
