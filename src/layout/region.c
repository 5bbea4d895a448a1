// Regions and padding as values.
#include "base/error.h"
#include "common/arith.h"
#include "layout/extents.h"

static bool region_is_sound(const tv_region *region)
{
    if (!region || !tvi_is_sound(&region->size) || region->origin.rank != region->size.rank)
        return false;
    for (int i = 0; i < region->size.rank; i++) {
        int64_t end;
        if (region->size.v[i] < 0 || !tvi_add(region->origin.v[i], region->size.v[i], &end))
            return false;
    }
    return true;
}

static tv_status check_sound_region(const tv_region *region, int rank)
{
    TV_TRY(TVI_GIVEN(region));
    if (region->origin.rank != rank || region->size.rank != rank)
        return TVI_FAIL(TV_ERR_SHAPE, "the region at %s of size %s should have rank %d",
                        tvi_quote(&region->origin).chars, tvi_quote(&region->size).chars, rank);
    if (!region_is_sound(region))
        return TVI_FAIL(TV_ERR_RANGE, "the region at %s has a negative or overflowing size, %s",
                        tvi_quote(&region->origin).chars, tvi_quote(&region->size).chars);
    return TV_OK;
}

tv_status tvi_check_region(const tv_region *region, int rank)
{
    TV_TRY(check_sound_region(region, rank));
    for (int i = 0; i < rank; i++)
        if (region->origin.v[i] < 0)
            return TVI_FAIL(TV_ERR_RANGE, "the region starts outside the view, at %s",
                            tvi_quote(&region->origin).chars);
    return TV_OK;
}

int64_t tv_region_count(const tv_region *region)
{
    return TVI_GIVEN(region) == TV_OK ? tv_extents_count(&region->size) : -1;
}

bool tv_region_is_empty(const tv_region *region)
{
    if (!region_is_sound(region))
        return true;
    for (int i = 0; i < region->size.rank; i++)
        if (region->size.v[i] == 0)
            return true;
    return false;
}

static int64_t end_of(const tv_region *region, int axis)
{
    return region->origin.v[axis] + region->size.v[axis];
}

bool tv_region_contains(const tv_region *outer, const tv_region *inner)
{
    if (!region_is_sound(outer) || !region_is_sound(inner) || outer->size.rank != inner->size.rank)
        return false;
    for (int i = 0; i < outer->size.rank; i++)
        if (inner->origin.v[i] < outer->origin.v[i] || end_of(inner, i) > end_of(outer, i))
            return false;
    return true;
}

bool tv_region_contains_index(const tv_region *region, const tv_extents *index)
{
    if (!tvi_is_sound(index))
        return false;
    tv_region element = {*index, {.rank = index->rank}};
    for (int i = 0; i < index->rank; i++)
        element.size.v[i] = 1;
    return tv_region_contains(region, &element);
}

tv_status tv_region_intersect(tv_region *out, const tv_region *a, const tv_region *b)
{
    TV_TRY(TVI_GIVEN(out));
    TV_TRY(TVI_GIVEN(a));
    int rank = a->size.rank;
    TV_TRY(check_sound_region(a, rank));
    TV_TRY(check_sound_region(b, rank));
    for (int i = 0; i < rank; i++) {
        int64_t begin = tvi_max(a->origin.v[i], b->origin.v[i]);
        int64_t end = tvi_max(begin, tvi_min(end_of(a, i), end_of(b, i)));
        out->origin.v[i] = begin;
        out->size.v[i] = end - begin;
    }
    out->origin.rank = out->size.rank = rank;
    return TV_OK;
}

tv_padding tv_padding_2d(int rank, int64_t top, int64_t right, int64_t bottom, int64_t left)
{
    // With an impossible rank, whatever is given this padding refuses it.
    tv_padding padding = {.before.rank = -1, .after.rank = -1};
    if (rank >= 2 && rank <= TV_MAX_RANK) {
        padding.before.rank = padding.after.rank = rank;
        padding.before.v[rank - 2] = top;
        padding.after.v[rank - 2] = bottom;
        padding.before.v[rank - 1] = left;
        padding.after.v[rank - 1] = right;
    }
    return padding;
}

tv_status tvi_take_padding(tv_padding *out, const tv_padding *given, int rank)
{
    if (!given || (given->before.rank == 0 && given->after.rank == 0)) {
        *out = (tv_padding){.before.rank = rank, .after.rank = rank};
        return TV_OK;
    }
    if (given->before.rank != rank || given->after.rank != rank)
        return TVI_FAIL(TV_ERR_SHAPE, "padding of %s before and %s after should have rank %d",
                        tvi_quote(&given->before).chars, tvi_quote(&given->after).chars, rank);
    for (int i = 0; i < rank; i++)
        if (given->before.v[i] < 0 || given->after.v[i] < 0)
            return TVI_FAIL(TV_ERR_ARGUMENT, "padding of %s before and %s after is negative",
                            tvi_quote(&given->before).chars, tvi_quote(&given->after).chars);
    *out = *given;
    return TV_OK;
}

tv_status tvi_padded_shape(tv_extents *out, tv_dtype dtype, const tv_extents *shape,
                           const tv_padding *padding)
{
    TV_TRY(tvi_check_shape(dtype, shape));
    TV_TRY(tv_extents_add(out, shape, &padding->before));
    TV_TRY(tv_extents_add(out, out, &padding->after));
    return tvi_check_shape(dtype, out);
}
