// The part of a view whose values mean something.
#include "base/error.h"
#include "common/arith.h"
#include "view/axes.h"

#include <tenview/padding.h>

tv_region tv_valid_region(const tv_view *view)
{
    tv_region region = {.origin.rank = tv_rank(view), .size.rank = tv_rank(view)};
    for (int i = 0; i < tv_rank(view) && !view->nothing_valid; i++) {
        const tvi_dim *dim = &view->dims[i];
        region.origin.v[i] = tvi_min(dim->valid_begin, dim->size);
        region.size.v[i] = tvi_min(dim->valid_end, dim->size) - region.origin.v[i];
    }
    return region;
}

tv_status tv_set_valid_region(tv_view *view, const tv_region *region)
{
    TV_TRY(tvi_require(view, 0, "the view"));
    if (region) {
        TV_TRY(tvi_check_region(region, view->rank));
        tv_region all = {.origin.rank = view->rank, .size = tv_shape(view)};
        if (!tv_region_contains(&all, region))
            return TVI_FAIL(TV_ERR_RANGE, "the valid region at %s of size %s lies outside shape %s",
                            tvi_quote(&region->origin).chars, tvi_quote(&region->size).chars,
                            tvi_quote_shape(view).chars);
    }
    view->nothing_valid = false;
    for (int i = 0; i < view->rank; i++) {
        view->dims[i].valid_begin = region ? region->origin.v[i] : 0;
        view->dims[i].valid_end = region ? region->origin.v[i] + region->size.v[i] : INT64_MAX;
    }
    return TV_OK;
}
