// Files as views. Link tenview::io. docs/files.md lists the formats.
//
// When reading, the format follows from a file's content; when writing, from its name.
#ifndef TENVIEW_IO_H
#define TENVIEW_IO_H

#include "copy.h"

TV_BEGIN_DECLS

typedef struct tv_open_options {
    const char *name; ///< the tensor, in a file that holds several
    bool writable;    ///< copies into the view change the file in place
    void *reserved[8];
} tv_open_options;

/// Returns a view of the tensor in a file. Only the header is read now; a copy reads just the part
/// that it needs.
TV_API tv_view *tv_open(const char *path, const tv_open_options *options);

typedef enum tv_if_exists {
    TV_IF_EXISTS_DEFAULT = 0, ///< tv_save() replaces; tv_create() fails
    TV_IF_EXISTS_FAIL,        ///< with TV_ERR_EXISTS
    TV_IF_EXISTS_REPLACE,
} tv_if_exists;

typedef struct tv_write_options {
    tv_if_exists if_exists;
    bool sync;                   ///< wait until the file is on disk before giving it its name
    const tv_copy_options *copy; ///< the budget and cancellation of tv_save()
    void *reserved[8];
} tv_write_options;

/// Writes a view to a new file. The file gets its name only when it is whole: after a failure,
/// whatever had that name is intact. The view may be of the file that is being replaced.
TV_API tv_status tv_save(const char *path, tv_view *view, const tv_write_options *options);

/// Makes a file of zeros, and returns a view to read and write it.
TV_API tv_view *tv_create(const char *path, tv_dtype dtype, const tv_extents *shape,
                          const tv_write_options *options);

TV_END_DECLS

#endif
