// Choosing a format. Each function fails, and returns NULL, if there is none or this build lacks
// it.
#pragma once

#include "io/format.h"

/// By the content of an open file, or of a directory.
const tvi_format *tvi_format_of_content(const tv_file *file);

/// By `name` if that is set, and otherwise by the path.
const tvi_format *tvi_format_to_write(const char *path, const char *name);

const tvi_format *tvi_if_built(const tvi_format *format, const char *path);

/// The length of the part of `path` that ends in ".zarr", or 0.
size_t tvi_zarr_root_length(const char *path);

/// True if the last segment of `path` is the name of Zarr's metadata.
bool tvi_is_zarr_document(const char *path);

/// Whether a directory holds a file with such a name.
tv_status tvi_is_zarr_directory(const char *path, bool *answer);
