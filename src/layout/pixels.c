// The table of pixel formats, and the names of formats, matrices and ranges.
#include "layout/pixels.h"

#include "base/error.h"
#include "base/text.h"
#include "common/arith.h"

#include <string.h>

// clang-format off
const tvi_format tvi_formats[TV_PIXEL_FORMAT_END] = {
    [TV_NO_PIXEL_FORMAT] = {"none",    "",     0, 0, 0, false, false},
    [TV_GREY]      = {"grey",    "y",    1, 0, 0, false, false},
    [TV_RGB]       = {"rgb",     "rgb",  1, 0, 0, false, false},
    [TV_BGR]       = {"bgr",     "bgr",  1, 0, 0, false, false},
    [TV_RGBA]      = {"rgba",    "rgba", 1, 0, 0, false, false},
    [TV_BGRA]      = {"bgra",    "bgra", 1, 0, 0, false, false},
    [TV_UV88]      = {"uv88",    "uv",   1, 0, 0, false, false},
    [TV_YUYV422]   = {"yuyv422", "yuv",  1, 0, 1, false, false},
    [TV_UYVY422]   = {"uyvy422", "yuv",  1, 0, 1, true,  false},
    [TV_NV12]      = {"nv12",    "yuv",  2, 1, 1, false, false},
    [TV_NV21]      = {"nv21",    "yuv",  2, 1, 1, false, true},
    [TV_IYUV]      = {"iyuv",    "yuv",  3, 1, 1, false, false},
    [TV_YUV444]    = {"yuv444",  "yuv",  3, 0, 0, false, false},
};

// Each entry lists its own name first, and then other tools'.
static const char *const FORMAT_NAMES[TV_PIXEL_FORMAT_END] = {
    "", "grey gray gray8 grayscale greyscale", "rgb rgb24 rgb888", "bgr bgr24 bgr888", "rgba rgba8888",
    "bgra bgra8888", "uv88 uv", "yuyv422 yuyv yuy2", "uyvy422 uyvy", "nv12", "nv21",
    "iyuv i420 yuv420p", "yuv444 yuv444p i444",
};
static const char *const MATRIX_NAMES[] = {
    "", "bt601 601 rec601 smpte170m bt470bg", "bt709 709 rec709", "bt2020 2020 rec2020 bt2020nc",
};
static const char *const RANGE_NAMES[] = {"", "limited tv mpeg video studio", "full pc jpeg"};
// clang-format on

int tvi_channels(tv_pixel_format format)
{
    return (int)strlen(tvi_formats[format].components);
}

static const tvi_format *facts(tv_pixel_format format)
{
    return &tvi_formats[(unsigned)format < TV_PIXEL_FORMAT_END ? format : TV_NO_PIXEL_FORMAT];
}

const char *tv_pixel_format_name(tv_pixel_format format)
{
    return facts(format)->name;
}

int tv_plane_count(tv_pixel_format format)
{
    return facts(format)->planes;
}

const char *tv_colour_matrix_name(tv_colour_matrix matrix)
{
    static const char *const NAMES[] = {"none", "bt601", "bt709", "bt2020"};
    return NAMES[(unsigned)matrix < TVI_LENGTH(NAMES) ? matrix : 0];
}

const char *tv_colour_range_name(tv_colour_range range)
{
    return range == TV_LIMITED_RANGE ? "limited" : range == TV_FULL_RANGE ? "full" : "none";
}

tv_status tv_pixel_format_from_name(const char *name, tv_pixel_format *format)
{
    return tvi_find_choice("pixel format", FORMAT_NAMES, TV_PIXEL_FORMAT_END, name,
                           (unsigned *)format);
}

tv_status tv_colour_matrix_from_name(const char *name, tv_colour_matrix *matrix)
{
    return tvi_find_choice("matrix", MATRIX_NAMES, TVI_LENGTH(MATRIX_NAMES), name,
                           (unsigned *)matrix);
}

tv_status tv_colour_range_from_name(const char *name, tv_colour_range *range)
{
    return tvi_find_choice("range", RANGE_NAMES, TVI_LENGTH(RANGE_NAMES), name, (unsigned *)range);
}

tv_status tvi_set_pixels(tvi_pixels *pixels, tv_pixel_format format, const tv_colour *colour)
{
    if (facts(format)->planes == 0)
        return TVI_FAIL(TV_ERR_ARGUMENT, "%d is not a tv_pixel_format", (int)format);
    if (colour && ((unsigned)colour->matrix > TV_BT2020 || (unsigned)colour->range > TV_FULL_RANGE))
        return TVI_FAIL(TV_ERR_ARGUMENT,
                        "%d and %d are not a tv_colour_matrix and a tv_colour_range",
                        (int)colour->matrix, (int)colour->range);
    pixels->format = format;
    if (colour && colour->matrix)
        pixels->colour.matrix = colour->matrix;
    if (colour && colour->range)
        pixels->colour.range = colour->range;
    return TV_OK;
}
