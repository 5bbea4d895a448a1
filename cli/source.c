// The tensors that an argument stands for.
#include "source.h"

#include <fnmatch.h>
#include <strings.h>
#include <unistd.h>

static tv_status set_raw_field(tv_raw_layout *raw, const given_option *option)
{
    size_t offset = 0;
    switch (option->key) {
    case RAW: return (raw->dtype = tv_dtype_from_name(option->value)) ? TV_OK : tv_last_status();
    case RAW_SHAPE: return parse_integers(option->value, &raw->shape);
    case RAW_OFFSET:
        TV_TRY(strcmp(option->value, "0") == 0 ? TV_OK : parse_bytes(option->value, &offset));
        raw->offset = (int64_t)offset;
        return TV_OK;
    default:
        raw->byte_order = strcasecmp(option->value, "big") == 0 ? TV_BIG_ENDIAN : TV_LITTLE_ENDIAN;
        return raw->byte_order == TV_BIG_ENDIAN || strcasecmp(option->value, "little") == 0
                   ? TV_OK
                   : tv_fail(TV_ERR_ARGUMENT, "expected little or big");
    }
}

static tv_status find_raw_layout(const arguments *given, tv_raw_layout *raw)
{
    *raw = (tv_raw_layout){.shape = TV_EXTENTS_INIT(-1)};
    const given_option *last = NULL;
    for (int i = 0; given && i < given->option_count; i++) {
        if (given->options[i].key < RAW || given->options[i].key > RAW_BYTE_ORDER)
            continue;
        last = &given->options[i];
        TV_TRY(blame(last, set_raw_field(raw, last)));
    }
    return !last || raw->dtype ? TV_OK
                               : blame(last, tv_fail(TV_ERR_ARGUMENT, "this goes with --raw TYPE"));
}

static bool exists(const char *path)
{
    return access(path, F_OK) == 0;
}

/// A scale that is asked for by its whole name is a tensor like any other.
static tv_status choose_items(source *s, const char *name)
{
    const tv_member *members;
    size_t count, length = strlen(name), skip = 0;
    TV_TRY(tv_file_list(s->file, &members, &count));
    if (!(s->items = calloc(count + 1, sizeof(item))))
        return out_of_memory();
    for (const tv_member *m = members; m < members + count; m++) {
        if (strcmp(m->name, name) != 0)
            continue;
        s->is_one = !m->is_group;
        s->attributes = *name ? m->attributes : s->attributes;
        skip = length + 1;
        if (s->is_one) {
            s->items[s->count++] = (item){m, m->name};
            return TV_OK;
        }
    }
    for (const tv_member *m = members; m < members + count; m++) {
        bool chosen = skip ? strncmp(m->name, name, length) == 0 && m->name[length] == '/'
                           : !*name || (!m->is_group && fnmatch(name, m->name, FNM_EXTMATCH) == 0);
        if (chosen && !m->scales_of)
            s->items[s->count++] = (item){m, m->name + skip};
    }
    if (s->count > 0 || skip || !*name)
        return TV_OK;
    // The library knows tensors that lie outside the list, and says what there is otherwise.
    TV_AUTO tv_view *view = tv_file_view(s->file, name);
    s->named.name = name;
    s->items[s->count++] = (item){&s->named, name};
    s->is_one = true;
    s->attributes = NULL;
    return view ? TV_OK : tv_last_status();
}

tv_status open_source(source *s, const char *argument, const arguments *given)
{
    *s = (source){.argument = argument};
    tv_raw_layout raw;
    const char *name;
    TV_TRY(find_raw_layout(given, &raw));
    TV_TRY(split_name(argument, exists, &s->path, &name));
    if (!(s->file = tv_file_open(s->path, &(tv_open_options){.raw = raw.dtype ? &raw : NULL})))
        return tv_last_status();
    s->attributes = tv_file_attributes(s->file);
    // Zarr's paths are also written as "/a/b/".
    bool is_zarr = strncmp(tv_file_format(s->file), "zarr", 4) == 0;
    name = name ? name + (is_zarr ? strspn(name, "/") : 0) : "";
    for (size_t end = strlen(name); is_zarr && end > 0 && name[end - 1] == '/';)
        s->path[name - s->path + (ptrdiff_t)--end] = '\0';
    return choose_items(s, name);
}

void close_source(source *s)
{
    tv_file_close(s->file);
    free(s->items);
    free(s->path);
}

tv_view *view_of_item(const source *s, const item *i)
{
    return tv_file_view(s->file, i->member->name);
}

static tv_view *only_tensor(const source *s)
{
    const item *only = NULL;
    size_t tensors = 0;
    for (size_t i = 0; i < s->count; i++)
        if (!s->items[i].member->is_group && tensors++ == 0)
            only = &s->items[i];
    if (tensors == 1)
        return view_of_item(s, only);
    tv_fail(TV_ERR_ARGUMENT, "%s: holds %zu tensors, so name one, as in %s:%s", s->argument,
            tensors, s->path, only ? only->member->name : "NAME");
    return NULL;
}

tv_view *open_tensor(const char *argument, const arguments *given)
{
    source s;
    tv_view *view = open_source(&s, argument, given) == TV_OK ? only_tensor(&s) : NULL;
    close_source(&s);
    return view;
}
