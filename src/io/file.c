// The system's file calls, with errors that name the file.
#include "io/file.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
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

tv_status tvi_file_read(const tvi_file *file, void *buffer, size_t size, int64_t offset)
{
    for (size_t done = 0; done < size;) {
        ssize_t count =
            pread(file->descriptor, (char *)buffer + done, size - done, offset + (off_t)done);
        if (count == 0)
            return tv_fail(TV_ERR_IO,
                           "%s: the file has been cut short: it ends before byte %" PRId64,
                           file->path, offset + (int64_t)size);
        if (count < 0 && errno != EINTR)
            return tvi_fail_errno(file->path, "read");
        done += count > 0 ? (size_t)count : 0;
    }
    return TV_OK;
}

tv_status tvi_file_write(const tvi_file *file, const void *buffer, size_t size, int64_t offset)
{
    for (size_t done = 0; done < size;) {
        ssize_t count = pwrite(file->descriptor, (const char *)buffer + done, size - done,
                               offset + (off_t)done);
        if (count < 0 && errno != EINTR)
            return tvi_fail_errno(file->path, "write");
        done += count > 0 ? (size_t)count : 0;
    }
    return TV_OK;
}

tv_status tvi_file_reserve(const tvi_file *file, int64_t size)
{
    bool too_large =
        fallocate(file->descriptor, 0, 0, size) != 0 && (errno == ENOSPC || errno == EFBIG);
    return too_large ? tvi_fail_errno(file->path, "write") : TV_OK;
}

static tv_status fail_exists(const char *path)
{
    return tv_fail(TV_ERR_EXISTS, "%s: the file exists", path);
}

static int directory_length(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? (int)(slash - path) + 1 : 0;
}

static tv_status open_temporary(tvi_new_file *draft, mode_t mode)
{
    // Unlike mkstemp(), this lets the umask decide the permissions.
    static atomic_uint serial;
    size_t size = strlen(draft->target) + 64;
    char *name = malloc(size);
    for (errno = name ? EEXIST : ENOMEM; name && draft->file.descriptor < 0 && errno == EEXIST;) {
        snprintf(name, size, "%.*s.tenview-%ld-%u.tmp", directory_length(draft->target),
                 draft->target, (long)getpid(), serial++);
        draft->file.descriptor = open(name, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, mode);
    }
    tv_status status =
        draft->file.descriptor < 0 ? tvi_fail_errno(draft->file.path, "create") : TV_OK;
    if (status == TV_OK)
        draft->temporary = name;
    else
        free(name);
    return status;
}

tv_status tvi_new_file_begin(tvi_new_file *draft, const char *path, bool replace)
{
    *draft = (tvi_new_file){.file = {-1, path}, .replace = replace};
    struct stat old;
    bool exists = stat(path, &old) == 0;
    if (exists) {
        TV_TRY(require_regular(path, &old));
        if (!replace)
            return fail_exists(path);
        // Renaming over a write-protected file would succeed.
        if (faccessat(AT_FDCWD, path, W_OK, AT_EACCESS) != 0)
            return tvi_fail_errno(path, "replace");
    }
    // A link keeps pointing at its file, and that file keeps its permissions.
    draft->target = exists ? realpath(path, NULL) : strdup(path);
    if (!draft->target)
        return tvi_fail_errno(path, "create");
    TV_TRY(open_temporary(draft, exists ? 0600 : 0666));
    if (!exists)
        return TV_OK;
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

static tv_status sync_directory(tvi_new_file *draft)
{
    char *directory = strndup(draft->target, (size_t)directory_length(draft->target));
    int descriptor = directory ? open(*directory ? directory : ".", O_RDONLY | O_CLOEXEC) : -1;
    tv_status status = descriptor >= 0 && fsync(descriptor) == 0
                           ? TV_OK
                           : tvi_fail_errno(draft->file.path, "sync its directory");
    if (descriptor >= 0)
        close(descriptor);
    free(directory);
    return status;
}

tv_status tvi_new_file_publish(tvi_new_file *draft, bool sync)
{
    // Some file systems report a failed write only when a descriptor is closed.
    int duplicate = fcntl(draft->file.descriptor, F_DUPFD_CLOEXEC, 0);
    if (duplicate < 0 || close(duplicate) != 0 || (sync && fsync(draft->file.descriptor) != 0))
        return tvi_fail_errno(draft->file.path, "write");
    if ((draft->replace ? rename : rename_without_replacing)(draft->temporary, draft->target) != 0)
        return errno == EEXIST ? fail_exists(draft->file.path)
                               : tvi_fail_errno(draft->file.path, "create");
    free(draft->temporary);
    draft->temporary = NULL;
    return sync ? sync_directory(draft) : TV_OK;
}

void tvi_new_file_end(tvi_new_file *draft)
{
    tvi_file_close(&draft->file);
    if (draft->temporary)
        unlink(draft->temporary);
    free(draft->temporary);
    free(draft->target);
}
