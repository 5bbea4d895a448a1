// Saving replaces a file by a rename, and so does adding a tensor to it. This keeps that from
// undoing the work of another who adds to the file, or who writes in place.
#pragma once

#include "io/format.h"

/// Waits until nobody else is replacing the file at `path`, and keeps them out until tvi_unlock().
/// Leaves `lock` closed if there is no such file.
tv_status tvi_lock_for_rewrite(tvi_file *lock, const char *path, const tv_copy_options *options);

/// Says, until the file is closed, that its data is being carried over into the one that will
/// replace it. Fails if it is mapped for writing, since such writes cannot follow.
tv_status tvi_begin_carrying(const tv_file *file);

/// Closing the file is not enough if the process has forked meanwhile.
void tvi_end_carrying(const tv_file *file);

/// Says, for as long as the file is open or mapped, that it is mapped for writing.
tv_status tvi_note_writable_mapping(const tvi_file *file);

/// Tells whether an open file is `gone`: removed, or replaced. If it has just been `written`, this
/// first waits for any carrying, which may have missed that write.
tv_status tvi_check_place(const tv_file *file, bool written, bool *gone);

/// Fails if the path of an open file now leads elsewhere, or nowhere.
tv_status tvi_check_at_path(const tv_file *file);

/// Opens the tensor of the same name in the file that has replaced this one's.
tv_view *tvi_open_successor(const tvi_tensor *tensor);
