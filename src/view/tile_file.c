// Tiles lie in row-major order, each packed, with no gaps even where the tensor's edge cuts them.
#include "view/tile_file.h"

#include "base/alloc.h"
#include "base/error.h"
#include "common/arith.h"
#include "common/descriptor.h"
#include "layout/extents.h"

#include <errno.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

typedef struct tile_file {
    pthread_mutex_t making;
    int descriptor;
    tv_dtype dtype;
    tv_extents shape, tile;
} tile_file;

tv_extents tvi_tile_within(tv_dtype dtype, const tv_extents *shape, int64_t bytes)
{
    tv_extents tile = *shape;
    int64_t room = bytes / (int64_t)tv_dtype_size(dtype);
    for (int i = tile.rank - 1; i >= 0; room /= tile.v[i--])
        tile.v[i] = tvi_clamp(room, 1, shape->v[i]);
    return tile;
}

static tv_status fail_file(void)
{
    return TVI_FAIL(TV_ERR_IO, "the copy needs a temporary file, and cannot keep it in %s: %s",
                    tvi_scratch_folder(), strerror(errno));
}

static tv_status make_file(tile_file *self)
{
    pthread_mutex_lock(&self->making);
    if (self->descriptor < 0)
        self->descriptor = tvi_open_scratch();
    tv_status status = self->descriptor >= 0 ? TV_OK : fail_file();
    pthread_mutex_unlock(&self->making);
    return status;
}

/// Finds the tile that holds `index`, and returns its offset. An element has a whole byte there.
static int64_t locate(const tile_file *self, const tv_extents *index, tv_region *tile)
{
    int64_t before = 0, across = 1;
    tile->origin.rank = tile->size.rank = index->rank;
    for (int i = 0; i < index->rank; i++) {
        tile->origin.v[i] = index->v[i] - index->v[i] % self->tile.v[i];
        tile->size.v[i] = tvi_min(self->tile.v[i], self->shape.v[i] - tile->origin.v[i]);
        before = before * self->shape.v[i] + across * tile->origin.v[i];
        across *= tile->size.v[i];
    }
    return before * (int64_t)tv_dtype_size(self->dtype);
}

static tv_status move_bytes(const tile_file *self, bool write, uint8_t *bytes, size_t size,
                            int64_t offset)
{
    return tvi_transfer_bytes(self->descriptor, write, bytes, size, offset) ? TV_OK : fail_file();
}

static tv_status write_tile(void *context, const tv_region *region, const void *buffer, size_t size)
{
    tv_region tile;
    TV_TRY(make_file(context));
    return move_bytes(context, true, (uint8_t *)buffer, size,
                      locate(context, &region->origin, &tile));
}

static tv_status lend_tile(void *context, const tv_region *region, tv_loan *loan)
{
    const tile_file *self = context;
    tv_region tile = {};
    int64_t offset = locate(self, &region->origin, &tile), stride = tv_dtype_bits(self->dtype);
    *loan = (tv_loan){.size = tv_packed_size(self->dtype, tv_region_count(&tile)),
                      .strides.rank = tile.size.rank,
                      .in_bits = true};
    for (int i = tile.size.rank - 1; i >= 0; stride *= tile.size.v[i--]) {
        loan->strides.v[i] = stride;
        loan->offset += (size_t)((region->origin.v[i] - tile.origin.v[i]) * stride);
    }
    void *buffer = tvi_malloc(loan->size);
    tv_status status = buffer ? move_bytes(self, false, buffer, loan->size, offset) : tvi_failed();
    if (status == TV_OK)
        loan->buffer = buffer;
    else
        free(buffer);
    return status;
}

static void give_back(void *context, const tv_loan *loan)
{
    (void)context;
    free((void *)loan->buffer);
}

static void release(void *context)
{
    tile_file *self = context;
    if (self->descriptor >= 0)
        close(self->descriptor);
    free(self);
}

tv_view *tvi_tile_file(tv_dtype dtype, const tv_extents *shape, const tv_extents *tile)
{
    static const tv_storage_ops OPS = {
        .write = write_tile, .lend = lend_tile, .give_back = give_back, .release = release};
    tile_file *self = tvi_malloc(sizeof *self);
    if (!self)
        return NULL;
    *self = (tile_file){PTHREAD_MUTEX_INITIALIZER, -1, dtype, *shape, *tile};
    tv_storage_options options = {
        .name = "a temporary file", .piece = tile, .encoded = true, .parallel = true};
    tv_view *view = tv_from_storage(&OPS, self, dtype, shape, &options);
    if (!view)
        free(self);
    return view;
}
