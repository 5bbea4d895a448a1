// Opening files, listing them, and finding their tensors.
#include "io/companions.h"
#include "io/formats.h"

#include <limits.h>
#include <sys/stat.h>
#include <unistd.h>

static tv_status find_path(tv_file *file)
{
    struct stat facts;
    // A link to an index stays one, since its shards lie beside the link.
    char here[PATH_MAX] = "";
    if (stat(file->path, &facts) != 0 || (*file->path != '/' && !getcwd(here, sizeof here)))
        return tvi_fail_errno(file->path, "open");
    TVI_NEED(file->own_path = tvi_path(here, file->path));
    TVI_NEED(file->absolute_path = tvi_print("%s", file->own_path));
    if (S_ISDIR(facts.st_mode) && !file->options.raw)
        return TV_OK;
    return tvi_file_open(&file->file, file->path, file->options.writable, &file->size);
}

static int compare_names(const void *a, const void *b)
{
    return strcmp((*(const tv_member *const *)a)->name, (*(const tv_member *const *)b)->name);
}

static tv_status finish_list(tv_file *file)
{
    if (file->by_name)
        return TV_OK;
    if (file->format->list)
        TV_TRY(file->format->list(file));
    else if (!file->format->named && file->count == 0)
        TV_TRY(tvi_add_member(file, tvi_print("%s", ""), NULL, false));
    TVI_NEED(file->by_name = tvi_bytes(file->count * sizeof(tv_member *)));
    for (size_t i = 0; i < file->count; i++)
        file->by_name[i] = &file->members[i];
    qsort(file->by_name, file->count, sizeof(tv_member *), compare_names);
    for (size_t i = 1; i < file->count; i++)
        if (compare_names(&file->by_name[i - 1], &file->by_name[i]) == 0)
            return TVI_REFUSE(TV_ERR_FORMAT, "%s: holds two tensors named '%s'", file->path,
                              file->by_name[i]->name);
    return tvi_mark_companions(file);
}

static tv_status read_header(tv_file *file, const tvi_format *format)
{
    if (file->options.raw) {
        file->layout = *file->options.raw;
        file->options.raw = &file->layout;
    }
    if (!file->options.store)
        TV_TRY(find_path(file));
    TVI_NEED(file->format = format                ? format
                            : file->options.store ? tvi_if_built(&TVI_ZARR, file->path)
                            : file->options.raw   ? &TVI_RAW
                                                  : tvi_format_of_content(file));
    file->format_name = file->format->name;
    TV_TRY(file->format->open(file));
    if (file->options.writable && !file->format->updates)
        return TVI_REFUSE(TV_ERR_CAPABILITY,
                          "%s: the format %s cannot be written in place; save a new file",
                          file->path, file->format_name);
    return file->format->list ? TV_OK : finish_list(file);
}

tv_file *tvi_file_open_as(const char *path, const tv_open_options *options,
                          const tvi_format *format)
{
    if (!path || !*path)
        return TVI_REFUSE_NULL(TV_ERR_ARGUMENT, "the path is empty");
    tv_file *file = tvi_zeros(sizeof *file);
    if (!file)
        return NULL;
    file->references = 1;
    file->file.descriptor = -1;
    file->options = options ? *options : (tv_open_options){};
    file->options.name = NULL;
    if ((file->path = tvi_print("%s", path)) && read_header(file, format) == TV_OK)
        return file;
    tv_file_close(file);
    return NULL;
}

tv_file *tv_file_open(const char *path, const tv_open_options *options)
{
    return tvi_file_open_as(path, options, NULL);
}

static void drop_list(tv_file *file)
{
    for (; file->count > 0; file->count--) {
        free((char *)file->members[file->count - 1].name);
        free((char *)file->members[file->count - 1].attributes);
    }
    free(file->members);
    free(file->by_name);
    file->members = NULL;
    file->by_name = NULL;
}

void tv_file_close(tv_file *file)
{
    if (!file || --file->references > 0)
        return;
    if (file->format && file->format->close)
        file->format->close(file);
    tvi_file_close(&file->file);
    drop_list(file);
    free(file->attributes);
    free(file->stranger);
    free(file->absolute_path);
    free(file->own_path);
    free(file->path);
    free(file);
}

const char *tv_file_format(const tv_file *file)
{
    return file ? file->format_name : NULL;
}

const char *tv_file_attributes(const tv_file *file)
{
    return file ? file->attributes : NULL;
}

tv_status tvi_add_member(tv_file *file, char *name, char *attributes, bool is_group)
{
    if (!name || tvi_make_room(&file->members, file->count, sizeof(tv_member)) != TV_OK) {
        free(name);
        free(attributes);
        return TV_ERR_MEMORY;
    }
    file->members[file->count++] = (tv_member){name, attributes, .is_group = is_group};
    return TV_OK;
}

const tv_member *tvi_find_member(const tv_file *file, const char *name)
{
    const tv_member *key = &(tv_member){.name = name};
    const tv_member **found =
        bsearch(&key, file->by_name, file->count, sizeof(tv_member *), compare_names);
    return found ? *found : NULL;
}

tv_status tv_file_list(tv_file *file, const tv_member **members, size_t *count)
{
    TVI_NEED(file);
    if (!members || !count)
        return TVI_REFUSE(TV_ERR_ARGUMENT, "members or count is NULL");
    tv_status status = finish_list(file);
    if (status != TV_OK && file->format->list)
        drop_list(file);
    *members = file->members;
    *count = file->count;
    return status;
}

static bool is_main_tensor(const tv_member *member)
{
    return !member->is_group && !member->scales_of;
}

/// Fails with a message that names the first few tensors.
static void *fail_choice(tv_file *file, tv_status status, const char *wanted)
{
    enum {
        SHOWN = 4
    };
    const tv_member *members;
    size_t count, tensors = 0;
    char names[SHOWN * 128] = "";
    if (tv_file_list(file, &members, &count) != TV_OK)
        return NULL;
    for (size_t i = 0; i < count; i++)
        if (is_main_tensor(&members[i]) && tensors++ < SHOWN)
            snprintf(names + strlen(names), sizeof names - strlen(names), "%s'%.100s'",
                     tensors > 1 ? ", " : ": ", members[i].name);
    const char *more = tensors > SHOWN ? ", ..." : "";
    if (!wanted)
        return TVI_REFUSE_NULL(status, "%s: holds %zu tensors%s%s%s", file->path, tensors,
                               tensors ? ", so name one" : "", names, more);
    if (count == 1 && !*members->name)
        return TVI_REFUSE_NULL(TV_ERR_ARGUMENT,
                               "%s: holds one tensor with no name, so none named '%s'", file->path,
                               wanted);
    return TVI_REFUSE_NULL(status, "%s: has no tensor named '%s'; it has %zu%s%s", file->path,
                           wanted, tensors, names, more);
}

static const char *only_name(tv_file *file)
{
    const tv_member *members, *only = NULL;
    size_t count;
    if (tv_file_list(file, &members, &count) != TV_OK)
        return NULL;
    for (size_t i = 0; i < count; i++) {
        if (is_main_tensor(&members[i]) && only)
            return fail_choice(file, TV_ERR_ARGUMENT, NULL);
        only = is_main_tensor(&members[i]) ? &members[i] : only;
    }
    return only ? only->name : fail_choice(file, TV_ERR_NOT_FOUND, NULL);
}

tv_view *tvi_plain_view(tv_file *file, const char *name)
{
    if (file->format->list)
        return file->format->view(file, name, 0);
    const tv_member *member = tvi_find_member(file, name);
    return member ? file->format->view(file, name, (size_t)(member - file->members))
                  : TVI_REFUSE_NULL(TV_ERR_NOT_FOUND, "%s: has no tensor '%s'", file->path, name);
}

tv_view *tv_file_view(tv_file *file, const char *name)
{
    if (!file || (!(name && *name) && !(name = only_name(file))))
        return NULL;
    TV_AUTO tv_view *view = tvi_plain_view(file, name);
    if (!view)
        return tv_last_status() == TV_ERR_NOT_FOUND ? fail_choice(file, TV_ERR_NOT_FOUND, name)
                                                    : NULL;
    if (file->options.map && !tv_supports(view, TV_CAN_ACCESS_MEMORY))
        return TVI_REFUSE_NULL(TV_ERR_CAPABILITY,
                               "%s: cannot be mapped: it is compressed or chunked", file->path);
    return tvi_apply_companions(file, name, view);
}

tv_view *tv_open(const char *path, const tv_open_options *options)
{
    tv_file *file = tv_file_open(path, options);
    tv_view *view = tv_file_view(file, options ? options->name : NULL);
    tv_file_close(file);
    return view;
}

tv_status tv_file_set_attributes(tv_file *file, const char *name, const char *attributes)
{
    TVI_NEED(file);
    if (!file->format->set_attributes || !file->options.writable)
        return TVI_REFUSE(TV_ERR_CAPABILITY,
                          "%s: attributes can be changed only in Zarr that is opened to write",
                          file->path);
    return file->format->set_attributes(file, name ? name : "", attributes);
}
