// tenview diff: compares the values of two tensors, or of all tensors of two files.
#include "source.h"

static const char HELP[] =
    "Usage: tenview diff A[:NAME] B[:NAME] [--atol X] [--rtol X] [--allow FRACTION]\n"
    "\n"
    "Compares values, whatever their types and layouts. An element matches if\n"
    "|a - b| <= atol + rtol * |b|; NaN matches NaN. Both tolerances are 0 by default.\n"
    "Files with several tensors are compared name by name.\n"
    "\n"
    "  --allow FRACTION   let this part of the elements, from 0 to 1, fail to match\n"
    "\n" RAW_HELP "These describe the files whose names end in .raw, or else A.\n"
    "\n"
    "Exit status: 0 if they match, 1 if values, shapes or names differ, 2 for an error.\n"
    "\n"
    "Examples:\n"
    "  tenview diff volume.npy volume.zarr\n"
    "  tenview diff gpt2 gpt2-bf16 --rtol 0.004\n";

enum {
    ATOL = 256,
    RTOL,
    ALLOW
};

static const struct option OPTIONS[] = {
    {"atol", required_argument, NULL, ATOL},
    {"rtol", required_argument, NULL, RTOL},
    {"allow", required_argument, NULL, ALLOW},
    RAW_OPTIONS,
    {0},
};

static void report(const tv_comparison *result, const tv_view *a, const tv_view *b)
{
    if (result->mismatches > 0)
        printf("%" PRId64 " of %" PRId64 " elements differ%s\n", result->mismatches, result->count,
               result->close ? ", which is allowed" : "");
    else
        printf("all %" PRId64 " elements %s\n", result->count,
               result->worst_error > 0 ? "are within the tolerance" : "are equal");
    if (result->worst_error > 0) {
        char index[24 * TV_MAX_RANK], actual[64], expected[64];
        tv_extents_text(&result->worst_index, index, sizeof index);
        tv_scalar_text(&result->actual, actual, sizeof actual);
        tv_scalar_text(&result->expected, expected, sizeof expected);
        printf("worst error %.9g at index %s: %s and %s\n", result->worst_error, index, actual,
               expected);
    }
    if (tv_dtype_of(a) != tv_dtype_of(b))
        printf("the types are %s and %s\n", tv_dtype_name(tv_dtype_of(a)),
               tv_dtype_name(tv_dtype_of(b)));
}

/// With a name, says nothing about a tensor that matches.
static tv_status compare(tv_view *a, tv_view *b, const char *name,
                         const tv_compare_options *options, bool *close)
{
    tv_comparison result = {};
    tv_status status = tv_compare(a, b, options, &result);
    if (status != TV_OK && !(a && b && status == TV_ERR_SHAPE))
        return status;
    *close = status == TV_OK && result.close;
    if (name && *close)
        return TV_OK;
    if (name) {
        print_text(stdout, name);
        fputs(": ", stdout);
    }
    if (status == TV_OK) {
        report(&result, a, b);
    } else {
        print_text(stdout, tv_last_error());
        putchar('\n');
    }
    return TV_OK;
}

static tv_status compare_items(const source *sides, const item *a, const item *b, const char *name,
                               const tv_compare_options *options, bool *close)
{
    TV_AUTO tv_view *first = view_of_item(&sides[0], a);
    TV_AUTO tv_view *second = first ? view_of_item(&sides[1], b) : NULL;
    return compare(first, second, name, options, close);
}

static int compare_names(const void *a, const void *b)
{
    return strcmp(((const item *)a)->name, ((const item *)b)->name);
}

static void keep_tensors_by_name(source *s)
{
    size_t kept = 0;
    for (size_t i = 0; i < s->count; i++)
        if (!s->items[i].member->is_group)
            s->items[kept++] = s->items[i];
    qsort(s->items, s->count = kept, sizeof(item), compare_names);
}

static tv_status compare_all(const source *sides, const tv_compare_options *options, bool *close)
{
    const item *at[2] = {sides[0].items, sides[1].items};
    size_t total = 0, different = 0;
    for (;; total++) {
        bool more[2] = {at[0] < sides[0].items + sides[0].count,
                        at[1] < sides[1].items + sides[1].count};
        if (!more[0] && !more[1])
            break;
        int order = more[0] && more[1] ? compare_names(at[0], at[1]) : more[0] ? -1 : 1;
        bool same = false;
        if (order == 0) {
            TV_TRY(compare_items(sides, at[0], at[1], at[0]->name, options, &same));
        } else {
            print_text(stdout, at[order > 0]->name);
            printf(": only in %s\n", order > 0 ? "B" : "A");
        }
        different += !same;
        at[0] += order <= 0;
        at[1] += order >= 0;
    }
    if ((*close = different == 0))
        printf("all %zu tensors match\n", total);
    else
        printf("%zu of %zu tensors differ\n", different, total);
    return TV_OK;
}

static bool is_raw_name(const char *path)
{
    const char *format = tv_file_format_for_path(path, NULL);
    return format && strcmp(format, "raw") == 0;
}

static tv_status compare_sources(source *sides, const arguments *given,
                                 const tv_compare_options *options, bool *close)
{
    bool second_is_raw = is_raw_name(given->files[1]);
    TV_TRY(open_source(&sides[0], given->files[0],
                       !second_is_raw || is_raw_name(given->files[0]) ? given : NULL));
    TV_TRY(open_source(&sides[1], given->files[1], second_is_raw ? given : NULL));
    keep_tensors_by_name(&sides[0]);
    keep_tensors_by_name(&sides[1]);
    if (!sides[0].is_one && !sides[1].is_one)
        return compare_all(sides, options, close);
    for (int i = 0; i < 2; i++)
        if (sides[i].count != 1)
            return tv_fail(TV_ERR_ARGUMENT, "%s: holds %zu tensors, so name one", sides[i].argument,
                           sides[i].count);
    return compare_items(sides, sides[0].items, sides[1].items, NULL, options, close);
}

static tv_status run(const arguments *given, int *exit_status)
{
    tv_copy_options copy = interruptible();
    tv_compare_options options = {.copy = &copy};
    for (const given_option *o = given->options; o < given->options + given->option_count; o++) {
        double *value = o->key == ATOL   ? &options.atol
                        : o->key == RTOL ? &options.rtol
                                         : &options.allowed_fraction;
        if (o->key <= ALLOW)
            TV_TRY(blame(o, parse_real(o->value, value)));
    }
    source sides[2] = {{0}};
    bool close = false;
    tv_status status = compare_sources(sides, given, &options, &close);
    close_source(&sides[0]);
    close_source(&sides[1]);
    *exit_status = close ? 0 : EXIT_DIFFERENT;
    return status;
}

const command DIFF_COMMAND = {
    "diff", "compare the values in two files", HELP, OPTIONS, 2, "two files, A and B", run};
