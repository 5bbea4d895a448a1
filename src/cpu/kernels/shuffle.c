// Applying a tvi_pattern by byte lookups: splitting and interleaving a few channels, reversing,
// reordering channels, and skipping elements.
#include "cpu/kernels/tier.h"

#if SIMD_TABLE_BYTES

/// Which side's tables are neighbours in memory, and so move as whole vectors.
typedef enum form {
    DENSE_OUTPUT,
    DENSE_INPUT,
    NEITHER_DENSE
} form;

SIMD_INLINE void store_apart(uint8_t *to, int64_t distance, vu8 v)
{
    uint8_t *tables[SIMD_TABLES];
    TVI_UNROLL
    for (int i = 0; i < SIMD_TABLES; i++)
        tables[i] = to + i * distance;
    simd_store_tables(tables, v);
}

/// Does the first `count` pixels. Stores may spill into those after them.
SIMD_INLINE void shuffle(uint8_t *dst, int64_t row_pitch, const uint8_t *src, int64_t count,
                         const tvi_pattern *pattern, int inputs, int outputs, form dense)
{
    const int64_t pixels = pattern->pixels;
    const int64_t dst_pitch = pattern->dst_pitch, src_pitch = pattern->src_pitch;
    const vu8 set_bits =
        inputs == 1 && outputs == 1 ? (vu8)SIMD_SPLAT(vu32, pattern->set_bits) : (vu8){};
    int64_t input_at[4];
    vu8 places[4];
    TVI_UNROLL
    for (int in = 0; in < inputs; in++)
        input_at[in] = pattern->input_at[in];
    TVI_UNROLL
    for (int out = 0; out < outputs; out++)
        places[out] = load_apart(pattern->places + out * SIMD_TABLE_BYTES, 0);

    EACH_BLOCK(pixel, count, SIMD_TABLES * pixels)
    {
        const uint8_t *from = src + pixel * src_pitch;
        uint8_t *to = dst + pixel * dst_pitch;
        vu8 loaded[4];
        TVI_UNROLL
        for (int in = 0; in < inputs; in++)
            if (dense == DENSE_INPUT || in * SIMD_BYTES % TVI_CACHE_LINE == 0)
                fetch_ahead(from + (dense == DENSE_INPUT ? input_at[in] : in * SIMD_BYTES),
                            src_pitch);
        TVI_UNROLL
        for (int in = 0; in < inputs; in++)
            loaded[in] = dense == DENSE_INPUT ? simd_load(from + input_at[in])
                                              : load_apart(from + input_at[in], pixels * src_pitch);
        TVI_UNROLL
        for (int out = 0; out < outputs; out++) {
            vu8 v = simd_lookup(loaded, inputs, places[out]) | set_bits;
            if (dense == DENSE_OUTPUT)
                simd_store(to + out * row_pitch, v);
            else
                store_apart(to + out * (int64_t)SIMD_TABLE_BYTES, pixels * dst_pitch, v);
        }
    }
}

static void shuffle_vectors(uint8_t *dst, int64_t row_pitch, const uint8_t *src, int64_t count,
                            const tvi_pattern *pattern)
{
    int64_t step_bytes = pattern->pixels * pattern->dst_pitch;
    bool merges = pattern->inputs > 1 && pattern->inputs == pattern->outputs &&
                  pattern->pixels * pattern->src_pitch == SIMD_TABLE_BYTES;
    form dense = step_bytes == SIMD_TABLE_BYTES ? DENSE_OUTPUT
                 : merges                       ? DENSE_INPUT
                                                : NEITHER_DENSE;

#define KEY(form, inputs, outputs) (((int)(form) * 5 + (inputs)) * 5 + (outputs))
#define CASE(form, inputs, outputs)                                                                \
    case KEY(form, inputs, outputs):                                                               \
        shuffle(dst, row_pitch, src, count, pattern, inputs, outputs, form);                       \
        break;
#define CASES(form, outputs)                                                                       \
    CASE(form, 1, outputs) CASE(form, 2, outputs) CASE(form, 3, outputs) CASE(form, 4, outputs)
    // clang-format off
    switch (KEY(dense, pattern->inputs, pattern->outputs)) {
    CASES(DENSE_OUTPUT, 1) CASES(DENSE_OUTPUT, 2) CASES(DENSE_OUTPUT, 3) CASES(DENSE_OUTPUT, 4)
    CASES(NEITHER_DENSE, 1) CASES(NEITHER_DENSE, 3)
    CASE(DENSE_INPUT, 2, 2) CASE(DENSE_INPUT, 3, 3) CASE(DENSE_INPUT, 4, 4)
    default: unreachable();
    }
    // clang-format on
}

#endif

void TIER(shuffle)(uint8_t *dst, int64_t row_pitch, const uint8_t *src, int64_t pixels,
                   const tvi_pattern *pattern)
{
    int64_t done = 0;
#if SIMD_TABLE_BYTES
    if (pixels - pattern->margin >= (int64_t)(SIMD_TABLES - 1) * pattern->pixels) {
        done = pixels - (pattern->margin - pattern->pixels);
        shuffle_vectors(dst, row_pitch, src, done, pattern);
    }
#endif

    const int64_t dst_pitch = pattern->dst_pitch, src_pitch = pattern->src_pitch;
    for (int64_t row = 0; done < pixels && row < pattern->rows; row++) {
        const int64_t *source_of = pattern->source_of + row * dst_pitch;
        for (int64_t pixel = done; pixel < pixels; pixel++)
            for (int64_t byte = 0; byte < dst_pitch; byte++)
                dst[row * row_pitch + pixel * dst_pitch + byte] =
                    src[pixel * src_pitch + source_of[byte]] |
                    (uint8_t)(pattern->set_bits >> byte % 4 * 8);
    }
}
