// Converting between real types, with the results of cpu/kernels/floats.h.
#include "writer/conversions.h"

#include "base/float_mode.h"
#include "common/arith.h"

#include <string.h>

/// A float32 or float64, taken apart.
typedef struct real {
    const tvi_type *type;
    tvi_node *bits, *magnitude; ///< signed integers
    int64_t one;                ///< the lowest bit of the exponent
    int64_t infinity;
} real;

static real take_apart(tvi_node *x)
{
    real r = {.type = &tvi_types[x->type]};
    r.bits = tvi_bitcast(x, tvi_integer_type(r.type->bits, true));
    r.magnitude = tvi_with(OP_AND, r.bits, INT64_MAX >> (64 - r.type->bits));
    r.one = INT64_C(1) << r.type->mantissa_bits;
    r.infinity = (int64_t)r.type->largest_code + 1;
    return r;
}

static tvi_node *is_nan(const real *r)
{
    return tvi_with(OP_GREATER, r->magnitude, r->infinity);
}

/// `value` where `truth` holds, and otherwise `x`.
static tvi_node *except(tvi_node *x, tvi_node *truth, int64_t value)
{
    return tvi_choose(truth, tvi_like(x, value), x);
}

static int64_t power_of_two(const tvi_type *type, int exponent)
{
    return (int64_t)(exponent + type->bias) << type->mantissa_bits;
}

static tvi_node *from_minifloat(tvi_node *code, const tvi_type *type)
{
    const tvi_type *f32 = &tvi_types[TV_F32];
    const int64_t sign = INT64_C(1) << (type->bits - 1), infinity = power_of_two(f32, 128);
    tvi_node *magnitude = tvi_with(OP_AND, code, sign - 1);
    tvi_node *bits = tvi_with(OP_SHIFT_LEFT, magnitude, 23 - type->mantissa_bits);
    bits = tvi_with(OP_ADD, bits, power_of_two(f32, -type->bias));
    tvi_node *subnormal = tvi_with(OP_MUL, tvi_convert(magnitude, TV_F32),
                                   power_of_two(f32, 1 - type->bias - type->mantissa_bits));
    bits = tvi_choose(tvi_with(OP_LESS, magnitude, INT64_C(1) << type->mantissa_bits),
                      tvi_bitcast(subnormal, TV_U32), bits);
    if (type->specials == TVI_FNUZ)
        bits = except(bits, tvi_with(OP_EQUAL, code, sign), infinity | 1 << 22);
    else if (type->specials != TVI_FINITE) // the mantissa already tells infinity from NaN
        bits = tvi_choose(tvi_with(OP_GREATER, magnitude, (int64_t)type->largest_code),
                          tvi_with(OP_OR, bits, infinity), bits);
    return tvi_binary(OP_OR, bits,
                      tvi_with(OP_SHIFT_LEFT, tvi_with(OP_AND, code, sign), 32 - type->bits));
}

// Code 0 of e8m0 is 2^-127, a subnormal float32, and so is the tie between it and code 1.
enum {
    E8M0_SMALLEST = 0x400000,
    E8M0_FIRST_TIE = 0x600000,
    E8M0_NAN = 255
};

static tvi_node *from_e8m0(tvi_node *code)
{
    tvi_node *bits = tvi_with(OP_MAX, tvi_with(OP_SHIFT_LEFT, code, 23), E8M0_SMALLEST);
    return except(bits, tvi_with(OP_EQUAL, code, E8M0_NAN), E8M0_NAN << 23 | 1 << 22);
}

tv_dtype tvi_working_type(tv_dtype dtype)
{
    const tvi_type *type = &tvi_types[dtype];
    if (type->kind == TV_KIND_FLOAT)
        return dtype == TV_F64 ? TV_F64 : TV_F32;
    return tvi_integer_type(type->bits, type->kind == TV_KIND_INT);
}

/// Gives the values of codes, in the working type.
static tvi_node *decode(tvi_node *code, tv_dtype dtype)
{
    const tvi_type *type = &tvi_types[dtype];
    if (dtype == TV_BOOL)
        return tvi_flag(tvi_truth(code));
    if (type->kind == TV_KIND_INT && type->bits == 4)
        return tvi_with(OP_SUB, tvi_with(OP_XOR, tvi_convert(code, TV_I8), 8), 8);
    if (type->kind != TV_KIND_FLOAT || type->bits >= 32)
        return code;
    code = tvi_convert(code, TV_U32);
    return tvi_bitcast(dtype == TV_BF16               ? tvi_with(OP_SHIFT_LEFT, code, 16)
                       : type->specials == TVI_POWERS ? from_e8m0(code)
                                                      : from_minifloat(code, type),
                       TV_F32);
}

// Adding a power of two whose last bit is worth the result's last bit makes the device round. A
// float32 that it flushes would have given zero anyway.
static tvi_node *round_to_minifloat(const real *r, const tvi_type *type, int64_t highest_code)
{
    const tv_dtype source = r->type->part;
    const int dropped = r->type->mantissa_bits - type->mantissa_bits;
    const int64_t rebias = power_of_two(r->type, -type->bias), lowest = rebias + r->one;
    tvi_node *capped = tvi_with(OP_MIN, r->magnitude, (highest_code << dropped) + rebias);
    tvi_node *exponent = tvi_with(OP_MAX, tvi_with(OP_AND, capped, r->infinity), lowest);
    tvi_node *rounder = tvi_with(OP_ADD, exponent, dropped * r->one);
    tvi_node *sum = tvi_binary(OP_ADD, tvi_bitcast(capped, source), tvi_bitcast(rounder, source));
    tvi_node *mantissa = tvi_binary(OP_SUB, tvi_bitcast(sum, rounder->type), rounder);
    return tvi_binary(OP_ADD, mantissa,
                      tvi_with(OP_SHIFT_RIGHT, tvi_with(OP_SUB, exponent, lowest), dropped));
}

/// The two types share their exponents, so no power of two would be large enough for the above.
static tvi_node *round_to_bfloat16(const real *r, int64_t highest_code)
{
    tvi_node *capped = tvi_with(OP_MIN, r->magnitude, highest_code << 16);
    tvi_node *odd = tvi_with(OP_AND, tvi_with(OP_SHIFT_RIGHT, capped, 16), 1);
    return tvi_with(OP_SHIFT_RIGHT, tvi_binary(OP_ADD, tvi_with(OP_ADD, capped, 0x7fff), odd), 16);
}

/// Without `saturate`, overflow ends on the code after the largest: infinity or NaN.
static tvi_node *to_minifloat(const real *r, tv_dtype to, bool saturate)
{
    const tvi_type *type = &tvi_types[to];
    const int64_t sign_bit = INT64_C(1) << (type->bits - 1);
    const int64_t highest = (int64_t)type->largest_code + !saturate;
    tvi_node *code = to == TV_BF16 && r->type->bits == 32 ? round_to_bfloat16(r, highest)
                                                          : round_to_minifloat(r, type, highest);
    tvi_node *sign = tvi_with(OP_SHIFT_RIGHT, r->bits, r->type->bits - type->bits);
    sign = tvi_with(OP_AND, sign, sign_bit);
    if (type->specials == TVI_FNUZ)
        sign = except(sign, tvi_with(OP_EQUAL, code, 0), 0);
    bool nan_is_minus_zero = type->specials == TVI_FNUZ || type->specials == TVI_FINITE;
    code = except(code, is_nan(r), nan_is_minus_zero ? sign_bit : sign_bit - 1);
    return tvi_binary(OP_OR, code, sign);
}

static tvi_node *to_e8m0(const real *r, bool saturate)
{
    tvi_node *code = tvi_with(OP_ADD, tvi_with(OP_MIN, r->magnitude, r->infinity), r->one / 2);
    code = tvi_with(OP_SHIFT_RIGHT, code, r->type->mantissa_bits);
    if (r->type->bits == 32)
        code = except(code, tvi_with(OP_LESS, r->magnitude, E8M0_FIRST_TIE), 0);
    else
        code = tvi_with(OP_MAX, tvi_with(OP_SUB, code, r->type->bias - 127), 0);
    code = tvi_with(OP_MIN, code, E8M0_NAN - saturate);
    return except(code, tvi_binary(OP_OR, tvi_with(OP_LESS_EQUAL, r->bits, 0), is_nan(r)),
                  E8M0_NAN);
}

/// Keeps the 24 highest bits, and sets the last of them if any were lost. The float32 is then
/// exact, and rounding it further is as good as rounding once.
static tvi_node *to_odd_f32(tvi_node *x)
{
    const int bits = tvi_bits_of(x->type);
    if (bits < 32)
        return tvi_convert(x, TV_F32);
    tvi_node *magnitude = x;
    if (tvi_types[x->type].kind == TV_KIND_INT)
        magnitude = tvi_binary(OP_XOR, x, tvi_with(OP_SHIFT_RIGHT, x, bits - 1));
    tvi_node *unused = tvi_with(OP_MIN, tvi_unary(OP_LEADING_ZEROS, magnitude), bits - 24);
    tvi_node *lost =
        tvi_binary(OP_SHIFT_RIGHT, tvi_like(x, (INT64_C(1) << (bits - 24)) - 1), unused);
    tvi_node *carry = tvi_binary(OP_ADD, tvi_binary(OP_AND, x, lost), lost);
    return tvi_convert(tvi_binary(OP_AND, tvi_binary(OP_OR, x, carry), tvi_unary(OP_NOT, lost)),
                       TV_F32);
}

static tvi_node *to_float(tvi_node *x, tv_dtype to, bool saturate)
{
    if (tvi_bits_of(to) < 32) {
        real r = take_apart(tvi_is_float(x->type) ? x : to_odd_f32(x));
        tvi_node *code = tvi_types[to].specials == TVI_POWERS ? to_e8m0(&r, saturate)
                                                              : to_minifloat(&r, to, saturate);
        return tvi_convert(code, tvi_integer_type(tvi_bits_of(to), false));
    }
    if (!saturate || !tvi_is_float(x->type))
        return tvi_convert(x, to);
    real r = take_apart(tvi_convert(x, to));
    tvi_node *infinite = tvi_with(OP_EQUAL, r.magnitude, r.infinity);
    return tvi_bitcast(tvi_choose(infinite, tvi_with(OP_SUB, r.bits, 1), r.bits), to);
}

static tvi_node *clamp_integer(tvi_node *x, tv_dtype from, tv_dtype to)
{
    if (tvi_lowest_integer(from) < tvi_lowest_integer(to))
        x = tvi_with(OP_MAX, x, tvi_lowest_integer(to));
    if (tvi_highest_integer(from) > tvi_highest_integer(to))
        x = tvi_with(OP_MIN, x, (int64_t)tvi_highest_integer(to));
    return x;
}

// Not convert_sat(): what it makes of NaN differs between implementations.
static tvi_node *truncate_saturating(tvi_node *x, tv_dtype to)
{
    const tvi_type *source = &tvi_types[x->type];
    const bool is_signed = tvi_types[to].kind == TV_KIND_INT;
    const int64_t end = power_of_two(source, tvi_bits_of(to) - is_signed);
    const int64_t low = is_signed ? end | INT64_MIN >> (64 - source->bits) : 0;
    tvi_node *inside = tvi_binary(OP_AND, tvi_with(OP_GREATER, x, low), tvi_with(OP_LESS, x, end));
    tvi_node *whole =
        tvi_convert(tvi_choose(inside, x, tvi_like(x, 0)), tvi_bits_of(to) < 32 ? TV_I32 : to);
    whole = except(whole, tvi_with(OP_GREATER_EQUAL, x, end), (int64_t)tvi_highest_integer(to));
    return is_signed ? except(whole, tvi_with(OP_LESS_EQUAL, x, low), tvi_lowest_integer(to))
                     : whole;
}

/// Shifts the mantissa into place. NaN and infinity shift out to 0.
static tvi_node *truncate_wrapping(tvi_node *x, tv_dtype to)
{
    real r = take_apart(x);
    const int bits = (int)tvi_max(r.type->bits, tvi_bits_of(to));
    const tv_dtype word = tvi_integer_type(bits, false);
    tvi_node *magnitude = tvi_convert(r.magnitude, word);
    tvi_node *digits = tvi_with(OP_OR, tvi_with(OP_AND, magnitude, r.one - 1), r.one);
    tvi_node *up = tvi_with(OP_SUB, tvi_with(OP_SHIFT_RIGHT, magnitude, r.type->mantissa_bits),
                            r.type->bias + r.type->mantissa_bits);
    tvi_node *down = tvi_unary(OP_NEG, up);
    tvi_node *whole = tvi_choose(tvi_with(OP_LESS, down, bits),
                                 tvi_binary(OP_SHIFT_RIGHT, digits, down), tvi_like(digits, 0));
    whole = tvi_choose(tvi_with(OP_LESS, up, bits), tvi_binary(OP_SHIFT_LEFT, digits, up), whole);
    return tvi_choose(tvi_with(OP_LESS, r.bits, 0), tvi_unary(OP_NEG, whole), whole);
}

static tvi_node *to_integer(tvi_node *x, const tvi_step *step)
{
    const bool wrap = step->overflow == TV_OVERFLOW_WRAP;
    if (tvi_is_float(x->type)) {
        if (step->rounding != TV_ROUND_TOWARD_ZERO)
            x = tvi_unary(step->rounding == TV_ROUND_NEAREST_EVEN ? OP_RINT : OP_ROUND, x);
        x = wrap ? truncate_wrapping(x, step->to) : truncate_saturating(x, step->to);
    } else if (!wrap) {
        x = clamp_integer(x, step->from, step->to);
    }
    return tvi_bits_of(step->to) == 4 ? tvi_with(OP_AND, tvi_convert(x, TV_U8), 15)
                                      : tvi_convert(x, step->to);
}

tvi_node *tvi_convert_codes(tvi_node *code, const tvi_step *step)
{
    tvi_node *x = decode(code, step->from);
    if (step->to == TV_BOOL)
        return tvi_flag(
            tvi_with(OP_NOT_EQUAL, tvi_is_float(x->type) ? take_apart(x).magnitude : x, 0));
    if (tvi_is_integer(step->to))
        return to_integer(x, step);
    return to_float(x, step->to, step->overflow == TV_OVERFLOW_SATURATE);
}

/// The bits of the largest magnitude of a type that is not above that of `bound`.
static int64_t magnitude_within(double bound, const tvi_type *type)
{
    int64_t bits;
    memcpy(&bits, &bound, sizeof bits);
    bits &= INT64_MAX;
    if (type->bits == 64)
        return bits;
    return tvi_clamp((bits >> (52 - 23)) - ((int64_t)(1023 - 127) << 23), 0,
                     (int64_t)type->largest_code);
}

static tvi_node *real_fits(tvi_node *x, const tvi_step *step, const tvi_domain *domain)
{
    real r = take_apart(x);
    tvi_node *high = tvi_like(r.bits, magnitude_within(domain->high, r.type));
    tvi_node *low = tvi_like(r.bits, magnitude_within(domain->low, r.type));
    if (low->bits != high->bits)
        high = tvi_choose(tvi_with(OP_LESS, r.bits, 0), low, high);
    tvi_node *fits = tvi_binary(OP_LESS_EQUAL, r.magnitude, high);
    if (tvi_types[step->to].specials == TVI_POWERS)
        fits = tvi_binary(OP_AND, fits, tvi_with(OP_GREATER, r.bits, 0));
    if (domain->has_nan)
        fits = tvi_binary(OP_OR, fits, is_nan(&r));
    if (domain->has_infinity)
        fits = tvi_binary(OP_OR, fits, tvi_with(OP_EQUAL, r.magnitude, r.infinity));
    return fits;
}

tvi_node *tvi_codes_fit(tvi_node *code, const tvi_step *step)
{
    uint32_t host_mode = tvi_enter_float_mode();
    tvi_domain domain = tvi_step_domain(step);
    tvi_leave_float_mode(host_mode);

    tvi_node *x = decode(code, step->from);
    if (tvi_is_float(x->type))
        return real_fits(x, step, &domain);
    uint64_t highest = tvi_highest_integer(step->from);
    tvi_node *low = tvi_like(x, tvi_max(domain.integer_low, tvi_lowest_integer(step->from)));
    tvi_node *high =
        tvi_like(x, (int64_t)(domain.integer_high < highest ? domain.integer_high : highest));
    return tvi_binary(OP_AND, tvi_binary(OP_GREATER_EQUAL, x, low),
                      tvi_binary(OP_LESS_EQUAL, x, high));
}
