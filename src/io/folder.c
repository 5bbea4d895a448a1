// Directories: listing, copying, and new ones that get their name only when they are whole.
#include "io/folder.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <limits.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    COPY_BYTES = 1 << 20
};

tv_status tvi_exists(const char *path, bool *answer)
{
    struct stat facts;
    tv_status status = tvi_look(path, &facts);
    *answer = facts.st_mode != 0;
    return status;
}

tv_status tvi_is_directory(const char *path, bool *answer)
{
    struct stat facts;
    tv_status status = tvi_look(path, &facts);
    *answer = S_ISDIR(facts.st_mode);
    return status;
}

static int is_entry(const struct dirent *entry)
{
    return strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0;
}

static int compare_entries(const struct dirent **a, const struct dirent **b)
{
    return strcmp((*a)->d_name, (*b)->d_name);
}

tv_status tvi_list_folder(const char *path, tv_status (*found)(void *argument, const char *name),
                          void *argument)
{
    struct dirent **entries;
    int count = scandir(path, &entries, is_entry, compare_entries);
    if (count < 0)
        return tvi_fail_errno(path, "list");
    tv_status status = TV_OK;
    for (int i = 0; i < count; free(entries[i++]))
        status = status == TV_OK ? found(argument, entries[i]->d_name) : status;
    free(entries);
    return status;
}

static tv_status note_entry(void *empty, const char *name)
{
    (void)name;
    *(bool *)empty = false;
    return TV_OK;
}

tv_status tvi_is_empty_folder(const char *path, bool *answer)
{
    *answer = true;
    return tvi_list_folder(path, note_entry, answer);
}

tv_status tvi_lock_folder(tvi_file *lock, const char *path)
{
    *lock = (tvi_file){open(path, O_RDONLY | O_CLOEXEC), path};
    if (lock->descriptor < 0)
        return tvi_only_mishap(tvi_fail_errno(path, "lock"));
    while (lock->descriptor >= 0 && flock(lock->descriptor, LOCK_EX) != 0)
        if (errno != EINTR)
            tvi_file_close(lock);
    return TV_OK;
}

void tvi_unlock_folder(tvi_file *lock)
{
    // Closing is not enough if the process has forked meanwhile.
    if (lock->descriptor >= 0)
        flock(lock->descriptor, LOCK_UN);
    tvi_file_close(lock);
}

tv_status tvi_make_folders_for(const char *path, size_t from)
{
    TVI_OWN char *part = tvi_print("%s", path);
    TVI_NEED(part);
    for (char *slash = part + from; (slash = strchr(slash + 1, '/')); *slash = '/') {
        *slash = '\0';
        if (mkdir(part, 0777) != 0 && errno != EEXIST)
            return tvi_fail_errno(part, "create");
    }
    return TV_OK;
}

typedef struct tree {
    const char *from, *to;
    const tv_copy_options *options;
    bool links;
} tree;

static tv_status copy_bytes(const tvi_file *from, int64_t size, tvi_file *to,
                            const tv_copy_options *options)
{
    TVI_OWN char *buffer = tvi_bytes(COPY_BYTES);
    TVI_NEED(buffer);
    if ((to->descriptor = open(to->path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666)) < 0)
        return tvi_fail_errno(to->path, "create");
    for (int64_t done = 0; done < size; done += COPY_BYTES) {
        size_t part = (size_t)tvi_min(size - done, COPY_BYTES);
        TV_TRY(tvi_poll_options(options));
        TV_TRY(tvi_file_read(from, buffer, part, done));
        TV_TRY(tvi_file_write(to, buffer, part, done));
    }
    return TV_OK;
}

static tv_status copy_file(const tree *t)
{
    tvi_file from, to = {-1, t->to};
    int64_t size;
    tv_status status = tvi_file_open(&from, t->from, false, &size);
    if (status == TV_OK)
        status = copy_bytes(&from, size, &to, t->options);
    tvi_file_close(&from);
    if (to.descriptor >= 0 && close(to.descriptor) != 0 && status == TV_OK)
        return tvi_fail_errno(to.path, "write");
    return status;
}

/// A link that leads out of its directory is made absolute, so that it leads to the same place.
static tv_status copy_link(const tree *t)
{
    char text[PATH_MAX] = "";
    if (readlink(t->from, text, sizeof text - 1) < 0)
        return tvi_fail_errno(t->from, "read");
    TVI_OWN char *real = NULL;
    if (!tvi_stays_inside(text))
        TV_TRY(tvi_resolve(t->from, &real));
    return symlink(real ? real : text, t->to) == 0 ? TV_OK : tvi_fail_errno(t->to, "create");
}

static tv_status copy_node(const tree *t);

static tv_status copy_child(void *parent, const char *name)
{
    const tree *t = parent;
    TVI_OWN char *from = tvi_path(t->from, name);
    TVI_OWN char *to = tvi_path(t->to, name);
    TVI_NEED(from && to);
    return copy_node(&(tree){from, to, t->options, t->links});
}

static tv_status copy_node(const tree *t)
{
    struct stat facts;
    if (lstat(t->from, &facts) != 0)
        return tvi_fail_errno(t->from, "open");
    if (S_ISDIR(facts.st_mode)) {
        if (mkdir(t->to, t->links ? facts.st_mode & 07777 : 0777) != 0 && errno != EEXIST)
            return tvi_fail_errno(t->to, "create");
        return tvi_list_folder(t->from, copy_child, (void *)t);
    }
    if (t->links)
        return linkat(AT_FDCWD, t->from, AT_FDCWD, t->to, 0) == 0 || errno == EEXIST
                   ? TV_OK
                   : tvi_fail_errno(t->from, "keep");
    if (!S_ISLNK(facts.st_mode))
        return copy_file(t);
    TV_TRY(tvi_look(t->from, &facts));
    return S_ISREG(facts.st_mode) ? copy_file(t) : copy_link(t);
}

tv_status tvi_copy_tree(const char *from, const char *to, const tv_copy_options *options)
{
    return copy_node(&(tree){from, to, options, false});
}

tv_status tvi_link_tree(const char *from, const char *to)
{
    return copy_node(&(tree){from, to, NULL, true});
}

static tv_status check_old(tvi_new_folder *draft, bool replace, tvi_question *is_same_kind,
                           const char *kind)
{
    const char *path = draft->path;
    bool is_empty, is_same;
    TV_TRY(tvi_is_empty_folder(path, &is_empty));
    if (is_empty)
        return TV_OK;
    TV_TRY(is_same_kind(path, &is_same));
    if (!is_same)
        return TVI_REFUSE(TV_ERR_IO, "%s: is a directory but not %s, so it is never replaced", path,
                          kind);
    if (faccessat(AT_FDCWD, path, W_OK, AT_EACCESS) != 0)
        return tvi_fail_errno(path, "replace");
    draft->exchanges = true;
    return replace ? TV_OK : tvi_fail_exists(path);
}

static tv_status make_temporary(tvi_new_folder *draft, size_t firm, mode_t mode)
{
    TVI_OWN char *place = tvi_print("%s", draft->target);
    TVI_NEED(place);
    for (;;) {
        char *name = tvi_draft_name_beside(place), *slash = strrchr(place, '/');
        TVI_NEED(name);
        if (mkdir(name, mode) == 0) {
            draft->temporary = name;
            return TV_OK;
        }
        bool go_up = errno == ENOENT && slash && (size_t)(slash - place) >= firm;
        tv_status status = go_up || errno == EEXIST ? TV_OK : tvi_fail_errno(draft->path, "create");
        free(name);
        TV_TRY(status);
        if (go_up)
            *slash = '\0';
    }
}

tv_status tvi_new_folder_begin(tvi_new_folder *draft, const char *path, size_t firm, bool replace,
                               tvi_question *is_same_kind, const char *kind)
{
    *draft = (tvi_new_folder){.path = path};
    size_t length = strlen(path);
    while (length > 1 && path[length - 1] == '/')
        length--;
    TVI_OWN char *bare = tvi_print("%.*s", (int)length, path);
    TVI_NEED(bare);
    struct stat old;
    TV_TRY(tvi_look(bare, &old));
    bool exists = old.st_mode != 0;
    if (exists && !S_ISDIR(old.st_mode))
        return TVI_REFUSE(TV_ERR_IO, "%s: is a file, where a directory is to go", path);
    if (exists)
        TV_TRY(check_old(draft, replace, is_same_kind, kind));
    // A link keeps pointing at its directory, and that keeps its permissions.
    if (!(draft->target = exists ? realpath(bare, NULL) : strdup(bare)))
        return tvi_fail_errno(path, "create");
    // A replacement starts private, and stays so where the old permissions cannot be set.
    TV_TRY(make_temporary(draft, firm, exists ? 0700 : 0777));
    if (exists) {
        bool same_group = chown(draft->temporary, (uid_t)-1, old.st_gid) == 0;
        chmod(draft->temporary, old.st_mode & (same_group ? 07777 : 0707));
    }
    return TV_OK;
}

static tv_status sync_draft(const tvi_new_folder *draft)
{
    // One call for the file system costs less than one for each of many small files.
    tvi_file folder = {open(draft->temporary, O_RDONLY | O_CLOEXEC), draft->path};
    tv_status status = folder.descriptor >= 0 && syncfs(folder.descriptor) == 0
                           ? TV_OK
                           : tvi_fail_errno(draft->path, "write");
    tvi_file_close(&folder);
    return status;
}

tv_status tvi_new_folder_publish(tvi_new_folder *draft, bool sync)
{
    if (sync)
        TV_TRY(sync_draft(draft));
    // A plain rename takes the place of an empty directory, and of no other.
    if (renameat2(AT_FDCWD, draft->temporary, AT_FDCWD, draft->target,
                  draft->exchanges ? RENAME_EXCHANGE : 0) != 0) {
        if (errno == EINVAL && draft->exchanges)
            return TVI_REFUSE(TV_ERR_IO,
                              "%s: its file system cannot swap two directories; remove it first",
                              draft->path);
        return errno == ENOTEMPTY || errno == EEXIST ? tvi_fail_exists(draft->path)
                                                     : tvi_fail_errno(draft->path, "create");
    }
    return sync ? tvi_sync_directory_of(draft->target) : TV_OK;
}

static int remove_node(const char *path, const struct stat *facts, int kind, struct FTW *walk)
{
    (void)facts, (void)kind, (void)walk;
    remove(path);
    return 0;
}

void tvi_new_folder_end(tvi_new_folder *draft)
{
    if (draft->temporary)
        nftw(draft->temporary, remove_node, 32, FTW_DEPTH | FTW_PHYS | FTW_MOUNT);
    free(draft->temporary);
    free(draft->target);
}
