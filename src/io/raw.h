// A packed array at some offset in a file, as storage.
#pragma once

#include "io/format.h"

/// Called before `size` bytes of an array are read, on any thread.
typedef tv_status tvi_read_hook(void *context, size_t size);

/// Returns a view of the tensor `name`, which lies in `source`. The file keeps that open. Without a
/// hook, the view is mapped if the file's options say so.
tv_view *tvi_raw_view(tv_file *file, const char *name, const tvi_file *source,
                      const tv_raw_layout *layout, tvi_read_hook *hook, void *hook_context);

/// The `view` of a format whose file is one packed array.
tv_view *tvi_raw_file_view(tv_file *file, const char *name, size_t member);

/// Writes the entries packed, one after another from `offset` on. The file ends with them.
tv_status tvi_raw_write_all(const tvi_file *file, int64_t offset, const tv_entry *entries,
                            size_t count, tv_byte_order order, const tv_copy_options *options);
