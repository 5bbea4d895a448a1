// Zarr's codecs from bytes to bytes.
#pragma once

#include "io/json.h"
#include "io/zarr/workspace.h"

typedef struct tvi_codec tvi_codec;

/// A codec with its configuration.
typedef struct tvi_coder {
    const tvi_codec *codec;
    int level;
    bool checksum;  ///< of zstd
    char inner[16]; ///< blosc's compressor
    int shuffle;    ///< of blosc: 0 for none, 1 by bytes, 2 by bits
    size_t item;    ///< bytes in an element, for blosc and the filters
    size_t block;
} tvi_coder;

/// In the order of encoding.
typedef struct tvi_coders {
    int count;
    tvi_coder each[8];
} tvi_coders;

/// Adds the codec that the metadata calls `name`, for elements of `item` bytes.
tv_status tvi_coders_add(tvi_coders *coders, const char *name, json_object *configuration,
                         size_t item);

/// Gives the name and configuration, in the metadata of a version, for a user's choice such as
/// "zstd:9". The name is NULL for "none".
tv_status tvi_configure_codec(const char *choice, int version, size_t item, const char **name,
                              json_object *configuration);

/// The way back: the compressor as a user would choose it, or "" if there is none.
void tvi_coders_describe(const tvi_coders *coders, char *text, size_t size, bool *checksum);

/// The size of `size` bytes once encoded: at most, and exactly if all codecs are checksums.
size_t tvi_coders_bound(const tvi_coders *coders, size_t size);

/// Both replace `data` by the result, which lies in the workspace unless there are no codecs.
/// Decoding fails if that would exceed `most` bytes.
tv_status tvi_encode(const tvi_coders *coders, tvi_workspace *work, tvi_bytes_at *data);
tv_status tvi_decode(const tvi_coders *coders, tvi_workspace *work, tvi_bytes_at *data,
                     size_t most);

/// Replaces `data`, which must decode to `whole` bytes, by `size` of those from `offset` on.
tv_status tvi_decode_range(const tvi_coders *coders, tvi_workspace *work, tvi_bytes_at *data,
                           size_t whole, size_t offset, size_t size);
