// The tensors that an argument FILE, FILE:NAME or FILE:PATTERN stands for.
#pragma once

#include "cli.h"

enum {
    RAW = 512,
    RAW_SHAPE,
    RAW_OFFSET,
    RAW_BYTE_ORDER
};

// clang-format off
#define RAW_OPTIONS                                                                                \
    {"raw", required_argument, NULL, RAW}, {"shape", required_argument, NULL, RAW_SHAPE},          \
    {"offset", required_argument, NULL, RAW_OFFSET},                                               \
    {"byte-order", required_argument, NULL, RAW_BYTE_ORDER}
// clang-format on

#define RAW_HELP                                                                                   \
    "For a file with no header:\n"                                                                 \
    "  --raw TYPE          take it as packed elements of this type\n"                              \
    "  --shape SHAPE       last axis fastest; one size may be -1 (default: -1)\n"                  \
    "  --offset BYTES      to skip at the start\n"                                                 \
    "  --byte-order ORDER  little (default), big\n"

typedef struct item {
    const tv_member *member;
    const char *name; ///< from the chosen group on
} item;

typedef struct source {
    const char *argument;
    char *path;
    tv_file *file;
    const char *attributes; ///< of the file, or of the chosen group
    item *items;            ///< tensors and groups; scales come with their weight
    size_t count;
    bool is_one; ///< a tensor was named, or the file is one tensor with no name
    tv_member named;
} source;

/// A variable that closes its source.
#define AUTO_SOURCE __attribute__((cleanup(close_source))) source
void close_source(source *s);

/// Takes the options for raw data from `given`, unless that is NULL.
tv_status open_source(source *s, const char *argument, const arguments *given);

/// Returns the view of an item that is no group.
tv_view *view_of_item(const source *s, const item *i);

/// Returns the one tensor that an argument stands for.
tv_view *open_tensor(const char *argument, const arguments *given);
