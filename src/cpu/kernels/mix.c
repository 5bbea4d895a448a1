// Mixing rows of colour components, in lanes of 16 bits. Even and odd pixels are taken apart by a
// shift and a mask, which also lines them up with chroma that serves both.
#include "cpu/kernels/tier.h"

/// A component of a vector's pixels, less 128, with 8 bits after the point.
typedef struct halves {
    vi16 even, odd;
} halves;

SIMD_INLINE halves load_halves(const uint8_t *from)
{
    vu16 v = (vu16)simd_load(from) ^ 0x8080;
    return (halves){(vi16)(v << 8), (vi16)(v & 0xff00)};
}

SIMD_INLINE vi16 load_mean(const uint8_t *upper, const uint8_t *lower)
{
    vu16 a = (vu16)simd_load(upper), b = (vu16)simd_load(lower);
    return (vi16)(((a & 0xff) + (a >> 8) + (b & 0xff) + (b >> 8)) << 6 ^ 0x8000);
}

SIMD_INLINE vi16 weigh(vi16 a, vi16 b, vi16 c, const vi16 w[4])
{
    vi16 rest = simd_multiply_high(b, w[1]) + simd_multiply_high(c, w[2]) + w[3];
    return (simd_multiply_high(a, w[0]) + rest) >> TVI_MIX_POINT;
}

/// `count` is even, and at least a vector.
SIMD_INLINE void mix_rows(uint8_t *const dst[4], const uint8_t *const src[6], int64_t count,
                          const tvi_mix *mix, tvi_sampling sampling, int outputs)
{
    vi16 w[4][4];
    uint8_t *to[4];
    const uint8_t *from[6];
    TVI_UNROLL
    for (int out = 0; out < outputs; out++) {
        to[out] = dst[out];
        TVI_UNROLL
        for (int in = 0; in < 4; in++)
            w[out][in] = (vi16){} + (int16_t)(in < 3 ? mix->weights[out][in] : mix->offsets[out]);
    }
    memcpy(from, src, (sampling == TVI_AVERAGED ? 6 : 3) * sizeof *from);

    EACH_BLOCK(at, count, SIMD_BYTES)
    {
        if (sampling == TVI_REPEATED) {
            fetch_ahead(from[0] + at, 1);
            fetch_ahead(from[1] + at, 1);
        }
        if (sampling == TVI_AVERAGED) {
            vi16 a = load_mean(from[0] + at, from[3] + at),
                 b = load_mean(from[1] + at, from[4] + at),
                 c = load_mean(from[2] + at, from[5] + at);
            simd_store(to[0] + at,
                       simd_saturate_and_zip(weigh(a, b, c, w[0]), weigh(a, b, c, w[1])));
            continue;
        }
        halves a = load_halves(from[0] + at), b = load_halves(from[1] + at);
        halves c = sampling == TVI_REPEATED ? (halves){b.odd, b.odd} : load_halves(from[2] + at);
        if (sampling == TVI_REPEATED)
            b.odd = b.even;
        TVI_UNROLL
        for (int out = 0; out < outputs; out++)
            simd_store(to[out] + at, simd_saturate_and_zip(weigh(a.even, b.even, c.even, w[out]),
                                                           weigh(a.odd, b.odd, c.odd, w[out])));
    }
}

static void mix_long_rows(uint8_t *const dst[4], const uint8_t *const src[6], int64_t count,
                          const tvi_mix *mix)
{
#define CASE(sampling, outputs)                                                                    \
    case (sampling) * 5 + (outputs): mix_rows(dst, src, count, mix, sampling, outputs); break;
    // clang-format off
    switch ((int)mix->sampling * 5 + mix->outputs) {
    CASE(TVI_ONE_TO_ONE, 1) CASE(TVI_ONE_TO_ONE, 3) CASE(TVI_ONE_TO_ONE, 4)
    CASE(TVI_REPEATED, 1) CASE(TVI_REPEATED, 3) CASE(TVI_REPEATED, 4)
    CASE(TVI_AVERAGED, 2)
    default: unreachable();
    }
    // clang-format on
}

void TIER(mix)(uint8_t *const dst[4], const uint8_t *const src[6], int64_t count,
               const tvi_mix *mix)
{
    bool repeated = mix->sampling == TVI_REPEATED, averaged = mix->sampling == TVI_AVERAGED;
    int64_t done = count < SIMD_BYTES ? 0 : count - (repeated && count % 2);
    if (done > 0)
        mix_long_rows(dst, src, done, mix);
    if (done == count)
        return;

    uint8_t in[6][SIMD_BYTES] = {}, out[4][SIMD_BYTES];
    size_t rest = (size_t)(count - done);
    for (int row = 0; row < (averaged ? 6 : repeated ? 2 : 3); row++)
        memcpy(in[row], src[row] + done, rest + (repeated && row == 1 && rest % 2));
    mix_long_rows((uint8_t *[]){out[0], out[1], out[2], out[3]},
                  (const uint8_t *[]){in[0], in[1], in[2], in[3], in[4], in[5]}, SIMD_BYTES, mix);
    for (int row = 0; row < (averaged ? 1 : mix->outputs); row++)
        memcpy(dst[row] + done, out[row], rest);
}
