// The ways of a number into a lane of 32 bits, and out of it.
#pragma once

#include "cpu/kernels/floats.h"

typedef struct constants {
    tvi_convert_args args;
    minifloat from, to;
    int32_t code_mask;
} constants;

SIMD_INLINE bool loads_floats(tvi_load load)
{
    return load > TVI_LOAD_F64_AS_INT;
}

SIMD_INLINE int64_t bytes_loaded(tvi_load load)
{
    switch (load) {
    case TVI_LOAD_BOOL:
    case TVI_LOAD_I4:
    case TVI_LOAD_U4:
    case TVI_LOAD_I8:
    case TVI_LOAD_U8:
    case TVI_LOAD_F8:
    case TVI_LOAD_E8M0: return 1;
    case TVI_LOAD_I16:
    case TVI_LOAD_U16:
    case TVI_LOAD_F16:
    case TVI_LOAD_BF16: return 2;
    case TVI_LOAD_I32:
    case TVI_LOAD_I32_TO_ODD:
    case TVI_LOAD_U32_SATURATE:
    case TVI_LOAD_U32_AS_F32:
    case TVI_LOAD_U32_TO_ODD:
    case TVI_LOAD_F32: return 4;
    default: return 8;
    }
}

SIMD_INLINE int64_t bytes_stored(tvi_store store)
{
    switch (store) {
    case TVI_STORE_CHECK: return 0;
    case TVI_STORE_BOOL:
    case TVI_STORE_INT8:
    case TVI_STORE_F8:
    case TVI_STORE_E8M0: return 1;
    case TVI_STORE_INT16:
    case TVI_STORE_F16:
    case TVI_STORE_BF16: return 2;
    case TVI_STORE_INT32:
    case TVI_STORE_F32: return 4;
    default: return 8;
    }
}

/// Most 64-bit integers are small, and can take a shorter way.
SIMD_INLINE bool fit_i32(vi64 a, vi64 b)
{
    return !simd_any((((vu64)a + 0x80000000u) | ((vu64)b + 0x80000000u)) >> 32);
}

SIMD_INLINE vf32 i64_to_f32(vi64 a, vi64 b, bool to_odd)
{
    if (fit_i32(a, b)) {
        vi32 small = simd_narrow_to_32(a, b);
        return to_odd ? i32_to_odd_f32(small) : __builtin_convertvector(small, vf32);
    }
    vf64 wide_a = integer_to_f64((vu64)a, true, true), wide_b = integer_to_f64((vu64)b, true, true);
    return to_odd ? f64_to_odd_f32(wide_a, wide_b) : simd_f64_to_f32(wide_a, wide_b);
}

SIMD_INLINE vi32 saturate_to_i32(vi64 a, vi64 b)
{
    vi32 low = simd_narrow_to_32(a, b);
    if (fit_i32(a, b))
        return low;
    vi32 high = simd_narrow_to_32((vi64)((vu64)a >> 32), (vi64)((vu64)b >> 32));
    return SIMD_SELECT(high == low >> 31, low, (high >> 31) ^ INT32_MAX);
}

/// Takes the halves of unsigned numbers.
SIMD_INLINE vi32 saturate_unsigned(vi32 low, vi32 high)
{
    return (low | low >> 31 | (high != 0)) & INT32_MAX;
}

/// NaN gives 0.
SIMD_INLINE vf64 round_and_clamp(vf64 x, const tvi_convert_args *args)
{
    x = clamp_f64(round_f64(x, args->rounding), args->low_f64, args->high_f64);
    return (vf64)((vi64)x & (x <= args->high_f64));
}

SIMD_INLINE vi32 load_wide(tvi_load load, const uint8_t *src, const constants *c)
{
    vu8 a = simd_load(src), b = simd_load(src + SIMD_BYTES);
    switch (load) {
    case TVI_LOAD_I64_SATURATE: return saturate_to_i32((vi64)a, (vi64)b);
    case TVI_LOAD_U64_SATURATE:
        return saturate_unsigned(simd_narrow_to_32((vi64)a, (vi64)b),
                                 simd_narrow_to_32((vi64)((vu64)a >> 32), (vi64)((vu64)b >> 32)));
    case TVI_LOAD_I64_WRAP: return simd_narrow_to_32((vi64)a, (vi64)b);
    case TVI_LOAD_F64_AS_INT:
        return simd_f64_to_i32(round_and_clamp((vf64)a, &c->args),
                               round_and_clamp((vf64)b, &c->args));
    case TVI_LOAD_I64_AS_F32:
    case TVI_LOAD_I64_TO_ODD:
        return (vi32)i64_to_f32((vi64)a, (vi64)b, load == TVI_LOAD_I64_TO_ODD);
    case TVI_LOAD_F64: return (vi32)simd_f64_to_f32((vf64)a, (vf64)b);
    default: return (vi32)f64_to_odd_f32((vf64)a, (vf64)b);
    }
}

SIMD_INLINE vi32 load_lanes(tvi_load load, const uint8_t *src, const constants *c)
{
    switch (load) {
    case TVI_LOAD_BOOL: return simd_min_i32(simd_load_widened(src, 1, false), SIMD_SPLAT(vi32, 1));
    case TVI_LOAD_I4: return (vi32)((vu32)simd_load_widened(src, 1, false) << 28) >> 28;
    case TVI_LOAD_U4: return simd_load_widened(src, 1, false) & 15;
    case TVI_LOAD_I8: return simd_load_widened(src, 1, true);
    case TVI_LOAD_U8: return simd_load_widened(src, 1, false);
    case TVI_LOAD_I16: return simd_load_widened(src, 2, true);
    case TVI_LOAD_U16: return simd_load_widened(src, 2, false);
    case TVI_LOAD_I32:
    case TVI_LOAD_F32: return (vi32)simd_load(src);
    case TVI_LOAD_I32_TO_ODD: return (vi32)i32_to_odd_f32((vi32)simd_load(src));
    case TVI_LOAD_U32_SATURATE: return saturate_unsigned((vi32)simd_load(src), (vi32){});
    case TVI_LOAD_U32_AS_F32: return (vi32)u32_to_f32((vu32)simd_load(src));
    case TVI_LOAD_U32_TO_ODD: return (vi32)u32_to_odd_f32((vu32)simd_load(src));
    case TVI_LOAD_F8: return (vi32)from_minifloat(simd_load_widened(src, 1, false), &c->from);
    case TVI_LOAD_E8M0: return (vi32)from_e8m0(simd_load_widened(src, 1, false));
    case TVI_LOAD_BF16: return (vi32)((vu32)simd_load_widened(src, 2, false) << 16);
    case TVI_LOAD_F16:
#if SIMD_HAS_F16
        return (vi32)simd_load_f16(src);
#else
        return (vi32)from_minifloat(simd_load_widened(src, 2, false), &c->from);
#endif
    default: return load_wide(load, src, c);
    }
}

SIMD_INLINE vi32 misfits(vi32 lanes, bool is_float, const tvi_convert_args *args)
{
    if (!is_float)
        return (lanes < args->low_i32) | (lanes > args->high_i32);
    vf32 x = (vf32)lanes;
    vi32 fits = (x >= args->low_f32) & (x <= args->high_f32);
    fits |= (magnitude_of(x) > F32_INFINITY) & -(int32_t)args->nan_fits;
    fits |= (magnitude_of(x) == F32_INFINITY) & -(int32_t)args->infinity_fits;
    return ~fits;
}

SIMD_INLINE vi32 as_integer(vi32 lanes, bool is_float, tvi_store store,
                            const tvi_convert_args *args)
{
    if (!is_float) {
        if (!args->saturate)
            return lanes;
        lanes = simd_max_i32(lanes, SIMD_SPLAT(vi32, args->low_i32));
        return simd_min_i32(lanes, SIMD_SPLAT(vi32, args->high_i32));
    }
    vf32 x = round_f32((vf32)lanes, args->rounding);
    if (!args->saturate)
        return (vi32)wrap_f32(x);
    vf32 clamped = clamp_f32(x, args->low_f32, args->high_f32);
    vi32 whole = __builtin_convertvector((vf32)((vi32)clamped & (clamped <= args->high_f32)), vi32);
    // No float32 is INT32_MAX, so the clamp stops short of it.
    return store == TVI_STORE_INT32 ? whole | ((x > args->high_f32) & INT32_MAX) : whole;
}

/// Returns the bits to store, in the low end of each lane; for 64 bits, what will be widened.
SIMD_INLINE vi32 encode(vi32 lanes, tvi_load load, tvi_store store, const constants *c)
{
    const bool is_float = loads_floats(load);
    const tvi_convert_args *args = &c->args;
    vf32 x = is_float ? (vf32)lanes : __builtin_convertvector(lanes, vf32);
    switch (store) {
    case TVI_STORE_CHECK: return misfits(lanes, is_float, args);
    case TVI_STORE_BOOL: return ((is_float ? magnitude_of(x) : lanes) == 0) + 1;
    case TVI_STORE_INT8: return as_integer(lanes, is_float, store, args) & c->code_mask;
    case TVI_STORE_INT16: return as_integer(lanes, is_float, store, args) & 0xffff;
    case TVI_STORE_INT32:
    case TVI_STORE_INT64: return as_integer(lanes, is_float, store, args);
    case TVI_STORE_ZERO_EXTENDED:
    case TVI_STORE_F64: return lanes;
    case TVI_STORE_F8: return to_minifloat(x, &c->to, args->saturate);
    case TVI_STORE_E8M0: return to_e8m0(x, args->saturate);
    default: break;
    }
    if (args->saturate)
        x = clamp_f32(x, args->low_f32, args->high_f32);
    if (store == TVI_STORE_F16 && !SIMD_HAS_F16)
        return to_minifloat(x, &c->to, false);
    if (store != TVI_STORE_BF16)
        return (vi32)x;
    return bytes_loaded(load) == 1 ? (vi32)((vu32)x >> 16) : to_bfloat16(x); // a byte is exact
}

/// Packs four encoded vectors, and returns vector `part` of the result.
SIMD_INLINE vu8 pack(const vi32 v[4], int part, bool is_float, tvi_store store)
{
#if SIMD_HAS_F16
    if (store == TVI_STORE_F16)
        return simd_to_f16((vf32)v[part + part], (vf32)v[part + part + 1]);
#endif
    switch (bytes_stored(store)) {
    case 1: return simd_narrow_to_8(v[0], v[1], v[2], v[3]);
    case 2: return simd_narrow_to_16(v[part + part], v[part + part + 1]);
    case 4: return (vu8)v[part];
    default: break;
    }
    if (store != TVI_STORE_F64)
        return (vu8)simd_widen_to_64(v[part / 2], part % 2, store == TVI_STORE_INT64);
    return (vu8)(is_float ? simd_f32_to_f64((vf32)v[part / 2], part % 2)
                          : simd_i32_to_f64(v[part / 2], part % 2));
}

SIMD_INLINE constants constants_for(const tvi_convert_args *args, tvi_load load, tvi_store store)
{
    constants c = {.args = *args};
    if (load == TVI_LOAD_F8 || load == TVI_LOAD_F16)
        c.from = minifloat_of(args->from);
    if (store == TVI_STORE_F8 || store == TVI_STORE_F16)
        c.to = minifloat_of(args->to);
    if (store == TVI_STORE_INT8)
        c.code_mask = (1 << args->to->bits) - 1;
    return c;
}

SIMD_INLINE void fetch_blocks_ahead(const uint8_t *src, int64_t at, tvi_load load)
{
    TVI_UNROLL
    for (int64_t byte = 0; byte < 8 * SIMD_BYTES; byte += TVI_CACHE_LINE)
        if (byte < bytes_loaded(load) * SIMD_BYTES)
            fetch_ahead(src + at * bytes_loaded(load) + byte, 1);
}

/// Stores a block: four encoded vectors.
SIMD_INLINE void store_block(uint8_t *dst, const vi32 v[4], bool is_float, tvi_store store,
                             bool stream)
{
    TVI_UNROLL
    for (int part = 0; part < 8; part++)
        if (part < bytes_stored(store))
            simd_put(dst + part * SIMD_BYTES, pack(v, part, is_float, store), stream);
}
