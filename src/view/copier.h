// The visitor that copies: it moves each piece between its two leaves.
#pragma once

#include "common/arith.h"
#include "cpu/copy.h"
#include "view/transfer.h"

#include <stdio.h>

#define TVI_DEFAULT_BUDGET (256 * TVI_MIB)

typedef struct tvi_larder tvi_larder;

typedef struct tvi_copier {
    tvi_visitor visitor;
    tvi_control control;
    int64_t budget;
    struct {
        uint8_t *bytes;
        int64_t size;
    } staging[3];       ///< for a source and for a destination that is not memory, and for a relay
    void *groups[2];    ///< that are open, of the source's storage and of the destination's
    tvi_larder *larder; ///< or NULL
    void (*progress)(void *context, int64_t bytes);
    int detours; ///< temporary files on the way, whose writing is progress too
    /// For a plan that runs on other buffers: memory of the storage `whole` is found at `buffer`.
    struct {
        const tvi_storage *whole;
        uint8_t *buffer;
    } moved[2];      ///< on the source's side, and on the destination's
    void *queue;     ///< for a device's work; with NULL, the copy waits for that
    tv_device *busy; ///< the one whose work has not been waited for
    FILE *story;     ///< if set, pieces are explained there, and not copied
    unsigned story_flags;
} tvi_copier;

/// The buffer of a storage of memory that is read, or written.
static inline uint8_t *tvi_buffer_of(const tvi_storage *storage, bool write,
                                     const tvi_copier *copier)
{
    return storage->whole == copier->moved[write].whole ? copier->moved[write].buffer
                                                        : storage->buffer;
}

static inline void tvi_report_progress(const tvi_copier *copier, int64_t bytes)
{
    if (copier->progress)
        copier->progress(copier->control.context, bytes >> copier->detours);
}

/// Returns one of the staging buffers, with room for `size` bytes; or NULL after a failure.
uint8_t *tvi_staging_buffer(tvi_copier *copier, int which, int64_t size);

/// Copies a piece between two leaves, one block after another.
tv_status tvi_copy_blocks(tvi_transfer *piece, tvi_copier *copier);

/// Copies a piece between two leaves of memory.
tv_status tvi_copy_in_memory(const tvi_transfer *piece, tvi_copier *copier);

/// Copies a transfer whose destination is memory.
tv_status tvi_copy_into_memory(tvi_transfer *transfer, tvi_copier *copier);

/// Gives each of `workers` threads a part of the transfer, cut along `axis`, and a copier of its
/// own. The transfer moves `bytes` in all, and touches no storage of the user's.
tv_status tvi_copier_share(tvi_copier *copier, tvi_transfer *transfer, int axis, int workers,
                           int64_t bytes, tv_status (*work)(tvi_transfer *, tvi_copier *));

void tvi_copier_init(tvi_copier *copier, const tv_copy_options *options);

/// Frees the staging buffers. The copier can still be used, and then needs this again.
void tvi_copier_end(tvi_copier *copier);

/// Copies pinned views with the right capabilities, whose pieces do not get in each other's way.
tv_status tvi_copier_run(tvi_copier *copier, const tv_view *dst, const tv_view *src,
                         const tvi_step *step);
