// Open files, locks, and new files that get their name only when they are whole.
#pragma once

#include "io/support.h"

#include <sys/stat.h>

typedef struct tvi_file {
    int descriptor;   ///< -1 when closed
    const char *path; ///< for messages; borrowed
} tvi_file;

/// Fails with the status and text of `errno`: "path: cannot <action>: <reason>".
tv_status tvi_fail_errno(const char *path, const char *action);

/// As stat(); but where `path` leads to nothing that can be reached, this succeeds and sets all
/// facts to zero. It fails where that is not known.
tv_status tvi_look(const char *path, struct stat *facts);

/// As realpath(), and likewise sets `*real` to NULL for a path that leads to nothing.
tv_status tvi_resolve(const char *path, char **real);

/// Opens a regular file, and gives its size.
tv_status tvi_file_open(tvi_file *file, const char *path, bool writable, int64_t *size);
void tvi_file_close(tvi_file *file);
tv_status tvi_file_facts(const tvi_file *file, struct stat *facts);

/// Both move all `size` bytes, or fail.
tv_status tvi_file_read(const tvi_file *file, void *buffer, size_t size, int64_t offset);
tv_status tvi_file_write(const tvi_file *file, const void *buffer, size_t size, int64_t offset);

/// Takes the disk space for `size` bytes now, where the file system can. Writing is then faster,
/// and a disk that is too full shows before any work is done.
tv_status tvi_file_reserve(const tvi_file *file, int64_t size);

/// Opens the file at `path` anew, or makes it, and waits for a lock on one byte of it. That
/// excludes threads as well as processes, and ends with the process at the latest.
tv_status tvi_lock(tvi_file *lock, const char *path, int64_t byte);
void tvi_unlock(tvi_file *lock);

/// Opens a file with no name, in TMPDIR.
tv_status tvi_scratch_file(tvi_file *file);

#define TVI_DRAFT_PREFIX ".tenview-"

/// A name for a draft in the directory of `path`, which no other thread or process is using.
char *tvi_draft_name_beside(const char *path);

tv_status tvi_sync_directory_of(const char *path);
tv_status tvi_fail_exists(const char *path);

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
