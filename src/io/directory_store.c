// A key is a file's path. A value is replaced by renaming a new file over it, so an open one stays
// as it was, and a writer that is killed leaves the old one.
#include "io/directory_store.h"

#include "io/folder.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

/// It lies among an array's chunks, where no tool looks for anything but the keys that it knows.
#define LOCK_FILE ".tenview.lock"

typedef struct directory {
    bool is_draft;
    char root[];
} directory;

typedef struct value {
    tvi_new_file draft; ///< only its file, unless it has a temporary name
    char *path;
    bool unpublished; ///< it is written under its own name
} value;

static void close_value(void *context)
{
    value *v = context;
    tvi_new_file_end(&v->draft);
    if (v->unpublished)
        unlink(v->path);
    free(v->path);
    free(v);
}

static value *new_value(const directory *d, const char *key)
{
    value *v = tvi_zeros(sizeof *v);
    if (v && (v->path = tvi_path(d->root, key))) {
        v->draft.file = (tvi_file){-1, v->path};
        return v;
    }
    free(v);
    return NULL;
}

static tv_status open_value(void *context, const char *key, void **result, int64_t *size)
{
    value *v = new_value(context, key);
    TVI_NEED(v);
    struct stat facts;
    tv_status status = TV_OK;
    v->draft.file.descriptor = open(v->path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (v->draft.file.descriptor < 0 || fstat(v->draft.file.descriptor, &facts) != 0) {
        status = errno == ENOENT || errno == ENOTDIR ? TV_OK : tvi_fail_errno(v->path, "open");
    } else if (!S_ISREG(facts.st_mode)) {
        status = TVI_REFUSE(TV_ERR_IO, "%s: is not a regular file", v->path);
    } else {
        *result = v;
        *size = facts.st_size;
        return TV_OK;
    }
    close_value(v);
    return status;
}

static tv_status read_value(void *v, int64_t offset, void *buffer, size_t size)
{
    return tvi_file_read(&((value *)v)->draft.file, buffer, size, offset);
}

static tv_status begin_value(const directory *d, value *v)
{
    TVI_OWN char *folder = tvi_beside(v->path, ".");
    TVI_NEED(folder);
    if (access(folder, F_OK) != 0)
        TV_TRY(tvi_make_folders_for(v->path, strlen(d->root)));
    if (!d->is_draft)
        return tvi_new_file_begin(&v->draft, v->path, true);
    v->draft.file.descriptor = open(v->path, O_RDWR | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
    v->unpublished = v->draft.file.descriptor >= 0;
    return v->unpublished ? TV_OK : tvi_fail_errno(v->path, "create");
}

static tv_status create_value(void *context, const char *key, void **result)
{
    const directory *d = context;
    value *v = new_value(d, key);
    TVI_NEED(v);
    tv_status status = begin_value(d, v);
    if (status == TV_OK)
        *result = v;
    else
        close_value(v);
    return status;
}

static tv_status write_value(void *v, int64_t offset, const void *buffer, size_t size)
{
    return tvi_file_write(&((value *)v)->draft.file, buffer, size, offset);
}

static tv_status publish_value(void *context)
{
    value *v = context;
    if (!v->unpublished)
        return tvi_new_file_publish(&v->draft, false);
    v->unpublished = close(v->draft.file.descriptor) != 0;
    v->draft.file.descriptor = -1;
    return v->unpublished ? tvi_fail_errno(v->path, "write") : TV_OK;
}

static tv_status remove_value(void *context, const char *key)
{
    TVI_OWN char *path = tvi_path(((directory *)context)->root, key);
    TVI_NEED(path);
    return unlink(path) == 0 || errno == ENOENT ? TV_OK : tvi_fail_errno(path, "remove");
}

typedef struct listing {
    const char *path;
    tv_status (*found)(void *argument, const char *segment);
    void *argument;
} listing;

static tv_status note_folder(void *context, const char *name)
{
    const listing *l = context;
    TVI_OWN char *path = tvi_path(l->path, name);
    TVI_NEED(path);
    bool is_draft = strncmp(name, TVI_DRAFT_PREFIX, strlen(TVI_DRAFT_PREFIX)) == 0;
    bool is_folder;
    TV_TRY(tvi_is_directory(path, &is_folder));
    return !is_draft && is_folder ? l->found(l->argument, name) : TV_OK;
}

static tv_status list(void *context, const char *prefix,
                      tv_status (*found)(void *argument, const char *segment), void *argument)
{
    TVI_OWN char *path = tvi_path(((directory *)context)->root, prefix);
    TVI_NEED(path);
    return tvi_list_folder(path, note_folder, &(listing){path, found, argument});
}

static tv_status lock(void *context, const char *prefix, uint32_t slot, void **result)
{
    TVI_OWN char *key = tvi_path(prefix, LOCK_FILE);
    value *v = key ? new_value(context, key) : NULL;
    TVI_NEED(v);
    tv_status status = tvi_lock(&v->draft.file, v->path, slot);
    if (status == TV_OK)
        *result = v;
    else
        close_value(v);
    return status;
}

static void unlock(void *v)
{
    tvi_unlock(&((value *)v)->draft.file);
    close_value(v);
}

static tv_status identify(void *context, const char *prefix, uint64_t identity[2])
{
    TVI_OWN char *path = tvi_path(((directory *)context)->root, prefix);
    struct statx facts = {};
    TVI_NEED(path);
    if (statx(AT_FDCWD, path, 0, STATX_INO | STATX_BTIME, &facts) != 0 && errno != ENOENT &&
        errno != ENOTDIR)
        return tvi_fail_errno(path, "open");
    // An inode's number is soon used again, but not at the same time of birth.
    identity[0] = ((uint64_t)facts.stx_dev_major << 52 | (uint64_t)facts.stx_dev_minor << 32) ^
                  ((uint64_t)facts.stx_btime.tv_sec * 1000000000 + facts.stx_btime.tv_nsec);
    identity[1] = facts.stx_ino;
    return TV_OK;
}

static tv_status open_store(const char *path, bool is_draft, tv_store *store)
{
    static const tv_store_ops OPS = {open_value,   read_value,  close_value,   list,
                                     create_value, write_value, publish_value, remove_value,
                                     lock,         unlock,      identify,      .release = free};
    if (!path || !store)
        return TVI_REFUSE(TV_ERR_ARGUMENT, "path or store is NULL");
    TVI_OWN char *root = realpath(path, NULL);
    if (!root)
        return tvi_fail_errno(path, "open");
    bool is_folder;
    TV_TRY(tvi_is_directory(root, &is_folder));
    if (!is_folder)
        return TVI_REFUSE(TV_ERR_IO, "%s: is not a directory", path);
    directory *d = tvi_zeros(sizeof *d + strlen(root) + 1);
    TVI_NEED(d);
    d->is_draft = is_draft;
    memcpy(d->root, root, strlen(root) + 1);
    *store = (tv_store){&OPS, d};
    return TV_OK;
}

tv_status tv_directory_store(const char *path, tv_store *store)
{
    return open_store(path, false, store);
}

tv_status tvi_draft_store(const char *path, tv_store *store)
{
    return open_store(path, true, store);
}

void tv_store_close(tv_store *store)
{
    if (store && store->ops && store->ops->release)
        store->ops->release(store->context);
    if (store)
        *store = (tv_store){};
}

#ifndef TVI_HAVE_ZIP
tv_status tv_zip_store(const char *path, tv_store *store)
{
    (void)store;
    return TVI_REFUSE(TV_ERR_UNSUPPORTED, "%s: this tenview was built without libzip and ISA-L",
                      path);
}
#endif
