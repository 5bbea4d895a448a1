// Linear interpolation between rows, and along a row: bytes in fixed point, and floats as they are.
#include "cpu/kernels/tier.h"

enum {
    ALONG_BITS = TVI_ALONG_BITS,
    RESULT_BITS = 7 + ALONG_BITS,
    HALF = 1 << (RESULT_BITS - 1),
};

static void blend_bytes(uint8_t *dst, const uint8_t *a, const uint8_t *b, int64_t count,
                        int16_t weight)
{
    const vi16 weights = (vi16){0} + weight;
    EACH_BLOCK(at, count, SIMD_BYTES / 2)
    {
        vi16 first = (vi16)(simd_load_bytes_widened(a + at) << 7);
        vi16 second = (vi16)(simd_load_bytes_widened(b + at) << 7);
        simd_store(dst + 2 * at, (vu8)(first + 2 * simd_multiply_high(second - first, weights)));
    }
    for (int64_t i = 0; count < SIMD_BYTES / 2 && i < count; i++)
        ((int16_t *)dst)[i] = (int16_t)(128 * a[i] + 2 * (128 * (b[i] - a[i]) * weight >> 16));
}

static void stretch_bytes(uint8_t *restrict dst, const int16_t *restrict a,
                          const int16_t *restrict b, int64_t count, double weight)
{
    int16_t second = tvi_fixed_weight(weight, ALONG_BITS),
            first = (int16_t)((1 << ALONG_BITS) - second);
    for (int64_t i = 0; i < count; i++)
        dst[i] = (uint8_t)((a[i] * first + b[i] * second + HALF) >> RESULT_BITS);
}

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
    if (dtype == TV_U8)
        blend_bytes(dst, a, b, count, tvi_fixed_weight(weight, 15));
    else if (dtype == TV_F32)
        blend_f32(dst, a, b, count, weight);
    else
        blend_f64(dst, a, b, count, weight);
}

SIMD_INLINE void stretch(uint8_t *dst, const uint8_t *row, const tvi_tap *taps, int64_t channels,
                         int64_t first, int64_t end, tv_dtype dtype)
{
    const int64_t size = dtype == TV_U8    ? 1
                         : dtype == TV_F32 ? 4
                                           : 8,
                  pitch = channels * tvi_max(size, 2);
    dst += first * channels * size;
    for (const tvi_tap *tap = taps + first; tap < taps + end; tap++, dst += channels * size) {
        const uint8_t *a = row + tap->first * pitch, *b = tap->weight > 0 ? a + pitch : a;
        if (dtype == TV_U8)
            stretch_bytes(dst, (const int16_t *)a, (const int16_t *)b, channels, tap->weight);
        else if (dtype == TV_F32)
            blend_f32(dst, a, b, channels, tap->weight);
        else
            blend_f64(dst, a, b, channels, tap->weight);
    }
}

void TIER(stretch)(uint8_t *dst, const uint8_t *row, const tvi_tap *taps, int64_t channels,
                   int64_t first, int64_t end, tv_dtype dtype)
{
    if (dtype == TV_U8)
        stretch(dst, row, taps, channels, first, end, TV_U8);
    else if (dtype == TV_F64)
        stretch(dst, row, taps, channels, first, end, TV_F64);
    else if (channels == 1)
        stretch(dst, row, taps, 1, first, end, TV_F32);
    else if (channels == 3)
        stretch(dst, row, taps, 3, first, end, TV_F32);
    else
        stretch(dst, row, taps, channels, first, end, TV_F32);
}

#if SIMD_HAS_LOOKUP
void TIER(look_up)(uint8_t *dst, const uint8_t *row, const tvi_lookups *lookups)
{
    static const uint8_t LOW_BYTES[16] = {0, 4, 8, 12};
    const vu8 low_bytes = load_apart(LOW_BYTES, 0);
    const tvi_lookups l = *lookups;
    for (int64_t at = 0; at < l.count; at += SIMD_LANES) {
        const uint8_t *windows[SIMD_LANES];
        TVI_UNROLL
        for (int lane = 0; lane < SIMD_LANES; lane++)
            windows[lane] = row + 2 * (int64_t)l.window[at + lane];
        vu8 pairs = simd_lookup(simd_load_lanes(windows), simd_load(l.indices + 16 * at));
        vi32 sums = simd_multiply_pairs((vi16)pairs, (vi16)simd_load(l.weights + 8 * at));
        vu32 results = (vu32)simd_lookup((vu8)((sums + HALF) >> RESULT_BITS), low_bytes);
        TVI_UNROLL
        for (int lane = 0; lane < SIMD_LANES; lane++, dst += l.each) {
            uint32_t four = results[4 * lane];
            memcpy(dst, &four, sizeof four);
        }
    }
}
#endif
