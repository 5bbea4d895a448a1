// Every conversion on every tier against a plain reference in long doubles, with guard pages, and
// under a hostile floating-point mode.
#include "base/float_mode.h"
#include "common/arith.h"
#include "cpu/program.h"
#include "cpu/tiers.h"
#include "support.h"

#include <math.h>

/// The formats again, from their definitions rather than from the library's table.
static const struct format {
    int mantissa, lowest_exponent;
    double largest;
    bool infinity, negative_zero;
} FORMATS[TV_DTYPE_END] = {
    [TV_F16] = {10, -14, 65504, true, true},
    [TV_BF16] = {7, -126, 0x1.fep127, true, true},
    [TV_F32] = {23, -126, 0x1.fffffep127, true, true},
    [TV_F64] = {52, -1022, 0x1.fffffffffffffp1023, true, true},
    [TV_F8_E4M3FN] = {3, -6, 448, false, true},
    [TV_F8_E4M3FNUZ] = {3, -7, 240, false, false},
    [TV_F8_E5M2] = {2, -14, 57344, true, true},
    [TV_F8_E5M2FNUZ] = {2, -15, 57344, false, false},
    [TV_F8_E8M0FNU] = {0, -127, 0x1p127, false, false},
};

static long double value_of(const uint8_t *bytes, tv_dtype dtype)
{
    int bits = tv_dtype_bits(dtype);
    uint64_t code = 0;
    memcpy(&code, bytes, (size_t)bits / 8);
    bool sign = code >> (bits - 1);
    switch (tv_dtype_kind(dtype)) {
    case TV_KIND_BOOL: return code != 0;
    case TV_KIND_UINT: return code;
    case TV_KIND_INT: return code - (sign ? ldexpl(1, bits) : 0);
    default: break;
    }
    if (dtype == TV_F8_E8M0FNU)
        return code == 255 ? NAN : ldexpl(1, (int)code - 127);
    const struct format *f = &FORMATS[dtype];
    uint64_t magnitude = code & (UINT64_MAX >> (65 - bits)), one = UINT64_C(1) << f->mantissa;
    int exponent = (int)(magnitude / one);
    long double size = ldexpl(magnitude % one + (exponent > 0 ? one : 0),
                              f->lowest_exponent - f->mantissa + (exponent > 0 ? exponent - 1 : 0));
    if (size > f->largest)
        size = f->infinity && magnitude % one == 0 ? INFINITY : NAN;
    if (size == 0 && sign && !f->negative_zero)
        size = NAN;
    return sign ? -size : size;
}

static long double as_float(long double x, tv_dtype to, tv_overflow overflow)
{
    const struct format *f = &FORMATS[to];
    if (isnan(x) || (to == TV_F8_E8M0FNU && x <= 0))
        return NAN;
    long double size = fabsl(x);
    if (size > 0 && isfinite(size)) {
        long double unit = ldexpl(1, (int)tvi_max(ilogbl(size), f->lowest_exponent) - f->mantissa);
        size =
            to == TV_F8_E8M0FNU ? fmaxl(roundl(size / unit), 1) * unit : rintl(size / unit) * unit;
    }
    bool saturate = overflow == TV_OVERFLOW_SATURATE || (!overflow && tv_dtype_bits(to) == 8);
    if (size > f->largest)
        size = saturate ? f->largest : f->infinity ? INFINITY : NAN;
    return size == 0 && !f->negative_zero ? 0 : copysignl(size, x);
}

static long double as_integer(long double x, const tvi_step *step, tv_overflow overflow)
{
    long double modulus = ldexpl(1, tv_dtype_bits(step->to));
    long double low = tv_dtype_kind(step->to) == TV_KIND_INT ? -modulus / 2 : 0,
                high = low + modulus - 1;
    if (isnan(x) || (isinf(x) && overflow == TV_OVERFLOW_WRAP))
        return 0;
    x = step->rounding == TV_ROUND_NEAREST_EVEN   ? rintl(x)
        : step->rounding == TV_ROUND_NEAREST_AWAY ? roundl(x)
                                                  : truncl(x);
    if (overflow != TV_OVERFLOW_WRAP)
        return fminl(fmaxl(x, low), high) + 0;
    x = fmodl(x, modulus);
    return (x < low ? x + modulus : x > high ? x - modulus : x) + 0;
}

/// Moves a number onto a tie of some narrower type, or beside one, where rounding twice goes wrong.
static void move_to_a_tie(uint8_t *bytes, size_t size)
{
    uint64_t bits = 0, half = UINT64_C(1) << random_below(8 * (int64_t)size - 4);
    memcpy(&bits, bytes, size);
    bits = ((bits & -half) | half) + (uint64_t)(random_below(3) - 1);
    memcpy(bytes, &bits, size);
}

/// Random bits seldom make a small wide number, so most values are pulled toward the narrow types.
static void fill_source(uint8_t *bytes, int64_t count, tv_dtype dtype)
{
    size_t size = tv_dtype_size(dtype);
    bool all_small = random_below(2); // some kernels have a shorter way for whole vectors of those
    for (int64_t i = 0; i < count; i++, bytes += size) {
        int64_t whole = random_below(INT64_C(2) << random_below(all_small ? 31 : 40)) *
                        (random_below(2) ? 1 : -1);
        double real = ldexp((double)whole, -(int)random_below(20));
        float single = (float)real;
        if (size > 2 && (all_small || random_below(4) > 0))
            memcpy(bytes,
                   dtype == TV_F64   ? (void *)&real
                   : dtype == TV_F32 ? (void *)&single
                                     : &whole,
                   size);
        else if (size == 1)
            *bytes = (uint8_t)i;
        if (size > 2 && !all_small && random_below(2))
            move_to_a_tie(bytes, size);
    }
}

static void check_pair(const tvi_kernels *kernels, const tvi_step *step, tv_overflow overflow,
                       uint32_t mode)
{
    static const int64_t COUNTS[] = {1, 31, 33, 129, 300, 1100, 2500};
    tv_extents shape = TV_EXTENTS_INIT(COUNTS[random_below(7)]);
    int64_t count = shape.v[0], dst_size = tvi_bytes_of(step->to),
            src_size = tvi_bytes_of(step->from);
    guarded src = guarded_new((size_t)(count * src_size), random_below(2));
    guarded dst = guarded_new((size_t)(count * dst_size), random_below(2));
    fill_source(src.bytes, count, step->from);

    tvi_layout to, from;
    tvi_plan plan;
    tvi_program program;
    tvi_layout_packed(&to, step->to, &shape);
    tvi_layout_packed(&from, step->from, &shape);
    tvi_plan_init(&plan, &to, &from, &(tvi_chain){*step, NULL}, NULL);
    tvi_write_float_mode(mode);
    tvi_program_init(&program, &plan, &(tvi_target){kernels, random_below(2) * 1024 * TVI_MIB});
    tv_status status = tvi_program_run(&program, &plan, dst.bytes, src.bytes, &(tvi_control){});
    uint32_t after = tvi_read_float_mode();
    tvi_write_float_mode(TVI_DEFAULT_FLOAT_MODE);
    OK(status);
    CHECK((after & ~(uint32_t)TVI_FLOAT_FLAGS) == mode);

    for (int64_t i = 0; i < count; i++) {
        long double x = value_of(src.bytes + i * src_size, step->from);
        long double actual = value_of(dst.bytes + i * dst_size, step->to);
        long double expected = step->to == TV_BOOL        ? x != 0
                               : tvi_is_integer(step->to) ? as_integer(x, step, overflow)
                                                          : as_float(x, step->to, overflow);
        if (isnan(expected) ? !isnan(actual)
                            : actual != expected || !signbit(actual) != !signbit(expected))
            fail_at(__FILE__, __LINE__,
                    "%s: %s %La to %s (rounding %d, overflow %d) is %La, not %La", kernels->name,
                    tv_dtype_name(step->from), x, tv_dtype_name(step->to), step->rounding, overflow,
                    actual, expected);
    }
    guarded_free(&src);
    guarded_free(&dst);
}

static void check_all_pairs(uint32_t mode)
{
    const tvi_kernels *kernels;
    for (int tier = 0; (kernels = tvi_tier_at(tier)); tier++) {
        for (tv_dtype from = TV_BOOL; from < TV_C64; from++) {
            for (tv_dtype to = TV_BOOL; to < TV_C64; to++) {
                for (int options = 0; from != to && options < 9; options++) {
                    tvi_step step;
                    tv_overflow overflow = (tv_overflow)(options % 3);
                    OK(tvi_step_init(&step, from, to, (tv_rounding)(1 + options / 3), overflow));
                    check_pair(kernels, &step, overflow, mode);
                }
            }
        }
    }
}

TEST(every_real_type_converts_to_every_other_on_every_tier)
{
    check_all_pairs(TVI_DEFAULT_FLOAT_MODE);
}

TEST(the_hosts_float_mode_changes_nothing_and_is_kept)
{
    check_all_pairs(HOSTILE_FLOAT_MODE);
}

RUN_TESTS(CASE(every_real_type_converts_to_every_other_on_every_tier),
          CASE(the_hosts_float_mode_changes_nothing_and_is_kept))
