// The headers and their macros, as C++.
#include <tenview/io.h>
#include <utility>

#include "support.h"

TEST(the_macros_work_in_cxx)
{
    const size_t rows = 2;
    TV_AUTO tv_view *view = tv_zeros(TV_F32, TV_EXTENTS(rows, 3), nullptr);
    TV_AUTO tv_view *row = tv_subtensor(view, TV_REGION((1, 0), (1, 3)), 0);
    TV_AUTO tv_view *padded = tv_pad(view, TV_PADDING((1, 0), (0, 0)), nullptr);
    const tv_selector selectors[] = {TV_INDEX(2), TV_ALL};
    TV_AUTO tv_view *last = tv_select(padded, selectors, 2);
    OK(tv_fill(row, TV_SCALAR(7)));
    OK(TV_SET(view, TV_EXTENTS(1, 0), 2.5f));

    tv_accessor a;
    OK(tv_accessor_open(&a, view, TV_CAN_READ_WRITE));
    TV_AT(float, &a, rows - 1, 2) += 1;
    tv_accessor_close(&a);
    float value = 0;
    OK(TV_GET(last, TV_EXTENTS(2), &value));
    const float expected[] = {2.5f, 7, 8};
    CHECK(value == 8 && holds(last, expected, sizeof expected) && TV_EXTENTS()->rank == 0);
}

TEST(extents_outlast_their_statement)
{
    uint8_t pixels[3][5] = {{1, 2}, {3, 4}, {5, 6}};
    tv_wrap_options options{};
    options.strides = TV_EXTENTS(5, 1);
    TV_AUTO tv_view *view = tv_wrap(pixels, sizeof pixels, TV_U8, TV_EXTENTS(3, 2), &options);
    const uint8_t expected[] = {1, 2, 3, 4, 5, 6};
    CHECK(holds(view, expected, sizeof expected));
}

static int64_t sum_of_sizes(int depth)
{
    using pair = std::pair<const tv_extents *, int64_t>;
    auto sum = [](pair both) { return both.first->v[0] + both.second; };
    return depth == 0 ? 0 : sum(pair{TV_EXTENTS(depth), sum_of_sizes(depth - 1)});
}

TEST(extents_survive_recursion_within_their_statement)
{
    CHECK(sum_of_sizes(4) == 4 + 3 + 2 + 1);
}

RUN_TESTS(CASE(the_macros_work_in_cxx), CASE(extents_outlast_their_statement),
          CASE(extents_survive_recursion_within_their_statement))
