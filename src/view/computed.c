// What the computed storages share: their life, and fetching regions of their inputs.
#include "view/computed.h"

#include "base/error.h"
#include "view/blocks.h"
#include "view/memory.h"

#include <stdlib.h>

void *tvi_computed_new(size_t size, const tvi_storage_class *class, tv_view *first, tv_view *second,
                       tv_dtype dtype, const tv_extents *shape, const tvi_arrangement *arrangement)
{
    tvi_computed *self = tvi_storage_new(size, class, TV_CAN_READ);
    if (!self)
        return NULL;
    tvi_storage *storage = &self->storage;
    tv_view *inputs[] = {first, second};
    self->inputs[0] = self->inputs[1] = NULL;
    for (int i = 0; i < 2 && inputs[i]; i++) {
        if (tvi_storage_add_input(storage, inputs[i]) != TV_OK) {
            tvi_let_go(self->inputs[0]);
            free(self);
            return NULL;
        }
        self->inputs[i] = inputs[i];
    }
    storage->steps = storage->index_bits = 0; // the inputs are read by copies of their own
    storage->has_computed = true;
    tvi_layout_ordered(&storage->layout, tvi_unpacked(dtype), shape, arrangement->order);
    self->arrangement = *arrangement;
    self->whole_axis = -1;
    self->packs_too = false;
    return self;
}

void tvi_computed_destroy(tvi_storage *storage)
{
    tvi_let_go(((tvi_computed *)storage)->inputs[0]);
    tvi_let_go(((tvi_computed *)storage)->inputs[1]);
}

tv_status tvi_walk_inputs(const tvi_transfer *piece, tvi_visitor *visitor)
{
    const tvi_computed *self = (const tvi_computed *)piece->src.storage;
    tvi_request request;
    tvi_request_for(&request, &piece->src, &piece->shape, false);
    for (int i = 0; i < 2 && self->inputs[i]; i++) {
        tv_region needed;
        self->storage.class->recipe->input_for(self, i, &request.region, &needed);
        TV_TRY(tvi_walk_region(self->inputs[i], &needed, visitor));
    }
    return TV_OK;
}

void tvi_order_like(const tv_view *view, int *order)
{
    tvi_layout layout;
    tvi_lower(view, &layout);
    // Axes that lie nowhere go outermost.
    for (int i = 0; i < view->rank; i++)
        if (layout.strides[i] == 0 || view->dims[i].size <= 1)
            layout.strides[i] = INT64_MAX;
    tvi_layout_order(&layout, order);
}

void tvi_move_in_order(int *order, int axis, int place)
{
    int at = 0;
    while (order[at] != axis)
        at++;
    for (int step = place < at ? -1 : 1; at != place; at += step)
        order[at] = order[at + step];
    order[place] = axis;
}

bool tvi_as_patch(uint8_t *buffer, const tvi_layout *layout, const tvi_arrangement *arrangement,
                  tvi_patch *patch)
{
    const int rank = layout->shape.rank;
    int64_t stride = tvi_types[layout->dtype].bits;
    for (int i = rank - 1; i >= rank - arrangement->dense; i--) {
        int axis = arrangement->order[i];
        if (layout->shape.v[axis] > 1 && layout->strides[axis] != stride)
            return false;
        stride *= layout->shape.v[axis];
    }
    if (layout->swapped || tvi_is_half_byte(layout->dtype))
        return false;
    patch->data = buffer + layout->offset / 8;
    for (int i = 0; i < rank; i++)
        patch->strides[i] = layout->strides[i] / 8;
    return true;
}

static bool lies_as_wanted(const tv_view *view, const tv_extents *size, uint8_t *buffer,
                           const tvi_arrangement *arrangement, tvi_patch *patch)
{
    if (!tvi_is_memory(view->storage))
        return false;
    tvi_layout layout;
    tvi_lower(view, &layout);
    tvi_extents_copy(&layout.shape, size);
    return tvi_as_patch(buffer, &layout, arrangement, patch);
}

int64_t tvi_room_to_fetch(const tv_view *view, const tv_extents *size,
                          const tvi_arrangement *arrangement)
{
    tvi_patch unused;
    if (lies_as_wanted(view, size, view->storage->buffer, arrangement, &unused))
        return 0;
    int64_t bytes = tvi_bytes_of(tv_dtype_of(view));
    for (int i = 0; i < size->rank; i++)
        bytes *= size->v[i];
    return tvi_ceil_div(bytes, TVI_CACHE_LINE) * TVI_CACHE_LINE;
}

tv_status tvi_fetch(const tv_view *view, const tv_region *region,
                    const tvi_arrangement *arrangement, uint8_t *room, tvi_copier *copier,
                    tvi_patch *patch)
{
    if (lies_as_wanted(view, &region->size, tvi_buffer_of(view->storage, false, copier),
                       arrangement, patch)) {
        for (int i = 0; i < view->rank; i++)
            patch->data += region->origin.v[i] * patch->strides[i];
        return TV_OK;
    }
    tvi_layout packed;
    tvi_layout_ordered(&packed, tvi_unpacked(tv_dtype_of(view)), &region->size, arrangement->order);
    tvi_as_patch(room, &packed, arrangement, patch);
    return tvi_fetch_into(view, region, patch, copier);
}

tv_status tvi_fetch_into(const tv_view *view, const tv_region *region, const tvi_patch *patch,
                         tvi_copier *copier)
{
    tvi_storage block;
    tvi_transfer transfer;
    tvi_memory_borrow(&block, patch->data);
    tvi_layout_packed(&block.layout, tvi_unpacked(tv_dtype_of(view)), &region->size);
    for (int i = 0; i < view->rank; i++)
        block.layout.strides[i] = 8 * patch->strides[i];
    tvi_transfer_region(&transfer, &block, view, region);

    bool beyond_cache = copier->control.beyond_cache;
    copier->control.beyond_cache = false;
    tv_status status = tvi_walk(&transfer, &copier->visitor);
    copier->control.beyond_cache = beyond_cache;
    return status;
}

int64_t tvi_line_count(tvi_lines lines)
{
    int64_t count = 1;
    for (int i = 0; i < lines.size->rank; i++)
        count *= lines.across >> i & 1 ? lines.size->v[i] : 1;
    return count;
}

uint8_t *tvi_line_at(tvi_lines lines, const tvi_patch *patch, int64_t number)
{
    uint8_t *line = patch->data;
    for (int i = lines.size->rank - 1; number > 0; i--) {
        int64_t size = lines.across >> i & 1 ? lines.size->v[i] : 1;
        if (number < size)
            return line + number * patch->strides[i];
        if (size > 1) {
            line += number % size * patch->strides[i];
            number /= size;
        }
    }
    return line;
}
