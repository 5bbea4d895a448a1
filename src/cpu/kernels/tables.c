// Making tables of scales, and laying them out for the kernels that apply them.
#include "cpu/kernels/floats.h"

#include <math.h>

SIMD_INLINE void spread(uint8_t *dst, const uint8_t *src, int64_t count, int64_t stride,
                        int64_t runs, int64_t run_stride, int64_t width)
{
    for (int64_t run = 0; run < runs; run++, dst += count * width) {
        const uint8_t *from = src + run * run_stride * width;
        if (stride == 0) {
            uint64_t bits = 0;
            memcpy(&bits, from, (size_t)width);
            vu8 v =
                width == 4 ? (vu8)SIMD_SPLAT(vu32, (uint32_t)bits) : (vu8)SIMD_SPLAT(vu64, bits);
            for (int64_t at = 0; at < count * width; at += TVI_CACHE_LINE) {
                TVI_UNROLL
                for (int part = 0; part < TVI_CACHE_LINE; part += SIMD_BYTES)
                    simd_store(dst + at + part, v);
            }
        } else if (stride == 1 && count >= SIMD_WORDS) {
            memcpy(dst, from, (size_t)(count * width));
        } else {
            for (int64_t i = 0; i < count; i++)
                memcpy(dst + i * width, from + i * stride * width, (size_t)width);
        }
    }
}

void TIER(spread)(uint8_t *dst, const uint8_t *src, int64_t count, int64_t stride, int64_t runs,
                  int64_t run_stride, int64_t width)
{
    if (width == 4 && stride == 0)
        spread(dst, src, count, 0, runs, run_stride, 4);
    else if (width == 4)
        spread(dst, src, count, stride, runs, run_stride, 4);
    else
        spread(dst, src, count, stride, runs, run_stride, 8);
}

SIMD_INLINE void widen(vf32 *low, vf32 *high, vf32 x)
{
    x = simd_min_f32(x, SIMD_SPLAT(vf32, INFINITY));
    *low = simd_min_f32(*low, x);
    *high = simd_max_f32(*high, x);
}

SIMD_INLINE void widen_one(float *low, float *high, float lower, float higher)
{
    *low = lower < *low ? lower : *low;
    *high = isnan(higher) ? INFINITY : higher > *high ? higher : *high;
}

void TIER(widen_range)(float *low, float *high, const float *values, int64_t count, bool each)
{
    if (count < SIMD_WORDS) {
        for (int64_t i = 0; i < count; i++)
            widen_one(low + i * each, high + i * each, values[i], values[i]);
        return;
    }
    vf32 lows = SIMD_SPLAT(vf32, *low), highs = SIMD_SPLAT(vf32, *high);
    EACH_BLOCK(at, count, SIMD_WORDS)
    {
        if (each) {
            lows = (vf32)simd_load(low + at);
            highs = (vf32)simd_load(high + at);
        }
        widen(&lows, &highs, (vf32)simd_load(values + at));
        if (each) {
            simd_store(low + at, (vu8)lows);
            simd_store(high + at, (vu8)highs);
        }
    }
    if (each)
        return;
    float lowest = lows[0], highest = highs[0];
    TVI_UNROLL
    for (int i = 1; i < SIMD_WORDS; i++) {
        lowest = lows[i] < lowest ? lows[i] : lowest;
        highest = highs[i] > highest ? highs[i] : highest;
    }
    *low = lowest;
    *high = highest;
}
