// tenview copy: applies the steps to a view of one file, and saves it as another.
#include "steps.h"

#include <time.h>

static const char HELP[] =
    "Usage: tenview copy SRC DST [STEPS] [OPTIONS]\n"
    "\n"
    "Copies a tensor to a new file, in one pass. Steps apply in the order given.\n"
    "\n" STEPS_HELP "\n"
    "Options:\n"
    "  --rounding MODE   from float to integer: toward_zero (default), nearest_even (default of\n"
    "                    --quantize), nearest_away\n"
    "  --overflow MODE   for a value that does not fit: error (default), saturate, wrap\n"
    "  --force           replace DST if it exists\n"
    "  --sync            wait until DST is on disk\n"
    "  --threads N       use at most N threads\n"
    "  --budget SIZE     use at most this much memory for data (default 256M)\n"
    "  --verbose         say what was written, and how fast\n"
    "\n"
    "Examples:\n"
    "  tenview copy w.npy hwio.npy --permute 2,3,1,0 --dtype float16\n"
    "  tenview copy photo.npy chw.npy --slice 100:324,50:274 --permute 2,0,1 --dtype float32\n"
    "  tenview copy nv12.npy rgb.npy --from-format nv12 --matrix bt709 --range limited \\\n"
    "      --to-format rgb --resample 360,640,3 --affine 1/255\n"
    "  tenview copy w.npy codes.npy --quantize int8 --scale scales.npy --axis 0\n";

enum {
    ROUNDING = AFTER_STEP_KEYS,
    OVERFLOW,
    FORCE,
    SYNC,
    THREADS,
    BUDGET,
    VERBOSE
};

static const struct option OPTIONS[] = {
    STEP_OPTIONS(STEP_OPTION) // and those of the whole copy:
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
    double megabytes = (double)tv_packed_size(tv_type(view), tv_count(view)) / 1e6;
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
    TV_AUTO tv_view *opened = open_tensor(source);
    TV_AUTO tv_view *view = opened ? apply_steps(opened, given, &s.cast, &s.copy) : NULL;
    if (!view)
        return tv_last_status();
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
