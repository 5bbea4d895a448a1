// The facts about each element type.
#pragma once

#include <tenview/dtype.h>

/// How a float type spends its highest codes.
typedef enum tvi_specials {
    TVI_IEEE,   ///< infinities and NaNs
    TVI_FN,     ///< no infinity; all ones is NaN
    TVI_FNUZ,   ///< no infinity; the code of -0 is NaN
    TVI_POWERS, ///< no sign, zero or infinity; all ones is NaN
    TVI_FINITE, ///< no infinity or NaN
} tvi_specials;

typedef struct tvi_type {
    const char *name;
    tv_kind kind;
    int bits;
    uint8_t dlpack_code;
    tv_dtype part; ///< the type of each half of a complex number; otherwise that of the values
    // Floats only:
    int mantissa_bits;
    int bias;
    uint64_t largest_code; ///< the bits of the largest finite value
    tvi_specials specials;
} tvi_type;

/// In a layout, and nowhere else, a 4-bit type may be *unpacked*: each element has a byte to
/// itself. Kernels see 4-bit elements only in that form.
#define TVI_UNPACKED(dtype) ((tv_dtype)((dtype) + TV_DTYPE_END - TV_I4))

extern const tvi_type tvi_types[TVI_UNPACKED(TV_DTYPE_END)];

static inline bool tvi_is_half_byte(tv_dtype dtype)
{
    return tvi_types[dtype].bits == 4;
}

/// The form in which an element of any type takes whole bytes.
static inline tv_dtype tvi_unpacked(tv_dtype dtype)
{
    return tvi_is_half_byte(dtype) ? TVI_UNPACKED(dtype) : dtype;
}

/// The type of the values in a layout.
static inline tv_dtype tvi_value_type(tv_dtype dtype)
{
    return dtype < TV_DTYPE_END ? dtype : tvi_types[dtype].part;
}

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
    return (tvi_types[dtype].bits + 7) / 8;
}

/// For a count within the limit on a tensor's size.
static inline int64_t tvi_bytes_for(tv_dtype dtype, int64_t count)
{
    return (count * tvi_types[dtype].bits + 7) / 8;
}

/// The float type in which arithmetic on a real type is done.
static inline tv_dtype tvi_arithmetic_type(tv_dtype dtype)
{
    return tvi_types[dtype].bits >= 32 && dtype != TV_F32 ? TV_F64 : TV_F32;
}

tv_status tvi_check_dtype(tv_dtype dtype);

/// The range of an integer type, or of bool.
int64_t tvi_lowest_integer(tv_dtype dtype);
uint64_t tvi_highest_integer(tv_dtype dtype);

/// The value of a positive normal code of a float type. One past the largest code is allowed
/// (except in float64), and gives the value that would come next.
double tvi_value_of_code(tv_dtype dtype, uint64_t code);
