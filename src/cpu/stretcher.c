// Builds the tables of a stretcher, and picks the kernels for a row.
#include "cpu/stretcher.h"

#include "common/arith.h"

#include <string.h>

enum {
    TABLES = 5
};

/// The bytes of a row from the lowest that is read to the highest, and where the lowest is.
static int64_t row_bytes(const tvi_stretcher *s)
{
    return ((s->span - 1) * s->pixels.pitch + s->pixels.channels) * tvi_bytes_of(s->dtype);
}

static int64_t lowest_byte(const tvi_stretcher *s)
{
    return s->pixels.step < 0 ? 1 - s->pixels.channels : 0;
}

/// The kernels whose tables suit the rows, or NULL.
static const tvi_kernels *looking_up(const tvi_stretcher *s)
{
    const tvi_kernels *kernels = tvi_kernels_for(s->kernels, row_bytes(s));
    bool suit = s->linear && s->dtype != TV_F64 && s->pixels.pitch <= 4 && kernels->table > 0 &&
                row_bytes(s) >= kernels->table;
    return suit ? kernels : NULL;
}

static int64_t blended_bytes(const tvi_stretcher *s)
{
    bool blends = s->linear && s->dtype != TV_U8;
    return blends ? s->span * s->pixels.channels * tvi_bytes_of(s->dtype) : 0;
}

int64_t tvi_stretcher_room(const tvi_stretcher *s)
{
    // Lookups of bytes can always take a whole pixel each.
    int64_t each = (int64_t)sizeof(tvi_tap) + (!looking_up(s)      ? 8
                                               : s->dtype == TV_U8 ? 2 * looking_up(s)->table + 4
                                                                   : 8 * s->pixels.channels + 4);
    return s->count * each + blended_bytes(s) + TABLES * TVI_CACHE_LINE;
}

static void *carve(uint8_t **room, int64_t bytes)
{
    uint8_t *start = *room;
    *room += tvi_ceil_div(bytes, TVI_CACHE_LINE) * TVI_CACHE_LINE;
    return start;
}

/// Fills the tables for lookups of `each` results. Returns false if some do not share a window.
static bool list_lookups(tvi_stretcher *s, int64_t each, int32_t *window, uint8_t *indices,
                         int16_t *weights)
{
    // The last results are left to the plain kernel, so that nothing is written past the row.
    const int64_t table = s->looking_up->table, slots = table / 4, pitch = s->pixels.pitch;
    int64_t results = s->count * s->pixels.channels;
    int64_t count = results < slots ? 0 : (results - slots) / each + 1;
    count -= count % (s->looking_up->vector / table);
    s->lookups = (tvi_lookups){each, count, window, indices, weights};
    const tvi_tap *tap = s->taps;
    for (int64_t lookup = 0, channel = 0; lookup < count; lookup++) {
        int64_t start = lowest_byte(s) + tvi_min(tap->first * pitch, row_bytes(s) - table);
        window[lookup] = (int32_t)start;
        for (int64_t k = 0; k < slots; k++, indices += 4, weights += 2) {
            int64_t first = k < each ? tap->first * pitch + channel * s->pixels.step - start : 0;
            int64_t second = first + (k < each && tap->weight > 0 ? pitch : 0);
            if (second >= table)
                return false;
            indices[0] = (uint8_t)first;
            indices[2] = (uint8_t)second;
            indices[1] = indices[3] = 0;
            weights[1] = k < each ? tvi_fixed_weight(tap->weight, TVI_WEIGHT_BITS) : 0;
            weights[0] = (int16_t)((1 << TVI_WEIGHT_BITS) - weights[1]);
            if (k < each && ++channel == s->pixels.channels) {
                channel = 0;
                tap++;
            }
        }
    }
    return true;
}

/// The same for windows of so many tables of floats. The last pixel of the row has no further one,
/// so its results are left to the plain kernel.
static bool list_float_lookups(tvi_stretcher *s, int64_t tables, int32_t *window, uint8_t *indices,
                               float *weights)
{
    const int64_t table = s->looking_up->table, slots = table / 4, channels = s->pixels.channels;
    const int64_t pitch = 4 * channels, last_start = row_bytes(s) - pitch - tables * table;
    int64_t pixels = last_start < 0 ? 0 : s->count;
    while (pixels > 0 && s->taps[pixels - 1].first == s->span - 1)
        pixels--;
    int64_t count = pixels * channels / slots;
    count -= count % (s->looking_up->vector / table);
    s->float_lookups = (tvi_float_lookups){count, tables, pitch, window, indices, weights};
    const tvi_tap *tap = s->taps;
    for (int64_t lookup = 0, channel = 0; lookup < count; lookup++) {
        // When enlarging, the next result may be an earlier channel of the same pixel.
        bool steps_back = channel + slots > channels && channel > 0 && tap[1].first == tap->first;
        int64_t start = tvi_min(tap->first * pitch + (steps_back ? 0 : 4 * channel), last_start);
        window[lookup] = (int32_t)start;
        for (int64_t k = 0; k < slots; k++, indices += 4) {
            int64_t first = tap->first * pitch + 4 * channel - start;
            if (first >= tables * table)
                return false;
            memcpy(indices, &(uint32_t){(uint32_t)first * 0x01010101 + 0x03020100}, 4);
            *weights++ = (float)tap->weight;
            if (++channel == channels) {
                channel = 0;
                tap++;
            }
        }
    }
    s->looked_up = count * slots / channels;
    return true;
}

void tvi_stretcher_init(tvi_stretcher *s, const tvi_ratio *ratio, uint8_t *room)
{
    s->taps = carve(&room, s->count * (int64_t)sizeof(tvi_tap));
    s->blended = carve(&room, blended_bytes(s));
    s->looked_up = 0;
    tvi_list_taps(ratio, s->first, s->count, s->taps);
    for (int64_t i = 0; i < s->count; i++)
        s->taps[i].first -= s->low;

    s->looking_up = looking_up(s);
    if (s->looking_up && s->dtype == TV_F32) {
        const int64_t bytes = 4 * s->count * s->pixels.channels;
        int32_t *window = carve(&room, 4 * s->count);
        uint8_t *indices = carve(&room, bytes);
        float *weights = carve(&room, bytes);
        for (int64_t tables = 1; tables <= 4; tables *= 2)
            if (list_float_lookups(s, tables, window, indices, weights))
                break;
    } else if (s->looking_up) {
        const int64_t table = s->looking_up->table;
        int32_t *window = carve(&room, 4 * s->count);
        uint8_t *indices = carve(&room, table * s->count);
        int16_t *weights = carve(&room, table * s->count);
        for (int64_t each = table / 4; !list_lookups(s, each, window, indices, weights);)
            each--;
        s->looked_up = s->lookups.count * s->lookups.each / s->pixels.channels;
    } else if (!s->linear) {
        s->offsets = carve(&room, 8 * s->count);
        for (int64_t i = 0; i < s->count; i++)
            s->offsets[i] = s->taps[i].first * s->pixels.channels * tvi_bytes_of(s->dtype);
    }
}

void tvi_stretch(const tvi_stretcher *s, uint8_t *dst, const uint8_t *a, const uint8_t *b,
                 double weight)
{
    const tvi_picture_kernels *kernels = s->kernels->picture;
    const int64_t channels = s->pixels.channels;
    if (!s->linear) {
        s->kernels->move(dst, NULL, a, s->offsets, s->count, channels * tvi_bytes_of(s->dtype));
    } else if (s->dtype == TV_U8) {
        int16_t down = tvi_fixed_weight(weight, TVI_WEIGHT_BITS);
        if (s->looked_up > 0)
            s->looking_up->picture->look_up(dst, a, b, down, &s->lookups);
        kernels->sample(dst + s->looked_up * channels, a, b, down, s->taps + s->looked_up,
                        s->count - s->looked_up, &s->pixels);
    } else {
        if (weight > 0)
            kernels->blend(s->blended, a, b, s->span * channels, weight, s->dtype);
        const uint8_t *row = weight > 0 ? s->blended : a;
        if (s->looked_up > 0)
            s->looking_up->picture->look_up_floats(dst, row, &s->float_lookups);
        kernels->stretch(dst + s->looked_up * channels * 4, row, s->taps + s->looked_up,
                         s->count - s->looked_up, channels, s->dtype);
    }
}
