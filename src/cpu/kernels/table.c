// The one table that a tier exports.
#include "cpu/kernels/tier.h"

#define QUOTE(word) QUOTE_(word)
#define QUOTE_(word) #word

static const tvi_picture_kernels PICTURE = {
    .mix = TIER(mix),
    .blend = TIER(blend),
    .stretch = TIER(stretch),
    .sample = TIER(sample),
#if SIMD_TABLE_BYTES
    .look_up = TIER(look_up),
    .look_up_floats = TIER(look_up_floats),
#endif
};

const tvi_kernels TIER(kernels) = {
    .name = QUOTE(TVI_TIER),
    .vector = SIMD_BYTES,
    .table = SIMD_TABLE_BYTES,
#ifdef TVI_TIER_AVX512
    .narrower = &tvi_kernels_avx2,
#endif
    .move = TIER(move),
    .transpose = TIER(transpose),
    .interleave = TIER(interleave),
    .shuffle = TIER(shuffle),
#if SIMD_TABLE_BYTES
    .sift = TIER(sift),
#endif
    .stream_runs = TIER(stream_runs),
    .stream_turned = TIER(stream_turned),
    .fence = TIER(fence),
    .stream = TIER(stream),
    .convert = TIER(convert),
    .map = TIER(map),
    .zero_extend_64 = TIER(zero_extend_64),
    .scale = TIER(scale),
    .affine_f64 = TIER(affine_f64),
#if 4 * SIMD_TABLE_BYTES == 256
    .translate = TIER(translate),
#endif
    .spread = TIER(spread),
    .widen_range = TIER(widen_range),
    .unpack = TIER(unpack),
    .pack = TIER(pack),
    .picture = &PICTURE,
};
