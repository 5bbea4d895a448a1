// What every view of a file has: a hold on the file, a label, and info to tell.
#include "io/rewrite.h"

#include <sys/stat.h>

static const char KIND;

tvi_tensor *tvi_tensor_of(const tv_view *view)
{
    return tv_storage_of(view, &KIND, NULL);
}

void *tvi_tensor_new(size_t size, tv_file *file, const char *name)
{
    tvi_tensor *tensor = tvi_zeros(size);
    if (!tensor)
        return NULL;
    tensor->file = file;
    file->references++;
    if ((tensor->name = tvi_print("%s", name)) &&
        (tensor->label = tvi_print("%s%s%s", file->path, *name ? ":" : "", name)))
        return tensor;
    tvi_tensor_free(tensor);
    return NULL;
}

void tvi_tensor_free(void *tensor)
{
    tvi_tensor *self = tensor;
    tv_file_close(self->file);
    free(self->name);
    free(self->attributes);
    free(self->label);
    free(self);
}

tv_view *tvi_tensor_view(tvi_tensor *tensor, tv_storage_ops ops, tv_dtype dtype,
                         const tv_extents *shape, tv_storage_options options)
{
    if (!tensor->file->options.writable) {
        ops.write = NULL;
        ops.resize = NULL;
    }
    options.name = tensor->label;
    options.kind = &KIND;
    tv_view *view = tv_from_storage(&ops, tensor, dtype, shape, &options);
    if (!view) {
        tvi_blame(tensor->label, tv_last_status());
        ops.release(tensor);
    }
    return view;
}

static tv_extents on_view_axes(const tv_extents *sizes, const tv_index_map *map)
{
    tv_extents result = {.rank = sizes->rank ? map->axes.rank : 0};
    for (int i = 0; i < result.rank; i++)
        result.v[i] = map->axes.v[i] < 0 ? 1 : sizes->v[map->axes.v[i]];
    return result;
}

bool tv_file_info_of(const tv_view *view, tv_file_info *info)
{
    tv_index_map map;
    const tvi_tensor *tensor = tv_storage_of(view, &KIND, &map);
    if (!tensor || !info)
        return tensor != NULL;
    const tv_file *file = tensor->file;
    *info =
        (tv_file_info){file->absolute_path, tensor->name,     file->format_name, tensor->attributes,
                       file->options.raw,   tensor->encoding, .map = map};
    info->encoding.codec = *tensor->codec ? tensor->codec : "none";
    info->encoding.chunks = on_view_axes(&tensor->encoding.chunks, &map);
    info->encoding.shards = on_view_axes(&tensor->encoding.shards, &map);
    info->encoding.order.rank = 0;
    for (int i = 0; i < tensor->encoding.order.rank; i++)
        for (int k = 0; k < map.axes.rank; k++)
            if (map.axes.v[k] == tensor->encoding.order.v[i])
                info->encoding.order.v[info->encoding.order.rank++] = k;
    if (info->encoding.order.rank != map.axes.rank)
        info->encoding.order.rank = 0;
    return true;
}

tv_status tv_file_version(const tv_view *view, uint64_t *version)
{
    const tvi_tensor *tensor = tvi_tensor_of(view);
    if (!tensor || !version)
        return TVI_REFUSE(TV_ERR_ARGUMENT, "the view is not of a file, or version is NULL");
    const tv_file *file = tensor->file;
    *version = 0;
    if (file->file.descriptor < 0)
        return tvi_blame(tensor->label, tensor->check_identity(tensor));
    bool follows = false;
    if (file->options.writable)
        TV_TRY(tvi_check_place(file, false, &follows));
    if (follows)
        return TV_OK;
    struct stat info;
    TV_TRY(tvi_check_at_path(file));
    TV_TRY(tvi_file_facts(&file->file, &info));
    const int64_t marks[] = {(int64_t)info.st_dev, (int64_t)info.st_ino, info.st_size,
                             info.st_ctim.tv_sec, info.st_ctim.tv_nsec};
    for (size_t i = 0; !file->options.writable && i < TVI_LENGTH(marks); i++)
        *version = (*version + (uint64_t)marks[i]) * UINT64_C(0x9e3779b97f4a7c15);
    return TV_OK;
}
