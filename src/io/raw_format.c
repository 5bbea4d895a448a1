// The format "raw": a file with no header, whose layout the user gives.
#include "io/raw.h"

/// Works out a size of -1 from the `room` in the file.
static tv_status settle_shape(tv_raw_layout *layout, int64_t room)
{
    tv_extents *shape = &layout->shape;
    for (int i = 0; i < shape->rank && i < TV_MAX_RANK; i++) {
        if (shape->v[i] != -1)
            continue;
        shape->v[i] = 1;
        TVI_NEED(tvi_tensor_bytes(layout->dtype, shape) >= 0);
        int64_t bits = tv_extents_count(shape) * tv_dtype_bits(layout->dtype);
        if (bits == 0 || room * 8 % bits != 0)
            return TVI_REFUSE(TV_ERR_SHAPE, "its %" PRId64 " bytes are not a whole number of %s %s",
                              room, tv_dtype_name(layout->dtype), tvi_shape_of(shape).chars);
        shape->v[i] = room * 8 / bits;
    }
    return TV_OK;
}

static tv_status check_layout(tv_raw_layout *layout, int64_t size)
{
    if (layout->offset < 0 || layout->offset > size)
        return TVI_REFUSE(TV_ERR_RANGE, "the offset %" PRId64 " is outside its %" PRId64 " bytes",
                          layout->offset, size);
    TV_TRY(settle_shape(layout, size - layout->offset));
    int64_t needed = tvi_tensor_bytes(layout->dtype, &layout->shape);
    TVI_NEED(needed >= 0);
    if (needed > size - layout->offset)
        return TVI_REFUSE(TV_ERR_FORMAT,
                          "%s %s takes %" PRId64
                          " bytes, and from the offset on the file has %" PRId64,
                          tv_dtype_name(layout->dtype), tvi_shape_of(&layout->shape).chars, needed,
                          size - layout->offset);
    return TV_OK;
}

static tv_status open_raw(tv_file *file)
{
    return tvi_blame(file->path, check_layout(&file->layout, file->size));
}

static tv_status write_raw(const tvi_saving *saving, const tvi_file *file)
{
    return tvi_raw_write_all(file, 0, saving->entries, 1, saving->options->byte_order,
                             saving->options->copy);
}

const tvi_format TVI_RAW = {"raw", .open = open_raw, .view = tvi_raw_file_view, .write = write_raw,
                            .updates = true};
