// Checking, counting and printing extents.
#include "layout/extents.h"

#include "base/error.h"
#include "common/arith.h"
#include "layout/dtype.h"

#include <inttypes.h>
#include <string.h>

tv_status tvi_check_extents(const tv_extents *extents, const char *what)
{
    if (!extents)
        return TVI_FAIL(TV_ERR_ARGUMENT, "%s is NULL", what);
    if (!tvi_is_sound(extents))
        return TVI_FAIL(TV_ERR_LIMIT, "%s has rank %d; ranks run from 0 to %d", what, extents->rank,
                        TV_MAX_RANK);
    return TV_OK;
}

tv_status tv_extents_from(tv_extents *out, const int64_t *values, size_t count)
{
    TV_TRY(TVI_GIVEN(out));
    if (count > TV_MAX_RANK)
        return TVI_FAIL(TV_ERR_LIMIT, "rank %zu is above the limit of %d", count, TV_MAX_RANK);
    if (count > 0) {
        TV_TRY(TVI_GIVEN(values));
        memmove(out->v, values, count * sizeof *values);
    }
    out->rank = (int)count;
    return TV_OK;
}

bool tv_extents_equal(const tv_extents *a, const tv_extents *b)
{
    return tvi_is_sound(a) && tvi_is_sound(b) && a->rank == b->rank &&
           memcmp(a->v, b->v, (size_t)a->rank * sizeof a->v[0]) == 0;
}

/// Sizes of 0 count as 1 here, since strides are products of the other sizes.
static tv_status check_product(const tv_extents *shape, int64_t product)
{
    TV_TRY(tvi_check_extents(shape, "shape"));
    for (int i = 0; i < shape->rank; i++) {
        if (shape->v[i] < 0)
            return TVI_FAIL(TV_ERR_SHAPE, "shape %s has a negative size", tvi_quote(shape).chars);
        if (!tvi_multiply(product, tvi_max(shape->v[i], 1), &product))
            return TVI_FAIL(TV_ERR_LIMIT, "shape %s is too large: its size overflows",
                            tvi_quote(shape).chars);
    }
    return TV_OK;
}

int64_t tv_extents_count(const tv_extents *shape)
{
    if (check_product(shape, 1) != TV_OK)
        return -1;
    int64_t count = 1;
    for (int i = 0; i < shape->rank; i++)
        count *= shape->v[i];
    return count;
}

tv_status tvi_check_shape(tv_dtype dtype, const tv_extents *shape)
{
    TV_TRY(tvi_check_dtype(dtype));
    // Layouts count in bits. The factor of 8 leaves room to add a few of their offsets unchecked.
    return check_product(shape, 64 * tvi_bytes_of(dtype));
}

tv_status tvi_resolve_axis(int64_t axis, int rank, int *position)
{
    if (axis < -rank || axis >= rank)
        return TVI_FAIL(TV_ERR_RANGE, "axis %" PRId64 " is out of range for rank %d", axis, rank);
    *position = (int)(axis < 0 ? axis + rank : axis);
    return TV_OK;
}

tv_status tvi_resolve_index(const tv_extents *index, const tv_extents *shape, tv_extents *position)
{
    TV_TRY(tvi_check_extents(index, "index"));
    bool inside = index->rank == shape->rank;
    for (int i = 0; inside && i < shape->rank; i++) {
        inside = index->v[i] >= -shape->v[i] && index->v[i] < shape->v[i];
        position->v[i] = index->v[i] < 0 ? index->v[i] + shape->v[i] : index->v[i];
    }
    position->rank = shape->rank;
    if (inside)
        return TV_OK;
    return TVI_FAIL(TV_ERR_RANGE, "index %s is out of range for shape %s", tvi_quote(index).chars,
                    tvi_quote(shape).chars);
}

void tvi_text_add_extents(tvi_text *text, const tv_extents *extents)
{
    if (!tvi_is_sound(extents)) {
        tvi_text_add(text, "(invalid)");
        return;
    }
    tvi_text_add(text, "(");
    for (int i = 0; i < extents->rank; i++)
        tvi_text_add(text, "%s%" PRId64, i > 0 ? ", " : "", extents->v[i]);
    tvi_text_add(text, extents->rank == 1 ? ",)" : ")");
}

size_t tv_extents_text(const tv_extents *extents, char *text, size_t size)
{
    tvi_text out = tvi_text_start(text, size);
    tvi_text_add_extents(&out, extents);
    return out.length;
}

tvi_quoted tvi_quote(const tv_extents *extents)
{
    tvi_quoted quoted;
    tv_extents_text(extents, quoted.chars, sizeof quoted.chars);
    return quoted;
}
