// Works out the loads and the lookups of a pattern.
#include "cpu/pattern.h"

#include "common/arith.h"

#include <string.h>

enum {
    MOST_VECTORS = 4
};

/// Kernels without lookups use only a pattern's `source_of`.
static int64_t table_of(const tvi_pattern *pattern)
{
    return tvi_max(pattern->kernels->table, 16);
}

/// `places` says where each cell of the first pixel lies in the loaded tables, put end to end.
static void fill_places(tvi_pattern *pattern, const tvi_pixel *pixel, const int64_t *places)
{
    const int64_t table = table_of(pattern), pitch = pattern->dst_pitch;
    const int64_t used = pattern->pixels * pitch;
    uint8_t first[sizeof pattern->source_of / sizeof(int64_t)] = {};
    for (int64_t cell = 0, at = 0; cell < pixel->count; cell++) {
        for (int64_t byte = 0; byte < pixel->width; byte++, at++) {
            pattern->source_of[at] = pixel->at[cell] + byte;
            first[at] = (uint8_t)(places[cell] + byte);
        }
    }
    pattern->src_pitch = pixel->pitch;
    pattern->set_bits = 0;

    memset(pattern->places, 0, sizeof pattern->places);
    for (int64_t row = 0; row < pattern->rows; row++)
        for (int64_t byte = 0; byte < pitch; byte++)
            for (int64_t at = byte, place = first[row * pitch + byte]; at < used;
                 at += pitch, place += pixel->pitch)
                pattern->places[row * table + at] = (uint8_t)place;
}

/// Covers a step's pixels with consecutive loads. These start at the first pixel's far edge, so
/// that what they read in excess belongs to later pixels.
static bool load_window(tvi_pattern *pattern, const tvi_pixel *pixel)
{
    const int64_t table = table_of(pattern);
    int64_t low = pixel->at[0], high = low;
    for (int cell = 1; cell < pixel->count; cell++) {
        low = tvi_min(low, pixel->at[cell]);
        high = tvi_max(high, pixel->at[cell]);
    }
    int64_t span = high + pixel->width - low, pitch = tvi_abs(pixel->pitch);
    int64_t inputs = tvi_ceil_div(span + (pattern->pixels - 1) * pitch, table);
    if (pitch == 0 || inputs > MOST_VECTORS)
        return false;

    pattern->inputs = (int)inputs;
    int64_t start = pixel->pitch > 0 ? low : low + span - inputs * table;
    for (int64_t in = 0; in < inputs; in++)
        pattern->input_at[in] = start + in * table;
    pattern->margin = (int)tvi_max(tvi_ceil_div(inputs * table - span, pitch) + 1,
                                   tvi_ceil_div(table, pattern->dst_pitch));
    int64_t places[TVI_LENGTH(pixel->at)];
    for (int cell = 0; cell < pixel->count; cell++)
        places[cell] = pixel->at[cell] - start;
    fill_places(pattern, pixel, places);
    return true;
}

bool tvi_pattern_reorder(tvi_pattern *pattern, const tvi_pixel *pixel)
{
    pattern->dst_pitch = pixel->count * pixel->width;
    pattern->rows = 1;
    // Pixels of three channels fill three narrow tables exactly, which spares stores that overlap.
    pattern->outputs = 3;
    pattern->pixels = (int)(3 * 16 / pattern->dst_pitch);
    if (pattern->kernels->table == 16 && pattern->dst_pitch % 3 == 0 &&
        pattern->pixels * pattern->dst_pitch == 3 * 16 && load_window(pattern, pixel))
        return true;

    pattern->outputs = 1;
    pattern->pixels = (int)(table_of(pattern) / pattern->dst_pitch);
    // A few pixels fewer may spare a second load.
    int in_one = (int)(table_of(pattern) / tvi_max(tvi_abs(pixel->pitch), 1));
    if (in_one < pattern->pixels && 4 * in_one >= 3 * pattern->pixels)
        pattern->pixels = in_one;
    // A step that moves one cell is no better than moving that cell.
    return pattern->pixels * pixel->count > 1 && load_window(pattern, pixel);
}

static bool has_planes(const tvi_pixel *pixel)
{
    return pixel->count <= MOST_VECTORS && pixel->width < 16 && 16 % pixel->width == 0;
}

bool tvi_pattern_split(tvi_pattern *pattern, const tvi_pixel *pixel)
{
    pattern->dst_pitch = pixel->width;
    pattern->pixels = (int)(table_of(pattern) / pixel->width);
    pattern->rows = pattern->outputs = pixel->count;
    return has_planes(pixel) && load_window(pattern, pixel);
}

bool tvi_pattern_merge(tvi_pattern *pattern, const tvi_pixel *pixel)
{
    if (!has_planes(pixel) || pixel->pitch != pixel->width)
        return false;
    pattern->dst_pitch = pixel->count * pixel->width;
    pattern->pixels = pattern->margin = (int)(table_of(pattern) / pixel->width);
    pattern->rows = 1;
    pattern->inputs = pattern->outputs = pixel->count;
    memcpy(pattern->input_at, pixel->at, (size_t)pixel->count * sizeof pixel->at[0]);
    const int64_t table = table_of(pattern);
    fill_places(pattern, pixel, (const int64_t[]){0, table, 2 * table, 3 * table});
    return true;
}
