// astype: a storage that adds one value step to whatever is read through it.
#include "base/error.h"
#include "view/transfer.h"

typedef struct cast {
    tvi_layer layer;
    tvi_step step;
} cast;

static tv_status resolve(tvi_transfer *transfer, tvi_side *side, tvi_visitor *visitor)
{
    const cast *self = (const cast *)side->storage;
    const tvi_chain *later = transfer->chain, chain = {self->step, later};
    transfer->chain = &chain;
    tvi_side_enter(side, &transfer->shape, self->layer.input);
    tv_status status = tvi_walk(transfer, visitor);
    transfer->chain = later;
    return status;
}

static void describe(const tvi_storage *storage, tvi_text *text)
{
    tvi_text_add(text, "converted from %s", tv_dtype_name(((const cast *)storage)->step.from));
}

static const tvi_storage_class CAST = {
    .resolve = resolve, .describe = describe, .destroy = tvi_layer_destroy};

tv_view *tv_astype(tv_view *view, tv_dtype dtype, const tv_cast_options *options)
{
    static const tv_cast_options DEFAULTS;
    options = options ? options : &DEFAULTS;
    tv_extents shape;
    tvi_step step;
    TVI_TRY_NULL(tvi_require(view, TV_CAN_READ, "the view"));
    tvi_get_shape(view, &shape);
    TVI_TRY_NULL(tvi_check_shape(dtype, &shape));
    TVI_TRY_NULL(tvi_step_init(&step, tv_type(view), dtype, options->rounding, options->overflow));
    if (view->storage->steps >= TVI_MAX_STEPS)
        return TVI_FAIL_NULL(TV_ERR_LIMIT, "a view can have at most %d value steps; copy it first",
                             TVI_MAX_STEPS);

    cast *self = tvi_layer_new(sizeof *self, &CAST, TV_CAN_READ, view, dtype, &shape);
    if (!self)
        return NULL;
    tvi_storage *storage = &self->layer.storage;
    self->step = step;
    storage->steps++;
    storage->one_piece = view->storage->one_piece;
    storage->why_read_only = "it is the lazy result of astype";

    tvi_draft draft;
    tvi_draft_root(&draft, storage);
    tvi_draft_label_like(&draft, view);
    return tvi_draft_finish(&draft);
}
