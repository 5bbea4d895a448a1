// Plans that are run again. This program is linked with wrappers that count allocations.
#include "support.h"

#include <stdatomic.h>

static atomic_int allocations;

// NOLINTBEGIN(bugprone-reserved-identifier): the linker's --wrap sets these names.
#define COUNTED(name, parameters, arguments)                                                       \
    void *__real_##name parameters;                                                                \
    void *__wrap_##name parameters;                                                                \
    void *__wrap_##name parameters                                                                 \
    {                                                                                              \
        allocations++;                                                                             \
        return __real_##name arguments;                                                            \
    }
COUNTED(malloc, (size_t size), (size))
COUNTED(calloc, (size_t count, size_t size), (count, size))
COUNTED(realloc, (void *old, size_t size), (old, size))
// NOLINTEND(bugprone-reserved-identifier)

TEST(a_plan_runs_on_other_buffers_without_allocating)
{
    static uint8_t frames[2][700][800][3];
    static float planes[2][3][600][640];
    random_bytes((uint8_t *)frames, sizeof frames);
    OK(tv_set_threads(2));
    tv_view *frame = tv_wrap(frames[0], sizeof frames[0], TV_U8, TV_EXTENTS(700, 800, 3),
                             &(tv_wrap_options){.axes = "hwc"});
    tv_view *crop = tv_subtensor(frame, TV_REGION((50, 100, 0), (600, 640, 3)), 0);
    tv_view *out = tv_wrap(planes[0], sizeof planes[0], TV_F32, TV_EXTENTS(3, 600, 640),
                           &(tv_wrap_options){.axes = "chw"});
    tv_plan *plan = tv_plan_copy(out, crop, NULL);
    tv_release(frame);
    tv_release(crop);
    tv_release(out);

    CHECK(allocations > 0);
    allocations = 0;
    OK(tv_plan_run(plan, planes[1], sizeof planes[1], frames[1], sizeof frames[1]));
    CHECK(allocations == 0 && planes[0][2][599][639] == 0);
    for (int c = 0; c < 3; c++)
        for (int y = 0; y < 600; y++)
            for (int x = 0; x < 640; x++)
                CHECK(planes[1][c][y][x] == frames[1][50 + y][100 + x][c]);

    char text[300];
    tv_plan_describe(plan, text, sizeof text);
    CHECK(strstr(text, "uint8 -> float32") && strstr(text, "on up to 2 threads"));
    FAILS(tv_plan_run(plan, planes[1], sizeof planes[1], frames[1], sizeof frames[1] - 1),
          TV_ERR_ARGUMENT, "the source is too small");
    tv_plan_free(plan);
}

TEST(a_plan_for_a_padded_tensor_takes_only_others_padded_alike)
{
    const tv_alloc_options padded = {.padding = TV_PADDING((1, 0), (2, 0))};
    TV_AUTO tv_view *src = counting(TV_EXTENTS(2, 2), NULL), *turned = tv_flip(src, 0);
    TV_AUTO tv_view *planned = tv_zeros(TV_I32, TV_EXTENTS(2, 2), &padded);
    TV_AUTO tv_view *alike = tv_zeros(TV_I32, TV_EXTENTS(2, 2), &padded);
    TV_AUTO tv_view *bare = tv_zeros(TV_I32, TV_EXTENTS(2, 2), NULL);
    tv_plan *plan = tv_plan_copy(planned, turned, NULL);
    OK(tv_plan_run_views(plan, alike, src));
    FAILS(tv_plan_run_views(plan, bare, src), TV_ERR_SHAPE, "padding");
    tv_plan_free(plan);
    TV_AUTO tv_view *all = tv_with_padding(alike);
    CHECK(HOLDS(all, int32_t, 0, 0, 2, 3, 0, 1, 0, 0, 0, 0) && HOLDS(planned, int32_t, 0, 0, 0, 0));
}

RUN_TESTS(CASE(a_plan_runs_on_other_buffers_without_allocating),
          CASE(a_plan_for_a_padded_tensor_takes_only_others_padded_alike))
