// Allocation. Each function records TV_ERR_MEMORY when it returns NULL.
#pragma once

#include <stddef.h>

enum {
    TVI_CACHE_LINE = 64
};

/// For objects; free() them.
void *tvi_malloc(size_t size);

/// Makes room for `count` items in an array that has room for `*capacity`, and returns it. On
/// failure the old array is still there.
void *tvi_grow_array(void *items, size_t *capacity, size_t count, size_t item_size);

/// For elements: aligned to `alignment` (a power of two) and to a cache line at least, and on huge
/// pages when large.
void *tvi_buffer_new(size_t size, size_t alignment, bool zeroed);
void tvi_buffer_free(void *buffer);
