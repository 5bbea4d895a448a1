// What the two halves of the checkpoint format share.
#pragma once

#include "io/format.h"

#define TVI_WEIGHTS ".safetensors"
#define TVI_INDEX TVI_WEIGHTS ".index.json"

/// The file's state.
typedef struct tvi_checkpoint {
    tv_file **shards;
    size_t count;
    size_t *shard_of;  ///< for each member
    char *entry_point; ///< the index, or the only file
} tvi_checkpoint;

/// The path of a model directory's index, or else of its weights; or NULL after a failure.
char *tvi_find_entry_point(const char *folder);

/// The same, where it is no failure to find none, or several.
tv_status tvi_find_main_file(const char *folder, char **path);

tv_status tvi_checkpoint_save(const tvi_saving *saving);
