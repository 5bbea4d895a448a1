// The storage of a value step, and astype and affine on top of it.
#include "view/steps.h"

#include "base/error.h"
#include "common/arith.h"
#include "cpu/copy.h"
#include "view/axes.h"
#include "view/scales.h"
#include "view/transfer.h"

enum {
    INDEX_BITS = 62
};

typedef struct stepper {
    tvi_layer layer;
    tvi_step step;
    tvi_gauge gauge[]; ///< one, with a reference to its table, unless the step is a cast
} stepper;

/// Works out the place of each element in the table. Steps that are multiples of a block move the
/// place; the others go into `inner`, and must stay within one block. Returns the axis where they
/// do not, or -1.
static int find_places(const tvi_gauge *gauge, const tvi_side *side, const tv_extents *shape,
                       tvi_side *inner, tvi_index *places)
{
    places->offset = gauge->base;
    for (int i = 0; i < shape->rank; i++) {
        const tvi_ruler *r = side->axis[i] >= 0 ? &gauge->rulers[side->axis[i]] : NULL;
        int64_t step = r && r->stride != 0 ? r->step * side->step[i] : 0;
        bool within = step != 0 && step % r->block != 0;
        places->strides[i] = step == 0 || within ? 0 : step / r->block * r->stride;
        inner->axis[i] = within ? side->axis[i] : -1;
        inner->step[i] = step;
    }
    for (int axis = 0; axis < gauge->rank; axis++) {
        const tvi_ruler *r = &gauge->rulers[axis];
        if (r->stride == 0)
            continue;
        int64_t position = r->start + r->step * side->origin[axis];
        places->offset += position / r->block * r->stride;
        inner->origin[axis] = position % r->block;
        tvi_reach reach = tvi_side_reach(inner, shape, axis);
        if (reach.low < 0 || reach.high >= r->block)
            return axis;
    }
    return -1;
}

/// Gives the step the next free bits of the transfer's index.
static void add_to_index(tvi_transfer *transfer, tvi_step *step, const tvi_index *places)
{
    tvi_index *index = &transfer->index;
    int64_t unit = INT64_C(1) << index->bits;
    bool first = index->bits == 0;
    step->shift = (uint8_t)index->bits;
    index->bits += step->bits;
    index->seams = first ? 0 : index->seams | unit;
    index->offset = (first ? 0 : index->offset) + places->offset * unit;
    for (int i = 0; i < transfer->shape.rank; i++)
        index->strides[i] = (first ? 0 : index->strides[i]) + places->strides[i] * unit;
}

static tv_status resolve(tvi_transfer *transfer, tvi_side *side, tvi_visitor *visitor)
{
    const stepper *self = (const stepper *)side->storage;
    const tvi_chain *later = transfer->chain;
    tvi_chain chain = {self->step, later};
    if (self->step.bits > 0) {
        tvi_side inner;
        tvi_index places;
        for (int crossed;
             (crossed = find_places(self->gauge, side, &transfer->shape, &inner, &places)) >= 0;) {
            tvi_transfer first;
            if (tvi_transfer_part_rows(transfer, &inner, crossed,
                                       self->gauge->rulers[crossed].block, &first))
                TV_TRY(resolve(&first, tvi_same_side(&first, transfer, side), visitor));
        }
        add_to_index(transfer, &chain.step, &places);
    }
    transfer->chain = &chain;
    tvi_side_enter(side, &transfer->shape, self->layer.input);
    tv_status status = tvi_walk(transfer, visitor);
    transfer->chain = later;
    return status;
}

static void describe(const tvi_storage *storage, tvi_text *text)
{
    static const char *const VERBS[] = {"converted", "scaled", "dequantized", "quantized"};
    const tvi_step *step = &((const stepper *)storage)->step;
    tvi_text_add(text, "%s from %s", VERBS[step->op], tv_dtype_name(step->from));
}

static void destroy(tvi_storage *storage)
{
    const stepper *self = (const stepper *)storage;
    if (self->step.op != TVI_CAST)
        tvi_table_release(self->gauge->table);
    tvi_layer_destroy(storage);
}

static const tvi_storage_class STEP = {
    .resolve = resolve, .describe = describe, .destroy = destroy};

static void take_gauge(stepper *self, const tvi_gauge *gauge)
{
    tvi_storage *storage = &self->layer.storage;
    const tvi_table *table = self->step.table = tvi_table_retain(gauge->table);
    self->gauge[0] = *gauge;
    self->step.scales = table->scales;
    self->step.offsets = table->offsets;
    self->step.bits =
        (uint8_t)(table->count > 1 ? 64 - __builtin_clzll((uint64_t)table->count - 1) : 0);
    storage->index_bits += self->step.bits;
    for (int i = 0; i < gauge->rank; i++)
        storage->cuts_at_blocks |= gauge->rulers[i].stride != 0 && gauge->rulers[i].block != 1;
    storage->one_piece &= !storage->cuts_at_blocks;
}

tv_view *tvi_add_step(tv_view *view, const tvi_step *step, const tvi_gauge *gauge)
{
    static const char *const REASONS[] = {
        "it is the lazy result of astype", "it is the lazy result of affine",
        "it has the real values of a quantized view", "it is the lazy result of quantize"};
    tv_extents shape;
    tvi_get_shape(view, &shape);
    TVI_TRY_NULL(tvi_check_shape(step->to, &shape));
    stepper *self = tvi_layer_new(sizeof *self + (gauge ? sizeof *gauge : 0), &STEP, TV_CAN_READ,
                                  view, step->to, &shape);
    if (!self)
        return NULL;
    tvi_storage *storage = &self->layer.storage;
    self->step = *step;
    storage->steps++;
    storage->one_piece = view->storage->one_piece;
    storage->why_read_only = REASONS[step->op];
    if (gauge)
        take_gauge(self, gauge);
    if (!tvi_step_changes(step))
        tvi_keep_format(storage, view);
    if (storage->index_bits > INDEX_BITS) {
        tvi_storage_destroy(storage);
        return TVI_FAIL_NULL(TV_ERR_LIMIT,
                             "the sizes of the tables of scales in one chain of steps multiply to "
                             "more than 2^%d; copy the view first",
                             INDEX_BITS);
    }

    tvi_draft draft;
    tvi_draft_root(&draft, storage);
    tvi_draft_label_like(&draft, view);
    return tvi_draft_finish(&draft);
}

tv_status tvi_check_room_for_step(const tv_view *view)
{
    TV_TRY(tvi_require(view, TV_CAN_READ, "the view"));
    if (view->storage->steps < TVI_MAX_STEPS)
        return TV_OK;
    return TVI_FAIL(TV_ERR_LIMIT, "a view can have at most %d value steps; copy it first",
                    TVI_MAX_STEPS);
}

tv_view *tv_astype(tv_view *view, tv_dtype dtype, const tv_cast_options *options)
{
    static const tv_cast_options DEFAULTS;
    options = options ? options : &DEFAULTS;
    tvi_step step;
    TVI_TRY_NULL(tvi_check_room_for_step(view));
    TVI_TRY_NULL(tvi_check_dtype(dtype));
    TVI_TRY_NULL(tvi_check_real_target(view, dtype));
    TV_AUTO tv_view *real = tvi_real(view);
    TVI_TRY_NULL(tvi_require(real, 0, "the view"));
    TVI_TRY_NULL(
        tvi_step_init(&step, tv_dtype_of(real), dtype, options->rounding, options->overflow));
    return tvi_add_step(real, &step, NULL);
}

/// Converts `count` doubles; or without any, repeats `fallback`.
static tv_status take_numbers(void *table, tv_dtype dtype, const double *values, double fallback,
                              int64_t count)
{
    tvi_layout to, from;
    tvi_layout_packed(&to, dtype, TV_EXTENTS(count));
    tvi_layout_packed(&from, TV_F64, TV_EXTENTS(count));
    from.strides[0] = values ? from.strides[0] : 0;
    return tvi_cpu_copy(table, &to, (const uint8_t *)(values ? values : &fallback), &from);
}

tv_view *tv_affine(tv_view *view, int axis, const double *scale, const double *offset, size_t count)
{
    TVI_TRY_NULL(tvi_check_room_for_step(view));
    if (count != 1 || view->rank > 0) {
        TVI_TRY_NULL(tvi_resolve_axis(axis, view->rank, &axis));
        if (count != 1 && count != (size_t)view->dims[axis].size)
            return TVI_FAIL_NULL(TV_ERR_SHAPE, "there are %zu scales and offsets for axis %d of %s",
                                 count, axis, tvi_quote_shape(view).chars);
    }
    TV_AUTO tv_view *real = tvi_real(view);
    TVI_TRY_NULL(tvi_require(real, 0, "the view"));
    tv_dtype from = tv_dtype_of(real), to = tvi_arithmetic_type(from);
    tv_extents shape = tv_shape(real);
    tvi_step step;
    tvi_grid grid;
    tvi_gauge gauge;
    TVI_TRY_NULL(tvi_step_init(&step, from, to, TV_ROUND_DEFAULT, TV_OVERFLOW_DEFAULT));
    TVI_TRY_NULL(tvi_grid_init(&grid, &shape, NULL, NULL, count == 1 ? -1 : axis));
    step.op = TVI_AFFINE;

    tvi_table *table = tvi_table_new((int64_t)count, tv_dtype_size(to), true);
    tvi_gauge_init(&gauge, table, &grid);
    bool filled = table && take_numbers(table->scales, to, scale, 1, table->count) == TV_OK &&
                  take_numbers(table->offsets, to, offset, 0, table->count) == TV_OK;
    tv_view *result = filled ? tvi_add_step(real, &step, &gauge) : NULL;
    tvi_table_release(table);
    return result;
}
