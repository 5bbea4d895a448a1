// Finds the pattern for a porter's errand.
#include "cpu/porter.h"

#include "common/arith.h"
#include "cpu/pattern.h"

bool tvi_porter_takes(const tvi_byte_pixels *pixels)
{
    int64_t pitch = tvi_abs(pixels->pitch);
    return pixels->pitch == 1 ||
           (pitch <= 4 && tvi_abs(pixels->step) * (pixels->channels - 1) < pitch);
}

void tvi_porter_init(tvi_porter *porter, tvi_errand errand, const tvi_byte_pixels *pixels,
                     int64_t length, const tvi_kernels *kernels)
{
    porter->pixels = *pixels;
    porter->idle = errand == TVI_READ_PACKED
                       ? pixels->pitch == pixels->channels && pixels->step == 1
                       : pixels->pitch == 1;
    if (porter->idle)
        return;
    bool writes = errand == TVI_WRITE_ROWS;
    tvi_pixel pixel = {.width = 1, .pitch = writes ? 1 : pixels->pitch};
    for (; pixel.count < pixels->channels; pixel.count++)
        pixel.at[pixel.count] =
            pixel.count * (writes ? (int64_t)sizeof porter->rows[0] : pixels->step);
    porter->pattern.kernels = tvi_kernels_for(kernels, length / 2);
    if (errand == TVI_READ_ROWS)
        tvi_pattern_split(&porter->pattern, &pixel);
    else if (!tvi_pattern_merge(&porter->pattern, &pixel))
        tvi_pattern_reorder(&porter->pattern, &pixel);
}
