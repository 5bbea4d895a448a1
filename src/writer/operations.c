// Public calls that compute, element by element.
#include "writer/conversions.h"
#include "writer/writer.h"

/// Sets of tv_kind.
enum {
    INTEGERS = 1 << TV_KIND_INT | 1 << TV_KIND_UINT,
    FLOATS = 1 << TV_KIND_FLOAT,
    NUMBERS = INTEGERS | FLOATS,
    BITS = INTEGERS | 1 << TV_KIND_BOOL,
};

// clang-format off
#define EACH_OPERATION(UNARY, BINARY)                                                              \
    BINARY(add,           OP_ADD,           NUMBERS)                                               \
    BINARY(sub,           OP_SUB,           NUMBERS)                                               \
    BINARY(mul,           OP_MUL,           NUMBERS)                                               \
    BINARY(div,           OP_DIV,           NUMBERS)                                               \
    BINARY(mod,           OP_MOD,           NUMBERS)                                               \
    BINARY(min,           OP_MIN,           NUMBERS)                                               \
    BINARY(max,           OP_MAX,           NUMBERS)                                               \
    UNARY (neg,           OP_NEG,           NUMBERS)                                               \
    UNARY (abs,           OP_ABS,           NUMBERS)                                               \
    UNARY (exp,           OP_EXP,           FLOATS)                                                \
    UNARY (log,           OP_LOG,           FLOATS)                                                \
    UNARY (tanh,          OP_TANH,          FLOATS)                                                \
    UNARY (erf,           OP_ERF,           FLOATS)                                                \
    UNARY (sqrt,          OP_SQRT,          FLOATS)                                                \
    UNARY (floor,         OP_FLOOR,         FLOATS)                                                \
    UNARY (ceil,          OP_CEIL,          FLOATS)                                                \
    UNARY (trunc,         OP_TRUNC,         FLOATS)                                                \
    UNARY (rint,          OP_RINT,          FLOATS)                                                \
    UNARY (round,         OP_ROUND,         FLOATS)                                                \
    UNARY (not,           OP_NOT,           BITS)                                                  \
    BINARY(and,           OP_AND,           BITS)                                                  \
    BINARY(or,            OP_OR,            BITS)                                                  \
    BINARY(xor,           OP_XOR,           BITS)                                                  \
    BINARY(shift_left,    OP_SHIFT_LEFT,    INTEGERS)                                              \
    BINARY(shift_right,   OP_SHIFT_RIGHT,   INTEGERS)                                              \
    BINARY(equal,         OP_EQUAL,         NUMBERS)                                               \
    BINARY(not_equal,     OP_NOT_EQUAL,     NUMBERS)                                               \
    BINARY(less,          OP_LESS,          NUMBERS)                                               \
    BINARY(less_equal,    OP_LESS_EQUAL,    NUMBERS)                                               \
    BINARY(greater,       OP_GREATER,       NUMBERS)                                               \
    BINARY(greater_equal, OP_GREATER_EQUAL, NUMBERS)
// clang-format on

static bool check_kind(const tv_tile *tile, int kinds)
{
    if (kinds >> tvi_types[tile->dtype].kind & 1)
        return true;
    tvi_refuse(tile->writer, TV_ERR_TYPE, "it takes %s, not %s",
               kinds == FLOATS     ? "floats"
               : kinds == INTEGERS ? "integers"
               : kinds == BITS     ? "bool or integers"
                                   : "integers or floats",
               tv_dtype_name(tile->dtype));
    return false;
}

/// A tile of the size to which all of `tiles` broadcast.
static tv_tile *result_for(tv_dtype dtype, int count, tv_tile *const *tiles)
{
    int height = 1, width = 1;
    for (int i = 0; i < count; i++) {
        height = (int)tvi_max(height, tiles[i]->height);
        width = (int)tvi_max(width, tiles[i]->width);
    }
    for (int i = 0; i < count; i++)
        if (!tvi_conform(tiles[i], tiles[i]->dtype, height, width))
            return NULL;
    return tvi_tile_new(tiles[0]->writer, dtype, height, width);
}

static tvi_node *working_row(const tv_tile *tile, int y)
{
    return tvi_cast(tvi_row_of(tile, y).parts[0], tile->dtype, tvi_working_type(tile->dtype),
                    TV_ROUND_DEFAULT, TV_OVERFLOW_WRAP);
}

static tvi_node *as_codes(tvi_node *value, tv_dtype dtype)
{
    return tvi_cast(value, value->type, dtype, TV_ROUND_DEFAULT,
                    tvi_is_float(dtype) ? TV_OVERFLOW_DEFAULT : TV_OVERFLOW_WRAP);
}

/// As tvi_apply(), noting what the device must have for the result to be exact.
static tvi_node *compute(tvi_opcode op, int count, tvi_node *const *values)
{
    tvi_node *result = tvi_apply(op, count, values);
    if (result->writer->exact && values[0]->type == TV_F32)
        result->needs =
            TV_FEATURE_SUBNORMALS | (op == OP_DIV || op == OP_SQRT ? TV_FEATURE_EXACT_DIVISION : 0);
    return result;
}

// PoCL 3.1's fmod() of vectors can be wrong in one lane for what is in another.
static tvi_node *remainder_by_lanes(tvi_node *const *values, int width)
{
    tvi_node *a = tvi_splat(values[0], width), *b = tvi_splat(values[1], width);
    tvi_node *lanes[TVI_MAX_LANES];
    for (int x = 0; x < width; x++)
        lanes[x] = compute(OP_MOD, TVI_NODES(tvi_lanes(a, x, 1, 1), tvi_lanes(b, x, 1, 1)));
    return tvi_join(width, lanes);
}

static tvi_node *operate_on_row(tvi_opcode op, int count, tv_tile *const *tiles, int y, int width)
{
    const tv_dtype dtype = tiles[0]->dtype;
    tvi_node *values[3];
    for (int i = 0; i < count; i++)
        values[i] = dtype == TV_BOOL ? tvi_truth(tvi_splat(tvi_row_of(tiles[i], y).parts[0], width))
                                     : working_row(tiles[i], y);
    bool shifts = op == OP_SHIFT_LEFT || op == OP_SHIFT_RIGHT;
    if (shifts && count == 2)
        values[1] = tvi_with(OP_AND, values[1], tvi_bits_of(dtype) - 1);
    tvi_node *result = op == OP_MOD && count == 2 && tvi_is_float(dtype)
                           ? remainder_by_lanes(values, width)
                           : compute(op, count, values);
    return result->type == TV_BOOL ? tvi_flag(result) : as_codes(result, dtype);
}

static tv_tile *operate(tvi_opcode op, int kinds, int count, tv_tile **tiles)
{
    if (!tvi_unify(count, tiles) || !check_kind(tiles[0], kinds))
        return NULL;
    tv_tile *result = result_for(tvi_is_comparison(op) ? TV_BOOL : tiles[0]->dtype, count, tiles);
    for (int y = 0; result && y < result->height; y++)
        result->rows[y].parts[0] = operate_on_row(op, count, tiles, y, result->width);
    return tvi_result(result);
}

static tv_tile *operation(const char *name, tvi_opcode op, int kinds, int count, tv_tile **tiles)
{
    return tvi_begin(NULL, name, count, tiles) ? operate(op, kinds, count, tiles) : NULL;
}

// NOLINTBEGIN(bugprone-macro-parentheses)
#define DEFINE_UNARY(name, op, kinds)                                                              \
    tv_tile *tv_k_##name(tv_tile *a)                                                               \
    {                                                                                              \
        return operation(#name, op, kinds, 1, &a);                                                 \
    }
#define DEFINE_BINARY(name, op, kinds)                                                             \
    tv_tile *tv_k_##name(tv_tile *a, tv_tile *b)                                                   \
    {                                                                                              \
        return operation(#name, op, kinds, 2, (tv_tile *[]){a, b});                                \
    }
// NOLINTEND(bugprone-macro-parentheses)

EACH_OPERATION(DEFINE_UNARY, DEFINE_BINARY)

tv_tile *tv_k_fma(tv_tile *a, tv_tile *b, tv_tile *c)
{
    return operation("fma", OP_FMA, FLOATS, 3, (tv_tile *[]){a, b, c});
}

tv_tile *tv_k_clamp(tv_tile *a, tv_tile *low, tv_tile *high)
{
    tv_tile *tiles[] = {a, low, high};
    if (!tvi_begin(NULL, "clamp", 3, tiles) || !tvi_unify(3, tiles))
        return NULL;
    tiles[1] = operate(OP_MAX, NUMBERS, 2, tiles);
    return tiles[1] ? operate(OP_MIN, NUMBERS, 2, tiles + 1) : NULL;
}

tv_tile *tv_k_select(tv_tile *condition, tv_tile *a, tv_tile *b)
{
    tv_tile *tiles[] = {condition, a, b};
    if (!tvi_begin(NULL, "select", 3, tiles) || !tvi_unify(2, tiles + 1))
        return NULL;
    if (tv_k_dtype(condition) != TV_BOOL)
        return TVI_REFUSE(condition->writer, TV_ERR_TYPE, "the condition must be bool");
    tv_tile *result = result_for(tiles[1]->dtype, 3, tiles);
    for (int y = 0; result && y < result->height; y++) {
        tvi_node *truth = tvi_truth(tvi_row_of(condition, y).parts[0]);
        tvi_row yes = tvi_row_of(tiles[1], y), no = tvi_row_of(tiles[2], y);
        for (int part = 0; part < tvi_parts_of(result->dtype); part++)
            result->rows[y].parts[part] = tvi_choose(truth, yes.parts[part], no.parts[part]);
    }
    return tvi_result(result);
}

tv_tile *tv_k_complex(tv_tile *real, tv_tile *imaginary)
{
    tv_tile *tiles[] = {real, imaginary};
    if (!tvi_begin(NULL, "complex", 2, tiles) || !tvi_unify(2, tiles))
        return NULL;
    if (tiles[0]->dtype != TV_F32 && tiles[0]->dtype != TV_F64)
        return TVI_REFUSE(real->writer, TV_ERR_TYPE, "it takes float32 or float64");
    tv_tile *result = result_for(tiles[0]->dtype == TV_F32 ? TV_C64 : TV_C128, 2, tiles);
    for (int y = 0; result && y < result->height; y++)
        for (int part = 0; part < 2; part++)
            result->rows[y].parts[part] =
                tvi_splat(tvi_row_of(tiles[part], y).parts[0], result->width);
    return tvi_result(result);
}

static bool check_product(const tv_tile *sum, const tv_tile *a, const tv_tile *b)
{
    if (!sum->variable)
        tvi_refuse(sum->writer, TV_ERR_ARGUMENT, "the sum must be a variable");
    else if (a->height != sum->height || b->height != sum->width || a->width != b->width)
        tvi_refuse(sum->writer, TV_ERR_SHAPE, "the sizes must be MxN, MxK and NxK");
    return check_kind(sum, NUMBERS) && tvi_sound(sum->writer);
}

void tv_k_add_product(tv_tile *sum, tv_tile *a, tv_tile *b)
{
    tv_tile *tiles[] = {sum, a, b};
    tv_writer *writer = tvi_begin(NULL, "add_product", 3, tiles);
    if (!writer || !tvi_unify(3, tiles) || !check_product(sum, tiles[1], tiles[2]))
        return;
    tv_tile *transposed = tvi_transpose(tiles[2]);
    if (!transposed)
        return;
    const int height = sum->height, depth = transposed->height;
    tvi_node *columns[TVI_MAX_LANES], *totals[TV_MAX_TILE_HEIGHT];
    for (int k = 0; k < depth; k++)
        columns[k] = working_row(transposed, k);
    for (int y = 0; y < height; y++) {
        tvi_node *factors = working_row(tiles[1], y);
        totals[y] = working_row(sum, y);
        for (int k = 0; k < depth; k++) {
            tvi_node *term = compute(OP_MUL, TVI_NODES(columns[k], tvi_lanes(factors, k, 1, 1)));
            totals[y] = compute(OP_ADD, TVI_NODES(totals[y], term));
        }
    }
    for (int y = 0; y < height; y++)
        tvi_assign_row(sum, y, (tvi_row){{as_codes(totals[y], sum->dtype)}});
    writer->last_statement = writer->body.last;
}
