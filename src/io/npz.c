// Reading .npz: a zip archive of .npy files. A stored member is read where it lies. A deflated one
// has no random access, so its first read inflates it into a temporary file.
#include "io/npz.h"

#include "io/archive.h"
#include "io/formats.h"
#include "io/npy.h"
#include "io/raw.h"

#include <stdckdint.h>
#include <unistd.h>

typedef struct npz npz;

typedef struct array {
    npz *owner;
    size_t index; ///< in the archive
    tvi_zipped zipped;
    tv_raw_layout layout; ///< with no type until the header has been read
    /// Forked processes share the temporary file, so this must not depend on what is opened first.
    int64_t inflated_at;
    _Atomic pid_t scanner;  ///< the process in which a thread is scanning the member, or 0
    _Atomic int64_t unread; ///< bytes that may be read before the member must be scanned
    atomic_bool scanned;
} array;

struct npz {
    tvi_archive archive;
    array *arrays;
    tvi_file inflated;
};

static tv_status keep_inflated(void *context, int64_t offset, const void *bytes, size_t size)
{
    const array *a = context;
    return tvi_file_write(&a->owner->inflated, bytes, size, a->inflated_at + offset);
}

/// Unlike a mutex, this can be cancelled, and a forked child does not wait for a thread that it
/// does not have.
static tv_status take_turn(array *a)
{
    constexpr useconds_t PAUSE = 200;
    for (pid_t self = getpid(); atomic_exchange(&a->scanner, self) == self; usleep(PAUSE))
        TV_TRY(tv_check_cancelled());
    return TV_OK;
}

/// A stored member is checked against its checksum once as much has been read as it holds. So
/// reading all of it finds damage, and a slice stays cheap.
static tv_status before_read(void *context, size_t size)
{
    array *a = context;
    if (a->scanned || atomic_fetch_sub(&a->unread, (int64_t)size) > (int64_t)size)
        return TV_OK;
    TV_TRY(take_turn(a));
    tv_status status = a->scanned ? TV_OK
                                  : tvi_zipped_scan(&a->zipped, a->zipped.size,
                                                    a->zipped.deflated ? keep_inflated : NULL, a);
    a->scanned = status == TV_OK;
    a->scanner = 0;
    return status;
}

static tv_status read_header(tv_file *file, const char *name, array *a)
{
    npz *self = file->state;
    TVI_OWN char *label = tvi_print("%s:%s", file->path, name);
    TVI_NEED(label);
    tv_raw_layout layout = {};
    TV_TRY(tvi_archive_locate(&self->archive, a->index, &a->zipped));
    TV_TRY(tvi_npy_read_header(&(tvi_npy_source){label, tvi_zipped_read, &a->zipped},
                               a->zipped.size, &layout));
    if (a->zipped.deflated && self->inflated.descriptor < 0)
        TV_TRY(tvi_scratch_file(&self->inflated));
    a->unread = a->zipped.deflated ? 0 : tvi_tensor_bytes(layout.dtype, &layout.shape);
    layout.offset += a->zipped.deflated ? a->inflated_at : a->zipped.offset;
    a->layout = layout;
    return TV_OK;
}

static tv_view *view_member(tv_file *file, const char *name, size_t member)
{
    npz *self = file->state;
    array *a = &self->arrays[member];
    if (!a->layout.dtype && read_header(file, name, a) != TV_OK)
        return NULL;
    bool deflated = a->zipped.deflated;
    tv_view *view = tvi_raw_view(file, name, deflated ? &self->inflated : &file->file, &a->layout,
                                 deflated || !file->options.map ? before_read : NULL, a);
    tvi_tensor *tensor = tvi_tensor_of(view);
    if (tensor && deflated)
        snprintf(tensor->codec, sizeof tensor->codec, "deflate");
    return view;
}

static void close_npz(tv_file *file)
{
    npz *self = file->state;
    if (!self)
        return;
    tvi_archive_close(&self->archive);
    tvi_file_close(&self->inflated);
    free(self->arrays);
    free(self);
    file->state = NULL;
}

static tv_status open_npz(tv_file *file)
{
    npz *self = file->state = tvi_zeros(sizeof *self);
    TVI_NEED(self);
    self->inflated.descriptor = -1;
    TV_TRY(tvi_archive_open(&self->archive, &file->file, file->size));
    size_t count = tvi_archive_count(&self->archive);
    const char *other = NULL;
    int64_t inflated_size = 0;
    for (size_t i = 0; i < count; i++) {
        const char *name = tvi_archive_name(&self->archive, i);
        if (file->count == 0 && tvi_is_zarr_document(name)) {
            close_npz(file);
            TVI_NEED(file->format = tvi_if_built(&TVI_ZARR, file->path));
            return file->format->open(file);
        }
        bool is_litter = strncmp(name, "__MACOSX/", 9) == 0;
        if (!tvi_ends_with(name, ".npy") || is_litter) {
            if (!file->stranger && !tvi_ends_with(name, "/") && !is_litter)
                TVI_NEED(file->stranger = tvi_print("%s", name));
            other = other && tvi_ends_with(other, ".pkl") ? other : name;
            continue;
        }
        TV_TRY(tvi_make_room(&self->arrays, file->count, sizeof *self->arrays));
        self->arrays[file->count] = (array){self, .index = i, .inflated_at = inflated_size};
        if (ckd_add(&inflated_size, inflated_size, tvi_archive_inflated_size(&self->archive, i)))
            return TVI_REFUSE(TV_ERR_FORMAT, "%s: the sizes of its members overflow", file->path);
        TV_TRY(tvi_add_member(file, tvi_print("%.*s", (int)strlen(name) - 4, name), NULL, false));
    }
    if (file->count > 0 || !other)
        return TV_OK;
    return TVI_REFUSE(TV_ERR_FORMAT, "%s: this zip archive holds no .npy file and no Zarr store%s",
                      file->path,
                      tvi_ends_with(other, ".pkl") ? ", but a pickle, as torch.save writes" : "");
}

const tvi_format TVI_NPZ = {"npz",
                            .named = true,
                            .has_codecs = true,
                            .open = open_npz,
                            .view = view_member,
                            .close = close_npz,
                            .write = tvi_npz_write};
