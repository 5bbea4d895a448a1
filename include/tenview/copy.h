// Copying any view into any other, and the rules for converting values on the way.
// docs/values.md has the rules in full.
#ifndef TENVIEW_COPY_H
#define TENVIEW_COPY_H

#include "view.h"

TV_BEGIN_DECLS

/// How a float becomes an integer. Conversions to a float type always round to nearest, ties to
/// even.
typedef enum tv_rounding {
    TV_ROUND_DEFAULT = 0, ///< toward zero; but to nearest even when quantizing
    TV_ROUND_TOWARD_ZERO,
    TV_ROUND_NEAREST_EVEN,
    TV_ROUND_NEAREST_AWAY,
} tv_rounding;

/// What becomes of a value too large for its new type.
typedef enum tv_overflow {
    TV_OVERFLOW_DEFAULT = 0, ///< infinity in floats of 16 bits or more; otherwise saturate
    TV_OVERFLOW_SATURATE,    ///< the nearest finite value, for infinity too
    TV_OVERFLOW_WRAP,        ///< integers: modulo. Floats: infinity, or NaN in types without one
    TV_OVERFLOW_ERROR,       ///< fail with TV_ERR_OVERFLOW, naming the first such element
} tv_overflow;

/// Read "toward_zero", "nearest_even", "nearest_away"; and "saturate", "wrap", "error". Letter
/// case does not matter, and '-' or a space may stand for '_'.
TV_API tv_status tv_rounding_from_name(const char *name, tv_rounding *rounding);
TV_API tv_status tv_overflow_from_name(const char *name, tv_overflow *overflow);

typedef struct tv_cast_options {
    tv_rounding rounding;
    tv_overflow overflow;
    void *reserved[4];
} tv_cast_options;

/// Returns a read-only view of the values as another type. Nothing is converted until it is read;
/// a copy then does the whole chain of conversions in one pass, skipping no rounding.
TV_API tv_view *tv_astype(tv_view *view, tv_dtype dtype, const tv_cast_options *options);

/// Returns a read-only view of x * scale + offset, with two roundings: in float64 for float64 and
/// for integers of 32 bits or more, and otherwise in float32. That is also the type of the result.
/// `count` is 1, or the size of `axis`. A NULL `scale` stands for ones, and `offset` for zeros.
TV_API tv_view *tv_affine(tv_view *view, int axis, const double *scale, const double *offset,
                          size_t count);

typedef struct tv_copy_options {
    tv_rounding rounding; ///< for the last conversion, from the source's type to the destination's
    tv_overflow overflow;
    /// The most bytes to use for moving data through files and other storage that is not memory.
    /// Default: 256 MiB.
    size_t budget;
    /// Asked now and then during a long copy, on the calling thread. If it returns true, the copy
    /// fails with TV_ERR_CANCELLED.
    bool (*cancelled)(void *context);
    void *context; ///< for `cancelled` and `progress`
    /// Told now and then, on the calling thread, how many more bytes have gone into storage that is
    /// not memory.
    void (*progress)(void *context, int64_t bytes);
    void *reserved[8];
} tv_copy_options;

/// Copies `src` into `dst`, converting layout, type, quantization and pixel format in one pass.
///
/// The source broadcasts to the destination's shape. Where both name their axes, axes match by
/// name. If the two overlap, the result is as if the source had been read first; a destination
/// that overlaps itself is refused.
///
/// An error that the arguments reveal leaves `dst` untouched. A later one (I/O, overflow,
/// cancellation) leaves its elements unspecified; but overflow is looked for beforehand where the
/// copy would overwrite its own source, or storage that is not memory.
TV_API tv_status tv_copy(tv_view *dst, tv_view *src, const tv_copy_options *options);

/// Returns a copy in new, packed memory, with the same type, names, quantization and pixel format.
TV_API tv_view *tv_clone(tv_view *view, const tv_copy_options *options);

TV_END_DECLS

#endif
