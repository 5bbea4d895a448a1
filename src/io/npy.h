// The header of NumPy's .npy format, and NumPy's spelling of types, which .npz and Zarr share.
#pragma once

#include "io/support.h"

#define TVI_NPY_MAGIC "\x93NUMPY"

enum {
    TVI_NPY_HEADER_ROOM = 24 * TV_MAX_RANK + 256
};

typedef struct tvi_npy_source {
    const char *path;
    tv_status (*read)(void *context, int64_t offset, void *buffer, size_t size);
    void *context;
} tvi_npy_source;

/// Reads the header, and checks that a file of `size` bytes holds what it promises.
tv_status tvi_npy_read_header(const tvi_npy_source *file, int64_t size, tv_raw_layout *array);

/// Makes the header for a view's elements, packed.
tv_status tvi_npy_make_header(const tv_view *view, char header[TVI_NPY_HEADER_ROOM], size_t *size);

/// From a text such as "<f4", and back. The second returns false if NumPy has no such type.
tv_status tvi_npy_parse_type(const char *path, const char *descr, tv_dtype *dtype,
                             tv_byte_order *order);
bool tvi_npy_format_type(tv_dtype dtype, char descr[8]);
