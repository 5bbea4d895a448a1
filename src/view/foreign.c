// Views of the user's storage, and the calls into its table.
#include "view/foreign.h"

#include "base/error.h"
#include "view/memory.h"

#include <string.h>

/// The copy on whose behalf this thread is inside an entry.
static _Thread_local tvi_copier *current;

/// In a forked child, a storage's turn may belong to a thread that is not there. Each storage notes
/// how many forks had happened when its lock was made, and makes a new one when that has changed.
static unsigned forks;
static pthread_mutex_t renewing = PTHREAD_MUTEX_INITIALIZER;
static pthread_once_t watching = PTHREAD_ONCE_INIT;

static void count_fork(void)
{
    forks++;
    renewing = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
}

static void watch_forks(void)
{
    pthread_atfork(NULL, NULL, count_fork);
}

static void make_turn(tvi_foreign *self)
{
    // An entry may itself read the storage through a view.
    pthread_mutexattr_t recursive;
    pthread_mutexattr_init(&recursive);
    pthread_mutexattr_settype(&recursive, PTHREAD_MUTEX_RECURSIVE);
    pthread_mutex_init(&self->turn, &recursive);
    pthread_mutexattr_destroy(&recursive);
    self->forks = forks;
}

static void take_turn(tvi_foreign *self)
{
    if (self->forks != forks) {
        pthread_mutex_lock(&renewing);
        if (self->forks != forks)
            make_turn(self);
        pthread_mutex_unlock(&renewing);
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

    const char *name = options->name ? options->name : "user storage";
    unsigned capabilities =
        (ops->read || ops->lend ? TV_CAN_READ : 0) | (ops->write ? TV_CAN_WRITE : 0);
    tvi_foreign *self = tvi_storage_new(sizeof *self + strlen(name) + 1, &FOREIGN, capabilities);
    if (!self)
        return NULL;
    self->storage.layout = layout;
    self->storage.has_foreign = true;
    self->ops = *ops;
    self->ops.release = NULL;
    self->context = context;
    self->chunked = options->piece != NULL;
    self->piece.rank = shape->rank;
    for (int i = 0; i < shape->rank; i++)
        self->piece.v[i] = self->chunked && options->piece->v[i] < shape->v[i]
                               ? options->piece->v[i]
                               : shape->v[i];
    self->thread_safe = options->thread_safe;
    self->disposable = options->disposable;
    memcpy(self->identity, options->identity, sizeof self->identity);
    memcpy(self->name, name, strlen(name) + 1);

    pthread_once(&watching, watch_forks);
    make_turn(self);

    tv_view *view = tvi_root_view(&self->storage, options->axes, NULL);
    if (view)
        self->ops.release = ops->release;
    return view;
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
    tv_status status;
    if (request->stepped)
        status = write ? ops->write_steps(foreign->context, region, &request->steps, buffer, size)
                       : ops->read_steps(foreign->context, region, &request->steps, buffer, size);
    else
        status = write ? ops->write(foreign->context, region, buffer, size)
                       : ops->read(foreign->context, region, buffer, size);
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
    tv_loan loan = {0};
    tv_status status = foreign->ops.lend(foreign->context, region, &loan);
    *lent = status == TV_OK && loan.buffer;
    if (*lent) {
        tvi_storage storage;
        status = accept_loan(foreign, region, &loan, &storage);
        if (status == TV_OK)
            status = use(&storage, argument);
        if (foreign->ops.give_back)
            foreign->ops.give_back(foreign->context, &loan);
    }
    return leave(&c, status);
}
