// Every component is an affine function of R, G and B, and the reverse; a mix is one after the
// other. The constants are those of ITU-R BT.601, BT.709 and BT.2020 (non-constant luminance).
#include "plan/mix.h"

#include "base/error.h"
#include "base/float_mode.h"

#include <string.h>

static const struct {
    double red, blue; ///< their shares of luma
} MATRICES[] = {
    [TV_BT601] = {0.299, 0.114}, [TV_BT709] = {0.2126, 0.0722}, [TV_BT2020] = {0.2627, 0.0593}};

/// Weights of three inputs, and a constant.
typedef struct formula {
    double of[4];
} formula;

typedef struct coding {
    double red, green, blue;
    double black, luma, chroma; ///< the code of black, and the codes for a step of R, G and B
} coding;

static coding coding_of(const tvi_pixels *pixels)
{
    double red = MATRICES[pixels->colour.matrix].red, blue = MATRICES[pixels->colour.matrix].blue;
    bool limited = pixels->colour.range == TV_LIMITED_RANGE && tvi_is_yuv(pixels->format);
    return (coding){red,
                    1 - red - blue,
                    blue,
                    limited ? 16 : 0,
                    limited ? 219.0 / 255 : 1,
                    limited ? 224.0 / 255 : 1};
}

/// A component, by its letter, in terms of R, G and B.
static formula from_rgb(char component, const tvi_pixels *pixels)
{
    const coding c = coding_of(pixels);
    double u = c.chroma / (2 - 2 * c.blue), v = c.chroma / (2 - 2 * c.red);
    switch (component) {
    case 'y': return (formula){{c.luma * c.red, c.luma * c.green, c.luma * c.blue, c.black}};
    case 'u': return (formula){{-u * c.red, -u * c.green, u * (1 - c.blue), 128}};
    case 'v': return (formula){{v * (1 - c.red), -v * c.green, -v * c.blue, 128}};
    case 'a': return (formula){{0, 0, 0, 255}};
    default: return (formula){{component == 'r', component == 'g', component == 'b', 0}};
    }
}

/// R, G or B, by its letter, in terms of the first three components.
static formula to_rgb(char primary, const tvi_pixels *pixels)
{
    const char *own = tvi_formats[pixels->format].components;
    if (!tvi_is_yuv(pixels->format))
        return own[1] ? (formula){{own[0] == primary, own[1] == primary, own[2] == primary, 0}}
                      : (formula){{1, 0, 0, 0}};
    const coding c = coding_of(pixels);
    double u = (2 - 2 * c.blue) / c.chroma, v = (2 - 2 * c.red) / c.chroma;
    u *= primary == 'g' ? -c.blue / c.green : primary == 'b';
    v *= primary == 'g' ? -c.red / c.green : primary == 'r';
    return (formula){{1 / c.luma, u, v, -c.black / c.luma - 128 * (u + v)}};
}

static formula between(char component, const tvi_pixels *from, const tvi_pixels *to)
{
    if (tvi_is_yuv(from->format) && tvi_is_yuv(to->format) && tvi_same_colour(from, to))
        return (formula){{component == 'y', component == 'u', component == 'v', 0}};
    formula outer = from_rgb(component, to), whole = {{0, 0, 0, outer.of[3]}};
    for (int primary = 0; primary < 3; primary++) {
        formula inner = to_rgb("rgb"[primary], from);
        for (int i = 0; i < 4; i++)
            whole.of[i] += outer.of[primary] * inner.of[i];
    }
    return whole;
}

static int16_t nearest(double x)
{
    return (int16_t)(x < 0 ? x - 0.5 : x + 0.5);
}

static tv_status check_stated(const tvi_pixels *from, const tvi_pixels *to)
{
    if (tvi_is_yuv(from->format) && tvi_is_yuv(to->format) && tvi_same_colour(from, to))
        return TV_OK;
    for (int side = 0; side < 2; side++) {
        const tvi_pixels *pixels = side ? to : from;
        bool yuv = tvi_is_yuv(pixels->format);
        bool needs_matrix = yuv || (side && pixels->format == TV_GREY);
        if ((needs_matrix && !pixels->colour.matrix) || (yuv && !pixels->colour.range))
            return TVI_FAIL(TV_ERR_ARGUMENT,
                            "to convert %s to %s, state the %s matrix (bt601, bt709 or bt2020)%s%s",
                            tv_pixel_format_name(from->format), tv_pixel_format_name(to->format),
                            side ? "result's" : "source's",
                            yuv ? " and range (limited or full)" : "",
                            side ? "" : " along with its format");
    }
    return TV_OK;
}

tv_status tvi_mix_init(tvi_mix *mix, const tvi_pixels *from, const tvi_pixels *to, int first,
                       int count)
{
    TV_TRY(check_stated(from, to));
    *mix = (tvi_mix){.outputs = count};
    uint32_t host_mode = tvi_enter_float_mode();
    for (int out = 0; out < count; out++) {
        formula f = between(tvi_formats[to->format].components[first + out], from, to);
        // Half of the last bit makes the final shift round; each product that is cut short loses
        // half of its own.
        double offset = (f.of[3] + 0.5) * (1 << TVI_MIX_POINT) - 0.5;
        for (int in = 0; in < 3; in++) {
            int16_t weight = nearest(f.of[in] * (256 << TVI_MIX_POINT));
            mix->weights[out][in] = weight;
            offset += f.of[in] * (128 << TVI_MIX_POINT) + (weight % 1024 != 0 ? 0.5 : 0);
        }
        mix->offsets[out] = nearest(offset);
    }
    tvi_leave_float_mode(host_mode);
    return TV_OK;
}
