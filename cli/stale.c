// What in a model's other files is no longer true after a conversion.
#include "conversion.h"

#include <errno.h>
#include <fnmatch.h>
#include <fts.h>
#include <json-c/json.h>
#include <limits.h>
#include <unistd.h>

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

static void note_doubt(const char *path, const char *cause)
{
    print_note("cannot tell what is stale in %s: %s", path, cause);
}

static void note_stale_config(const conversion *c, const char *folder)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s%sconfig.json", folder,
             folder[strlen(folder) - 1] == '/' ? "" : "/");
    if (access(path, F_OK) != 0 && errno == ENOENT)
        return;
    json_object *settings = json_object_from_file(path);
    if (json_object_is_type(settings, json_type_object)) {
        note_stale_settings(c, path, settings);
        if (c->writes_scales && !json_object_object_get(settings, "quantization_config"))
            print_note("%s: has no \"quantization_config\" to tell a loader about scales", path);
    } else {
        note_doubt(path, "it cannot be read as a JSON object");
    }
    json_object_put(settings);
}

static bool is_shard(const tv_member *members, size_t count, const char *name)
{
    for (const tv_member *m = members; m < members + count; m++)
        if (m->shard && strcmp(strrchr(m->shard, '/') + 1, name) == 0)
            return true;
    return false;
}

static void note_weights_beside(const tv_member *members, size_t count, const char *folder)
{
    static const char WEIGHTS[] = "@(*.safetensors|*model*.bin|*.pt|*.pth|*.ckpt|*.h5|*.msgpack|"
                                  "*.ot|*.onnx|*.tflite|*.gguf)";
    FTS *tree = fts_open((char *[]){(char *)folder, NULL}, FTS_PHYSICAL | FTS_NOCHDIR, NULL);
    if (!tree) {
        note_doubt(folder, strerror(errno));
        return;
    }
    for (FTSENT *e; (e = fts_read(tree));) {
        if (e->fts_info == FTS_D && e->fts_level > 0 && e->fts_name[0] == '.')
            fts_set(tree, e, FTS_SKIP);
        if (e->fts_info == FTS_F && fnmatch(WEIGHTS, e->fts_name, FNM_EXTMATCH) == 0 &&
            !(e->fts_level == 1 && is_shard(members, count, e->fts_name)))
            print_note("%s is not converted, and still has the old weights", e->fts_path);
    }
    fts_close(tree);
}

static void note_old_weights(const char *folder)
{
    const tv_member *members;
    size_t count;
    tv_file *model = tv_file_open(folder, NULL);
    if (model && tv_file_list(model, &members, &count) == TV_OK)
        note_weights_beside(members, count, folder);
    else
        note_doubt(folder, tv_last_error());
    tv_file_close(model);
}

void note_stale_files(const conversion *c, const char *folder)
{
    note_stale_config(c, folder);
    if (c->changes)
        note_old_weights(folder);
}
