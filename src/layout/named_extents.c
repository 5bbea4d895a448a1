// Extents by name, their promotion to a higher rank, and their arithmetic.
#include "base/error.h"
#include "common/arith.h"
#include "layout/extents.h"

#include <stdckdint.h>
#include <string.h>

static const char *names_at_rank(int rank)
{
    static const char *const NAMES[] = {"", "n", "hw", "chw", "nchw", "ncdhw"};
    return rank >= 0 && rank < (int)TVI_LENGTH(NAMES) ? NAMES[rank] : "";
}

int tv_extents_axis(const tv_extents *extents, char name)
{
    if (tvi_check_extents(extents, "extents") != TV_OK)
        return -1;
    const char *names = names_at_rank(extents->rank);
    const char *found = name ? strchr(names, tvi_lowercase(name)) : NULL;
    if (found)
        return (int)(found - names);
    tv_fail(TV_ERR_RANGE, "extents of rank %d have no '%c'; their names are '%s'", extents->rank,
            name ? name : '?', names);
    return -1;
}

static tv_status promote(tv_extents *out, const tv_extents *in, int rank, int64_t gap)
{
    TV_TRY(TVI_GIVEN(out));
    TV_TRY(tvi_check_extents(in, "extents"));
    if (rank < in->rank || (rank > 0 && !*names_at_rank(rank)))
        return TVI_FAIL(TV_ERR_SHAPE,
                        "cannot promote %s to rank %d: names go from its rank up to 5",
                        tvi_quote(in).chars, rank);
    tv_extents promoted = {.rank = rank};
    for (int i = 0; i < rank; i++)
        promoted.v[i] = gap;
    for (int i = 0; i < in->rank; i++) {
        int axis = tv_extents_axis(&promoted, names_at_rank(in->rank)[i]);
        if (axis < 0)
            return tvi_failed();
        promoted.v[axis] = in->v[i];
    }
    *out = promoted;
    return TV_OK;
}

tv_status tv_promote_index(tv_extents *out, const tv_extents *in, int rank)
{
    return promote(out, in, rank, 0);
}

tv_status tv_promote_shape(tv_extents *out, const tv_extents *in, int rank)
{
    return promote(out, in, rank, 1);
}

static tv_status combine(tv_extents *out, const tv_extents *a, char operation, const tv_extents *b)
{
    TV_TRY(TVI_GIVEN(out));
    TV_TRY(tvi_check_extents(a, "a"));
    TV_TRY(tvi_check_extents(b, "b"));
    if (a->rank != b->rank)
        return TVI_FAIL(TV_ERR_SHAPE, "%s %c %s: the ranks differ", tvi_quote(a).chars, operation,
                        tvi_quote(b).chars);
    tv_extents result;
    result.rank = a->rank;
    for (int i = 0; i < a->rank; i++) {
        result.v[i] = a->v[i] & b->v[i];
        if ((operation == '+' && ckd_add(&result.v[i], a->v[i], b->v[i])) ||
            (operation == '-' && ckd_sub(&result.v[i], a->v[i], b->v[i])))
            return TVI_FAIL(TV_ERR_LIMIT, "%s %c %s overflows", tvi_quote(a).chars, operation,
                            tvi_quote(b).chars);
    }
    tvi_extents_copy(out, &result);
    return TV_OK;
}

tv_status tv_extents_add(tv_extents *out, const tv_extents *a, const tv_extents *b)
{
    return combine(out, a, '+', b);
}

tv_status tv_extents_subtract(tv_extents *out, const tv_extents *a, const tv_extents *b)
{
    return combine(out, a, '-', b);
}

tv_status tv_extents_and(tv_extents *out, const tv_extents *a, const tv_extents *b)
{
    return combine(out, a, '&', b);
}
