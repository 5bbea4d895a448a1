// Converting numbers through lanes of 32 bits. A kernel is one way to load followed by one way to
// store; each way is written once, and the compiler makes the pairs.
#include "cpu/kernels/lanes.h"

SIMD_INLINE bool convert(uint8_t *dst, const uint8_t *src, int64_t count,
                         const tvi_convert_args *args, bool stream, tvi_load load, tvi_store store)
{
    const bool is_float = loads_floats(load);
    const constants c = constants_for(args, load, store);
    vi32 bad = {};
    EACH_BLOCK(at, count, SIMD_BYTES)
    {
        vi32 v[4];
        fetch_blocks_ahead(src, at, load);
        TVI_UNROLL
        for (int k = 0; k < 4; k++) {
            vi32 lanes = load_lanes(load, src + (at + k * SIMD_WORDS) * bytes_loaded(load), &c);
            v[k] = encode(lanes, is_float, store, &c);
        }
        if (store == TVI_STORE_CHECK)
            bad |= v[0] | v[1] | v[2] | v[3];
        store_block(dst + at * bytes_stored(store), v, is_float, store, stream);
    }
    return !simd_any((vu64)bad);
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
