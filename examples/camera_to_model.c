// A camera frame to a model's input in one pass: NV12, scaled, padded to a square, normalised,
// quantized, NCHW. The copy is planned once, and runs on each frame.
#include <stdio.h>
#include <string.h>
#include <tenview/tenview.h>

enum {
    HEIGHT = 1080,
    WIDTH = 1920,
    // A decoder's buffers are larger than its pictures.
    PITCH = 2048,
    LUMA_ROWS = 1088,
    ROWS = LUMA_ROWS * 3 / 2,
    SIDE = 640,
    SCALED_HEIGHT = HEIGHT * SIDE / WIDTH,
    MARGIN = (SIDE - SCALED_HEIGHT) / 2
};
static uint8_t frames[2][ROWS][PITCH];
static int8_t input[1][3][SIDE][SIDE];

/// (x / 255 - mean) / deviation, as ImageNet models want it.
static const double SCALE[3] = {1 / 58.395, 1 / 57.12, 1 / 57.375};
static const double OFFSET[3] = {-123.675 / 58.395, -116.28 / 57.12, -103.53 / 57.375};

static tv_plan *plan_input(void)
{
    TV_AUTO tv_view *bytes =
        tv_wrap(frames[0], sizeof frames[0], TV_U8, TV_EXTENTS(ROWS, PITCH), NULL);
    TV_AUTO tv_view *luma = tv_subtensor(bytes, TV_REGION((0, 0), (HEIGHT, WIDTH)), 0);
    TV_AUTO tv_view *chroma =
        tv_subtensor(bytes, TV_REGION((LUMA_ROWS, 0), (HEIGHT / 2, WIDTH)), 0);
    TV_AUTO tv_view *nv12 =
        tv_image(TV_NV12, (tv_view *[]){luma, chroma}, 2, &(tv_colour){TV_BT709, TV_LIMITED_RANGE});
    TV_AUTO tv_view *rgb = tv_to_pixel_format(nv12, TV_RGB, NULL);
    TV_AUTO tv_view *scaled = tv_resample(rgb, TV_EXTENTS(SCALED_HEIGHT, SIDE, 3), TV_LINEAR);
    TV_AUTO tv_view *square = tv_pad(scaled, TV_PADDING((MARGIN, 0, 0), (MARGIN, 0, 0)),
                                     &(tv_border_options){.value = TV_SCALAR(114)});
    TV_AUTO tv_view *normal = tv_affine(square, -1, SCALE, OFFSET, 3);
    TV_AUTO tv_view *codes = tv_wrap(input, sizeof input, TV_I8, TV_EXTENTS(1, 3, SIDE, SIDE),
                                     &(tv_wrap_options){.axes = "nchw"});
    TV_AUTO tv_view *model = tv_quantized(codes, &(tv_quantization){.scale = 0.02f});
    return tv_plan_copy(model, normal, NULL);
}

int main(void)
{
    // The second frame is red.
    memset(frames[1], 63, sizeof frames[1][0] * HEIGHT);
    for (int y = LUMA_ROWS; y < ROWS; y++)
        for (int x = 0; x < WIDTH; x++)
            frames[1][y][x] = x % 2 ? 240 : 102;

    tv_plan *plan = plan_input();
    tv_status status = tv_plan_run(plan, input, sizeof input, frames[1], sizeof frames[1]);
    tv_plan_free(plan);
    if (status != TV_OK) { // whichever of the calls failed
        fprintf(stderr, "%s\n", tv_last_error());
        return 1;
    }
    int margin = (int)input[0][0][MARGIN - 1][0], red = (int)input[0][0][MARGIN][0];
    int blue = (int)input[0][2][MARGIN][0];
    printf("red is %d in the margin and %d in the picture; blue is %d\n", margin, red, blue);
    return !(margin == -8 && red == 112 && blue == -90);
}
