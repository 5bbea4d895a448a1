// The locks are on single bytes of the file itself, far beyond its end. So there is no lock file,
// and they end with the process at the latest.
#include "io/rewrite.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

static constexpr int64_t REWRITING = INT64_MAX - 2;
static constexpr int64_t CARRYING = INT64_MAX - 4;
static constexpr int64_t MAPPED = INT64_MAX - 6;

/// Waiting is by polling, so that it can be cancelled.
static constexpr useconds_t PAUSE = 2000;

static bool try_lock(const tvi_file *file, short type, int64_t byte)
{
    return fcntl(file->descriptor, F_OFD_SETLK,
                 &(struct flock){.l_type = type, .l_start = byte, .l_len = 1}) == 0;
}

/// After a call for a lock has failed. Where there are no locks, nothing can be added to a file.
static tv_status fail_unless_lockless(const tvi_file *file)
{
    return errno == EIO || errno == ENOMEM ? tvi_fail_errno(file->path, "lock") : TV_OK;
}

/// A lock that some program has on all of the file does not count.
static tv_status is_locked(const tvi_file *file, int64_t byte, bool *locked)
{
    struct flock lock = {.l_type = F_WRLCK, .l_start = byte, .l_len = 1};
    bool told = fcntl(file->descriptor, F_OFD_GETLK, &lock) == 0;
    *locked = told && lock.l_type != F_UNLCK && lock.l_start == byte;
    return told ? TV_OK : fail_unless_lockless(file);
}

typedef enum place {
    AT_PATH,
    MOVED,     ///< it has another name, and nothing has this one
    DISPLACED, ///< it has another name, and another file has this one
    NAMELESS
} place;

static tv_status find_place(const tvi_file *file, const char *path, place *now)
{
    struct stat named, own;
    TV_TRY(tvi_look(path, &named));
    TV_TRY(tvi_file_facts(file, &own));
    bool taken = named.st_mode != 0;
    *now = taken && named.st_dev == own.st_dev && named.st_ino == own.st_ino ? AT_PATH
           : own.st_nlink == 0                                               ? NAMELESS
           : taken                                                           ? DISPLACED
                                                                             : MOVED;
    return TV_OK;
}

tv_status tvi_lock_for_rewrite(tvi_file *lock, const char *path, const tv_copy_options *options)
{
    for (int64_t size;; usleep(PAUSE)) {
        tv_status status = tvi_file_open(lock, path, true, &size);
        bool locked = status == TV_OK && try_lock(lock, F_WRLCK, REWRITING);
        place now = NAMELESS;
        if (locked && (status = find_place(lock, path, &now)) == TV_OK && now == AT_PATH)
            return TV_OK;
        if (status == TV_OK && !locked && errno != EAGAIN && errno != EACCES)
            status = tvi_fail_errno(path, "lock");
        tvi_file_close(lock);
        if (status != TV_OK)
            return status == TV_ERR_NOT_FOUND ? TV_OK : status;
        TV_TRY(tvi_poll_options(options));
    }
}

tv_status tvi_begin_carrying(const tv_file *file)
{
    bool mapped;
    TV_TRY(is_locked(&file->file, MAPPED, &mapped));
    if (mapped)
        return TVI_REFUSE(TV_ERR_BUSY, "%s: cannot add to it while it is mapped for writing",
                          file->path);
    return try_lock(&file->file, F_RDLCK, CARRYING) ? TV_OK : tvi_fail_errno(file->path, "lock");
}

void tvi_end_carrying(const tv_file *file)
{
    try_lock(&file->file, F_UNLCK, CARRYING);
}

tv_status tvi_note_writable_mapping(const tvi_file *file)
{
    return try_lock(file, F_RDLCK, MAPPED) ? TV_OK : fail_unless_lockless(file);
}

tv_status tvi_check_place(const tv_file *file, bool written, bool *gone)
{
    for (;; usleep(PAUSE)) {
        // In this order: a carrying that has ended has done its rename, and any later one sees the
        // write.
        bool carried;
        place now;
        TV_TRY(is_locked(&file->file, CARRYING, &carried));
        TV_TRY(find_place(&file->file, file->own_path, &now));
        *gone = now == NAMELESS;
        if (*gone || (now == AT_PATH && !(written && carried)) || (now == MOVED && !carried))
            return TV_OK;
        if (!carried)
            return TVI_REFUSE(TV_ERR_IO,
                              "%s: has been replaced since it was opened, and the old file still "
                              "has a name; open one of them again",
                              file->path);
        TV_TRY(tv_check_cancelled());
    }
}

tv_status tvi_check_at_path(const tv_file *file)
{
    place now;
    TV_TRY(find_place(&file->file, file->own_path, &now));
    return now == AT_PATH
               ? TV_OK
               : TVI_REFUSE(TV_ERR_IO, "%s: has been moved or replaced since it was opened",
                            file->path);
}

static bool has_scales(const tv_file *file, const char *name)
{
    for (const tv_member *m = file->members; m < file->members + file->count; m++)
        if (m->scales_of && strcmp(m->scales_of, name) == 0)
            return true;
    return false;
}

tv_view *tvi_open_successor(const tvi_tensor *tensor)
{
    const tv_file *old = tensor->file;
    tv_file *file = tv_file_open(old->absolute_path, &old->options);
    tv_view *view = NULL;
    // A view keeps the scales that it was opened with.
    if (file && (has_scales(old, tensor->name) || has_scales(file, tensor->name)))
        tv_fail(TV_ERR_IO, "its scales may have changed");
    else if (file)
        view = tvi_plain_view(file, tensor->name);
    tv_file_close(file);
    return view;
}
