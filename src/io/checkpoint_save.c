// Saving a checkpoint: shards and their index, or a model directory, whose other files go along.
#include "io/checkpoint.h"
#include "io/folder.h"
#include "io/json.h"

#include <unistd.h>

static constexpr size_t DEFAULT_SHARD_SIZE = 5000000000; // as in huggingface_hub

// Shards ------------------------------------------------------------------------------------------

static size_t bytes_of(const tv_entry *entry)
{
    return tv_packed_size(tv_dtype_of(entry->view), tv_count(entry->view));
}

/// How many entries, from `first` on, go into one file. Scales stay with the weight before them.
static size_t shard_length(const tvi_saving *saving, size_t first)
{
    size_t limit = saving->options->shard_size ? saving->options->shard_size : DEFAULT_SHARD_SIZE;
    const tv_entry *start = saving->entries + first, *end = saving->entries + saving->count;
    const tv_entry *next = start, *weight = start;
    for (size_t size = 0; next < end; size += bytes_of(next++)) {
        size_t length = strlen(weight->name);
        if (next == start ||
            (strncmp(next->name, weight->name, length) == 0 && next->name[length] == '_'))
            continue;
        if (size + bytes_of(next) > limit)
            break;
        weight = next;
    }
    return (size_t)(next - start);
}

static size_t count_shards(const tvi_saving *saving)
{
    size_t count = 0;
    for (size_t first = 0; first < saving->count; count++)
        first += shard_length(saving, first);
    return count;
}

typedef struct shard_set {
    struct {
        char *path;
        tvi_new_file draft;
    } *files;
    size_t count, published;
} shard_set;

/// The old index must stay true until the new one replaces it, so no name is used again.
static char *free_shard_path(const char *index_path, size_t number, size_t total)
{
    size_t stem = strlen(index_path) -
                  strlen(tvi_ends_with(index_path, TVI_INDEX) ? TVI_INDEX : ".index.json");
    for (int attempt = 0;; attempt++) {
        TVI_OWN char *path = tvi_print("%.*s%s%.0d-%05zu-of-%05zu" TVI_WEIGHTS, (int)stem,
                                       index_path, attempt ? "." : "", attempt, number, total);
        bool taken;
        if (!path || tvi_exists(path, &taken) != TV_OK)
            return NULL;
        if (!taken)
            return tvi_print("%s", path);
    }
}

static tv_status write_shards(const tvi_saving *saving, shard_set *set, json_object *index)
{
    json_object *metadata = tvi_json_put_object(index, "metadata");
    json_object *map = tvi_json_put_object(index, "weight_map");
    TVI_NEED(map);
    size_t total = count_shards(saving), size = 0;
    TVI_NEED(set->files = tvi_zeros(total * sizeof *set->files));
    tvi_saving part = *saving;
    for (size_t first = 0; first < saving->count; first += part.count) {
        TVI_NEED(part.path = set->files[set->count].path =
                     free_shard_path(saving->path, set->count + 1, total));
        part.entries = saving->entries + first;
        part.count = shard_length(saving, first);
        tvi_new_file *draft = &set->files[set->count++].draft;
        TV_TRY(tvi_new_file_begin(draft, part.path, false));
        TV_TRY(TVI_SAFETENSORS.write(&part, &draft->file));
        for (size_t i = 0; i < part.count; size += bytes_of(&part.entries[i++]))
            TV_TRY(tvi_json_put_string(map, part.entries[i].name, tvi_base_name(part.path)));
    }
    return tvi_json_put_integer(metadata, "total_size", (int64_t)size);
}

static tv_status write_with_index(const tvi_saving *saving, tvi_new_file *draft, shard_set *set)
{
    TV_TRY(tvi_new_file_begin(draft, saving->path, saving->replace));
    TVI_JSON *index = json_object_new_object();
    TV_TRY(write_shards(saving, set, index));
    size_t size;
    TVI_OWN char *text = tvi_json_text(index, true, &size);
    TVI_NEED(text);
    TV_TRY(tvi_file_write(&draft->file, text, size, 0));
    for (; set->published < set->count; set->published++)
        TV_TRY(tvi_new_file_publish(&set->files[set->published].draft, saving->options->sync));
    return tvi_new_file_publish(draft, saving->options->sync);
}

static tv_status save_with_index(const tvi_saving *saving)
{
    bool exists;
    TV_TRY(tvi_exists(saving->path, &exists));
    // The shards of an index that cannot be read stay where they are.
    tv_file *old = exists ? tvi_file_open_as(saving->path, NULL, &TVI_CHECKPOINT) : NULL;
    tvi_new_file draft;
    shard_set set = {};
    tv_status status = write_with_index(saving, &draft, &set);
    bool abandoned = status != TV_OK && (draft.temporary || set.count == 0);
    tvi_new_file_end(&draft);
    for (size_t i = 0; i < set.count; free(set.files[i++].path)) {
        tvi_new_file_end(&set.files[i].draft);
        if (abandoned && i < set.published)
            unlink(set.files[i].path);
    }
    free(set.files);
    const tvi_checkpoint *replaced = old && status == TV_OK ? old->state : NULL;
    for (size_t i = 0; replaced && i < replaced->count; i++)
        unlink(replaced->shards[i]->path);
    tv_file_close(old);
    return status;
}

// Model directories -------------------------------------------------------------------------------

/// True if `name`, in the checkpoint's directory, is one of its files.
static bool is_part(const tv_file *file, const char *name)
{
    const tvi_checkpoint *c = file->state;
    bool found = strcmp(name, tvi_base_name(c->entry_point)) == 0;
    for (size_t i = 0; !found && i < c->count; i++)
        found = strcmp(name, tvi_base_name(c->shards[i]->path)) == 0;
    return found;
}

typedef struct carrier {
    const tv_file *model;
    const tvi_new_folder *draft;
    const tvi_saving *saving;
    bool keeps; ///< the model is the one that is being replaced
} carrier;

static tv_status carry_file(void *argument, const char *name)
{
    const carrier *c = argument;
    TVI_OWN char *from = tvi_path(c->model->path, name);
    TVI_OWN char *to = tvi_path(c->draft->temporary, name);
    TVI_NEED(from && to);
    if (is_part(c->model, name))
        return TV_OK;
    if (c->keeps)
        return tvi_link_tree(from, to);
    // Hidden directories are a tool's own, such as .git. The new model may lie inside the old.
    TVI_OWN char *real = NULL;
    TVI_OWN char *draft = NULL;
    bool is_folder, taken;
    TV_TRY(tvi_resolve(from, &real));
    TV_TRY(tvi_resolve(c->draft->temporary, &draft));
    TV_TRY(tvi_is_directory(from, &is_folder));
    TV_TRY(tvi_exists(to, &taken));
    bool holds_draft = real && draft &&
                       ((strncmp(draft, real, strlen(real)) == 0 && draft[strlen(real)] == '/') ||
                        strcmp(real, c->draft->target) == 0);
    if ((name[0] == '.' && is_folder) || holds_draft || taken)
        return TV_OK;
    return tvi_copy_tree(from, to, c->saving->options->copy);
}

static tv_status carry_files(const char *folder, const tvi_new_folder *draft,
                             const tvi_saving *saving, bool keeps)
{
    tv_file *model = tvi_file_open_as(folder, NULL, &TVI_CHECKPOINT);
    TVI_NEED(model);
    tv_status status = tvi_list_folder(folder, carry_file, &(carrier){model, draft, saving, keeps});
    tv_file_close(model);
    return status;
}

/// A directory that just happens to hold some safetensors file is no model. These are the names
/// that loaders look for.
static tv_status is_model(const char *path, bool *known)
{
    static const char *const NAMES[] = {
        "model" TVI_WEIGHTS, "adapter_model" TVI_WEIGHTS, "pytorch_model" TVI_WEIGHTS,
        "diffusion_pytorch_model" TVI_WEIGHTS, "open_clip_model" TVI_WEIGHTS};
    TVI_OWN char *entry_point = NULL;
    TV_TRY(tvi_find_main_file(path, &entry_point));
    *known = entry_point && tvi_ends_with(entry_point, TVI_INDEX);
    for (size_t i = 0; entry_point && i < TVI_LENGTH(NAMES); i++)
        *known |= strcmp(tvi_base_name(entry_point), NAMES[i]) == 0;
    return TV_OK;
}

/// Loaders look for the name that the model had, such as "adapter_model".
static char *path_in_draft(const tvi_saving *saving, const tvi_new_folder *draft,
                           const char *ending)
{
    const char *from = saving->options->carry_from ? saving->options->carry_from
                       : draft->exchanges          ? draft->target
                                                   : NULL;
    TVI_OWN char *old = from ? tvi_find_entry_point(from) : tvi_print("model" TVI_WEIGHTS);
    if (!old)
        return NULL;
    const char *name = tvi_base_name(old);
    size_t stem = strlen(name) - strlen(tvi_ends_with(name, TVI_INDEX) ? TVI_INDEX : TVI_WEIGHTS);
    return tvi_print("%s/%.*s%s", draft->temporary, (int)stem, name, ending);
}

static tv_status fill_directory(const tvi_saving *saving, tvi_new_folder *draft)
{
    TV_TRY(
        tvi_new_folder_begin(draft, saving->path, SIZE_MAX, saving->replace, is_model, "a model"));
    bool sharded = count_shards(saving) > 1;
    TVI_OWN char *path = path_in_draft(saving, draft, sharded ? TVI_INDEX : TVI_WEIGHTS);
    TVI_NEED(path);
    tvi_saving inside = *saving;
    inside.path = path;
    TV_TRY(sharded ? save_with_index(&inside) : tvi_save_file(&TVI_SAFETENSORS, &inside));
    if (saving->options->carry_from)
        TV_TRY(carry_files(saving->options->carry_from, draft, saving, false));
    if (draft->exchanges)
        TV_TRY(carry_files(draft->target, draft, saving, true));
    return tvi_new_folder_publish(draft, saving->options->sync);
}

tv_status tvi_checkpoint_save(const tvi_saving *saving)
{
    if (tvi_ends_with(saving->path, ".index.json"))
        return saving->options->carry_from
                   ? TVI_REFUSE(TV_ERR_ARGUMENT, "other files can be carried only into a directory")
                   : save_with_index(saving);
    tvi_new_folder draft;
    tv_status status = fill_directory(saving, &draft);
    tvi_new_folder_end(&draft);
    return status;
}
