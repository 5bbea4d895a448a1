// A key-value store in memory, for one thread.
#pragma once

#include <tenview/store.h>

extern const tv_store MEMORY_STORE;

/// Values beyond a small number are left out.
void memory_store_put(const char *key, const void *bytes, size_t size);
void memory_store_clear(void);
