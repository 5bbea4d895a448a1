// The visitor that copies: it moves each piece between its two leaves.
#pragma once

#include "base/arith.h"
#include "cpu/copy.h"
#include "view/transfer.h"

#define TVI_DEFAULT_BUDGET (256 * TVI_MIB)

typedef struct tvi_copier {
    tvi_visitor visitor;
    tvi_control control;
    int64_t budget;
    struct {
        uint8_t *bytes;
        int64_t size;
    } staging[2]; ///< for a source and for a destination that is not memory
    /// Source memory at `replaced` is read at `replacement`, for a plan that runs on other buffers.
    const uint8_t *replaced, *replacement;
} tvi_copier;

/// The buffer of a piece whose source is memory.
static inline uint8_t *tvi_source_buffer(const tvi_transfer *piece, const tvi_copier *copier)
{
    uint8_t *buffer = piece->src.storage->buffer;
    return buffer == copier->replaced ? (uint8_t *)copier->replacement : buffer;
}

void tvi_copier_init(tvi_copier *copier, const tv_copy_options *options);

/// Frees the staging buffers. The copier can still be used, and then needs this again.
void tvi_copier_end(tvi_copier *copier);

/// Copies pinned views with the right capabilities, whose pieces do not get in each other's way.
tv_status tvi_copier_run(tvi_copier *copier, const tv_view *dst, const tv_view *src,
                         const tvi_step *step);
