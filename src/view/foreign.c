// Views of the user's storage, and the calls into its table.
#include "view/foreign.h"

#include "base/error.h"
#include "view/memory.h"

#include <string.h>

/// The copy on whose behalf this thread is inside an entry.
static thread_local tvi_copier *current;

/// In a forked child, a storage's turn may belong to a thread that is not there. Each storage notes
/// the generation in which its lock was made, and makes a new one when that has changed.
static tvi_spin renewing;

static void make_turn(tvi_foreign *self)
{
    // An entry may itself read the storage through a view.
    pthread_mutexattr_t recursive;
    pthread_mutexattr_init(&recursive);
    pthread_mutexattr_settype(&recursive, PTHREAD_MUTEX_RECURSIVE);
    pthread_mutex_init(&self->turn, &recursive);
    pthread_mutexattr_destroy(&recursive);
    self->generation = tvi_generation;
}

static void take_turn(tvi_foreign *self)
{
    if (self->generation != tvi_generation) {
        tvi_spin_lock(&renewing);
        if (self->generation != tvi_generation)
            make_turn(self);
        tvi_spin_unlock(&renewing);
    }
    pthread_mutex_lock(&self->turn);
}

size_t tv_current_budget(void)
{
    return (size_t)(current ? current->budget : TVI_DEFAULT_BUDGET);
}

tv_status tv_check_cancelled(void)
{
    return current ? tvi_poll(&current->control) : TV_OK;
}

static void describe(const tvi_storage *storage, tvi_text *text)
{
    tvi_text_add(text, "in %s", tvi_as_foreign(storage)->name);
}

static void destroy(tvi_storage *storage)
{
    tvi_foreign *self = (tvi_foreign *)storage;
    pthread_mutex_destroy(&self->turn);
    if (self->ops.release)
        self->ops.release(self->context);
}

static const tvi_storage_class FOREIGN = {.describe = describe, .destroy = destroy};

static tv_status check_piece(const tv_extents *piece, const tv_extents *shape)
{
    bool sound = !piece || piece->rank == shape->rank;
    for (int i = 0; piece && sound && i < piece->rank; i++)
        sound = piece->v[i] > 0;
    if (sound)
        return TV_OK;
    return TVI_FAIL(TV_ERR_SHAPE, "the piece %s should have a positive size for each axis of %s",
                    tvi_quote(piece).chars, tvi_quote(shape).chars);
}

static tv_status check_groups(const tv_storage_ops *ops, const tv_storage_options *options)
{
    const tv_extents *group = options->group, *piece = options->piece;
    if (options->encoded)
        TV_TRY(TVI_GIVEN(piece));
    if (!ops->open_group)
        return TV_OK;
    bool sound = ops->close_group && group && piece && group->rank == piece->rank;
    for (int i = 0; sound && i < group->rank; i++)
        sound = group->v[i] > 0 && group->v[i] % piece->v[i] == 0;
    return sound ? TV_OK
                 : TVI_FAIL(TV_ERR_ARGUMENT,
                            "open_group needs close_group, and a group of whole pieces");
}

tv_view *tv_from_storage(const tv_storage_ops *ops, void *context, tv_dtype dtype,
                         const tv_extents *shape, const tv_storage_options *options)
{
    static const tv_storage_options DEFAULTS;
    options = options ? options : &DEFAULTS;
    tvi_layout layout;
    TVI_TRY_NULL(TVI_GIVEN(ops));
    TVI_TRY_NULL(tvi_check_shape(dtype, shape));
    tvi_layout_packed(&layout, dtype, shape);
    TVI_TRY_NULL(tvi_set_byte_order(&layout, options->byte_order));
    TVI_TRY_NULL(check_piece(options->piece, shape));
    TVI_TRY_NULL(check_groups(ops, options));

    const char *name = options->name ? options->name : "user storage";
    unsigned capabilities =
        (ops->read || ops->lend ? TV_CAN_READ : 0) | (ops->write ? TV_CAN_WRITE : 0);
    tvi_foreign *self = tvi_storage_new(sizeof *self + strlen(name) + 1, &FOREIGN, capabilities);
    if (!self)
        return NULL;
    self->storage.layout = layout;
    self->storage.has_foreign = true;
    self->storage.why_read_only =
        "its storage is read-only, as a file is unless it is opened to write (mode r+)";
    self->ops = *ops;
    self->ops.release = NULL;
    self->context = context;
    self->chunked = options->piece != NULL;
    tvi_extents_copy(&self->piece, self->chunked ? options->piece : shape);
    tvi_extents_copy(&self->group, ops->open_group ? options->group : &self->piece);
    self->storage.has_encoded = self->encoded = options->encoded;
    self->keeps_decoded = options->keeps_decoded;
    self->in_order = options->in_order;
    self->thread_safe = options->thread_safe || options->parallel;
    self->parallel = options->parallel;
    self->kind = options->kind;
    self->users = (tvi_users){.lock = PTHREAD_MUTEX_INITIALIZER};
    self->storage.users = ops->resize ? &self->users : NULL;
    self->disposable = options->disposable;
    memcpy(self->identity, options->identity, sizeof self->identity);
    memcpy(self->name, name, strlen(name) + 1);

    make_turn(self);

    tv_view *view = tvi_root_view(&self->storage, options->axes, options->axis_names);
    if (view)
        self->ops.release = ops->release;
    return view;
}

void *tv_storage_of(const tv_view *view, const void *kind, tv_index_map *map)
{
    if (!view || view->storage->class != &FOREIGN || tvi_as_foreign(view->storage)->kind != kind)
        return NULL;
    if (map) {
        tv_extents_from(&map->origin, view->origin, (size_t)view->storage->layout.shape.rank);
        map->axes.rank = map->steps.rank = view->rank;
        for (int i = 0; i < view->rank; i++) {
            map->axes.v[i] = view->dims[i].axis;
            map->steps.v[i] = view->dims[i].step;
        }
    }
    return tvi_as_foreign(view->storage)->context;
}

bool tvi_encoded_piece_of(const tv_view *view, tv_extents *piece)
{
    if (view->storage->class != &FOREIGN || !tvi_as_foreign(view->storage)->encoded)
        return false;
    piece->rank = view->rank;
    for (int i = 0; i < view->rank; i++) {
        const tvi_dim *dim = &view->dims[i];
        piece->v[i] = dim->axis < 0
                          ? 1
                          : tvi_ceil_div(tvi_as_foreign(view->storage)->piece.v[dim->axis],
                                         tvi_abs(dim->step));
    }
    return true;
}

tv_status tvi_foreign_resize(tvi_storage *storage, const tv_extents *shape, bool extends)
{
    tvi_foreign *self = (tvi_foreign *)storage;
    TV_TRY((extends && self->ops.grow ? self->ops.grow : self->ops.resize)(self->context, shape));
    bool swapped = storage->layout.swapped;
    tvi_layout_packed(&storage->layout, storage->layout.dtype, shape);
    storage->layout.swapped = swapped;
    if (!self->chunked)
        tvi_extents_copy(&self->piece, shape);
    return TV_OK;
}

typedef struct call {
    tvi_foreign *foreign;
    tvi_copier *outer;
    uint64_t failures; ///< on this thread, before the call
} call;

static call enter(const tvi_foreign *foreign, tvi_copier *copier)
{
    call c = {(tvi_foreign *)foreign, current, tvi_failure_count()};
    if (!foreign->thread_safe)
        take_turn(c.foreign);
    current = copier;
    return c;
}

static tv_status leave(const call *c, tv_status status)
{
    current = c->outer;
    if (!c->foreign->thread_safe)
        pthread_mutex_unlock(&c->foreign->turn);
    if (status != TV_OK && tvi_failure_count() == c->failures)
        return tv_fail(status, "%s failed with status %d, and gave no message", c->foreign->name,
                       (int)status);
    return status;
}

static void *context_for(const tvi_foreign *foreign, bool write, const tvi_copier *copier)
{
    return foreign->ops.open_group ? copier->groups[write] : foreign->context;
}

tv_status tvi_foreign_in_group(const tvi_foreign *foreign, bool write, const tv_region *region,
                               tv_status (*work)(tvi_transfer *, tvi_copier *), tvi_transfer *piece,
                               tvi_copier *copier)
{
    void *group = NULL;
    call c = enter(foreign, copier);
    TV_TRY(leave(&c, foreign->ops.open_group(foreign->context, region, write, &group)));
    copier->groups[write] = group;
    tv_status status = group ? work(piece, copier)
                             : TVI_FAIL(TV_ERR_ARGUMENT, "%s opened a NULL group", foreign->name);
    copier->groups[write] = NULL;
    c = enter(foreign, copier);
    tv_status closed = leave(&c, foreign->ops.close_group(group, status == TV_OK));
    return status == TV_OK ? closed : status;
}

tv_status tvi_foreign_move(const tvi_foreign *foreign, bool write, const tvi_request *request,
                           void *buffer, tvi_copier *copier)
{
    const tv_storage_ops *ops = &foreign->ops;
    const tv_region *region = &request->region;
    size_t size = (size_t)request->bytes;
    if (!write && !ops->read)
        return TVI_FAIL(TV_ERR_CAPABILITY, "%s declined a loan, and has no read entry",
                        foreign->name);
    TV_TRY(tvi_poll(&copier->control));

    call c = enter(foreign, copier);
    void *context = context_for(foreign, write, copier);
    tv_status status;
    if (request->stepped)
        status = write ? ops->write_steps(context, region, &request->steps, buffer, size)
                       : ops->read_steps(context, region, &request->steps, buffer, size);
    else
        status = write ? ops->write(context, region, buffer, size)
                       : ops->read(context, region, buffer, size);
    if (write)
        tvi_report_progress(copier, request->bytes);
    return leave(&c, status);
}

static tv_status accept_loan(const tvi_foreign *foreign, const tv_region *region,
                             const tv_loan *loan, tvi_storage *storage)
{
    tvi_layout *layout = &storage->layout;
    tvi_memory_borrow(storage, loan->buffer);
    int64_t unit = loan->in_bits ? 1 : 8;
    tv_status status = tvi_layout_strided(layout, foreign->storage.layout.dtype, &region->size,
                                          &loan->strides, unit);
    if (status == TV_OK)
        status = tvi_place_in_buffer(layout, loan->buffer, loan->size, loan->offset, unit);
    layout->swapped = foreign->storage.layout.swapped;
    if (status == TV_OK)
        return TV_OK;
    return tv_fail(status, "%s made an unsound loan: %s", foreign->name, tv_last_error());
}

tv_status tvi_foreign_borrow(const tvi_foreign *foreign, const tv_region *region, bool *lent,
                             tv_status (*use)(const tvi_storage *loan, void *argument),
                             void *argument, tvi_copier *copier)
{
    TV_TRY(tvi_poll(&copier->control));
    // The turn lasts as long as the loan, which the next call might otherwise overwrite.
    call c = enter(foreign, copier);
    void *context = context_for(foreign, false, copier);
    tv_loan loan = {};
    tv_status status = foreign->ops.lend(context, region, &loan);
    *lent = status == TV_OK && loan.buffer;
    if (*lent) {
        tvi_storage storage;
        status = accept_loan(foreign, region, &loan, &storage);
        if (status == TV_OK)
            status = use(&storage, argument);
        if (foreign->ops.give_back)
            foreign->ops.give_back(context, &loan);
    }
    return leave(&c, status);
}
