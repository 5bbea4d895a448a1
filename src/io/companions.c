// No standard ties scales to a weight, but names do. Both NAME_scale and NAME_scale_inv multiply
// the codes. The size of a block is not recorded, and follows from the shapes.
#include "io/companions.h"

enum {
    SCALE,
    SCALE_INV,
    ZERO_POINT,
    BLOCK, ///< tenview's own, for the rare block that the shapes do not give
    FIRST_REFUSED
};

static const char *const SUFFIXES[] = {"_scale",   "_scale_inv",    "_zero_point", "_scale_block",
                                       "_scale_2", "_global_scale", "_g_idx"};

#define TAKE_APART "save the real values, from astype, or the codes, from stored()"

/// Outside safetensors, "x" and "x_scale" may have nothing to do with each other.
static bool may_have_scales(const tvi_format *format, const char *name)
{
    return strcmp(format->name, "safetensors") == 0 ||
           (format->named && tvi_ends_with(name, "weight"));
}

static bool holds_codes(const tv_view *view)
{
    tv_kind kind = tv_dtype_kind(tv_dtype_of(view));
    int bits = tv_dtype_bits(tv_dtype_of(view));
    return kind == TV_KIND_FLOAT ? bits <= 8
                                 : (kind == TV_KIND_INT || kind == TV_KIND_UINT) &&
                                       (bits <= 16 || tv_dtype_of(view) == TV_I32);
}

tv_status tvi_mark_companions(tv_file *file)
{
    for (tv_member *m = file->members; m < file->members + file->count; m++) {
        for (size_t i = 0; i < TVI_COUNT(SUFFIXES) && !m->is_group; i++) {
            if (!tvi_ends_with(m->name, SUFFIXES[i]))
                continue;
            TVI_OWN char *name =
                tvi_print("%.*s", (int)(strlen(m->name) - strlen(SUFFIXES[i])), m->name);
            TVI_NEED(name);
            const tv_member *weight = tvi_find_member(file, name);
            if (!weight || weight->is_group || !may_have_scales(file->format, name))
                continue;
            TV_AUTO tv_view *view = tvi_plain_view(file, name);
            TV_TRY(view ? TV_OK : tvi_only_mishap(tv_last_status()));
            m->scales_of = holds_codes(view) ? weight->name : m->scales_of;
        }
    }
    return TV_OK;
}

static int64_t blocks_in(int64_t size, int64_t block)
{
    return size / block + (size % block > 0);
}

/// `count` blocks cover an axis if they divide it, or are of a power of two with a short one last.
/// Gives 0 for whichever of those is impossible.
static void find_candidates(int64_t size, int64_t count, int64_t *exact, int64_t *power)
{
    *exact = count == 1 ? -1 : count > 0 && size % count == 0 ? size / count : 0;
    for (*power = 1; count > 1 && blocks_in(size, *power) > count;)
        *power *= 2;
    if (count <= 1 || blocks_in(size, *power) != count || *power == *exact)
        *power = 0;
}

/// False if the shapes allow no block, or more than one.
static bool infer_block(const tv_extents *shape, const tv_extents *counts, tv_extents *block)
{
    int64_t powers[TV_MAX_RANK];
    block->rank = shape->rank;
    for (int i = 0; i < shape->rank; i++)
        find_candidates(shape->v[i], counts->v[i], &block->v[i], &powers[i]);
    tv_extents exact = *block;
    for (int i = 0; i < shape->rank; i++) {
        // Two rows of blocks for 192 rows are of 96 or of 128; blocks that can be square are.
        bool settled = !exact.v[i] || !powers[i];
        block->v[i] = exact.v[i] ? exact.v[i] : powers[i];
        for (int k = 0; k < shape->rank && !settled; k++)
            if ((settled = !powers[k] && (exact.v[k] == powers[i] || exact.v[k] == exact.v[i])))
                block->v[i] = exact.v[k];
        if (!settled || block->v[i] == 0)
            return false;
    }
    return true;
}

static tv_status find_block(const tv_view *view, tv_view *stated, tv_quantization *q)
{
    tv_extents shape = tv_shape(view), counts = tv_shape(q->scales);
    if (stated) {
        TV_AUTO tv_view *to =
            tv_wrap(q->block.v, sizeof q->block.v, TV_I64, TV_EXTENTS(shape.rank), NULL);
        q->block.rank = shape.rank;
        return tv_copy(to, stated, NULL);
    }
    if (tv_count(q->scales) == 1)
        return TV_OK;
    if (counts.rank == 1 && shape.rank > 1) {
        q->axis = counts.v[0] == shape.v[0] ? 0 : -1;
        return TV_OK;
    }
    if (counts.rank == shape.rank && infer_block(&shape, &counts, &q->block))
        return TV_OK;
    return TVI_REFUSE(TV_ERR_UNSUPPORTED, "scales of shape %s do not tell in which blocks %s lies",
                      tvi_shape_of(&counts).chars, tvi_shape_of(&shape).chars);
}

static tv_status find_companions(tv_file *file, const char *name, tv_view **found)
{
    for (size_t i = 0; i < TVI_COUNT(SUFFIXES); i++) {
        TVI_OWN char *other = tvi_print("%s%s", name, SUFFIXES[i]);
        TVI_NEED(other);
        const tv_member *member = tvi_find_member(file, other);
        if (member && i >= FIRST_REFUSED)
            return TVI_REFUSE(TV_ERR_UNSUPPORTED, "tenview does not know the scheme of '%s'",
                              other);
        if (member && !member->is_group)
            TVI_NEED(found[i] = tvi_plain_view(file, other));
    }
    return TV_OK;
}

static tv_status quantize(tv_view *view, tv_view *const *found, tv_view **result)
{
    tv_quantization q = {.scales = found[SCALE] ? found[SCALE] : found[SCALE_INV],
                         .zero_points = found[ZERO_POINT]};
    if (found[SCALE] && found[SCALE_INV])
        return TVI_REFUSE(TV_ERR_FORMAT, "it has both a _scale and a _scale_inv");
    if (q.scales && tv_dtype_kind(tv_dtype_of(q.scales)) != TV_KIND_FLOAT)
        return TVI_REFUSE(TV_ERR_UNSUPPORTED, "its scales are %s, as in a packed scheme",
                          tv_dtype_name(tv_dtype_of(q.scales)));
    if (q.scales)
        TV_TRY(find_block(view, found[BLOCK], &q));
    TVI_NEED(*result = q.scales ? tv_quantized(view, &q) : tv_retain(view));
    return TV_OK;
}

tv_view *tvi_apply_companions(tv_file *file, const char *name, tv_view *view)
{
    if (!may_have_scales(file->format, name) || !holds_codes(view))
        return tv_retain(view);
    const tv_member *members;
    size_t count;
    if (tv_file_list(file, &members, &count) != TV_OK)
        return NULL;
    tv_view *found[FIRST_REFUSED] = {NULL}, *result = NULL;
    tv_status status = find_companions(file, name, found);
    if (status == TV_OK)
        status = quantize(view, found, &result);
    for (int i = 0; i < FIRST_REFUSED; i++)
        tv_release(found[i]);
    if (status != TV_OK)
        tv_fail(status, "%s:%s: cannot apply its scales: %s", file->path, name, tv_last_error());
    return result;
}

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
static tv_status add_companion(tvi_entries *list, const char *name, int kind, tv_view *values,
                               float number, const tv_extents *shape, tv_dtype dtype)
{
    static const tv_encoding PLAIN;
    TV_AUTO tv_view *source = values ? tv_reshape(values, shape)
                                     : tv_wrap(&number, sizeof number, TV_F32, TV_EXTENTS(), NULL);
    TV_AUTO tv_view *tensor = tv_empty(dtype, shape, NULL);
    TV_TRY(tv_copy(tensor, source, NULL));
    return tvi_add_entry(list, &(tv_entry){.view = tensor, .encoding = &PLAIN},
                         tvi_print("%s%s", name, SUFFIXES[kind]));
}

static bool shapes_give_block(const tv_extents *shape, const tv_extents *counts,
                              const tv_extents *block)
{
    tv_extents inferred;
    bool same = infer_block(shape, counts, &inferred);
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
    TV_TRY(add_companion(list, name, SCALE, q->scales, q->scale, &counts, TV_F32));
    if (q->zero_points || q->zero_point != 0)
        TV_TRY(add_companion(
            list, name, ZERO_POINT, q->zero_points, q->zero_point, &counts,
            tv_dtype_kind(tv_dtype_of(view)) == TV_KIND_FLOAT ? TV_F32 : tv_dtype_of(view)));
    if (q->block.rank == 0 || shapes_give_block(&shape, &counts, &q->block))
        return TV_OK;
    TV_AUTO tv_view *block =
        tv_wrap(q->block.v, sizeof q->block.v, TV_I64, TV_EXTENTS(shape.rank), NULL);
    TVI_NEED(block);
    return add_companion(list, name, BLOCK, block, 0, TV_EXTENTS(shape.rank), TV_I64);
}

static tv_status check_place_for_scales(const tvi_format *format, const char *name)
{
    if (may_have_scales(format, name))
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

void tvi_entries_free(tvi_entries *list)
{
    for (size_t i = 0; i < list->count; i++) {
        free((char *)list->entries[i].name);
        tv_release(list->entries[i].view);
    }
    free(list->entries);
}
