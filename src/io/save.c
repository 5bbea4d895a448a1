// Saving and creating: checks what is asked against the format, and hands it over.
#include "io/entries.h"
#include "io/folder.h"
#include "io/formats.h"
#include "io/rewrite.h"

static const tv_write_options DEFAULTS;
static const char BLANK;

/// Another writer may make a file, or swap a directory, between the look for it and the rename.
static constexpr int TRIES_TO_ADD = 8;

bool tvi_is_blank(const tv_view *view)
{
    return tv_storage_of(view, &BLANK, NULL) != NULL;
}

const tv_encoding *tvi_encoding_for(const tvi_saving *saving, const tv_entry *entry)
{
    static const tv_encoding DEFAULT;
    return entry->encoding             ? entry->encoding
           : saving->options->encoding ? saving->options->encoding
                                       : &DEFAULT;
}

tv_status tvi_write_entry(tv_view *target, const tv_entry *entry, const tv_copy_options *options)
{
    TVI_NEED(target);
    tv_status status = tvi_is_blank(entry->view) ? TV_OK : tv_copy(target, entry->view, options);
    return status == TV_ERR_OVERFLOW && *entry->name ? tvi_blame(entry->name, status) : status;
}

tv_status tvi_save_file(const tvi_format *format, const tvi_saving *saving)
{
    tvi_new_file draft;
    tv_status status = tvi_new_file_begin(&draft, saving->path, saving->replace);
    if (status == TV_OK)
        status = format->write(saving, &draft.file);
    if (status == TV_OK)
        status = tvi_new_file_publish(&draft, saving->options->sync);
    tvi_new_file_end(&draft);
    return status;
}

static tv_status check_entry(const tvi_format *format, const tvi_saving *saving,
                             const tv_entry *entry)
{
    const tv_encoding *e = tvi_encoding_for(saving, entry);
    bool zarr = format == &TVI_ZARR;
    const char *lacking = !entry->view && !zarr                     ? "groups"
                          : entry->attributes && !zarr              ? "attributes for a tensor"
                          : e->codec && !format->has_codecs         ? "codecs to choose from"
                          : e->chunks.rank && !format->has_chunks   ? "chunks"
                          : e->shards.rank && !zarr                 ? "shards of chunks"
                          : e->order.rank && !zarr                  ? "order of axes to choose"
                          : (e->checksum || e->fill.dtype) && !zarr ? "checksum or fill to choose"
                                                                    : NULL;
    if (lacking)
        return TVI_REFUSE(TV_ERR_UNSUPPORTED, "the format %s has no %s", format->name, lacking);
    if (entry->view && tvi_is_blank(entry->view) && !format->updates)
        return TVI_REFUSE(TV_ERR_CAPABILITY,
                          "the format %s cannot be written in place; save a view", format->name);
    return TV_OK;
}

static int compare_texts(const void *a, const void *b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

static tv_status check_saving(const tvi_format *format, const tvi_saving *saving)
{
    const tv_write_options *o = saving->options;
    if (!format->named && saving->count != 1)
        return TVI_REFUSE(TV_ERR_UNSUPPORTED,
                          "the format %s holds one tensor, not %zu; choose one, or use .npz, "
                          ".safetensors or .zarr",
                          format->name, saving->count);
    if ((o->attributes && !format->has_attributes) || (o->name && !format->named))
        return TVI_REFUSE(TV_ERR_UNSUPPORTED, "the format %s has no %s", format->name,
                          o->attributes ? "attributes" : "names for tensors");
    if ((o->shard_size || o->carry_from) && format != &TVI_CHECKPOINT)
        return TVI_REFUSE(TV_ERR_ARGUMENT,
                          "only a model directory or a .safetensors.index.json has several files");
    TVI_OWN const char **names = tvi_bytes(saving->count * sizeof *names);
    TVI_NEED(names);
    for (size_t i = 0; i < saving->count; i++) {
        TV_TRY(check_entry(format, saving, &saving->entries[i]));
        names[i] = saving->entries[i].name;
    }
    qsort(names, saving->count, sizeof *names, compare_texts);
    for (size_t i = 1; i < saving->count; i++)
        if (strcmp(names[i - 1], names[i]) == 0)
            return TVI_REFUSE(TV_ERR_ARGUMENT, "two tensors are named '%s'", names[i]);
    return TV_OK;
}

static tv_entry *find_entry(const tvi_entries *list, size_t count, const char *name)
{
    for (size_t i = 0; name && i < count; i++)
        if (strcmp(list->entries[i].name, name) == 0)
            return &list->entries[i];
    return NULL;
}

static tv_status keep_tensor(tv_file *old, const tv_member *member, tvi_entries *list)
{
    static const tv_encoding STORED, DEFLATED = {.codec = "deflate"};
    TV_AUTO tv_view *view = tvi_plain_view(old, member->name);
    TVI_NEED(view);
    const tvi_tensor *tensor = tvi_tensor_of(view);
    TV_TRY(tvi_begin_carrying(tensor->file));
    tv_entry entry = {.view = view,
                      .encoding = *tensor->codec ? &DEFLATED : &STORED,
                      .scales_of = member->scales_of};
    return tvi_add_entry(list, &entry, tvi_print("%s", member->name));
}

/// Adds the tensors of the old file that are not being replaced.
static tv_status keep_others(tv_file *old, const tvi_format *format, bool replace,
                             tvi_entries *list)
{
    if (strcmp(old->format->name, format->name) != 0)
        return TVI_REFUSE(TV_ERR_FORMAT, "cannot add to it, since its format is %s",
                          old->format_name);
    if (old->stranger)
        return TVI_REFUSE(TV_ERR_UNSUPPORTED,
                          "cannot add to it without losing '%s', which is no tensor",
                          old->stranger);
    size_t added = list->count;
    for (const tv_member *m = old->members; m < old->members + old->count; m++) {
        tv_entry *successor = find_entry(list, added, m->name);
        if (successor && !replace)
            return TVI_REFUSE(TV_ERR_EXISTS, "%s: the tensor '%s' exists", old->path, m->name);
        if (successor && successor->scales_of && !m->scales_of)
            return TVI_REFUSE(TV_ERR_ARGUMENT,
                              "the scales of '%s' would replace '%s', which is another tensor",
                              successor->scales_of, m->name);
        // Scales go with a weight that is replaced, and what takes their own place is scales.
        if (find_entry(list, added, m->scales_of))
            continue;
        if (!successor)
            TV_TRY(keep_tensor(old, m, list));
        else if (m->scales_of)
            successor->scales_of = m->scales_of;
    }
    return TV_OK;
}

/// Unless the options say otherwise, a file stays compressed, and a model stays in shards that are
/// no larger than its largest. Gives the codec for new tensors, or NULL.
static tv_status keep_settings(tv_file *old, tv_write_options *options, const char **codec)
{
    size_t shard = 0, largest = 0;
    bool sharded = false, compressed = old->count > 0;
    for (const tv_member *m = old->members; m < old->members + old->count; m++) {
        TV_AUTO tv_view *view = tvi_plain_view(old, m->name);
        TVI_NEED(view);
        bool starts_shard = m > old->members && m->shard != m[-1].shard;
        sharded |= starts_shard;
        shard = (starts_shard ? 0 : shard) + tv_packed_size(tv_dtype_of(view), tv_count(view));
        largest = (size_t)tvi_max((int64_t)largest, (int64_t)shard);
        compressed &= *tvi_tensor_of(view)->codec != 0;
    }
    options->attributes = options->attributes ? options->attributes : old->attributes;
    options->shard_size = options->shard_size || !sharded ? options->shard_size : largest;
    *codec = compressed ? "deflate" : NULL;
    return TV_OK;
}

static tv_status list_entries(const tvi_format *format, const tvi_saving *saving, tvi_entries *list)
{
    // Zarr puts the name of the options into the path; other formats have no directories.
    const char *prefix = saving->options->name && format != &TVI_ZARR ? saving->options->name : "";
    for (const tv_entry *e = saving->entries; e < saving->entries + saving->count; e++) {
        const char *name = e->name ? e->name : "";
        if (!*name && !*prefix && format != &TVI_ZARR && format->named)
            name = format == &TVI_NPZ ? "arr_0" : "tensor";
        TV_TRY(tvi_add_with_companions(list, format, e, tvi_path(prefix, name)));
    }
    return TV_OK;
}

/// With `old`, adds to that file.
static tv_status save_list(const tvi_format *format, tvi_saving saving, tvi_entries *list,
                           tv_file *old)
{
    tv_write_options options = *saving.options;
    saving.options = &options;
    TV_TRY(list_entries(format, &saving, list));
    TVI_OWN tv_encoding *encodings = old ? tvi_bytes(list->count * sizeof *encodings) : NULL;
    if (old) {
        TVI_NEED(encodings);
        size_t added = list->count;
        TV_TRY(keep_others(old, format, saving.replace, list));
        const char *codec = NULL;
        TV_TRY(keep_settings(old, &options, &codec));
        for (size_t i = 0; i < added; i++) {
            encodings[i] = *tvi_encoding_for(&saving, &list->entries[i]);
            encodings[i].codec = encodings[i].codec ? encodings[i].codec : codec;
            list->entries[i].encoding = &encodings[i];
        }
        saving.replace = true;
    }
    saving.entries = list->entries;
    saving.count = list->count;
    TV_TRY(check_saving(format, &saving));
    TV_TRY(tvi_keep_apart(list, format));
    return format->save ? format->save(&saving) : tvi_save_file(format, &saving);
}

static tv_status save_entries(const tvi_format *format, const tvi_saving *saving, bool adds)
{
    tvi_entries list = {};
    tv_file *old = adds ? tv_file_open(saving->path, NULL) : NULL;
    TVI_NEED(old || !adds);
    tv_status status = save_list(format, *saving, &list, old);
    for (size_t i = 0; old && i < list.count; i++) {
        const tvi_tensor *tensor = tvi_tensor_of(list.entries[i].view);
        if (tensor)
            tvi_end_carrying(tensor->file);
    }
    tvi_entries_free(&list);
    tv_file_close(old);
    return status;
}

/// For the formats to which a tensor is added by writing all of the file anew.
static tv_status save_in_turn(const tvi_format *format, const tvi_saving *saving, int tries)
{
    const char *path = saving->path;
    bool adds = saving->options->name != NULL;
    bool is_folder, exists = false;
    TV_TRY(tvi_is_directory(path, &is_folder));
    TVI_OWN char *main_file = NULL;
    if (format->main_file && is_folder)
        TV_TRY(format->main_file(path, &main_file));
    tvi_file lock = {.descriptor = -1};
    tv_status status = TV_OK;
    if ((adds || saving->replace) && (main_file || !is_folder))
        status = tvi_lock_for_rewrite(&lock, main_file ? main_file : path, saving->options->copy);
    // A file can be replaced whole where there are no locks.
    if (status != TV_OK && (adds || status == TV_ERR_CANCELLED))
        return status;
    if (lock.descriptor >= 0) {
        status = save_entries(format, saving, adds);
        tvi_unlock(&lock);
        return status;
    }
    tvi_saving first = *saving;
    first.replace &= !adds;
    status = save_entries(format, &first, false);
    if (adds && status == TV_ERR_EXISTS)
        TV_TRY(tvi_exists(path, &exists));
    return exists && tries > 1 ? save_in_turn(format, saving, tries - 1) : status;
}

tv_status tv_save_all(const char *path, const tv_entry *entries, size_t count,
                      const tv_write_options *options)
{
    options = options ? options : &DEFAULTS;
    const tvi_format *format =
        tvi_format_to_write(path, options->store && !options->format ? "zarr" : options->format);
    TVI_NEED(format);
    if (count > 0 && !entries)
        return TVI_REFUSE(TV_ERR_ARGUMENT, "entries is NULL");
    if (options->store && format != &TVI_ZARR)
        return TVI_REFUSE(TV_ERR_ARGUMENT, "only Zarr goes into a store");
    tvi_saving saving = {path, entries, count, options, options->if_exists != TV_IF_EXISTS_FAIL};
    tv_status status = format->named && format != &TVI_ZARR
                           ? save_in_turn(format, &saving, TRIES_TO_ADD)
                           : save_entries(format, &saving, false);
    // A value that does not fit is no fault of the destination's.
    return status == TV_ERR_OVERFLOW ? status : tvi_blame(path, status);
}

tv_status tv_save(const char *path, tv_view *view, const tv_write_options *options)
{
    if (!view)
        return tv_copy(NULL, NULL, NULL); // fails as any call does that is given no view
    return tv_save_all(path, &(tv_entry){.view = view}, 1, options);
}

tv_view *tv_create(const char *path, tv_dtype dtype, const tv_extents *shape,
                   const tv_write_options *options)
{
    tv_write_options writing = options ? *options : DEFAULTS;
    if (writing.if_exists == TV_IF_EXISTS_DEFAULT)
        writing.if_exists = TV_IF_EXISTS_FAIL;
    TV_AUTO tv_view *blank = tv_from_storage(&(tv_storage_ops){}, (void *)&BLANK, dtype, shape,
                                             &(tv_storage_options){.axes = writing.axes,
                                                                   .axis_names = writing.axis_names,
                                                                   .kind = &BLANK});
    if (tv_save(path, blank, &writing) != TV_OK)
        return NULL;
    bool raw = !writing.store && tvi_format_to_write(path, writing.format) == &TVI_RAW;
    const tv_raw_layout layout = {dtype, *shape, .byte_order = writing.byte_order};
    return tv_open(path, &(tv_open_options){.name = writing.name,
                                            .writable = true,
                                            .raw = raw ? &layout : NULL,
                                            .store = writing.store});
}
