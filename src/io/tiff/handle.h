// libtiff's handles, on a file that any number of them share; and TIFF's types.
#pragma once

#include "io/file.h"

#include <tiffio.h>

typedef struct tvi_tiff {
    TIFF *tiff;
    const tvi_file *file;
    int64_t position, size;
    tv_status status;  ///< of a failed call to the system, whose message is the thread's last
    bool ran_out;      ///< libtiff has asked for bytes beyond the end
    char problem[256]; ///< libtiff's first complaint
} tvi_tiff;

/// `handle` must stay where it is. Close it even if this fails.
tv_status tvi_tiff_open(tvi_tiff *handle, const tvi_file *file, int64_t size, const char *mode);
void tvi_tiff_close(tvi_tiff *handle);

/// Fails unless `done`, with what has gone wrong since the last check.
tv_status tvi_tiff_check(tvi_tiff *handle, bool done);

/// The type that holds samples of this many bits, or TV_NO_DTYPE.
tv_dtype tvi_tiff_type(uint16_t sample_format, uint16_t bits);

/// The way back; 0 if TIFF has no such type.
uint16_t tvi_tiff_sample_format(tv_dtype dtype);
