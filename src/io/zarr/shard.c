// Shards: many chunks in one value, with an index of where each lies. A shard is written as a new
// value: the new chunks as they come, then the old ones that stay, undecoded, and last the index.
#include "io/zarr/array.h"

#include <pthread.h>

static constexpr uint64_t ABSENT = UINT64_MAX;

enum {
    CARRY_BYTES = 1 << 20,
    CHUNK_LOCKS = 16
};

typedef struct index_entry {
    uint64_t offset, size;
} index_entry;

typedef struct shard {
    const tvi_zarr_level *level;
    tvi_zarr_source source;
    index_entry *index;        ///< NULL if the shard is absent
    tvi_workspace *holders[2]; ///< of the index, and of a shard that had to be decoded whole
} shard;

/// What the entries get as their context.
typedef struct group {
    tvi_zarr_cell cell;
    shard old;

    // When writing:
    void *draft;
    index_entry *index; ///< a chunk that has not been written has no offset and the size 0
    _Atomic int64_t end;
    pthread_mutex_t locks[CHUNK_LOCKS]; ///< for chunks that are written in several parts
} group;

static size_t index_bytes(const tvi_zarr_level *level)
{
    return (size_t)level->parts * sizeof(index_entry);
}

static int64_t stored_index_bytes(const tvi_zarr_level *level)
{
    return (int64_t)tvi_coders_bound(&level->index_coders, index_bytes(level));
}

/// Between the index's byte order and this machine's, either way.
static void order_index(const tvi_zarr_level *level, index_entry *index)
{
    for (int64_t i = 0; level->index_order == TV_BIG_ENDIAN && i < level->parts; i++)
        index[i] =
            (index_entry){__builtin_bswap64(index[i].offset), __builtin_bswap64(index[i].size)};
}

static int64_t position_of(const tvi_zarr_level *level, const tv_extents *index)
{
    int64_t position = 0;
    for (int i = 0; i < index->rank; i++) {
        int64_t axis = level->order.v[i], size = level->shape.v[axis],
                part = level[1].shape.v[axis];
        position = position * (size / part) + index->v[axis] % size / part;
    }
    return position;
}

// Reading -----------------------------------------------------------------------------------------

/// The most bytes that a shard, or a chunk, can take before its own codecs.
static size_t largest_size(const tvi_zarr_layout *layout, const tvi_zarr_level *level)
{
    if (level == &layout->levels[layout->depth])
        return layout->chunk_bytes;
    size_t part = tvi_coders_bound(&level[1].coders, largest_size(layout, level + 1));
    return tvi_min_size(part * (size_t)level->parts + (size_t)stored_index_bytes(level),
                        UINT32_MAX);
}

/// Whether or not this succeeds, end with close_shard().
static tv_status open_shard(const tvi_zarr_array *array, const tvi_zarr_level *level,
                            const tvi_zarr_source *source, shard *s)
{
    *s = (shard){level, .source = *source};
    if (!source->value && !source->memory)
        return TV_OK;
    tvi_bytes_at data;
    if (level->coders.count > 0) {
        TVI_NEED(s->holders[1] = tvi_workspace_take());
        TV_TRY(tvi_zarr_unpack(array, &level->coders, source, largest_size(&array->layout, level),
                               s->holders[1], &data));
        s->source = (tvi_zarr_source){.memory = data.bytes, .size = (int64_t)data.size};
    }
    tvi_zarr_source index = s->source;
    index.size = stored_index_bytes(level);
    if (index.size > s->source.size)
        return TVI_REFUSE(TV_ERR_FORMAT,
                          "its %" PRId64 " bytes are too few for an index of %" PRId64,
                          s->source.size, index.size);
    index.offset += level->index_first ? 0 : s->source.size - index.size;
    TVI_NEED(s->holders[0] = tvi_workspace_take());
    TV_TRY(tvi_blame("its index", tvi_zarr_unpack(array, &level->index_coders, &index,
                                                  index_bytes(level), s->holders[0], &data)));
    order_index(level, s->index = (index_entry *)data.bytes);
    return TV_OK;
}

static void close_shard(shard *s)
{
    tvi_workspace_give_back(s->holders[0]);
    tvi_workspace_give_back(s->holders[1]);
}

static tv_status find_part(const shard *s, int64_t position, tvi_zarr_source *part)
{
    index_entry entry = s->index ? s->index[position] : (index_entry){ABSENT, ABSENT};
    *part = (tvi_zarr_source){};
    if (entry.offset == ABSENT && entry.size == ABSENT)
        return TV_OK;
    if (entry.size > (uint64_t)s->source.size ||
        entry.offset > (uint64_t)s->source.size - entry.size)
        return TVI_REFUSE(TV_ERR_FORMAT,
                          "its index puts chunk %" PRId64 " outside its %" PRId64 " bytes",
                          position, s->source.size);
    *part = s->source;
    part->offset += (int64_t)entry.offset;
    part->size = (int64_t)entry.size;
    return TV_OK;
}

static tv_status lend_from(const tvi_zarr_array *array, const shard *s, const tv_region *region,
                           tv_loan *loan)
{
    tvi_zarr_source part;
    TV_TRY(find_part(s, position_of(s->level, &region->origin), &part));
    if (s->level + 1 == &array->layout.levels[array->layout.depth])
        return tvi_zarr_lend_chunk(array, &part, region, loan);
    shard inner;
    tv_status status = open_shard(array, s->level + 1, &part, &inner);
    if (status == TV_OK)
        status = lend_from(array, &inner, region, loan);
    close_shard(&inner);
    return status;
}

static tv_status lend(void *context, const tv_region *region, tv_loan *loan)
{
    const group *g = context;
    return tvi_zarr_blame(&g->cell, lend_from(g->cell.array, &g->old, region, loan));
}

// Writing -----------------------------------------------------------------------------------------

static bool is_untouched(index_entry entry)
{
    return entry.offset == ABSENT && entry.size == 0;
}

static tv_status append(group *g, const void *bytes, size_t size, int64_t *offset)
{
    *offset = atomic_fetch_add(&g->end, (int64_t)size);
    return g->cell.array->store->ops->write(g->draft, *offset, bytes, size);
}

static tv_status update_chunk(group *g, int64_t position, const tvi_zarr_update *update)
{
    index_entry *entry = &g->index[position];
    tvi_zarr_source old = {};
    if (is_untouched(*entry))
        TV_TRY(find_part(&g->old, position, &old));
    else if (entry->offset != ABSENT)
        old = (tvi_zarr_source){g->draft, NULL, (int64_t)entry->offset, (int64_t)entry->size};
    TVI_WORKSPACE *work = tvi_workspace_take();
    TVI_NEED(work);
    tvi_bytes_at data;
    int64_t offset = 0;
    TV_TRY(tvi_zarr_make_chunk(g->cell.array, &old, update, work, &data));
    if (data.bytes)
        TV_TRY(append(g, data.bytes, data.size, &offset));
    *entry =
        data.bytes ? (index_entry){(uint64_t)offset, data.size} : (index_entry){ABSENT, ABSENT};
    return TV_OK;
}

static tv_status write_steps(void *context, const tv_region *region, const tv_extents *steps,
                             const void *buffer, size_t size)
{
    (void)size;
    group *g = context;
    tvi_zarr_update update = {region, steps, buffer};
    int64_t position = position_of(g->old.level, &region->origin);
    pthread_mutex_t *lock =
        tvi_zarr_keeps_some(g->cell.array, &update) ? &g->locks[position % CHUNK_LOCKS] : NULL;
    if (lock)
        pthread_mutex_lock(lock);
    tv_status status = update_chunk(g, position, &update);
    if (lock)
        pthread_mutex_unlock(lock);
    return tvi_zarr_blame(&g->cell, status);
}

static tv_status write_all(void *context, const tv_region *region, const void *buffer, size_t size)
{
    return write_steps(context, region, NULL, buffer, size);
}

static tv_status carry_range(group *g, const tvi_zarr_source *range)
{
    TVI_WORKSPACE *work = tvi_workspace_take();
    uint8_t *buffer = work ? tvi_workspace_buffer(work, NULL, CARRY_BYTES) : NULL;
    TVI_NEED(buffer);
    for (int64_t done = 0, unused; done < range->size; done += CARRY_BYTES) {
        size_t size = (size_t)tvi_min(range->size - done, CARRY_BYTES);
        TV_TRY(tv_check_cancelled());
        TV_TRY(tvi_zarr_read(g->cell.array, range, done, buffer, size));
        TV_TRY(append(g, buffer, size, &unused));
    }
    return TV_OK;
}

/// Copies the chunks that were not written, with neighbours in one go.
static tv_status carry_over(group *g, bool *any)
{
    tvi_zarr_source run = {}, part;
    for (int64_t i = 0; i < g->old.level->parts; i++) {
        if (is_untouched(g->index[i])) {
            TV_TRY(find_part(&g->old, i, &part));
            if (part.value && (!run.value || part.offset != run.offset + run.size)) {
                TV_TRY(carry_range(g, &run));
                run = (tvi_zarr_source){part.value, NULL, part.offset, 0};
            }
            g->index[i] = part.value
                              ? (index_entry){(uint64_t)(g->end + run.size), (uint64_t)part.size}
                              : (index_entry){ABSENT, ABSENT};
            run.size += part.size;
        }
        *any |= g->index[i].offset != ABSENT;
    }
    return carry_range(g, &run);
}

static tv_status publish(group *g)
{
    const tv_store *store = g->cell.array->store;
    const tvi_zarr_level *level = g->old.level;
    bool any = false;
    TV_TRY(carry_over(g, &any));
    if (!any)
        return store->ops->remove(store->context, g->cell.key);
    TVI_WORKSPACE *work = tvi_workspace_take();
    TVI_NEED(work);
    order_index(level, g->index);
    tvi_bytes_at index = {(uint8_t *)g->index, index_bytes(level)};
    TV_TRY(tvi_encode(&level->index_coders, work, &index));
    TV_TRY(store->ops->write(g->draft, level->index_first ? 0 : g->end, index.bytes, index.size));
    return store->ops->publish(g->draft);
}

// Groups ------------------------------------------------------------------------------------------

static tv_status begin_group(group *g, const tvi_zarr_array *array, const tv_region *region,
                             bool write)
{
    const tvi_zarr_level *level = array->layout.levels;
    TV_TRY(tvi_zarr_cell_begin(&g->cell, array, &region->origin));
    TV_TRY(tvi_zarr_cell_open(&g->cell, write));
    TV_TRY(open_shard(array, level, &g->cell.source, &g->old));
    if (!write)
        return TV_OK;
    TVI_NEED(g->index = tvi_bytes(index_bytes(level)));
    for (int64_t i = 0; i < level->parts; i++)
        g->index[i] = (index_entry){ABSENT, 0};
    for (int i = 0; i < CHUNK_LOCKS; i++)
        g->locks[i] = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    g->end = level->index_first ? stored_index_bytes(level) : 0;
    return array->store->ops->create(array->store->context, g->cell.key, &g->draft);
}

static tv_status close_group(void *context, bool complete)
{
    group *g = context;
    tv_status status = g->draft && complete ? tvi_zarr_blame(&g->cell, publish(g)) : TV_OK;
    if (g->draft)
        g->cell.array->store->ops->close(g->draft);
    close_shard(&g->old);
    tvi_zarr_cell_end(&g->cell);
    free(g->index);
    free(g);
    return status;
}

static tv_status open_group(void *array, const tv_region *region, bool write, void **result)
{
    group *g = *result = tvi_zeros(sizeof *g);
    TVI_NEED(g);
    tv_status status = begin_group(g, array, region, write);
    status = tvi_zarr_blame(&g->cell, status);
    if (status != TV_OK)
        close_group(g, false);
    return status;
}

void tvi_zarr_use_shards(tv_storage_ops *ops)
{
    ops->open_group = open_group;
    ops->close_group = close_group;
    ops->lend = lend;
    ops->write = write_all;
    ops->write_steps = write_steps;
}
