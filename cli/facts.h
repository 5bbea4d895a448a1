// What a command reports: a tree of json-c objects, printed as JSON or as tables.
#pragma once

#include "cli.h"

#include <json-c/json.h>

/// A variable that drops its tree.
#define AUTO_FACTS __attribute__((cleanup(drop_facts))) json_object
void drop_facts(json_object **facts);

// facts.c: building. `parent` is an object, or with no `key` a list.

/// Takes over `value`. A NULL parent or value is one that could not be allocated, and fails.
tv_status put(json_object *parent, const char *key, json_object *value);

tv_status put_null(json_object *parent, const char *key);
tv_status put_text(json_object *parent, const char *key, const char *text);
tv_status put_integer(json_object *parent, const char *key, int64_t value);
tv_status put_extents(json_object *parent, const char *key, const tv_extents *extents);

/// `text` is a JSON object, or NULL for nothing. It is printed as it is, since json-c cannot hold
/// all that it may have.
tv_status put_attributes(json_object *parent, const char *text);

// printing.c: these allocate nothing, so only writing can fail.

void print_json(json_object *facts);

/// A line for each key, but for the list "members". Long values end in an ellipsis.
void print_fields(json_object *facts);

/// A row for each object of that list.
void print_table(json_object *members);
