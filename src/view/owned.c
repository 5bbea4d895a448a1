// Lays a frame out, and keeps the buffer and its values in step with that.
#include "view/owned.h"

#include "base/error.h"
#include "common/arith.h"
#include "view/device_copy.h"
#include "view/memory.h"

#include <tenview/resize.h>

static constexpr size_t LARGEST_ROW_ALIGNMENT = 2 * TVI_MIB;

typedef struct owned {
    tvi_storage storage;
    tvi_users users;
    tvi_frame frame;
    uint32_t grown; ///< a bit for each axis that has grown before
} owned;

/// Gives a leaf a new buffer, on its device if it has one.
static tv_status take_buffer(tvi_storage *leaf, size_t size, size_t alignment, bool zeroed)
{
    if (leaf->device)
        leaf->allocation =
            tvi_allocation_new(leaf->device, (tv_buffer_request){.size = size, .zeroed = zeroed});
    else
        leaf->buffer = tvi_buffer_new(size, alignment, zeroed);
    return leaf->buffer || leaf->allocation ? TV_OK : tvi_failed();
}

static void drop_buffer(const tvi_storage *leaf)
{
    tvi_buffer_free(leaf->buffer);
    tvi_allocation_release(leaf->allocation);
}

static void destroy(tvi_storage *storage)
{
    pthread_mutex_destroy(&storage->users->lock);
    drop_buffer(storage);
    tv_device_release(storage->device);
}

static const tvi_storage_class OWNED = {.describe = tvi_describe_memory, .destroy = destroy};

const tvi_frame *tvi_frame_of(const tvi_storage *storage)
{
    return &((const owned *)storage)->frame;
}

tv_status tvi_check_row_alignment(size_t alignment)
{
    if ((alignment & (alignment - 1)) == 0 && alignment <= LARGEST_ROW_ALIGNMENT)
        return TV_OK;
    return TVI_FAIL(TV_ERR_ARGUMENT, "row alignment %zu is not a power of two up to %zu", alignment,
                    LARGEST_ROW_ALIGNMENT);
}

/// Works out a frame's layout, and the bytes that it takes.
static tv_status lay_out(const tvi_frame *frame, tvi_layout *layout, size_t *size)
{
    tv_extents room;
    TV_TRY(tvi_padded_shape(&room, frame->dtype, &frame->capacity, &frame->padding));
    int64_t bits = tvi_types[frame->dtype].bits, lead = 0;
    if (frame->row_alignment > 0 && room.rank > 0) {
        int64_t unit = tvi_max(8 * (int64_t)frame->row_alignment / bits, 1);
        int64_t *row = &room.v[room.rank - 1];
        *row = tvi_ceil_div(*row, unit) * unit;
        lead = (unit - frame->padding.before.v[room.rank - 1] % unit) % unit;
        TV_TRY(tvi_check_shape(frame->dtype, &room));
    }
    tvi_layout_packed(layout, frame->dtype, &room);
    layout->offset = lead * bits;
    *size = (size_t)tvi_layout_span(layout).end;
    tvi_layout_widen(layout, &frame->padding, -1);
    tvi_extents_copy(&layout->shape, &frame->shape);
    return TV_OK;
}

static bool has_padding(const tv_padding *padding)
{
    for (int i = 0; i < padding->before.rank; i++)
        if (padding->before.v[i] > 0 || padding->after.v[i] > 0)
            return true;
    return false;
}

static tv_status allocate(owned *self, bool zeroed, bool deferred)
{
    size_t size;
    TV_TRY(lay_out(&self->frame, &self->storage.layout, &size));
    if (!deferred)
        TV_TRY(take_buffer(&self->storage, size, self->frame.row_alignment, zeroed));
    self->storage.unallocated = deferred;
    self->storage.padding = has_padding(&self->frame.padding) ? &self->frame.padding : NULL;
    return TV_OK;
}

static tv_view *new_tensor(tv_dtype dtype, const tv_extents *shape, const tv_alloc_options *options,
                           bool zeroed)
{
    static const tv_alloc_options DEFAULTS;
    options = options ? options : &DEFAULTS;
    TVI_TRY_NULL(tvi_check_shape(dtype, shape));
    TVI_TRY_NULL(tvi_check_row_alignment(options->row_alignment));
    owned *self = tvi_storage_new(sizeof *self, &OWNED, TVI_MEMORY);
    if (!self)
        return NULL;
    self->users = (tvi_users){.lock = PTHREAD_MUTEX_INITIALIZER};
    self->storage.users = &self->users;
    if (options->device)
        tvi_put_on_device(&self->storage, tv_device_retain(options->device), NULL);
    self->grown = 0;
    self->frame.dtype = dtype;
    self->frame.row_alignment = options->row_alignment;
    tvi_extents_copy(&self->frame.shape, shape);
    tvi_extents_copy(&self->frame.capacity, shape);
    if (tvi_take_padding(&self->frame.padding, options->padding, shape->rank) != TV_OK ||
        allocate(self, zeroed, options->deferred) != TV_OK) {
        tvi_storage_destroy(&self->storage);
        return NULL;
    }
    return tvi_root_view(&self->storage, options->axes, options->axis_names);
}

tv_view *tv_empty(tv_dtype dtype, const tv_extents *shape, const tv_alloc_options *options)
{
    return new_tensor(dtype, shape, options, false);
}

tv_view *tv_zeros(tv_dtype dtype, const tv_extents *shape, const tv_alloc_options *options)
{
    return new_tensor(dtype, shape, options, true);
}

bool tv_is_allocated(const tv_view *view)
{
    return view && !view->storage->unallocated;
}

tv_status tv_allocate(tv_view *view)
{
    TV_TRY(tvi_require(view, 0, "the view"));
    return view->storage->unallocated ? allocate((owned *)view->storage, true, false) : TV_OK;
}

bool tvi_shrinks(const tv_extents *from, const tv_extents *to)
{
    for (int i = 0; i < from->rank; i++)
        if (to->v[i] < from->v[i])
            return true;
    return false;
}

/// Returns the axes that grow.
static uint32_t choose_capacity(const owned *self, tvi_frame *frame)
{
    const tvi_frame *old = &self->frame;
    tvi_extents_copy(&frame->capacity, &frame->shape);
    if (self->storage.unallocated || frame->dtype != old->dtype ||
        frame->shape.rank != old->shape.rank || tvi_shrinks(&old->shape, &frame->shape) ||
        tv_extents_count(&old->shape) == 0)
        return 0;
    uint32_t growing = 0;
    for (int i = 0; i < old->shape.rank; i++) {
        growing |= (uint32_t)(frame->shape.v[i] > old->shape.v[i]) << i;
        bool again = frame->shape.v[i] > old->capacity.v[i] && (self->grown >> i & 1);
        frame->capacity.v[i] = tvi_max(frame->shape.v[i], old->capacity.v[i] * (again ? 2 : 1));
    }
    return growing;
}

/// The new elements may lie where padding was written.
static tv_status clear_new_elements(const owned *self, const tvi_layout *grown)
{
    static const uint8_t ZERO[16];
    tvi_storage zero;
    tvi_memory_borrow(&zero, ZERO);
    tvi_layout slab = *grown;
    for (int i = 0; i < slab.shape.rank; i++) {
        int64_t kept = self->frame.shape.v[i];
        slab.offset = grown->offset + kept * slab.strides[i];
        slab.shape.v[i] -= kept;
        tvi_layout zeros = {.dtype = slab.dtype, .shape = slab.shape};
        TV_TRY(tvi_copy_layouts(&self->storage, &slab, &zero, &zeros, NULL));
        slab.shape.v[i] = kept;
    }
    return TV_OK;
}

/// Copies the elements that both frames have; and the old padding too, if the shape stays.
static tv_status carry_over(const owned *self, const tvi_storage *fresh, const tvi_layout *layout)
{
    tvi_layout to = *layout, from = self->storage.layout;
    if (to.shape.rank != from.shape.rank)
        return TV_OK;
    if (tv_extents_equal(&to.shape, &from.shape)) {
        tvi_layout_widen(&to, &self->frame.padding, 1);
        tvi_layout_widen(&from, &self->frame.padding, 1);
    }
    for (int i = 0; i < to.shape.rank; i++)
        to.shape.v[i] = from.shape.v[i] = tvi_min(to.shape.v[i], from.shape.v[i]);
    return tvi_copy_layouts(fresh, &to, &self->storage, &from, NULL);
}

static bool same_but_for_shape(const tvi_frame *a, const tvi_frame *b)
{
    return a->dtype == b->dtype && a->row_alignment == b->row_alignment &&
           tv_extents_equal(&a->capacity, &b->capacity) &&
           tv_extents_equal(&a->padding.before, &b->padding.before) &&
           tv_extents_equal(&a->padding.after, &b->padding.after);
}

static tv_status move_values(owned *self, const tvi_frame *frame, const tvi_layout *layout,
                             size_t size)
{
    if (same_but_for_shape(&self->frame, frame))
        return clear_new_elements(self, layout);
    tvi_storage fresh = {.device = self->storage.device};
    TV_TRY(take_buffer(&fresh, size, frame->row_alignment, true));
    tv_status status = carry_over(self, &fresh, layout);
    drop_buffer(status == TV_OK ? &self->storage : &fresh);
    TV_TRY(status);
    self->storage.buffer = fresh.buffer;
    self->storage.allocation = fresh.allocation;
    return TV_OK;
}

tv_status tvi_move_to_frame(tvi_storage *storage, tvi_frame *frame)
{
    owned *self = (owned *)storage;
    tvi_layout layout;
    size_t size;
    uint32_t growing = choose_capacity(self, frame);
    TV_TRY(lay_out(frame, &layout, &size));
    if (!self->storage.unallocated)
        TV_TRY(move_values(self, frame, &layout, size));
    self->grown |= growing;
    self->frame = *frame;
    self->storage.layout = layout;
    self->storage.padding = has_padding(&frame->padding) ? &self->frame.padding : NULL;
    return TV_OK;
}
