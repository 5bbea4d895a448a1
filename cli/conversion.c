// From the tensors of a source to the entries that `tenview copy` saves. A tensor that no step
// changes goes as it is stored, with its scales under their own names and types.
#include "conversion.h"

/// The fill value is converted as the elements are. A code says nothing about a real value.
static tv_status inherit_fill(conversion *c, tv_encoding *e, tv_scalar fill, const tv_view *before,
                              const tv_view *after)
{
    if (tv_dtype_of(before) == tv_dtype_of(after))
        e->fill = fill;
    if (e->fill.dtype || tv_is_quantized(before) || tv_is_quantized(after))
        return TV_OK;
    TV_AUTO tv_view *old = tv_wrap(fill.bytes, sizeof fill.bytes, fill.dtype, TV_EXTENTS(), NULL);
    TV_AUTO tv_view *converted = tv_astype(old, tv_dtype_of(after), &c->rules.cast);
    const tv_status status = tv_read(converted, NULL, e->fill.bytes, sizeof e->fill.bytes);
    e->fill.dtype = status == TV_OK ? tv_dtype_of(after) : TV_NO_DTYPE;
    c->drops_fill |= status != TV_OK;
    return is_system_failure(status) ? status : TV_OK;
}

/// From Zarr to Zarr, an array stays encoded as it was, as far as the options leave that open.
static tv_status inherit_encoding(conversion *c, tv_encoding *e, const tv_view *before,
                                  const tv_view *after)
{
    tv_file_info info, moved;
    if (!tv_file_info_of(before, &info) || strncmp(info.format, "zarr", 4) != 0)
        return TV_OK;
    tv_encoding old = info.encoding;
    tv_extents was = tv_shape(before), is = tv_shape(after);
    if (tv_file_info_of(after, &moved) && tv_count(before) == tv_count(after)) {
        old.chunks = moved.encoding.chunks;
        old.shards = moved.encoding.shards;
    } else if (!tv_extents_equal(&was, &is)) {
        old.chunks.rank = old.shards.rank = 0;
    }
    if (was.rank != is.rank)
        old.order.rank = 0;
    if (c->to_zarr2) {
        bool has_order = is_ordered(&old.order, false) || is_ordered(&old.order, true);
        c->drops_encoding |= old.shards.rank > 0 || old.checksum || !has_order;
        old.shards.rank = 0;
        old.checksum = false;
        old.order.rank = has_order ? old.order.rank : 0;
    }
    // Version 3 has these two only as extensions, which few tools read.
    if (!e->codec && strncmp(old.codec, "zlib", 4) != 0 && strncmp(old.codec, "lz4", 3) != 0)
        e->codec = old.codec;
    if (!e->chunks.rank && !e->shards.rank) {
        e->chunks = old.chunks;
        e->shards = old.shards;
    }
    e->order = e->order.rank ? e->order : old.order;
    e->checksum |= old.checksum;
    return !e->fill.dtype && old.fill.dtype ? inherit_fill(c, e, old.fill, before, after) : TV_OK;
}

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
        TV_TRY(inherit_encoding(c, e, before, view));
    const char *attributes = c->from->is_one ? NULL : member->attributes;
    c->drops_attributes |= attributes && !writes(c, "zarr");
    if (view || writes(c, "zarr"))
        c->entries[c->count++] =
            (tv_entry){name, tv_retain(view), writes(c, "zarr") ? attributes : NULL, .encoding = e};
    c->bytes += (int64_t)tv_packed_size(tv_dtype_of(view), tv_count(view));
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
    TV_AUTO tv_view *view = i->member->is_group ? NULL : tv_file_view(c->plain, i->member->name);
    TV_TRY(add_entry(c, i->member, i->name, view, view));
    const tv_member *key = &(tv_member){.scales_of = i->member->name};
    const tv_member **at =
        bsearch(&key, all->list, all->count, sizeof(tv_member *), compare_owners);
    while (at && at > all->list && compare_owners(at - 1, &key) == 0)
        at--;
    for (; at && at < all->list + all->count && compare_owners(at, &key) == 0; at++) {
        TV_AUTO tv_view *scales = tv_file_view(c->plain, (*at)->name);
        TV_TRY(add_entry(c, *at, (*at)->name + (i->name - i->member->name), scales, scales));
        c->entries[c->count - 1].scales_of = i->name;
    }
    return TV_OK;
}

static tv_status add_item(conversion *c, const item *i, const companions *all)
{
    choose_steps(c->given, i->name, &c->chosen);
    bool takes_steps = !i->member->is_group && has_steps(&c->chosen);
    if (!takes_steps && !c->from->is_one)
        return add_as_stored(c, i, all);
    TV_AUTO tv_view *before = view_of_item(c->from, i);
    if (!before)
        return tv_last_status();
    TV_AUTO tv_view *after =
        takes_steps ? apply_steps(before, &c->chosen, &c->rules) : tv_retain(before);
    if (!after)
        return c->from->is_one ? tv_last_status()
                               : tv_fail(tv_last_status(), "%s: %s", i->name, tv_last_error());
    if (after == before && !c->from->is_one)
        return add_as_stored(c, i, all);
    c->changes |= after != before;
    c->scales_change |= tv_is_quantized(before) || tv_is_quantized(after);
    c->writes_scales |= tv_is_quantized(after);
    const tv_kind kind = tv_is_quantized(after) ? TV_NO_KIND : tv_dtype_kind(tv_dtype_of(after));
    if (kind == TV_KIND_FLOAT)
        c->new_float = tv_dtype_of(after);
    c->drops_fractions |= (kind == TV_KIND_INT || kind == TV_KIND_UINT) &&
                          tv_dtype_kind(tv_dtype_of(before)) == TV_KIND_FLOAT;
    return add_entry(c, i->member, i->name, before, after);
}

tv_status plan_conversion(conversion *c)
{
    const tv_member *members;
    size_t count;
    TV_TRY(check_patterns(c->given, c->from));
    TV_TRY(tv_file_list(c->from->file, &members, &count));
    if (!c->from->is_one &&
        !(c->plain = tv_file_open(c->from->path, &(tv_open_options){.ignore_scales = true})))
        return tv_last_status();
    c->entries = calloc(count + 1, sizeof *c->entries);
    c->encodings = calloc(count + 1, sizeof *c->encodings);
    c->chosen.options = calloc((size_t)c->given->option_count + 1, sizeof(given_option));
    companions all = {calloc(count + 1, sizeof(tv_member *)), 0};
    if (!c->entries || !c->encodings || !c->chosen.options || !all.list) {
        free(all.list);
        return out_of_memory();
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
    free(c->chosen.options);
    tv_file_close(c->plain);
}
