// A 3 x 3 convolution by indirect loads. A work-item makes 4 filters at 4 pixels, which follow each
// other across the ends of rows. For each tap, one load fetches the channels of those pixels'
// neighbours, or zeros beyond the border.
#include "harness.h"

enum {
    HEIGHT = 5,
    WIDTH = 7,
    CHANNELS = 6,
    FILTERS = 5
};

/// The tensors are (h, w, c), (f, 3, 3, c) and (h, w, f).
static const tv_kernel *write_kernel(const tv_view *in, const tv_view *weights, const tv_view *out)
{
    tv_writer *w = tv_writer_new("convolution", NULL);
    const tv_sampler_options bounded = {.edge = TV_EDGE_SKIP};
    const tv_sampler_options by_tap = {
        .order = TV_EXTENTS(1, 2, 0, 3), .merge = TV_EXTENTS(2, 1, 1), .edge = TV_EDGE_SKIP};
    const tv_sampler_options by_pixel = {.merge = TV_EXTENTS(2, 1), .edge = TV_EDGE_SKIP};
    tv_tensor *image = tv_k_sampler(tv_k_tensor_like(w, "image", in, NULL), &bounded);
    tv_tensor *filters = tv_k_sampler(tv_k_tensor_like(w, "filters", weights, NULL), &by_tap);
    tv_tensor *result = tv_k_sampler(tv_k_tensor_like(w, "out", out, NULL), &by_pixel);

    tv_tile *zero = tv_k_int(w, 0), *one = tv_k_int(w, 1);
    tv_tile *three = tv_k_int(w, 3), *four = tv_k_int(w, 4);
    tv_tile *first = tv_k_mul(tv_k_global_id(w, -2), four);
    tv_tile *filter = tv_k_mul(tv_k_global_id(w, -1), four);
    tv_tile *pixels = tv_k_add(first, tv_k_iota(w, 4, 1)), *width = tv_k_size(image, 1);
    tv_tile *top = tv_k_sub(tv_k_div(pixels, width), one);
    tv_tile *left = tv_k_sub(tv_k_mod(pixels, width), one);
    tv_tile *sum = tv_k_variable("sum", tv_k_zeros(w, TV_F32, 4, 4));

    tv_tile *tap = tv_k_for(w, zero, tv_k_int(w, 9), one);
    {
        tv_tile *ys = tv_k_add(top, tv_k_div(tap, three));
        tv_tile *xs = tv_k_add(left, tv_k_mod(tap, three));
        tv_tile *c = tv_k_for(w, zero, tv_k_size(image, 2), four);
        {
            tv_tile *neighbours = tv_k_load(image, TV_TILES(ys, xs, c), 4, 4);
            tv_k_add_product(sum, neighbours, tv_k_load(filters, TV_TILES(tap, filter, c), 4, 4));
        }
        tv_k_end(w);
    }
    tv_k_end(w);
    tv_k_store(result, TV_TILES(first, filter), sum);
    return tv_writer_finish(w);
}

static float convolve(const float *image, const float *filter, int y, int x)
{
    float sum = 0;
    for (int tap = 0; tap < 9; tap++) {
        const int row = y + tap / 3 - 1, column = x + tap % 3 - 1;
        if (row < 0 || row >= HEIGHT || column < 0 || column >= WIDTH)
            continue;
        for (int c = 0; c < CHANNELS; c++)
            sum += image[(row * WIDTH + column) * CHANNELS + c] * filter[tap * CHANNELS + c];
    }
    return sum;
}

tv_status run(tv_device *device)
{
    AUTO_WINDOW in = make_window(device, TV_EXTENTS(HEIGHT, WIDTH, CHANNELS), TV_EXTENTS(1, 0, 2));
    AUTO_WINDOW weights =
        make_window(device, TV_EXTENTS(FILTERS, 3, 3, CHANNELS), TV_EXTENTS(0, 3, 1, 2));
    AUTO_WINDOW out = make_window(device, TV_EXTENTS(HEIGHT, WIDTH, FILTERS), TV_EXTENTS(2, 0, 1));
    TV_TRY(launch(write_kernel(in.view, weights.view, out.view),
                  TV_EXTENTS((HEIGHT * WIDTH + 3) / 4, (FILTERS + 3) / 4),
                  (tv_view *[]){in.view, weights.view, out.view}, 3));

    for (int i = 0; i < HEIGHT * WIDTH * FILTERS; i++)
        out.values[i] = convolve(in.values, &weights.values[(size_t)i % FILTERS * 9 * CHANNELS],
                                 i / FILTERS / WIDTH, i / FILTERS % WIDTH);
    return check(&out, 0);
}
