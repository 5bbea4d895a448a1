// A file that is one picture, which can only be decoded whole.
#pragma once

#include "io/format.h"

/// Fills `pixels` with all of the picture that the file's layout describes.
typedef tv_status tvi_decoder(const tv_file *file, uint8_t *pixels);

/// Sets the file's layout: (height, width), and the channels if there are several.
void tvi_describe_picture(tv_file *file, tv_dtype dtype, int64_t height, int64_t width,
                          int channels);

tv_view *tvi_picture_view(tv_file *file, tvi_decoder *decode, const char *codec);
