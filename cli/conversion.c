// From the tensors of a source to the entries that `tenview copy` saves. A tensor that no step
// changes goes as it is stored, with its scales under their own names and types.
#include "conversion.h"

#include <dirent.h>
#include <fnmatch.h>
#include <json-c/json.h>
#include <limits.h>

static bool is_chosen(const arguments *given, const char *name)
{
    bool chosen = !find_option(given, ONLY);
    for (const given_option *o = given->options; o < given->options + given->option_count; o++) {
        if (o->key == EXCEPT && fnmatch(o->value, name, FNM_EXTMATCH) == 0)
            return false;
        chosen |= o->key == ONLY && fnmatch(o->value, name, FNM_EXTMATCH) == 0;
    }
    return chosen;
}

static tv_status check_patterns(const conversion *c)
{
    for (const given_option *o = c->given->options; o < c->given->options + c->given->option_count;
         o++) {
        bool used = o->key != ONLY && o->key != EXCEPT;
        for (size_t i = 0; !used && i < c->from->count; i++)
            used = fnmatch(o->value, c->from->items[i].name, FNM_EXTMATCH) == 0;
        if (!used)
            return blame(
                o, tv_fail(TV_ERR_NOT_FOUND,
                           "no tensor matches; a pattern covers a whole name, as in '*.weight'"));
    }
    return TV_OK;
}

/// From Zarr to Zarr, an array stays encoded as it was, as far as the options leave that open.
static void inherit_encoding(tv_encoding *e, const tv_view *before, const tv_view *after)
{
    tv_file_facts old, moved;
    if (!tv_file_facts_of(before, &old) || strncmp(old.format, "zarr", 4) != 0)
        return;
    // Version 3 has these two only as extensions, which few tools read.
    if (!e->codec && strncmp(old.encoding.codec, "zlib", 4) != 0 &&
        strncmp(old.encoding.codec, "lz4", 3) != 0)
        e->codec = old.encoding.codec;
    if (!e->fill.dtype && tv_type(before) == tv_type(after))
        e->fill = old.encoding.fill;
    tv_extents was = tv_shape(before), is = tv_shape(after);
    bool only_moved = tv_file_facts_of(after, &moved) && tv_count(before) == tv_count(after);
    if (!e->chunks.rank && !e->shards.rank && (only_moved || tv_extents_equal(&was, &is))) {
        e->chunks = (only_moved ? moved : old).encoding.chunks;
        e->shards = (only_moved ? moved : old).encoding.shards;
    }
}

/// Takes over `view`.
static tv_status add_entry(conversion *c, const tv_member *member, const char *name,
                           const tv_view *before, tv_view *view)
{
    if (!view && !member->is_group)
        return tv_last_status();
    tv_encoding *e = &c->encodings[c->count];
    *e = c->asked;
    tv_extents *shapes[] = {&e->chunks, &e->shards, &e->order};
    for (int i = 0; i < 3 && !c->from->is_one && writes(c, "zarr"); i++)
        shapes[i]->rank = shapes[i]->rank == tv_rank(view) ? shapes[i]->rank : 0;
    c->ranks |= view ? UINT64_C(1) << tv_rank(view) : 0;
    if (writes(c, "zarr"))
        inherit_encoding(e, before, view);
    const char *attributes = c->from->is_one ? NULL : member->attributes;
    c->drops_attributes |= attributes && !writes(c, "zarr");
    if (view || writes(c, "zarr"))
        c->entries[c->count++] =
            (tv_entry){name, view, writes(c, "zarr") ? attributes : NULL, .encoding = e};
    c->bytes += (int64_t)tv_packed_size(tv_type(view), tv_count(view));
    return TV_OK;
}

/// Members whose scales are others', in the order of those others' names.
typedef struct companions {
    const tv_member **list;
    size_t count;
} companions;

static int compare_owners(const void *a, const void *b)
{
    return strcmp((*(const tv_member *const *)a)->scales_of,
                  (*(const tv_member *const *)b)->scales_of);
}

static tv_status add_as_stored(conversion *c, const item *i, const companions *all)
{
    tv_view *view = i->member->is_group ? NULL : tv_file_view(c->plain, i->member->name);
    TV_TRY(add_entry(c, i->member, i->name, view, view));
    const tv_member *key = &(tv_member){.scales_of = i->member->name};
    const tv_member **at =
        bsearch(&key, all->list, all->count, sizeof(tv_member *), compare_owners);
    while (at && at > all->list && compare_owners(at - 1, &key) == 0)
        at--;
    for (; at && at < all->list + all->count && compare_owners(at, &key) == 0; at++) {
        view = tv_file_view(c->plain, (*at)->name);
        TV_TRY(add_entry(c, *at, (*at)->name + (i->name - i->member->name), view, view));
    }
    return TV_OK;
}

static tv_status add_item(conversion *c, const item *i, const companions *all)
{
    bool takes_steps = !i->member->is_group && has_steps(c->given) && is_chosen(c->given, i->name);
    if (!takes_steps && !c->from->is_one)
        return add_as_stored(c, i, all);
    TV_AUTO tv_view *before = view_of_item(c->from, i);
    if (!before)
        return tv_last_status();
    TV_AUTO tv_view *after =
        takes_steps ? apply_steps(before, c->given, &c->rules) : tv_retain(before);
    if (!after)
        return c->from->is_one ? tv_last_status()
                               : tv_fail(tv_last_status(), "%s: %s", i->name, tv_last_error());
    if (after == before && !c->from->is_one)
        return add_as_stored(c, i, all);
    c->scales_change |= tv_is_quantized(before) || tv_is_quantized(after);
    if (!tv_is_quantized(after) && tv_dtype_kind(tv_type(after)) == TV_KIND_FLOAT)
        c->new_float = tv_type(after);
    return add_entry(c, i->member, i->name, before, tv_retain(after));
}

tv_status plan_conversion(conversion *c)
{
    const tv_member *members;
    size_t count;
    TV_TRY(check_patterns(c));
    TV_TRY(tv_file_list(c->from->file, &members, &count));
    if (!c->from->is_one &&
        !(c->plain = tv_file_open(c->from->path, &(tv_open_options){.ignore_scales = true})))
        return tv_last_status();
    c->entries = calloc(count + 1, sizeof *c->entries);
    c->encodings = calloc(count + 1, sizeof *c->encodings);
    companions all = {calloc(count + 1, sizeof(tv_member *)), 0};
    if (!c->entries || !c->encodings || !all.list) {
        free(all.list);
        return tv_fail(TV_ERR_MEMORY, "out of memory");
    }
    for (const tv_member *m = members; m < members + count; m++)
        if (m->scales_of)
            all.list[all.count++] = m;
    qsort(all.list, all.count, sizeof(tv_member *), compare_owners);
    tv_status status = TV_OK;
    for (size_t i = 0; status == TV_OK && i < c->from->count; i++)
        status = add_item(c, &c->from->items[i], &all);
    free(all.list);
    TV_TRY(status);
    const int ranks[] = {c->asked.chunks.rank, c->asked.shards.rank, c->asked.order.rank};
    for (int i = 0; i < 3 && !c->from->is_one && writes(c, "zarr"); i++)
        if (ranks[i] > 0 && !(c->ranks >> ranks[i] & 1))
            return tv_fail(TV_ERR_SHAPE, "no tensor has %d axes, as the chunks or shards have",
                           ranks[i]);
    return TV_OK;
}

void end_conversion(conversion *c)
{
    for (size_t i = 0; i < c->count; i++)
        tv_release(c->entries[i].view);
    free(c->entries);
    free(c->encodings);
    tv_file_close(c->plain);
}

// A model's other files ---------------------------------------------------------------------------

static void note_stale_settings(const conversion *c, const char *path, json_object *settings)
{
    json_object_iter s;
    json_object_object_foreachC(settings, s)
    {
        const char *value =
            json_object_is_type(s.val, json_type_string) ? json_object_get_string(s.val) : NULL;
        bool is_type = value && (strcmp(s.key, "torch_dtype") == 0 || strcmp(s.key, "dtype") == 0);
        if (is_type && c->new_float && strcmp(value, tv_dtype_name(c->new_float)) != 0)
            print_note("%s: \"%s\": \"%s\" is stale, since tensors are now %s", path, s.key, value,
                       tv_dtype_name(c->new_float));
        else if (strcmp(s.key, "quantization_config") == 0 && c->scales_change)
            print_note("%s: \"%s\" is stale, since it describes the old codes and scales", path,
                       s.key);
        else if (json_object_is_type(s.val, json_type_object))
            note_stale_settings(c, path, s.val);
    }
}

void note_stale_files(const conversion *c, const char *folder)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s%sconfig.json", folder,
             folder[strlen(folder) - 1] == '/' ? "" : "/");
    json_object *settings = json_object_from_file(path);
    if (json_object_is_type(settings, json_type_object)) {
        note_stale_settings(c, path, settings);
        if (c->scales_change && !json_object_object_get(settings, "quantization_config"))
            print_note("%s: has no \"quantization_config\" to tell a loader about scales", path);
    }
    json_object_put(settings);

    DIR *listing = c->new_float || c->scales_change ? opendir(folder) : NULL;
    for (const struct dirent *e; listing && (e = readdir(listing));)
        if (fnmatch("@(*model*.bin|*.pt|*.pth|*.h5|*.msgpack|*.ot|*.onnx|onnx|*.tflite|*.gguf)",
                    e->d_name, FNM_EXTMATCH) == 0)
            print_note("%s was copied as it is, and still has the old weights", e->d_name);
    if (listing)
        closedir(listing);
}
