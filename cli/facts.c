// Building a tree of facts, with each allocation checked.
#include "facts.h"

enum {
    DEEPEST = 1024 ///< beyond the library's limit, which attributes have passed
};

void drop_facts(json_object **facts)
{
    json_object_put(*facts);
}

static bool add(json_object *parent, const char *key, json_object *value)
{
    return parent && (key ? json_object_object_add(parent, key, value)
                          : json_object_array_add(parent, value)) == 0;
}

tv_status put(json_object *parent, const char *key, json_object *value)
{
    if (value && add(parent, key, value))
        return TV_OK;
    json_object_put(value);
    return out_of_memory();
}

tv_status put_null(json_object *parent, const char *key)
{
    return add(parent, key, NULL) ? TV_OK : out_of_memory();
}

tv_status put_text(json_object *parent, const char *key, const char *text)
{
    return put(parent, key, json_object_new_string(text));
}

tv_status put_integer(json_object *parent, const char *key, int64_t value)
{
    return put(parent, key, json_object_new_int64(value));
}

tv_status put_extents(json_object *parent, const char *key, const tv_extents *extents)
{
    json_object *list = json_object_new_array();
    TV_TRY(put(parent, key, list));
    for (int i = 0; i < extents->rank; i++)
        TV_TRY(put_integer(list, NULL, extents->v[i]));
    return TV_OK;
}

tv_status put_attributes(json_object *parent, const char *text)
{
    if (!text)
        return TV_OK;
    json_tokener *tokener = json_tokener_new_ex(DEEPEST);
    if (!tokener)
        return out_of_memory();
    json_object *attributes = json_tokener_parse_ex(tokener, text, -1);
    json_tokener_free(tokener);
    TV_TRY(put(parent, "attributes", attributes));
    char *copy = strdup(text);
    json_object_set_userdata(attributes, copy, json_object_free_userdata);
    return copy ? TV_OK : out_of_memory();
}
