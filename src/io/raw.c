// Reads and writes regions of a packed array with pread and pwrite. The file is never mapped, so
// that one cut short gives an error rather than a signal.
#include "io/raw.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <tenview/tenview.h>

// Reading a gap of this size costs about as much as another call.
enum {
    LARGEST_GAP = 4096,
    COVER_BYTES = 256 * 1024
};

typedef struct raw {
    tvi_file file;
    tv_dtype dtype;
    int64_t offset;
    tv_extents strides; ///< in bytes
    char path[];
} raw;

/// A region on its way between a file and a packed buffer.
typedef struct passage {
    const raw *array;
    const tv_extents *size;
    int64_t span[TV_MAX_RANK + 1];  ///< in the file, of the region's axes from this one inward
    int64_t bytes[TV_MAX_RANK + 1]; ///< in the buffer
    int covered;                    ///< from this axis inward, gaps are read along
    uint8_t *cover;
    bool write;
} passage;

/// Reads `count` indices of `axis`, gaps and all, and packs them.
static tv_status read_covering(const passage *p, int axis, int64_t count, int64_t offset,
                               uint8_t *buffer)
{
    tv_extents shape, strides;
    size_t rank = (size_t)(p->size->rank - axis);
    TV_TRY(tv_extents_from(&shape, p->size->v + axis, rank));
    TV_TRY(tv_extents_from(&strides, p->array->strides.v + axis, rank));
    shape.v[0] = count;
    size_t span = (size_t)((count - 1) * strides.v[0] + p->span[axis + 1]);
    TV_TRY(tvi_file_read(&p->array->file, p->cover, span, offset));
    TV_AUTO tv_view *view =
        tv_wrap(p->cover, span, p->array->dtype, &shape, &(tv_wrap_options){.strides = &strides});
    return tv_read(view, NULL, buffer, (size_t)(count * p->bytes[axis + 1]));
}

static tv_status move_axis(const passage *p, int axis, int64_t offset, uint8_t *buffer)
{
    if (p->span[axis] == p->bytes[axis])
        return p->write ? tvi_file_write(&p->array->file, buffer, (size_t)p->bytes[axis], offset)
                        : tvi_file_read(&p->array->file, buffer, (size_t)p->bytes[axis], offset);
    int64_t stride = p->array->strides.v[axis], size = p->size->v[axis];
    int64_t batch = axis >= p->covered ? COVER_BYTES / stride : 0;
    for (int64_t i = 0, count; i < size; i += count) {
        count = batch == 0 ? 1 : batch < size - i ? batch : size - i;
        uint8_t *part = buffer + i * p->bytes[axis + 1];
        TV_TRY(batch == 0 ? move_axis(p, axis + 1, offset + i * stride, part)
                          : read_covering(p, axis, count, offset + i * stride, part));
    }
    return TV_OK;
}

static tv_status move_region(const raw *array, const tv_region *region, uint8_t *buffer, bool write)
{
    int rank = region->size.rank;
    passage p = {.array = array, .size = &region->size, .covered = rank, .write = write};
    int64_t offset = array->offset;
    p.span[rank] = p.bytes[rank] = (int64_t)tv_dtype_size(array->dtype);
    for (int i = rank - 1; i >= 0; i--) {
        int64_t stride = array->strides.v[i], size = region->size.v[i];
        if (!write && p.covered == i + 1 && (size == 1 || stride - p.span[i + 1] <= LARGEST_GAP))
            p.covered = i;
        p.span[i] = (size - 1) * stride + p.span[i + 1];
        p.bytes[i] = size * p.bytes[i + 1];
        offset += region->origin.v[i] * stride;
    }
    if (p.span[p.covered] > p.bytes[p.covered] && !(p.cover = malloc(COVER_BYTES)))
        return tvi_fail_errno(array->path, "read");
    tv_status status = move_axis(&p, 0, offset, buffer);
    free(p.cover);
    return status;
}

static tv_status read_region(void *context, const tv_region *region, void *buffer, size_t size)
{
    (void)size;
    return move_region(context, region, buffer, false);
}

static tv_status write_region(void *context, const tv_region *region, const void *buffer,
                              size_t size)
{
    (void)size;
    return move_region(context, region, (void *)buffer, true);
}

static void release(void *context)
{
    tvi_file_close(&((raw *)context)->file);
    free(context);
}

int64_t tvi_raw_size(const tvi_raw_array *array)
{
    size_t offset, size;
    return tv_strided_span(array->dtype, &array->shape, NULL, &offset, &size) == TV_OK
               ? (int64_t)size
               : -1;
}

tv_view *tvi_raw_view(const tvi_file *file, const tvi_raw_array *array, tvi_access access)
{
    struct stat facts;
    raw *self = malloc(sizeof *self + strlen(file->path) + 1);
    if (!self || fstat(file->descriptor, &facts) != 0 ||
        (self->file.descriptor = fcntl(file->descriptor, F_DUPFD_CLOEXEC, 0)) < 0) {
        tvi_fail_errno(file->path, "open");
        free(self);
        return NULL;
    }
    self->file.path = memcpy(self->path, file->path, strlen(file->path) + 1);
    self->dtype = array->dtype;
    self->offset = array->offset;

    // The storage has its axes in the file's order.
    tv_extents shape = array->shape, order = array->shape;
    int64_t stride = (int64_t)tv_dtype_size(array->dtype);
    self->strides.rank = shape.rank;
    for (int i = shape.rank - 1; i >= 0; i--) {
        order.v[i] = array->first_axis_fastest ? shape.rank - 1 - i : i;
        shape.v[i] = array->shape.v[order.v[i]];
        self->strides.v[i] = stride;
        stride *= shape.v[i];
    }
    tv_storage_ops ops = {.read = read_region,
                          .write = access == TVI_READ_ONLY ? NULL : write_region,
                          .release = release};
    tv_storage_options options = {.name = file->path,
                                  .byte_order = array->byte_order,
                                  .thread_safe = true,
                                  .disposable = access == TVI_FILL_NEW,
                                  .identity = {facts.st_dev, facts.st_ino}};
    TV_AUTO tv_view *stored = tv_from_storage(&ops, self, array->dtype, &shape, &options);
    if (!stored)
        release(self);
    return tv_permute(stored, &order);
}
