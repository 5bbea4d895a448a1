// Arithmetic with a scale and an offset, between a load and a store of convert.c.
#include "cpu/kernels/lanes.h"

SIMD_INLINE vf32 to_whole(vf32 x, const tvi_convert_args *args)
{
    x = args->rounding == TV_ROUND_NEAREST_EVEN ? simd_round_f32(x)
                                                : simd_truncate_f32(round_f32(x, args->rounding));
    return (vf32)((vi32)x & ~((magnitude_of(x) > F32_INFINITY) & -(int32_t)!args->keep_nan));
}

/// The usual way to a short integer, where rounding may follow the clamp.
SIMD_INLINE vi32 quantize_quickly(vf32 x, vf32 scale, vf32 offset, const constants *c,
                                  tvi_store store)
{
    x = x / scale;
    // NOLINTNEXTLINE(misc-redundant-expression): NaN becomes 0.
    x = simd_round_f32((vf32)((vi32)x & (x == x))) + offset;
    vi32 code = __builtin_convertvector(clamp_f32(x, c->args.low_f32, c->args.high_f32), vi32);
    return code & (store == TVI_STORE_INT8 ? c->code_mask : 0xffff);
}

SIMD_INLINE vi32 compute(vf32 x, vf32 scale, vf32 offset, const constants *c, tvi_op op,
                         tvi_store store)
{
    if (op == TVI_QUANTIZE && (store == TVI_STORE_INT8 || store == TVI_STORE_INT16))
        return quantize_quickly(x, scale, offset, c, store);
    if (op == TVI_AFFINE)
        x = x * scale + offset;
    else if (op == TVI_DEQUANTIZE)
        x = (x - offset) * scale;
    else if (store == TVI_STORE_F32 && c->args.to->kind != TV_KIND_FLOAT)
        x = to_whole(x / scale, &c->args) + offset;
    else
        x = x / scale + offset;
    return encode((vi32)x, TVI_LOAD_F32, store, c);
}

SIMD_INLINE void run(uint8_t *dst, const uint8_t *src, int64_t count, const tvi_convert_args *args,
                     const tvi_factors *factors, bool stream, tvi_spacing spacing, tvi_op op,
                     tvi_load load, tvi_store store)
{
    constants c = constants_for(args, load, store);
    c.args.saturate = store != TVI_STORE_F32 && store != TVI_STORE_F16 && store != TVI_STORE_BF16;
    const float *scales = factors->scales, *offsets = factors->offsets;
    const int64_t offset_mask = factors->offset_mask, phase = factors->phase;
    const int shift = factors->shift;
    vf32 scale = SIMD_SPLAT(vf32, scales[0]), offset = SIMD_SPLAT(vf32, offsets[0]);
    EACH_BLOCK(at, count, SIMD_BYTES)
    {
        vi32 v[4];
        fetch_blocks_ahead(src, at, load);
        TVI_UNROLL
        for (int k = 0; k < 4; k++) {
            vi32 lanes = load_lanes(load, src + (at + k * SIMD_WORDS) * bytes_loaded(load), &c);
            if (spacing == TVI_ONE_FOR_EACH) {
                scale = (vf32)simd_load(scales + at + k * SIMD_WORDS);
                offset = (vf32)simd_load(offsets + (at & offset_mask) + k * SIMD_WORDS);
            } else if (spacing == TVI_ONE_FOR_A_BLOCK) {
                const int64_t block = (phase + at + k * SIMD_WORDS) >> shift;
                scale = SIMD_SPLAT(vf32, scales[block]);
                offset = SIMD_SPLAT(vf32, offsets[block & offset_mask]);
            }
            vf32 x = loads_floats(load) ? (vf32)lanes : __builtin_convertvector(lanes, vf32);
            v[k] = compute(x, scale, offset, &c, op, store);
        }
        store_block(dst + at * bytes_stored(store), v, true, store, stream);
    }
}

SIMD_INLINE void run_spaced(uint8_t *dst, const uint8_t *src, int64_t count,
                            const tvi_convert_args *args, const tvi_factors *factors, bool stream,
                            tvi_op op, tvi_load load, tvi_store store)
{
    if (factors->spacing == TVI_ONE_FOR_EACH)
        run(dst, src, count, args, factors, stream, TVI_ONE_FOR_EACH, op, load, store);
    else if (op == TVI_DEQUANTIZE && factors->spacing == TVI_ONE_FOR_A_BLOCK)
        run(dst, src, count, args, factors, stream, TVI_ONE_FOR_A_BLOCK, op, load, store);
    else
        run(dst, src, count, args, factors, stream, TVI_ONE_FOR_ALL, op, load, store);
}

// The usual pairs. Their stores take the default rules: see can_fuse() in cpu/route.c.
// clang-format off
#define TO_FLOATS(X, op, load) X(op, load, F32) X(op, load, F16) X(op, load, BF16)
#define FROM_CODES(X, op)                                                                         \
    TO_FLOATS(X, op, I8) TO_FLOATS(X, op, U8) TO_FLOATS(X, op, I16) TO_FLOATS(X, op, U16)         \
    TO_FLOATS(X, op, F32)
#define TO_CODES(X, load)                                                                         \
    X(QUANTIZE, load, INT8) X(QUANTIZE, load, INT16) X(QUANTIZE, load, F8) X(QUANTIZE, load, F32)
#define EACH_KERNEL(X)                                                                            \
    FROM_CODES(X, AFFINE) TO_FLOATS(X, AFFINE, F16) TO_FLOATS(X, AFFINE, BF16)                    \
    FROM_CODES(X, DEQUANTIZE) TO_FLOATS(X, DEQUANTIZE, I4) TO_FLOATS(X, DEQUANTIZE, U4)           \
    TO_FLOATS(X, DEQUANTIZE, F8) TO_CODES(X, F32) TO_CODES(X, F16) TO_CODES(X, BF16)

#define DEFINE(op, load, store)                                                                   \
    static void op##_##load##_to_##store(uint8_t *dst, const uint8_t *src, int64_t count,         \
                                         const tvi_convert_args *args,                            \
                                         const tvi_factors *factors, bool stream)                 \
    {                                                                                             \
        run_spaced(dst, src, count, args, factors, stream, KEY(op, load, store));                 \
    }
#define KEY(op, load, store) TVI_##op, TVI_LOAD_##load, TVI_STORE_##store
#define ENTRY(op, load, store)                                                                    \
    [TVI_##op][TVI_LOAD_##load][TVI_STORE_##store] = op##_##load##_to_##store,

EACH_KERNEL(DEFINE)

tvi_scale_kernel *const TIER(scale)[TVI_OPS][TVI_LOADS][TVI_STORES] = {EACH_KERNEL(ENTRY)};
// clang-format on

void TIER(affine_f64)(uint8_t *dst, const uint8_t *src, int64_t count, const tvi_convert_args *args,
                      const tvi_factors *factors, bool stream)
{
    (void)args;
    const double *scales = factors->scales, *offsets = factors->offsets;
    const bool vary = factors->spacing == TVI_ONE_FOR_EACH;
    const int64_t offset_mask = factors->offset_mask;
    vf64 scale = SIMD_SPLAT(vf64, scales[0]), offset = SIMD_SPLAT(vf64, offsets[0]);
    EACH_BLOCK(at, count, SIMD_BYTES / 8)
    {
        if (vary) {
            scale = (vf64)simd_load(scales + at);
            offset = (vf64)simd_load(offsets + (at & offset_mask));
        }
        simd_put(dst + 8 * at, (vu8)((vf64)simd_load(src + 8 * at) * scale + offset), stream);
    }
}
