// tenview info: gathers the facts about what a file holds.
#include "facts.h"
#include "source.h"
#include "statistics.h"

static const char HELP[] =
    "Usage: tenview info FILE[:NAME] [--stats] [--json]\n"
    "\n"
    "Prints the type, shape, size and encoding of a tensor; or a table of all tensors of a file,\n"
    "of a Zarr group, or that match a pattern.\n"
    "\n"
    "  --stats   also read the values, and give the minimum, maximum and mean of the finite ones,\n"
    "            and the counts of NaNs and infinities. Complex numbers count by magnitude.\n"
    "  --json    print one JSON object\n"
    "\n" RAW_HELP "\n"
    "Examples:\n"
    "  tenview info scan.zarr\n"
    "  tenview info 'model.safetensors:h.0.*' --stats\n"
    "  tenview info volume.raw --raw uint16 --shape -1,512,512 --stats\n";

enum {
    STATS = 256,
    JSON
};

static const struct option OPTIONS[] = {
    {"stats", no_argument, NULL, STATS},
    {"json", no_argument, NULL, JSON},
    RAW_OPTIONS,
    {0},
};

/// With no finite values, there is no such statistic.
static tv_status put_statistic(json_object *object, const char *key, const statistics *s,
                               long double x, tv_dtype wide)
{
    if (s->finite == 0)
        return put_null(object, key);
    return put(object, key,
               wide == TV_I64   ? json_object_new_int64((int64_t)x)
               : wide == TV_U64 ? json_object_new_uint64((uint64_t)x)
                                : json_object_new_double((double)x));
}

static tv_status put_statistics(json_object *tensor, tv_view *view)
{
    statistics s;
    TV_TRY(gather_statistics(view, &s));
    json_object *object = json_object_new_object();
    TV_TRY(put(tensor, "stats", object));
    TV_TRY(put_statistic(object, "min", &s, s.least, s.wide));
    TV_TRY(put_statistic(object, "max", &s, s.most, s.wide));
    TV_TRY(put_statistic(object, "mean", &s, s.sum / (long double)s.finite, TV_F64));
    TV_TRY(put_integer(object, "nan", s.nans));
    return put_integer(object, "inf", s.infinities);
}

static tv_status put_axes(json_object *tensor, const tv_view *view)
{
    if (!has_axis_names(view))
        return TV_OK;
    json_object *list = json_object_new_array();
    TV_TRY(put(tensor, "axes", list));
    for (int i = 0; i < tv_rank(view); i++) {
        const char *name = tv_axis_name(view, i);
        TV_TRY(name ? put_text(list, NULL, name) : put_null(list, NULL));
    }
    return TV_OK;
}

/// As text, since JSON has no NaN; and only if it is not the usual zero.
static tv_status put_fill(json_object *tensor, tv_scalar fill)
{
    static const uint8_t ZERO[sizeof fill.bytes];
    if (!fill.dtype || memcmp(fill.bytes, ZERO, tv_dtype_size(fill.dtype)) == 0)
        return TV_OK;
    char text[80];
    tv_scalar_text(&fill, text, sizeof text);
    return put_text(tensor, "fill", text);
}

static tv_status put_encoding(json_object *tensor, const tv_encoding *e)
{
    if (e->chunks.rank > 0)
        TV_TRY(put_extents(tensor, "chunks", &e->chunks));
    if (e->shards.rank > 0)
        TV_TRY(put_extents(tensor, "shards", &e->shards));
    if (e->codec && strcmp(e->codec, "none") != 0)
        TV_TRY(put_text(tensor, "codec", e->codec));
    if (!is_ordered(&e->order, false))
        TV_TRY(put_extents(tensor, "order", &e->order));
    if (e->checksum)
        TV_TRY(put_text(tensor, "checksum", "crc32c"));
    return put_fill(tensor, e->fill);
}

static tv_status put_scales(json_object *tensor, const tv_view *view)
{
    if (!tv_is_quantized(view))
        return TV_OK;
    AUTO_QUANTIZATION q = {};
    TV_TRY(tv_quantization_of(view, &q));
    return put_integer(tensor, "scales", q.scales ? tv_count(q.scales) : 1);
}

static tv_status put_tensor(json_object *tensor, tv_view *view, bool stats)
{
    const tv_extents shape = tv_shape(view);
    tv_file_info info = {};
    tv_file_info_of(view, &info);
    TV_TRY(put_text(tensor, "dtype", tv_dtype_name(tv_dtype_of(view))));
    TV_TRY(put_extents(tensor, "shape", &shape));
    TV_TRY(put_axes(tensor, view));
    TV_TRY(put_integer(tensor, "elements", tv_count(view)));
    TV_TRY(
        put_integer(tensor, "bytes", (int64_t)tv_packed_size(tv_dtype_of(view), tv_count(view))));
    TV_TRY(put_encoding(tensor, &info.encoding));
    TV_TRY(put_scales(tensor, view));
    TV_TRY(put_attributes(tensor, info.attributes));
    return stats ? put_statistics(tensor, view) : TV_OK;
}

typedef struct survey {
    const source *from;
    bool stats;
    const char *unread; ///< a tensor that would not open, for a cause outside the file's content
} survey;

/// A tensor that cannot be opened does not hide the others.
static tv_status put_member(json_object *members, survey *s, const item *i)
{
    json_object *member = json_object_new_object();
    TV_TRY(put(members, NULL, member));
    TV_TRY(put_text(member, "name", i->name));
    if (i->member->is_group) {
        TV_TRY(put(member, "group", json_object_new_boolean(true)));
        return put_attributes(member, i->member->attributes);
    }
    TV_AUTO tv_view *view = view_of_item(s->from, i);
    if (view)
        return put_tensor(member, view, s->stats);
    if (is_system_failure(tv_last_status()))
        s->unread = i->name;
    return put_text(member, "error", tv_last_error());
}

static tv_status gather(json_object *root, survey *s)
{
    const source *from = s->from;
    TV_TRY(put_text(root, "format", tv_file_format(from->file)));
    if (from->is_one) {
        TV_AUTO tv_view *view = view_of_item(from, from->items);
        return view ? put_tensor(root, view, s->stats) : tv_last_status();
    }
    TV_TRY(put_attributes(root, from->attributes));
    json_object *members = json_object_new_array();
    TV_TRY(put(root, "members", members));
    for (size_t i = 0; i < from->count; i++)
        TV_TRY(put_member(members, s, &from->items[i]));
    return TV_OK;
}

static void print_for_people(json_object *root, const source *from)
{
    print_text(stdout, from->argument);
    putchar('\n');
    print_fields(root);
    if (!from->is_one)
        print_table(json_object_object_get(root, "members"));
}

static tv_status run(const arguments *given, int *exit_status)
{
    (void)exit_status;
    AUTO_SOURCE from;
    TV_TRY(open_source(&from, given->files[0], given));
    AUTO_FACTS *root = json_object_new_object();
    survey s = {&from, .stats = find_option(given, STATS)};
    TV_TRY(gather(root, &s));
    if (find_option(given, JSON))
        print_json(root);
    else
        print_for_people(root, &from);
    return s.unread ? tv_fail(TV_ERR_IO, "%s: cannot open '%s'; its entry says why", from.argument,
                              s.unread)
                    : TV_OK;
}

const command INFO_COMMAND = {
    "info", "list the tensors of a file, with types, shapes and statistics",
    HELP,   OPTIONS,
    1,      "one FILE",
    run};
