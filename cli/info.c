// tenview info: the type and shape of a tensor, and statistics of its values.
#include "cli.h"

#include <inttypes.h>
#include <json-c/json.h>
#include <math.h>

static const char HELP[] =
    "Usage: tenview info FILE [--stats] [--json]\n"
    "\n"
    "Prints the type, shape and size of a tensor.\n"
    "\n"
    "  --stats   also read the values, and give the minimum, maximum and mean of the finite ones,\n"
    "            and the counts of NaNs and infinities. Complex numbers count by magnitude.\n"
    "  --json    print one JSON object\n";

enum {
    STATS = 256,
    JSON
};

static const struct option OPTIONS[] = {
    {"stats", no_argument, NULL, STATS},
    {"json", no_argument, NULL, JSON},
    {0},
};

/// Long doubles hold 64-bit integers exactly, and no sum of doubles overflows them.
typedef struct statistics {
    tv_dtype wide; ///< the type that values are read as
    long double least, most, sum;
    int64_t finite, nans, infinities;
} statistics;

static long double value_at(const void *values, tv_dtype wide, size_t i)
{
    switch (wide) {
    case TV_I64: return (long double)((const int64_t *)values)[i];
    case TV_U64: return (long double)((const uint64_t *)values)[i];
    case TV_F64: return ((const double *)values)[i];
    default: return hypot(((const double *)values)[2 * i], ((const double *)values)[2 * i + 1]);
    }
}

static tv_status accumulate(void *context, const tv_region *region, const void *values, size_t size)
{
    (void)region;
    statistics s = *(statistics *)context;
    long double sum = 0;
    for (size_t i = 0, count = size / tv_dtype_size(s.wide); i < count; i++) {
        long double x = value_at(values, s.wide, i);
        if (isfinite(x)) {
            if (x < s.least)
                s.least = x;
            if (x > s.most)
                s.most = x;
            sum += x;
            s.finite++;
        } else {
            ++*(isnan(x) ? &s.nans : &s.infinities);
        }
    }
    s.sum += sum;
    *(statistics *)context = s;
    return TV_OK;
}

static tv_status gather_statistics(tv_view *view, statistics *s)
{
    *s = (statistics){.wide = tv_dtype_widest(tv_type(view)), .least = INFINITY, .most = -INFINITY};
    tv_extents shape = tv_shape(view);
    tv_copy_options options = interruptible();
    TV_AUTO tv_view *sink =
        tv_from_storage(&(tv_storage_ops){.write = accumulate}, s, s->wide, &shape, NULL);
    return tv_copy(sink, view, &options);
}

static json_object *json_value(long double x, tv_dtype wide)
{
    return wide == TV_I64   ? json_object_new_int64((int64_t)x)
           : wide == TV_U64 ? json_object_new_uint64((uint64_t)x)
                            : json_object_new_double((double)x);
}

static json_object *json_statistics(const statistics *s)
{
    json_object *object = json_object_new_object();
    bool any = s->finite > 0;
    json_object_object_add(object, "min", any ? json_value(s->least, s->wide) : NULL);
    json_object_object_add(object, "max", any ? json_value(s->most, s->wide) : NULL);
    json_object_object_add(object, "mean",
                           any ? json_value(s->sum / (long double)s->finite, TV_F64) : NULL);
    json_object_object_add(object, "nan", json_object_new_int64(s->nans));
    json_object_object_add(object, "inf", json_object_new_int64(s->infinities));
    return object;
}

static int64_t bytes_of(const tv_view *view)
{
    return (int64_t)tv_packed_size(tv_type(view), tv_count(view));
}

static void print_json(const tv_view *view, const statistics *s)
{
    json_object *object = json_object_new_object(), *shape = json_object_new_array();
    for (int i = 0; i < tv_rank(view); i++)
        json_object_array_add(shape, json_object_new_int64(tv_size(view, i)));
    json_object_object_add(object, "dtype", json_object_new_string(tv_dtype_name(tv_type(view))));
    json_object_object_add(object, "shape", shape);
    json_object_object_add(object, "elements", json_object_new_int64(tv_count(view)));
    json_object_object_add(object, "bytes", json_object_new_int64(bytes_of(view)));
    if (s)
        json_object_object_add(object, "stats", json_statistics(s));
    puts(json_object_to_json_string_ext(object, JSON_C_TO_STRING_SPACED));
    json_object_put(object);
}

static void print_table(const char *path, const tv_view *view, const statistics *s)
{
    char shape[24 * TV_MAX_RANK];
    tv_extents sizes = tv_shape(view);
    tv_extents_format(&sizes, shape, sizeof shape);
    print_text(stdout, path);
    printf("\n  dtype     %s\n  shape     %s\n  elements  %" PRId64 "\n  bytes     %" PRId64 "\n",
           tv_dtype_name(tv_type(view)), shape, tv_count(view), bytes_of(view));
    if (!s)
        return;
    int digits = s->wide == TV_I64 || s->wide == TV_U64 ? 20 : 9;
    if (s->finite > 0)
        printf("  min       %.*Lg\n  max       %.*Lg\n  mean      %.9Lg\n", digits, s->least,
               digits, s->most, s->sum / (long double)s->finite);
    printf("  nan       %" PRId64 "\n  inf       %" PRId64 "\n", s->nans, s->infinities);
}

static tv_status run(const arguments *given, int *exit_status)
{
    (void)exit_status;
    bool json = false, stats = false;
    for (int i = 0; i < given->option_count; i++)
        *(given->options[i].key == JSON ? &json : &stats) = true;
    TV_AUTO tv_view *view = open_tensor(given->files[0]);
    if (!view)
        return tv_last_status();
    statistics s;
    if (stats)
        TV_TRY(gather_statistics(view, &s));
    if (json)
        print_json(view, stats ? &s : NULL);
    else
        print_table(given->files[0], view, stats ? &s : NULL);
    return TV_OK;
}

const command INFO_COMMAND = {
    "info", "show the type, shape and statistics of a tensor", HELP, OPTIONS, 1, "one FILE", run};
