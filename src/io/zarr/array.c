// Finds, decodes and encodes chunks. tenview asks for one at a time, from many threads.
#include "io/zarr/array.h"

#include <stdio.h>

static const tvi_zarr_level *chunk_level(const tvi_zarr_array *array)
{
    return &array->layout.levels[array->layout.depth];
}

// Cells of the grid -------------------------------------------------------------------------------

tv_status tvi_zarr_cell_begin(tvi_zarr_cell *cell, const tvi_zarr_array *array,
                              const tv_extents *index)
{
    const tvi_zarr_layout *layout = &array->layout;
    *cell = (tvi_zarr_cell){array,
                            .key = tvi_bytes(strlen(array->prefix) + 21 * (size_t)index->rank + 1)};
    TVI_NEED(cell->key);
    char *end = stpcpy(cell->key, array->prefix);
    end = stpcpy(end, layout->key_starts_with_c ? "c" : index->rank == 0 ? "0" : "");
    for (int i = 0; i < index->rank; i++) {
        if (i > 0 || layout->key_starts_with_c)
            *end++ = layout->separator;
        end += sprintf(end, "%" PRId64, index->v[i] / layout->levels->shape.v[i]);
    }
    return TV_OK;
}

/// Cells that share a lock only wait for each other.
static uint32_t slot_of(const char *key)
{
    uint32_t hash = 0;
    for (; *key; key++)
        hash = hash * 1000003 + (uint8_t)*key;
    return hash == TVI_METADATA_SLOT ? hash + 1 : hash;
}

tv_status tvi_zarr_check_identity(const tvi_zarr_array *array)
{
    uint64_t identity[2] = {array->identity[0], array->identity[1]};
    if (array->store->ops->identify && !array->is_new)
        TV_TRY(array->store->ops->identify(array->store->context, array->prefix, identity));
    return memcmp(identity, array->identity, sizeof identity) == 0
               ? TV_OK
               : TVI_REFUSE(TV_ERR_IO,
                            "the array has been removed or replaced since it was opened");
}

tv_status tvi_zarr_cell_open(tvi_zarr_cell *cell, bool locked)
{
    const tvi_zarr_array *array = cell->array;
    const tv_store *store = array->store;
    if (locked && !array->is_new)
        TV_TRY(tvi_store_lock(store, array->prefix, slot_of(cell->key + strlen(array->prefix)),
                              &cell->lock));
    TV_TRY(store->ops->open(store->context, cell->key, &cell->source.value, &cell->source.size));
    return tvi_zarr_check_identity(array);
}

void tvi_zarr_cell_end(tvi_zarr_cell *cell)
{
    if (cell->source.value)
        cell->array->store->ops->close(cell->source.value);
    tvi_store_unlock(cell->array->store, cell->lock);
    free(cell->key);
}

tv_status tvi_zarr_blame(const tvi_zarr_cell *cell, tv_status status)
{
    const tvi_zarr_array *array = cell->array;
    if (status == TV_OK || status == TV_ERR_CANCELLED || !cell->key)
        return status;
    return tv_fail(status, "%s: %s %s: %s", array->label, array->layout.depth ? "shard" : "chunk",
                   cell->key + strlen(array->prefix), tv_last_error());
}

// Reading -----------------------------------------------------------------------------------------

tv_status tvi_zarr_read(const tvi_zarr_array *array, const tvi_zarr_source *source, int64_t offset,
                        void *buffer, size_t size)
{
    if (!source->memory)
        return array->store->ops->read(source->value, source->offset + offset, buffer, size);
    memcpy(buffer, source->memory + source->offset + offset, size);
    return TV_OK;
}

static tv_status fetch(const tvi_zarr_array *array, const tvi_coders *coders,
                       const tvi_zarr_source *source, size_t most, tvi_workspace *work,
                       tvi_bytes_at *data)
{
    *data = (tvi_bytes_at){NULL, (size_t)source->size};
    if (data->size > tvi_coders_bound(coders, most))
        return TVI_REFUSE(TV_ERR_FORMAT, "its %zu bytes are too many for %zu bytes of data",
                          data->size, most);
    TVI_NEED(data->bytes = tvi_workspace_buffer(work, NULL, data->size));
    return tvi_zarr_read(array, source, 0, data->bytes, data->size);
}

tv_status tvi_zarr_unpack(const tvi_zarr_array *array, const tvi_coders *coders,
                          const tvi_zarr_source *source, size_t most, tvi_workspace *work,
                          tvi_bytes_at *data)
{
    TV_TRY(fetch(array, coders, source, most, work, data));
    return tvi_decode(coders, work, data, most);
}

/// Gives `size` bytes of a decoded chunk, from `offset` on.
static tv_status decode_chunk(const tvi_zarr_array *array, const tvi_zarr_source *source,
                              size_t offset, size_t size, tvi_workspace *work, tvi_bytes_at *data)
{
    const tvi_coders *coders = &chunk_level(array)->coders;
    size_t whole = array->layout.chunk_bytes;
    if (coders->count == 0 && (size_t)source->size == whole) {
        *data = (tvi_bytes_at){tvi_workspace_buffer(work, NULL, size), size};
        TVI_NEED(data->bytes);
        return tvi_zarr_read(array, source, (int64_t)offset, data->bytes, size);
    }
    TV_TRY(fetch(array, coders, source, whole, work, data));
    return tvi_decode_range(coders, work, data, whole, offset, size);
}

/// Gives the strides of a decoded chunk, and returns the offset of `index` in it.
static size_t place_in_chunk(const tvi_zarr_array *array, const tv_extents *index,
                             tv_extents *strides)
{
    const tvi_zarr_level *level = chunk_level(array);
    return tvi_place_in_packed(array->layout.dtype, &level->shape, &level->order, index, strides);
}

static tv_status fill_loan(const tvi_zarr_array *array, const tvi_zarr_source *chunk,
                           const tv_region *region, tv_loan *loan)
{
    size_t offset = place_in_chunk(array, &region->origin, &loan->strides), unused, span;
    TV_TRY(tv_strided_span(array->layout.dtype, &region->size, &loan->strides, &unused, &span));
    tvi_bytes_at data;
    TV_TRY(decode_chunk(array, chunk, offset, span, loan->token, &data));
    loan->buffer = data.bytes;
    loan->size = data.size;
    return TV_OK;
}

tv_status tvi_zarr_lend_chunk(const tvi_zarr_array *array, const tvi_zarr_source *chunk,
                              const tv_region *region, tv_loan *loan)
{
    if (!chunk->value && !chunk->memory) {
        *loan = (tv_loan){array->fill, sizeof array->fill, .strides.rank = region->size.rank};
        return TV_OK;
    }
    TVI_NEED(loan->token = tvi_workspace_take());
    tv_status status = fill_loan(array, chunk, region, loan);
    if (status != TV_OK)
        tvi_workspace_give_back(loan->token);
    return status;
}

static tv_status lend(void *array, const tv_region *region, tv_loan *loan)
{
    tvi_zarr_cell cell;
    tv_status status = tvi_zarr_cell_begin(&cell, array, &region->origin);
    if (status == TV_OK && (status = tvi_zarr_cell_open(&cell, false)) == TV_OK)
        status = tvi_zarr_lend_chunk(array, &cell.source, region, loan);
    status = tvi_zarr_blame(&cell, status);
    tvi_zarr_cell_end(&cell);
    return status;
}

static void give_back(void *context, const tv_loan *loan)
{
    (void)context;
    tvi_workspace_give_back(loan->token);
}

// Writing -----------------------------------------------------------------------------------------

bool tvi_zarr_keeps_some(const tvi_zarr_array *array, const tvi_zarr_update *update)
{
    // What lies beyond the edge counts too, since another writer may have grown the array.
    return !tv_extents_equal(&update->region->size, &chunk_level(array)->shape);
}

static tv_status copy_into_chunk(const tvi_zarr_array *array, uint8_t *chunk,
                                 const tvi_zarr_update *update)
{
    const tv_region *region = update->region;
    tv_extents strides;
    size_t offset = place_in_chunk(array, &region->origin, &strides);
    for (int i = 0; update->steps && i < strides.rank; i++)
        strides.v[i] *= region->size.v[i] > 1 ? update->steps->v[i] : 1;
    TV_AUTO tv_view *part =
        tv_wrap(chunk, array->layout.chunk_bytes, array->layout.dtype, &region->size,
                &(tv_wrap_options){.strides = &strides, .offset = offset});
    return tv_write(part, NULL, update->buffer, SIZE_MAX);
}

static tv_status start_chunk(const tvi_zarr_array *array, const tvi_zarr_source *old,
                             bool keeps_some, tvi_workspace *work, tvi_bytes_at *data)
{
    if (keeps_some && (old->value || old->memory))
        return decode_chunk(array, old, 0, data->size, work, data);
    TVI_NEED(data->bytes = tvi_workspace_buffer(work, NULL, data->size));
    tv_dtype dtype = array->layout.dtype;
    TV_AUTO tv_view *all =
        tv_wrap(data->bytes, data->size, dtype, &chunk_level(array)->shape, NULL);
    return keeps_some ? tv_fill(all, tv_scalar_of(dtype, array->fill)) : TV_OK;
}

static bool is_all_fill(const tvi_zarr_array *array, tvi_bytes_at data)
{
    size_t item = tv_dtype_size(array->layout.dtype);
    return array->layout.fill.dtype && memcmp(data.bytes, array->fill, item) == 0 &&
           memcmp(data.bytes, data.bytes + item, data.size - item) == 0;
}

static bool is_in_order(const tvi_zarr_level *level)
{
    for (int i = 0; i < level->order.rank; i++)
        if (level->order.v[i] != i)
            return false;
    return true;
}

tv_status tvi_zarr_make_chunk(const tvi_zarr_array *array, const tvi_zarr_source *old,
                              const tvi_zarr_update *update, tvi_workspace *work,
                              tvi_bytes_at *data)
{
    bool keeps_some = tvi_zarr_keeps_some(array, update);
    *data = (tvi_bytes_at){(uint8_t *)update->buffer, array->layout.chunk_bytes};
    if (keeps_some || !is_in_order(chunk_level(array))) {
        TV_TRY(start_chunk(array, old, keeps_some, work, data));
        TV_TRY(copy_into_chunk(array, data->bytes, update));
    }
    if (!is_all_fill(array, *data))
        return tvi_encode(&chunk_level(array)->coders, work, data);
    *data = (tvi_bytes_at){};
    return TV_OK;
}

static tv_status update_cell(tvi_zarr_cell *cell, const tvi_zarr_update *update)
{
    const tvi_zarr_array *array = cell->array;
    TVI_WORKSPACE *work = tvi_workspace_take();
    TVI_NEED(work);
    TV_TRY(tvi_zarr_keeps_some(array, update) ? tvi_zarr_cell_open(cell, true)
                                              : tvi_zarr_check_identity(array));
    tvi_bytes_at data;
    TV_TRY(tvi_zarr_make_chunk(array, &cell->source, update, work, &data));
    return data.bytes ? tvi_store_put(array->store, cell->key, data.bytes, data.size)
                      : array->store->ops->remove(array->store->context, cell->key);
}

static tv_status write_steps(void *array, const tv_region *region, const tv_extents *steps,
                             const void *buffer, size_t size)
{
    (void)size;
    tvi_zarr_cell cell;
    tv_status status = tvi_zarr_cell_begin(&cell, array, &region->origin);
    if (status == TV_OK)
        status =
            tvi_zarr_blame(&cell, update_cell(&cell, &(tvi_zarr_update){region, steps, buffer}));
    tvi_zarr_cell_end(&cell);
    return status;
}

static tv_status write_all(void *array, const tv_region *region, const void *buffer, size_t size)
{
    return write_steps(array, region, NULL, buffer, size);
}

// The storage -------------------------------------------------------------------------------------

/// Some old stores keep their chunks in directories, and do not say so.
static tv_status find_separator(tvi_zarr_array *array)
{
    tvi_zarr_cell first;
    array->layout.separator = '/';
    tv_status status =
        tvi_zarr_cell_begin(&first, array, &(tv_extents){.rank = array->layout.shape.rank});
    if (status == TV_OK)
        status = tvi_zarr_cell_open(&first, false);
    array->layout.separator = first.source.value ? '/' : '.';
    tvi_zarr_cell_end(&first);
    return status;
}

tv_status tvi_zarr_array_init(tvi_zarr_array *array, const tvi_node *node)
{
    tvi_zarr_layout *layout = &array->layout;
    TV_TRY(tvi_zarr_parse(node->document, node->version, layout));
    TV_AUTO tv_view *stored = tv_wrap(array->fill, sizeof array->fill, layout->dtype, TV_EXTENTS(),
                                      &(tv_wrap_options){.byte_order = layout->byte_order});
    TV_TRY(tv_write(stored, NULL, layout->fill.bytes, sizeof layout->fill.bytes));
    array->identity[0] = (uintptr_t)array->store->context;
    array->identity[1] = slot_of(array->prefix);
    if (array->store->ops->identify)
        TV_TRY(array->store->ops->identify(array->store->context, array->prefix, array->identity));
    return layout->separator ? TV_OK : find_separator(array);
}

tv_storage_ops tvi_zarr_ops(const tvi_zarr_array *array)
{
    tv_storage_ops ops = {
        .write = write_all, .write_steps = write_steps, .lend = lend, .give_back = give_back};
    if (array->layout.depth > 0)
        tvi_zarr_use_shards(&ops);
    return ops;
}

tv_storage_options tvi_zarr_options(const tvi_zarr_array *array)
{
    return (tv_storage_options){.name = array->label,
                                .piece = &chunk_level(array)->shape,
                                .group = &array->layout.levels->shape,
                                .encoded = true,
                                .byte_order = array->layout.byte_order,
                                .parallel = true,
                                .disposable = array->is_new,
                                .identity = {array->identity[0], array->identity[1]}};
}
