// The locks are on single bytes of the file itself, far beyond its end. So there is no lock file,
// and they end with the process at the latest.
#include "io/rewrite.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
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

/// A lock that some program has on all of the file does not count.
static bool is_locked(const tvi_file *file, int64_t byte)
{
    struct flock lock = {.l_type = F_WRLCK, .l_start = byte, .l_len = 1};
    return fcntl(file->descriptor, F_OFD_GETLK, &lock) == 0 && lock.l_type != F_UNLCK &&
           lock.l_start == byte;
}

typedef enum place {
    AT_PATH,
    MOVED,     ///< it has another name, and nothing has this one
    DISPLACED, ///< it has another name, and another file has this one
    NAMELESS
} place;

static place place_of(const tvi_file *file, const char *path)
{
    struct stat named, own = {};
    bool taken = stat(path, &named) == 0;
    fstat(file->descriptor, &own);
    if (taken && named.st_dev == own.st_dev && named.st_ino == own.st_ino)
        return AT_PATH;
    return own.st_nlink == 0 ? NAMELESS : taken ? DISPLACED : MOVED;
}

tv_status tvi_lock_for_rewrite(tvi_file *lock, const char *path, const tv_copy_options *options)
{
    for (int64_t size;; usleep(PAUSE)) {
        tv_status status = tvi_file_open(lock, path, true, &size);
        bool locked = status == TV_OK && try_lock(lock, F_WRLCK, REWRITING);
        if (locked && place_of(lock, path) == AT_PATH)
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
    if (is_locked(&file->file, MAPPED))
        return TVI_REFUSE(TV_ERR_BUSY, "%s: cannot add to it while it is mapped for writing",
                          file->path);
    return try_lock(&file->file, F_RDLCK, CARRYING) ? TV_OK : tvi_fail_errno(file->path, "lock");
}

void tvi_note_writable_mapping(const tvi_file *file)
{
    // Where there are no locks, nothing can be added to the file either.
    try_lock(file, F_RDLCK, MAPPED);
}

tv_status tvi_check_place(const tv_file *file, bool written, bool *gone)
{
    for (;; usleep(PAUSE)) {
        // In this order: a carrying that has ended has done its rename, and any later one sees the
        // write.
        bool carried = is_locked(&file->file, CARRYING);
        place now = place_of(&file->file, file->own_path);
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

bool tvi_has_left_path(const tv_file *file)
{
    return place_of(&file->file, file->own_path) != AT_PATH;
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
