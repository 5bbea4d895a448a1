// Works out the loads and the lookup indices of a pattern.
#include "cpu/pattern.h"

#include "base/arith.h"

#include <string.h>

enum {
    LANE = 16,
    MOST_VECTORS = 4,
    ZERO = 0x80
};

static void fill_indices(tvi_pattern *pattern, const tvi_pixel *pixel)
{
    int64_t *source_of = pattern->source_of;
    for (int cell = 0; cell < pixel->count; cell++)
        for (int64_t byte = 0; byte < pixel->width; byte++)
            *source_of++ = pixel->at[cell] + byte;
    pattern->src_pitch = pixel->pitch;
    pattern->set_bits = 0;

    memset(pattern->indices, ZERO, sizeof pattern->indices);
    for (int row = 0; row < pattern->rows; row++) {
        int out = row * LANE;
        for (int64_t p = 0; p < pattern->pixels; p++) {
            for (int64_t byte = 0; byte < pattern->dst_pitch; byte++, out++) {
                int64_t from =
                    p * pixel->pitch + pattern->source_of[row * pattern->dst_pitch + byte];
                int in = 0;
                while ((uint64_t)(from - pattern->input_at[in]) >= LANE)
                    in++;
                pattern->indices[out / LANE][in][out % LANE] =
                    (uint8_t)(from - pattern->input_at[in]);
            }
        }
    }
}

/// Covers a step's pixels with consecutive loads. These start at the first pixel's far edge, so
/// that what they read in excess belongs to later pixels.
static bool load_window(tvi_pattern *pattern, const tvi_pixel *pixel)
{
    int64_t low = pixel->at[0], high = low;
    for (int cell = 1; cell < pixel->count; cell++) {
        low = tvi_min(low, pixel->at[cell]);
        high = tvi_max(high, pixel->at[cell]);
    }
    int64_t span = high + pixel->width - low, pitch = tvi_abs(pixel->pitch);
    int64_t inputs = tvi_ceil_div(span + (pattern->pixels - 1) * pitch, LANE);
    if (pitch == 0 || inputs > MOST_VECTORS)
        return false;

    pattern->inputs = (int)inputs;
    int64_t start = pixel->pitch > 0 ? low : low + span - inputs * LANE;
    for (int64_t in = 0; in < inputs; in++)
        pattern->input_at[in] = start + in * LANE;
    pattern->margin = (int)tvi_max(tvi_ceil_div(inputs * LANE - span, pitch) + 1,
                                   tvi_ceil_div(LANE, pattern->dst_pitch));
    fill_indices(pattern, pixel);
    return true;
}

bool tvi_pattern_reorder(tvi_pattern *pattern, const tvi_pixel *pixel)
{
    pattern->dst_pitch = pixel->count * pixel->width;
    pattern->pixels = (int)(LANE / pattern->dst_pitch);
    pattern->rows = pattern->outputs = 1;
    // A step that moves one cell is no better than moving that cell.
    return pattern->pixels * pixel->count > 1 && load_window(pattern, pixel);
}

static bool has_planes(const tvi_pixel *pixel)
{
    return pixel->count <= MOST_VECTORS && pixel->width < LANE && LANE % pixel->width == 0;
}

bool tvi_pattern_split(tvi_pattern *pattern, const tvi_pixel *pixel)
{
    pattern->dst_pitch = pixel->width;
    pattern->pixels = (int)(LANE / pixel->width);
    pattern->rows = pattern->outputs = pixel->count;
    return has_planes(pixel) && load_window(pattern, pixel);
}

bool tvi_pattern_merge(tvi_pattern *pattern, const tvi_pixel *pixel)
{
    if (!has_planes(pixel) || pixel->pitch != pixel->width)
        return false;
    pattern->dst_pitch = pixel->count * pixel->width;
    pattern->pixels = pattern->margin = (int)(LANE / pixel->width);
    pattern->rows = 1;
    pattern->inputs = pattern->outputs = pixel->count;
    memcpy(pattern->input_at, pixel->at, (size_t)pixel->count * sizeof pixel->at[0]);
    fill_indices(pattern, pixel);
    return true;
}
