// Open files, and new files that get their name only when they are whole.
#pragma once

#include <tenview/backend.h>

typedef struct tvi_file {
    int descriptor;   ///< -1 when closed
    const char *path; ///< for messages; borrowed
} tvi_file;

/// Fails with the status and text of `errno`: "path: cannot <action>: <reason>".
tv_status tvi_fail_errno(const char *path, const char *action);

/// Opens a regular file, and gives its size.
tv_status tvi_file_open(tvi_file *file, const char *path, bool writable, int64_t *size);
void tvi_file_close(tvi_file *file);

/// Both move all `size` bytes, or fail.
tv_status tvi_file_read(const tvi_file *file, void *buffer, size_t size, int64_t offset);
tv_status tvi_file_write(const tvi_file *file, const void *buffer, size_t size, int64_t offset);

/// Takes the disk space for `size` bytes now, where the file system can. Writing is then faster,
/// and a disk that is too full shows before any work is done.
tv_status tvi_file_reserve(const tvi_file *file, int64_t size);

/// A file under a temporary name, beside the one that it is to have.
typedef struct tvi_new_file {
    tvi_file file;
    char *target, *temporary;
    bool replace;
} tvi_new_file;

/// Whether or not this succeeds, end with tvi_new_file_end().
tv_status tvi_new_file_begin(tvi_new_file *draft, const char *path, bool replace);
tv_status tvi_new_file_publish(tvi_new_file *draft, bool sync);

/// Closes the file, and removes it unless it was published.
void tvi_new_file_end(tvi_new_file *draft);
