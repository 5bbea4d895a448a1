// Host views of tensors on a device.
//
// A buffer that the host can reach in place is mapped once, for all its windows. Of any other, each
// window is copied on the device into a small buffer that is like that, and back. So no buffer is
// worked on while it is mapped, and the queue alone keeps everything in order.
#include "base/error.h"
#include "plan/overlap.h"
#include "view/axes.h"
#include "view/device_copy.h"
#include "view/memory.h"
#include "view/scales.h"

#include <tenview/padding.h>

typedef struct tvi_mapping {
    tvi_storage storage;
    tv_view *view;              ///< retained; and pinned until the mapping ends
    tvi_allocation *allocation; ///< of the view, kept so that pointers stay safe if that moves
    tv_padding padding;
    tvi_layout there, here;  ///< with the padding: on the device, and in the buffer that is mapped
    tvi_allocation *staging; ///< NULL if it is mapped in place
    bool live, writable;
    bool delivered; ///< the caller has got it, so it may hold values to write back
    void *queue;    ///< that it was made on
    void (*let_go)(void *queue, bool unmapped);
    struct tvi_mapping *next; ///< of the same buffer
} mapping;

static tv_status stage(const mapping *self, bool back, void *queue)
{
    tvi_storage staging;
    tvi_device_borrow(&staging, self->staging);
    const tvi_storage *tensor = self->view->storage;
    return back ? tvi_copy_layouts(tensor, &self->there, &staging, &self->here, queue)
                : tvi_copy_layouts(&staging, &self->here, tensor, &self->there, queue);
}

static tv_status check_neighbours(const mapping *self, const tvi_allocation *allocation)
{
    for (const mapping *other = allocation->mappings; other; other = other->next)
        if ((self->writable || other->writable) &&
            tvi_may_overlap(&self->there, &other->there, 0, true))
            return TVI_FAIL(TV_ERR_BUSY,
                            "cannot map %s: some of its elements are mapped already, and one of "
                            "the two mappings can be written",
                            tvi_quote_shape(self->view).chars);
    return TV_OK;
}

/// Under the allocation's lock.
static tv_status begin(mapping *self, tvi_allocation *allocation, bool keep_values, void *queue)
{
    tv_device *device = allocation->device;
    void *address;
    TV_TRY(check_neighbours(self, allocation));
    if (allocation->buffer.mappable) {
        if (!allocation->mappings)
            TV_TRY(TVI_ASK(device, map, queue, &allocation->buffer, &allocation->address));
        self->here = self->there;
        address = allocation->address;
    } else {
        tvi_layout_packed_like(&self->here, &self->there);
        const size_t size = (size_t)tvi_layout_span(&self->here).end;
        if (!(self->staging =
                  tvi_allocation_new(device, (tv_buffer_request){.size = size, .mappable = true})))
            return tvi_failed();
        if (keep_values)
            TV_TRY(stage(self, false, queue));
        TV_TRY(TVI_ASK(device, map, queue, &self->staging->buffer, &address));
    }
    self->storage.buffer = address;
    self->next = allocation->mappings;
    allocation->mappings = self;
    self->live = true;
    return TV_OK;
}

/// Under the allocation's lock.
static tv_status end(mapping *self, tvi_allocation *allocation, void *queue)
{
    if (!self->live)
        return TVI_FAIL(TV_ERR_ARGUMENT, "cannot unmap the view: it has been unmapped already");
    mapping **link = &allocation->mappings;
    while (*link != self)
        link = &(*link)->next;
    *link = self->next;
    self->live = false;
    self->storage.capabilities = TV_CAN_ACCESS_MEMORY;
    self->storage.why_read_only = "it has been unmapped";
    if (!self->staging && allocation->mappings)
        return TV_OK;
    const tvi_allocation *mapped = self->staging ? self->staging : allocation;
    TV_TRY(TVI_ASK(mapped->device, unmap, queue, &mapped->buffer, self->storage.buffer));
    return self->staging && self->writable && self->delivered ? stage(self, true, queue) : TV_OK;
}

static tv_status wait_unless_queued(tv_device *device, const void *queue)
{
    return queue ? TV_OK : device->ops->finish(device->state);
}

static tv_status unmap(mapping *self, void *queue)
{
    tvi_allocation *allocation = self->allocation;
    pthread_mutex_lock(&allocation->lock);
    const bool was_live = self->live;
    tv_status status = end(self, allocation, queue);
    pthread_mutex_unlock(&allocation->lock);
    if (was_live)
        tvi_unpin(self->view);
    return status == TV_OK ? wait_unless_queued(allocation->device, queue) : status;
}

static void destroy(tvi_storage *storage)
{
    mapping *self = (mapping *)storage;
    const bool was_live = self->live;
    if (was_live)
        unmap(self, self->queue);
    if (self->let_go)
        self->let_go(self->queue, was_live);
    tvi_allocation_release(self->staging);
    tvi_allocation_release(self->allocation);
    tv_release(self->view);
}

static void describe(const tvi_storage *storage, tvi_text *text)
{
    const mapping *self = (const mapping *)storage;
    tvi_text_add(text, "%smapped from %s", self->live ? "" : "no longer ",
                 self->allocation->device->name);
}

static const tvi_storage_class MAPPING = {.describe = describe, .destroy = destroy};

static bool has_padding(const mapping *self)
{
    return tvi_layout_count(&self->there) != tv_count(self->view);
}

/// Maps a view that is pinned.
static tv_status map(mapping *self, unsigned access, void *queue)
{
    self->allocation = tvi_allocation_retain(self->view->storage->allocation);
    self->padding = tv_padding_of(self->view);
    tvi_lower(self->view, &self->there);
    tvi_layout_widen(&self->there, &self->padding, 1);
    pthread_mutex_lock(&self->allocation->lock);
    tv_status status =
        begin(self, self->allocation, access & TV_CAN_READ || has_padding(self), queue);
    pthread_mutex_unlock(&self->allocation->lock);
    TV_TRY(status);
    self->storage.layout = self->here;
    tvi_layout_widen(&self->storage.layout, &self->padding, -1);
    self->storage.padding = has_padding(self) ? &self->padding : NULL;
    return wait_unless_queued(self->allocation->device, queue);
}

static tv_view *label_like(tvi_storage *storage, const tv_view *view)
{
    tvi_draft draft;
    TVI_ASSUME(view);
    tvi_keep_format(storage, view);
    tvi_draft_root(&draft, storage);
    tvi_draft_label_like(&draft, view);
    tv_view *host = tvi_draft_finish(&draft);
    if (!view->scales)
        return host;
    tvi_gauge gauge;
    tvi_gauge_of(view, &gauge);
    return tvi_put_scales(host, &gauge);
}

/// Pins the view, if it succeeds.
static mapping *mapping_new(tv_view *view, unsigned access)
{
    if (view && (access == 0 || access & ~(unsigned)TV_CAN_READ_WRITE))
        return TVI_FAIL_NULL(TV_ERR_ARGUMENT, "a view is mapped for reading, for writing, or both");
    TVI_TRY_NULL(tvi_require(view, TV_CAN_MAP | access, "the view"));
    TVI_TRY_NULL(tvi_pin(view));
    mapping *self = tvi_malloc(sizeof *self);
    if (!self)
        tvi_unpin(view);
    return self;
}

tv_view *tv_map_on(void *queue, void (*let_go)(void *queue, bool unmapped), tv_view *view,
                   unsigned access)
{
    mapping *self = mapping_new(view, access);
    if (!self) {
        if (let_go)
            let_go(queue, false);
        return NULL;
    }
    *self = (mapping){.view = tv_retain(view),
                      .writable = access & TV_CAN_WRITE,
                      .queue = queue,
                      .let_go = let_go};
    tvi_storage_init(&self->storage, &MAPPING, TV_CAN_ACCESS_MEMORY | TV_CAN_READ | access);
    self->storage.why_read_only = "it is mapped for reading";
    if (map(self, access, queue) != TV_OK) {
        if (!self->live)
            tvi_unpin(view);
        tvi_storage_destroy(&self->storage);
        return NULL;
    }
    tv_view *host = label_like(&self->storage, view);
    if (host)
        self->delivered = true;
    return host;
}

tv_view *tv_map(tv_view *view, unsigned access)
{
    return tv_map_on(NULL, NULL, view, access);
}

static mapping *mapping_of(const tv_view *host)
{
    TVI_TRY_NULL(tvi_require(host, 0, "the view"));
    if (host->storage->whole->class != &MAPPING)
        return TVI_FAIL_NULL(TV_ERR_ARGUMENT,
                             "cannot unmap the view: it is not one that mapping returned");
    return (mapping *)host->storage->whole;
}

tv_device *tv_mapped_device(const tv_view *host)
{
    const mapping *self = mapping_of(host);
    return self ? self->allocation->device : NULL;
}

tv_status tv_unmap_on(void *queue, tv_view *host)
{
    mapping *self = mapping_of(host);
    return self ? unmap(self, queue) : tvi_failed();
}

tv_status tv_unmap(tv_view *host)
{
    return tv_unmap_on(NULL, host);
}
