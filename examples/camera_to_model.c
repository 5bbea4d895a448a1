// A camera frame to a model's input in one pass: NV12, scaled, padded to a square, normalised,
// quantized, NCHW.
#include <stdio.h>
#include <string.h>
#include <tenview/tenview.h>

enum {
    HEIGHT = 1080,
    WIDTH = 1920,
    SIDE = 640,
    SCALED_HEIGHT = HEIGHT * SIDE / WIDTH,
    MARGIN = (SIDE - SCALED_HEIGHT) / 2
};
static uint8_t frame[HEIGHT * 3 / 2][WIDTH];
static int8_t input[1][3][SIDE][SIDE];

/// (x / 255 - mean) / deviation, as ImageNet models want it.
static const double SCALE[3] = {1 / 58.395, 1 / 57.12, 1 / 57.375};
static const double OFFSET[3] = {-123.675 / 58.395, -116.28 / 57.12, -103.53 / 57.375};

static tv_status prepare(void)
{
    tv_colour video = {TV_BT709, TV_LIMITED_RANGE};
    tv_padding margins = {{3, {MARGIN, 0, 0}}, {3, {MARGIN, 0, 0}}};
    TV_AUTO tv_view *bytes =
        tv_wrap(frame, sizeof frame, TV_U8, TV_EXTENTS(HEIGHT * 3 / 2, WIDTH), NULL);
    TV_AUTO tv_view *nv12 = tv_image(TV_NV12, &bytes, 1, &video);
    TV_AUTO tv_view *rgb = tv_to_pixel_format(nv12, TV_RGB, NULL);
    TV_AUTO tv_view *scaled = tv_resample(rgb, TV_EXTENTS(SCALED_HEIGHT, SIDE, 3), TV_LINEAR);
    TV_AUTO tv_view *square =
        tv_pad(scaled, &margins, &(tv_border_options){.value = TV_SCALAR(114)});
    TV_AUTO tv_view *normal = tv_affine(square, -1, SCALE, OFFSET, 3);
    TV_AUTO tv_view *codes = tv_wrap(input, sizeof input, TV_I8, TV_EXTENTS(1, 3, SIDE, SIDE),
                                     &(tv_wrap_options){.axes = "nchw"});
    TV_AUTO tv_view *model = tv_quantized(codes, &(tv_quantization){.scale = 0.02f});
    return tv_copy(model, normal, NULL); // the only step that touches pixels; run it for each frame
}

int main(void)
{
    // A red frame.
    memset(frame, 63, sizeof frame[0] * HEIGHT);
    for (int y = HEIGHT; y < HEIGHT * 3 / 2; y++)
        for (int x = 0; x < WIDTH; x++)
            frame[y][x] = x % 2 ? 240 : 102;

    if (prepare() != TV_OK) {
        fprintf(stderr, "%s\n", tv_last_error());
        return 1;
    }
    int margin = (int)input[0][0][MARGIN - 1][0], red = (int)input[0][0][MARGIN][0];
    int blue = (int)input[0][2][MARGIN][0];
    printf("red is %d in the margin and %d in the picture; blue is %d\n", margin, red, blue);
    return !(margin == -8 && red == 112 && blue == -90);
}
