// Failures, memory and text, for all formats.
#pragma once

#include "common/arith.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <tenview/backend.h>
#include <tenview/io.h>
#include <tenview/tenview.h>

/// tv_fail(), spelled so that compilers and analysers see what comes back.
#define TVI_REFUSE(status, ...) (tv_fail(status, __VA_ARGS__), (tv_status)(status))
#define TVI_REFUSE_NULL(status, ...) (tv_fail(status, __VA_ARGS__), NULL)

/// Returns the thread's last failure from the function, unless `thing` is set.
#define TVI_NEED(thing)                                                                            \
    do {                                                                                           \
        if (!(thing))                                                                              \
            return tv_last_status() == TV_OK ? TV_ERR_ARGUMENT : tv_last_status();                 \
    } while (0)

/// Frees a pointer variable when it goes out of scope.
#define TVI_OWN __attribute__((cleanup(tvi_free_variable)))
void tvi_free_variable(void *variable);

/// Puts "`what`: " before the message of a failure, and passes the status on.
tv_status tvi_blame(const char *what, tv_status status);

/// For a step whose failure just means "no": passes on only a failure of the machine, after which
/// the answer is not known.
tv_status tvi_only_mishap(tv_status status);

// These return memory to free(), or NULL after a failure.

void *tvi_zeros(size_t size);
void *tvi_bytes(size_t size);
__attribute__((format(printf, 1, 2))) char *tvi_print(const char *format, ...);

/// Joins paths with a slash, unless one is empty.
char *tvi_path(const char *first, const char *second);

/// The path of `name` in the directory that holds `path`.
char *tvi_beside(const char *path, const char *name);

/// What follows the last slash.
const char *tvi_base_name(const char *path);

/// Makes room for one more item in an array of `count`. `array` is the address of its pointer.
tv_status tvi_make_room(void *array, size_t count, size_t item_size);

/// In any letter case.
bool tvi_ends_with(const char *text, const char *ending);

/// True for a relative path with no empty, "." or ".." segment.
bool tvi_stays_inside(const char *path);

/// The bytes of a packed tensor; or, after a failure, -1 if the type or shape is unsound.
int64_t tvi_tensor_bytes(tv_dtype dtype, const tv_extents *shape);

/// For a packed cell of a grid, whose stored axis i is axis `order->v[i]`, or i if that is NULL:
/// gives its strides in bytes, and returns the offset in it of the element at `index` of the whole.
size_t tvi_place_in_packed(tv_dtype dtype, const tv_extents *cell, const tv_extents *order,
                           const tv_extents *index, tv_extents *strides);

/// "(2, 3)", for messages.
typedef struct tvi_shape_text {
    char chars[24 * TV_MAX_RANK];
} tvi_shape_text;
tvi_shape_text tvi_shape_of(const tv_extents *shape);

/// Splits a codec such as "Zstd:9" or "blosc_lz4 5" into a name in lower case, with dashes, and a
/// level, which stays as it is if none is given.
enum {
    TVI_CODEC_NAME_SIZE = 32
};
tv_status tvi_split_codec(const char *text, char name[TVI_CODEC_NAME_SIZE], int *level);

/// For work outside a copy: fails if the options' `cancelled` says so. They may be NULL.
tv_status tvi_poll_options(const tv_copy_options *options);

/// True for "deflate", and for "zlib" and "gzip", by which people know it too.
bool tvi_means_deflate(const char *name);
