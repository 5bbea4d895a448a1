// Failures, memory and text, for all formats.
#include "io/support.h"

#include <stdarg.h>
#include <stdio.h>
#include <strings.h>

void tvi_free_variable(void *variable)
{
    free(*(void **)variable);
}

tv_status tvi_blame(const char *what, tv_status status)
{
    if (status == TV_OK || status == TV_ERR_CANCELLED ||
        strncmp(tv_last_error(), what, strlen(what)) == 0)
        return status;
    return tv_fail(status, "%s: %s", what, tv_last_error());
}

tv_status tvi_only_mishap(tv_status status)
{
    return status == TV_ERR_IO || status == TV_ERR_MEMORY || status == TV_ERR_CANCELLED ? status
                                                                                        : TV_OK;
}

static void *checked(void *memory, size_t size)
{
    return memory
               ? memory
               : TVI_REFUSE_NULL(TV_ERR_MEMORY, "out of memory: cannot allocate %zu bytes", size);
}

void *tvi_zeros(size_t size)
{
    return checked(calloc(1, size + 1), size);
}

void *tvi_bytes(size_t size)
{
    return checked(malloc(size + 1), size);
}

char *tvi_print(const char *format, ...)
{
    char *text;
    va_list arguments;
    va_start(arguments, format);
    int length = vasprintf(&text, format, arguments);
    va_end(arguments);
    return checked(length < 0 ? NULL : text, strlen(format));
}

char *tvi_path(const char *first, const char *second)
{
    return tvi_print("%s%s%s", first, *first && *second && !tvi_ends_with(first, "/") ? "/" : "",
                     second);
}

const char *tvi_base_name(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

char *tvi_beside(const char *path, const char *name)
{
    return tvi_print("%.*s%s", (int)(tvi_base_name(path) - path), path, name);
}

tv_status tvi_make_room(void *array, size_t count, size_t item_size)
{
    // The capacity is the power of two that is not below the count.
    if ((count & (count - 1)) != 0)
        return TV_OK;
    size_t size = (count ? 2 * count : 1) * item_size;
    void *grown = checked(realloc(*(void **)array, size), size);
    TVI_NEED(grown);
    *(void **)array = grown;
    return TV_OK;
}

bool tvi_ends_with(const char *text, const char *ending)
{
    size_t length = strlen(text), tail = strlen(ending);
    return length >= tail && strcasecmp(text + length - tail, ending) == 0;
}

bool tvi_stays_inside(const char *path)
{
    for (size_t length;; path += length + 1) {
        length = strcspn(path, "/");
        if (length <= 2 && strspn(path, ".") >= length)
            return false;
        if (path[length] == '\0')
            return true;
    }
}

int64_t tvi_tensor_bytes(tv_dtype dtype, const tv_extents *shape)
{
    size_t offset, size;
    return tv_strided_span(dtype, shape, NULL, &offset, &size) == TV_OK ? (int64_t)size : -1;
}

size_t tvi_place_in_packed(tv_dtype dtype, const tv_extents *cell, const tv_extents *order,
                           const tv_extents *index, tv_extents *strides)
{
    int64_t stride = (int64_t)tv_dtype_size(dtype), offset = 0;
    strides->rank = index->rank;
    for (int i = index->rank - 1; i >= 0; i--) {
        int64_t axis = order ? order->v[i] : i;
        strides->v[axis] = stride;
        offset += index->v[axis] % cell->v[axis] * stride;
        stride *= cell->v[axis];
    }
    return (size_t)offset;
}

tvi_shape_text tvi_shape_of(const tv_extents *shape)
{
    tvi_shape_text text;
    tv_extents_text(shape, text.chars, sizeof text.chars);
    return text;
}

tv_status tvi_split_codec(const char *text, char name[TVI_CODEC_NAME_SIZE], int *level)
{
    const char *at = text + strspn(text, " \t");
    size_t length = strcspn(at, ":=, \t\r\n");
    snprintf(name, TVI_CODEC_NAME_SIZE, "%.*s", (int)length, at);
    for (char *c = name; *c; c++)
        *c = (char)(*c == '_' ? '-' : *c >= 'A' && *c <= 'Z' ? *c - 'A' + 'a' : *c);
    at += length + strspn(at + length, ":=, \t\r\n");
    if (*at == '\0')
        return TV_OK;
    char *end;
    long given = strtol(at, &end, 10);
    if (end == at || end[strspn(end, " \t\r\n")] != '\0' || given != (int)given)
        return TVI_REFUSE(TV_ERR_ARGUMENT, "the codec '%.100s' is not like 'zstd' or 'zstd:9'",
                          text);
    *level = (int)given;
    return TV_OK;
}

tv_status tvi_poll_options(const tv_copy_options *options)
{
    if (options && options->cancelled && options->cancelled(options->context))
        return TVI_REFUSE(TV_ERR_CANCELLED, "the copy was cancelled");
    return TV_OK;
}

bool tvi_means_deflate(const char *name)
{
    return strcmp(name, "deflate") == 0 || strcmp(name, "zlib") == 0 || strcmp(name, "gzip") == 0;
}
