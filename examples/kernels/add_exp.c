// Fusion: out = exp(a + b), with no tensor in between. Each work-item has a tile of 2 x 4.
#include "harness.h"

#include <math.h>

enum {
    HEIGHT = 7,
    WIDTH = 13
};

static const tv_kernel *write_kernel(const tv_view *a, const tv_view *b, const tv_view *out)
{
    tv_writer *w = tv_writer_new("add exp", NULL);
    // Tiles stick out of the tensors, so the samplers skip what lies beyond an edge.
    const tv_sampler_options bounded = {.edge = TV_EDGE_SKIP};
    tv_tensor *left = tv_k_sampler(tv_k_tensor_like(w, "a", a, NULL), &bounded);
    tv_tensor *right = tv_k_sampler(tv_k_tensor_like(w, "b", b, NULL), &bounded);
    tv_tensor *result = tv_k_sampler(tv_k_tensor_like(w, "out", out, NULL), &bounded);

    tv_tile *y = tv_k_name(tv_k_mul(tv_k_global_id(w, -2), tv_k_int(w, 2)), "y");
    tv_tile *x = tv_k_name(tv_k_mul(tv_k_global_id(w, -1), tv_k_int(w, 4)), "x");
    const tv_tiles *at = TV_TILES(y, x);
    tv_tile *first = tv_k_load(left, at, 2, 4), *second = tv_k_load(right, at, 2, 4);
    tv_k_store(result, at, tv_k_exp(tv_k_add(first, second)));
    return tv_writer_finish(w);
}

tv_status run(tv_device *device)
{
    AUTO_WINDOW a = make_window(device, TV_EXTENTS(HEIGHT, WIDTH), TV_EXTENTS(0, 1));
    AUTO_WINDOW b = make_window(device, TV_EXTENTS(HEIGHT, WIDTH), TV_EXTENTS(1, 0));
    AUTO_WINDOW out = make_window(device, TV_EXTENTS(HEIGHT, WIDTH), TV_EXTENTS(0, 1));
    TV_TRY(launch(write_kernel(a.view, b.view, out.view),
                  TV_EXTENTS((HEIGHT + 1) / 2, (WIDTH + 3) / 4),
                  (tv_view *[]){a.view, b.view, out.view}, 3));

    for (int i = 0; i < HEIGHT * WIDTH; i++)
        out.values[i] = expf(a.values[i] + b.values[i]);
    return check(&out, 1e-6);
}
