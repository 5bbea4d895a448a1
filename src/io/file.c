// The system's file calls, with errors that name the file.
#include "io/file.h"

#include "common/descriptor.h"

#include <errno.h>
#include <fcntl.h>
#include <stdatomic.h>
#include <stdio.h>
#include <unistd.h>

tv_status tvi_fail_errno(const char *path, const char *action)
{
    int code = errno;
    tv_status status = code == ENOENT                    ? TV_ERR_NOT_FOUND
                       : code == EEXIST                  ? TV_ERR_EXISTS
                       : code == EACCES || code == EPERM ? TV_ERR_PERMISSION
                       : code == ENOMEM                  ? TV_ERR_MEMORY
                                                         : TV_ERR_IO;
    tv_fail(status, "%s: cannot %s: %s", path, action, strerror(code));
    return status;
}

/// After a call on `path` has failed.
static tv_status fail_unless_absent(const char *path)
{
    bool absent = errno == ENOENT || errno == ENOTDIR || errno == ELOOP || errno == EACCES ||
                  errno == ENAMETOOLONG;
    return absent ? TV_OK : tvi_fail_errno(path, "open");
}

tv_status tvi_look(const char *path, struct stat *facts)
{
    if (stat(path, facts) == 0)
        return TV_OK;
    *facts = (struct stat){};
    return fail_unless_absent(path);
}

tv_status tvi_resolve(const char *path, char **real)
{
    return (*real = realpath(path, NULL)) ? TV_OK : fail_unless_absent(path);
}

static tv_status require_regular(const char *path, const struct stat *facts)
{
    if (S_ISREG(facts->st_mode))
        return TV_OK;
    return tv_fail(TV_ERR_IO, "%s: is %s", path,
                   S_ISDIR(facts->st_mode) ? "a directory" : "not a regular file");
}

tv_status tvi_file_open(tvi_file *file, const char *path, bool writable, int64_t *size)
{
    // Without O_NONBLOCK, opening a pipe would wait for a writer.
    *file = (tvi_file){open(path, (writable ? O_RDWR : O_RDONLY) | O_CLOEXEC | O_NONBLOCK), path};
    struct stat facts;
    if (file->descriptor < 0 || fstat(file->descriptor, &facts) != 0)
        return tvi_fail_errno(path, "open");
    *size = facts.st_size;
    return require_regular(path, &facts);
}

void tvi_file_close(tvi_file *file)
{
    if (file->descriptor >= 0)
        close(file->descriptor);
    file->descriptor = -1;
}

tv_status tvi_file_facts(const tvi_file *file, struct stat *facts)
{
    return fstat(file->descriptor, facts) == 0 ? TV_OK : tvi_fail_errno(file->path, "examine");
}

tv_status tvi_file_read(const tvi_file *file, void *buffer, size_t size, int64_t offset)
{
    if (tvi_transfer_bytes(file->descriptor, false, buffer, size, offset))
        return TV_OK;
    if (errno != ENODATA)
        return tvi_fail_errno(file->path, "read");
    return tv_fail(TV_ERR_IO, "%s: the file has been cut short: it ends before byte %" PRId64,
                   file->path, offset + (int64_t)size);
}

tv_status tvi_file_write(const tvi_file *file, const void *buffer, size_t size, int64_t offset)
{
    return tvi_transfer_bytes(file->descriptor, true, (void *)buffer, size, offset)
               ? TV_OK
               : tvi_fail_errno(file->path, "write");
}

tv_status tvi_file_reserve(const tvi_file *file, int64_t size)
{
    // For a small file, this would cost more than it saves.
    bool too_large = size >= 16 << 20 && fallocate(file->descriptor, 0, 0, size) != 0 &&
                     (errno == ENOSPC || errno == EFBIG);
    return too_large ? tvi_fail_errno(file->path, "write") : TV_OK;
}

tv_status tvi_lock(tvi_file *lock, const char *path, int64_t byte)
{
    *lock = (tvi_file){open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0666), path};
    struct flock range = {.l_type = F_WRLCK, .l_whence = SEEK_SET, .l_start = byte, .l_len = 1};
    tv_status status = lock->descriptor < 0 ? tvi_fail_errno(path, "open") : TV_OK;
    while (status == TV_OK && fcntl(lock->descriptor, F_OFD_SETLKW, &range) != 0)
        status = errno == EINTR ? tv_check_cancelled() : tvi_fail_errno(path, "lock");
    if (status != TV_OK)
        tvi_file_close(lock);
    return status;
}

void tvi_unlock(tvi_file *lock)
{
    // Closing is not enough if the process has forked meanwhile.
    fcntl(lock->descriptor, F_OFD_SETLK, &(struct flock){.l_type = F_UNLCK, .l_whence = SEEK_SET});
    tvi_file_close(lock);
}

tv_status tvi_scratch_file(tvi_file *file)
{
    *file = (tvi_file){tvi_open_scratch(), "a temporary file in TMPDIR"};
    return file->descriptor >= 0 ? TV_OK : tvi_fail_errno(file->path, "create");
}

tv_status tvi_fail_exists(const char *path)
{
    return TVI_REFUSE(TV_ERR_EXISTS, "%s: the file exists", path);
}

char *tvi_draft_name_beside(const char *path)
{
    static atomic_uint serial;
    char name[64];
    snprintf(name, sizeof name, TVI_DRAFT_PREFIX "%ld-%u.tmp", (long)getpid(), serial++);
    return tvi_beside(path, name);
}

static tv_status open_temporary(tvi_new_file *draft, mode_t mode)
{
    // Unlike mkstemp(), this lets the umask decide the permissions.
    for (;;) {
        char *name = tvi_draft_name_beside(draft->target);
        TVI_NEED(name);
        draft->file.descriptor = open(name, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, mode);
        if (draft->file.descriptor >= 0) {
            draft->temporary = name;
            return TV_OK;
        }
        tv_status status = errno == EEXIST ? TV_OK : tvi_fail_errno(draft->file.path, "create");
        free(name);
        TV_TRY(status);
    }
}

tv_status tvi_new_file_begin(tvi_new_file *draft, const char *path, bool replace)
{
    *draft = (tvi_new_file){.file = {-1, path}, .replace = replace};
    struct stat old;
    TV_TRY(tvi_look(path, &old));
    bool exists = old.st_mode != 0;
    if (exists) {
        TV_TRY(require_regular(path, &old));
        if (!replace)
            return tvi_fail_exists(path);
        // Renaming over a write-protected file would succeed.
        if (faccessat(AT_FDCWD, path, W_OK, AT_EACCESS) != 0)
            return tvi_fail_errno(path, "replace");
    }
    // A link keeps pointing at its file, and that file keeps its permissions.
    draft->target = exists ? realpath(path, NULL) : strdup(path);
    if (!draft->target)
        return tvi_fail_errno(path, "create");
    tv_status status = open_temporary(draft, exists ? 0600 : 0666);
    if (!exists || draft->file.descriptor < 0)
        return status;
    // Permissions that were meant for the old group must not go to another.
    bool same_group = fchown(draft->file.descriptor, old.st_uid, old.st_gid) == 0 ||
                      fchown(draft->file.descriptor, (uid_t)-1, old.st_gid) == 0;
    fchmod(draft->file.descriptor, old.st_mode & (same_group ? 0777 : 0707));
    return TV_OK;
}

static int rename_without_replacing(const char *from, const char *to)
{
    if (renameat2(AT_FDCWD, from, AT_FDCWD, to, RENAME_NOREPLACE) == 0)
        return 0;
    // Network file systems lack that flag, but have links.
    return errno == EINVAL && link(from, to) == 0 ? unlink(from) : -1;
}

tv_status tvi_sync_directory_of(const char *path)
{
    TVI_OWN char *directory = tvi_beside(path, ".");
    TVI_NEED(directory);
    tvi_file file = {open(directory, O_RDONLY | O_CLOEXEC), path};
    tv_status status = file.descriptor >= 0 && fsync(file.descriptor) == 0
                           ? TV_OK
                           : tvi_fail_errno(path, "sync its directory");
    tvi_file_close(&file);
    return status;
}

tv_status tvi_new_file_publish(tvi_new_file *draft, bool sync)
{
    // Some file systems report a failed write only when a descriptor is closed.
    int duplicate = fcntl(draft->file.descriptor, F_DUPFD_CLOEXEC, 0);
    if (duplicate < 0 || close(duplicate) != 0 || (sync && fsync(draft->file.descriptor) != 0))
        return tvi_fail_errno(draft->file.path, "write");
    if ((draft->replace ? rename : rename_without_replacing)(draft->temporary, draft->target) != 0)
        return errno == EEXIST ? tvi_fail_exists(draft->file.path)
                               : tvi_fail_errno(draft->file.path, "create");
    free(draft->temporary);
    draft->temporary = NULL;
    return sync ? tvi_sync_directory_of(draft->target) : TV_OK;
}

void tvi_new_file_end(tvi_new_file *draft)
{
    tvi_file_close(&draft->file);
    if (draft->temporary)
        unlink(draft->temporary);
    free(draft->temporary);
    free(draft->target);
    draft->temporary = draft->target = NULL;
}
