// The table of formats, and opening, creating and saving through it.
#include "io/npy.h"

#include <string.h>
#include <strings.h>
#include <tenview/io.h>
#include <tenview/tenview.h>
#include <unistd.h>

typedef struct format {
    const char *extension;
    const char *magic;
    tv_status (*read_header)(const tvi_file *file, int64_t size, tvi_raw_array *array);
    tv_status (*write_header)(const tvi_file *file, tvi_raw_array *array);
} format;

static const format FORMATS[] = {
    {".npy", TVI_NPY_MAGIC, tvi_npy_read_header, tvi_npy_write_header},
};
#define FORMATS_END (FORMATS + sizeof FORMATS / sizeof FORMATS[0])
#define FORMAT_NAMES ".npy"

static tv_status check_path(const char *path)
{
    if (path && *path)
        return TV_OK;
    tv_fail(TV_ERR_ARGUMENT, "the path is empty");
    return TV_ERR_ARGUMENT;
}

static tv_status read_header(const tvi_file *file, int64_t size, tvi_raw_array *array)
{
    char start[16] = "";
    TV_TRY(
        tvi_file_read(file, start, size < (int64_t)sizeof start ? (size_t)size : sizeof start, 0));
    for (const format *f = FORMATS; f < FORMATS_END; f++)
        if (memcmp(start, f->magic, strlen(f->magic)) == 0)
            return f->read_header(file, size, array);
    const char *problem = size == 0                     ? "the file is empty"
                          : memcmp(start, "PK", 2) == 0 ? "this is a zip archive, such as an .npz"
                          : (uint8_t)start[0] == 0x80   ? "this looks like a Python pickle"
                                                        : "the content is of no known format";
    return tv_fail(TV_ERR_FORMAT, "%s: %s; tenview reads " FORMAT_NAMES, file->path, problem);
}

tv_view *tv_open(const char *path, const tv_open_options *options)
{
    static const tv_open_options DEFAULTS;
    options = options ? options : &DEFAULTS;
    if (check_path(path) != TV_OK)
        return NULL;
    tvi_file file;
    tvi_raw_array array;
    int64_t size = 0;
    tv_view *view = NULL;
    if (tvi_file_open(&file, path, options->writable, &size) == TV_OK &&
        read_header(&file, size, &array) == TV_OK) {
        if (options->name)
            tv_fail(TV_ERR_ARGUMENT, "%s: holds one tensor with no name, so none named '%s'", path,
                    options->name);
        else
            view = tvi_raw_view(&file, &array, options->writable ? TVI_UPDATE : TVI_READ_ONLY);
    }
    tvi_file_close(&file);
    return view;
}

static const format *format_for_name(const char *path)
{
    const char *extension = strrchr(path, '.');
    for (const format *f = FORMATS; extension && f < FORMATS_END; f++)
        if (strcasecmp(extension, f->extension) == 0)
            return f;
    tv_fail(TV_ERR_UNSUPPORTED,
            "%s: the name does not end in that of a format; tenview writes " FORMAT_NAMES, path);
    return NULL;
}

/// Writes the file from `source`, or without one makes a file of zeros and a view of it.
static tv_status fill(tvi_new_file *draft, const format *f, tvi_raw_array *array, tv_view *source,
                      const tv_write_options *options, tv_view **created)
{
    TV_TRY(f->write_header(&draft->file, array));
    TV_AUTO tv_view *view = tvi_raw_view(&draft->file, array, source ? TVI_FILL_NEW : TVI_UPDATE);
    if (!view)
        return tv_last_status();
    if (source) {
        TV_TRY(tvi_file_reserve(&draft->file, array->offset + tvi_raw_size(array)));
        TV_TRY(tv_copy(view, source, options->copy));
    } else if (ftruncate(draft->file.descriptor, array->offset + tvi_raw_size(array)) != 0) {
        return tvi_fail_errno(draft->file.path, "create");
    }
    TV_TRY(tvi_new_file_publish(draft, options->sync));
    if (created)
        *created = tv_retain(view);
    return TV_OK;
}

static tv_status write_file(const char *path, tvi_raw_array *array, tv_view *source,
                            const tv_write_options *options, tv_view **created)
{
    static const tv_write_options DEFAULTS;
    options = options ? options : &DEFAULTS;
    TV_TRY(check_path(path));
    const format *f = format_for_name(path);
    if (!f || tvi_raw_size(array) < 0)
        return tv_last_status();
    bool replace = options->if_exists == TV_IF_EXISTS_REPLACE ||
                   (options->if_exists == TV_IF_EXISTS_DEFAULT && source);
    tvi_new_file draft;
    tv_status status = tvi_new_file_begin(&draft, path, replace);
    if (status == TV_OK)
        status = fill(&draft, f, array, source, options, created);
    tvi_new_file_end(&draft);
    return status;
}

tv_status tv_save(const char *path, tv_view *view, const tv_write_options *options)
{
    if (!view)
        return tv_copy(NULL, NULL, NULL); // fails as any call does that is given no view
    if (tv_is_quantized(view))
        return tv_fail(
            TV_ERR_UNSUPPORTED,
            "%s: the format cannot hold scales; save the real values, from astype, or the "
            "codes, from stored(), and their parameters apart",
            path ? path : "");
    return write_file(path, &(tvi_raw_array){.dtype = tv_type(view), .shape = tv_shape(view)}, view,
                      options, NULL);
}

tv_view *tv_create(const char *path, tv_dtype dtype, const tv_extents *shape,
                   const tv_write_options *options)
{
    tv_view *view = NULL;
    if (tv_extents_count(shape) >= 0)
        write_file(path, &(tvi_raw_array){.dtype = dtype, .shape = *shape}, NULL, options, &view);
    return view;
}
