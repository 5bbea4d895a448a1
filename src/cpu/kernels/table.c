// The one table that a tier exports.
#include "cpu/kernels/tier.h"

#define QUOTE(word) QUOTE_(word)
#define QUOTE_(word) #word

const tvi_kernels TIER(kernels) = {
    .name = QUOTE(TVI_TIER),
    .lanes = SIMD_LANES,
    .move = TIER(move),
    .transpose = TIER(transpose),
#if SIMD_HAS_LOOKUP
    .shuffle = TIER(shuffle),
#endif
    .stream_runs = TIER(stream_runs),
    .fence = TIER(fence),
    .stream = TIER(stream),
    .convert = TIER(convert),
    .map = TIER(map),
    .zero_extend_64 = TIER(zero_extend_64),
};
