// Normalising loop nests, and finding overlap.
#include "plan/overlap.h"
#include "support.h"

static tvi_layout bytes_at(const tv_extents *shape, const tv_extents *strides, int64_t offset)
{
    tvi_layout layout;
    OK(tvi_layout_strided(&layout, TV_U8, shape, strides, 8));
    layout.offset = 8 * offset;
    return layout;
}

static bool is_axis(const tvi_axis *axis, int64_t size, int64_t dst, int64_t src)
{
    return axis->size == size && axis->dst == 8 * dst && axis->src == 8 * src;
}

TEST(axes_that_move_together_become_one)
{
    const tv_extents *shape = TV_EXTENTS(2, 4, 1, 5, 3); // NHWC from NCHW
    tvi_layout dst = bytes_at(shape, NULL, 0),
               src = bytes_at(shape, TV_EXTENTS(60, 5, 99, 1, 20), 0);
    tvi_nest nest;
    tvi_nest_init(&nest, &dst, &src, NULL);
    CHECK(nest.rank == 3 && is_axis(&nest.axes[0], 3, 1, 20) && is_axis(&nest.axes[1], 20, 3, 1));
    CHECK(is_axis(&nest.axes[2], 2, 60, 60));
}

TEST(the_same_flip_and_permutation_on_both_sides_cancel)
{
    tvi_layout layout = bytes_at(TV_EXTENTS(3, 4), TV_EXTENTS(-1, 3), 2);
    tvi_nest nest;
    tvi_nest_init(&nest, &layout, &layout, NULL);
    CHECK(nest.rank == 1 && is_axis(nest.axes, 12, 1, 1) && nest.dst_offset == 0 &&
          nest.src_offset == 0);
}

static tvi_layout mark_random_layout(bool covered[256], bool *collides)
{
    tvi_layout layout =
        bytes_at(TV_EXTENTS(1 + random_below(4), 1 + random_below(4)),
                 TV_EXTENTS(random_below(41) - 20, random_below(9) - 4), 100 + random_below(30));
    layout.dtype = random_below(2) ? TV_U8 : TV_U16;
    bool own[256] = {false};
    for (int64_t i = 0; i < layout.shape.v[0]; i++)
        for (int64_t j = 0; j < layout.shape.v[1]; j++)
            for (int64_t byte = 0; byte < tvi_bytes_of(layout.dtype); byte++)
                own[(layout.offset + i * layout.strides[0] + j * layout.strides[1]) / 8 + byte] =
                    true;
    for (int i = 0; i < 256; i++) {
        *collides |= own[i] && covered[i];
        covered[i] |= own[i];
    }
    return layout;
}

TEST(overlap_of_small_layouts_is_decided_exactly)
{
    for (int round = 0; round < 20000; round++) {
        bool covered[256] = {false}, collides = false;
        tvi_layout a = mark_random_layout(covered, &collides),
                   b = mark_random_layout(covered, &collides);
        b.offset -= 8000;
        CHECK(tvi_may_overlap(&a, &b, 1000, false) == collides);
    }
}

TEST(large_interleaved_windows_are_known_to_be_apart)
{
    tvi_layout a = bytes_at(TV_EXTENTS(1000, 1000, 3), TV_EXTENTS(8000, 8, 1), 0), b = a;
    CHECK(!tvi_may_overlap(&a, &b, 3, false) && !tvi_may_overlap(&a, &b, 8005, false) &&
          tvi_may_overlap(&a, &b, 8006, false));
}

RUN_TESTS(CASE(axes_that_move_together_become_one),
          CASE(the_same_flip_and_permutation_on_both_sides_cancel),
          CASE(overlap_of_small_layouts_is_decided_exactly),
          CASE(large_interleaved_windows_are_known_to_be_apart))
