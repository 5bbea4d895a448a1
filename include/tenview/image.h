// Images: uint8 views that know their pixel format.
//
// An image has the shape (h, w, c), whatever its planes look like. One of YUV reads as Y, U and V
// for every pixel, so it can be cropped anywhere. The format follows geometry, tv_pad() and
// tv_resample() for as long as the channels stay whole and in order.
//
// A copy between two images converts. Chroma is repeated going up, and averaged going down.
#ifndef TENVIEW_IMAGE_H
#define TENVIEW_IMAGE_H

#include "view.h"

TV_BEGIN_DECLS

/// With the shapes of the planes, where H and W are h / 2 and w / 2, rounded up.
typedef enum tv_pixel_format {
    TV_NO_PIXEL_FORMAT = 0,
    TV_GREY,    ///< (h, w) or (h, w, 1); like RGB, it runs from 0 for black to 255 for white
    TV_RGB,     ///< (h, w, 3)
    TV_BGR,     ///< (h, w, 3)
    TV_RGBA,    ///< (h, w, 4); a conversion keeps alpha, drops it, or sets it to 255
    TV_BGRA,    ///< (h, w, 4)
    TV_UV88,    ///< (h, w, 2); chroma alone, which converts to nothing else
    TV_YUYV422, ///< (h, 2W, 2), or (h, 4W)
    TV_UYVY422, ///< the same
    TV_NV12,    ///< (h, w), and (H, W, 2) or (H, 2W)
    TV_NV21,    ///< the same, with V first
    TV_IYUV,    ///< (h, w), (H, W), (H, W); also called I420
    TV_YUV444,  ///< (h, w) three times, or (h, w, 3)
    TV_PIXEL_FORMAT_END,
} tv_pixel_format;

typedef enum tv_colour_matrix {
    TV_NO_COLOUR_MATRIX = 0,
    TV_BT601,
    TV_BT709,
    TV_BT2020,
} tv_colour_matrix;

typedef enum tv_colour_range {
    TV_NO_COLOUR_RANGE = 0,
    TV_LIMITED_RANGE, ///< luma from 16 to 235, and chroma from 16 to 240, as in most video
    TV_FULL_RANGE,    ///< as in JPEG
} tv_colour_range;

/// How YUV stands for colours; and by the matrix, how colours become grey. Nothing is assumed: a
/// conversion that needs what was not stated fails.
typedef struct tv_colour {
    tv_colour_matrix matrix;
    tv_colour_range range;
} tv_colour;

/// The names are those above, in lower case: "nv12", "bt709", "limited". Other tools' names, such
/// as "gray", "i420" and "yuy2", are read too.
TV_API const char *tv_pixel_format_name(tv_pixel_format format);
TV_API const char *tv_colour_matrix_name(tv_colour_matrix matrix);
TV_API const char *tv_colour_range_name(tv_colour_range range);
TV_API tv_status tv_pixel_format_from_name(const char *name, tv_pixel_format *format);
TV_API tv_status tv_colour_matrix_from_name(const char *name, tv_colour_matrix *matrix);
TV_API tv_status tv_colour_range_from_name(const char *name, tv_colour_range *range);

/// Returns an image over planes, each with any storage and strides. A format of several planes also
/// takes one *frame*, of even height and width, with all their rows below each other: (3h / 2, w)
/// for NV12. The axes are named "hwc", unless the one plane has names. `colour` may be NULL.
///
/// The image can be written if its planes can. Where pixels share chroma, that takes a crop, which
/// may be flipped or permuted; a sample that the crop has only in part gets the mean of that part.
TV_API tv_view *tv_image(tv_pixel_format format, tv_view *const *planes, size_t count,
                         const tv_colour *colour);

/// TV_NO_PIXEL_FORMAT, and zeros, for a view that is no image.
TV_API tv_pixel_format tv_pixel_format_of(const tv_view *view);
TV_API tv_colour tv_colour_of(const tv_view *view);

/// Returns a lazy, read-only image in another format, on the same axes. Each result lies within 1
/// of the exact formula. `colour` is that of the result; what it leaves out is the source's.
TV_API tv_view *tv_to_pixel_format(tv_view *image, tv_pixel_format format, const tv_colour *colour);

TV_API int tv_plane_count(tv_pixel_format format);

/// Returns a plane, in the first of the shapes above. Where pixels share chroma, the image must be
/// a plain crop, and the result has the samples that it uses.
TV_API tv_view *tv_plane(tv_view *image, int index);

/// Returns all planes as one frame, such as tv_image() takes.
TV_API tv_view *tv_frame(tv_view *image);

TV_END_DECLS

#endif
