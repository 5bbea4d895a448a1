// Builds the tables of a stretcher, and picks the kernels for a row.
#include "cpu/stretcher.h"

#include "base/arith.h"

enum {
    LOOKUP_BYTES = 16 + 16 + 4,
    TABLES = 5
};

static bool has_lookups(const tvi_stretcher *s)
{
    return s->linear && s->dtype == TV_U8 && s->channels <= TVI_WINDOW / 2 &&
           s->kernels->has_lookup;
}

static int64_t blended_bytes(const tvi_stretcher *s)
{
    return s->linear ? (s->span * s->channels + TVI_WINDOW) * tvi_max(tvi_bytes_of(s->dtype), 2)
                     : 0;
}

int64_t tvi_stretcher_room(const tvi_stretcher *s)
{
    // Lookups can always take a whole pixel each.
    int64_t each = (int64_t)sizeof(tvi_tap) + (has_lookups(s) ? LOOKUP_BYTES : 8);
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
    int64_t results = s->count * s->channels, count = results < 4 ? 0 : (results - 4) / each + 1;
    count -= count % s->kernels->lanes;
    s->lookups = (tvi_lookups){each, count, window, indices, weights};
    const tvi_tap *tap = s->taps;
    for (int64_t lookup = 0, channel = 0; lookup < count; lookup++) {
        window[lookup] = (int32_t)(tap->first * s->channels);
        for (int64_t k = 0; k < 4; k++, indices += 4, weights += 2) {
            int64_t first = k < each ? tap->first * s->channels + channel - window[lookup] : 0;
            int64_t second = first + (k < each && tap->weight > 0 ? s->channels : 0);
            if (second >= TVI_WINDOW)
                return false;
            for (int byte = 0; byte < 4; byte++)
                indices[byte] = (uint8_t)(2 * (byte < 2 ? first : second) + byte % 2);
            weights[1] = k < each ? tvi_fixed_weight(tap->weight, TVI_ALONG_BITS) : 0;
            weights[0] = (int16_t)((1 << TVI_ALONG_BITS) - weights[1]);
            if (k < each && ++channel == s->channels) {
                channel = 0;
                tap++;
            }
        }
    }
    return true;
}

void tvi_stretcher_init(tvi_stretcher *s, const tvi_ratio *ratio, uint8_t *room)
{
    s->taps = carve(&room, s->count * (int64_t)sizeof(tvi_tap));
    s->blended = carve(&room, blended_bytes(s));
    s->lookups.count = s->lookups.each = 0;
    tvi_list_taps(ratio, s->first, s->count, s->taps);
    for (int64_t i = 0; i < s->count; i++)
        s->taps[i].first -= s->low;

    if (has_lookups(s)) {
        int32_t *window = carve(&room, 4 * s->count);
        uint8_t *indices = carve(&room, 16 * s->count);
        int16_t *weights = carve(&room, 16 * s->count);
        for (int64_t each = 4; !list_lookups(s, each, window, indices, weights);)
            each--;
    } else if (!s->linear) {
        s->offsets = carve(&room, 8 * s->count);
        for (int64_t i = 0; i < s->count; i++)
            s->offsets[i] = s->taps[i].first * s->channels * tvi_bytes_of(s->dtype);
    }
}

void tvi_stretch(const tvi_stretcher *s, uint8_t *dst, const uint8_t *a, const uint8_t *b,
                 double weight)
{
    const tvi_picture_kernels *kernels = s->kernels->picture;
    if (!s->linear) {
        s->kernels->move(dst, NULL, a, s->offsets, s->count, s->channels * tvi_bytes_of(s->dtype));
        return;
    }
    if (weight > 0 || s->dtype == TV_U8) {
        kernels->blend(s->blended, a, b, s->span * s->channels, weight, s->dtype);
        a = s->blended;
    }
    if (s->lookups.count > 0)
        kernels->look_up(dst, a, &s->lookups);
    kernels->stretch(dst, a, s->taps, s->channels, s->lookups.count * s->lookups.each / s->channels,
                     s->count, s->dtype);
}
