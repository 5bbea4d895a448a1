// Key-value stores, through which Zarr's bytes come. Link tenview::io.
//
// A key is a path such as "labels/c/0/1", with no empty, "." or ".." segment. Entries are called
// from many threads at once, also on one value, and report failure through tv_fail() of
// backend.h.
#ifndef TENVIEW_STORE_H
#define TENVIEW_STORE_H

#include "base.h"

TV_BEGIN_DECLS

typedef struct tv_store_ops {
    /// Gives the value as it is now: replacing the key must not change what it reads. If there is
    /// no such key, leaves `*value` NULL and succeeds.
    tv_status (*open)(void *context, const char *key, void **value, int64_t *size);
    tv_status (*read)(void *value, int64_t offset, void *buffer, size_t size);
    void (*close)(void *value);

    /// For groups: calls `found` with each segment that follows `prefix` in a key and is not its
    /// last. The prefix is "", or ends with '/'. A failure of `found` ends the call.
    tv_status (*list)(void *context, const char *prefix,
                      tv_status (*found)(void *argument, const char *segment), void *argument);

    // A store that can be written has these four as well.

    /// Starts an empty value, to be written, read and closed. The key gets it only by `publish`,
    /// all at once.
    tv_status (*create)(void *context, const char *key, void **value);
    tv_status (*write)(void *value, int64_t offset, const void *buffer, size_t size);
    tv_status (*publish)(void *value);
    tv_status (*remove)(void *context, const char *key); ///< succeeds if there is no such key

    /// Waits until no other thread or process holds lock number `slot` of the array at `prefix`.
    /// Without these two, writers that share a chunk may undo each other's work.
    tv_status (*lock)(void *context, const char *prefix, uint32_t slot, void **lock);
    void (*unlock)(void *lock);

    /// Optional: the `identity` of tv_storage_options, for the array at `prefix`.
    tv_status (*identify)(void *context, const char *prefix, uint64_t identity[2]);
    void (*release)(void *context); ///< optional; for tv_store_close()
    void *reserved[8];
} tv_store_ops;

typedef struct tv_store {
    const tv_store_ops *ops;
    void *context;
} tv_store;

/// The built-in stores, for wrapping in your own: the files below a directory, and the members of a
/// zip archive, which are read-only.
TV_API tv_status tv_directory_store(const char *path, tv_store *store);
TV_API tv_status tv_zip_store(const char *path, tv_store *store);

TV_API void tv_store_close(tv_store *store);

TV_END_DECLS

#endif
