// Storage of your own. Fill in a table of functions, and the view that comes back has all of
// tenview's geometry, conversions and copies. docs/backends.md walks through one.
#ifndef TENVIEW_BACKEND_H
#define TENVIEW_BACKEND_H

#include "device_backend.h"
#include "memory.h"

TV_BEGIN_DECLS

/// Strided memory that a storage lends for one region.
typedef struct tv_loan {
    const void *buffer;
    size_t size;
    size_t offset;      ///< bytes from `buffer` to the first element of the region
    tv_extents strides; ///< in bytes
    bool in_bits;       ///< those two count bits, as a 4-bit type needs
    void *token;        ///< the storage's own, for `give_back`
} tv_loan;

/// What a storage can do. Every entry is optional; `read` or `lend` gives TV_CAN_READ, and `write`
/// gives TV_CAN_WRITE. Regions are never empty and lie inside the storage. An entry that fails
/// returns tv_fail(), and the caller of the copy gets that status and message.
typedef struct tv_storage_ops {
    /// Fills `buffer` with the region: packed, last axis fastest, exactly `size` bytes.
    tv_status (*read)(void *context, const tv_region *region, void *buffer, size_t size);
    tv_status (*write)(void *context, const tv_region *region, const void *buffer, size_t size);

    /// For a storage that can skip elements: as `read` and `write`, for `region->size` elements on
    /// each axis that lie `steps` apart (1 or more). Without these, a view with steps is read with
    /// its small gaps included, and written one unbroken box at a time.
    tv_status (*read_steps)(void *context, const tv_region *region, const tv_extents *steps,
                            void *buffer, size_t size);
    tv_status (*write_steps)(void *context, const tv_region *region, const tv_extents *steps,
                             const void *buffer, size_t size);

    /// Shows the region in memory that the storage holds, such as a decoded chunk, so that it goes
    /// straight into the destination. The region lies within one piece. Leaving `loan->buffer` NULL
    /// declines, and `read` is called. After a loan is used, `give_back` is.
    tv_status (*lend)(void *context, const tv_region *region, tv_loan *loan);
    void (*give_back)(void *context, const tv_loan *loan);

    /// For a storage whose pieces lie in groups, as chunks do in a shard. Each read, loan or write
    /// then lies within a group that has been opened for it, and gets `*group` as its context. A
    /// copy opens a group once if it can. `complete` is false if the copy has failed meanwhile.
    tv_status (*open_group)(void *context, const tv_region *region, bool write, void **group);
    tv_status (*close_group)(void *group, bool complete);

    /// Takes on a new shape of the same rank, or fails and keeps the old. Gives TV_CAN_RESIZE to
    /// the view that tv_from_storage() returns.
    tv_status (*resize)(void *context, const tv_extents *shape);

    /// Called once, when the last view goes. Not called if tv_from_storage() fails.
    void (*release)(void *context);

    /// For a storage whose bytes can move: updates the `identity` of its options, before a copy.
    tv_status (*identify)(void *context, uint64_t identity[2]);
    /// For a storage that others may have enlarged: called in place of `resize` when a sub-tensor
    /// extends its parent, which must cut nothing off.
    tv_status (*grow)(void *context, const tv_extents *shape);
    void *reserved[6];
} tv_storage_ops;

typedef struct tv_storage_options {
    const char *name;              ///< what messages call the storage, such as a file's path
    const char *axes;              ///< names, as for tv_with_axes()
    const char *const *axis_names; ///< or one string for each axis, as for tv_with_axis_names()
    const void *kind;              ///< any address, by which tv_storage_of() knows the storage
    /// The shape of the storage's chunks, if it has them. Large requests are then cut along their
    /// edges.
    const tv_extents *piece;
    const tv_extents *group; ///< a multiple of `piece`, for `open_group`
    /// Any access to a piece decodes or encodes all of it. Each request then lies within one piece,
    /// and a copy avoids coming back to it, even if the piece exceeds the budget.
    bool encoded;
    /// Without this, a copy that does come back to an encoded piece asks for all of it, and keeps
    /// it.
    bool keeps_decoded;
    /// A copy into all of the storage writes it in row-major order, as a stream needs.
    bool in_order;
    tv_byte_order byte_order; ///< of the elements in buffers and loans
    /// Entries may be called from several threads at once. By default they take turns.
    bool thread_safe;
    bool parallel; ///< moreover, one copy may call them from all of its threads
    /// Nothing in the storage is worth keeping, so a copy need not look for overflow first.
    bool disposable;
    /// Storages that may hold the same bytes, such as one file opened twice, give the same nonzero
    /// identity. A copy from one to the other then reads everything before it writes.
    uint64_t identity[2];
    void *reserved[8];
} tv_storage_options;

/// Returns a view of all of a storage. The table and options are copied.
TV_API tv_view *tv_from_storage(const tv_storage_ops *ops, void *context, tv_dtype dtype,
                                const tv_extents *shape, const tv_storage_options *options);

/// If `view` is a storage of this `kind`, under any geometry but a reshape, returns its context and
/// sets `map` unless that is NULL. Otherwise returns NULL, which is not a failure.
TV_API void *tv_storage_of(const tv_view *view, const void *kind, tv_index_map *map);

/// Records a failure for this thread, and returns `status`. tv_last_error() may be an argument.
TV_API tv_status tv_fail(tv_status status, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/// Calls `task` for each index below `count`, on tenview's threads. After a failure no more tasks
/// start, and that failure becomes the calling thread's.
TV_API tv_status tv_parallel_for(size_t count, tv_status (*task)(void *context, size_t index),
                                 void *context);

/// Within an entry of the table: the memory budget of the copy that called it, and whether that
/// copy has been cancelled (TV_ERR_CANCELLED, to be returned) or not (TV_OK).
TV_API size_t tv_current_budget(void);
TV_API tv_status tv_check_cancelled(void);

TV_END_DECLS

#endif
