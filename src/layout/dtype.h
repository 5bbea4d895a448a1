// The facts about each element type.
#pragma once

#include <tenview/dtype.h>

/// How a float type spends its highest codes.
typedef enum tvi_specials {
    TVI_IEEE,   ///< infinities and NaNs
    TVI_FN,     ///< no infinity; all ones is NaN
    TVI_FNUZ,   ///< no infinity; the code of -0 is NaN
    TVI_POWERS, ///< no sign, zero or infinity; all ones is NaN
} tvi_specials;

typedef struct tvi_type {
    const char *name;
    tv_kind kind;
    int bits;
    uint8_t dlpack_code;
    tv_dtype part; ///< the type of each half of a complex number; otherwise the type itself
    // Floats only:
    int mantissa_bits;
    int bias;
    uint64_t largest_code; ///< the bits of the largest finite value
    tvi_specials specials;
} tvi_type;

extern const tvi_type tvi_types[TV_DTYPE_END];

static inline bool tvi_dtype_exists(tv_dtype dtype)
{
    return dtype > TV_NO_DTYPE && dtype < TV_DTYPE_END;
}

static inline bool tvi_is_integer(tv_dtype dtype)
{
    return tvi_types[dtype].kind == TV_KIND_INT || tvi_types[dtype].kind == TV_KIND_UINT;
}

static inline int64_t tvi_bytes_of(tv_dtype dtype)
{
    return tvi_types[dtype].bits / 8;
}

tv_status tvi_check_dtype(tv_dtype dtype);

/// The range of an integer type, or of bool.
int64_t tvi_lowest_integer(tv_dtype dtype);
uint64_t tvi_highest_integer(tv_dtype dtype);

/// The value of a positive normal code of a float type. One past the largest code is allowed
/// (except in float64), and gives the value that would come next.
double tvi_value_of_code(tv_dtype dtype, uint64_t code);
