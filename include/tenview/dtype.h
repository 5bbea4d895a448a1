// Element types.
#ifndef TENVIEW_DTYPE_H
#define TENVIEW_DTYPE_H

#include "base.h"

TV_BEGIN_DECLS

typedef enum tv_dtype {
    TV_NO_DTYPE = 0,
    TV_BOOL, ///< one byte; any value but 0 is true
    TV_I8,
    TV_U8,
    TV_I16,
    TV_U16,
    TV_I32,
    TV_U32,
    TV_I64,
    TV_U64,
    TV_F16,
    TV_BF16,
    TV_F32,
    TV_F64,
    TV_F8_E4M3FN,
    TV_F8_E4M3FNUZ,
    TV_F8_E5M2,
    TV_F8_E5M2FNUZ,
    TV_F8_E8M0FNU,
    TV_C64,
    TV_C128,
    // These lie two to a byte, the first in its low half. A single value is the low half of a byte.
    TV_I4,
    TV_U4,
    TV_F4_E2M1FN,
    TV_DTYPE_END, ///< one past the last type, for loops
} tv_dtype;

typedef enum tv_kind {
    TV_NO_KIND = 0,
    TV_KIND_BOOL,
    TV_KIND_INT,
    TV_KIND_UINT,
    TV_KIND_FLOAT,
    TV_KIND_COMPLEX,
} tv_kind;

/// The name that NumPy or ml_dtypes gives the type, such as "bfloat16"; "invalid" for no type.
TV_API const char *tv_dtype_name(tv_dtype dtype);

/// The type with this name, or with a usual short one ("fp16", "bf16", "half", "torch.uint8"), in
/// any letter case. Fails with TV_ERR_TYPE and returns TV_NO_DTYPE for an unknown name, and for
/// one that means different types in different tools ("float", "i8").
TV_API tv_dtype tv_dtype_from_name(const char *name);

TV_API tv_kind tv_dtype_kind(tv_dtype dtype);

/// The size of one element in bits, or the bytes that it takes alone; 0 for no type.
TV_API int tv_dtype_bits(tv_dtype dtype);
TV_API size_t tv_dtype_size(tv_dtype dtype);

/// The bytes that `count` packed elements take.
TV_API size_t tv_packed_size(tv_dtype dtype, int64_t count);

/// The widest type of the same kind, which holds every value exactly: int64 (for bool too), uint64,
/// float64 or complex128.
TV_API tv_dtype tv_dtype_widest(tv_dtype dtype);

/// One value of any type. All zeros stand for the number 0.
typedef struct tv_scalar {
    tv_dtype dtype;
    unsigned char bytes[16];
} tv_scalar;

/// Copies a value of type `dtype`. TV_SCALAR(2.5f) takes the type from C.
TV_API tv_scalar tv_scalar_of(tv_dtype dtype, const void *value);

/// Writes the value in decimal, with enough digits to tell it from its neighbours.
TV_API size_t tv_scalar_text(const tv_scalar *scalar, char *text, size_t size);

TV_END_DECLS

#define TV_SCALAR(value) tv_scalar_of(TV_DTYPE_OF(value), TV_ADDRESS_OF_(value))

// TV_DTYPE_OF(x) is the tv_dtype of a C expression.
// clang-format off
#ifdef __cplusplus
#include <complex>
#include <type_traits>
template <class T> constexpr tv_dtype tv_dtype_of_()
{
    if constexpr (std::is_same_v<T, bool>) return TV_BOOL;
    else if constexpr (std::is_same_v<T, float>) return TV_F32;
    else if constexpr (std::is_same_v<T, double>) return TV_F64;
    else if constexpr (std::is_same_v<T, std::complex<float>>) return TV_C64;
    else if constexpr (std::is_same_v<T, std::complex<double>>) return TV_C128;
    else {
        static_assert(std::is_integral_v<T>, "tenview has no such element type");
        constexpr int as_signed = sizeof(T) == 1 ? TV_I8 : sizeof(T) == 2 ? TV_I16
                                : sizeof(T) == 4 ? TV_I32 : TV_I64;
        return static_cast<tv_dtype>(as_signed + std::is_unsigned_v<T>);
    }
}
template <class T> constexpr const void *tv_address_of_(const T &value) { return &value; }
#define TV_DTYPE_OF(x) tv_dtype_of_<std::decay_t<decltype(x)>>()
#define TV_ADDRESS_OF_(x) tv_address_of_(x)
#else
#define TV_ADDRESS_OF_(x) ((__typeof__(x)[]){x})
#define TV_DTYPE_OF(x) _Generic((x),                                                              \
    bool: TV_BOOL, signed char: TV_I8, unsigned char: TV_U8, short: TV_I16,                       \
    unsigned short: TV_U16, int: TV_I32, unsigned: TV_U32, long: TV_I64, unsigned long: TV_U64,   \
    long long: TV_I64, unsigned long long: TV_U64, float: TV_F32, double: TV_F64,                 \
    float _Complex: TV_C64, double _Complex: TV_C128)
#endif
// clang-format on

#endif
