// The documents of arrays and groups in a store.
#include "io/zarr/node.h"

#include "io/folder.h"
#include "io/formats.h"

#include <strings.h>

/// xarray's place for axis names in version 2.
#define V2_AXES "_ARRAY_DIMENSIONS"

enum {
    DEEPEST_GROUP = 32
};

tv_status tvi_store_put(const tv_store *store, const char *key, const void *bytes, size_t size)
{
    void *value = NULL;
    TV_TRY(store->ops->create(store->context, key, &value));
    tv_status status = store->ops->write(value, 0, bytes, size);
    if (status == TV_OK)
        status = store->ops->publish(value);
    store->ops->close(value);
    return status;
}

tv_status tvi_store_lock(const tv_store *store, const char *prefix, uint32_t slot, void **lock)
{
    return store->ops->lock ? store->ops->lock(store->context, prefix, slot, lock) : TV_OK;
}

void tvi_store_unlock(const tv_store *store, void *lock)
{
    if (lock)
        store->ops->unlock(lock);
}

/// Leaves `*document` NULL if there is none.
static tv_status read_document(const tv_store *store, const char *prefix, const char *name,
                               json_object **document)
{
    TVI_OWN char *key = tvi_path(prefix, name);
    TVI_NEED(key);
    void *value = NULL;
    int64_t size = 0;
    TV_TRY(store->ops->open(store->context, key, &value, &size));
    if (!value)
        return TV_OK;
    TVI_OWN char *text = NULL;
    tv_status status = size > TVI_LARGEST_JSON ? TV_OK
                       : (text = tvi_bytes((size_t)size))
                           ? store->ops->read(value, 0, text, (size_t)size)
                           : TV_ERR_MEMORY;
    store->ops->close(value);
    TV_TRY(status);
    TVI_NEED(*document = tvi_json_parse(text, (size_t)size, key));
    return TV_OK;
}

static tv_status write_document(const tv_store *store, const char *prefix, const char *name,
                                json_object *document)
{
    size_t size;
    TVI_OWN char *key = tvi_path(prefix, name);
    TVI_OWN char *text = tvi_json_text(document, true, &size);
    TVI_NEED(key && text);
    return tvi_store_put(store, key, text, size);
}

void tvi_node_free(tvi_node *node)
{
    json_object_put(node->document);
    json_object_put(node->attributes);
}

static tv_status read_version_2(const tv_store *store, const char *prefix, tvi_node *node)
{
    TV_TRY(read_document(store, prefix, ".zarray", &node->document));
    if ((node->is_group = !node->document))
        TV_TRY(read_document(store, prefix, ".zgroup", &node->document));
    node->version = node->document ? 2 : 0;
    return node->document ? read_document(store, prefix, ".zattrs", &node->attributes) : TV_OK;
}

tv_status tvi_node_read(const tv_store *store, const char *prefix, int version, tvi_node *node)
{
    *node = (tvi_node){.version = 3};
    if (version != 2)
        TV_TRY(read_document(store, prefix, "zarr.json", &node->document));
    if (node->document) {
        const char *type = tvi_json_string(node->document, "node_type");
        node->attributes =
            json_object_get(tvi_json_get(node->document, "attributes", json_type_object));
        node->is_group = type && strcmp(type, "group") == 0;
        if (!node->is_group && !(type && strcmp(type, "array") == 0))
            return TVI_REFUSE(TV_ERR_FORMAT, "%szarr.json has no node_type 'array' or 'group'",
                              prefix);
    } else if (version != 3) {
        TV_TRY(read_version_2(store, prefix, node));
    } else {
        node->version = 0;
    }
    json_object *stated = json_object_object_get(node->document, "zarr_format");
    if (json_object_get_int(stated) == node->version)
        return TV_OK;
    return TVI_REFUSE(TV_ERR_UNSUPPORTED,
                      "the metadata of '/%s' has zarr_format %.20s, where %d belongs", prefix,
                      json_object_to_json_string(stated), node->version);
}

static const char *version_2_name(const tvi_node *node)
{
    return node->is_group ? ".zgroup" : ".zarray";
}

tv_status tvi_node_write(const tv_store *store, const char *prefix, const tvi_node *node)
{
    if (node->version == 3) {
        if (node->attributes)
            TV_TRY(tvi_json_share(node->document, "attributes", node->attributes));
        return write_document(store, prefix, "zarr.json", node->document);
    }
    if (node->attributes)
        TV_TRY(write_document(store, prefix, ".zattrs", node->attributes));
    return write_document(store, prefix, version_2_name(node), node->document);
}

tv_status tvi_node_init_group(tvi_node *node, int version)
{
    *node = (tvi_node){version, true, .document = json_object_new_object()};
    TV_TRY(tvi_json_put_integer(node->document, "zarr_format", version));
    return version == 3 ? tvi_json_put_string(node->document, "node_type", "group") : TV_OK;
}

tv_status tvi_node_get_attributes(const tvi_node *node, char **text)
{
    TVI_JSON *own = json_object_new_object();
    if (node->attributes) {
        TVI_JSON_EACH (entry, node->attributes)
            if (node->version == 3 || strcmp(entry.key, V2_AXES) != 0)
                TV_TRY(tvi_json_share(own, entry.key, entry.val));
    }
    return tvi_json_copy_text(own, text);
}

tv_status tvi_node_set_attributes(tvi_node *node, const char *text)
{
    TVI_JSON *attributes = tvi_json_attributes(text);
    json_object *axes = json_object_object_get(node->attributes, V2_AXES);
    TVI_NEED(attributes);
    if (node->version == 2 && axes && !json_object_object_get(attributes, V2_AXES))
        TV_TRY(tvi_json_share(attributes, V2_AXES, axes));
    json_object_put(node->attributes);
    node->attributes = json_object_get(attributes);
    return TV_OK;
}

bool tvi_node_get_axes(const tvi_node *node, int rank, const char **names)
{
    json_object *list = node->version == 2
                            ? tvi_json_get(node->attributes, V2_AXES, json_type_array)
                            : tvi_json_get(node->document, "dimension_names", json_type_array);
    bool usable = list && json_object_array_length(list) == (size_t)rank;
    for (int i = 0; usable && i < rank; i++) {
        names[i] = json_object_get_string(json_object_array_get_idx(list, (size_t)i));
        for (int k = 0; names[i] && *names[i] && k < i; k++)
            usable &= !names[k] || strcasecmp(names[i], names[k]) != 0;
    }
    return usable;
}

tv_status tvi_node_set_axes(tvi_node *node, const tv_view *view)
{
    TVI_JSON *list = json_object_new_array();
    bool any = false;
    for (int i = 0; i < tv_rank(view); i++) {
        const char *name = tv_axis_name(view, i);
        any |= name != NULL;
        TV_TRY(name || node->version == 2
                   ? tvi_json_append(list, json_object_new_string(name ? name : ""))
                   : tvi_json_append_null(list));
    }
    if (!any)
        return TV_OK;
    if (node->version == 2 && !node->attributes)
        node->attributes = json_object_new_object();
    return node->version == 2 ? tvi_json_share(node->attributes, V2_AXES, list)
                              : tvi_json_share(node->document, "dimension_names", list);
}

char *tvi_node_prefix(const char *name)
{
    name += strspn(name, "/");
    size_t length = strlen(name);
    while (length > 0 && name[length - 1] == '/')
        length--;
    TVI_OWN char *bare = tvi_print("%.*s", (int)length, name);
    if (bare && *bare && !tvi_stays_inside(bare))
        return TVI_REFUSE_NULL(TV_ERR_ARGUMENT, "the name '%s' has an empty, '.' or '..' segment",
                               name);
    return bare ? tvi_print("%s%s", bare, *bare ? "/" : "") : NULL;
}

typedef struct walk {
    const tv_store *store;
    int version, depth;
    const char *prefix;
    tv_status (*visit)(void *argument, const char *path, const tvi_node *node);
    void *argument;
} walk;

static tv_status walk_child(void *parent, const char *segment)
{
    walk w = *(walk *)parent;
    TVI_OWN char *path = tvi_path(w.prefix, segment);
    TVI_OWN char *prefix = path ? tvi_node_prefix(path) : NULL;
    TVI_NEED(w.prefix = prefix);
    TVI_NODE node;
    TV_TRY(tvi_node_read(w.store, prefix, w.version, &node));
    if (node.version == 0)
        return TV_OK;
    TV_TRY(w.visit(w.argument, path, &node));
    if (node.is_group && ++w.depth > DEEPEST_GROUP)
        return TVI_REFUSE(TV_ERR_LIMIT, "groups are nested more than %d deep", DEEPEST_GROUP);
    return node.is_group ? w.store->ops->list(w.store->context, prefix, walk_child, &w) : TV_OK;
}

tv_status tvi_node_walk(const tv_store *store, int version,
                        tv_status (*visit)(void *argument, const char *path, const tvi_node *node),
                        void *argument)
{
    if (!store->ops->list)
        return TVI_REFUSE(TV_ERR_CAPABILITY, "the store cannot list its keys");
    return store->ops->list(store->context, "", walk_child,
                            &(walk){store, version, 0, "", visit, argument});
}

static tv_status add_copy(void *copies, const char *path, const tvi_node *node)
{
    if (node->version == 3) {
        json_object_object_del(node->document, "consolidated_metadata");
        return tvi_json_share(copies, path, node->document);
    }
    TVI_OWN char *key = tvi_path(path, version_2_name(node));
    TVI_OWN char *attributes = tvi_path(path, ".zattrs");
    TVI_NEED(key && attributes);
    TV_TRY(tvi_json_share(copies, key, node->document));
    if (node->attributes)
        TV_TRY(tvi_json_share(copies, attributes, node->attributes));
    return TV_OK;
}

/// Unless `unlocked` is NULL, this starts again under the lock of that folder once it finds work,
/// so that the last writer is also the last to look.
static tv_status renew_copy(const tv_store *store, const char *unlocked)
{
    TVI_NODE root;
    TVI_JSON *separate = NULL;
    TV_TRY(tvi_node_read(store, "", 0, &root));
    if (root.version == 2)
        TV_TRY(read_document(store, "", ".zmetadata", &separate));
    json_object *holder =
        separate ? separate
                 : tvi_json_get(root.document, "consolidated_metadata", json_type_object);
    if (!holder || !root.is_group)
        return TV_OK;
    if (unlocked) {
        tvi_file lock;
        TV_TRY(tvi_lock_folder(&lock, unlocked));
        tv_status status = renew_copy(store, NULL);
        tvi_unlock_folder(&lock);
        return status;
    }
    json_object *copies = tvi_json_put_object(holder, "metadata");
    TVI_NEED(copies);
    if (separate)
        TV_TRY(add_copy(copies, "", &root));
    TV_TRY(tvi_node_walk(store, root.version, add_copy, copies));
    return separate ? write_document(store, "", ".zmetadata", separate)
                    : tvi_node_write(store, "", &root);
}

tv_status tvi_node_read_folder(const char *path, int version, tvi_node *node)
{
    tv_store store;
    TV_TRY(tv_directory_store(path, &store));
    tv_status status = tvi_node_read(&store, "", version, node);
    tv_store_close(&store);
    return status;
}

tv_status tvi_is_zarr_node(const char *path, bool *answer)
{
    TV_TRY(tvi_is_zarr_directory(path, answer));
    if (!*answer)
        return TV_OK;
    TVI_NODE node = {};
    tv_status status = tvi_node_read_folder(path, 0, &node);
    *answer = status == TV_OK && node.version != 0;
    return tvi_only_mishap(status);
}

tv_status tvi_zarr_reconsolidate(const char *path)
{
    TVI_OWN char *folder = NULL;
    TV_TRY(tvi_resolve(path, &folder));
    for (char *slash; folder && (slash = strrchr(folder, '/')); *slash = '\0') {
        bool is_node;
        TV_TRY(tvi_is_zarr_node(folder, &is_node));
        if (!is_node)
            break;
        tv_store store;
        TV_TRY(tv_directory_store(folder, &store));
        tv_status status = renew_copy(&store, folder);
        tv_store_close(&store);
        TV_TRY(tvi_blame(folder, status));
    }
    return TV_OK;
}
