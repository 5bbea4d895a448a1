// A shelf of workspaces, on which each thread tends to find its own again.
#include "io/zarr/workspace.h"

#include <stdatomic.h>

enum {
    SHELF_SLOTS = 2 * TV_MAX_THREADS,
    LARGEST_KEPT_BUFFER = 8 << 20
};

/// The shelf takes no lock, so a forked child can use it as it finds it.
static tvi_workspace *_Atomic shelf[SHELF_SLOTS];
static thread_local unsigned own_slot;

static tvi_workspace *_Atomic *slot(unsigned attempt)
{
    static atomic_uint threads;
    own_slot = own_slot ? own_slot : ++threads;
    return &shelf[(2 * own_slot + attempt) % SHELF_SLOTS];
}

tvi_workspace *tvi_workspace_take(void)
{
    for (unsigned i = 0; i < SHELF_SLOTS; i++) {
        tvi_workspace *work = *slot(i) ? atomic_exchange(slot(i), NULL) : NULL;
        if (work)
            return work;
    }
    return tvi_zeros(sizeof(tvi_workspace));
}

void tvi_workspace_give_back(tvi_workspace *work)
{
    if (!work)
        return;
    bool small = work->buffers[0].size <= LARGEST_KEPT_BUFFER &&
                 work->buffers[1].size <= LARGEST_KEPT_BUFFER;
    for (unsigned i = 0; small && i < SHELF_SLOTS; i++)
        if (atomic_compare_exchange_strong(slot(i), &(tvi_workspace *){NULL}, work))
            return;
    free(work->buffers[0].bytes);
    free(work->buffers[1].bytes);
    ZSTD_freeDCtx(work->zstd_in);
    ZSTD_freeCCtx(work->zstd_out);
    libdeflate_free_decompressor(work->inflater);
    libdeflate_free_compressor(work->deflater);
    free(work);
}

void tvi_workspace_drop(tvi_workspace **variable)
{
    tvi_workspace_give_back(*variable);
}

uint8_t *tvi_workspace_buffer(tvi_workspace *work, const uint8_t *kept, size_t size)
{
    tvi_bytes_at *buffer = &work->buffers[kept && kept == work->buffers[0].bytes];
    if (!buffer->bytes || buffer->size < size) {
        // Compressed sizes differ a little from chunk to chunk.
        size += tvi_min_size(size / 4, LARGEST_KEPT_BUFFER / 16);
        free(buffer->bytes);
        *buffer = (tvi_bytes_at){tvi_bytes(size), size};
    }
    return buffer->bytes;
}
