// The kernels of one tier. Every .c file in this folder is compiled once for each tier.
//
// Pointers need no alignment, sources and destinations do not overlap, and offsets count bytes.
#pragma once

#include "base/alloc.h"
#include "cpu/kernels/picture.h"
#include "layout/dtype.h"
#include "plan/step.h"

/// The bytes of the widest vector of any tier.
enum {
    TVI_WIDEST_VECTOR = 64
};

/// How a converting kernel gets a number into a lane of 32 bits: as an int32 up to
/// TVI_LOAD_F64_AS_INT, and as a float32 from there on.
typedef enum tvi_load {
    TVI_LOAD_BOOL,
    TVI_LOAD_I4,
    TVI_LOAD_U4,
    TVI_LOAD_I8,
    TVI_LOAD_U8,
    TVI_LOAD_I16,
    TVI_LOAD_U16,
    TVI_LOAD_I32,
    TVI_LOAD_U32_SATURATE,
    TVI_LOAD_I64_SATURATE,
    TVI_LOAD_U64_SATURATE,
    TVI_LOAD_I64_WRAP,
    TVI_LOAD_F64_AS_INT, ///< rounded and saturated
    TVI_LOAD_F8,         ///< float4 too
    TVI_LOAD_E8M0,
    TVI_LOAD_F16,
    TVI_LOAD_BF16,
    TVI_LOAD_F32,
    TVI_LOAD_F64,
    TVI_LOAD_U32_AS_F32,
    TVI_LOAD_I64_AS_F32,
    // These round to odd, so that rounding again, to a narrower float, is as good as rounding once.
    TVI_LOAD_F64_TO_ODD,
    TVI_LOAD_I32_TO_ODD,
    TVI_LOAD_U32_TO_ODD,
    TVI_LOAD_I64_TO_ODD,
    TVI_LOADS,
} tvi_load;

/// What it makes of the lane.
typedef enum tvi_store {
    TVI_STORE_CHECK, ///< nothing; the kernel returns whether all values are within the bounds
    TVI_STORE_BOOL,
    TVI_STORE_INT8, ///< and 4-bit integers
    TVI_STORE_INT16,
    TVI_STORE_INT32,
    TVI_STORE_INT64,
    TVI_STORE_ZERO_EXTENDED, ///< the lane's bits, then 32 zeros
    TVI_STORE_F8,
    TVI_STORE_E8M0,
    TVI_STORE_F16,
    TVI_STORE_BF16,
    TVI_STORE_F32,
    TVI_STORE_F64,
    TVI_STORES,
} tvi_store;

/// Kernels that keep the size of a number, and so do not go through 32-bit lanes.
typedef enum tvi_map {
    TVI_SWAP_16,
    TVI_SWAP_32,
    TVI_SWAP_64,
    TVI_CHECK_I64,
    TVI_CHECK_U64,
    TVI_CHECK_F64,
    TVI_CLAMP_I64,
    TVI_CLAMP_U64,
    TVI_CLAMP_F64,
    TVI_I64_TO_F64,
    TVI_U64_TO_F64,
    TVI_F64_TO_INT64,
    TVI_MAPS,
} tvi_map;

typedef struct tvi_convert_args {
    const tvi_type *from, *to;
    tv_rounding rounding;
    bool saturate;
    bool to_odd; ///< for integers to float64
    bool nan_fits, infinity_fits;
    bool keep_nan; ///< when quantizing, for a check to find
    // Inclusive bounds, to clamp to or to check against; a kernel uses the pair of its own type.
    int32_t low_i32, high_i32;
    float low_f32, high_f32;
    int64_t low_i64;
    uint64_t high_u64;
    double low_f64, high_f64;
} tvi_convert_args;

/// Takes at least as many numbers as a vector has bytes. Returns false if a check fails. With
/// `stream`, `dst` and `count` are multiples of a cache line.
typedef bool tvi_convert_kernel(uint8_t *dst, const uint8_t *src, int64_t count,
                                const tvi_convert_args *args, bool stream);

/// Which of the scales and offsets serves number i of a run.
typedef enum tvi_spacing {
    TVI_ONE_FOR_ALL,
    TVI_ONE_FOR_EACH,
    /// Number (phase + i) >> shift; only for dequantizing. No block ends within a vector of floats.
    TVI_ONE_FOR_A_BLOCK,
} tvi_spacing;

typedef struct tvi_factors {
    const void *scales, *offsets;
    tvi_spacing spacing;
    int shift;
    int64_t phase;
    int64_t offset_mask; ///< for an index into varying offsets; 0 if those are a block of zeros
} tvi_factors;

/// A converting kernel with the arithmetic of a tvi_op between its load and its store.
typedef void tvi_scale_kernel(uint8_t *dst, const uint8_t *src, int64_t count,
                              const tvi_convert_args *args, const tvi_factors *factors,
                              bool stream);

/// A rearrangement of bytes that repeats for each of a row of pixels. A step loads a table from
/// each of `inputs` places, and builds `outputs` tables that hold `pixels` pixels.
typedef struct tvi_pattern {
    const struct tvi_kernels *kernels; ///< whose tables it is made for
    int inputs, outputs;
    int pixels;
    int margin; ///< the pixels that must be left for a step's loads and stores to stay among them
    int rows;   ///< of the destination: 1, or one for each output
    int64_t dst_pitch, src_pitch; ///< from one pixel to the next
    int64_t input_at[4];
    int64_t source_of[32];                 ///< for each byte of a pixel, row after row
    uint8_t places[4 * TVI_WIDEST_VECTOR]; ///< of each byte of the outputs, in the inputs
    uint32_t set_bits; ///< are set in each pixel, if it has 4 bytes and there is one row
} tvi_pattern;

enum {
    TVI_MOST_SIFTED = 3072, ///< bytes in a run
    TVI_MOST_WINDOWS = 16,
};

/// Any rearrangement of the bytes of one run. Each table of the result is looked up in windows of
/// the source, four at a time. The last vector moves back to end with the run.
typedef struct tvi_sieve {
    const struct tvi_kernels *kernels; ///< whose tables it is made for
    int64_t bytes, windows;
    int64_t window_at[TVI_MOST_SIFTED / 16][TVI_MOST_WINDOWS];
    alignas(TVI_CACHE_LINE) uint8_t groups[TVI_MOST_SIFTED]; ///< which four have each byte
    uint8_t places[TVI_MOST_SIFTED];                         ///< and where, put end to end
} tvi_sieve;

/// The cache lines of the next tile's source, to be fetched bit by bit while this one is written.
typedef struct tvi_lookahead {
    uintptr_t base; ///< not a pointer: past the tensor's edge, these addresses are of no object
    const int64_t *at, *end;
    int64_t pace; ///< lines to fetch for each line written
} tvi_lookahead;

static inline void tvi_look_ahead(tvi_lookahead *ahead, int64_t lines)
{
    for (; lines > 0 && ahead->at != ahead->end; lines--)
        // NOLINTNEXTLINE(performance-no-int-to-ptr): see `base`.
        __builtin_prefetch((const void *)(ahead->base + (uintptr_t)*ahead->at++), 0, 2);
}

/// A tile that is transposed on its way from registers to memory. Its rows are a whole number of
/// lines long, and all start at the same cell of a line.
typedef struct tvi_turn {
    uint8_t *dst;
    const uint8_t *src;
    const int64_t *dst_at, *src_at; ///< of each row, and of each column
    int64_t rows, columns, width;
    bool one_run; ///< the rows follow each other; otherwise each is a run
    bool resume;
    uint8_t *carry;
} tvi_turn;

typedef struct tvi_kernels {
    const char *name;
    int64_t vector, table; ///< bytes in a vector, and in a table for lookups; 0 without those
    const struct tvi_kernels *narrower; ///< for rows too short for these vectors; or NULL

    /// Copies `count` cells of `width` bytes. Each side has a table of offsets, or NULL if packed.
    void (*move)(uint8_t *dst, const int64_t *dst_at, const uint8_t *src, const int64_t *src_at,
                 int64_t count, int64_t width);

    /// For cells of 1, 2, 4, 8 or 16 bytes. Source column j is contiguous, at `src_at[j]`.
    /// Destination row i is contiguous, at `dst_at[i]`, or without that table at `i * pitch`. Takes
    /// at least 16 / width rows, and a vector of columns. `crowded` says that the source
    /// lines would not stay in the first-level cache from one row to the next.
    void (*transpose)(uint8_t *dst, const int64_t *dst_at, int64_t pitch, const uint8_t *src,
                      const int64_t *src_at, int64_t rows, int64_t columns, int64_t width,
                      bool crowded);

    /// The same for rows of up to 16 bytes, which is what it reads columns for, and writes of each.
    /// Takes at least a vector of rows.
    void (*interleave)(uint8_t *dst, int64_t pitch, const uint8_t *src, const int64_t *src_at,
                       int64_t rows, int64_t width);

    /// Without lookups, this goes byte by byte.
    void (*shuffle)(uint8_t *dst, int64_t row_pitch, const uint8_t *src, int64_t pixels,
                    const tvi_pattern *pattern);

    /// Gathers each of `runs` runs by a sieve. Without `dst_at` they are packed. NULL without
    /// lookups.
    void (*sift)(uint8_t *dst, const int64_t *dst_at, const uint8_t *src, const int64_t *src_at,
                 int64_t runs, const tvi_sieve *sieve);

    /// Streams packed runs of `bytes`, a line at least, to `dst_at`. Such stores pay only for whole
    /// lines, so the start of each run's last line is left in `carry`, a line for each run. With
    /// `resume`, the runs continue those whose bytes are there. A line before and after the source
    /// must be readable.
    void (*stream_runs)(uint8_t *dst, const int64_t *dst_at, const uint8_t *src, int64_t runs,
                        int64_t bytes, uint8_t *carry, bool resume, tvi_lookahead *ahead);

    /// Does `transpose` and `stream_runs` at once, for cells of 4 to 16 bytes.
    void (*stream_turned)(const tvi_turn *turn, tvi_lookahead *ahead);

    /// Makes streamed stores visible to other threads.
    void (*fence)(void);

    /// Streams whole cache lines.
    void (*stream)(uint8_t *dst, const uint8_t *src, int64_t bytes);

    tvi_convert_kernel *const (*convert)[TVI_STORES]; ///< by load and store; NULL if never needed
    tvi_convert_kernel *const *map;
    tvi_convert_kernel *zero_extend_64; ///< each 8 bytes, then 8 zeros

    /// By operation, load and store. Each operation has a kernel from float32 to float32; other
    /// pairs may be NULL.
    tvi_scale_kernel *const (*scale)[TVI_LOADS][TVI_STORES];
    tvi_scale_kernel *affine_f64;

    /// Converts bytes by a list of the 256 results, of 1 or 2 bytes each. NULL where lookups are
    /// too narrow for that to pay.
    void (*translate)(uint8_t *dst, const uint8_t *src, int64_t count, const uint8_t *results,
                      int64_t width, bool stream);

    /// Gathers `runs` runs of `count` numbers of `width` bytes into one packed run. Strides count
    /// numbers. Up to a cache line more may be written.
    void (*spread)(uint8_t *dst, const uint8_t *src, int64_t count, int64_t stride, int64_t runs,
                   int64_t run_stride, int64_t width);

    /// Widens a range, `low` then `high`, to hold `count` floats. With `each`, every float has a
    /// range of its own, in arrays. NaN makes the top of its range infinite.
    void (*widen_range)(float *low, float *high, const float *values, int64_t count, bool each);

    /// Between `count` bytes of 4-bit pairs, and twice as many bytes with one element each.
    void (*unpack)(uint8_t *dst, const uint8_t *src, int64_t count);
    void (*pack)(uint8_t *dst, const uint8_t *src, int64_t count);

    const tvi_picture_kernels *picture;
} tvi_kernels;

extern const tvi_kernels tvi_kernels_portable, tvi_kernels_avx2, tvi_kernels_avx512,
    tvi_kernels_neon;

/// The kernels for rows of `bytes`.
static inline const tvi_kernels *tvi_kernels_for(const tvi_kernels *kernels, int64_t bytes)
{
    return bytes < kernels->vector && kernels->narrower ? kernels->narrower : kernels;
}
