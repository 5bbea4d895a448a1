// The header of NumPy's .npy format. The data after it is a tvi_raw_array.
#pragma once

#include "io/raw.h"

#define TVI_NPY_MAGIC "\x93NUMPY"

/// Reads the header, and checks that a file of `size` bytes holds what it promises.
tv_status tvi_npy_read_header(const tvi_file *file, int64_t size, tvi_raw_array *array);

/// Writes the header for the array's type and shape, and sets the rest of `array`.
tv_status tvi_npy_write_header(const tvi_file *file, tvi_raw_array *array);
