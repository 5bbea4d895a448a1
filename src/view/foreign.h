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
    tv_extents group; ///< with `open_group`
    bool encoded, keeps_decoded, in_order, thread_safe, parallel, disposable;
    const void *kind;
    tvi_users users; ///< with `resize`
    uint64_t identity[2];
    pthread_mutex_t turn;
    atomic_uint generation; ///< of the process, when `turn` was made
    char name[];
} tvi_foreign;

/// For a leaf that is not memory.
static inline const tvi_foreign *tvi_as_foreign(const tvi_storage *storage)
{
    return (const tvi_foreign *)storage;
}

/// True if the copy has yet to open a group of the storage, before it can read or write it.
static inline bool tvi_needs_group(const tvi_foreign *foreign, bool write, const tvi_copier *copier)
{
    return foreign->ops.open_group && !copier->groups[write];
}

static inline bool tvi_lends_decoded(const tvi_storage *storage)
{
    return tvi_is_foreign(storage) && tvi_as_foreign(storage)->encoded &&
           tvi_as_foreign(storage)->ops.lend;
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

/// Opens the group that holds `region`, copies `piece` with `work`, and closes it.
tv_status tvi_foreign_in_group(const tvi_foreign *foreign, bool write, const tv_region *region,
                               tv_status (*work)(tvi_transfer *, tvi_copier *), tvi_transfer *piece,
                               tvi_copier *copier);

/// Gives the storage a new shape. Its views have been found to allow that.
tv_status tvi_foreign_resize(tvi_storage *storage, const tv_extents *shape, bool extends);

/// If the view is of a storage with encoded pieces, gives their shape on the view's axes.
bool tvi_encoded_piece_of(const tv_view *view, tv_extents *piece);
