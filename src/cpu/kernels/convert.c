// Converting numbers through lanes of 32 bits. A kernel is one way to load followed by one way to
// store; each way is written once, and the compiler makes the pairs.
#include "cpu/kernels/lanes.h"

SIMD_INLINE bool convert_blocks(uint8_t *dst, const uint8_t *src, int64_t count, const constants *c,
                                bool stream, tvi_load load, tvi_store store)
{
    vi32 bad = {};
    EACH_BLOCK(at, count, SIMD_BYTES)
    {
        vi32 v[4];
        fetch_blocks_ahead(src, at, load);
        TVI_UNROLL
        for (int k = 0; k < 4; k++) {
            vi32 lanes = load_lanes(load, src + (at + k * SIMD_WORDS) * bytes_loaded(load), c);
            v[k] = encode(lanes, load, store, c);
        }
        if (store == TVI_STORE_CHECK)
            bad |= v[0] | v[1] | v[2] | v[3];
        store_block(dst + at * bytes_stored(store), v, loads_floats(load), store, stream);
    }
    return !simd_any((vu64)bad);
}

/// Between integers of 8 and 16 bits, lanes of 16 bits do. A bias puts any of those in order as a
/// signed number.
SIMD_INLINE bool convert_short(uint8_t *dst, const uint8_t *src, int64_t count, const constants *c,
                               bool stream, tvi_load load, tvi_store store)
{
    const int32_t bias = load == TVI_LOAD_I8 ? 128 : load == TVI_LOAD_U16 ? INT16_MIN : 0;
    const int64_t low = c->args.saturate ? (int64_t)c->args.low_i32 + bias : INT16_MIN;
    const int64_t high = c->args.saturate ? (int64_t)c->args.high_i32 + bias : INT16_MAX;
    const vi16 lowest = SIMD_SPLAT(vi16, (int16_t)tvi_max(low, INT16_MIN));
    const vi16 highest = SIMD_SPLAT(vi16, (int16_t)tvi_min(high, INT16_MAX));
    const uint16_t mask = (uint16_t)c->code_mask;
    EACH_BLOCK(at, count, SIMD_BYTES)
    {
        vu16 v[2];
        fetch_blocks_ahead(src, at, load);
        TVI_UNROLL
        for (int k = 0; k < 2; k++) {
            const uint8_t *from = src + (at + k * SIMD_BYTES / 2) * bytes_loaded(load);
            vu16 x =
                bytes_loaded(load) == 1 ? simd_load_bytes_widened(from) : (vu16)simd_load(from);
            x = (vu16)simd_min_i16(simd_max_i16((vi16)(x ^ (uint16_t)bias), lowest), highest);
            v[k] = x - (uint16_t)bias;
            if (store == TVI_STORE_INT16)
                simd_put(dst + 2 * at + k * SIMD_BYTES, (vu8)v[k], stream);
        }
        if (store == TVI_STORE_INT8)
            simd_put(dst + at, simd_narrow_16_to_8(v[0] & mask, v[1] & mask), stream);
    }
    return true;
}

SIMD_INLINE bool convert(uint8_t *dst, const uint8_t *src, int64_t count,
                         const tvi_convert_args *args, bool stream, tvi_load load, tvi_store store)
{
    constants c = constants_for(args, load, store);
    const bool to_short = store == TVI_STORE_INT8 || store == TVI_STORE_INT16;
    if (to_short && load >= TVI_LOAD_I8 && load <= TVI_LOAD_U16)
        return convert_short(dst, src, count, &c, stream, load, store);
    if (load == TVI_LOAD_F64_AS_INT)
        c.args.saturate = false; // the load does that
    // The usual floats get a loop with the default rules as constants.
    if ((to_short || store == TVI_STORE_INT32) && args->saturate &&
        (load == TVI_LOAD_F32 || load == TVI_LOAD_F64_AS_INT) &&
        c.args.rounding == TV_ROUND_TOWARD_ZERO) {
        c.args.saturate = load == TVI_LOAD_F32;
        return convert_blocks(dst, src, count, &c, stream, load, store);
    }
    return convert_blocks(dst, src, count, &c, stream, load, store);
}

// The pairs that cpu/route.c routes through.
// clang-format off
#define TO_INTEGERS(X, load)     X(load, INT8) X(load, INT16) X(load, INT32)
#define TO_SHORT_FLOATS(X, load) X(load, F8) X(load, E8M0) X(load, F16) X(load, BF16)
#define TO_THE_REST(X, load)     X(load, CHECK) X(load, BOOL) X(load, F32) X(load, F64)
#define FROM_FLOAT(X, load)      TO_INTEGERS(X, load) TO_SHORT_FLOATS(X, load) TO_THE_REST(X, load)
#define FROM_SHORT_INT(X, load)  FROM_FLOAT(X, load) X(load, INT64)
#define EACH_PAIR(X)                                                                              \
    FROM_SHORT_INT(X, BOOL) FROM_SHORT_INT(X, I8) FROM_SHORT_INT(X, U8)                           \
    FROM_SHORT_INT(X, I4) FROM_SHORT_INT(X, U4) FROM_SHORT_INT(X, I16) FROM_SHORT_INT(X, U16)     \
    TO_INTEGERS(X, I32) TO_THE_REST(X, I32) X(I32, INT64) X(I32, ZERO_EXTENDED)                   \
    TO_INTEGERS(X, I64_SATURATE) X(I64_SATURATE, BOOL) TO_INTEGERS(X, I64_WRAP)                   \
    FROM_FLOAT(X, F8) FROM_FLOAT(X, E8M0) FROM_FLOAT(X, F16) FROM_FLOAT(X, BF16)                  \
    FROM_FLOAT(X, F32) TO_SHORT_FLOATS(X, I32_TO_ODD)                                             \
    X(I64_AS_F32, F32) TO_SHORT_FLOATS(X, I64_TO_ODD)                                             \
    TO_INTEGERS(X, U32_SATURATE) X(U32_AS_F32, F32) TO_SHORT_FLOATS(X, U32_TO_ODD)                \
    TO_INTEGERS(X, U64_SATURATE)                                                                  \
    TO_INTEGERS(X, F64_AS_INT) X(F64, F32) TO_SHORT_FLOATS(X, F64_TO_ODD) X(F64_TO_ODD, BOOL)

#define DEFINE(load, store)                                                                       \
    static bool load##_to_##store(uint8_t *dst, const uint8_t *src, int64_t count,                \
                                  const tvi_convert_args *args, bool stream)                      \
    {                                                                                             \
        return convert(dst, src, count, args, stream, TVI_LOAD_##load, TVI_STORE_##store);        \
    }
#define ENTRY(load, store) [TVI_LOAD_##load][TVI_STORE_##store] = load##_to_##store,

EACH_PAIR(DEFINE)

tvi_convert_kernel *const TIER(convert)[TVI_LOADS][TVI_STORES] = {EACH_PAIR(ENTRY)};
// clang-format on
