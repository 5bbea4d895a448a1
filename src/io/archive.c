// Reading zip archives.
#include "io/archive.h"

#include <errno.h>
#include <isa-l/crc.h>
#include <isa-l/igzip_lib.h>
#include <pthread.h>

enum {
    BLOCK = 256 * 1024,
    BEST_DEFLATE_RATIO = 1032
};

static zip_int64_t serve(void *context, void *data, zip_uint64_t length, zip_source_cmd_t command)
{
    tvi_archive *a = context;
    switch (command) {
    case ZIP_SOURCE_SUPPORTS: return ZIP_SOURCE_SUPPORTS_SEEKABLE;
    case ZIP_SOURCE_ERROR: return zip_error_to_data(&a->error, data, length);
    case ZIP_SOURCE_TELL: return a->position;
    case ZIP_SOURCE_STAT:
        *(zip_stat_t *)data = (zip_stat_t){.valid = ZIP_STAT_SIZE, .size = (zip_uint64_t)a->size};
        return sizeof(zip_stat_t);
    case ZIP_SOURCE_SEEK: {
        zip_int64_t position = zip_source_seek_compute_offset(
            (zip_uint64_t)a->position, (zip_uint64_t)a->size, data, length, &a->error);
        a->position = position < 0 ? a->position : position;
        return position < 0 ? -1 : 0;
    }
    case ZIP_SOURCE_READ:
        length = tvi_min_size(length, (zip_uint64_t)(a->size - a->position));
        if (tvi_file_read(a->file, data, length, a->position) != TV_OK) {
            a->unreadable = true;
            zip_error_set(&a->error, ZIP_ER_READ, EIO);
            return -1;
        }
        a->position += (int64_t)length;
        return (zip_int64_t)length;
    default: return 0;
    }
}

tv_status tvi_archive_open(tvi_archive *archive, const tvi_file *file, int64_t size)
{
    *archive = (tvi_archive){file, .size = size};
    zip_error_t error;
    zip_error_init(&error);
    zip_source_t *source = zip_source_function_create(serve, archive, &error);
    tv_status status = TV_OK;
    if (!source || !(archive->zip = zip_open_from_source(source, ZIP_RDONLY, &error))) {
        status = archive->unreadable
                     ? tv_last_status()
                     : TVI_REFUSE(TV_ERR_FORMAT, "%s: a damaged or truncated zip archive: %s",
                                  file->path, zip_error_strerror(&error));
        zip_source_free(source);
    }
    zip_error_fini(&error);
    return status;
}

void tvi_archive_close(tvi_archive *archive)
{
    if (archive->zip)
        zip_discard(archive->zip);
}

static bool is_possible(const tvi_archive *archive, const zip_stat_t *facts)
{
    return facts->comp_size <= (zip_uint64_t)archive->size &&
           (facts->comp_method == ZIP_CM_DEFLATE
                ? facts->size / BEST_DEFLATE_RATIO <= facts->comp_size
                : facts->size == facts->comp_size);
}

size_t tvi_archive_count(const tvi_archive *archive)
{
    return (size_t)zip_get_num_entries(archive->zip, 0);
}

int64_t tvi_archive_inflated_size(const tvi_archive *archive, size_t index)
{
    zip_stat_t facts;
    if (zip_stat_index(archive->zip, index, 0, &facts) != 0 || facts.comp_method != ZIP_CM_DEFLATE)
        return 0;
    return is_possible(archive, &facts) ? (int64_t)facts.size : 0;
}

const char *tvi_archive_name(const tvi_archive *archive, size_t index)
{
    const char *name = zip_get_name(archive->zip, index, 0);
    return name ? name : "";
}

static tv_status damaged(const tvi_zipped *member, const char *problem)
{
    return TVI_REFUSE(TV_ERR_FORMAT, "%s: the member '%s' is damaged: %s", member->file->path,
                      member->name, problem);
}

static tv_status locate(tvi_archive *archive, size_t index, tvi_zipped *member)
{
    zip_stat_t facts;
    *member = (tvi_zipped){archive->file, .name = tvi_archive_name(archive, index)};
    if (zip_stat_index(archive->zip, index, 0, &facts) != 0)
        return damaged(member, zip_strerror(archive->zip));
    member->deflated = facts.comp_method == ZIP_CM_DEFLATE;
    if (facts.encryption_method != ZIP_EM_NONE)
        return TVI_REFUSE(TV_ERR_UNSUPPORTED, "%s: the member '%s' is encrypted",
                          archive->file->path, member->name);
    if (!member->deflated && facts.comp_method != ZIP_CM_STORE)
        return TVI_REFUSE(
            TV_ERR_UNSUPPORTED,
            "%s: the member '%s' has zip method %d; tenview reads stored and deflated ones",
            archive->file->path, member->name, facts.comp_method);
    if (!is_possible(archive, &facts))
        return damaged(member, "its sizes are impossible");
    member->packed_size = (int64_t)facts.comp_size;
    member->size = (int64_t)facts.size;
    member->crc = facts.crc;
    if (member->packed_size == 0)
        return TV_OK;

    // libzip does not say where the data starts, but shows it by reading the first byte.
    char first;
    archive->unreadable = false;
    zip_file_t *data = zip_fopen_index(archive->zip, index, ZIP_FL_COMPRESSED);
    bool found = data && zip_fread(data, &first, 1) == 1;
    member->offset = archive->position - 1;
    if (data)
        zip_fclose(data);
    if (archive->unreadable)
        return tv_last_status();
    return found && member->offset <= archive->size - member->packed_size
               ? TV_OK
               : damaged(member, "it lies outside the archive");
}

/// libzip is for one thread at a time. A fork waits its turn too, so that the child finds no
/// archive in the middle of a change.
static pthread_mutex_t turn = PTHREAD_MUTEX_INITIALIZER;

static void take_turn(void)
{
    pthread_mutex_lock(&turn);
}

static void end_turn(void)
{
    pthread_mutex_unlock(&turn);
}

static void watch_forks(void)
{
    pthread_atfork(take_turn, end_turn, end_turn);
}

tv_status tvi_archive_locate(tvi_archive *archive, size_t index, tvi_zipped *member)
{
    static pthread_once_t watching = PTHREAD_ONCE_INIT;
    pthread_once(&watching, watch_forks);
    take_turn();
    tv_status status = locate(archive, index, member);
    end_turn();
    return status;
}

typedef struct scanner {
    struct inflate_state inflater;
    int64_t consumed;
    uint8_t in[BLOCK], out[BLOCK];
} scanner;

/// Fills `out` with the next `size` bytes.
static tv_status advance(const tvi_zipped *member, scanner *s, size_t size)
{
    if (!member->deflated) {
        s->consumed += (int64_t)size;
        return tvi_file_read(member->file, s->out, size,
                             member->offset + s->consumed - (int64_t)size);
    }
    struct inflate_state *z = &s->inflater;
    for (z->next_out = s->out, z->avail_out = (uint32_t)size; z->avail_out > 0;) {
        if (z->avail_in == 0) {
            z->next_in = s->in;
            z->avail_in =
                (uint32_t)tvi_min(member->packed_size - s->consumed, tvi_max((int64_t)size, 512));
            TV_TRY(tvi_file_read(member->file, s->in, z->avail_in, member->offset + s->consumed));
            s->consumed += z->avail_in;
        }
        uint32_t before = z->avail_in + z->avail_out;
        if (isal_inflate(z) != ISAL_DECOMP_OK || z->avail_in + z->avail_out == before)
            return damaged(member, "it does not inflate to its size");
    }
    return TV_OK;
}

tv_status tvi_zipped_scan(const tvi_zipped *member, int64_t end,
                          tv_status (*take)(void *context, int64_t offset, const void *bytes,
                                            size_t size),
                          void *context)
{
    TVI_OWN scanner *s = tvi_bytes(sizeof *s);
    TVI_NEED(s);
    isal_inflate_init(&s->inflater);
    s->consumed = 0;
    uint32_t crc = 0;
    for (int64_t done = 0; done < end; done += BLOCK) {
        size_t size = (size_t)tvi_min(end - done, BLOCK);
        TV_TRY(tv_check_cancelled());
        TV_TRY(advance(member, s, size));
        crc = crc32_gzip_refl(crc, s->out, size);
        if (take)
            TV_TRY(take(context, done, s->out, size));
    }
    return end < member->size || crc == member->crc ? TV_OK
                                                    : damaged(member, "its checksum is wrong");
}

typedef struct window {
    int64_t offset;
    uint8_t *buffer;
} window;

static tv_status take_window(void *context, int64_t offset, const void *bytes, size_t size)
{
    const window *w = context;
    int64_t skipped = tvi_max(w->offset - offset, 0);
    if (skipped < (int64_t)size)
        memcpy(w->buffer + (offset + skipped - w->offset), (const uint8_t *)bytes + skipped,
               size - (size_t)skipped);
    return TV_OK;
}

tv_status tvi_zipped_read(void *member, int64_t offset, void *buffer, size_t size)
{
    const tvi_zipped *m = member;
    if (m->deflated)
        return tvi_zipped_scan(m, offset + (int64_t)size, take_window, &(window){offset, buffer});
    TV_TRY(tvi_file_read(m->file, buffer, size, m->offset + offset));
    return (int64_t)size < m->size || crc32_gzip_refl(0, buffer, size) == m->crc
               ? TV_OK
               : damaged(m, "its checksum is wrong");
}
