// The one table that a tier exports.
#include "cpu/kernels/tier.h"

#define QUOTE(word) QUOTE_(word)
#define QUOTE_(word) #word

static const tvi_picture_kernels PICTURE = {
    .mix = TIER(mix),
    .blend = TIER(blend),
    .stretch = TIER(stretch),
#if SIMD_HAS_LOOKUP
    .look_up = TIER(look_up),
#endif
};

const tvi_kernels TIER(kernels) = {
    .name = QUOTE(TVI_TIER),
    .lanes = SIMD_LANES,
    .move = TIER(move),
    .transpose = TIER(transpose),
    .has_lookup = SIMD_HAS_LOOKUP,
    .shuffle = TIER(shuffle),
    .stream_runs = TIER(stream_runs),
    .fence = TIER(fence),
    .stream = TIER(stream),
    .convert = TIER(convert),
    .map = TIER(map),
    .zero_extend_64 = TIER(zero_extend_64),
    .scale = TIER(scale),
    .affine_f64 = TIER(affine_f64),
    .spread = TIER(spread),
    .widen_range = TIER(widen_range),
    .unpack = TIER(unpack),
    .pack = TIER(pack),
    .picture = &PICTURE,
};
