// Converting numbers without changing their size: byte order, and all that needs 64-bit lanes.
#include "cpu/kernels/floats.h"

static const int64_t F64_INFINITY = INT64_C(0x7ff) << 52;

SIMD_INLINE vu64 swap_bytes(vu64 v, int64_t width)
{
    v = (vu64)((vu16)v << 8 | (vu16)v >> 8);
    if (width >= 4)
        v = (vu64)((vu32)v << 16 | (vu32)v >> 16);
    return width == 8 ? v << 32 | v >> 32 : v;
}

SIMD_INLINE vu64 f64_to_integer(vf64 x, const tvi_convert_args *args)
{
    x = round_f64(x, args->rounding);
    // The processor itself can convert the usual values: those that fit 32 bits as well.
    if (!simd_any(~((vu64)(x >= (double)args->low_i32) & (vu64)(x <= (double)args->high_i32))))
        return (vu64)simd_widen_to_64(simd_f64_to_i32(x, x), 0, true);
    vu64 whole = wrap_f64(x);
    if (!args->saturate)
        return whole;
    whole = SIMD_SELECT(x > args->high_f64, SIMD_SPLAT(vu64, args->high_u64), whole);
    return SIMD_SELECT(x < args->low_f64, SIMD_SPLAT(vi64, args->low_i64), whole);
}

SIMD_INLINE vu64 f64_misfits(vf64 x, const tvi_convert_args *args)
{
    vi64 magnitude = (vi64)x & INT64_MAX;
    vi64 fits = (vi64)(x >= args->low_f64) & (vi64)(x <= args->high_f64);
    fits |= (vi64)(magnitude > F64_INFINITY) & -(int64_t)args->nan_fits;
    fits |= (vi64)(magnitude == F64_INFINITY) & -(int64_t)args->infinity_fits;
    return (vu64)~fits;
}

SIMD_INLINE vu64 clamp_integer(vu64 v, bool is_signed, const tvi_convert_args *args)
{
    if (is_signed) {
        int64_t high = args->high_u64 > INT64_MAX ? INT64_MAX : (int64_t)args->high_u64;
        v = SIMD_SELECT((vi64)v < args->low_i64, SIMD_SPLAT(vi64, args->low_i64), v);
        return SIMD_SELECT((vi64)v > high, SIMD_SPLAT(vi64, high), v);
    }
    uint64_t low = (uint64_t)tvi_max(args->low_i64, 0);
    v = SIMD_SELECT(v < low, SIMD_SPLAT(vu64, low), v);
    return SIMD_SELECT(v > args->high_u64, SIMD_SPLAT(vu64, args->high_u64), v);
}

/// A check gives nonzero where a value does not fit.
SIMD_INLINE vu64 apply(tvi_map map, vu64 v, const tvi_convert_args *args)
{
    switch (map) {
    case TVI_SWAP_16: return swap_bytes(v, 2);
    case TVI_SWAP_32: return swap_bytes(v, 4);
    case TVI_SWAP_64: return swap_bytes(v, 8);
    case TVI_CHECK_I64: return v ^ clamp_integer(v, true, args);
    case TVI_CHECK_U64: return v ^ clamp_integer(v, false, args);
    case TVI_CHECK_F64: return f64_misfits((vf64)v, args);
    case TVI_CLAMP_I64: return clamp_integer(v, true, args);
    case TVI_CLAMP_U64: return clamp_integer(v, false, args);
    case TVI_CLAMP_F64: return (vu64)clamp_f64((vf64)v, args->low_f64, args->high_f64);
    case TVI_I64_TO_F64: return (vu64)integer_to_f64(v, true, args->to_odd);
    case TVI_U64_TO_F64: return (vu64)integer_to_f64(v, false, args->to_odd);
    default: return f64_to_integer((vf64)v, args);
    }
}

SIMD_INLINE bool run(uint8_t *dst, const uint8_t *src, int64_t count, tvi_convert_args args,
                     bool stream, tvi_map map)
{
    const bool checks = map >= TVI_CHECK_I64 && map <= TVI_CHECK_F64;
    const int64_t width = map == TVI_SWAP_16 ? 2 : map == TVI_SWAP_32 ? 4 : 8;
    vu64 bad = {};
    EACH_BLOCK(block, count * width, 2 * SIMD_BYTES)
    {
        TVI_UNROLL
        for (int64_t at = 0; at < 2 * SIMD_BYTES; at += SIMD_BYTES) {
            vu64 v = apply(map, (vu64)simd_load(src + block + at), &args);
            if (checks)
                bad |= v;
            else
                simd_put(dst + block + at, (vu8)v, stream);
        }
    }
    return !simd_any(bad);
}

// clang-format off
#define EACH_MAP(X)                                                                               \
    X(SWAP_16) X(SWAP_32) X(SWAP_64) X(CHECK_I64) X(CHECK_U64) X(CHECK_F64)                       \
    X(CLAMP_I64) X(CLAMP_U64) X(CLAMP_F64) X(I64_TO_F64) X(U64_TO_F64) X(F64_TO_INT64)

#define DEFINE(map)                                                                               \
    static bool map_##map(uint8_t *dst, const uint8_t *src, int64_t count,                        \
                          const tvi_convert_args *args, bool stream)                              \
    {                                                                                             \
        return run(dst, src, count, *args, stream, TVI_##map);                                    \
    }
#define ENTRY(map) [TVI_##map] = map_##map,

EACH_MAP(DEFINE)

tvi_convert_kernel *const TIER(map)[TVI_MAPS] = {EACH_MAP(ENTRY)};
// clang-format on

bool TIER(zero_extend_64)(uint8_t *dst, const uint8_t *src, int64_t count,
                          const tvi_convert_args *args, bool stream)
{
    (void)args;
    EACH_BLOCK(at, count, SIMD_LANES)
    {
        vu64 v = {};
        TVI_UNROLL
        for (int lane = 0; lane < SIMD_LANES; lane++) {
            uint64_t real;
            memcpy(&real, src + 8 * (at + lane), sizeof real);
            v[2 * lane] = real;
        }
        simd_put(dst + 16 * at, (vu8)v, stream);
    }
    return true;
}
