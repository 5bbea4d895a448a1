// tenview info: what a file holds. The facts are gathered as JSON, and the tables printed from
// that.
#include "source.h"
#include "statistics.h"

#include <json-c/json.h>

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

// Gathering ---------------------------------------------------------------------------------------

static void put_text(json_object *object, const char *key, const char *text)
{
    json_object_object_add(object, key, json_object_new_string(text));
}

static void put_integer(json_object *object, const char *key, int64_t value)
{
    json_object_object_add(object, key, json_object_new_int64(value));
}

static void put_extents(json_object *object, const char *key, const tv_extents *extents)
{
    json_object *list = json_object_new_array();
    for (int i = 0; i < extents->rank; i++)
        json_object_array_add(list, json_object_new_int64(extents->v[i]));
    json_object_object_add(object, key, list);
}

/// The text is printed as it is, since json-c cannot hold all that it may have.
static void put_attributes(json_object *object, const char *text)
{
    // The library has limited the depth already.
    json_tokener *tokener = text ? json_tokener_new_ex(1024) : NULL;
    if (!tokener)
        return;
    json_object *attributes = json_tokener_parse_ex(tokener, text, -1);
    char *copy = attributes ? strdup(text) : NULL;
    if (copy)
        json_object_set_serializer(attributes, json_object_userdata_to_json_string, copy,
                                   json_object_free_userdata);
    json_object_object_add(object, "attributes", attributes);
    json_tokener_free(tokener);
}

static json_object *json_value(long double x, tv_dtype wide)
{
    return wide == TV_I64   ? json_object_new_int64((int64_t)x)
           : wide == TV_U64 ? json_object_new_uint64((uint64_t)x)
                            : json_object_new_double((double)x);
}

static tv_status put_statistics(json_object *tensor, tv_view *view)
{
    statistics s;
    TV_TRY(gather_statistics(view, &s));
    json_object *object = json_object_new_object();
    bool any = s.finite > 0;
    json_object_object_add(object, "min", any ? json_value(s.least, s.wide) : NULL);
    json_object_object_add(object, "max", any ? json_value(s.most, s.wide) : NULL);
    json_object_object_add(object, "mean",
                           any ? json_value(s.sum / (long double)s.finite, TV_F64) : NULL);
    put_integer(object, "nan", s.nans);
    put_integer(object, "inf", s.infinities);
    json_object_object_add(tensor, "stats", object);
    return TV_OK;
}

static void put_axes(json_object *tensor, const tv_view *view)
{
    json_object *list = json_object_new_array();
    for (int i = 0; i < tv_rank(view); i++) {
        const char *name = tv_axis_name(view, i);
        json_object_array_add(list, name ? json_object_new_string(name) : NULL);
        if (name)
            json_object_object_add(tensor, "axes", json_object_get(list));
    }
    json_object_put(list);
}

/// As text, since JSON has no NaN; and only if it is not the usual zero.
static void put_fill(json_object *tensor, tv_scalar fill)
{
    static const uint8_t ZERO[sizeof fill.bytes];
    if (!fill.dtype || memcmp(fill.bytes, ZERO, tv_dtype_size(fill.dtype)) == 0)
        return;
    char text[80];
    tv_scalar_text(&fill, text, sizeof text);
    put_text(tensor, "fill", text);
}

static tv_status put_tensor(json_object *tensor, tv_view *view, bool stats)
{
    tv_extents shape = tv_shape(view);
    put_text(tensor, "dtype", tv_dtype_name(tv_dtype_of(view)));
    put_extents(tensor, "shape", &shape);
    put_axes(tensor, view);
    put_integer(tensor, "elements", tv_count(view));
    put_integer(tensor, "bytes", (int64_t)tv_packed_size(tv_dtype_of(view), tv_count(view)));
    tv_file_info info = {};
    tv_file_info_of(view, &info);
    if (info.encoding.chunks.rank > 0)
        put_extents(tensor, "chunks", &info.encoding.chunks);
    if (info.encoding.shards.rank > 0)
        put_extents(tensor, "shards", &info.encoding.shards);
    if (info.encoding.codec && strcmp(info.encoding.codec, "none") != 0)
        put_text(tensor, "codec", info.encoding.codec);
    if (!is_ordered(&info.encoding.order, false))
        put_extents(tensor, "order", &info.encoding.order);
    if (info.encoding.checksum)
        put_text(tensor, "checksum", "crc32c");
    put_fill(tensor, info.encoding.fill);
    tv_quantization q = {};
    if (tv_is_quantized(view) && tv_quantization_of(view, &q) == TV_OK)
        put_integer(tensor, "scales", q.scales ? tv_count(q.scales) : 1);
    tv_quantization_release(&q);
    put_attributes(tensor, info.attributes);
    return stats ? put_statistics(tensor, view) : TV_OK;
}

/// A tensor that cannot be opened does not hide the others.
static tv_status put_members(json_object *root, const source *s, bool stats)
{
    json_object *members = json_object_new_array();
    put_attributes(root, s->attributes);
    json_object_object_add(root, "members", members);
    for (const item *i = s->items; i < s->items + s->count; i++) {
        json_object *member = json_object_new_object();
        json_object_array_add(members, member);
        put_text(member, "name", i->name);
        TV_AUTO tv_view *view = i->member->is_group ? NULL : view_of_item(s, i);
        if (view) {
            TV_TRY(put_tensor(member, view, stats));
        } else if (i->member->is_group) {
            json_object_object_add(member, "group", json_object_new_boolean(true));
            put_attributes(member, i->member->attributes);
        } else {
            put_text(member, "error", tv_last_error());
        }
    }
    return TV_OK;
}

static tv_status gather(json_object *root, const source *s, bool stats)
{
    put_text(root, "format", tv_file_format(s->file));
    if (!s->is_one)
        return put_members(root, s, stats);
    TV_AUTO tv_view *view = view_of_item(s, s->items);
    return view ? put_tensor(root, view, stats) : tv_last_status();
}

// Printing ----------------------------------------------------------------------------------------

static const char *const COLUMNS[] = {"name",   "dtype", "shape", "axes",     "bytes", "chunks",
                                      "shards", "codec", "order", "checksum", "fill",  "scales",
                                      "min",    "max",   "mean",  "nan",      "inf"};
enum {
    COLUMN_COUNT = sizeof COLUMNS / sizeof COLUMNS[0],
    LONGEST_CELL = 1024
};

typedef struct cell {
    char chars[LONGEST_CELL];
} cell;

/// Its text is fit for a terminal.
static cell cell_of(json_object *value)
{
    cell c = {""};
    FILE *stream = fmemopen(c.chars, sizeof c.chars - 1, "w");
    if (!stream)
        return c;
    if (json_object_is_type(value, json_type_array)) {
        size_t count = json_object_array_length(value);
        for (size_t i = 0; i < count; i++) {
            json_object *part = json_object_array_get_idx(value, i);
            fputs(i == 0 ? "(" : ", ", stream);
            print_text(stream, part ? json_object_get_string(part) : "-");
        }
        fputs(count == 0 ? "()" : count == 1 ? ",)" : ")", stream);
    } else if (json_object_is_type(value, json_type_double)) {
        fprintf(stream, "%.9g", json_object_get_double(value));
    } else if (value) {
        print_text(stream, json_object_get_string(value));
    }
    fclose(stream);
    return c;
}

/// Long attributes end in an ellipsis; --json has all of them.
static void print_fields(json_object *object)
{
    json_object_iter field;
    json_object_object_foreachC(object, field)
    {
        if (strcmp(field.key, "stats") == 0) {
            print_fields(field.val);
        } else if (field.val && strcmp(field.key, "members") != 0) {
            cell c = cell_of(field.val);
            printf("  %-9s %s%s\n", field.key, c.chars,
                   strlen(c.chars) >= LONGEST_CELL - 2 ? "..." : "");
        }
    }
}

typedef struct table {
    bool is_tree;
    int widths[COLUMN_COUNT]; ///< 0 for a column that is empty
} table;

static cell cell_at(const table *t, json_object *member, int column)
{
    json_object *value = json_object_object_get(member, COLUMNS[column]);
    cell c = cell_of(
        value ? value
              : json_object_object_get(json_object_object_get(member, "stats"), COLUMNS[column]));
    if (column > 0 || !t->is_tree)
        return c;
    const cell path = c;
    const char *name = path.chars;
    int depth = 0;
    for (const char *slash; (slash = strchr(name, '/')); depth++)
        name = slash + 1;
    snprintf(c.chars, sizeof c.chars, "%*s%.900s%s", 2 * depth, "", name,
             json_object_object_get(member, "group") ? "/" : "");
    return c;
}

static int width_of(const char *text)
{
    int width = 0;
    for (; *text; text++)
        width += (*text & 0xc0) != 0x80;
    return width;
}

/// The row of titles has no member.
static void print_row(const table *t, json_object *member)
{
    int gap = 0;
    for (int column = 0; column < COLUMN_COUNT; column++) {
        cell c = member ? cell_at(t, member, column) : (cell){""};
        const char *text = member ? c.chars : t->widths[column] ? COLUMNS[column] : "";
        if (*text)
            printf("%*s%s", gap + 2, "", text);
        gap = *text ? t->widths[column] - width_of(text)
                    : gap + (t->widths[column] ? t->widths[column] + 2 : 0);
    }
    json_object *remark = json_object_object_get(member, "error");
    if (remark || (remark = json_object_object_get(member, "attributes"))) {
        cell c = cell_of(remark);
        if (json_object_is_type(remark, json_type_object) && strlen(c.chars) > 60)
            snprintf(c.chars, sizeof c.chars, "%d attributes", json_object_object_length(remark));
        printf("  %s", c.chars);
    }
    putchar('\n');
}

static void print_table(json_object *members)
{
    table t = {};
    size_t count = json_object_array_length(members), tensors = 0;
    double bytes = 0;
    for (size_t i = 0; i < count; i++)
        t.is_tree |= json_object_object_get(json_object_array_get_idx(members, i), "group") != NULL;
    for (size_t i = 0; i < count; i++) {
        json_object *member = json_object_array_get_idx(members, i);
        tensors += !json_object_object_get(member, "group");
        bytes += json_object_get_double(json_object_object_get(member, "bytes"));
        for (int column = 0; column < COLUMN_COUNT; column++) {
            int width = width_of(cell_at(&t, member, column).chars);
            width =
                width > 0 && width < width_of(COLUMNS[column]) ? width_of(COLUMNS[column]) : width;
            t.widths[column] = width > t.widths[column] ? width : t.widths[column];
        }
    }
    printf("  %-9s %zu, %s\n", "tensors", tensors, format_bytes(bytes).chars);
    if (count > 0)
        putchar('\n');
    for (size_t i = 0; count > 0 && i <= count; i++)
        print_row(&t, i == 0 ? NULL : json_object_array_get_idx(members, i - 1));
}

static tv_status run(const arguments *given, int *exit_status)
{
    (void)exit_status;
    AUTO_SOURCE s;
    TV_TRY(open_source(&s, given->files[0], given));
    json_object *root = json_object_new_object();
    tv_status status = gather(root, &s, find_option(given, STATS));
    if (status == TV_OK) {
        bool json = find_option(given, JSON);
        print_text(stdout,
                   json ? json_object_to_json_string_ext(root, JSON_C_TO_STRING_SPACED |
                                                                   JSON_C_TO_STRING_NOSLASHESCAPE)
                        : s.argument);
        putchar('\n');
        if (!json)
            print_fields(root);
        if (!json && !s.is_one)
            print_table(json_object_object_get(root, "members"));
    }
    json_object_put(root);
    return status;
}

const command INFO_COMMAND = {
    "info", "list the tensors of a file, with types, shapes and statistics",
    HELP,   OPTIONS,
    1,      "one FILE",
    run};
