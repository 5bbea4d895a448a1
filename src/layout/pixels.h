// The facts about each pixel format.
#pragma once

#include <tenview/image.h>

typedef struct tvi_format {
    const char *name;
    const char *components; ///< a letter for each channel of the image
    int planes;
    int shift_y, shift_x; ///< chroma is halved along an axis where this is 1
    bool chroma_first;    ///< in a plane that has luma too
    bool v_first;
} tvi_format;

extern const tvi_format tvi_formats[TV_PIXEL_FORMAT_END];

/// What makes a storage an image.
typedef struct tvi_pixels {
    tv_pixel_format format;
    tv_colour colour;
    int axis; ///< of the channels
} tvi_pixels;

static inline bool tvi_is_yuv(tv_pixel_format format)
{
    return format >= TV_YUYV422;
}

static inline bool tvi_shares_chroma(tv_pixel_format format)
{
    return tvi_formats[format].shift_x > 0;
}

static inline bool tvi_same_colour(const tvi_pixels *a, const tvi_pixels *b)
{
    return a->colour.matrix == b->colour.matrix && a->colour.range == b->colour.range;
}

int tvi_channels(tv_pixel_format format);

/// Checks a caller's format and colour, which may be NULL. What that leaves out is kept.
tv_status tvi_set_pixels(tvi_pixels *pixels, tv_pixel_format format, const tv_colour *colour);
