// JSON documents, through json-c.
#include "io/json.h"

#include "io/json_escapes.h"

enum {
    DEEPEST = 200,
    /// json-c takes up to a kilobyte for three bytes of text, so a limit on those is not enough.
    MOST_PUNCTUATION = 1 << 22
};

void tvi_json_drop(json_object **variable)
{
    json_object_put(*variable);
}

/// The commas and opening brackets outside strings. There is one before each value.
static size_t count_punctuation(const char *text, size_t size)
{
    size_t count = 0;
    bool quoted = false;
    for (size_t i = 0; i < size; i += text[i] == '\\' ? 2 : 1) {
        quoted ^= text[i] == '"';
        count += !quoted && (text[i] == ',' || text[i] == '[' || text[i] == '{');
    }
    return count;
}

json_object *tvi_json_parse(const char *given, size_t size, const char *what)
{
    if (size > TVI_LARGEST_JSON)
        return TVI_REFUSE_NULL(TV_ERR_LIMIT, "%s takes %zu bytes; the limit is %d", what, size,
                               TVI_LARGEST_JSON);
    if (size > MOST_PUNCTUATION && count_punctuation(given, size) > MOST_PUNCTUATION)
        return TVI_REFUSE_NULL(TV_ERR_LIMIT, "%s has more commas and brackets than the limit of %d",
                               what, MOST_PUNCTUATION);
    TVI_OWN char *text = tvi_json_protect(given, &size);
    if (!text)
        return NULL;
    size_t mark = size >= 3 && memcmp(text, "\xef\xbb\xbf", 3) == 0 ? 3 : 0;
    json_tokener *tokener = json_tokener_new_ex(DEEPEST);
    if (!tokener)
        return TVI_REFUSE_NULL(TV_ERR_MEMORY, "out of memory");
    json_tokener_set_flags(tokener, JSON_TOKENER_VALIDATE_UTF8);
    TVI_JSON *object = json_tokener_parse_ex(tokener, text + mark, (int)(size - mark));
    enum json_tokener_error error = json_tokener_get_error(tokener);
    size_t end = mark + json_tokener_get_parse_end(tokener);
    json_tokener_free(tokener);
    if (error == json_tokener_error_depth)
        return TVI_REFUSE_NULL(TV_ERR_LIMIT, "%s is nested deeper than the limit of %d", what,
                               DEEPEST);
    const char *problem = error == json_tokener_continue  ? "it ends too soon"
                          : error != json_tokener_success ? json_tokener_error_desc(error)
                          : !json_object_is_type(object, json_type_object) ? "it is not an object"
                          : end < size && text[end] != '\0'                ? "something follows it"
                                                                           : NULL;
    if (!problem)
        return json_object_get(object);
    return TVI_REFUSE_NULL(TV_ERR_FORMAT, "%s is not a sound JSON object: %s, at byte %zu", what,
                           problem, end);
}

json_object *tvi_json_attributes(const char *text)
{
    text = text ? text : "{}";
    return tvi_json_parse(text, strlen(text), "the text of the attributes");
}

char *tvi_json_print(json_object *value, int flags, size_t *size)
{
    const char *text =
        json_object_to_json_string_length(value, flags | JSON_C_TO_STRING_NOSLASHESCAPE, size);
    return text ? tvi_json_restore(text, size) : TVI_REFUSE_NULL(TV_ERR_MEMORY, "out of memory");
}

char *tvi_json_text(json_object *object, bool indented, size_t *size)
{
    char *text = tvi_json_print(
        object, indented ? JSON_C_TO_STRING_PRETTY | JSON_C_TO_STRING_SPACED : 0, size);
    // What json-c writes, only its parser checks.
    TVI_JSON *again = text ? tvi_json_parse(text, *size, "the metadata, with its names,") : NULL;
    if (again)
        return text;
    free(text);
    return NULL;
}

tv_status tvi_json_copy_text(json_object *object, char **text)
{
    *text = NULL;
    if (json_object_is_type(object, json_type_object) && json_object_object_length(object) > 0)
        TVI_NEED(*text = tvi_json_print(object, JSON_C_TO_STRING_SPACED, &(size_t){}));
    return TV_OK;
}

json_object *tvi_json_get(json_object *object, const char *key, json_type type)
{
    json_object *value = json_object_object_get(object, key);
    return json_object_is_type(value, type) ? value : NULL;
}

const char *tvi_json_string(json_object *object, const char *key)
{
    return json_object_get_string(tvi_json_get(object, key, json_type_string));
}

tv_status tvi_json_extents(json_object *object, const char *key, int64_t least, tv_extents *extents)
{
    json_object *list = tvi_json_get(object, key, json_type_array);
    if (list && json_object_array_length(list) > TV_MAX_RANK)
        return TVI_REFUSE(TV_ERR_LIMIT, "'%s' has more axes than the limit of %d", key,
                          TV_MAX_RANK);
    bool sound = list != NULL;
    for (extents->rank = 0; sound && extents->rank < (int)json_object_array_length(list);) {
        json_object *item = json_object_array_get_idx(list, (size_t)extents->rank);
        int64_t value = extents->v[extents->rank++] = json_object_get_int64(item);
        sound = json_object_is_type(item, json_type_int) && value >= least && value < INT64_MAX;
    }
    return sound ? TV_OK
                 : TVI_REFUSE(TV_ERR_FORMAT,
                              "'%s' should be a list of integers from %" PRId64 " up, not %.100s",
                              key, least,
                              json_object_to_json_string(json_object_object_get(object, key)));
}

/// The status of adding `value` to something. Unless that worked, the value is dropped.
static tv_status added(bool worked, json_object *value)
{
    if (worked)
        return TV_OK;
    json_object_put(value);
    return TVI_REFUSE(TV_ERR_MEMORY, "out of memory");
}

tv_status tvi_json_put(json_object *object, const char *key, json_object *value)
{
    return added(object && value && json_object_object_add(object, key, value) == 0, value);
}

tv_status tvi_json_append(json_object *list, json_object *value)
{
    return added(list && value && json_object_array_add(list, value) == 0, value);
}

tv_status tvi_json_share(json_object *object, const char *key, json_object *value)
{
    json_object_get(value);
    return added(object && json_object_object_add(object, key, value) == 0, value);
}

tv_status tvi_json_append_null(json_object *list)
{
    return added(list && json_object_array_add(list, NULL) == 0, NULL);
}

json_object *tvi_json_object(void)
{
    json_object *object = json_object_new_object();
    return added(object, NULL) == TV_OK ? object : NULL;
}

json_object *tvi_json_list(const tv_extents *extents)
{
    TVI_JSON *list = json_object_new_array();
    for (int i = 0; i < extents->rank; i++)
        if (tvi_json_append(list, json_object_new_int64(extents->v[i])) != TV_OK)
            return NULL;
    return json_object_get(list);
}

tv_status tvi_json_put_string(json_object *object, const char *key, const char *text)
{
    return tvi_json_put(object, key, json_object_new_string(text));
}

tv_status tvi_json_put_integer(json_object *object, const char *key, int64_t value)
{
    return tvi_json_put(object, key, json_object_new_int64(value));
}

json_object *tvi_json_put_object(json_object *object, const char *key)
{
    json_object *value = json_object_new_object();
    return tvi_json_put(object, key, value) == TV_OK ? value : NULL;
}

json_object *tvi_json_put_array(json_object *object, const char *key)
{
    json_object *value = json_object_new_array();
    return tvi_json_put(object, key, value) == TV_OK ? value : NULL;
}
