// Extents, regions and types as values.
#include "support.h"

TEST(extents_are_built_compared_counted_and_printed)
{
    tv_extents e;
    char text[8];
    OK(tv_extents_from(&e, (int64_t[]){20, 300}, 2));
    CHECK(tv_extents_equal(&e, TV_EXTENTS(20, 300)) &&
          !tv_extents_equal(&e, TV_EXTENTS(20, 300, 0)));
    CHECK(tv_extents_count(&e) == 6000 && tv_extents_count(TV_EXTENTS()) == 1);
    CHECK(tv_extents_text(&e, text, sizeof text) == 9 && strcmp(text, "(20, 30") == 0);
    FAILS(tv_extents_from(&e, e.v, 33), TV_ERR_LIMIT, "33");
    FAILS_WITH(tv_extents_count(TV_EXTENTS(INT64_MAX, 2)) == -1, TV_ERR_LIMIT, "overflows");
}

TEST(each_rank_up_to_five_has_names)
{
    CHECK(tv_extents_axis(TV_EXTENTS(9), 'n') == 0 && tv_extents_axis(TV_EXTENTS(9, 9), 'W') == 1);
    CHECK(tv_extents_axis(TV_EXTENTS(9, 9, 9), 'c') == 0 &&
          tv_extents_axis(TV_EXTENTS(9, 9, 9, 9), 'h') == 2);
    CHECK(tv_extents_axis(TV_EXTENTS(9, 9, 9, 9, 9), 'd') == 2);
    FAILS_WITH(tv_extents_axis(TV_EXTENTS(9, 9, 9, 9), 'd') == -1, TV_ERR_RANGE, "nchw");
}

TEST(promotion_goes_by_name)
{
    tv_extents e;
    OK(tv_promote_index(&e, TV_EXTENTS(7, 8), 4));
    CHECK(tv_extents_equal(&e, TV_EXTENTS(0, 0, 7, 8)));
    OK(tv_promote_index(&e, TV_EXTENTS(5, 6, 7, 8), 5));
    CHECK(tv_extents_equal(&e, TV_EXTENTS(5, 6, 0, 7, 8)));
    OK(tv_promote_shape(&e, TV_EXTENTS(5), 4));
    OK(tv_promote_shape(&e, &e, 5));
    CHECK(tv_extents_equal(&e, TV_EXTENTS(5, 1, 1, 1, 1)));
    FAILS(tv_promote_shape(&e, TV_EXTENTS(5), 3), TV_ERR_RANGE, "no 'n'");
    FAILS(tv_promote_shape(&e, TV_EXTENTS(5, 6, 7), 2), TV_ERR_SHAPE, "promote");
}

TEST(arithmetic_works_in_place_and_reports_overflow)
{
    tv_extents e = TV_EXTENTS_INIT(6, 12);
    OK(tv_extents_add(&e, &e, TV_EXTENTS(1, 2)));
    OK(tv_extents_and(&e, &e, TV_EXTENTS(5, 7)));
    OK(tv_extents_subtract(&e, TV_EXTENTS(0, 10), &e));
    FAILS(tv_extents_add(&e, &e, TV_EXTENTS(1, INT64_MAX)), TV_ERR_LIMIT, "overflows");
    FAILS(tv_extents_add(&e, &e, TV_EXTENTS(1)), TV_ERR_SHAPE, "ranks differ");
    CHECK(tv_extents_equal(&e, TV_EXTENTS(-5, 4)));
}

TEST(regions_contain_and_intersect)
{
    tv_region r = *TV_REGION((1, 2), (4, 5));
    CHECK(tv_region_count(&r) == 20 && !tv_region_is_empty(&r));
    CHECK(tv_region_contains(&r, TV_REGION((2, 2), (3, 5))) &&
          !tv_region_contains(&r, TV_REGION((2, 2), (4, 5))));
    CHECK(tv_region_contains_index(&r, TV_EXTENTS(4, 6)) &&
          !tv_region_contains_index(&r, TV_EXTENTS(4, 7)));
    OK(tv_region_intersect(&r, &r, TV_REGION((0, 4), (3, 9))));
    CHECK(tv_extents_equal(&r.origin, TV_EXTENTS(1, 4)) &&
          tv_extents_equal(&r.size, TV_EXTENTS(2, 3)));
    OK(tv_region_intersect(&r, &r, TV_REGION((9, 0), (1, 9))));
    CHECK(tv_region_is_empty(&r));
}

TEST(every_type_is_found_by_its_name_and_prints_its_values)
{
    for (tv_dtype dtype = TV_BOOL; dtype < TV_DTYPE_END; dtype++)
        CHECK(tv_dtype_from_name(tv_dtype_name(dtype)) == dtype && tv_dtype_size(dtype) > 0);
    const tv_scalar values[] = {TV_SCALAR(0.1f), TV_SCALAR(UINT64_MAX),
                                tv_scalar_of(TV_C128, (double[]){0.1, -2})};
    const char *const expected[] = {"0.1", "18446744073709551615", "0.1-2j"};
    for (int i = 0; i < 3; i++) {
        char text[64];
        tv_scalar_text(&values[i], text, sizeof text);
        assert_string_equal(text, expected[i]);
    }
}

RUN_TESTS(CASE(extents_are_built_compared_counted_and_printed),
          CASE(each_rank_up_to_five_has_names), CASE(promotion_goes_by_name),
          CASE(arithmetic_works_in_place_and_reports_overflow), CASE(regions_contain_and_intersect),
          CASE(every_type_is_found_by_its_name_and_prints_its_values))
