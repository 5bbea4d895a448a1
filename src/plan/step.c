// The rules for converting values, apart from any machine that applies them.
#include "plan/step.h"

#include "base/error.h"
#include "base/text.h"
#include "layout/dtype.h"

#include <float.h>
#include <string.h>

tv_status tv_rounding_from_name(const char *name, tv_rounding *rounding)
{
    static const char *const NAMES[] = {" default", "toward_zero", "nearest_even", "nearest_away"};
    return tvi_find_choice("rounding", NAMES, 4, name, (unsigned *)rounding);
}

tv_status tv_overflow_from_name(const char *name, tv_overflow *overflow)
{
    static const char *const NAMES[] = {" default", "saturate", "wrap", "error"};
    return tvi_find_choice("overflow", NAMES, 4, name, (unsigned *)overflow);
}

tv_status tvi_step_init(tvi_step *step, tv_dtype from, tv_dtype to, tv_rounding rounding,
                        tv_overflow overflow)
{
    if ((unsigned)rounding > TV_ROUND_NEAREST_AWAY)
        return TVI_FAIL(TV_ERR_ARGUMENT, "%d is not a tv_rounding", (int)rounding);
    if ((unsigned)overflow > TV_OVERFLOW_ERROR)
        return TVI_FAIL(TV_ERR_ARGUMENT, "%d is not a tv_overflow", (int)overflow);
    const tvi_type *result = &tvi_types[to];
    if (tvi_types[from].kind == TV_KIND_COMPLEX && result->kind != TV_KIND_COMPLEX && to != TV_BOOL)
        return TVI_FAIL(TV_ERR_TYPE, "cannot convert %s to %s: the imaginary parts would be lost",
                        tvi_types[from].name, result->name);

    if (rounding == TV_ROUND_DEFAULT)
        rounding = TV_ROUND_TOWARD_ZERO;
    if (overflow == TV_OVERFLOW_DEFAULT)
        overflow =
            tvi_is_integer(to) || result->bits <= 8 ? TV_OVERFLOW_SATURATE : TV_OVERFLOW_WRAP;
    if (overflow == TV_OVERFLOW_WRAP && result->specials == TVI_FINITE)
        overflow = TV_OVERFLOW_SATURATE;
    *step = (tvi_step){.from = from, .to = to, .rounding = rounding, .overflow = overflow};
    return TV_OK;
}

/// The next double toward zero.
static double just_inside(double bound)
{
    uint64_t bits;
    memcpy(&bits, &bound, sizeof bits);
    bits--;
    memcpy(&bound, &bits, sizeof bound);
    return bound;
}

static tvi_domain integer_domain(tv_dtype to, tv_rounding rounding)
{
    tvi_domain domain = {.integer_low = tvi_lowest_integer(to),
                         .integer_high = tvi_highest_integer(to)};
    double low = (double)domain.integer_low;
    uint64_t half_of_end = domain.integer_high / 2 + 1;
    double end = 2 * (double)half_of_end;
    double slack = rounding == TV_ROUND_TOWARD_ZERO ? 1 : 0.5;

    // The highest integer is odd and the lowest even, so only the lower tie can round inward.
    domain.high = just_inside(end - (1 - slack));
    domain.low = low - slack;
    if (rounding != TV_ROUND_NEAREST_EVEN && domain.low != low)
        domain.low = just_inside(domain.low);
    return domain;
}

static tvi_domain float_domain(tv_dtype to)
{
    const tvi_type *type = &tvi_types[to];
    tvi_domain domain = {.high = DBL_MAX,
                         .has_nan = type->specials != TVI_FINITE,
                         .has_infinity = type->specials == TVI_IEEE};
    if (to != TV_F64) {
        uint64_t largest = type->largest_code;
        double tie = (tvi_value_of_code(to, largest) + tvi_value_of_code(to, largest + 1)) / 2;
        bool tie_rounds_down = largest % 2 == 0 && type->specials != TVI_POWERS;
        domain.high = tie_rounds_down ? tie : just_inside(tie);
    }
    bool small = domain.high < 0x1p63;
    domain.low = -domain.high;
    domain.integer_high = small ? (uint64_t)domain.high : UINT64_MAX;
    domain.integer_low = small ? (int64_t)domain.low : INT64_MIN;
    if (type->specials == TVI_POWERS) {
        domain.low = DBL_TRUE_MIN;
        domain.integer_low = 1;
    }
    return domain;
}

tvi_domain tvi_step_domain(const tvi_step *step)
{
    return tvi_is_integer(step->to) ? integer_domain(step->to, step->rounding)
                                    : float_domain(tvi_types[step->to].part);
}

bool tvi_step_can_fail(const tvi_step *step)
{
    tv_dtype source_type = step->op == TVI_QUANTIZE ? TV_F32 : step->from;
    if (step->overflow != TV_OVERFLOW_ERROR || source_type == step->to || step->to == TV_BOOL)
        return false;
    tv_dtype from = tvi_types[source_type].part, to = tvi_types[step->to].part;
    const tvi_type *source = &tvi_types[from];
    if (source->kind == TV_KIND_FLOAT)
        return !(to == TV_F64 || (to == TV_F32 && from != TV_F64));
    tvi_domain domain = tvi_step_domain(step);
    return tvi_lowest_integer(from) < domain.integer_low ||
           tvi_highest_integer(from) > domain.integer_high;
}
