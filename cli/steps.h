// The steps of `tenview copy`: options that each make a view of the one before.
#pragma once

#include "cli.h"

/// A step is an option with a value, and may be followed by options that qualify it.
// clang-format off
#define STEP_OPTIONS(X)                                                                            \
    X(SLICE, "slice") X(PERMUTE, "permute") X(FLIP, "flip") X(RESHAPE, "reshape") X(AXES, "axes")  \
    X(PAD, "pad") X(MODE, "mode") X(VALUE, "value") X(RESAMPLE, "resample") X(METHOD, "method")    \
    X(DTYPE, "dtype") X(AFFINE, "affine") X(BIAS, "bias") X(AXIS, "axis")                          \
    X(QUANTIZE, "quantize") X(DEQUANTIZE, "dequantize") X(SCALE, "scale")                          \
    X(ZERO_POINT, "zero-point") X(BLOCK, "block")                                                  \
    X(FROM_FORMAT, "from-format") X(TO_FORMAT, "to-format") X(MATRIX, "matrix") X(RANGE, "range")
// clang-format on

#define STEP_KEY(key, name) key,
#define STEP_OPTION(key, name) {name, required_argument, NULL, key},

enum {
    BEFORE_STEP_KEYS = 255,
    STEP_OPTIONS(STEP_KEY) AFTER_STEP_KEYS
};

#define STEPS_HELP                                                                                 \
    "Steps, with the options that may follow each:\n"                                              \
    "  --slice INDEX       a NumPy subscript, such as '0:10, ::2' or '..., 0'\n"                   \
    "  --permute AXES      reorder the axes, as np.transpose: 2,0,1\n"                             \
    "  --flip AXES         reverse one axis, or several; -1 is the last\n"                         \
    "  --reshape SHAPE     a new shape, in row-major order; one size may be -1\n"                  \
    "  --axes NAMES        name the axes, as in 'hwc', for later steps\n"                          \
    "  --pad WIDTHS        as np.pad: 2, or before and after for each axis: 1,1,4,4,0,0\n"         \
    "    --mode MODE         constant (default), edge, reflect, symmetric, wrap\n"                 \
    "    --value X           the constant (default 0)\n"                                           \
    "  --resample SHAPE    a new size for up to two axes\n"                                        \
    "    --method METHOD     linear (default), nearest\n"                                          \
    "  --dtype TYPE        convert: float16, float32, uint8, ...\n"                                \
    "  --affine NUMBERS    multiply, in float32 or float64\n"                                      \
    "    --bias NUMBERS      and then add\n"                                                       \
    "    --axis AXIS         along which several numbers lie (default -1)\n"                       \
    "  --quantize TYPE     to codes: int8, uint8, float8_e4m3fn, ...\n"                            \
    "  --dequantize TYPE   from codes, to float32, float16, ...\n"                                 \
    "    --scale NUMBERS     for either; --quantize can derive them from the data\n"               \
    "    --zero-point NUMBERS\n"                                                                   \
    "    --axis AXIS         a scale for each index of this axis\n"                                \
    "    --block SHAPE       or one for each block, such as 128,128\n"                             \
    "  --from-format NAME  take the tensor as an image: rgb, bgra, grey, nv12, iyuv, ...\n"        \
    "  --to-format NAME    convert the image\n"                                                    \
    "    --matrix MATRIX     for either: bt601, bt709, bt2020\n"                                   \
    "    --range RANGE       limited, full\n"                                                      \
    "NUMBERS are a list, such as 1/255 or 0.5,0.25,1e-3, or a file that holds them.\n"

typedef struct step_rules {
    tv_cast_options cast;
    const tv_copy_options *copy;
    /// The steps go over a whole file. So --dtype with a float type is only for floats, and
    /// --quantize for floats with at least two axes.
    bool among_many;
    bool keep_scales; ///< also those that the user has given, and so has already
} step_rules;

/// False for the options that qualify a step.
bool is_step(const given_option *option);

/// True for those too.
bool has_steps(const arguments *given);

/// True if some step gives elements other indices.
bool moves_elements(const arguments *given);

/// Applies the steps among the options, in order, and returns what is to be saved. That is `view`
/// itself if none of them applies.
tv_view *apply_steps(tv_view *view, const arguments *given, const step_rules *rules);
