// Scratch memory for the threads of a copy. Blocks are kept for reuse, so copies seldom allocate.
#pragma once

#include "cpu/schedule.h"

/// Kernels may read, and write, a little past a buffer's contents.
typedef struct tvi_panel {
    alignas(TVI_CACHE_LINE) uint8_t before[TVI_CACHE_LINE];
    uint8_t bytes[TVI_PANEL_BYTES];
    uint8_t after[TVI_CACHE_LINE];
} tvi_panel;

/// Only the pages that a copy uses are ever touched.
typedef struct tvi_scratch {
    uint64_t prepared; ///< the serial of the schedule whose tables it holds, or 0
    tvi_panel moved, converted;
    int64_t row_dst[TVI_MAX_RUN], row_src[TVI_MAX_RUN];
    int64_t column_dst[TVI_MAX_RUN], column_src[TVI_MAX_RUN], column_stage[TVI_MAX_RUN];
    int64_t run_dst[TVI_MAX_RUN];
    int64_t source_lines[TVI_MAX_LOOKAHEAD], source_line_count;
    uint8_t carry[TVI_MAX_RUN * TVI_CACHE_LINE];
    alignas(TVI_CACHE_LINE) uint8_t stage[TVI_STAGE_BYTES];
    tvi_sieve sieves[2]; ///< for whole tiles, and for the last along an axis
    tvi_feed feeds[TVI_MAX_PLAN_STEPS];
} tvi_scratch;

/// For the control's worker, or the `helper`th after it. The same worker tends to get the same
/// block at each level, which is then in its cache. Fails, and returns NULL, only if a new block is
/// needed and memory has run out.
tvi_scratch *tvi_scratch_take(const tvi_control *control, int helper);
void tvi_scratch_give_back(tvi_scratch *scratch, const tvi_control *control, int helper);

/// The same for any use but running a schedule. Copies meanwhile take their blocks a level down.
tvi_scratch *tvi_scratch_enter(tvi_control *control);
void tvi_scratch_leave(tvi_scratch *scratch, tvi_control *control);
