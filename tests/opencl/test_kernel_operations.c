// Every operation, on scalars and on vectors, against C on the widest type of the same kind.
#include "rig.h"

#include <math.h>
#include <stdlib.h>

enum {
    COUNT = 256
};

typedef __int128 whole;

// The name, its operands, the result for integers x, y, z of n bits, and for reals.
// clang-format off
#define NONE NAN
#define EACH_OPERATION(X)                                                                          \
    X(add, (a, b), x + y, x + y)              X(sub, (a, b), x - y, x - y)                         \
    X(mul, (a, b), (whole)((uint64_t)x * (uint64_t)y), x * y)                                      \
    X(div, (a, b), x / y, x / y)              X(mod, (a, b), x % y, fmod(x, y))                    \
    X(min, (a, b), x < y ? x : y, fmin(x, y)) X(max, (a, b), x > y ? x : y, fmax(x, y))            \
    X(neg, (a), -x, -x)                       X(abs, (a), x < 0 ? -x : x, fabs(x))                 \
    X(clamp, (a, b, c), (x > y ? x : y) < z ? (x > y ? x : y) : z, fmin(fmax(x, y), z))            \
    X(equal, (a, b), x == y, x == y)          X(not_equal, (a, b), x != y, x != y)                 \
    X(less, (a, b), x < y, x < y)             X(less_equal, (a, b), x <= y, x <= y)                \
    X(greater, (a, b), x > y, x > y)          X(greater_equal, (a, b), x >= y, x >= y)             \
    X(select, (tv_k_less(a, b), b, c), x < y ? y : z, x < y ? y : z)
#define EACH_ON_INTEGERS(X)                                                                        \
    X(not, (a), ~x, NONE) X(and, (a, b), x & y, NONE) X(or, (a, b), x | y, NONE)                   \
    X(xor, (a, b), x ^ y, NONE)                                                                    \
    X(shift_left, (a, b), (whole)((uint64_t)x << (y & (n - 1))), NONE)                             \
    X(shift_right, (a, b), x >> (y & (n - 1)), NONE)                                               \
    X(not, (tv_k_less(a, b)), x >= y, NONE)                                                        \
    X(and, (tv_k_less(a, b), tv_k_cast(c, TV_BOOL, NULL)), x < y && z, NONE)                       \
    X(or, (tv_k_less(a, b), tv_k_less(tv_k_cast(b, TV_F64, NULL), tv_k_int(w, 2))), x < y || y < 2, NONE) \
    X(xor, (tv_k_less(a, b), tv_k_less(b, c)), (x < y) != (y < z), NONE)
#define EACH_ON_FLOATS(X)                                                                          \
    X(sqrt, (a), 0, sqrt(x))   X(floor, (a), 0, floor(x)) X(ceil, (a), 0, ceil(x))                 \
    X(trunc, (a), 0, trunc(x)) X(rint, (a), 0, rint(x))   X(round, (a), 0, round(x))               \
    X(fma, (a, b, c), 0, n == 64 ? fma(x, y, z) : fmaf((float)x, (float)y, (float)z))              \
    X(add, (tv_k_mul(a, b), c), 0, narrowed(dtype, x * y) + z)
#define EACH_INEXACT(X)                                                                            \
    X(exp, (a), 0, exp(x)) X(log, (a), 0, log(x)) X(tanh, (a), 0, tanh(x)) X(erf, (a), 0, erf(x))

#define CALL(name, operands, integer, real) tv_k_##name operands,
#define NAME(name, operands, integer, real) #name,
#define INTEGER(name, operands, integer, real) integer,
#define REAL(name, operands, integer, real) real,
#define ON_INTEGERS(X) {EACH_OPERATION(X) EACH_ON_INTEGERS(X)}
#define ON_FLOATS(X) {EACH_OPERATION(X) EACH_ON_FLOATS(X) EACH_INEXACT(X)}
// clang-format on

static const char *const INTEGER_NAMES[] = ON_INTEGERS(NAME), *const FLOAT_NAMES[] =
                                                                  ON_FLOATS(NAME);
enum {
    INTEGER_RESULTS = LENGTH(INTEGER_NAMES),
    FLOAT_RESULTS = LENGTH(FLOAT_NAMES),
    FIRST_INEXACT = FLOAT_RESULTS - 4
};

static void convert(tv_dtype to, void *result, tv_dtype from, void *value)
{
    TV_AUTO tv_view *a = tv_wrap(result, 8, to, TV_EXTENTS(), NULL);
    TV_AUTO tv_view *b = tv_wrap(value, 8, from, TV_EXTENTS(), NULL);
    bool wraps = tv_dtype_kind(to) != TV_KIND_FLOAT;
    OK(tv_copy(a, b,
               &(tv_copy_options){.overflow = wraps ? TV_OVERFLOW_WRAP : TV_OVERFLOW_DEFAULT}));
}

static double narrowed(tv_dtype dtype, double x)
{
    uint64_t code = 0;
    convert(dtype, &code, TV_F64, &x);
    convert(TV_F64, &x, dtype, &code);
    return x;
}

static whole wrapped(tv_dtype dtype, whole x)
{
    uint64_t code = 0, low = (uint64_t)x;
    convert(dtype, &code, TV_U64, &low);
    convert(TV_U64, &low, dtype, &code);
    return tv_dtype_kind(dtype) == TV_KIND_INT ? (whole)(int64_t)low : (whole)low;
}

static void check_integers(tv_dtype dtype, int64_t in[3][COUNT], int64_t out[][COUNT], int count)
{
    const int n = tv_dtype_bits(dtype);
    for (int i = 0; i < count; i++) {
        const whole x = wrapped(dtype, in[0][i]), y = wrapped(dtype, in[1][i]),
                    z = wrapped(dtype, in[2][i]);
        const whole expected[] = ON_INTEGERS(INTEGER);
        for (int k = 0; k < INTEGER_RESULTS; k++)
            if (out[k][i] != (int64_t)wrapped(dtype, expected[k]))
                fail_at(__FILE__, __LINE__, "%s(%ld, %ld) in %s gives %ld", INTEGER_NAMES[k],
                        (long)x, (long)y, tv_dtype_name(dtype), out[k][i]);
    }
}

static void check_floats(tv_dtype dtype, double in[3][COUNT], double out[][COUNT], bool exact)
{
    const int n = tv_dtype_bits(dtype);
    for (int i = 0; i < COUNT; i++) {
        const double x = in[0][i], y = in[1][i], z = in[2][i], expected[] = ON_FLOATS(REAL);
        for (int k = 0; k < FLOAT_RESULTS; k++) {
            const double e = narrowed(dtype, expected[k]), got = out[k][i];
            const double slack = k < FIRST_INEXACT && exact ? 0
                                 : n >= 32                  ? 1e-5
                                 : n == 16                  ? 1e-2
                                                            : 0.2;
            if (got != e && !(isnan(got) && isnan(e)) && !(fabs(got - e) <= slack * (fabs(e) + 1)))
                fail_at(__FILE__, __LINE__, "%s(%a, %a) in %s gives %a, not %a", FLOAT_NAMES[k], x,
                        y, tv_dtype_name(dtype), got, e);
        }
    }
}

static int64_t some_integer(tv_dtype dtype, bool divisor)
{
    int64_t x;
    random_bytes((uint8_t *)&x, sizeof x);
    const int bits = tv_dtype_bits(dtype);
    if (random_below(4) == 0)
        x %= 3;
    else if (bits >= 32 && tv_dtype_kind(dtype) == TV_KIND_INT) // these must not overflow
        x >>= 64 - bits / 2;
    return divisor && wrapped(dtype, x) == 0 ? 1 : x;
}

static double some_real(tv_dtype dtype)
{
    static const double SPECIAL[] = {0, 0.5, -0.5, 1.5, 2.5, -2.5, 1e-40, NAN, INFINITY, -INFINITY};
    return narrowed(dtype, random_below(4) == 0
                               ? SPECIAL[random_below(LENGTH(SPECIAL))]
                               : (double)(random_below(1 << 30) - (1 << 29)) / 6.7e7);
}

/// `wide` has a row for each operand, and `x` is their place in `out`.
static void write_operations(tv_writer *w, tv_dtype dtype, tv_tile *wide, tv_tensor *out,
                             tv_tile *x)
{
    const tv_cast_options wrap = {.overflow = TV_OVERFLOW_WRAP};
    const tv_tensor_layout *layout = tv_k_layout(out);
    tv_tile *all = tv_k_cast(wide, dtype, &wrap);
    tv_tile *a = tv_k_row(all, 0), *b = tv_k_row(all, 1), *c = tv_k_row(all, 2);
    tv_tile *const *results =
        layout->dtype == TV_F64 ? (tv_tile *[])ON_FLOATS(CALL) : (tv_tile *[])ON_INTEGERS(CALL);
    for (int k = 0; k < layout->shape.v[0]; k++)
        tv_k_store(out, TV_TILES(tv_k_int(w, k), x), tv_k_cast(results[k], layout->dtype, &wrap));
}

static void check_types(const tv_dtype *types, int count, int width)
{
    const bool exact = tv_device_info_of(the_device())->features & TV_FEATURE_EXACT_DIVISION;
    operand operands[TV_DTYPE_END][2];
    tv_writer *w = tv_writer_new("operations", &(tv_writer_options){.exact = exact});
    for (int t = 0; t < count; t++) {
        const bool real = tv_dtype_kind(types[t]) == TV_KIND_FLOAT;
        operand *in = &operands[t][0], *out = &operands[t][1];
        *in = random_operand(real ? TV_F64 : TV_I64, TV_EXTENTS(3, COUNT));
        *out = random_operand(in->layout.dtype,
                              TV_EXTENTS(real ? FLOAT_RESULTS : INTEGER_RESULTS, COUNT));
        for (int i = 0; real && i < 3 * COUNT; i++)
            ((double *)in->bytes)[i] = some_real(types[t]);
        for (int i = 0; !real && i < 3 * COUNT; i++)
            ((int64_t *)in->bytes)[i] = some_integer(types[t], i / COUNT == 1);
        tv_tile *x = scaled_id(w, -1, width);
        tv_tile *wide = tv_k_load(fixed_tensor(w, "in", in), TV_TILES(tv_k_int(w, 0), x), 3, width);
        write_operations(w, types[t], wide, fixed_tensor(w, "out", out), x);
    }
    run(w, TV_EXTENTS(COUNT / width), (const operand *)operands, 2 * count);
    for (int t = 0; t < count; t++) {
        void *in = operands[t][0].bytes, *out = operands[t][1].bytes;
        if (tv_dtype_kind(types[t]) == TV_KIND_FLOAT)
            check_floats(types[t], in, out, exact);
        else
            check_integers(types[t], in, out, COUNT);
        free(in);
        free(out);
    }
}

TEST(integer_operations_wrap_as_in_c)
{
    const tv_dtype types[] = {TV_I4,  TV_U4,  TV_I8,  TV_U8,  TV_I16,
                              TV_U16, TV_I32, TV_U32, TV_I64, TV_U64};
    for (int width = 1; width <= by_effort(4, 4, 16); width *= 4)
        check_types(types, LENGTH(types), width);
}

TEST(the_writer_folds_integer_constants_as_in_c)
{
    static const tv_dtype TYPES[] = {TV_I8, TV_U16, TV_I32, TV_U32, TV_I64, TV_U64};
    static int64_t in[LENGTH(TYPES)][3][COUNT];
    const int count = 8;
    operand outs[LENGTH(TYPES)];
    tv_writer *w = tv_writer_new("folded", NULL);
    for (int t = 0; t < LENGTH(TYPES); t++) {
        outs[t] = random_operand(TV_I64, TV_EXTENTS(INTEGER_RESULTS, COUNT));
        tv_tensor *out = fixed_tensor(w, "out", &outs[t]);
        for (int i = 0; i < count; i++) {
            int64_t values[3];
            for (int k = 0; k < 3; k++)
                in[t][k][i] = values[k] = some_integer(TYPES[t], k == 1);
            write_operations(w, TYPES[t], tv_k_constant(w, TV_I64, 3, 1, values, sizeof values),
                             out, tv_k_int(w, i));
        }
    }
    run(w, TV_EXTENTS(1), outs, LENGTH(TYPES));
    for (int t = 0; t < LENGTH(TYPES); t++) {
        check_integers(TYPES[t], in[t], (void *)outs[t].bytes, count);
        free(outs[t].bytes);
    }
}

TEST(float_operations_round_once_and_are_not_fused)
{
    const tv_dtype types[] = {TV_F32, TV_F64, TV_F16, TV_BF16, TV_F8_E5M2};
    for (int width = 1; width <= by_effort(4, 4, 16); width *= 4)
        check_types(types, by_effort(2, 3, LENGTH(types)), width);
}

TEST(constants_and_arguments_keep_their_bits)
{
    operand operands[2 * TV_DTYPE_END], expected[TV_DTYPE_END];
    int count = 0;
    tv_writer *w = tv_writer_new("constants", NULL);
    for (tv_dtype dtype = TV_BOOL; dtype < TV_DTYPE_END; dtype++, count += 2) {
        const operand *e = &expected[dtype];
        expected[dtype] = random_operand(dtype, TV_EXTENTS(8, 8));
        // The lowest integers and -0, a subnormal, a short fraction and a NaN, where they fit.
        memcpy(e->bytes, (uint32_t[]){0, 1u << 31, 5, 0, 0, 0x40600000, 7, 0x7ff00000}, 32);
        operands[count] = random_operand(dtype, TV_EXTENTS(8, 8));
        operands[count + 1] = (operand){.scalar = tv_scalar_of(dtype, e->bytes + e->size * 7 / 8)};
        tv_tensor *out = fixed_tensor(w, "out", e);
        tv_tile *argument = tv_k_argument(w, "argument", dtype);
        tv_tile *tile = tv_k_variable("tile", tv_k_constant(w, dtype, 8, 8, e->bytes, e->size));
        tv_k_assign(tv_k_element(tile, 7, 0), argument);
        tv_k_store(out, TV_TILES(tv_k_int(w, 0), tv_k_int(w, 0)), tile);
    }
    run(w, TV_EXTENTS(1), operands, count);
    for (int i = 0; i < count; i += 2) {
        CHECK(memcmp(operands[i].bytes, expected[1 + i / 2].bytes, operands[i].size) == 0);
        free(operands[i].bytes);
        free(expected[1 + i / 2].bytes);
    }
}

TEST(tiles_of_every_size_are_transposed)
{
    static const int SIZES[] = {1, 2, 3, 4, 8, 16};
    operand in = random_operand(TV_C64, TV_EXTENTS(16, 16));
    operand out = random_operand(TV_C64, TV_EXTENTS(36, 16, 16));
    tv_writer *w = tv_writer_new("transposes", NULL);
    tv_tensor *tin = fixed_tensor(w, "in", &in), *tout = fixed_tensor(w, "out", &out);
    tv_tile *zero = tv_k_int(w, 0), *all = tv_k_load(tin, TV_TILES(zero, zero), 16, 16);
    for (int i = 0; i < 36; i++)
        tv_k_store(tout, TV_TILES(tv_k_int(w, i), zero, zero),
                   tv_k_transpose(tv_k_subtile(all, 0, 0, SIZES[i / 6], SIZES[i % 6])));
    RUN(w, TV_EXTENTS(1), in, out);
    for (int i = 0; i < 36; i++)
        for (int y = 0; y < SIZES[i / 6]; y++)
            for (int x = 0; x < SIZES[i % 6]; x++)
                CHECK(!memcmp(out.bytes + ((i * 16 + x) * 16 + y) * 8, in.bytes + (y * 16 + x) * 8,
                              8));
    free(in.bytes);
    free(out.bytes);
}

TEST(bits_and_complex_parts_are_reached)
{
    TV_AUTO tv_view *out = tv_zeros(TV_U32, TV_EXTENTS(4), NULL);
    tv_writer *w = tv_writer_new("parts", NULL);
    tv_tensor *t = tv_k_tensor_like(w, "out", out, NULL);
    tv_tile *z = tv_k_complex(tv_k_argument(w, "real", TV_F32), tv_k_real(w, -2));
    tv_tile *half = tv_k_bitcast(tv_k_cast(tv_k_real(w, 1.5), TV_BF16, NULL), TV_F16);
    tv_tile *row = tv_k_concat(TV_TILES(tv_k_real_part(z), tv_k_imaginary_part(z),
                                        tv_k_cast(half, TV_F32, NULL), tv_k_real(w, 0.1)),
                               1);
    tv_k_store(t, TV_TILES(tv_k_int(w, 0)), tv_k_bitcast(row, TV_U32));
    RUN(w, TV_EXTENTS(1), operand_of(out), {.scalar = TV_SCALAR(1)});
    CHECK(HOLDS(out, float, 1, -2, 1.9375f, 0.1f));
}

RUN_TESTS(CASE(integer_operations_wrap_as_in_c), CASE(the_writer_folds_integer_constants_as_in_c),
          CASE(float_operations_round_once_and_are_not_fused),
          CASE(constants_and_arguments_keep_their_bits), CASE(tiles_of_every_size_are_transposed),
          CASE(bits_and_complex_parts_are_reached))
