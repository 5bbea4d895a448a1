// tenview diff: compares the values of two tensors.
#include "cli.h"

#include <inttypes.h>

static const char HELP[] =
    "Usage: tenview diff A B [--atol X] [--rtol X] [--allow FRACTION]\n"
    "\n"
    "Compares values, whatever their types and layouts. An element matches if\n"
    "|a - b| <= atol + rtol * |b|; NaN matches NaN. Both tolerances are 0 by default.\n"
    "\n"
    "  --allow FRACTION   let this part of the elements, from 0 to 1, fail to match\n"
    "\n"
    "Exit status: 0 if they match, 1 if values or shapes differ, 2 for an error.\n";

enum {
    ATOL = 256,
    RTOL,
    ALLOW
};

static const struct option OPTIONS[] = {
    {"atol", required_argument, NULL, ATOL},
    {"rtol", required_argument, NULL, RTOL},
    {"allow", required_argument, NULL, ALLOW},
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
        tv_extents_format(&result->worst_index, index, sizeof index);
        tv_scalar_format(&result->actual, actual, sizeof actual);
        tv_scalar_format(&result->expected, expected, sizeof expected);
        printf("worst error %.9g at index %s: %s and %s\n", result->worst_error, index, actual,
               expected);
    }
    if (tv_type(a) != tv_type(b))
        printf("the types are %s and %s\n", tv_dtype_name(tv_type(a)), tv_dtype_name(tv_type(b)));
}

static tv_status run(const arguments *given, int *exit_status)
{
    tv_copy_options copy = interruptible();
    tv_compare_options options = {.copy = &copy};
    for (const given_option *o = given->options; o < given->options + given->option_count; o++) {
        double *value = o->key == ATOL   ? &options.atol
                        : o->key == RTOL ? &options.rtol
                                         : &options.allowed_fraction;
        TV_TRY(blame(o, parse_real(o->value, value)));
    }
    TV_AUTO tv_view *a = open_tensor(given->files[0]);
    TV_AUTO tv_view *b = a ? open_tensor(given->files[1]) : NULL;
    tv_comparison result;
    tv_status status = tv_compare(a, b, &options, &result);
    if (b && status == TV_ERR_SHAPE) {
        print_text(stdout, tv_last_error());
        putchar('\n');
        *exit_status = EXIT_DIFFERENT;
        return TV_OK;
    }
    TV_TRY(status);
    report(&result, a, b);
    *exit_status = result.close ? 0 : EXIT_DIFFERENT;
    return TV_OK;
}

const command DIFF_COMMAND = {
    "diff", "compare the values of two tensors", HELP, OPTIONS, 2, "two files, A and B", run};
