// Axis names on views: setting, finding and matching them.
#include "view/axes.h"

#include "base/error.h"
#include "common/arith.h"

#include <inttypes.h>
#include <tenview/geometry.h>

void tvi_text_add_shape(tvi_text *text, const tv_view *view)
{
    tvi_text_add(text, "(");
    for (int i = 0; i < view->rank; i++) {
        const char *name = view->dims[i].name;
        tvi_text_add(text, "%s%s%s%" PRId64, i > 0 ? ", " : "", name ? name : "", name ? "=" : "",
                     view->dims[i].size);
    }
    tvi_text_add(text, view->rank == 1 && !view->dims[0].name ? ",)" : ")");
}

tvi_quoted tvi_quote_shape(const tv_view *view)
{
    tvi_quoted quoted;
    tvi_text text = tvi_text_start(quoted.chars, sizeof quoted.chars);
    tvi_text_add_shape(&text, view);
    return quoted;
}

const char *tv_axis_name(const tv_view *view, int axis)
{
    int rank = tv_rank(view);
    return axis >= -rank && axis < rank ? view->dims[axis < 0 ? axis + rank : axis].name : NULL;
}

static int axis_named(const tv_view *view, const char *name)
{
    for (int i = 0; i < view->rank; i++)
        if (tvi_same_name(view->dims[i].name, name))
            return i;
    return -1;
}

int tv_find_axis(const tv_view *view, const char *name)
{
    if (tvi_require(view, 0, "the view") != TV_OK)
        return -1;
    int axis = axis_named(view, name);
    if (axis < 0)
        tv_fail(TV_ERR_RANGE, "no axis is named '%.100s' in %s", name ? name : "",
                tvi_quote_shape(view).chars);
    return axis;
}

/// Takes over the reference to `names`.
static tv_view *renamed(const tv_view *view, tvi_names *names)
{
    tvi_draft draft;
    tvi_draft_copy(&draft, view);
    tvi_draft_name(&draft, names);
    tv_view *result = tvi_draft_finish(&draft);
    tvi_names_release(names);
    return result;
}

tv_view *tv_with_axes(tv_view *view, const char *axes)
{
    TVI_TRY_NULL(tvi_require(view, 0, "the view"));
    if (!axes || !*axes)
        return renamed(view, NULL);
    tvi_names *names = tvi_names_parse(axes, view->rank);
    return names ? renamed(view, names) : NULL;
}

tv_view *tv_with_axis_names(tv_view *view, const char *const *names, size_t count)
{
    TVI_TRY_NULL(tvi_require(view, 0, "the view"));
    if (count != (size_t)view->rank)
        return TVI_FAIL_NULL(TV_ERR_SHAPE, "there are %zu names for %d axes", count, view->rank);
    if (count > 0)
        TVI_TRY_NULL(TVI_GIVEN(names));
    tvi_names *stored = tvi_names_new(names, view->rank);
    return stored ? renamed(view, stored) : NULL;
}

tv_view *tv_permute_named(tv_view *view, const char *axes)
{
    TVI_TRY_NULL(tvi_require(view, 0, "the view"));
    TVI_TRY_NULL(TVI_GIVEN(axes));
    tvi_names *names = tvi_names_parse(axes, view->rank);
    if (!names)
        return NULL;
    tv_extents order = {};
    while (order.rank < view->rank &&
           (order.v[order.rank] = tv_find_axis(view, names->of[order.rank])) >= 0)
        order.rank++;
    tvi_names_release(names);
    return order.rank == view->rank ? tv_permute(view, &order) : NULL;
}

static bool has_names(const tv_view *view)
{
    for (int i = 0; view->names && i < view->rank; i++)
        if (view->dims[i].name)
            return true;
    return false;
}

tv_status tvi_pair_axes(const tv_view *view, const char *role, const tv_view *other,
                        const char *other_role, int partner[TV_MAX_RANK])
{
    TVI_ASSUME(view->rank >= 0);
    bool by_name = has_names(view) && has_names(other);
    for (int i = 0; i < view->rank; i++)
        partner[i] = by_name ? axis_named(other, view->dims[i].name) : -1;

    int free = view->rank - 1;
    for (int k = other->rank - 1; k >= 0; k--) {
        const tvi_dim *dim = &other->dims[k];
        if (by_name && dim->name) {
            if (dim->size != 1 && axis_named(view, dim->name) < 0)
                return TVI_FAIL(TV_ERR_SHAPE, "%s %s has an axis '%.100s', but %s %s has none",
                                other_role, tvi_quote_shape(other).chars, dim->name, role,
                                tvi_quote_shape(view).chars);
            continue;
        }
        while (free >= 0 && partner[free] >= 0)
            free--;
        if (free >= 0)
            partner[free] = k;
        else if (dim->size != 1)
            return TVI_FAIL(TV_ERR_SHAPE, "%s %s has more axes than %s %s", other_role,
                            tvi_quote_shape(other).chars, role, tvi_quote_shape(view).chars);
    }
    return TV_OK;
}

tv_view *tvi_align_axes(const tv_view *view, const char *role, tv_view *other,
                        const char *other_role)
{
    int partner[TV_MAX_RANK];
    tv_extents order = {.rank = view->rank};
    bool paired = view->rank == other->rank;
    if (paired)
        TVI_TRY_NULL(tvi_pair_axes(view, role, other, other_role, partner));
    for (int i = 0; paired && i < view->rank; i++)
        paired = (order.v[i] = partner[i]) >= 0;
    if (!paired)
        return TVI_FAIL_NULL(TV_ERR_SHAPE, "%s %s and %s %s do not have the same axes", role,
                             tvi_quote_shape(view).chars, other_role, tvi_quote_shape(other).chars);
    return tv_permute(other, &order);
}

tv_status tvi_fail_broadcast(const tv_view *dst, const tv_view *src)
{
    return TVI_FAIL(TV_ERR_SHAPE, "the source %s does not broadcast to the destination %s",
                    tvi_quote_shape(src).chars, tvi_quote_shape(dst).chars);
}

tv_view *tvi_fit_axes(const tv_view *dst, const tv_view *src, int except)
{
    int partner[TV_MAX_RANK];
    TVI_TRY_NULL(tvi_pair_axes(dst, "the destination", src, "the source", partner));
    tvi_draft draft;
    tvi_draft_start(&draft, src);
    draft.names = NULL;
    for (; draft.rank < dst->rank; draft.rank++) {
        const tvi_dim *from = partner[draft.rank] >= 0 ? &src->dims[partner[draft.rank]] : NULL;
        tvi_dim *dim = &draft.dims[draft.rank];
        tvi_dim_init(dim, -1, dst->dims[draft.rank].size);
        if (from && (from->size == dim->size || draft.rank == except))
            *dim = *from;
        else if (from && from->size != 1)
            return tvi_fail_broadcast(dst, src), NULL;
        dim->name = NULL;
    }
    return tvi_draft_finish(&draft);
}
