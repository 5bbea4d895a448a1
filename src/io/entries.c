// The list of what is saved. Its names must tie scales to their weights, and to nothing else.
#include "io/entries.h"

#include "io/companions.h"

#define TAKE_APART "save the real values, from astype, or the codes, from stored()"

const char TVI_STANDS_ALONE[] = "";

tv_status tvi_add_entry(tvi_entries *list, const tv_entry *entry, char *name)
{
    if (!name || tvi_make_room(&list->entries, list->count, sizeof *entry) != TV_OK) {
        free(name);
        return TV_ERR_MEMORY;
    }
    tv_entry *added = &list->entries[list->count++];
    *added = *entry;
    added->name = name;
    tv_retain(added->view);
    return TV_OK;
}

/// Adds `values`, or else one number, in a shape and type.
static tv_status add_companion(tvi_entries *list, const char *name, tvi_companion kind,
                               tv_view *values, float number, const tv_extents *shape,
                               tv_dtype dtype)
{
    static const tv_encoding PLAIN;
    TV_AUTO tv_view *source = values ? tv_reshape(values, shape)
                                     : tv_wrap(&number, sizeof number, TV_F32, TV_EXTENTS(), NULL);
    TV_AUTO tv_view *tensor = tv_empty(dtype, shape, NULL);
    TV_TRY(tv_copy(tensor, source, NULL));
    return tvi_add_entry(list, &(tv_entry){.view = tensor, .encoding = &PLAIN, .scales_of = name},
                         tvi_companion_name(name, kind));
}

static bool shapes_give_block(const tv_extents *shape, const tv_extents *counts,
                              const tv_extents *block)
{
    tv_extents inferred;
    bool same = tvi_infer_block(shape, counts, &inferred);
    for (int i = 0; same && i < shape->rank; i++)
        same = counts->v[i] == 1 || inferred.v[i] == block->v[i];
    return same;
}

static tv_status add_parameters(tvi_entries *list, const char *name, const tv_view *view,
                                tv_quantization *q)
{
    tv_extents shape = tv_shape(view), counts = tv_shape(q->scales);
    for (int i = 0; i < q->skip.rank; i++)
        if (q->skip.v[i] != 0)
            return TVI_REFUSE(TV_ERR_UNSUPPORTED,
                              "'%s' starts inside a block of its scales, which no file can say; "
                              "convert it to a float type, or quantize it anew",
                              name);
    if (q->scales && q->block.rank == 0)
        for (counts.rank = 0; counts.rank < shape.rank; counts.rank++)
            counts.v[counts.rank] = counts.rank == q->axis ? shape.v[q->axis] : 1;
    TV_TRY(add_companion(list, name, TVI_SCALE, q->scales, q->scale, &counts, TV_F32));
    if (q->zero_points || q->zero_point != 0)
        TV_TRY(add_companion(
            list, name, TVI_ZERO_POINT, q->zero_points, q->zero_point, &counts,
            tv_dtype_kind(tv_dtype_of(view)) == TV_KIND_FLOAT ? TV_F32 : tv_dtype_of(view)));
    if (q->block.rank == 0 || shapes_give_block(&shape, &counts, &q->block))
        return TV_OK;
    TV_AUTO tv_view *block =
        tv_wrap(q->block.v, sizeof q->block.v, TV_I64, TV_EXTENTS(shape.rank), NULL);
    TVI_NEED(block);
    return add_companion(list, name, TVI_BLOCK, block, 0, TV_EXTENTS(shape.rank), TV_I64);
}

static tv_status check_place_for_scales(const tvi_format *format, const char *name)
{
    if (tvi_may_have_scales(format, name))
        return TV_OK;
    if (*name && format->named)
        return TVI_REFUSE(TV_ERR_UNSUPPORTED,
                          "the format cannot hold scales for '%s', whose name does not end in "
                          "'weight', as .safetensors can; " TAKE_APART,
                          name);
    return TVI_REFUSE(TV_ERR_UNSUPPORTED,
                      "the format cannot hold scales, as .safetensors can; " TAKE_APART);
}

tv_status tvi_add_with_companions(tvi_entries *list, const tvi_format *format,
                                  const tv_entry *entry, char *name)
{
    if (!tv_is_quantized(entry->view)) {
        TV_TRY(tvi_add_entry(list, entry, name));
        return entry->scales_of ? check_place_for_scales(format, entry->scales_of) : TV_OK;
    }
    TV_AUTO tv_view *codes = tv_stored(entry->view);
    tv_entry plain = *entry;
    plain.view = codes;
    TV_TRY(tvi_add_entry(list, &plain, name));
    TVI_NEED(codes);
    TV_TRY(check_place_for_scales(format, name));
    __attribute__((cleanup(tv_quantization_release))) tv_quantization q;
    TV_TRY(tv_quantization_of(entry->view, &q));
    return add_parameters(list, name, entry->view, &q);
}

// Names that only look like those of scales -------------------------------------------------------

/// A checkpoint's codes and scales stay tied when they are copied as plain tensors.
static bool was_tied(const tv_view *view)
{
    const tvi_tensor *tensor = tvi_tensor_of(view);
    return tensor && tensor->is_tied;
}

/// Sets `*weight` to the name, to free(), of a tensor that the convention would wrongly tie this
/// one to.
static tv_status find_false_tie(const tvi_neighbours *among, const char *name, const tv_view *view,
                                char **weight)
{
    TVI_OWN char *found = NULL;
    TV_AUTO tv_view *codes = NULL;
    if (view && !was_tied(view))
        TV_TRY(tvi_find_weight(among, name, &found));
    if (found)
        TV_TRY(among->find(among->context, found, &codes));
    if (found && !was_tied(codes)) {
        *weight = found;
        found = NULL;
    }
    return TV_OK;
}

static tv_status refuse_tie(const char *name, const char *weight)
{
    return TVI_REFUSE(TV_ERR_UNSUPPORTED,
                      "'%s' would be read as scales of '%s'; rename one, save them as one "
                      "quantized view, or use .safetensors, which can keep them apart",
                      name, weight);
}

static int compare_names(const void *a, const void *b)
{
    return strcmp(((const tv_entry *)a)->name, ((const tv_entry *)b)->name);
}

static tv_status find_in_sorted(void *context, const char *name, tv_view **view)
{
    const tvi_entries *sorted = context;
    const tv_entry *entry = bsearch(&(tv_entry){.name = name}, sorted->entries, sorted->count,
                                    sizeof *entry, compare_names);
    *view = entry ? tv_retain(entry->view) : NULL;
    return TV_OK;
}

tv_status tvi_keep_apart(tvi_entries *list, const tvi_format *format)
{
    if (list->count < 2)
        return TV_OK;
    TVI_OWN tv_entry *sorted = tvi_bytes(list->count * sizeof *sorted);
    TVI_NEED(sorted);
    memcpy(sorted, list->entries, list->count * sizeof *sorted);
    qsort(sorted, list->count, sizeof *sorted, compare_names);
    tvi_neighbours among = {format, find_in_sorted, &(tvi_entries){sorted, list->count}};
    for (tv_entry *e = list->entries; e < list->entries + list->count; e++) {
        TVI_OWN char *weight = NULL;
        if (!e->scales_of)
            TV_TRY(find_false_tie(&among, e->name, e->view, &weight));
        if (weight && !format->stands_alone)
            return refuse_tie(e->name, weight);
        if (weight)
            e->scales_of = TVI_STANDS_ALONE;
    }
    return TV_OK;
}

typedef struct addition {
    tv_file *file;
    const char *name;
    tv_view *view;
} addition;

static tv_status find_after_adding(void *context, const char *name, tv_view **view)
{
    const addition *added = context;
    if (strcmp(name, added->name) != 0)
        return tvi_find_in_file(added->file, name, view);
    *view = tv_retain(added->view);
    return TV_OK;
}

static tv_status check_no_false_tie(const tvi_neighbours *among, const char *name)
{
    TV_AUTO tv_view *view = NULL;
    TVI_OWN char *weight = NULL;
    TV_TRY(among->find(among->context, name, &view));
    TV_TRY(find_false_tie(among, name, view, &weight));
    return weight ? refuse_tie(name, weight) : TV_OK;
}

tv_status tvi_check_apart(tv_file *file, const char *name, tv_view *view)
{
    tvi_neighbours among = {file->format, find_after_adding, &(addition){file, name, view}};
    // What takes the place of scales is scales.
    TV_AUTO tv_view *replaced = NULL;
    TV_TRY(tvi_find_in_file(file, name, &replaced));
    if (!replaced)
        TV_TRY(check_no_false_tie(&among, name));
    for (tvi_companion kind = 0; kind < TVI_COMPANIONS; kind++) {
        TVI_OWN char *other = tvi_companion_name(name, kind);
        TVI_NEED(other);
        TV_TRY(check_no_false_tie(&among, other));
    }
    return TV_OK;
}

void tvi_entries_free(tvi_entries *list)
{
    for (size_t i = 0; i < list->count; i++) {
        free((char *)list->entries[i].name);
        tv_release(list->entries[i].view);
    }
    free(list->entries);
}
