// Scratch memory for the threads of a copy. Blocks are kept for reuse, so copies seldom allocate.
#pragma once

#include "cpu/schedule.h"

#include <stdalign.h>

/// Kernels may read, and write, a little past a buffer's contents.
typedef struct tvi_panel {
    alignas(TVI_CACHE_LINE) uint8_t before[TVI_CACHE_LINE];
    uint8_t bytes[TVI_PANEL_BYTES];
    uint8_t after[TVI_CACHE_LINE];
} tvi_panel;

/// Only the pages that a copy uses are ever touched.
typedef struct tvi_scratch {
    tvi_panel moved, converted;
    int64_t row_dst[TVI_MAX_RUN], row_src[TVI_MAX_RUN];
    int64_t column_dst[TVI_MAX_RUN], column_src[TVI_MAX_RUN], column_stage[TVI_MAX_RUN];
    int64_t run_dst[TVI_MAX_RUN];
    int64_t source_lines[TVI_MAX_LOOKAHEAD];
    uint8_t carry[TVI_MAX_RUN * TVI_CACHE_LINE];
    uint8_t stage[TVI_STAGE_BYTES];
} tvi_scratch;

/// `worker` is a hint: the same worker tends to get the same block, which is then in its cache.
/// Fails, and returns NULL, only if a new block is needed and memory has run out.
tvi_scratch *tvi_scratch_take(int worker);
void tvi_scratch_give_back(tvi_scratch *scratch, int worker);
