// Storage behind a table of the user's functions.
#pragma once

#include "view/copier.h"

#include <tenview/backend.h>

typedef struct tvi_foreign {
    tvi_storage storage;
    tv_storage_ops ops;
    void *context;
    bool chunked;
    tv_extents piece; ///< the whole shape, unless `chunked`
    bool thread_safe, disposable;
    uint64_t identity[2];
    pthread_mutex_t turn;
    atomic_uint forks; ///< of the process, when `turn` was made
    char name[];
} tvi_foreign;

/// For a leaf that is not memory.
static inline const tvi_foreign *tvi_as_foreign(const tvi_storage *storage)
{
    return (const tvi_foreign *)storage;
}

/// A box of a storage's elements, `steps` apart.
typedef struct tvi_request {
    tv_region region;
    tv_extents steps;
    bool stepped; ///< some step is not 1
    int64_t count, bytes;
} tvi_request;

/// Reads or writes a request through a packed buffer.
tv_status tvi_foreign_move(const tvi_foreign *foreign, bool write, const tvi_request *request,
                           void *buffer, tvi_copier *copier);

/// Asks for a loan of `region`. If there is one, calls `use` with it as a storage of memory, and
/// sets `lent`.
tv_status tvi_foreign_borrow(const tvi_foreign *foreign, const tv_region *region, bool *lent,
                             tv_status (*use)(const tvi_storage *loan, void *argument),
                             void *argument, tvi_copier *copier);
