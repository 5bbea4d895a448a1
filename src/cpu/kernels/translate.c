// Converting bytes by a table of what each of them becomes.
#include "cpu/kernels/tier.h"

#if 4 * SIMD_TABLE_BYTES == 256

SIMD_INLINE void translate(uint8_t *dst, const uint8_t *src, int64_t count, const uint8_t *results,
                           int width, bool stream)
{
    const vu8 zip = simd_places() / 2 + simd_places() % 2 * SIMD_BYTES;
    vu8 low[4], high[4];
    TVI_UNROLL
    for (int64_t i = 0; i < 4; i++) {
        const uint8_t *from = results + i * width * SIMD_BYTES;
        low[i] = simd_load(from);
        if (width == 2) {
            vu16 a = (vu16)low[i], b = (vu16)simd_load(from + SIMD_BYTES);
            low[i] = simd_narrow_16_to_8(a & 0xff, b & 0xff);
            high[i] = simd_narrow_16_to_8(a >> 8, b >> 8);
        }
    }

    EACH_BLOCK(at, count, SIMD_BYTES)
    {
        fetch_ahead(src + at, 1);
        vu8 codes = simd_load(src + at), bytes[2] = {simd_lookup(low, 4, codes)};
        if (width == 1) {
            simd_put(dst + at, bytes[0], stream);
            continue;
        }
        bytes[1] = simd_lookup(high, 4, codes);
        simd_put(dst + 2 * at, simd_lookup(bytes, 2, zip), stream);
        simd_put(dst + 2 * at + SIMD_BYTES, simd_lookup(bytes, 2, zip + SIMD_BYTES / 2), stream);
    }
}

void TIER(translate)(uint8_t *dst, const uint8_t *src, int64_t count, const uint8_t *results,
                     int64_t width, bool stream)
{
    if (width == 1)
        translate(dst, src, count, results, 1, stream);
    else
        translate(dst, src, count, results, 2, stream);
}

#endif
