// Compiled programs on disk. The cache is disposable, so nothing here fails: an entry that cannot
// be read is a miss, and one that cannot be written is dropped.
#pragma once

#include <stddef.h>

typedef struct tvi_disk_cache {
    int folder;   ///< a descriptor
    size_t limit; ///< the bytes that all entries may take
} tvi_disk_cache;

/// Opens the folder that the environment names, and makes it if need be. Returns false if the cache
/// is turned off, or the folder is not this user's alone to write.
bool tvi_cache_open(tvi_disk_cache *cache);
void tvi_cache_close(tvi_disk_cache *cache);

/// Returns the intact value under `key`, for free(), or NULL.
unsigned char *tvi_cache_read(const tvi_disk_cache *cache, const char *key, size_t *size);

/// Replaces the entry in one step, and then removes the least recently used beyond the limit.
void tvi_cache_write(const tvi_disk_cache *cache, const char *key, const unsigned char *value,
                     size_t size);
