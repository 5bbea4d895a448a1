// JSON documents, through json-c.
#pragma once

#include "io/support.h"

#include <json-c/json.h>

enum {
    TVI_LARGEST_JSON = 100000000 ///< the limit of safetensors, and far above any other use
};

/// Drops a reference when the variable goes out of scope.
#define TVI_JSON __attribute__((cleanup(tvi_json_drop))) json_object
void tvi_json_drop(json_object **variable);

/// Parses an object. Messages start with `what`.
json_object *tvi_json_parse(const char *given, size_t size, const char *what);

/// Parses a user's attributes, of which NULL is an empty object.
json_object *tvi_json_attributes(const char *text);

/// Both return a text to free(). The second is for a file, and fails if a string is not UTF-8.
char *tvi_json_print(json_object *value, int flags, size_t *size);
char *tvi_json_text(json_object *object, bool indented, size_t *size);

/// Sets `*text` to a copy of an object's text, or to NULL if that is no object or is empty.
tv_status tvi_json_copy_text(json_object *object, char **text);

/// The value of a key if it is there and has this type, and otherwise NULL.
json_object *tvi_json_get(json_object *object, const char *key, json_type type);
const char *tvi_json_string(json_object *object, const char *key);

/// Reads the key's list of integers, none below `least`.
tv_status tvi_json_extents(json_object *object, const char *key, int64_t least,
                           tv_extents *extents);

// Building. A NULL object or value is one that could not be allocated, and fails the call. So a
// chain of calls needs one check.

json_object *tvi_json_object(void);
json_object *tvi_json_list(const tv_extents *extents);

/// These two take over `value`.
tv_status tvi_json_put(json_object *object, const char *key, json_object *value);
tv_status tvi_json_append(json_object *list, json_object *value);

/// This one adds a reference to `value`, and takes NULL for JSON's null.
tv_status tvi_json_share(json_object *object, const char *key, json_object *value);
tv_status tvi_json_append_null(json_object *list);

tv_status tvi_json_put_string(json_object *object, const char *key, const char *text);
tv_status tvi_json_put_integer(json_object *object, const char *key, int64_t value);

/// Adds a new object or array under `key`, and returns it, or NULL after a failure.
json_object *tvi_json_put_object(json_object *object, const char *key);
json_object *tvi_json_put_array(json_object *object, const char *key);

/// Runs the statement for each `entry.key` and `entry.val` of an object.
#define TVI_JSON_EACH(entry, object)                                                               \
    json_object_iter entry;                                                                        \
    json_object_object_foreachC(object, entry)
