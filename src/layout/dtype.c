// The table of element types, and their names.
#include "layout/dtype.h"

#include "base/error.h"
#include "base/text.h"
#include "common/arith.h"

#include <string.h>

// clang-format off
const tvi_type tvi_types[TVI_UNPACKED(TV_DTYPE_END)] = {
    [TV_NO_DTYPE]    = {.name = "invalid"},
    //                  name               kind             bits DLPack part        mantissa bias largest code
    [TV_BOOL]        = {"bool",            TV_KIND_BOOL,      8,  6, TV_BOOL,         0,    0, 0, 0},
    [TV_I8]          = {"int8",            TV_KIND_INT,       8,  0, TV_I8,           0,    0, 0, 0},
    [TV_U8]          = {"uint8",           TV_KIND_UINT,      8,  1, TV_U8,           0,    0, 0, 0},
    [TV_I16]         = {"int16",           TV_KIND_INT,      16,  0, TV_I16,          0,    0, 0, 0},
    [TV_U16]         = {"uint16",          TV_KIND_UINT,     16,  1, TV_U16,          0,    0, 0, 0},
    [TV_I32]         = {"int32",           TV_KIND_INT,      32,  0, TV_I32,          0,    0, 0, 0},
    [TV_U32]         = {"uint32",          TV_KIND_UINT,     32,  1, TV_U32,          0,    0, 0, 0},
    [TV_I64]         = {"int64",           TV_KIND_INT,      64,  0, TV_I64,          0,    0, 0, 0},
    [TV_U64]         = {"uint64",          TV_KIND_UINT,     64,  1, TV_U64,          0,    0, 0, 0},
    [TV_F16]         = {"float16",         TV_KIND_FLOAT,    16,  2, TV_F16,         10,   15, 0x7bff,             TVI_IEEE},
    [TV_BF16]        = {"bfloat16",        TV_KIND_FLOAT,    16,  4, TV_BF16,         7,  127, 0x7f7f,             TVI_IEEE},
    [TV_F32]         = {"float32",         TV_KIND_FLOAT,    32,  2, TV_F32,         23,  127, 0x7f7fffff,         TVI_IEEE},
    [TV_F64]         = {"float64",         TV_KIND_FLOAT,    64,  2, TV_F64,         52, 1023, 0x7fefffffffffffff, TVI_IEEE},
    [TV_F8_E4M3FN]   = {"float8_e4m3fn",   TV_KIND_FLOAT,     8, 10, TV_F8_E4M3FN,    3,    7, 0x7e,               TVI_FN},
    [TV_F8_E4M3FNUZ] = {"float8_e4m3fnuz", TV_KIND_FLOAT,     8, 11, TV_F8_E4M3FNUZ,  3,    8, 0x7f,               TVI_FNUZ},
    [TV_F8_E5M2]     = {"float8_e5m2",     TV_KIND_FLOAT,     8, 12, TV_F8_E5M2,      2,   15, 0x7b,               TVI_IEEE},
    [TV_F8_E5M2FNUZ] = {"float8_e5m2fnuz", TV_KIND_FLOAT,     8, 13, TV_F8_E5M2FNUZ,  2,   16, 0x7f,               TVI_FNUZ},
    [TV_F8_E8M0FNU]  = {"float8_e8m0fnu",  TV_KIND_FLOAT,     8, 14, TV_F8_E8M0FNU,   0,  127, 0xfe,               TVI_POWERS},
    [TV_C64]         = {"complex64",       TV_KIND_COMPLEX,  64,  5, TV_F32,          0,    0, 0, 0},
    [TV_C128]        = {"complex128",      TV_KIND_COMPLEX, 128,  5, TV_F64,          0,    0, 0, 0},
    [TV_I4]          = {"int4",            TV_KIND_INT,       4,  0, TV_I4,           0,    0, 0, 0},
    [TV_U4]          = {"uint4",           TV_KIND_UINT,      4,  1, TV_U4,           0,    0, 0, 0},
    [TV_F4_E2M1FN]   = {"float4_e2m1fn",   TV_KIND_FLOAT,     4, 17, TV_F4_E2M1FN,    1,    1, 0x7,                TVI_FINITE},
    [TVI_UNPACKED(TV_I4)]        = {.name = "unpacked int4",          .bits = 8, .part = TV_I4},
    [TVI_UNPACKED(TV_U4)]        = {.name = "unpacked uint4",         .bits = 8, .part = TV_U4},
    [TVI_UNPACKED(TV_F4_E2M1FN)] = {.name = "unpacked float4_e2m1fn", .bits = 8, .part = TV_F4_E2M1FN},
};
// clang-format on

static const struct {
    const char *name;
    tv_dtype dtype;
} ALIASES[] = {
    {"half", TV_F16},
    {"fp16", TV_F16},
    {"f16", TV_F16},
    {"bf16", TV_BF16},
    {"single", TV_F32},
    {"fp32", TV_F32},
    {"f32", TV_F32},
    {"double", TV_F64},
    {"fp64", TV_F64},
    {"f64", TV_F64},
    {"i16", TV_I16},
    {"u16", TV_U16},
    {"i32", TV_I32},
    {"u32", TV_U32},
    {"i64", TV_I64},
    {"u64", TV_U64},
    {"i1", TV_I8},
    {"u1", TV_U8},
    {"i2", TV_I16},
    {"u2", TV_U16},
    {"f2", TV_F16},
    {"bool_", TV_BOOL},
    {"fp4", TV_F4_E2M1FN},
    {"float4", TV_F4_E2M1FN},
    {"float4e2m1", TV_F4_E2M1FN},
};

static const struct {
    const char *name;
    const char *meanings;
} AMBIGUOUS[] = {
    {"float", "float32 or float64"},
    {"int", "int32 or int64"},
    {"complex", "complex64 or complex128"},
    {"i8", "int8 or int64"},
    {"u8", "uint8 or uint64"},
    {"f8", "float64 or a float8 type"},
    {"f4", "float32 or a float4 type"},
    {"i4", "int32 or int4"},
    {"u4", "uint32 or uint4"},
    {"fp8", "float8_e4m3fn or float8_e5m2"},
    {"float8", "float8_e4m3fn or float8_e5m2"},
};

static const tvi_type *facts(tv_dtype dtype)
{
    return &tvi_types[tvi_dtype_exists(dtype) ? dtype : TV_NO_DTYPE];
}

const char *tv_dtype_name(tv_dtype dtype)
{
    return facts(dtype)->name;
}

tv_kind tv_dtype_kind(tv_dtype dtype)
{
    return facts(dtype)->kind;
}

int tv_dtype_bits(tv_dtype dtype)
{
    return facts(dtype)->bits;
}

size_t tv_dtype_size(tv_dtype dtype)
{
    return tv_packed_size(dtype, 1);
}

size_t tv_packed_size(tv_dtype dtype, int64_t count)
{
    return count > 0 ? ((size_t)count * (size_t)facts(dtype)->bits + 7) / 8 : 0;
}

tv_dtype tv_dtype_widest(tv_dtype dtype)
{
    static const tv_dtype WIDEST[] = {[TV_KIND_BOOL] = TV_I64,
                                      [TV_KIND_INT] = TV_I64,
                                      [TV_KIND_UINT] = TV_U64,
                                      [TV_KIND_FLOAT] = TV_F64,
                                      [TV_KIND_COMPLEX] = TV_C128};
    return WIDEST[facts(dtype)->kind];
}

static void fail_unknown_name(const char *name, const char *word)
{
    for (size_t i = 0; i < TVI_LENGTH(AMBIGUOUS); i++) {
        if (strcmp(word, AMBIGUOUS[i].name) == 0) {
            tv_fail(TV_ERR_TYPE, "type '%s' is ambiguous: it can mean %s", name,
                    AMBIGUOUS[i].meanings);
            return;
        }
    }
    char names[512];
    tvi_text text = tvi_text_start(names, sizeof names);
    for (tv_dtype dtype = TV_BOOL; dtype < TV_DTYPE_END; dtype++)
        tvi_text_add(&text, "%s%s", dtype == TV_BOOL ? "" : ", ", tvi_types[dtype].name);
    tv_fail(TV_ERR_TYPE, "unknown type '%.100s'; the types are %s", name, names);
}

tv_dtype tv_dtype_from_name(const char *name)
{
    if (TVI_GIVEN(name) != TV_OK)
        return TV_NO_DTYPE;
    tvi_keyword keyword = tvi_keyword_of(name);
    const char *dot = strrchr(keyword.chars, '.');
    const char *word = dot ? dot + 1 : keyword.chars;

    for (tv_dtype dtype = TV_BOOL; dtype < TV_DTYPE_END; dtype++)
        if (strcmp(word, tvi_types[dtype].name) == 0)
            return dtype;
    for (size_t i = 0; i < TVI_LENGTH(ALIASES); i++)
        if (strcmp(word, ALIASES[i].name) == 0)
            return ALIASES[i].dtype;
    fail_unknown_name(name, word);
    return TV_NO_DTYPE;
}

tv_status tvi_check_dtype(tv_dtype dtype)
{
    if (tvi_dtype_exists(dtype))
        return TV_OK;
    return TVI_FAIL(TV_ERR_TYPE, "%d is not an element type", (int)dtype);
}

int64_t tvi_lowest_integer(tv_dtype dtype)
{
    return tvi_types[dtype].kind == TV_KIND_INT ? -(int64_t)tvi_highest_integer(dtype) - 1 : 0;
}

uint64_t tvi_highest_integer(tv_dtype dtype)
{
    const tvi_type *type = &tvi_types[dtype];
    if (type->kind == TV_KIND_BOOL)
        return 1;
    return UINT64_MAX >> (64 - type->bits + (type->kind == TV_KIND_INT));
}

double tvi_value_of_code(tv_dtype dtype, uint64_t code)
{
    const tvi_type *type = &tvi_types[dtype];
    uint64_t bits = (code << (52 - type->mantissa_bits)) + ((uint64_t)(1023 - type->bias) << 52);
    double value;
    memcpy(&value, &bits, sizeof value);
    return value;
}
