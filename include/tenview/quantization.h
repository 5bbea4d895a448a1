// Quantized views: codes that stand for the real values (code - zero point) * scale.
//
// A copy into such a view quantizes, and a copy out of it dequantizes, as ONNX's QuantizeLinear and
// DequantizeLinear do. Value steps, joins and comparisons see the real values, as float32. The
// view's type, region and element access, and the accessor are about the codes.
#ifndef TENVIEW_QUANTIZATION_H
#define TENVIEW_QUANTIZATION_H

#include "copy.h"

TV_BEGIN_DECLS

typedef struct tv_quantization {
    float scale, zero_point; ///< for all elements; each counts only where its view below is NULL
    /// Of any real type. There is one value, or one for each index of `axis`; or the rank is the
    /// tensor's, with one value for each block.
    tv_view *scales;
    tv_view *zero_points; ///< one value, or as many as there are scales
    int axis;
    /// The size of a block along each axis, or -1 for all of it. The last block may be short. Left
    /// at rank 0, it is all of the axes along which there is one scale, and 1 along the others.
    tv_extents block;
    tv_extents skip; ///< for a tensor that starts within its first block; rank 0 stands for zeros
    void *reserved[4];
} tv_quantization;

/// Returns the same view, with its elements taken as codes. Those are integers of 4, 8 or 16 bits,
/// int32 (with no zero point), float4, or a signed float8. The parameters are checked and copied.
/// They follow the view through geometry; a reshape must leave alone the axes along which they
/// vary.
///
/// The result can be resized if `view` can, but not along those axes.
TV_API tv_view *tv_quantized(tv_view *view, const tv_quantization *quantization);

/// Returns the codes as a plain view. Any other view is returned as it is.
TV_API tv_view *tv_stored(tv_view *view);

TV_API bool tv_is_quantized(const tv_view *view);

/// Returns a lazy, read-only view of the values, quantized to `dtype`. By default ties go to even,
/// and codes saturate.
TV_API tv_view *tv_quantize(tv_view *view, tv_dtype dtype, const tv_quantization *quantization,
                            const tv_cast_options *options);

/// Gives the parameters of just this view's elements, in the simplest form that holds them. Scales
/// are float32; zero points are int32, or float32 for float codes, or NULL if all are the same.
TV_API tv_status tv_quantization_of(const tv_view *view, tv_quantization *quantization);

typedef enum tv_symmetry {
    TV_SYMMETRY_DEFAULT = 0, ///< asymmetric for unsigned codes only
    /// The largest magnitude gets the highest code, and 0 the middle one: 0, or 128 in uint8.
    TV_SYMMETRIC,
    /// The range of the values, widened to include 0, is spread over all codes. For integers of up
    /// to 16 bits.
    TV_ASYMMETRIC,
} tv_symmetry;

typedef struct tv_derive_options {
    bool per_axis; ///< a scale for each index of `axis`
    int axis;
    const tv_extents *block; ///< or a scale for each block; by default there is one for all
    tv_symmetry symmetry;
    /// A float type; default float32. A narrower one rounds the scales up, so that no code
    /// saturates.
    tv_dtype scale_dtype;
    const tv_copy_options *copy; ///< the budget and cancellation
    void *reserved[4];
} tv_derive_options;

/// Reads the view, and gives parameters under which its values fit codes of `dtype`. Values that
/// are all zero get the scale 1. Fails if any is NaN or infinite.
TV_API tv_status tv_derive_quantization(tv_view *view, tv_dtype dtype,
                                        const tv_derive_options *options,
                                        tv_quantization *quantization);

/// Releases the views in parameters that one of the last two functions gave, even if it failed.
TV_API void tv_quantization_release(tv_quantization *quantization);

TV_END_DECLS

#endif
