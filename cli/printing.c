// Printing a tree of facts. json-c's own printer would leave out what it has no memory for.
#include "facts.h"

#include <float.h>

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

/// The text of attributes, or NULL for any other value.
static const char *verbatim(json_object *value)
{
    return json_object_is_type(value, json_type_object) ? json_object_get_userdata(value) : NULL;
}

static cell number_text(json_object *number, int digits)
{
    cell c;
    if (json_object_is_type(number, json_type_double))
        snprintf(c.chars, sizeof c.chars, "%.*g", digits, json_object_get_double(number));
    else if (json_object_get_int64(number) < 0)
        snprintf(c.chars, sizeof c.chars, "%" PRId64, json_object_get_int64(number));
    else
        snprintf(c.chars, sizeof c.chars, "%" PRIu64, json_object_get_uint64(number));
    return c;
}

// JSON --------------------------------------------------------------------------------------------

static void print_string(const char *text)
{
    putchar('"');
    while (*text) {
        if (*text == '"' || *text == '\\')
            printf("\\%c", *text++);
        else if ((unsigned char)*text < ' ')
            printf("\\u%04x", *text++);
        else
            fputs(next_visible(&text).chars, stdout);
    }
    putchar('"');
}

static void print_value(json_object *value);

static void print_list(json_object *list)
{
    putchar('[');
    for (size_t i = 0; i < json_object_array_length(list); i++) {
        fputs(i == 0 ? " " : ", ", stdout);
        print_value(json_object_array_get_idx(list, i));
    }
    fputs(" ]", stdout);
}

static void print_object(json_object *object)
{
    const char *gap = " ";
    json_object_iter field;
    putchar('{');
    json_object_object_foreachC(object, field)
    {
        printf("%s\"%s\": ", gap, field.key);
        print_value(field.val);
        gap = ", ";
    }
    fputs(" }", stdout);
}

static void print_value(json_object *value)
{
    switch (json_object_get_type(value)) {
    case json_type_null: fputs("null", stdout); break;
    case json_type_boolean: fputs(json_object_get_boolean(value) ? "true" : "false", stdout); break;
    case json_type_int: fputs(number_text(value, 0).chars, stdout); break;
    case json_type_double:
        const cell real = number_text(value, DBL_DECIMAL_DIG);
        printf("%s%s", real.chars, strpbrk(real.chars, ".e") ? "" : ".0");
        break;
    case json_type_string: print_string(json_object_get_string(value)); break;
    case json_type_array: print_list(value); break;
    case json_type_object:
        if (verbatim(value))
            print_text(stdout, verbatim(value));
        else
            print_object(value);
    }
}

void print_json(json_object *facts)
{
    print_value(facts);
    putchar('\n');
}

// Tables ------------------------------------------------------------------------------------------

/// Adds as much of the text as fits, made fit for a terminal.
static void add_text(cell *c, const char *text)
{
    for (size_t length = strlen(c->chars); *text && length + 1 < sizeof c->chars;)
        length += (size_t)snprintf(c->chars + length, sizeof c->chars - length, "%s",
                                   next_visible(&text).chars);
}

static void add_value(cell *c, json_object *value)
{
    if (json_object_is_type(value, json_type_array)) {
        const size_t count = json_object_array_length(value);
        for (size_t i = 0; i < count; i++) {
            add_text(c, i == 0 ? "(" : ", ");
            add_value(c, json_object_array_get_idx(value, i));
        }
        add_text(c, count == 0 ? "()" : count == 1 ? ",)" : ")");
    } else if (json_object_is_type(value, json_type_string)) {
        add_text(c, json_object_get_string(value));
    } else {
        add_text(c, !value ? "-" : verbatim(value) ? verbatim(value) : number_text(value, 9).chars);
    }
}

static cell cell_of(json_object *value)
{
    cell c = {""};
    if (value)
        add_value(&c, value);
    return c;
}

void print_fields(json_object *facts)
{
    json_object_iter field;
    json_object_object_foreachC(facts, field)
    {
        if (strcmp(field.key, "stats") == 0) {
            print_fields(field.val);
        } else if (field.val && strcmp(field.key, "members") != 0) {
            cell c = cell_of(field.val);
            printf("  %-9s %s%s\n", field.key, c.chars,
                   strlen(c.chars) == LONGEST_CELL - 1 ? "..." : "");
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

void print_table(json_object *members)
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
