// The memory that codecs work in: two buffers, and the libraries' contexts. It is kept for reuse,
// and so stays in the cache.
#pragma once

#include "io/support.h"

#include <libdeflate.h>
#include <zstd.h>

typedef struct tvi_bytes_at {
    uint8_t *bytes;
    size_t size;
} tvi_bytes_at;

typedef struct tvi_workspace {
    tvi_bytes_at buffers[2];
    ZSTD_DCtx *zstd_in;
    ZSTD_CCtx *zstd_out;
    struct libdeflate_decompressor *inflater;
    struct libdeflate_compressor *deflater;
    int deflater_level;
} tvi_workspace;

tvi_workspace *tvi_workspace_take(void);
void tvi_workspace_give_back(tvi_workspace *work); ///< NULL is ignored

#define TVI_WORKSPACE __attribute__((cleanup(tvi_workspace_drop))) tvi_workspace
void tvi_workspace_drop(tvi_workspace **variable);

/// Returns the buffer that is not `kept`, with room for `size` bytes; or NULL after a failure.
uint8_t *tvi_workspace_buffer(tvi_workspace *work, const uint8_t *kept, size_t size);
