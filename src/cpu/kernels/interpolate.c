// Linear interpolation between rows, and along a row: bytes in fixed point, and floats as they are.
#include "cpu/kernels/tier.h"

// Equal neighbours give themselves, so that flat areas stay flat, infinite ones too.
#define DEFINE_BLEND(name, real, vector)                                                           \
    SIMD_INLINE void name(uint8_t *dst, const uint8_t *a, const uint8_t *b, int64_t count,         \
                          double weight)                                                           \
    {                                                                                              \
        const real second = (real)weight, first = 1 - second;                                      \
        const int64_t size = sizeof(real), bytes = count * size;                                   \
        EACH_BLOCK(at, bytes, SIMD_BYTES)                                                          \
        {                                                                                          \
            vector x = (vector)simd_load(a + at), y = (vector)simd_load(b + at);                   \
            simd_store(dst + at, (vu8)SIMD_SELECT(x == y, x, x * first + y * second));             \
        }                                                                                          \
        for (int64_t at = 0; bytes < SIMD_BYTES && at < bytes; at += size) {                       \
            real x, y;                                                                             \
            memcpy(&x, a + at, sizeof x);                                                          \
            memcpy(&y, b + at, sizeof y);                                                          \
            x = x == y ? x : x * first + y * second;                                               \
            memcpy(dst + at, &x, sizeof x);                                                        \
        }                                                                                          \
    }

DEFINE_BLEND(blend_f32, float, vf32)
DEFINE_BLEND(blend_f64, double, vf64)

void TIER(blend)(uint8_t *dst, const uint8_t *a, const uint8_t *b, int64_t count, double weight,
                 tv_dtype dtype)
{
    if (dtype == TV_F32)
        blend_f32(dst, a, b, count, weight);
    else
        blend_f64(dst, a, b, count, weight);
}

SIMD_INLINE void stretch(uint8_t *dst, const uint8_t *row, const tvi_tap *taps, int64_t count,
                         int64_t channels, tv_dtype dtype)
{
    const int64_t pitch = channels * (dtype == TV_F32 ? 4 : 8);
    for (const tvi_tap *tap = taps; tap < taps + count; tap++, dst += pitch) {
        const uint8_t *a = row + tap->first * pitch, *b = tap->weight > 0 ? a + pitch : a;
        if (dtype == TV_F32)
            blend_f32(dst, a, b, channels, tap->weight);
        else
            blend_f64(dst, a, b, channels, tap->weight);
    }
}

void TIER(stretch)(uint8_t *dst, const uint8_t *row, const tvi_tap *taps, int64_t count,
                   int64_t channels, tv_dtype dtype)
{
    if (dtype == TV_F64)
        stretch(dst, row, taps, count, channels, TV_F64);
    else if (channels == 1)
        stretch(dst, row, taps, count, 1, TV_F32);
    else if (channels == 3)
        stretch(dst, row, taps, count, 3, TV_F32);
    else
        stretch(dst, row, taps, count, channels, TV_F32);
}

#if SIMD_TABLE_BYTES
SIMD_INLINE vf32 pick_floats(const uint8_t *row, const int32_t *window, vu8 indices, int tables)
{
    vu8 loaded[4];
    TVI_UNROLL
    for (int k = 0; k < tables; k++)
        loaded[k] = load_windows(row + k * (int64_t)SIMD_TABLE_BYTES, window);
    return (vf32)simd_lookup(loaded, tables, indices);
}

SIMD_INLINE void look_up_floats(uint8_t *dst, const uint8_t *row, tvi_float_lookups l, int tables)
{
    for (int64_t at = 0; at < l.count; at += SIMD_TABLES) {
        vu8 indices = simd_load(l.indices + SIMD_TABLE_BYTES * at);
        vf32 second = (vf32)simd_load(l.weights + SIMD_TABLE_BYTES / 4 * at);
        vf32 x = pick_floats(row, l.window + at, indices, tables);
        vf32 y = pick_floats(row + l.pitch, l.window + at, indices, tables);
        vf32 between = SIMD_SELECT((x == y) | (second == 0), x, x * (1 - second) + y * second);
        simd_store(dst + SIMD_TABLE_BYTES * at, (vu8)between);
    }
}

void TIER(look_up_floats)(uint8_t *dst, const uint8_t *row, const tvi_float_lookups *lookups)
{
    switch (lookups->tables) {
    case 1: look_up_floats(dst, row, *lookups, 1); break;
    case 2: look_up_floats(dst, row, *lookups, 2); break;
    default: look_up_floats(dst, row, *lookups, 4); break;
    }
}
#endif

// Bytes are interpolated along each row, cut to 15 bits, and then interpolated between the rows.
enum {
    ONE = 1 << TVI_WEIGHT_BITS,
    CUT = 7,
    POINT = 2 * TVI_WEIGHT_BITS - CUT,
    HALF = 1 << (POINT - 1),
};

SIMD_INLINE void sample(uint8_t *restrict dst, const uint8_t *a, const uint8_t *b, int16_t down,
                        const tvi_tap *taps, int64_t count, int64_t channels, int64_t pitch,
                        int64_t step)
{
    const int16_t up = (int16_t)(ONE - down);
    for (const tvi_tap *tap = taps; tap < taps + count; tap++, dst += channels) {
        const int64_t first = tap->first * pitch, second = first + (tap->weight > 0 ? pitch : 0);
        const int16_t right = tvi_fixed_weight(tap->weight, TVI_WEIGHT_BITS);
        const int16_t left = (int16_t)(ONE - right);
        for (int64_t i = 0; i < channels; i++) {
            int64_t x = first + i * step, y = second + i * step;
            int16_t upper = (int16_t)((a[x] * left + a[y] * right) >> CUT);
            int16_t lower = (int16_t)((b[x] * left + b[y] * right) >> CUT);
            dst[i] = (uint8_t)((upper * up + lower * down + HALF) >> POINT);
        }
    }
}

void TIER(sample)(uint8_t *dst, const uint8_t *a, const uint8_t *b, int16_t down,
                  const tvi_tap *taps, int64_t count, const tvi_byte_pixels *pixels)
{
    if (pixels->channels > 4)
        sample(dst, a, b, down, taps, count, pixels->channels, pixels->pitch, 1);
    else
        sample(dst, a, b, down, taps, count, tvi_min(pixels->channels, 4), pixels->pitch,
               pixels->step);
}

#if SIMD_TABLE_BYTES
SIMD_INLINE vu32 along_row(const uint8_t *row, const int32_t *window, vu8 indices, vi16 weights)
{
    vu8 bytes = load_windows(row, window);
    return (vu32)simd_multiply_pairs((vi16)simd_lookup(&bytes, 1, indices) & 0xff, weights);
}

void TIER(look_up)(uint8_t *dst, const uint8_t *a, const uint8_t *b, int16_t down,
                   const tvi_lookups *lookups)
{
    static const uint8_t LOW_BYTES[TVI_WIDEST_VECTOR] = {0,  4,  8,  12, 16, 20, 24, 28,
                                                         32, 36, 40, 44, 48, 52, 56, 60};
    const vu8 low_bytes = load_apart(LOW_BYTES, 0);
    const vi16 between = (vi16)SIMD_SPLAT(vi32, down << 16 | (ONE - down));
    const tvi_lookups l = *lookups;
    for (int64_t at = 0; at < l.count; at += SIMD_TABLES) {
        vu8 indices = simd_load(l.indices + SIMD_TABLE_BYTES * at);
        vi16 weights = (vi16)simd_load(l.weights + SIMD_TABLE_BYTES / 2 * at);
        vu32 upper = along_row(a, l.window + at, indices, weights) >> CUT;
        vu32 lower = along_row(b, l.window + at, indices, weights) << (16 - CUT) & 0xffff0000;
        vi32 sums = simd_multiply_pairs((vi16)(upper | lower), between);
        vu8 rounded = (vu8)((sums + HALF) >> POINT), results = simd_lookup(&rounded, 1, low_bytes);
        TVI_UNROLL
        for (int i = 0; i < SIMD_TABLES; i++, dst += l.each)
            memcpy(dst, (const uint8_t *)&results + i * SIMD_TABLE_BYTES, SIMD_TABLE_BYTES / 4);
    }
}
#endif
