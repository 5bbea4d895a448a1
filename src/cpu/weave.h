// Weaving: pieces that each fill a stretch of the same rows of the destination, as the margins and
// the inside of a padded image do, are copied together, a few rows at a time. One after another,
// each would pass over the same cache lines, and none could stream.
#pragma once

#include "cpu/program.h"

enum {
    TVI_MAX_STRANDS = 16
};

/// One piece. Strides count bytes.
typedef struct tvi_strand {
    const uint8_t *src;
    int64_t width;  ///< of its stretch of each row
    int64_t period; ///< the source has this many bytes for a row; they repeat up to the width
    int64_t column_stride; ///< if not 0, the strand is turned: a row's elements lie this far apart
    int64_t strides[TV_MAX_RANK];
} tvi_strand;

typedef struct tvi_weave {
    int count;         ///< set it to 0 to start
    bool beyond_cache; ///< and this as the copy is
    int64_t element;
    uint8_t *dst;
    int64_t width; ///< of the strands together
    int rank;      ///< of the axes along which there are rows; innermost first
    int64_t sizes[TV_MAX_RANK], strides[TV_MAX_RANK];
    tvi_strand strands[TVI_MAX_STRANDS];
} tvi_weave;

/// Adds a piece that converts nothing, if it has short rows that continue those of the strands so
/// far. Otherwise returns false, and keeps those as they are.
bool tvi_weave_add(tvi_weave *weave, uint8_t *dst, const tvi_layout *to, const uint8_t *src,
                   const tvi_layout *from);

/// Copies the strands, of which there is at least one, on this thread, and removes them.
tv_status tvi_weave_run(tvi_weave *weave, tvi_control *control);
