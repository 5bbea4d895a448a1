// Values stay until the store is cleared, and the last one with a key counts.
#include "memory_store.h"

#include "fuzz.h"

enum {
    MOST_VALUES = 32
};

typedef struct value {
    char *key;
    uint8_t *bytes;
    size_t size;
    bool published;
} value;

static value values[MOST_VALUES];
static size_t count;

static tv_status open_value(void *, const char *key, void **result, int64_t *size)
{
    for (value *v = values; v < values + count; v++) {
        if (v->published && strcmp(v->key, key) == 0) {
            *result = v;
            *size = (int64_t)v->size;
        }
    }
    return TV_OK;
}

static tv_status read_value(void *context, int64_t offset, void *buffer, size_t size)
{
    const value *v = context;
    REQUIRE(offset >= 0 && size <= v->size && (size_t)offset <= v->size - size);
    if (size > 0)
        memcpy(buffer, v->bytes + offset, size);
    return TV_OK;
}

static void close_value(void *)
{
}

/// The length of the segment after `prefix` in a key, or 0 if there is none or it is the last.
static size_t folder_length(const char *key, const char *prefix)
{
    size_t start = strlen(prefix);
    const char *slash = strncmp(key, prefix, start) == 0 ? strchr(key + start, '/') : NULL;
    return slash ? (size_t)(slash - key) - start : 0;
}

static tv_status list(void *, const char *prefix,
                      tv_status (*found)(void *argument, const char *segment), void *argument)
{
    for (size_t i = 0; i < count; i++) {
        size_t length = folder_length(values[i].key, prefix);
        bool is_new = length > 0;
        for (size_t j = 0; is_new && j < i; j++)
            is_new = strncmp(values[j].key, values[i].key, strlen(prefix) + length + 1) != 0;
        if (!is_new)
            continue;
        char segment[64];
        snprintf(segment, sizeof segment, "%.*s", (int)length, values[i].key + strlen(prefix));
        TV_TRY(found(argument, segment));
    }
    return TV_OK;
}

static tv_status create_value(void *, const char *key, void **result)
{
    if (count == MOST_VALUES)
        return tv_fail(TV_ERR_IO, "the store is full");
    values[count] = (value){.key = strdup(key)};
    *result = &values[count++];
    return TV_OK;
}

static tv_status write_value(void *context, int64_t offset, const void *buffer, size_t size)
{
    value *v = context;
    size_t end = (size_t)offset + size;
    if (end > v->size) {
        uint8_t *grown = realloc(v->bytes, end);
        REQUIRE(grown);
        memset(grown + v->size, 0, end - v->size);
        v->bytes = grown;
        v->size = end;
    }
    if (size > 0)
        memcpy(v->bytes + offset, buffer, size);
    return TV_OK;
}

static tv_status publish_value(void *v)
{
    ((value *)v)->published = true;
    return TV_OK;
}

static tv_status remove_value(void *, const char *key)
{
    for (value *v = values; v < values + count; v++)
        v->published &= strcmp(v->key, key) != 0;
    return TV_OK;
}

static const tv_store_ops OPS = {open_value,   read_value,  close_value,   list,
                                 create_value, write_value, publish_value, .remove = remove_value};
const tv_store MEMORY_STORE = {&OPS, NULL};

void memory_store_put(const char *key, const void *bytes, size_t size)
{
    void *v = NULL;
    if (create_value(NULL, key, &v) == TV_OK && v && write_value(v, 0, bytes, size) == TV_OK)
        publish_value(v);
}

void memory_store_clear(void)
{
    for (; count > 0; count--) {
        free(values[count - 1].key);
        free(values[count - 1].bytes);
    }
}
