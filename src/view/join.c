// concat and stack: a storage that is its parts, end to end along one axis.
#include "base/alloc.h"
#include "base/error.h"
#include "common/arith.h"
#include "view/axes.h"
#include "view/scales.h"
#include "view/transfer.h"

#include <stdlib.h>
#include <tenview/compose.h>
#include <tenview/geometry.h>

typedef struct part {
    tv_view *view;
    int64_t end; ///< along the axis
} part;

typedef struct join {
    tvi_storage storage;
    int axis;
    part *parts;
    size_t count, capacity;
} join;

static tvi_segment segment_at(const tvi_storage *storage, int64_t coordinate)
{
    const join *self = (const join *)storage;
    size_t low = 0, high = self->count - 1;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (self->parts[middle].end > coordinate)
            high = middle;
        else
            low = middle + 1;
    }
    return (tvi_segment){low > 0 ? self->parts[low - 1].end : 0, self->parts[low].end,
                         self->parts[low].view, 0, 1};
}

static tv_status resolve(tvi_transfer *transfer, tvi_side *side, tvi_visitor *visitor)
{
    return tvi_walk_segments(transfer, side, ((const join *)side->storage)->axis, segment_at,
                             visitor);
}

static void describe(const tvi_storage *storage, tvi_text *text)
{
    tvi_text_add(text, "joined from %zu views", ((const join *)storage)->count);
}

static void destroy(tvi_storage *storage)
{
    join *self = (join *)storage;
    for (size_t i = 0; i < self->count; i++)
        tvi_let_go(self->parts[i].view);
    free(self->parts);
}

static const tvi_storage_class JOIN = {
    .resolve = resolve, .describe = describe, .destroy = destroy, .cuts = true};

/// The view's storage if the view is all of a join along `axis`, as it was made; otherwise NULL.
static const join *whole_join(const tv_view *view, int axis)
{
    const tv_extents *shape = &view->storage->layout.shape;
    if (view->storage->class != &JOIN || ((const join *)view->storage)->axis != axis ||
        view->rank != shape->rank || view->repeats)
        return NULL;
    for (int i = 0; i < view->rank; i++)
        if (view->dims[i].axis != i || view->dims[i].step != 1 || view->dims[i].size != shape->v[i])
            return NULL;
    return (const join *)view->storage;
}

static tv_status add_part(join *self, tv_view *view)
{
    // Taking over the parts of a join keeps `x = concat(x, y)` in a loop from nesting ever deeper.
    const join *inner = whole_join(view, self->axis);
    if (inner) {
        for (size_t i = 0; i < inner->count; i++)
            TV_TRY(add_part(self, inner->parts[i].view));
        return TV_OK;
    }
    int64_t end = self->count > 0 ? self->parts[self->count - 1].end : 0;
    if (!tvi_add(end, view->dims[self->axis].size, &end))
        return TVI_FAIL(TV_ERR_LIMIT, "the joined axis is too long: its size overflows");
    part *parts = tvi_grow_array(self->parts, &self->capacity, self->count + 1, sizeof *parts);
    if (!parts)
        return tvi_failed();
    self->parts = parts;
    TV_TRY(tvi_storage_add_input(&self->storage, view));
    parts[self->count++] = (part){view, end};
    return TV_OK;
}

/// Narrows the valid region of the result to what this part, which starts at `begin`, allows.
static void limit_valid_region(tvi_draft *labels, const tv_view *view, int axis, int64_t begin)
{
    labels->nothing_valid |= view->nothing_valid;
    for (int i = 0; i < view->rank; i++) {
        const tvi_dim *own = &view->dims[i];
        tvi_dim *dim = &labels->dims[i];
        if (tvi_all_valid(own))
            continue;
        int64_t shift = i == axis ? begin : 0;
        // Along the joined axis, the region ends at its first gap.
        if (shift > 0 && own->valid_begin > 0) {
            dim->valid_end = tvi_min(dim->valid_end, shift);
            continue;
        }
        dim->valid_begin = tvi_max(dim->valid_begin, own->valid_begin);
        if (own->valid_end < own->size)
            dim->valid_end =
                tvi_max(dim->valid_begin, tvi_min(dim->valid_end, shift + own->valid_end));
    }
}

/// `first` has the axes of the result, and `view` is yet to be given the new axis of a stack.
static tv_status add_view(join *self, tvi_draft *labels, const tv_view *first, tv_view *given,
                          size_t number, bool stack)
{
    TV_AUTO tv_view *view = tvi_real(given);
    TV_TRY(tvi_require(view, 0, "the view"));
    if (tv_dtype_of(view) != tv_dtype_of(first))
        return TVI_FAIL(TV_ERR_TYPE, "cannot join %s and %s (view %zu): convert one with astype",
                        tv_dtype_name(tv_dtype_of(first)), tv_dtype_name(tv_dtype_of(view)),
                        number);
    TV_AUTO tv_view *aligned = tvi_align_axes(first, "the first view", view, "another");
    TV_TRY(tvi_require(aligned, 0, "the view"));
    for (int i = 0; i < first->rank; i++)
        if (aligned->dims[i].size != first->dims[i].size && (stack || i != self->axis))
            return TVI_FAIL(TV_ERR_SHAPE,
                            "cannot join %s and %s (view %zu): they differ on axis %d",
                            tvi_quote_shape(first).chars, tvi_quote_shape(view).chars, number, i);

    TV_AUTO tv_view *piece = stack ? tv_insert_axis(aligned, self->axis) : tv_retain(aligned);
    TV_TRY(tvi_require(piece, 0, "the view"));
    limit_valid_region(labels, piece, self->axis,
                       self->count > 0 ? self->parts[self->count - 1].end : 0);
    return add_part(self, piece);
}

static tv_status fill(join *self, tvi_draft *draft, tv_view *const *views, size_t count, bool stack)
{
    TV_AUTO tv_view *first = tvi_real(views[0]);
    TV_AUTO tv_view *model = stack ? tv_insert_axis(first, self->axis) : tv_retain(first);
    TV_TRY(tvi_require(model, 0, "the view"));
    tv_extents shape = tv_shape(model);
    tvi_layout_packed(&self->storage.layout, tv_dtype_of(model), &shape);
    tvi_draft_root(draft, &self->storage);
    tvi_draft_label_like(draft, model);
    draft->dims[self->axis].valid_end = INT64_MAX;

    for (size_t i = 0; i < count; i++)
        TV_TRY(add_view(self, draft, first, views[i], i, stack));
    draft->dims[self->axis].size = shape.v[self->axis] = self->parts[self->count - 1].end;
    TV_TRY(tvi_check_shape(tv_dtype_of(model), &shape));
    tvi_layout_packed(&self->storage.layout, tv_dtype_of(model), &shape);
    return TV_OK;
}

static tv_view *join_views(tv_view *const *views, size_t count, int axis, bool stack)
{
    if (count == 0 || !views)
        return TVI_FAIL_NULL(TV_ERR_ARGUMENT, "there are no views to join");
    TVI_TRY_NULL(tvi_require(views[0], 0, "the view"));
    TVI_TRY_NULL(tvi_resolve_axis(axis, views[0]->rank + stack, &axis));
    join *self = tvi_storage_new(sizeof *self, &JOIN, TV_CAN_READ_WRITE);
    if (!self)
        return NULL;
    self->axis = axis;
    self->parts = NULL;
    self->count = self->capacity = 0;
    tvi_draft draft;
    if (fill(self, &draft, views, count, stack) != TV_OK) {
        tvi_storage_destroy(&self->storage);
        return NULL;
    }
    return tvi_draft_finish(&draft);
}

tv_view *tv_concat(tv_view *const *views, size_t count, int axis)
{
    return join_views(views, count, axis, false);
}

tv_view *tv_stack(tv_view *const *views, size_t count, int axis)
{
    return join_views(views, count, axis, true);
}
