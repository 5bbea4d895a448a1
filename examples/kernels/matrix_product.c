// A tiled matrix product. A group of 4 x 4 work-items makes 16 x 16 results, from slabs of both
// factors that it shares in local memory.
#include "harness.h"

enum {
    M = 19,
    N = 22,
    K = 37
};

static const tv_kernel *write_kernel(const tv_view *a, const tv_view *b, const tv_view *c)
{
    tv_writer *w = tv_writer_new("product", &(tv_writer_options){.group = TV_EXTENTS(4, 4)});
    // Beyond an edge, loads give zeros, which add nothing to the sums.
    const tv_sampler_options bounded = {.edge = TV_EDGE_SKIP};
    tv_tensor *left = tv_k_sampler(tv_k_tensor_like(w, "a", a, NULL), &bounded);
    tv_tensor *right = tv_k_sampler(tv_k_tensor_like(w, "b", b, NULL), &bounded);
    tv_tensor *result = tv_k_sampler(tv_k_tensor_like(w, "c", c, NULL), &bounded);
    tv_tensor *slab_a = tv_k_local(w, "slab a", TV_F32, TV_EXTENTS(16, 16));
    tv_tensor *slab_b = tv_k_local(w, "slab b", TV_F32, TV_EXTENTS(16, 16));

    tv_tile *zero = tv_k_int(w, 0), *four = tv_k_int(w, 4), *sixteen = tv_k_int(w, 16);
    tv_tile *y = tv_k_mul(tv_k_global_id(w, -2), four), *x = tv_k_mul(tv_k_global_id(w, -1), four);
    tv_tile *ly = tv_k_mul(tv_k_local_id(w, -2), four), *lx = tv_k_mul(tv_k_local_id(w, -1), four);
    tv_tile *sum = tv_k_variable("sum", tv_k_zeros(w, TV_F32, 4, 4));

    tv_tile *k = tv_k_for(w, zero, tv_k_size(left, 1), sixteen);
    {
        tv_k_store(slab_a, TV_TILES(ly, lx), tv_k_load(left, TV_TILES(y, tv_k_add(k, lx)), 4, 4));
        tv_k_store(slab_b, TV_TILES(ly, lx), tv_k_load(right, TV_TILES(tv_k_add(k, ly), x), 4, 4));
        tv_k_barrier(w);
        tv_tile *j = tv_k_for(w, zero, sixteen, four);
        {
            tv_tile *rows = tv_k_load(slab_a, TV_TILES(ly, j), 4, 4);
            tv_k_add_product(sum, rows, tv_k_transpose(tv_k_load(slab_b, TV_TILES(j, lx), 4, 4)));
        }
        tv_k_end(w);
        tv_k_barrier(w);
    }
    tv_k_end(w);
    tv_k_store(result, TV_TILES(y, x), sum);
    return tv_writer_finish(w);
}

tv_status run(tv_device *device)
{
    AUTO_WINDOW a = make_window(device, TV_EXTENTS(M, K), TV_EXTENTS(0, 1));
    AUTO_WINDOW b = make_window(device, TV_EXTENTS(K, N), TV_EXTENTS(1, 0));
    AUTO_WINDOW c = make_window(device, TV_EXTENTS(M, N), TV_EXTENTS(0, 1));
    TV_TRY(launch(write_kernel(a.view, b.view, c.view),
                  TV_EXTENTS((M + 15) / 16 * 4, (N + 15) / 16 * 4),
                  (tv_view *[]){a.view, b.view, c.view}, 3));

    for (int i = 0; i < M * N; i++) {
        c.values[i] = 0;
        for (int k = 0; k < K; k++)
            c.values[i] += a.values[i / N * K + k] * b.values[k * N + i % N];
    }
    return check(&c, 0);
}
