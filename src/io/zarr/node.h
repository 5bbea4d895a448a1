// The documents of arrays and groups in a store. A node's prefix is "", or ends with '/'.
#pragma once

#include "io/json.h"

typedef struct tvi_node {
    int version; ///< 0 if there is no such node
    bool is_group;
    json_object *document;
    json_object *attributes; ///< as they are stored, or NULL
} tvi_node;

/// A variable that frees its node.
#define TVI_NODE __attribute__((cleanup(tvi_node_free))) tvi_node
void tvi_node_free(tvi_node *node);

/// With `version` 0, finds a node of either.
tv_status tvi_node_read(const tv_store *store, const char *prefix, int version, tvi_node *node);
tv_status tvi_node_write(const tv_store *store, const char *prefix, const tvi_node *node);

/// Makes the node of a new group, with no attributes.
tv_status tvi_node_init_group(tvi_node *node, int version);

/// The user's attributes, as text or NULL: all but the axis names that version 2 keeps among them.
tv_status tvi_node_get_attributes(const tvi_node *node, char **text);
tv_status tvi_node_set_attributes(tvi_node *node, const char *text);

/// False unless the array has names that tenview can use. They last as long as the node.
bool tvi_node_get_axes(const tvi_node *node, int rank, const char **names);
tv_status tvi_node_set_axes(tvi_node *node, const tv_view *view);

/// Calls `visit` for each node below a group, with its path from there, parents first.
tv_status tvi_node_walk(const tv_store *store, int version,
                        tv_status (*visit)(void *argument, const char *path, const tvi_node *node),
                        void *argument);

/// Whether a directory has the metadata of an array or group, and not just a file of that name.
tv_status tvi_is_zarr_node(const char *path, bool *answer);

/// As tvi_node_read(), for the node that is a directory. `node` starts as zeros.
tv_status tvi_node_read_folder(const char *path, int version, tvi_node *node);

/// Groups may keep a copy of all metadata below them. This renews each such copy that covers the
/// node in the directory `path`.
tv_status tvi_zarr_reconsolidate(const char *path);

/// Turns a user's name for a node into its prefix, or fails and returns NULL.
char *tvi_node_prefix(const char *name);

/// Gives a key all of a new value.
tv_status tvi_store_put(const tv_store *store, const char *key, const void *bytes, size_t size);

/// Takes a lock if the store has any; `*lock` stays NULL if not. Unlocking ignores NULL.
tv_status tvi_store_lock(const tv_store *store, const char *prefix, uint32_t slot, void **lock);
void tvi_store_unlock(const tv_store *store, void *lock);

enum {
    TVI_METADATA_SLOT = 0
};
