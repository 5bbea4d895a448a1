// Directories: listing, copying, and new ones that get their name only when they are whole.
#pragma once

#include "io/file.h"

/// A question about a path fails where the answer is not known, which must not be taken for "no".
typedef tv_status tvi_question(const char *path, bool *answer);
tvi_question tvi_exists, tvi_is_directory, tvi_is_empty_folder;

/// Calls `found` with the name of each entry, in the order of their bytes.
tv_status tvi_list_folder(const char *path, tv_status (*found)(void *argument, const char *name),
                          void *argument);

/// Waits for a lock on a directory, where its file system has such locks; `lock` otherwise stays
/// closed. It leaves no file behind.
tv_status tvi_lock_folder(tvi_file *lock, const char *path);
void tvi_unlock_folder(tvi_file *lock);

/// Makes the directories that lead to `path`, from its byte `from` on.
tv_status tvi_make_folders_for(const char *path, size_t from);

/// Copies a file, or a directory with all below it, to a new path. Links to files are followed,
/// and others stay links.
tv_status tvi_copy_tree(const char *from, const char *to, const tv_copy_options *options);

/// Gives all below `from` a second name, below `to`. What has one there already is left out.
tv_status tvi_link_tree(const char *from, const char *to);

typedef struct tvi_new_folder {
    const char *path; ///< for messages
    char *target, *temporary;
    bool exchanges; ///< there is an old directory, which will be removed
} tvi_new_folder;

/// Makes a directory under a temporary name, beside `path`; or beside the first of its parents that
/// is missing, if that takes at least `firm` bytes. What is at `path` may be replaced only with
/// `replace`, and only if `is_same_kind` says so. Whether or not this succeeds, end with
/// tvi_new_folder_end().
tv_status tvi_new_folder_begin(tvi_new_folder *draft, const char *path, size_t firm, bool replace,
                               tvi_question *is_same_kind, const char *kind);
tv_status tvi_new_folder_publish(tvi_new_folder *draft, bool sync);

/// Removes the draft if it was not published, and otherwise what it replaced.
void tvi_new_folder_end(tvi_new_folder *draft);
