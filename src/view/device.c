// The lives of devices and of their buffers.
#include "view/device.h"

#include "base/alloc.h"
#include "base/error.h"
#include "view/memory.h"

#include <stdlib.h>
#include <string.h>

/// Half-bytes are written by atomics on the word around them.
static constexpr size_t WORD = 4;

tv_device *tv_device_new(const tv_device_ops *ops, void *state, const char *name)
{
    TVI_TRY_NULL(TVI_GIVEN(ops));
    TVI_TRY_NULL(TVI_GIVEN(name));
    if (!(ops->allocate && ops->free && ops->read && ops->write && ops->map && ops->unmap &&
          ops->copy && ops->explain && ops->finish && ops->release))
        return TVI_FAIL_NULL(TV_ERR_ARGUMENT, "the table of %s lacks an entry", name);
    tv_device *device = tvi_malloc(sizeof *device + strlen(name) + 1);
    if (device) {
        *device = (tv_device){1, ops, state};
        memcpy(device->name, name, strlen(name) + 1);
    }
    return device;
}

void *tv_device_state(const tv_device *device, const tv_device_ops *ops)
{
    return device && device->ops == ops ? device->state : NULL;
}

tv_device *tv_device_retain(tv_device *device)
{
    if (device)
        atomic_fetch_add_explicit(&device->references, 1, memory_order_relaxed);
    return device;
}

void tv_device_release(tv_device *device)
{
    if (device && atomic_fetch_sub(&device->references, 1) == 1) {
        device->ops->release(device->state);
        free(device);
    }
}

const char *tv_device_name(const tv_device *device)
{
    return device ? device->name : "cpu";
}

tv_device *tv_device_of(const tv_view *view)
{
    return view ? view->storage->device : NULL;
}

tvi_allocation *tvi_allocation_adopt(tv_device *device, const tv_buffer *buffer)
{
    tvi_allocation *allocation = tvi_malloc(sizeof *allocation);
    if (allocation)
        *allocation = (tvi_allocation){.references = 1,
                                       .device = tv_device_retain(device),
                                       .buffer = *buffer,
                                       .lock = PTHREAD_MUTEX_INITIALIZER};
    return allocation;
}

tvi_allocation *tvi_allocation_new(tv_device *device, tv_buffer_request request)
{
    const size_t given = request.size;
    void *whole = NULL;
    request.size = given > 0 ? (given + WORD - 1) / WORD * WORD : WORD;
    if (request.contents && request.size > given) {
        if (!(whole = tvi_buffer_new(request.size, WORD, true)))
            return NULL;
        request.contents = memcpy(whole, request.contents, given);
    }
    tv_buffer buffer;
    tv_status status = TVI_ASK(device, allocate, &request, &buffer);
    tvi_buffer_free(whole);
    TVI_TRY_NULL(status);
    tvi_allocation *allocation = tvi_allocation_adopt(device, &buffer);
    if (!allocation)
        TVI_ASK(device, free, &buffer);
    return allocation;
}

tvi_allocation *tvi_allocation_retain(tvi_allocation *allocation)
{
    atomic_fetch_add_explicit(&allocation->references, 1, memory_order_relaxed);
    return allocation;
}

void tvi_allocation_release(tvi_allocation *allocation)
{
    if (!allocation || atomic_fetch_sub(&allocation->references, 1) > 1)
        return;
    TVI_ASK(allocation->device, free, &allocation->buffer);
    tv_device_release(allocation->device);
    pthread_mutex_destroy(&allocation->lock);
    free(allocation);
}

tv_status tvi_check_unmapped(tvi_allocation *allocation)
{
    pthread_mutex_lock(&allocation->lock);
    bool mapped = allocation->mappings != NULL;
    pthread_mutex_unlock(&allocation->lock);
    if (!mapped)
        return TV_OK;
    return TVI_FAIL(TV_ERR_BUSY,
                    "%s cannot work on a tensor while a part of it is mapped: unmap that, or close "
                    "its accessor, first",
                    allocation->device->name);
}

void tvi_put_on_device(tvi_storage *storage, tv_device *device, tvi_allocation *allocation)
{
    storage->capabilities = (storage->capabilities & TV_CAN_READ_WRITE) | TV_CAN_MAP;
    storage->one_piece = false;
    storage->has_foreign = true;
    storage->buffer = NULL;
    storage->device = device;
    storage->allocation = allocation;
}

void tvi_device_borrow(tvi_storage *storage, tvi_allocation *allocation)
{
    tvi_memory_borrow(storage, NULL);
    tvi_put_on_device(storage, allocation->device, allocation);
}

static void forget_upload(void *allocation)
{
    tvi_allocation_release(allocation);
}

tvi_allocation *tvi_table_on(tv_device *device, tvi_table *table, size_t width)
{
    tvi_allocation *kept = atomic_load(&table->upload);
    if (kept && kept->device == device)
        return tvi_allocation_retain(kept);
    size_t size = (size_t)table->count * width * (table->offsets ? 2 : 1);
    tvi_allocation *made =
        tvi_allocation_new(device, (tv_buffer_request){.size = size, .contents = table->scales});
    void *none = NULL;
    if (!made || !atomic_compare_exchange_strong(&table->upload, &none, made))
        return made;
    table->forget = forget_upload;
    return tvi_allocation_retain(made);
}

tv_status tv_placement_of(const tv_view *view, tv_placement *placement)
{
    TV_TRY(TVI_GIVEN(placement));
    TV_TRY(tvi_require(view, TV_CAN_MAP, "the view"));
    TV_TRY(tvi_pin(view));
    tv_status status = tvi_check_unmapped(view->storage->allocation);
    placement->buffer = view->storage->allocation->buffer;
    tv_tensor_layout_of(view, &placement->layout);
    tvi_unpin(view);
    return status;
}
