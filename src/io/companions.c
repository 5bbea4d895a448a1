// No standard ties scales to a weight, but names do. Both NAME_scale and NAME_scale_inv multiply
// the codes. The size of a block is not recorded, and follows from the shapes.
#include "io/companions.h"

static const char *const SUFFIXES[TVI_COMPANIONS] = {
    "_scale", "_scale_inv", "_zero_point", "_scale_block", "_scale_2", "_global_scale", "_g_idx"};

// Names -------------------------------------------------------------------------------------------

char *tvi_companion_name(const char *weight, tvi_companion kind)
{
    return tvi_print("%s%s", weight, SUFFIXES[kind]);
}

/// Outside safetensors, "x" and "x_scale" may have nothing to do with each other.
bool tvi_may_have_scales(const tvi_format *format, const char *name)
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

/// Sets `*weight` to `name` without the suffix, if it has that and the rest may have scales.
static tv_status strip_suffix(const tvi_format *format, const char *name, tvi_companion kind,
                              char **weight)
{
    size_t length = strlen(name), tail = strlen(SUFFIXES[kind]);
    if (length < tail || strcmp(name + length - tail, SUFFIXES[kind]) != 0)
        return TV_OK;
    char *rest = tvi_print("%.*s", (int)(length - tail), name);
    TVI_NEED(rest);
    if (tvi_may_have_scales(format, rest))
        *weight = rest;
    else
        free(rest);
    return TV_OK;
}

static tv_status has_scale(const tvi_neighbours *among, const char *weight, bool *answer)
{
    *answer = false;
    for (tvi_companion kind = TVI_SCALE; !*answer && kind <= TVI_SCALE_INV; kind++) {
        TVI_OWN char *name = tvi_companion_name(weight, kind);
        TVI_NEED(name);
        TV_AUTO tv_view *scale = NULL;
        TV_TRY(among->find(among->context, name, &scale));
        *answer = scale != NULL;
    }
    return TV_OK;
}

tv_status tvi_find_weight(const tvi_neighbours *among, const char *name, char **weight)
{
    for (tvi_companion kind = 0; !*weight && kind < TVI_COMPANIONS; kind++) {
        TVI_OWN char *candidate = NULL;
        TV_AUTO tv_view *codes = NULL;
        TV_TRY(strip_suffix(among->format, name, kind, &candidate));
        if (candidate)
            TV_TRY(among->find(among->context, candidate, &codes));
        bool tied = codes && holds_codes(codes);
        // These two mean nothing alone.
        if (tied && (kind == TVI_ZERO_POINT || kind == TVI_BLOCK))
            TV_TRY(has_scale(among, candidate, &tied));
        if (tied) {
            *weight = candidate;
            candidate = NULL;
        }
    }
    return TV_OK;
}

tv_status tvi_find_in_file(void *file, const char *name, tv_view **view)
{
    return (*view = tvi_plain_view(file, name)) ? TV_OK : tvi_only_mishap(tv_last_status());
}

tv_status tvi_mark_companions(tv_file *file)
{
    const tvi_format *format = file->format;
    for (size_t i = 0; i < file->count; i++) {
        tv_member *m = &file->members[i];
        if (m->is_group || (format->stands_alone && format->stands_alone(file, i)))
            continue;
        TVI_OWN char *name = NULL;
        TV_TRY(tvi_find_weight(&(tvi_neighbours){format, tvi_find_in_file, file}, m->name, &name));
        const tv_member *weight = name ? tvi_find_member(file, name) : NULL;
        m->scales_of = weight ? weight->name : NULL;
    }
    return TV_OK;
}

// Blocks ------------------------------------------------------------------------------------------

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

bool tvi_infer_block(const tv_extents *shape, const tv_extents *counts, tv_extents *block)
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
    if (counts.rank == shape.rank && tvi_infer_block(&shape, &counts, &q->block))
        return TV_OK;
    return TVI_REFUSE(TV_ERR_UNSUPPORTED, "scales of shape %s do not tell in which blocks %s lies",
                      tvi_shape_of(&counts).chars, tvi_shape_of(&shape).chars);
}

// Views -------------------------------------------------------------------------------------------

/// Gives the names of a weight's companions, by kind; and whether the tensor has any, or is one.
static tv_status find_ties(tv_file *file, const char *name, const char **names, bool *tied)
{
    const tv_member *members;
    size_t count;
    TV_TRY(tv_file_list(file, &members, &count));
    const tv_member *own = tvi_find_member(file, name);
    *tied = own && own->scales_of;
    for (tvi_companion kind = 0; own && kind < TVI_COMPANIONS; kind++) {
        TVI_OWN char *other = tvi_companion_name(name, kind);
        TVI_NEED(other);
        const tv_member *member = tvi_find_member(file, other);
        names[kind] = member && member->scales_of == own->name ? member->name : NULL;
        *tied |= names[kind] != NULL;
    }
    return TV_OK;
}

static tv_status open_companions(tv_file *file, const char *const *names, tv_view **found)
{
    for (tvi_companion kind = 0; kind < TVI_COMPANIONS; kind++) {
        if (names[kind] && kind >= TVI_FIRST_REFUSED)
            return TVI_REFUSE(TV_ERR_UNSUPPORTED, "tenview does not know the scheme of '%s'",
                              names[kind]);
        if (names[kind])
            TVI_NEED(found[kind] = tvi_plain_view(file, names[kind]));
    }
    return TV_OK;
}

static tv_status quantize(tv_view *view, tv_view *const *found, tv_view **result)
{
    tv_quantization q = {.scales = found[TVI_SCALE] ? found[TVI_SCALE] : found[TVI_SCALE_INV],
                         .zero_points = found[TVI_ZERO_POINT]};
    if (found[TVI_SCALE] && found[TVI_SCALE_INV])
        return TVI_REFUSE(TV_ERR_FORMAT, "it has both a _scale and a _scale_inv");
    if (q.scales && tv_dtype_kind(tv_dtype_of(q.scales)) != TV_KIND_FLOAT)
        return TVI_REFUSE(TV_ERR_UNSUPPORTED, "its scales are %s, as in a packed scheme",
                          tv_dtype_name(tv_dtype_of(q.scales)));
    if (q.scales)
        TV_TRY(find_block(view, found[TVI_BLOCK], &q));
    TVI_NEED(*result = q.scales ? tv_quantized(view, &q) : tv_retain(view));
    return TV_OK;
}

static tv_view *with_scales(tv_file *file, const char *name, const char *const *names,
                            tv_view *view)
{
    tv_view *found[TVI_FIRST_REFUSED] = {NULL}, *result = NULL;
    tv_status status = open_companions(file, names, found);
    if (status == TV_OK)
        status = quantize(view, found, &result);
    for (int i = 0; i < TVI_FIRST_REFUSED; i++)
        tv_release(found[i]);
    if (status != TV_OK)
        tv_fail(status, "%s:%s: cannot apply its scales: %s", file->path, name, tv_last_error());
    return result;
}

tv_view *tvi_apply_companions(tv_file *file, const char *name, tv_view *view)
{
    bool may_be_weight = tvi_may_have_scales(file->format, name) && holds_codes(view);
    bool applies = may_be_weight && !file->options.ignore_scales, tied = false;
    const char *names[TVI_COMPANIONS] = {NULL};
    // Zarr's list is not made unless it can matter.
    if (may_be_weight || !file->format->list || strcasestr(name, "weight_")) {
        tv_status status = find_ties(file, name, names, &tied);
        if ((applies ? status : tvi_only_mishap(status)) != TV_OK)
            return NULL;
    }
    tv_view *result = applies ? with_scales(file, name, names, view) : tv_retain(view);
    tvi_tensor *tensor = tvi_tensor_of(view);
    if (tensor)
        tensor->is_tied = tied && result == view;
    return result;
}
