// Saving arrays and groups. They are written into a hidden directory, which then takes its place in
// the hierarchy with one rename.
#include "io/directory_store.h"
#include "io/entries.h"
#include "io/folder.h"
#include "io/formats.h"
#include "io/zarr/array.h"
#include "io/zarr/zarr.h"

#include <strings.h>

typedef struct writer {
    const tvi_saving *saving;
    const tv_store *store;
    int version;
} writer;

static tv_status check_name(const char *prefix)
{
    static const struct {
        const char *start, *owner;
    } RESERVED[] = {
        {"__", "Zarr"}, {".z", "Zarr"}, {"zarr.json/", "Zarr"}, {TVI_DRAFT_PREFIX, "tenview"}};
    for (const char *segment = prefix; *segment; segment += strcspn(segment, "/") + 1)
        for (size_t i = 0; i < TVI_LENGTH(RESERVED); i++)
            if (strncmp(segment, RESERVED[i].start, strlen(RESERVED[i].start)) == 0)
                return TVI_REFUSE(TV_ERR_ARGUMENT, "%s keeps the name '%.*s' for itself",
                                  RESERVED[i].owner, (int)strcspn(segment, "/"), segment);
    return TV_OK;
}

static tv_status write_group(const writer *w, const char *prefix, const char *attributes)
{
    TVI_NODE node;
    TV_TRY(tvi_node_init_group(&node, w->version));
    if (attributes)
        TV_TRY(tvi_node_set_attributes(&node, attributes));
    return tvi_node_write(w->store, prefix, &node);
}

/// Makes sure that all above a new node are groups, and that it is not there as an array already.
static tv_status make_way(const writer *w, const char *prefix, bool for_group)
{
    for (size_t length = 0;; length += strcspn(prefix + length, "/") + 1) {
        TVI_OWN char *part = tvi_print("%.*s", (int)length, prefix);
        TVI_NEED(part);
        TVI_NODE node;
        TV_TRY(tvi_node_read(w->store, part, 0, &node));
        bool last = prefix[length] == '\0';
        if (node.version && (!node.is_group || node.version != w->version || (last && !for_group)))
            return TVI_REFUSE(TV_ERR_ARGUMENT,
                              "'/%s' is %s of version %d, and leaves no place for '/%s'", part,
                              node.is_group ? "a group" : "an array", node.version, prefix);
        if (last)
            return TV_OK;
        if (!node.version)
            TV_TRY(write_group(w, part, NULL));
    }
}

static tv_status write_array(const writer *w, char *prefix, const tv_entry *entry,
                             const char *attributes)
{
    TVI_NODE node = {w->version, false, .document = json_object_new_object()};
    TVI_OWN tvi_zarr_array *array = tvi_zeros(sizeof *array);
    TVI_NEED(array);
    array->store = w->store;
    array->prefix = prefix;
    array->label = w->saving->path;
    array->is_new = true;
    tv_status status = tvi_zarr_describe(entry->view, tvi_encoding_for(w->saving, entry),
                                         w->version, node.document);
    if (status == TV_OK && (status = tvi_zarr_array_init(array, &node)) == TV_ERR_FORMAT)
        status = tv_fail(TV_ERR_ARGUMENT, "%s", tv_last_error());
    TV_TRY(tvi_blame(entry->name, status));
    if (attributes)
        TV_TRY(tvi_node_set_attributes(&node, attributes));
    TV_TRY(tvi_node_set_axes(&node, entry->view));

    tv_storage_ops ops = tvi_zarr_ops(array);
    tv_storage_options options = tvi_zarr_options(array);
    TV_AUTO tv_view *target =
        tv_from_storage(&ops, array, array->layout.dtype, &array->layout.shape, &options);
    TV_TRY(tvi_write_entry(target, entry, w->saving->options->copy));
    return tvi_node_write(w->store, prefix, &node);
}

static tv_status write_entry(const writer *w, const char *base, const tv_entry *entry)
{
    TVI_OWN char *name = tvi_path(base, entry->name + strspn(entry->name, "/"));
    TVI_OWN char *prefix = name ? tvi_node_prefix(name) : NULL;
    TVI_NEED(prefix);
    const char *attributes =
        entry->attributes || *entry->name ? entry->attributes : w->saving->options->attributes;
    TV_TRY(check_name(prefix));
    TV_TRY(tvi_poll_options(w->saving->options->copy));
    TV_TRY(make_way(w, prefix, !entry->view));
    return entry->view ? write_array(w, prefix, entry, attributes)
                       : write_group(w, prefix, attributes);
}

static tv_status write_entries(const writer *w, const char *base)
{
    const tvi_saving *saving = w->saving;
    if (saving->count != 1 || *saving->entries->name)
        TV_TRY(write_entry(w, base, &(tv_entry){.name = ""}));
    for (size_t i = 0; i < saving->count; i++)
        TV_TRY(write_entry(w, base, &saving->entries[i]));
    return TV_OK;
}

static tv_status save_to_store(writer *w, const char *name)
{
    const tv_store_ops *ops = w->store->ops;
    if (!ops || !ops->open || !ops->create || !ops->write || !ops->publish || !ops->remove)
        return TVI_REFUSE(TV_ERR_CAPABILITY, "the store cannot be written");
    TVI_NODE root, old = {};
    TV_TRY(tvi_node_read(w->store, "", 0, &root));
    TV_TRY(tvi_node_read(w->store, name, 0, &old));
    w->version = w->version ? w->version : root.version ? root.version : 3;
    return old.version ? TVI_REFUSE(TV_ERR_EXISTS, "'/%s' exists", name) : write_entries(w, name);
}

// Directories -------------------------------------------------------------------------------------

static tv_status fill_draft(writer w, const tvi_new_folder *draft, bool with_entries)
{
    tv_store store;
    TV_TRY(tvi_draft_store(draft->temporary, &store));
    w.store = &store;
    tv_status status = with_entries ? write_entries(&w, "") : write_group(&w, "", NULL);
    tv_store_close(&store);
    return status;
}

/// If `folder` is a group, takes its version; with `make`, it is first made one if it is missing.
static tv_status enter_parent(writer *w, const char *folder, bool make)
{
    tv_status status = TV_OK;
    bool present = true;
    if (make)
        TV_TRY(tvi_is_zarr_directory(folder, &present));
    if (!present) {
        tvi_new_folder draft;
        status =
            tvi_new_folder_begin(&draft, folder, SIZE_MAX, false, tvi_is_zarr_node, "a Zarr group");
        if (status == TV_OK && (status = fill_draft(*w, &draft, false)) == TV_OK)
            status = tvi_new_folder_publish(&draft, w->saving->options->sync);
        tvi_new_folder_end(&draft);
        TV_TRY(status == TV_ERR_EXISTS ? TV_OK : status); // another writer has made it meanwhile
    }
    bool is_folder, is_empty = true;
    TV_TRY(tvi_is_directory(folder, &is_folder));
    if (is_folder)
        TV_TRY(tvi_is_empty_folder(folder, &is_empty));
    if (is_empty)
        return TV_OK;
    TVI_NODE node = {};
    TV_TRY(tvi_node_read_folder(folder, w->version, &node));
    if (!node.version || !node.is_group)
        return TVI_REFUSE(TV_ERR_ARGUMENT,
                          "%s: is not a Zarr group%s, so nothing can be added to it", folder,
                          w->version == 2 ? " of version 2"
                          : w->version    ? " of version 3"
                                          : "");
    w->version = node.version;
    return TV_OK;
}

static tv_status enter_parents(writer *w, const char *target, size_t root, bool make)
{
    for (size_t length = root; target[length] != '\0';
         length += 1 + strcspn(target + length + 1, "/")) {
        TVI_OWN char *folder = tvi_print("%.*s", (int)length, target);
        TVI_NEED(folder);
        TV_TRY(enter_parent(w, folder, make));
    }
    return TV_OK;
}

/// Whoever saves one array over a group has most likely left out its name.
static tv_status spare_group(const tvi_saving *saving, const char *target)
{
    if (saving->options->if_exists != TV_IF_EXISTS_DEFAULT || saving->count != 1 ||
        *saving->entries->name)
        return TV_OK;
    TVI_NODE old = {};
    TV_TRY(tvi_node_read_folder(target, 0, &old));
    return old.is_group ? TVI_REFUSE(TV_ERR_EXISTS,
                                     "%s: is a group; give the array a name to add it, or ask to "
                                     "overwrite the whole group",
                                     target)
                        : TV_OK;
}

static tv_status save_to_folder(writer *w, const char *target, size_t root, tvi_new_folder *draft)
{
    TV_TRY(enter_parents(w, target, root, false));
    w->version = w->version ? w->version : 3;
    TV_TRY(tvi_new_folder_begin(draft, target, root, w->saving->replace, tvi_is_zarr_node,
                                "a Zarr store"));
    if (draft->exchanges)
        TV_TRY(spare_group(w->saving, target));
    TV_TRY(fill_draft(*w, draft, true));
    TV_TRY(enter_parents(w, target, root, true));
    TV_TRY(tvi_new_folder_publish(draft, w->saving->options->sync));
    return tvi_zarr_reconsolidate(target);
}

/// An array that is added alone must not get scales, or become them, by its name. `root` is the
/// length of the store's part of the path.
static tv_status check_neighbours(const tvi_saving *saving, size_t root, const char *prefix)
{
    if (saving->count != 1 || *saving->entries->name || !strcasestr(prefix, "weight"))
        return TV_OK;
    TVI_OWN char *path = tvi_print("%.*s", (int)root, saving->path);
    TVI_OWN char *name = tvi_print("%.*s", (int)strlen(prefix) - 1, prefix);
    TVI_NEED(path && name);
    tv_file *file =
        tvi_file_open_as(path, &(tv_open_options){.store = saving->options->store}, &TVI_ZARR);
    tv_status status = file ? tvi_check_apart(file, name, saving->entries->view)
                            : tvi_only_mishap(tv_last_status());
    tv_file_close(file);
    return status;
}

tv_status tvi_zarr_save(const tvi_saving *saving)
{
    const tv_write_options *options = saving->options;
    const char *format = options->format ? options->format : "";
    writer w = {saving, options->store,
                strcasecmp(format, "zarr2") == 0   ? 2
                : strcasecmp(format, "zarr3") == 0 ? 3
                                                   : 0};
    // "a.zarr/b" is the same as "a.zarr" with the name "b".
    size_t root = options->store ? 0 : tvi_zarr_root_length(saving->path);
    root = root ? root : strlen(saving->path);
    TVI_OWN char *name = tvi_path(saving->path + root,
                                  options->name ? options->name + strspn(options->name, "/") : "");
    TVI_OWN char *prefix = name ? tvi_node_prefix(name) : NULL;
    TVI_NEED(prefix);
    TV_TRY(check_name(prefix));
    TV_TRY(check_neighbours(saving, root, prefix));
    if (options->store)
        return save_to_store(&w, prefix);

    TVI_OWN char *target = tvi_print("%.*s/%s", (int)root, saving->path, prefix);
    TVI_NEED(target);
    target[strlen(target) - 1] = '\0';
    tvi_new_folder draft = {};
    tv_status status = save_to_folder(&w, target, root, &draft);
    tvi_new_folder_end(&draft);
    return status;
}
