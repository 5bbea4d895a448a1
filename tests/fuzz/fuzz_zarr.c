// The input is a Zarr store: for each value its key, a newline, its bytes, and "\n@@".
#include "fuzz.h"
#include "memory_store.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const char *at = (const char *)data, *end = at + size;
    for (const char *stop; (stop = memmem(at, (size_t)(end - at), "\n@@", 3)); at = stop + 3) {
        const char *newline = memchr(at, '\n', (size_t)(stop - at));
        if (!newline)
            continue;
        char *key = strndup(at, (size_t)(newline - at));
        memory_store_put(key, newline + 1, (size_t)(stop - newline - 1));
        free(key);
    }
    tv_set_threads(1);
    explore("store", &(tv_open_options){.store = &MEMORY_STORE});
    memory_store_clear();
    return 0;
}
