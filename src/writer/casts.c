// Public calls that change the type of a tile. A long conversion becomes a function of its own, so
// that the kernel stays readable.
#include "writer/conversions.h"
#include "writer/writer.h"

#include <stdio.h>
#include <string.h>

typedef tvi_node *lowering(tvi_node *code, const tvi_step *step);

/// Calls the function `name`, which is written first if this is its first use.
static tvi_node *call(const char *name, lowering *lower, tvi_node *code, const tvi_step *step)
{
    tv_writer *writer = code->writer;
    tvi_node *function = writer->functions.first;
    while (function && (function->op != OP_FUNCTION || strcmp(function->text, name) != 0))
        function = function->next;
    if (!function) {
        char *kept = tvi_keep(writer, strlen(name) + 1);
        tvi_node *parameter = tvi_emit(writer, OP_PARAMETER, code->type, code->width, 0, NULL);
        if (!kept || !tvi_sound(writer))
            return code;
        parameter->text = "x";
        tvi_node *block = writer->block;
        writer->block = NULL;
        writer->list = &writer->functions;
        function = tvi_open(TVI_STATEMENT(writer, OP_FUNCTION, parameter, parameter));
        function->text = memcpy(kept, name, strlen(name) + 1);
        tvi_node *result = lower(parameter, step);
        tvi_close(writer);
        writer->block = block;
        writer->list = &writer->body;
        if (!tvi_sound(writer))
            return code;
        function->arguments[1] = result;
    }
    return tvi_emit(writer, OP_CALL, function->arguments[1]->type, code->width,
                    TVI_NODES(function, code));
}

static tvi_node *call_for(const char *verb, lowering *lower, tvi_node *code, const tvi_step *step)
{
    static const char *const ROUNDINGS[] = {"", "", "_even", "_away"};
    static const char *const OVERFLOWS[] = {"", "_saturate", "_wrap", ""};
    char name[96];
    snprintf(name, sizeof name, "%s_%s_%s%s%s_x%d", tv_dtype_name(step->from), verb,
             tv_dtype_name(step->to), tvi_is_integer(step->to) ? ROUNDINGS[step->rounding] : "",
             OVERFLOWS[step->overflow], code->width);
    return call(name, lower, code, step);
}

static bool is_minifloat(tv_dtype dtype)
{
    return tvi_is_float(dtype) && tvi_bits_of(dtype) < 32;
}

static bool can_be_subnormal_f32(tv_dtype dtype)
{
    return tvi_is_float(dtype) && tvi_types[dtype].bias == tvi_types[TV_F32].bias;
}

tvi_node *tvi_cast(tvi_node *code, tv_dtype from, tv_dtype to, tv_rounding rounding,
                   tv_overflow overflow)
{
    tvi_step step;
    if (!tvi_accept(code->writer, tvi_step_init(&step, from, to, rounding, overflow)) || from == to)
        return code;
    // After a check only infinity can be out of range, and a float type then keeps it.
    if (step.overflow == TV_OVERFLOW_ERROR)
        step.overflow = tvi_is_integer(to) || tvi_types[to].specials == TVI_FINITE
                            ? TV_OVERFLOW_SATURATE
                            : TV_OVERFLOW_WRAP;
    bool is_long =
        is_minifloat(from) || is_minifloat(to) || (tvi_is_float(from) && tvi_is_integer(to));
    tvi_node *result =
        is_long ? call_for("to", tvi_convert_codes, code, &step) : tvi_convert_codes(code, &step);
    bool passes_subnormals =
        (from == TV_F64 && to == TV_F32) || (to == TV_F64 && can_be_subnormal_f32(from));
    if (code->writer->exact && passes_subnormals)
        result->needs |= TV_FEATURE_SUBNORMALS;
    return result;
}

static tvi_row cast_row(tvi_row row, const tvi_step *step)
{
    tv_dtype from = tvi_types[step->from].part, to = tvi_types[step->to].part;
    for (int part = 0; part < tvi_parts_of(step->from); part++)
        row.parts[part] = tvi_cast(row.parts[part], from, to, step->rounding, step->overflow);
    if (tvi_parts_of(step->from) > tvi_parts_of(step->to))
        return (tvi_row){{tvi_binary(OP_OR, row.parts[0], row.parts[1])}};
    if (tvi_parts_of(step->from) < tvi_parts_of(step->to))
        row.parts[1] = tvi_splat(tvi_like(row.parts[0], 0), row.parts[0]->width);
    return row;
}

/// Starts a cast, or a test of one.
static bool begin_step(const char *operation, tv_tile *tile, tv_dtype dtype,
                       const tv_cast_options *options, tvi_step *step)
{
    tv_writer *writer = TVI_BEGIN(NULL, operation, tile);
    tv_cast_options given = options ? *options : (tv_cast_options){};
    return writer && tvi_accept(writer, tvi_check_dtype(dtype)) &&
           tvi_accept(writer,
                      tvi_step_init(step, tile->dtype, dtype, given.rounding, given.overflow));
}

static tv_tile *same_size(const tv_tile *tile, tv_dtype dtype)
{
    return tvi_tile_new(tile->writer, dtype, tile->height, tile->width);
}

tv_tile *tv_k_cast(tv_tile *tile, tv_dtype dtype, const tv_cast_options *options)
{
    tvi_step step;
    if (!begin_step("cast", tile, dtype, options, &step))
        return NULL;
    if (tile->literal)
        return tvi_literal_as(tile, dtype, options);
    tv_tile *result = same_size(tile, dtype);
    for (int y = 0; result && y < tile->height; y++)
        result->rows[y] = cast_row(tvi_row_of(tile, y), &step);
    return tvi_result(result);
}

static tvi_node *flag_of_fit(tvi_node *code, const tvi_step *step)
{
    return tvi_flag(tvi_codes_fit(code, step));
}

tv_tile *tv_k_fits(tv_tile *tile, tv_dtype dtype, const tv_cast_options *options)
{
    tvi_step step;
    if (!begin_step("fits", tile, dtype, options, &step))
        return NULL;
    int parts = tvi_parts_of(step.from);
    step.from = tvi_types[step.from].part;
    step.to = tvi_types[step.to].part;
    step.overflow = TV_OVERFLOW_ERROR;
    tv_tile *result = same_size(tile, TV_BOOL);
    for (int y = 0; result && y < tile->height; y++) {
        tvi_row row = tvi_row_of(tile, y);
        tvi_node *fits = tvi_splat(tvi_literal(tile->writer, TV_U8, 1), tile->width);
        for (int part = 0; part < parts && tvi_step_can_fail(&step); part++) {
            tvi_node *flag = call_for("fits", flag_of_fit, row.parts[part], &step);
            fits = part == 0 ? flag : tvi_binary(OP_AND, fits, flag);
        }
        result->rows[y].parts[0] = fits;
    }
    return tvi_result(result);
}

tv_tile *tv_k_bitcast(tv_tile *tile, tv_dtype dtype)
{
    tile = TVI_BEGIN(NULL, "bitcast", tile) ? tvi_typed(tile, TV_NO_DTYPE) : NULL;
    tv_tile *result = tile ? same_size(tile, dtype) : NULL;
    if (!result)
        return NULL;
    if (tvi_bits_of(dtype) != tvi_bits_of(tile->dtype) ||
        tvi_parts_of(dtype) + tvi_parts_of(tile->dtype) > 2)
        return TVI_REFUSE(tile->writer, TV_ERR_TYPE, "%s and %s are not real types of one size",
                          tv_dtype_name(tile->dtype), tv_dtype_name(dtype));
    for (int y = 0; y < tile->height; y++)
        result->rows[y].parts[0] = tvi_bitcast(tvi_row_of(tile, y).parts[0], tvi_held_type(dtype));
    return tvi_result(result);
}

static tv_tile *part_of(const char *operation, tv_tile *tile, int part)
{
    if (!TVI_BEGIN(NULL, operation, tile))
        return NULL;
    if (tvi_parts_of(tile->dtype) != 2)
        return TVI_REFUSE(tile->writer, TV_ERR_TYPE, "it takes a complex tile");
    tv_tile *result = same_size(tile, tvi_types[tile->dtype].part);
    for (int y = 0; result && y < tile->height; y++)
        result->rows[y].parts[0] = tvi_row_of(tile, y).parts[part];
    return tvi_result(result);
}

tv_tile *tv_k_real_part(tv_tile *tile)
{
    return part_of("real_part", tile, 0);
}

tv_tile *tv_k_imaginary_part(tv_tile *tile)
{
    return part_of("imaginary_part", tile, 1);
}
