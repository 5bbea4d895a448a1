// Storage: what views look at. It is a leaf (memory, on the host or a device, or a table of the
// user's functions); or it is derived from other views (a value step, a join, a pad or a reshape);
// or it is computed from them a strip at a time (resampling, colour conversion), and then counts as
// a leaf.
#pragma once

#include "base/spin.h"
#include "base/text.h"
#include "layout/layout.h"
#include "layout/pixels.h"

#include <pthread.h>
#include <stdatomic.h>
#include <tenview/memory.h>

/// The most derived storages, one on top of another.
enum {
    TVI_MAX_DEPTH = 64
};

typedef struct tvi_storage tvi_storage;
typedef struct tvi_side tvi_side;
typedef struct tvi_transfer tvi_transfer;
typedef struct tvi_visitor tvi_visitor;
typedef struct tvi_recipe tvi_recipe;
typedef struct tvi_allocation tvi_allocation;

typedef struct tvi_storage_class {
    /// NULL for a leaf. Rewrites `side` of `transfer` in terms of the storage's inputs, in as many
    /// pieces as that takes, and calls tvi_walk() on each.
    tv_status (*resolve)(tvi_transfer *transfer, tvi_side *side, tvi_visitor *visitor);
    /// Says where the elements are, such as "in memory".
    void (*describe)(const tvi_storage *storage, tvi_text *text);
    /// Lets go of what the storage holds, but not of the struct. May be NULL.
    void (*destroy)(tvi_storage *storage);
    bool cuts;                ///< `resolve` may make several pieces
    const tvi_recipe *recipe; ///< of a computed storage
} tvi_storage_class;

/// What a storage whose layout can change must know about its users.
typedef struct tvi_users {
    tv_view *owners;      ///< the first of the views that can resize it
    tv_view *others;      ///< and of the rest
    tvi_spin listing;     ///< over those lists
    atomic_long pins;     ///< negative while the layout changes
    pthread_mutex_t lock; ///< held meanwhile
} tvi_users;

/// Sets each view's link back from the links forward, which are whole at any moment.
void tvi_mend_lists(tvi_users *users);

static inline void tvi_lock_list(tvi_users *users)
{
    if (tvi_spin_lock(&users->listing))
        tvi_mend_lists(users);
}

static inline void tvi_unlock_list(tvi_users *users)
{
    tvi_spin_unlock(&users->listing);
}

struct tvi_storage {
    const tvi_storage_class *class;
    atomic_long references; ///< its views; with `users`, 1 for all of them
    unsigned capabilities;  ///< TV_CAN_ACCESS_MEMORY marks memory
    const char *why_read_only;
    int depth, steps; ///< derived storages, and value steps, on the longest way to a leaf
    bool one_piece;   ///< it resolves to one piece of memory, whatever the view
    bool has_foreign; ///< some leaf is, or is computed from, a table of the user's functions or a
                      ///< device
    bool has_computed;
    bool has_mapped;      ///< some leaf is memory that maps a file
    bool has_encoded;     ///< some leaf decodes a whole piece for any access
    bool has_cuts;        ///< some storage on the way to a leaf may make several pieces
    bool cuts_at_blocks;  ///< it is a value step whose scales may cut a transfer into pieces
    bool several_devices; ///< its leaves lie on more than one
    tv_device *device;    ///< of the first leaf that is on one
    int index_bits;       ///< that the value steps on one way to a leaf need, at most
    tvi_pixels pixels;    ///< the other fields mean nothing without a format
    tvi_users *users;     ///< NULL if the layout is fixed

    // Leaves with strides only:
    uint8_t *buffer;
    tvi_allocation *allocation; ///< in its place, on a device
    bool unallocated;
    bool constant;             ///< it holds a value of the library's, not the user's data
    const tv_padding *padding; ///< NULL for none
    uint64_t identity[2];      ///< with `has_mapped`, as in tv_wrap_options; set in the whole only
    const void *mapping;
    const tvi_storage *whole; ///< the storage that this one is another layout of, or itself

    tvi_layout layout; ///< packed, unless the storage has strides
};

static inline bool tvi_is_memory(const tvi_storage *storage)
{
    return storage->capabilities & TV_CAN_ACCESS_MEMORY;
}

static inline bool tvi_is_on_device(const tvi_storage *storage)
{
    return storage->capabilities & TV_CAN_MAP;
}

static inline bool tvi_has_strides(const tvi_storage *storage)
{
    return tvi_is_memory(storage) || tvi_is_on_device(storage);
}

static inline bool tvi_is_foreign(const tvi_storage *storage)
{
    return !tvi_has_strides(storage) && !storage->class->resolve && !storage->class->recipe;
}

/// Sets all but the layout. The storage has no references until it has a view.
void tvi_storage_init(tvi_storage *storage, const tvi_storage_class *class, unsigned capabilities);

/// Allocates a struct of `size` bytes that starts with a storage, and initialises that.
void *tvi_storage_new(size_t size, const tvi_storage_class *class, unsigned capabilities);
void tvi_storage_destroy(tvi_storage *storage);

/// Makes `input` one of the views that a derived storage stands on. It is pinned and retained until
/// tvi_let_go(); the storage loses the capabilities that it lacks.
tv_status tvi_storage_add_input(tvi_storage *storage, tv_view *input);

/// A storage that stands on one view starts with this.
typedef struct tvi_layer {
    tvi_storage storage;
    tv_view *input;
} tvi_layer;

/// Allocates a struct of `size` bytes that starts with a layer, with a packed layout of a checked
/// shape. Its class destroys it with tvi_layer_destroy().
void *tvi_layer_new(size_t size, const tvi_storage_class *class, unsigned capabilities,
                    tv_view *input, tv_dtype dtype, const tv_extents *shape);
void tvi_layer_destroy(tvi_storage *storage);
