// Opening a checkpoint in several safetensors files, with an index that says which has each tensor;
// and the model directory that holds it.
#include "io/checkpoint.h"

#include "io/folder.h"
#include "io/json.h"

typedef struct search {
    const char *ending;
    char found[256];
    int count;
} search;

static tv_status note_candidate(void *argument, const char *name)
{
    search *s = argument;
    bool usual = strncmp(name, "model.", 6) == 0 && strcmp(name + 5, s->ending) == 0;
    if (name[0] == '.' || !tvi_ends_with(name, s->ending) || s->count < 0)
        return TV_OK;
    snprintf(s->found, sizeof s->found, "%s", name);
    s->count = usual ? -1 : s->count + 1;
    return TV_OK;
}

/// Looks for an index, and else for weights.
static tv_status search_folder(const char *folder, search *s)
{
    *s = (search){.ending = TVI_INDEX};
    TV_TRY(tvi_list_folder(folder, note_candidate, s));
    if (s->count != 0)
        return TV_OK;
    s->ending = TVI_WEIGHTS;
    return tvi_list_folder(folder, note_candidate, s);
}

char *tvi_find_entry_point(const char *folder)
{
    search s;
    if (search_folder(folder, &s) != TV_OK)
        return NULL;
    if (s.count > 1)
        return TVI_REFUSE_NULL(TV_ERR_ARGUMENT, "%s: has %d files that end in %s; name one", folder,
                               s.count, s.ending);
    if (s.count == 0)
        return TVI_REFUSE_NULL(
            TV_ERR_IO, "%s: is a directory, with no Zarr metadata or safetensors in it", folder);
    return tvi_path(folder, s.found);
}

tv_status tvi_find_main_file(const char *folder, char **path)
{
    search s;
    TV_TRY(search_folder(folder, &s));
    if (abs(s.count) == 1)
        TVI_NEED(*path = tvi_path(folder, s.found));
    return TV_OK;
}

static tv_status add_shard(tv_file *file, const char *path)
{
    tvi_checkpoint *c = file->state;
    TVI_NEED(path);
    TV_TRY(tvi_make_room(&c->shards, c->count, sizeof(tv_file *)));
    tv_file *shard = c->shards[c->count] = tvi_file_open_as(path, &file->options, &TVI_SAFETENSORS);
    TVI_NEED(shard);
    c->count++;
    // Views are to be found again through the whole checkpoint, which may keep their scales apart.
    free(shard->absolute_path);
    TVI_NEED(shard->absolute_path = tvi_print("%s", file->absolute_path));
    if (!file->attributes && shard->attributes)
        TVI_NEED(file->attributes = tvi_print("%s", shard->attributes));
    return TV_OK;
}

static tv_status add_tensor(tv_file *file, const char *name, size_t shard)
{
    tvi_checkpoint *c = file->state;
    TV_TRY(tvi_make_room(&c->shard_of, file->count, sizeof *c->shard_of));
    c->shard_of[file->count] = shard;
    TV_TRY(tvi_add_member(file, tvi_print("%s", name), NULL, false));
    file->members[file->count - 1].shard = c->shards[shard]->path;
    return TV_OK;
}

/// Adds all tensors of the last shard. If there is an index, it must say that they are there.
static tv_status add_tensors(tv_file *file, json_object *map)
{
    const tvi_checkpoint *c = file->state;
    const tv_file *shard = c->shards[c->count - 1];
    for (const tv_member *m = shard->members; m < shard->members + shard->count; m++) {
        const char *listed = tvi_json_string(map, m->name);
        if (map && (!listed || !tvi_ends_with(shard->path, listed)))
            return TVI_REFUSE(TV_ERR_FORMAT, "%s: does not say that %s holds '%s', as it does",
                              c->entry_point, shard->path, m->name);
        TV_TRY(add_tensor(file, m->name, c->count - 1));
    }
    return TV_OK;
}

static tv_status open_shards(tv_file *file, json_object *map)
{
    const tvi_checkpoint *c = file->state;
    TVI_JSON *numbers = json_object_new_object();
    TVI_JSON_EACH (entry, map) {
        const char *name = tvi_json_string(map, entry.key);
        if (!name || !tvi_stays_inside(name))
            return TVI_REFUSE(TV_ERR_FORMAT,
                              "%s: puts '%s' in %s, which is no file in its directory",
                              c->entry_point, entry.key, json_object_to_json_string(entry.val));
        if (!json_object_object_get(numbers, name)) {
            TVI_OWN char *path = tvi_beside(c->entry_point, name);
            TV_TRY(tvi_json_put_integer(numbers, name, (int64_t)c->count));
            TV_TRY(add_shard(file, path));
            TV_TRY(add_tensors(file, map));
        }
        if (!tvi_find_member(
                c->shards[json_object_get_int64(json_object_object_get(numbers, name))], entry.key))
            return TVI_REFUSE(TV_ERR_FORMAT, "%s: puts '%s' in %s, which does not hold it",
                              c->entry_point, entry.key, name);
    }
    return TV_OK;
}

static json_object *read_index(const char *path)
{
    tvi_file file;
    int64_t size = 0;
    TVI_OWN char *text = NULL;
    bool ready =
        tvi_file_open(&file, path, false, &size) == TV_OK &&
        (size > TVI_LARGEST_JSON || ((text = tvi_bytes((size_t)size)) &&
                                     tvi_file_read(&file, text, (size_t)size, 0) == TV_OK));
    tvi_file_close(&file);
    return ready ? tvi_json_parse(text, (size_t)size, path) : NULL;
}

static tv_status open_checkpoint(tv_file *file)
{
    tvi_checkpoint *c = file->state = tvi_zeros(sizeof *c);
    TVI_NEED(c);
    bool is_folder = file->file.descriptor < 0;
    TVI_NEED(c->entry_point =
                 is_folder ? tvi_find_entry_point(file->path) : tvi_print("%s", file->path));
    if (is_folder && tvi_ends_with(c->entry_point, TVI_WEIGHTS)) {
        TV_TRY(add_shard(file, c->entry_point));
        return add_tensors(file, NULL);
    }
    TVI_JSON *index = read_index(c->entry_point);
    TVI_NEED(index);
    json_object *map = tvi_json_get(index, "weight_map", json_type_object);
    if (!map)
        return TVI_REFUSE(TV_ERR_FORMAT,
                          "%s: is JSON, but no index of safetensors: it has no 'weight_map'",
                          c->entry_point);
    tv_status status = open_shards(file, map);
    return status == TV_ERR_NOT_FOUND ? tvi_blame(c->entry_point, status) : status;
}

static tv_view *view_member(tv_file *file, const char *name, size_t member)
{
    const tvi_checkpoint *c = file->state;
    return tvi_plain_view(c->shards[c->shard_of[member]], name);
}

static bool stands_alone(const tv_file *file, size_t member)
{
    const tvi_checkpoint *c = file->state;
    const tv_file *shard = c->shards[c->shard_of[member]];
    const tv_member *own = tvi_find_member(shard, file->members[member].name);
    return shard->format->stands_alone(shard, (size_t)(own - shard->members));
}

static void close_checkpoint(tv_file *file)
{
    tvi_checkpoint *c = file->state;
    if (!c)
        return;
    while (c->count > 0)
        tv_file_close(c->shards[--c->count]);
    free(c->shards);
    free(c->shard_of);
    free(c->entry_point);
    free(c);
}

const tvi_format TVI_CHECKPOINT = {"safetensors",
                                   .named = true,
                                   .updates = true,
                                   .has_attributes = true,
                                   .open = open_checkpoint,
                                   .view = view_member,
                                   .close = close_checkpoint,
                                   .stands_alone = stands_alone,
                                   .save = tvi_checkpoint_save,
                                   .main_file = tvi_find_main_file};
