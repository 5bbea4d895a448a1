// The members of a zip archive as a read-only store. Keys count from the outermost Zarr metadata,
// so it makes no difference whether a store was zipped from inside or with its directory.
#include "io/archive.h"
#include "io/formats.h"

#include <pthread.h>

typedef struct key {
    const char *name;
    size_t index;
} key;

typedef struct zip_store {
    char *path;
    tvi_file file;
    tvi_archive archive;
    key *keys; ///< sorted; of two with one name, the later in the archive comes first
    size_t count;
} zip_store;

typedef struct value {
    tvi_zipped member;
    pthread_mutex_t inflating;
    uint8_t *inflated;
} value;

static int compare_keys(const void *first, const void *second)
{
    const key *a = first, *b = second;
    int by_name = strcmp(a->name, b->name);
    return by_name ? by_name : a->index > b->index ? -1 : 1;
}

static size_t first_from(const zip_store *s, const char *name)
{
    size_t low = 0;
    for (size_t high = s->count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (strcmp(s->keys[middle].name, name) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static tv_status open_value(void *context, const char *name, void **result, int64_t *size)
{
    zip_store *s = context;
    size_t at = first_from(s, name);
    if (at == s->count || strcmp(s->keys[at].name, name) != 0)
        return TV_OK;
    tvi_zipped member;
    TV_TRY(tvi_archive_locate(&s->archive, s->keys[at].index, &member));
    value *v = *result = tvi_bytes(sizeof *v);
    TVI_NEED(v);
    *v = (value){member, .inflating = PTHREAD_MUTEX_INITIALIZER};
    *size = member.size;
    return TV_OK;
}

static tv_status inflate_once(value *v)
{
    if (v->inflated)
        return TV_OK;
    uint8_t *bytes = tvi_bytes((size_t)v->member.size);
    TVI_NEED(bytes);
    tv_status status = tvi_zipped_read(&v->member, 0, bytes, (size_t)v->member.size);
    if (status == TV_OK)
        v->inflated = bytes;
    else
        free(bytes);
    return status;
}

static tv_status read_value(void *context, int64_t offset, void *buffer, size_t size)
{
    value *v = context;
    if (!v->member.deflated || (int64_t)size == v->member.size)
        return tvi_zipped_read(&v->member, offset, buffer, size);
    // A part of a shard will be followed by others.
    pthread_mutex_lock(&v->inflating);
    tv_status status = inflate_once(v);
    pthread_mutex_unlock(&v->inflating);
    if (status == TV_OK)
        memcpy(buffer, v->inflated + offset, size);
    return status;
}

static void close_value(void *v)
{
    free(((value *)v)->inflated);
    free(v);
}

static tv_status list(void *context, const char *prefix,
                      tv_status (*found)(void *argument, const char *segment), void *argument)
{
    const zip_store *s = context;
    size_t skip = strlen(prefix);
    const char *last = "";
    for (size_t at = first_from(s, prefix);
         at < s->count && strncmp(s->keys[at].name, prefix, skip) == 0; at++) {
        const char *rest = s->keys[at].name + skip;
        size_t length = strcspn(rest, "/");
        if (rest[length] == '\0' || strncmp(rest, last, length + 1) == 0)
            continue;
        TVI_OWN char *segment = tvi_print("%.*s", (int)length, last = rest);
        TVI_NEED(segment);
        TV_TRY(found(argument, segment));
    }
    return TV_OK;
}

static void release(void *context)
{
    zip_store *s = context;
    tvi_archive_close(&s->archive);
    tvi_file_close(&s->file);
    free(s->keys);
    free(s->path);
    free(s);
}

static tv_status read_keys(zip_store *s)
{
    int64_t size;
    TV_TRY(tvi_file_open(&s->file, s->path, false, &size));
    TV_TRY(tvi_archive_open(&s->archive, &s->file, size));
    size_t count = tvi_archive_count(&s->archive), skip = 0;
    const char *root = NULL;
    for (size_t i = 0; i < count; i++) {
        const char *name = tvi_archive_name(&s->archive, i);
        size_t length = (size_t)(tvi_base_name(name) - name);
        if (tvi_is_zarr_document(name) && (!root || length < skip)) {
            root = name;
            skip = length;
        }
    }
    TVI_NEED(s->keys = tvi_bytes(count * sizeof *s->keys));
    for (size_t i = 0; i < count; i++) {
        const char *name = tvi_archive_name(&s->archive, i);
        if (strncmp(name, root ? root : "", skip) == 0 && tvi_stays_inside(name + skip))
            s->keys[s->count++] = (key){name + skip, i};
    }
    qsort(s->keys, s->count, sizeof *s->keys, compare_keys);
    return TV_OK;
}

tv_status tv_zip_store(const char *path, tv_store *store)
{
    static const tv_store_ops OPS = {open_value, read_value, close_value, list, .release = release};
    if (!path || !store)
        return TVI_REFUSE(TV_ERR_ARGUMENT, "path or store is NULL");
    zip_store *s = tvi_zeros(sizeof *s);
    TVI_NEED(s);
    s->file.descriptor = -1;
    tv_status status = (s->path = tvi_print("%s", path)) ? read_keys(s) : TV_ERR_MEMORY;
    if (status == TV_OK)
        *store = (tv_store){&OPS, s};
    else
        release(s);
    return status;
}
