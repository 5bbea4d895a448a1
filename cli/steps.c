// The steps of `tenview copy`.
#include "steps.h"

#include "source.h"

#include <ctype.h>
#include <unistd.h>

typedef struct step {
    const given_option *option;
    const given_option *qualifiers[AFTER_STEP_KEYS - BEFORE_STEP_KEYS];
    const step_rules *rules;
} step;

#define TRY_NULL(status)                                                                           \
    do {                                                                                           \
        if ((status) != TV_OK)                                                                     \
            return NULL;                                                                           \
    } while (0)

static const given_option *qualifier(const step *s, int key)
{
    return s->qualifiers[key - BEFORE_STEP_KEYS];
}

/// Parses the value of an option that follows the step, if it is there.
#define QUALIFY(s, key, parser, ...)                                                               \
    (qualifier(s, key) ? blame(qualifier(s, key), parser(qualifier(s, key)->value, __VA_ARGS__))   \
                       : TV_OK)

// Values of options -------------------------------------------------------------------------------

/// True if the view has names, and the text does not start as a list of numbers does.
static bool by_name(const tv_view *view, const char *text)
{
    char first = text[strspn(text, " \t([+-")];
    return has_axis_names(view) && (first < '0' || first > '9');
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

static tv_status parse_axis_numbers(const char *text, tv_extents *axes)
{
    if (isalpha((unsigned char)text[strspn(text, " \t([")]))
        return tv_fail(TV_ERR_ARGUMENT,
                       "the axes have no names; use numbers, or name them first with --axes");
    return parse_integers(text, axes);
}

static tv_status parse_axes(const char *text, const tv_view *view, tv_extents *axes)
{
    TV_TRY(by_name(view, text) ? find_axes(view, text, axes) : parse_axis_numbers(text, axes));
    if (axes->rank == 0)
        return tv_fail(TV_ERR_ARGUMENT, "expected an axis");
    for (int i = 0; i < axes->rank; i++)
        if (axes->v[i] != (int)axes->v[i])
            axes->v[i] = INT32_MAX;
    return TV_OK;
}

static tv_status parse_axis(const char *text, const tv_view *view, int *axis)
{
    tv_extents axes = {};
    TV_TRY(parse_axes(text, view, &axes));
    *axis = (int)axes.v[0];
    return axes.rank == 1 ? TV_OK : tv_fail(TV_ERR_ARGUMENT, "expected one axis");
}

/// A list, or else a file.
static tv_status find_numbers(const char *text, tv_view **numbers)
{
    bool is_list = strchr("0123456789+-.([ \xe2", text[0]) && access(text, F_OK) != 0 &&
                   strncmp(text + strspn(text, "."), "/", 1) != 0;
    *numbers = is_list ? parse_numbers(text) : open_tensor(text, NULL);
    return *numbers ? TV_OK : tv_last_status();
}

/// Converts under the command's rules, so that a value that does not fit is noticed.
static tv_status parse_scalar(const char *text, tv_dtype dtype, const step *s, tv_scalar *scalar)
{
    TV_AUTO tv_view *number = parse_numbers(text);
    if (number && tv_count(number) != 1)
        return tv_fail(TV_ERR_ARGUMENT, "expected one number");
    TV_AUTO tv_view *typed = tv_astype(number, dtype, &s->rules->cast);
    scalar->dtype = dtype;
    return tv_read(typed, NULL, scalar->bytes, sizeof scalar->bytes);
}

// Geometry ----------------------------------------------------------------------------------------

static tv_view *slice(tv_view *view, const char *text, const step *s)
{
    (void)s;
    tv_selector selectors[MAX_SELECTORS];
    size_t count;
    TRY_NULL(parse_subscript(text, selectors, &count));
    return tv_select(view, selectors, count);
}

static tv_view *permute(tv_view *view, const char *text, const step *s)
{
    (void)s;
    tv_extents order;
    if (by_name(view, text))
        return tv_permute_named(view, text);
    TRY_NULL(parse_axis_numbers(text, &order));
    return tv_permute(view, &order);
}

static tv_view *flip(tv_view *view, const char *text, const step *s)
{
    (void)s;
    tv_extents axes = {};
    TRY_NULL(parse_axes(text, view, &axes));
    tv_view *result = tv_retain(view);
    for (int i = 0; i < axes.rank; i++) {
        TV_AUTO tv_view *before = result;
        result = tv_flip(before, (int)axes.v[i]);
    }
    return result;
}

static tv_view *reshape(tv_view *view, const char *text, const step *s)
{
    (void)s;
    tv_extents shape;
    TRY_NULL(parse_integers(text, &shape));
    return tv_reshape(view, &shape);
}

static tv_view *name_axes(tv_view *view, const char *text, const step *s)
{
    (void)s;
    return tv_with_axes(view, text);
}

static tv_view *pad(tv_view *view, const char *text, const step *s)
{
    tv_padding widths;
    tv_border_options border = {};
    TRY_NULL(parse_widths(text, tv_rank(view), &widths));
    TRY_NULL(QUALIFY(s, MODE, tv_border_from_name, &border.mode));
    TRY_NULL(QUALIFY(s, VALUE, parse_scalar, tv_is_quantized(view) ? TV_F32 : tv_dtype_of(view), s,
                     &border.value));
    return tv_pad(view, &widths, &border);
}

static tv_view *resample(tv_view *view, const char *text, const step *s)
{
    tv_extents shape;
    tv_resample_method method = TV_LINEAR;
    TRY_NULL(parse_integers(text, &shape));
    TRY_NULL(QUALIFY(s, METHOD, tv_resample_method_from_name, &method));
    return tv_resample(view, &shape, method);
}

// Values ------------------------------------------------------------------------------------------

static bool has_floats(const tv_view *view)
{
    return tv_is_quantized(view) || tv_dtype_kind(tv_dtype_of(view)) == TV_KIND_FLOAT;
}

static tv_view *convert(tv_view *view, const char *text, const step *s)
{
    tv_dtype dtype = tv_dtype_from_name(text);
    if (s->option->key == DTYPE && s->rules->among_many && tv_dtype_kind(dtype) == TV_KIND_FLOAT &&
        !has_floats(view))
        return tv_retain(view);
    return dtype ? tv_astype(view, dtype, &s->rules->cast) : NULL;
}

static tv_view *affine(tv_view *view, const char *text, const step *s)
{
    TV_AUTO tv_view *scale = NULL;
    TV_AUTO tv_view *bias = NULL;
    int axis = -1;
    TRY_NULL(find_numbers(text, &scale));
    TRY_NULL(QUALIFY(s, BIAS, find_numbers, &bias));
    TRY_NULL(QUALIFY(s, AXIS, parse_axis, view, &axis));

    int64_t count = bias && tv_count(scale) == 1 ? tv_count(bias) : tv_count(scale);
    double *values = calloc((size_t)count + 1, 2 * sizeof(double));
    tv_status status = values ? TV_OK : out_of_memory();
    for (int i = 0; i < (bias ? 2 : 1) && status == TV_OK; i++) {
        TV_AUTO tv_view *to = tv_wrap(values + i * count, (size_t)count * sizeof(double), TV_F64,
                                      TV_EXTENTS(count), NULL);
        status = tv_copy(to, i == 0 ? scale : bias, NULL);
    }
    tv_view *result =
        status == TV_OK ? tv_affine(view, axis, values, bias ? values + count : NULL, (size_t)count)
                        : NULL;
    free(values);
    return result;
}

static tv_status find_quantization(const tv_view *view, const step *s, tv_quantization *q)
{
    TV_TRY(QUALIFY(s, SCALE, find_numbers, &q->scales));
    TV_TRY(QUALIFY(s, ZERO_POINT, find_numbers, &q->zero_points));
    TV_TRY(QUALIFY(s, AXIS, parse_axis, view, &q->axis));
    TV_TRY(QUALIFY(s, BLOCK, parse_integers, &q->block));
    // A block counts from the last axis, so that one suits tensors of any rank.
    for (; q->block.rank > 0 && q->block.rank < tv_rank(view); q->block.v[0] = 1)
        memmove(q->block.v + 1, q->block.v, (size_t)q->block.rank++ * sizeof q->block.v[0]);
    if (qualifier(s, AXIS) && qualifier(s, BLOCK))
        return tv_fail(TV_ERR_ARGUMENT, "give --axis, or --block with a size for each axis");
    if (!q->scales && (q->zero_points || s->option->key == DEQUANTIZE))
        return tv_fail(
            TV_ERR_ARGUMENT,
            "--scale must follow; a weight that has its scales beside it takes just --dtype");
    if (q->scales && tv_rank(q->scales) == 1 && tv_count(q->scales) > 1 && tv_rank(view) > 1 &&
        !qualifier(s, AXIS))
        return tv_fail(TV_ERR_ARGUMENT, "there are several scales: add the --axis they lie along");
    return TV_OK;
}

static tv_view *quantize(tv_view *view, const char *text, const step *s)
{
    AUTO_QUANTIZATION q = {};
    tv_dtype dtype = tv_dtype_from_name(text);
    if (dtype && s->rules->among_many && (!has_floats(view) || tv_rank(view) < 2))
        return tv_retain(view);
    if (!dtype || find_quantization(view, s, &q) != TV_OK)
        return NULL;
    if (!q.scales) {
        tv_extents block = q.block;
        tv_derive_options how = {.per_axis = qualifier(s, AXIS),
                                 .axis = q.axis,
                                 .block = qualifier(s, BLOCK) ? &block : NULL,
                                 .copy = s->rules->copy};
        TRY_NULL(tv_derive_quantization(view, dtype, &how, &q));
    }
    return tv_quantize(view, dtype, &q, &s->rules->cast);
}

static tv_view *dequantize(tv_view *view, const char *text, const step *s)
{
    AUTO_QUANTIZATION q = {};
    TRY_NULL(find_quantization(view, s, &q));
    TV_AUTO tv_view *real = tv_quantized(view, &q);
    return real ? convert(real, text, s) : NULL;
}

static tv_view *image(tv_view *view, const char *text, const step *s)
{
    tv_pixel_format format;
    tv_colour colour = {};
    TRY_NULL(tv_pixel_format_from_name(text, &format));
    TRY_NULL(QUALIFY(s, MATRIX, tv_colour_matrix_from_name, &colour.matrix));
    TRY_NULL(QUALIFY(s, RANGE, tv_colour_range_from_name, &colour.range));
    if (s->option->key == FROM_FORMAT)
        return tv_image(format, &view, 1, &colour);
    if (tv_pixel_format_of(view))
        return tv_to_pixel_format(view, format, &colour);
    tv_fail(TV_ERR_ARGUMENT, "say with --from-format, before it, what the pixels are");
    return NULL;
}

// The sequence ------------------------------------------------------------------------------------

typedef struct step_kind {
    int key;
    tv_view *(*apply)(tv_view *view, const char *text, const step *s);
    int qualifiers[4];
} step_kind;

static const step_kind KINDS[] = {
    {SLICE, slice, {0}},
    {PERMUTE, permute, {0}},
    {FLIP, flip, {0}},
    {RESHAPE, reshape, {0}},
    {AXES, name_axes, {0}},
    {PAD, pad, {MODE, VALUE}},
    {RESAMPLE, resample, {METHOD}},
    {DTYPE, convert, {0}},
    {AFFINE, affine, {BIAS, AXIS}},
    {QUANTIZE, quantize, {SCALE, ZERO_POINT, AXIS, BLOCK}},
    {DEQUANTIZE, dequantize, {SCALE, ZERO_POINT, AXIS, BLOCK}},
    {FROM_FORMAT, image, {MATRIX, RANGE}},
    {TO_FORMAT, image, {MATRIX, RANGE}},
};

static const step_kind *kind_of(const given_option *option)
{
    for (size_t i = 0; i < sizeof KINDS / sizeof KINDS[0]; i++)
        if (KINDS[i].key == option->key)
            return &KINDS[i];
    return NULL;
}

/// Takes the options from `*at` up to the next step.
static tv_status collect_qualifiers(step *s, const given_option **at, const given_option *end)
{
    for (; *at < end && !kind_of(*at); ++*at) {
        int key = (*at)->key;
        if (key <= BEFORE_STEP_KEYS || key >= AFTER_STEP_KEYS)
            continue;
        bool belongs = false;
        for (int i = 0; s->option && i < 4; i++)
            belongs |= kind_of(s->option)->qualifiers[i] == key;
        if (!belongs || qualifier(s, key))
            return blame(*at, tv_fail(TV_ERR_ARGUMENT,
                                      "this goes once, right after the step that it belongs to; "
                                      "see 'tenview copy --help'"));
        s->qualifiers[key - BEFORE_STEP_KEYS] = *at;
    }
    return TV_OK;
}

/// Where pixels share chroma, a file holds the planes. Steps since the format was `named` may have
/// given each pixel its own.
static tv_view *as_saved(tv_view *view, tv_pixel_format named)
{
    bool shares_chroma = named == TV_YUYV422 || named == TV_UYVY422 || named == TV_NV12 ||
                         named == TV_NV21 || named == TV_IYUV;
    if (!shares_chroma || !tv_pixel_format_of(view))
        return tv_retain(view);
    TV_AUTO tv_view *image = tv_to_pixel_format(view, named, NULL);
    return tv_frame(image);
}

tv_view *apply_steps(tv_view *view, const arguments *given, const step_rules *rules)
{
    const given_option *at = given->options, *end = at + given->option_count;
    TRY_NULL(collect_qualifiers(&(step){}, &at, end));
    TV_AUTO tv_view *result = tv_retain(view);
    bool user_has_scales = false;
    tv_pixel_format named = TV_NO_PIXEL_FORMAT;
    while (at < end) {
        step s = {.option = at++, .rules = rules};
        TRY_NULL(collect_qualifiers(&s, &at, end));
        TV_AUTO tv_view *before = result;
        result = kind_of(s.option)->apply(before, s.option->value, &s);
        TRY_NULL(blame(s.option, result ? TV_OK : tv_last_status()));
        if (s.option->key == FROM_FORMAT || s.option->key == TO_FORMAT)
            named = tv_pixel_format_of(result);
        if (s.option->key == QUANTIZE)
            user_has_scales = qualifier(&s, SCALE) && !rules->keep_scales;
    }
    return user_has_scales ? tv_stored(result) : as_saved(result, named);
}

bool is_step(const given_option *option)
{
    return kind_of(option) != NULL;
}

bool moves_elements(const arguments *given)
{
    for (const given_option *o = given->options; o < given->options + given->option_count; o++)
        if (o->key == SLICE || o->key == PERMUTE || o->key == FLIP || o->key == RESHAPE ||
            o->key == PAD || o->key == RESAMPLE)
            return true;
    return false;
}

bool has_steps(const arguments *given)
{
    for (int i = 0; i < given->option_count; i++)
        if (given->options[i].key > BEFORE_STEP_KEYS && given->options[i].key < AFTER_STEP_KEYS)
            return true;
    return false;
}
