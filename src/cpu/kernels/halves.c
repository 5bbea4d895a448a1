// Between 4-bit elements in pairs, and the same with a byte each.
#include "cpu/kernels/tier.h"

void TIER(unpack)(uint8_t *dst, const uint8_t *src, int64_t count)
{
    EACH_BLOCK(at, count, SIMD_BYTES / 2)
    {
        fetch_ahead(src + at, 1);
        vu16 pairs = simd_load_bytes_widened(src + at);
        simd_store(dst + 2 * at, (vu8)((pairs | pairs << 4) & 0x0f0f));
    }
    for (int64_t i = 0; count < SIMD_BYTES / 2 && i < count; i++) {
        dst[2 * i] = src[i] & 15;
        dst[2 * i + 1] = src[i] >> 4;
    }
}

SIMD_INLINE vu16 load_pairs(const uint8_t *src)
{
    vu16 halves = (vu16)simd_load(src) & 0x0f0f;
    return (halves | halves >> 4) & 0xff;
}

void TIER(pack)(uint8_t *dst, const uint8_t *src, int64_t count)
{
    EACH_BLOCK(at, count, SIMD_BYTES)
    {
        const uint8_t *from = src + 2 * at;
        simd_store(dst + at, simd_narrow_16_to_8(load_pairs(from), load_pairs(from + SIMD_BYTES)));
    }
    for (int64_t i = 0; count < SIMD_BYTES && i < count; i++)
        dst[i] = (uint8_t)((src[2 * i] & 15) | src[2 * i + 1] << 4);
}
