// tenview copy: applies the steps to a view of one file, and saves it as another.
#include "cli.h"

#include <string.h>
#include <time.h>

static const char HELP[] =
    "Usage: tenview copy SRC DST [STEPS] [OPTIONS]\n"
    "\n"
    "Copies a tensor to a new file, in one pass. Steps apply in the order given.\n"
    "\n"
    "Steps:\n"
    "  --slice INDEX     a NumPy subscript, such as '0:10, ::2' or '..., 0'\n"
    "  --permute AXES    reorder the axes, as np.transpose: 2,0,1\n"
    "  --flip AXES       reverse one axis, or several; -1 is the last\n"
    "  --reshape SHAPE   a new shape, in row-major order; one size may be -1\n"
    "  --dtype TYPE      convert: float16, float32, uint8, ...\n"
    "  --axes NAMES      name the axes, as in 'hwc', for later --permute and --flip\n"
    "\n"
    "Options:\n"
    "  --rounding MODE   from float to integer: toward_zero (default), nearest_even, nearest_away\n"
    "  --overflow MODE   for a value that does not fit: error (default), saturate, wrap\n"
    "  --force           replace DST if it exists\n"
    "  --sync            wait until DST is on disk\n"
    "  --threads N       use at most N threads\n"
    "  --budget SIZE     use at most this much memory for data (default 256M)\n"
    "  --verbose         say what was written, and how fast\n"
    "\n"
    "Examples:\n"
    "  tenview copy w.npy hwio.npy --permute 2,3,1,0 --dtype float16\n"
    "  tenview copy photo.npy chw.npy --slice 100:324,50:274 --permute 2,0,1 --dtype float32\n";

enum {
    SLICE = 256,
    PERMUTE,
    FLIP,
    RESHAPE,
    DTYPE,
    AXES,
    ROUNDING,
    OVERFLOW,
    FORCE,
    SYNC,
    THREADS,
    BUDGET,
    VERBOSE
};

static const struct option OPTIONS[] = {
    {"slice", required_argument, NULL, SLICE},
    {"permute", required_argument, NULL, PERMUTE},
    {"flip", required_argument, NULL, FLIP},
    {"reshape", required_argument, NULL, RESHAPE},
    {"dtype", required_argument, NULL, DTYPE},
    {"axes", required_argument, NULL, AXES},
    {"rounding", required_argument, NULL, ROUNDING},
    {"overflow", required_argument, NULL, OVERFLOW},
    {"force", no_argument, NULL, FORCE},
    {"sync", no_argument, NULL, SYNC},
    {"threads", required_argument, NULL, THREADS},
    {"budget", required_argument, NULL, BUDGET},
    {"verbose", no_argument, NULL, VERBOSE},
    {0},
};

typedef struct settings {
    tv_cast_options cast;
    tv_copy_options copy;
    tv_write_options write;
    bool verbose;
} settings;

static tv_status set_threads(const char *text)
{
    tv_extents values;
    TV_TRY(parse_integers(text, &values));
    if (values.rank != 1 || values.v[0] < 1)
        return tv_fail(TV_ERR_ARGUMENT, "expected a number from 1 up");
    return tv_set_threads(values.v[0] < TV_MAX_THREADS ? (int)values.v[0] : TV_MAX_THREADS);
}

static tv_status apply_setting(settings *s, const given_option *option)
{
    switch (option->key) {
    case ROUNDING: return tv_rounding_from_name(option->value, &s->cast.rounding);
    case OVERFLOW: return tv_overflow_from_name(option->value, &s->cast.overflow);
    case THREADS: return set_threads(option->value);
    case BUDGET: return parse_bytes(option->value, &s->copy.budget);
    case FORCE: s->write.if_exists = TV_IF_EXISTS_REPLACE; return TV_OK;
    case SYNC: s->write.sync = true; return TV_OK;
    case VERBOSE: s->verbose = true; return TV_OK;
    default: return TV_OK;
    }
}

/// True if the view has names, and the text does not start as a list of numbers does.
static bool by_name(const tv_view *view, const char *text)
{
    char first = text[strspn(text, " \t([+-")];
    for (int i = 0; i < tv_rank(view); i++)
        if (tv_axis_name(view, i))
            return first < '0' || first > '9';
    return false;
}

static tv_status find_axes(const tv_view *view, const char *text, tv_extents *axes)
{
    for (axes->rank = 0; *(text += strspn(text, ", ")) && axes->rank < TV_MAX_RANK;
         text += strcspn(text, ", ")) {
        char name[256];
        snprintf(name, sizeof name, "%.*s", (int)strcspn(text, ", "), text);
        if ((axes->v[axes->rank++] = tv_find_axis(view, name)) < 0)
            return TV_ERR_RANGE;
    }
    return TV_OK;
}

static tv_view *flip(tv_view *view, const char *text)
{
    tv_extents axes;
    if ((by_name(view, text) ? find_axes(view, text, &axes) : parse_integers(text, &axes)) != TV_OK)
        return NULL;
    if (axes.rank == 0) {
        tv_fail(TV_ERR_ARGUMENT, "expected an axis");
        return NULL;
    }
    tv_view *result = tv_retain(view);
    for (int i = 0; i < axes.rank; i++) {
        TV_AUTO tv_view *before = result;
        result = tv_flip(before, axes.v[i] == (int)axes.v[i] ? (int)axes.v[i] : INT32_MAX);
    }
    return result;
}

static tv_view *apply_step(tv_view *view, const given_option *option, const settings *s)
{
    const char *text = option->value;
    tv_extents values;
    tv_selector selectors[MAX_SELECTORS];
    size_t count;
    tv_dtype dtype;
    switch (option->key) {
    case SLICE:
        return parse_subscript(text, selectors, &count) == TV_OK ? tv_select(view, selectors, count)
                                                                 : NULL;
    case PERMUTE:
        if (by_name(view, text))
            return tv_permute_named(view, text);
        return parse_integers(text, &values) == TV_OK ? tv_permute(view, &values) : NULL;
    case FLIP: return flip(view, text);
    case RESHAPE: return parse_integers(text, &values) == TV_OK ? tv_reshape(view, &values) : NULL;
    case DTYPE: return (dtype = tv_dtype_from_name(text)) ? tv_astype(view, dtype, &s->cast) : NULL;
    case AXES: return tv_with_axes(view, text);
    default: return tv_retain(view);
    }
}

static double seconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

static void report(const char *path, const tv_view *view, double elapsed)
{
    char shape[24 * TV_MAX_RANK];
    tv_extents sizes = tv_shape(view);
    tv_extents_format(&sizes, shape, sizeof shape);
    double megabytes = (double)tv_count(view) * (double)tv_dtype_size(tv_type(view)) / 1e6;
    print_text(stdout, path);
    printf(": %s %s, %.1f MB in %.3f s (%.2f GB/s)\n", tv_dtype_name(tv_type(view)), shape,
           megabytes, elapsed, megabytes / 1e3 / elapsed);
}

static tv_status run(const arguments *given, int *exit_status)
{
    (void)exit_status;
    const char *source = given->files[0], *destination = given->files[1];
    settings s = {.cast.overflow = TV_OVERFLOW_ERROR,
                  .copy = interruptible(),
                  .write = {.if_exists = TV_IF_EXISTS_FAIL, .copy = &s.copy}};
    for (int i = 0; i < given->option_count; i++)
        TV_TRY(blame(&given->options[i], apply_setting(&s, &given->options[i])));

    double start = seconds();
    TV_AUTO tv_view *view = open_tensor(source);
    if (!view)
        return tv_last_status();
    for (int i = 0; i < given->option_count; i++) {
        TV_AUTO tv_view *before = view;
        if (!(view = apply_step(before, &given->options[i], &s)))
            return blame(&given->options[i], tv_last_status());
    }
    tv_status status = tv_save(destination, view, &s.write);
    if (status == TV_ERR_EXISTS)
        return tv_fail(status, "%s; add --force to replace it", tv_last_error());
    if (status == TV_ERR_OVERFLOW)
        return tv_fail(status, "%s: %s; add --overflow saturate, or wrap, to convert it anyway",
                       source, tv_last_error());
    if (status == TV_OK && s.verbose)
        report(destination, view, seconds() - start);
    return status;
}

const command COPY_COMMAND = {
    "copy", "slice, permute and convert a tensor into a new file", HELP, OPTIONS, 2, "SRC and DST",
    run};
