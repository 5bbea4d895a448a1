// A channel concat with no copy: two kernels each write their own window of one output.
#include "harness.h"

#include <math.h>

enum {
    HEIGHT = 3,
    WIDTH = 4,
    FRONT = 5,
    BACK = 6,
    CHANNELS = FRONT + BACK
};

/// Stands for a layer that knows only its own input and output. Its last vector of 4 channels
/// reaches into the other's window, where the sampler leaves it out.
static tv_status produce(tv_view *out, tv_view *in, tv_tile *(*function)(tv_tile *))
{
    tv_writer *w = tv_writer_new("layer", NULL);
    const tv_sampler_options bounded = {.edges[2] = TV_EDGE_SKIP};
    tv_tensor *to = tv_k_sampler(tv_k_tensor_like(w, "out", out, NULL), &bounded);
    tv_tensor *from = tv_k_sampler(tv_k_tensor_like(w, "in", in, NULL), &bounded);
    tv_tile *y = tv_k_global_id(w, -3), *x = tv_k_global_id(w, -2);
    const tv_tiles *at = TV_TILES(y, x, tv_k_mul(tv_k_global_id(w, -1), tv_k_int(w, 4)));
    tv_k_store(to, at, function(tv_k_load(from, at, 1, 4)));
    return launch(tv_writer_finish(w), TV_EXTENTS(HEIGHT, WIDTH, (tv_size(out, 2) + 3) / 4),
                  (tv_view *[]){out, in}, 2);
}

tv_status run(tv_device *device)
{
    AUTO_WINDOW a = make_window(device, TV_EXTENTS(HEIGHT, WIDTH, FRONT), TV_EXTENTS(2, 0, 1));
    AUTO_WINDOW b = make_window(device, TV_EXTENTS(HEIGHT, WIDTH, BACK), TV_EXTENTS(0, 1, 2));
    AUTO_WINDOW out = make_window(device, TV_EXTENTS(HEIGHT, WIDTH, CHANNELS), TV_EXTENTS(1, 0, 2));
    TV_AUTO tv_view *front = tv_slice(out.view, 2, 0, FRONT, 1);
    TV_AUTO tv_view *back = tv_slice(out.view, 2, FRONT, CHANNELS, 1);
    TV_TRY(produce(back, b.view, tv_k_abs));
    TV_TRY(produce(front, a.view, tv_k_neg));

    for (int i = 0; i < HEIGHT * WIDTH * CHANNELS; i++) {
        const int pixel = i / CHANNELS, c = i % CHANNELS;
        out.values[i] =
            c < FRONT ? -a.values[pixel * FRONT + c] : fabsf(b.values[pixel * BACK + c - FRONT]);
    }
    return check(&out, 0);
}
