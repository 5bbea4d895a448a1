// The input is text as a user types it: a subscript, a list of numbers, a size or a name. It goes
// to each parser, and what they accept goes on to the library.
#include "../../cli/cli.h"
#include "fuzz.h"

static void check_result(tv_view *view)
{
    if (explained(view) && tv_count(view) <= 1024)
        check_reads_agree(view);
    tv_release(view);
    tv_clear_error();
}

static void try_as_geometry(const char *text, tv_view *view)
{
    tv_selector selectors[MAX_SELECTORS];
    size_t count;
    if (WORKS(parse_subscript(text, selectors, &count) == TV_OK))
        check_result(tv_select(view, selectors, count));
    tv_extents values;
    if (WORKS(parse_integers(text, &values) == TV_OK)) {
        char printed[24 * TV_MAX_RANK];
        tv_extents again;
        tv_extents_text(&values, printed, sizeof printed);
        REQUIRE(parse_integers(printed, &again) == TV_OK && tv_extents_equal(&values, &again));
        check_result(tv_permute(view, &values));
        check_result(tv_reshape(view, &values));
        check_result(tv_resample(view, &values, TV_LINEAR));
    }
    tv_padding widths;
    if (WORKS(parse_widths(text, tv_rank(view), &widths) == TV_OK))
        check_result(tv_pad(view, &widths, &(tv_border_options){.mode = TV_BORDER_REFLECT}));
}

static void try_as_names(const char *text, tv_view *view)
{
    WORKS(tv_dtype_from_name(text));
    tv_clear_error();
    check_result(tv_with_axes(view, text));
    check_result(tv_permute_named(view, text));
    check_result(tv_to_layout(view, text));
    check_result(tv_from_layout(view, text, NULL));
}

static void try_as_numbers(const char *text)
{
    double real;
    size_t bytes;
    check_result(parse_numbers(text));
    WORKS(parse_real(text, &real) == TV_OK);
    if (WORKS(parse_bytes(text, &bytes) == TV_OK))
        REQUIRE(bytes > 0);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    uint8_t elements[2 * 4 * 6];
    for (size_t i = 0; i < sizeof elements; i++)
        elements[i] = (uint8_t)i;
    TV_AUTO tv_view *view = tv_wrap(elements, sizeof elements, TV_U8, TV_EXTENTS(2, 4, 6),
                                    &(tv_wrap_options){.axes = "chw"});
    char *text = strndup((const char *)data, size);
    try_as_geometry(text, view);
    try_as_names(text, view);
    try_as_numbers(text);
    free(text);
    return 0;
}
