// Opening a Zarr store, and changing the shapes and attributes in it.
#include "io/zarr/zarr.h"

#include "io/folder.h"
#include "io/formats.h"
#include "io/zarr/array.h"

typedef struct hierarchy {
    tv_store store;
    char *folder; ///< if the store is a directory
    int version;
    bool is_array;
} hierarchy;

static tv_status find_store(tv_file *file, hierarchy *h)
{
    if (file->options.store) {
        h->store = *file->options.store;
        const tv_store_ops *ops = h->store.ops;
        return ops && ops->open && ops->read && ops->close
                   ? TV_OK
                   : TVI_REFUSE(TV_ERR_ARGUMENT, "a store needs open, read and close");
    }
    bool is_file = file->file.descriptor >= 0;
    if (is_file && !tvi_is_zarr_document(file->path))
        return tv_zip_store(file->path, &h->store);
    tvi_file_close(&file->file);
    TVI_OWN char *folder = is_file ? tvi_beside(file->path, ".") : tvi_print("%s", file->path);
    TVI_NEED(folder);
    return (h->folder = realpath(folder, NULL)) ? tv_directory_store(h->folder, &h->store)
                                                : tvi_fail_errno(file->path, "open");
}

static tv_status read_root(tv_file *file, hierarchy *h)
{
    TV_TRY(find_store(file, h));
    if (file->options.writable && !h->store.ops->create)
        return TVI_REFUSE(TV_ERR_CAPABILITY, "a %s is read-only",
                          file->options.store ? "store with no create" : "zipped store");
    TVI_NODE root;
    TV_TRY(tvi_node_read(&h->store, "", 0, &root));
    if (!(h->version = root.version))
        return TVI_REFUSE(TV_ERR_NOT_FOUND, "has no zarr.json, .zarray or .zgroup");
    h->is_array = !root.is_group;
    file->format_name = root.version == 2 ? "zarr2" : "zarr3";
    return tvi_node_get_attributes(&root, &file->attributes);
}

static tv_status open_store(tv_file *file)
{
    TVI_NEED(file->state = tvi_zeros(sizeof(hierarchy)));
    return tvi_blame(file->path, read_root(file, file->state));
}

static void close_store(tv_file *file)
{
    hierarchy *h = file->state;
    if (h && !file->options.store)
        tv_store_close(&h->store);
    if (h)
        free(h->folder);
    free(h);
}

static tv_status add_node(void *file, const char *path, const tvi_node *node)
{
    char *attributes;
    TV_TRY(tvi_node_get_attributes(node, &attributes));
    return tvi_add_member(file, tvi_print("%s", path), attributes, node->is_group);
}

static tv_status list_nodes(tv_file *file)
{
    const hierarchy *h = file->state;
    if (h->is_array)
        return tvi_add_member(file, tvi_print("%s", ""), NULL, false);
    return tvi_blame(file->path, tvi_node_walk(&h->store, h->version, add_node, file));
}

static tv_status read_node(const hierarchy *h, const char *prefix, tvi_node *node)
{
    TV_TRY(tvi_node_read(&h->store, prefix, h->version, node));
    return node->version ? TV_OK
                         : TVI_REFUSE(TV_ERR_NOT_FOUND, "there is no array or group '/%s'", prefix);
}

// Changing metadata -------------------------------------------------------------------------------

/// Changes the node as it is stored now, under the lock of its metadata.
typedef tv_status edit(tvi_node *node, const void *argument);

static tv_status rewrite_node(const hierarchy *h, const char *prefix, edit *change,
                              const void *argument)
{
    TVI_NODE node;
    TV_TRY(read_node(h, prefix, &node));
    TV_TRY(change(&node, argument));
    return tvi_node_write(&h->store, prefix, &node);
}

static tv_status change_node(const hierarchy *h, const char *prefix, edit *change,
                             const void *argument)
{
    TVI_NODE node;
    TV_TRY(read_node(h, prefix, &node));
    TVI_OWN char *path = h->folder ? tvi_path(h->folder, prefix) : NULL;
    TVI_NEED(path || !h->folder);
    // Other tools would stumble over a lock file in a group. Its attributes need a lock only where
    // they share a document with consolidated metadata.
    void *lock = NULL;
    tvi_file folder = {.descriptor = -1};
    if (!node.is_group)
        TV_TRY(tvi_store_lock(&h->store, prefix, TVI_METADATA_SLOT, &lock));
    else if (path && tvi_json_get(node.document, "consolidated_metadata", json_type_object))
        TV_TRY(tvi_lock_folder(&folder, path));
    tv_status status = rewrite_node(h, prefix, change, argument);
    tvi_store_unlock(&h->store, lock);
    tvi_unlock_folder(&folder);
    return status == TV_OK && path ? tvi_zarr_reconsolidate(path) : status;
}

static tv_status put_attributes(tvi_node *node, const void *text)
{
    return tvi_node_set_attributes(node, text);
}

static tv_status set_attributes(tv_file *file, const char *name, const char *attributes)
{
    TVI_OWN char *prefix = tvi_node_prefix(name);
    TVI_NEED(prefix);
    return tvi_blame(file->path, change_node(file->state, prefix, put_attributes, attributes));
}

/// What is cut off is set to the fill value, so that its chunks go and later growth shows none of
/// it.
static tv_status clear_beyond(tvi_zarr_array *array, const tv_extents *old, const tv_extents *shape)
{
    tv_storage_ops ops = tvi_zarr_ops(array);
    tv_storage_options options = tvi_zarr_options(array);
    tv_view *rest = tv_from_storage(&ops, array, array->layout.dtype, old, &options);
    tv_status status = TV_OK;
    for (int i = 0; status == TV_OK && i < shape->rank; i++) {
        TV_AUTO tv_view *before = rest;
        TV_AUTO tv_view *beyond = tv_slice(before, i, shape->v[i], TV_END, 1);
        status = tv_fill(beyond, array->layout.fill);
        rest = tv_slice(before, i, 0, shape->v[i], 1);
    }
    tv_release(rest);
    return status;
}

typedef struct resizing {
    tvi_zarr_array *array;
    const tv_extents *shape;
    bool only_grows;
} resizing;

static tv_status put_shape(tvi_node *node, const void *argument)
{
    const resizing *r = argument;
    // Another view may have resized the array since this one was opened.
    tv_extents old, shape = *r->shape;
    TV_TRY(tvi_zarr_check_identity(r->array));
    TV_TRY(tvi_json_extents(node->document, "shape", 0, &old));
    for (int i = 0; r->only_grows && i < old.rank; i++)
        shape.v[i] = tvi_max(shape.v[i], old.v[i]);
    TV_TRY(clear_beyond(r->array, &old, &shape));
    return tvi_json_put(node->document, "shape", tvi_json_list(&shape));
}

static tv_status change_shape(const resizing *r)
{
    tvi_zarr_array *array = r->array;
    TV_TRY(tvi_blame(array->label,
                     change_node(array->tensor.file->state, array->prefix, put_shape, r)));
    array->layout.shape = *r->shape;
    return TV_OK;
}

static tv_status resize(void *array, const tv_extents *shape)
{
    return change_shape(&(resizing){array, shape, false});
}

static tv_status grow(void *array, const tv_extents *shape)
{
    return change_shape(&(resizing){array, shape, true});
}

// Views -------------------------------------------------------------------------------------------

static void release(void *array)
{
    free(((tvi_zarr_array *)array)->prefix);
    tvi_tensor_free(array);
}

static tv_status check_identity(const tvi_tensor *tensor)
{
    return tvi_zarr_check_identity((const tvi_zarr_array *)tensor);
}

static tv_status prepare_array(tvi_zarr_array *array, tvi_node *node)
{
    tvi_tensor *tensor = &array->tensor;
    const hierarchy *h = tensor->file->state;
    const tvi_zarr_layout *layout = &array->layout;
    array->store = &h->store;
    array->label = tensor->label;
    tensor->check_identity = check_identity;
    TVI_NEED(array->prefix = tvi_node_prefix(tensor->name));
    TV_TRY(read_node(h, array->prefix, node));
    if (node->is_group)
        return TVI_REFUSE(TV_ERR_NOT_FOUND, "is a group");
    TV_TRY(tvi_zarr_array_init(array, node));
    if (tensor->file->options.writable && layout->depth > 0 &&
        (layout->depth > 1 || layout->levels->coders.count > 0))
        return TVI_REFUSE(TV_ERR_UNSUPPORTED, "%s can be read, but not written",
                          layout->depth > 1 ? "nested shards" : "shards with a codec around them");

    const tvi_zarr_level *chunks = &layout->levels[layout->depth];
    tensor->encoding = (tv_encoding){chunks->shape, .order = chunks->order, .fill = layout->fill};
    if (layout->depth > 0)
        tensor->encoding.shards = layout->levels->shape;
    for (const tvi_zarr_level *level = layout->levels; level <= chunks; level++)
        tvi_coders_describe(&level->coders, tensor->codec, sizeof tensor->codec,
                            &tensor->encoding.checksum);
    return tvi_node_get_attributes(node, &tensor->attributes);
}

static tv_view *view_array(tv_file *file, const char *name, size_t member)
{
    (void)member;
    TVI_NODE node = {};
    tvi_zarr_array *array = tvi_tensor_new(sizeof *array, file, name);
    if (!array)
        return NULL;
    if (tvi_blame(array->tensor.label, prepare_array(array, &node)) != TV_OK) {
        release(array);
        return NULL;
    }
    const char *axes[TV_MAX_RANK];
    tv_storage_ops ops = tvi_zarr_ops(array);
    tv_storage_options options = tvi_zarr_options(array);
    ops.resize = resize;
    ops.grow = grow;
    ops.release = release;
    options.axis_names = tvi_node_get_axes(&node, array->layout.shape.rank, axes) ? axes : NULL;
    return tvi_tensor_view(&array->tensor, ops, array->layout.dtype, &array->layout.shape, options);
}

const tvi_format TVI_ZARR = {"zarr",
                             .named = true,
                             .updates = true,
                             .has_attributes = true,
                             .has_codecs = true,
                             .has_chunks = true,
                             .open = open_store,
                             .list = list_nodes,
                             .view = view_array,
                             .close = close_store,
                             .save = tvi_zarr_save,
                             .set_attributes = set_attributes};
