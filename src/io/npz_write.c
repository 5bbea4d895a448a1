// Writing .npz. libzip pulls each member from start to end, so a view that is not packed memory is
// first copied there, or to a temporary file, in whatever order suits it.
#include "io/npy.h"
#include "io/npz.h"
#include "io/raw.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>
#include <zip.h>

enum {
    BUFFER_BYTES = 1 << 20,
    FIRST_DOS_DATE = 1 << 5 | 1 ///< NumPy gives each member this date too
};

typedef struct writer {
    const tvi_file *file;
    FILE *stream;
    tv_copy_options copy;
    tv_status status; ///< of a failure inside a callback, whose message is the thread's last
    zip_error_t error;
} writer;

typedef struct member {
    writer *w;
    const tv_entry *entry;
    char header[TVI_NPY_HEADER_ROOM];
    size_t header_size;
    int64_t data_size, done;
    tv_view *flat;
    tvi_file spool;
} member;

static zip_int64_t outcome(writer *w, tv_status status, zip_int64_t result)
{
    if (status == TV_OK)
        return result;
    w->status = status;
    zip_error_set(&w->error, ZIP_ER_INTERNAL, 0);
    return -1;
}

static tv_status prepare(member *m)
{
    tv_copy_options copy = m->w->copy;
    copy.progress = NULL;
    tv_view *view = m->entry->view;
    tv_extents shape = tv_shape(view);
    if (!tv_is_contiguous(view) &&
        (size_t)m->data_size > (copy.budget ? copy.budget : tv_current_budget()) / 2) {
        TV_TRY(tvi_scratch_file(&m->spool));
        return tvi_raw_write_all(&m->spool, 0, m->entry, 1, TV_LITTLE_ENDIAN, &copy);
    }
    copy.budget /= 2;
    TV_AUTO tv_view *packed =
        tv_is_contiguous(view) ? tv_retain(view) : tv_empty(tv_dtype_of(view), &shape, NULL);
    if (packed != view)
        TV_TRY(tvi_write_entry(packed, m->entry, &copy));
    TVI_NEED(m->flat = tv_reshape(packed, TV_EXTENTS(tv_count(view))));
    return TV_OK;
}

static tv_status read_member(member *m, uint8_t *data, size_t *size)
{
    int64_t at = m->done - (int64_t)m->header_size,
            item = (int64_t)tv_dtype_size(tv_dtype_of(m->entry->view));
    int64_t count = tvi_min((int64_t)*size, at < 0 ? -at : m->data_size - at) / item;
    *size = (size_t)(count * item);
    m->done += count * item;
    if (at < 0) {
        memcpy(data, m->header + m->header_size + at, *size);
        return TV_OK;
    }
    const tv_copy_options *copy = &m->w->copy;
    if (copy->progress)
        copy->progress(copy->context, count * item);
    TV_TRY(tvi_poll_options(copy));
    return m->flat ? tv_read(m->flat, TV_REGION((at / item), (count)), data, *size)
                   : tvi_file_read(&m->spool, data, *size, at);
}

static zip_int64_t serve_member(void *context, void *data, zip_uint64_t length,
                                zip_source_cmd_t command)
{
    member *m = context;
    size_t size = length;
    switch (command) {
    case ZIP_SOURCE_SUPPORTS: return ZIP_SOURCE_SUPPORTS_READABLE;
    case ZIP_SOURCE_ERROR: return zip_error_to_data(&m->w->error, data, length);
    case ZIP_SOURCE_STAT:
        *(zip_stat_t *)data =
            (zip_stat_t){.valid = ZIP_STAT_SIZE, .size = m->header_size + (size_t)m->data_size};
        return sizeof(zip_stat_t);
    case ZIP_SOURCE_OPEN: return outcome(m->w, prepare(m), 0);
    case ZIP_SOURCE_READ: {
        tv_status status = read_member(m, data, &size);
        return outcome(m->w, status, (zip_int64_t)size);
    }
    default: // closing, or freeing
        tv_release(m->flat);
        m->flat = NULL;
        tvi_file_close(&m->spool);
        return 0;
    }
}

static zip_int64_t written(writer *w, bool done, zip_int64_t result)
{
    return outcome(w, done ? TV_OK : tvi_fail_errno(w->file->path, "write"), result);
}

static zip_int64_t serve_archive(void *context, void *data, zip_uint64_t length,
                                 zip_source_cmd_t command)
{
    static const char EMPTY[22] = "PK\5\6";
    writer *w = context;
    const zip_source_args_seek_t *seek = data;
    switch (command) {
    case ZIP_SOURCE_SUPPORTS: return ZIP_SOURCE_SUPPORTS_WRITABLE;
    case ZIP_SOURCE_ERROR: return zip_error_to_data(&w->error, data, length);
    case ZIP_SOURCE_STAT:
        *(zip_stat_t *)data = (zip_stat_t){.valid = ZIP_STAT_SIZE};
        return sizeof(zip_stat_t);
    case ZIP_SOURCE_WRITE:
        return written(w, fwrite(data, 1, length, w->stream) == length, (zip_int64_t)length);
    case ZIP_SOURCE_SEEK_WRITE:
        return written(w, fseeko(w->stream, seek->offset, seek->whence) == 0, 0);
    case ZIP_SOURCE_TELL_WRITE: return ftello(w->stream);
    // libzip would sooner remove an archive with no members.
    case ZIP_SOURCE_REMOVE: return written(w, fwrite(EMPTY, sizeof EMPTY, 1, w->stream) == 1, 0);
    default: return 0;
    }
}

static tv_status choose_method(const char *codec, zip_int32_t *method, int *level)
{
    char name[TVI_CODEC_NAME_SIZE];
    *level = 6;
    TV_TRY(tvi_split_codec(codec ? codec : "none", name, level));
    *method = strcmp(name, "none") == 0 ? ZIP_CM_STORE : ZIP_CM_DEFLATE;
    if (*method == ZIP_CM_STORE || (tvi_means_deflate(name) && *level >= 1 && *level <= 9))
        return TV_OK;
    return TVI_REFUSE(TV_ERR_UNSUPPORTED,
                      ".npz has no codec '%.100s', but 'none', and 'deflate' with levels 1 to 9",
                      codec);
}

static tv_status fail_zip(const writer *w, zip_t *zip)
{
    return w->status != TV_OK ? w->status
                              : TVI_REFUSE(TV_ERR_IO, "cannot write: %s", zip_strerror(zip));
}

static tv_status add_member(zip_t *zip, member *m, const char *codec)
{
    zip_int32_t method;
    int level;
    TV_TRY(choose_method(codec, &method, &level));
    TV_TRY(
        tvi_blame(m->entry->name, tvi_npy_make_header(m->entry->view, m->header, &m->header_size)));
    if (!tvi_stays_inside(m->entry->name))
        return TVI_REFUSE(TV_ERR_ARGUMENT, "the name '%s' would lead out of the archive",
                          m->entry->name);
    m->data_size = (int64_t)tv_packed_size(tv_dtype_of(m->entry->view), tv_count(m->entry->view));
    TVI_OWN char *name = tvi_print("%s.npy", m->entry->name);
    TVI_NEED(name);
    zip_source_t *source = zip_source_function(zip, serve_member, m);
    zip_int64_t index = source ? zip_file_add(zip, name, source, ZIP_FL_ENC_UTF_8) : -1;
    if (index < 0)
        zip_source_free(source);
    bool added =
        index >= 0 &&
        zip_set_file_compression(zip, (zip_uint64_t)index, method, (zip_uint32_t)level) == 0 &&
        zip_file_set_dostime(zip, (zip_uint64_t)index, 0, FIRST_DOS_DATE, 0) == 0;
    return added ? TV_OK : fail_zip(m->w, zip);
}

static tv_status write_archive(writer *w, const tvi_saving *saving, member *members)
{
    zip_source_t *source = zip_source_function_create(serve_archive, w, &w->error);
    zip_t *zip = source ? zip_open_from_source(source, ZIP_CREATE | ZIP_TRUNCATE, &w->error) : NULL;
    if (!zip) {
        zip_source_free(source);
        return TVI_REFUSE(TV_ERR_MEMORY, "out of memory");
    }
    tv_status status = TV_OK;
    for (size_t i = 0; status == TV_OK && i < saving->count; i++) {
        members[i] = (member){w, &saving->entries[i], .spool.descriptor = -1};
        status = add_member(zip, &members[i], tvi_encoding_for(saving, &saving->entries[i])->codec);
    }
    if (status == TV_OK && zip_close(zip) == 0)
        return TV_OK;
    status = status == TV_OK ? fail_zip(w, zip) : status;
    zip_discard(zip);
    return status;
}

tv_status tvi_npz_write(const tvi_saving *saving, const tvi_file *file)
{
    TVI_OWN member *members = tvi_bytes(saving->count * sizeof *members);
    TVI_OWN char *buffer = tvi_bytes(BUFFER_BYTES);
    TVI_NEED(members && buffer);
    tvi_file twin = {fcntl(file->descriptor, F_DUPFD_CLOEXEC, 0), file->path};
    writer w = {file, fdopen(twin.descriptor, "w"),
                .copy = saving->options->copy ? *saving->options->copy : (tv_copy_options){}};
    if (!w.stream) {
        tv_status status = tvi_fail_errno(file->path, "write");
        tvi_file_close(&twin);
        return status;
    }
    setvbuf(w.stream, buffer, _IOFBF, BUFFER_BYTES);
    tv_status status = write_archive(&w, saving, members);
    return fclose(w.stream) != 0 && status == TV_OK ? tvi_fail_errno(file->path, "write") : status;
}
