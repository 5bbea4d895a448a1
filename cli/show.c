// tenview show: a slice of a tensor as a PNG picture.
#include "source.h"
#include "statistics.h"
#include "steps.h"

#include <math.h>

static const char HELP[] =
    "Usage: tenview show FILE[:NAME] [STEPS] -o PICTURE.png [--min X] [--max X] [--force]\n"
    "\n"
    "Writes a slice as a picture. The steps are those of 'tenview copy', such as --slice and\n"
    "--permute. After them, a last axis of 3 or 4 is taken as colours, and the two before it as\n"
    "rows and columns. Of any other axis, the middle is shown.\n"
    "\n"
    "Black and white are set so that 0.5% of the values lie beyond each. NaN is black. Colours of\n"
    "type uint8 stay as they are.\n"
    "\n"
    "  -o, --output FILE   the picture\n"
    "  --min X, --max X    the values that become black, and white\n"
    "  --force             replace the picture if it exists\n"
    "\n" RAW_HELP "\n"
    "Examples:\n"
    "  tenview show scan.zarr --slice ':, 200' -o side.png\n"
    "  tenview show model.safetensors:wpe.weight -o wpe.png --min -1 --max 1\n";

enum {
    BLACK = AFTER_STEP_KEYS,
    WHITE,
    FORCE
};

static const struct option OPTIONS[] = {
    STEP_OPTIONS(STEP_OPTION) // and its own:
    {"output", required_argument, NULL, 'o'},
    {"min", required_argument, NULL, BLACK},
    {"max", required_argument, NULL, WHITE},
    {"force", no_argument, NULL, FORCE},
    RAW_OPTIONS,
    {0},
};

static constexpr double CLIPPED_AT_EACH_END = 0.005;
static constexpr int64_t SAMPLES_ON_AN_AXIS = 512;

static tv_view *choose_plane(tv_view *view)
{
    tv_selector key[TV_MAX_RANK];
    int rank = tv_rank(view), long_axes = 0, kept = 0;
    for (int i = 0; i < rank; i++)
        long_axes += tv_size(view, i) > 1;
    bool colours = rank > 2 && (tv_size(view, -1) == 3 || tv_size(view, -1) == 4) && long_axes > 2;
    for (int i = rank - 1; i >= 0; i--) {
        int64_t size = tv_size(view, i);
        bool keep = kept < 2 + colours && (size > 1 || i < 2 - kept);
        key[i] = keep ? (tv_selector)TV_ALL : (tv_selector)TV_INDEX(size / 2);
        kept += keep;
        if (!keep && size > 1)
            print_note("showing index %" PRId64 " of axis %d; --slice chooses another", size / 2,
                       i);
    }
    TV_AUTO tv_view *plane = tv_select(view, key, (size_t)rank);
    return kept >= 2 ? tv_retain(plane) : tv_reshape(plane, TV_EXTENTS(1, -1));
}

static int compare_values(const void *first, const void *second)
{
    double a = *(const double *)first, b = *(const double *)second;
    return (a > b) - (a < b);
}

static tv_status find_percentiles(tv_view *values, double range[2])
{
    tv_selector key[2];
    for (int i = 0; i < 2; i++)
        key[i] = (tv_selector)TV_SLICE(0, TV_END, tv_size(values, i) / SAMPLES_ON_AN_AXIS + 1);
    TV_AUTO tv_view *sample = tv_select(values, key, 2);
    size_t count = (size_t)tv_count(sample), finite = 0;
    double *x = calloc(count + 1, sizeof *x);
    if (!x)
        return out_of_memory();
    tv_status status = tv_read(sample, NULL, x, count * sizeof *x);
    for (size_t i = 0; i < count; i++)
        if (isfinite(x[i]))
            x[finite++] = x[i];
    qsort(x, finite, sizeof *x, compare_values);
    size_t clipped = (size_t)(CLIPPED_AT_EACH_END * (double)finite);
    range[0] = finite ? x[clipped] : 0;
    range[1] = finite ? x[finite - 1 - clipped] : 0;
    free(x);
    return status;
}

static tv_status choose_range(tv_view *values, const arguments *given, double range[2])
{
    TV_TRY(find_percentiles(values, range));
    if (range[0] == range[1]) { // a few spots on an even ground
        statistics s;
        TV_TRY(gather_statistics(values, &s));
        range[0] = s.finite ? (double)s.least : 0;
        range[1] = s.finite ? (double)s.most : 0;
    }
    for (int i = 0; i < 2; i++) {
        const given_option *option = find_option(given, BLACK + i);
        if (option)
            TV_TRY(blame(option, parse_real(option->value, &range[i])));
    }
    return isfinite(range[1] - range[0])
               ? TV_OK
               : tv_fail(TV_ERR_ARGUMENT, "--min and --max must be finite");
}

static tv_view *to_pixels(tv_view *plane, const arguments *given)
{
    bool colours = tv_rank(plane) == 3;
    if (colours && tv_dtype_of(plane) == TV_U8 && !tv_is_quantized(plane) &&
        !find_option(given, BLACK) && !find_option(given, WHITE))
        return tv_retain(plane);
    // Opacity has a range of its own, and is left out.
    TV_AUTO tv_view *opaque = colours ? tv_slice(plane, 2, 0, 3, 1) : tv_retain(plane);
    TV_AUTO tv_view *values = tv_astype(opaque, TV_F64, NULL);
    double range[2] = {};
    if (!values || choose_range(values, given, range) != TV_OK)
        return NULL;
    double scale = range[1] != range[0] ? 255 / (range[1] - range[0]) : 1,
           offset = -range[0] * scale;
    TV_AUTO tv_view *levels = tv_affine(values, -1, &scale, &offset, 1);
    printf("black is %.6g, white is %.6g\n", range[0], range[1]);
    return tv_astype(levels, TV_U8, &(tv_cast_options){.rounding = TV_ROUND_NEAREST_EVEN});
}

static tv_status run(const arguments *given, int *exit_status)
{
    (void)exit_status;
    const given_option *output = find_option(given, 'o');
    if (!output)
        return tv_fail(TV_ERR_ARGUMENT, "show needs a picture to write, as in -o picture.png");
    tv_copy_options copy = interruptible();
    TV_AUTO tv_view *opened = open_tensor(given->files[0], given);
    TV_AUTO tv_view *view =
        opened ? apply_steps(opened, given, &(step_rules){.copy = &copy, .keep_scales = true})
               : NULL;
    if (view && tv_count(view) == 0)
        return tv_fail(TV_ERR_SHAPE, "%s: there are no elements to show", given->files[0]);
    TV_AUTO tv_view *plane = view ? choose_plane(view) : NULL;
    TV_AUTO tv_view *pixels = plane ? to_pixels(plane, given) : NULL;
    tv_if_exists if_exists = find_option(given, FORCE) ? TV_IF_EXISTS_REPLACE : TV_IF_EXISTS_FAIL;
    return suggest_force(
        tv_save(output->value, pixels, &(tv_write_options){if_exists, .copy = &copy}));
}

const command SHOW_COMMAND = {
    "show", "write a slice of a tensor as a PNG picture", HELP, OPTIONS, 1, "one FILE", run};
