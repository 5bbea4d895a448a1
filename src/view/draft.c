// Filling in a view before it is made.
#include "common/arith.h"
#include "view/view.h"

void tvi_draft_start(tvi_draft *draft, const tv_view *view)
{
    draft->storage = view->storage;
    draft->names = view->names;
    draft->scales = view->scales;
    draft->owner = false;
    draft->repeats = view->repeats;
    draft->nothing_valid = view->nothing_valid;
    draft->rank = 0;
    for (int i = 0; i < view->storage->layout.shape.rank; i++)
        draft->origin[i] = view->origin[i];
}

void tvi_draft_copy(tvi_draft *draft, const tv_view *view)
{
    tvi_draft_start(draft, view);
    for (; draft->rank < view->rank; draft->rank++)
        draft->dims[draft->rank] = view->dims[draft->rank];
}

void tvi_draft_root(tvi_draft *draft, tvi_storage *storage)
{
    draft->storage = storage;
    draft->names = NULL;
    draft->scales = NULL;
    draft->owner = draft->repeats = draft->nothing_valid = false;
    draft->rank = storage->layout.shape.rank;
    for (int i = 0; i < draft->rank; i++) {
        tvi_dim_init(&draft->dims[i], i, storage->layout.shape.v[i]);
        draft->origin[i] = 0;
    }
}

void tvi_draft_label_like(tvi_draft *draft, const tv_view *view)
{
    draft->names = view->names;
    draft->nothing_valid = view->nothing_valid;
    for (int i = 0; i < draft->rank; i++) {
        draft->dims[i].name = view->dims[i].name;
        draft->dims[i].valid_begin = view->dims[i].valid_begin;
        draft->dims[i].valid_end = view->dims[i].valid_end;
    }
}

void tvi_draft_name(tvi_draft *draft, tvi_names *names)
{
    draft->names = names;
    for (int i = 0; i < draft->rank; i++)
        draft->dims[i].name = names ? names->of[i] : NULL;
}

void tvi_draft_narrow(tvi_draft *draft, tvi_dim *dim, int64_t start, int64_t size, int64_t step)
{
    // A step that is never taken could be large enough to overflow.
    if (size <= 1)
        step = step < 0 ? -1 : 1;
    if (dim->axis >= 0)
        draft->origin[dim->axis] += start * dim->step;

    if (dim->valid_begin != 0 || dim->valid_end != INT64_MAX) {
        int64_t first = dim->valid_begin - start,
                last = tvi_min(dim->valid_end, dim->size) - 1 - start;
        dim->valid_begin =
            tvi_clamp(tvi_ceil_div(step > 0 ? first : -last, tvi_abs(step)), 0, size);
        dim->valid_end = tvi_clamp(tvi_floor_div(step > 0 ? last : -first, tvi_abs(step)) + 1,
                                   dim->valid_begin, size);
    }
    dim->size = size;
    dim->step *= step;
}
