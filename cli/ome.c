// Finds "multiscales" among attributes: at the top up to OME 0.4, and since then within "ome".
#include "ome.h"

#include <json-c/json.h>

static tv_status check_group(const conversion *c, const char *attributes, bool *needs_zarr2)
{
    if (!attributes || !strstr(attributes, "multiscales"))
        return TV_OK;
    json_object *all = json_tokener_parse(attributes);
    const bool is_old = json_object_object_get(all, "multiscales");
    // What is nested too deeply to parse may be one too.
    const bool is_image =
        !all || is_old || json_object_object_get(json_object_object_get(all, "ome"), "multiscales");
    json_object_put(all);
    *needs_zarr2 |= is_old && strcmp(tv_file_format(c->from->file), "zarr2") == 0;
    if (is_image && moves_elements(c->given))
        return tv_fail(TV_ERR_UNSUPPORTED,
                       "%s: the steps would make its OME metadata false; copy one level by itself, "
                       "as in '%s:0'",
                       c->from->argument, c->from->path);
    return TV_OK;
}

tv_status check_ome(const conversion *c, bool *needs_zarr2)
{
    *needs_zarr2 = false;
    if (c->from->is_one)
        return TV_OK;
    TV_TRY(check_group(c, c->from->attributes, needs_zarr2));
    for (const item *i = c->from->items; i < c->from->items + c->from->count; i++)
        if (i->member->is_group)
            TV_TRY(check_group(c, i->member->attributes, needs_zarr2));
    return TV_OK;
}
