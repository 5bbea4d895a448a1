// Usage of each example: NAME [--print] [DEVICE]
#include "harness.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static bool print_source;

window make_window(tv_device *device, const tv_extents *shape, const tv_extents *order)
{
    tv_extents outer = *shape, back = *order;
    tv_region region = {.origin.rank = shape->rank, .size = *shape};
    for (int i = 0; i < shape->rank; i++) {
        outer.v[i] = shape->v[order->v[i]] + 3;
        back.v[order->v[i]] = i;
        region.origin.v[i] = 1 + i % 2;
    }
    const tv_padding padding = tv_padding_2d(shape->rank, 1, 3, 2, 1);
    TV_AUTO tv_view *parent =
        tv_empty(TV_F32, &outer, &(tv_alloc_options){.padding = &padding, .device = device});
    TV_AUTO tv_view *permuted = tv_permute(parent, &back);
    TV_AUTO tv_view *view = tv_subtensor(permuted, &region, 0);

    static uint32_t state;
    const size_t count = (size_t)tv_extents_count(shape);
    window w = {.surroundings = tv_with_padding(parent), .values = calloc(count, sizeof(float))};
    if (!w.values)
        abort();
    for (size_t i = 0; i < count; i++)
        w.values[i] = (float)((int)(((state = state * 1664525 + 1013904223) >> 16) % 33) - 16) / 8;
    if (tv_fill(w.surroundings, TV_SCALAR(NAN)) == TV_OK &&
        tv_write(view, NULL, w.values, count * sizeof(float)) == TV_OK)
        w.view = tv_retain(view);
    return w;
}

void free_window(window *w)
{
    tv_release(w->view);
    tv_release(w->surroundings);
    free(w->values);
}

tv_status launch(const tv_kernel *kernel, const tv_extents *grid, tv_view *const *views,
                 size_t count)
{
    if (!kernel)
        return tv_last_status();
    if (print_source)
        fputs(kernel->source, stdout);
    tv_argument arguments[TV_MAX_OPERANDS];
    for (size_t i = 0; i < count; i++)
        arguments[i] = (tv_argument){.view = views[i]};
    tv_device *device = tv_device_of(views[0]);
    tv_status status = tv_launch(device, kernel, grid, arguments, count, NULL);
    tv_kernel_free(kernel);
    return status == TV_OK ? tv_device_finish(device) : status;
}

tv_status check(const window *w, double tolerance)
{
    const tv_extents shape = tv_shape(w->view), outer = tv_shape(w->surroundings);
    const int64_t count = tv_count(w->view);
    TV_AUTO tv_view *expected =
        tv_wrap(w->values, (size_t)count * sizeof(float), TV_F32, &shape, NULL);
    TV_AUTO tv_view *untouched = tv_empty(TV_F32, &outer, NULL);
    tv_comparison inside, all;
    TV_TRY(tv_fill(untouched, TV_SCALAR(NAN)));
    TV_TRY(tv_compare(w->view, expected, &(tv_compare_options){.rtol = tolerance}, &inside));
    TV_TRY(tv_compare(w->surroundings, untouched, NULL, &all));
    if (!inside.close || all.mismatches != count)
        return tv_fail(TV_ERR_DEVICE, "%lld results are wrong, and %lld were written outside",
                       (long long)inside.mismatches, (long long)(all.mismatches - count));
    printf("// All %lld results are right.\n", (long long)count);
    return TV_OK;
}

int main(int argc, char **argv)
{
    print_source = argc > 1 && strcmp(argv[1], "--print") == 0;
    tv_device *device = tv_device_open(argv[1 + print_source]);
    tv_status status = device ? run(device) : tv_last_status();
    if (status != TV_OK)
        fprintf(stderr, "%s\n", tv_last_error());
    tv_device_release(device);
    return status != TV_OK;
}
