// Devices, and the buffers that storages have on them.
#pragma once

#include "layout/gauge.h"
#include "view/storage.h"

#include <tenview/backend.h>

struct tv_device {
    atomic_long references;
    const tv_device_ops *ops;
    void *state;
    char name[];
};

/// Calls an entry of a device's table.
#define TVI_ASK(device, entry, ...) (device)->ops->entry((device)->state, __VA_ARGS__)

/// A counted reference to a buffer.
struct tvi_allocation {
    atomic_long references;
    tv_device *device; ///< with a reference
    tv_buffer buffer;
    pthread_mutex_t lock; ///< over what follows
    struct tvi_mapping *mappings;
    void *address; ///< of a mappable buffer, while there are mappings
};

/// The request's size may be anything. `contents` need to have only that many bytes.
tvi_allocation *tvi_allocation_new(tv_device *device, tv_buffer_request request);

/// Takes over the buffer, if it succeeds.
tvi_allocation *tvi_allocation_adopt(tv_device *device, const tv_buffer *buffer);

tvi_allocation *tvi_allocation_retain(tvi_allocation *allocation);

/// NULL is ignored.
void tvi_allocation_release(tvi_allocation *allocation);

/// Fails while any of the buffer is mapped.
tv_status tvi_check_unmapped(tvi_allocation *allocation);

/// Makes a leaf with strides lie on a device, of which it takes no reference.
void tvi_put_on_device(tvi_storage *storage, tv_device *device, tvi_allocation *allocation);

/// Sets up a storage, on the stack, over a buffer that the caller keeps. Its layout is left to set.
void tvi_device_borrow(tvi_storage *storage, tvi_allocation *allocation);

/// Returns a reference to a buffer with a table's scales, and its offsets after them. The table
/// keeps the first that is made, so that it crosses to its device only once.
tvi_allocation *tvi_table_on(tv_device *device, tvi_table *table, size_t width);
