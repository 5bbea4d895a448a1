// The life of a storage.
#include "view/storage.h"

#include "base/alloc.h"
#include "base/error.h"
#include "view/view.h"

#include <stdlib.h>

void tvi_storage_init(tvi_storage *storage, const tvi_storage_class *class, unsigned capabilities)
{
    storage->class = class;
    atomic_init(&storage->references, 0);
    storage->capabilities = capabilities;
    storage->why_read_only = "its storage is read-only";
    storage->depth = storage->steps = storage->index_bits = 0;
    storage->pixels.format = TV_NO_PIXEL_FORMAT;
    storage->one_piece = tvi_is_memory(storage);
    storage->has_foreign = storage->has_computed = storage->unallocated = storage->constant = false;
    storage->has_encoded = storage->has_mapped = storage->cuts_at_blocks = false;
    storage->has_cuts = class->cuts;
    storage->users = NULL;
    storage->buffer = NULL;
    storage->allocation = NULL;
    storage->device = NULL;
    storage->several_devices = false;
    storage->padding = NULL;
    storage->whole = storage;
}

void *tvi_storage_new(size_t size, const tvi_storage_class *class, unsigned capabilities)
{
    tvi_storage *storage = tvi_malloc(size);
    if (storage)
        tvi_storage_init(storage, class, capabilities);
    return storage;
}

void tvi_storage_destroy(tvi_storage *storage)
{
    if (storage->class->destroy)
        storage->class->destroy(storage);
    free(storage);
}

tv_status tvi_storage_add_input(tvi_storage *storage, tv_view *input)
{
    const tvi_storage *below = input->storage;
    if (below->depth >= TVI_MAX_DEPTH)
        return TVI_FAIL(TV_ERR_LIMIT, "lazy views are nested more than %d deep; copy one first",
                        TVI_MAX_DEPTH);
    TV_TRY(tvi_hold(input));
    if (storage->depth <= below->depth)
        storage->depth = below->depth + 1;
    if (storage->steps < below->steps)
        storage->steps = below->steps;
    if (storage->index_bits < below->index_bits)
        storage->index_bits = below->index_bits;
    storage->has_foreign |= below->has_foreign;
    storage->has_encoded |= below->has_encoded;
    storage->has_cuts |= below->has_cuts || below->cuts_at_blocks;
    storage->has_mapped |= below->has_mapped;
    storage->has_computed |= below->has_computed;
    storage->device = storage->device ? storage->device : below->device;
    storage->several_devices |=
        below->several_devices || (below->device && below->device != storage->device);
    // Only a copy knows how to write an image whose pixels share chroma.
    unsigned kept =
        tv_capabilities(input) & (tvi_shares_chroma(below->pixels.format) ? TV_CAN_READ : ~0u);
    if (storage->capabilities & ~kept & TV_CAN_WRITE)
        storage->why_read_only = tvi_why_read_only(input);
    storage->capabilities &= kept;
    return TV_OK;
}

void *tvi_layer_new(size_t size, const tvi_storage_class *class, unsigned capabilities,
                    tv_view *input, tv_dtype dtype, const tv_extents *shape)
{
    tvi_layer *layer = tvi_storage_new(size, class, capabilities);
    if (!layer || tvi_storage_add_input(&layer->storage, input) != TV_OK) {
        free(layer);
        return NULL;
    }
    layer->input = input;
    tvi_layout_packed(&layer->storage.layout, dtype, shape);
    return layer;
}

void tvi_layer_destroy(tvi_storage *storage)
{
    tvi_let_go(((tvi_layer *)storage)->input);
}
