// The life of a view: it is made, counted and pinned.
#include "view/view.h"

#include "base/alloc.h"
#include "base/error.h"

#include <stdlib.h>

/// Drops a reference, and returns whether it was the last. Its only holder needs no atomic write.
static bool drop(atomic_long *references)
{
    return atomic_load_explicit(references, memory_order_acquire) == 1 ||
           atomic_fetch_sub(references, 1) == 1;
}

void tvi_scales_release(tvi_scales *scales)
{
    if (scales && drop(&scales->references)) {
        tvi_table_release(scales->gauge.table);
        free(scales);
    }
}

static tv_view **list_of(const tv_view *view)
{
    return view->owner ? &view->storage->users->owners : &view->storage->users->others;
}

void tvi_mend_lists(tvi_users *users)
{
    for (int i = 0; i < 2; i++)
        for (tv_view *view = i ? users->owners : users->others, *before = NULL; view;
             before = view, view = view->next)
            view->previous = before;
}

static void attach(tv_view *view, bool first)
{
    tvi_storage *storage = view->storage;
    tvi_users *users = storage->users;
    if (first)
        atomic_init(&storage->references, 1);
    else if (!users)
        atomic_fetch_add_explicit(&storage->references, 1, memory_order_relaxed);
    if (!users)
        return;
    tvi_lock_list(users);
    view->next = *list_of(view);
    if (view->next)
        view->next->previous = view;
    atomic_signal_fence(memory_order_release); // for tvi_mend_lists()
    *list_of(view) = view;
    tvi_unlock_list(users);
}

/// Returns whether the view was the last of its storage.
static bool detach(const tv_view *view)
{
    tvi_users *users = view->storage->users;
    if (!users)
        return drop(&view->storage->references);
    tvi_lock_list(users);
    *(view->previous ? &view->previous->next : list_of(view)) = view->next;
    if (view->next)
        view->next->previous = view->previous;
    bool last = !users->owners && !users->others;
    tvi_unlock_list(users);
    return last;
}

static tv_view *allocate(size_t dims, size_t origins)
{
    return tvi_malloc(sizeof(tv_view) + dims * sizeof(tvi_dim) + origins * sizeof(int64_t));
}

tv_view *tvi_room_like(const tv_view *view)
{
    return allocate((size_t)view->rank, (size_t)view->storage->layout.shape.rank);
}

tv_view *tvi_draft_finish(const tvi_draft *draft)
{
    return tvi_draft_finish_in(draft, NULL);
}

tv_view *tvi_draft_finish_in(const tvi_draft *draft, tv_view *room)
{
    tvi_storage *storage = draft->storage;
    bool first = atomic_load_explicit(&storage->references, memory_order_relaxed) == 0;
    bool owner = first && storage->users;
    int storage_rank = storage->layout.shape.rank;
    size_t dims = (size_t)(owner ? TV_MAX_RANK : draft->rank);
    tv_view *view = room ? room : allocate(dims, (size_t)(owner ? TV_MAX_RANK : storage_rank));
    if (!view) {
        if (first)
            tvi_storage_destroy(storage);
        return NULL;
    }

    *view = (tv_view){.references = 1,
                      .storage = storage,
                      .rank = draft->rank,
                      .dims = (tvi_dim *)(view + 1),
                      .origin = (int64_t *)((tvi_dim *)(view + 1) + dims),
                      .names = tvi_names_retain(draft->names),
                      .scales = draft->scales,
                      .owner = owner || draft->owner,
                      .repeats = draft->repeats,
                      .nothing_valid = draft->nothing_valid};
    for (int i = 0; i < draft->rank; i++) {
        const tvi_dim *from = &draft->dims[i];
        tvi_dim *to = &view->dims[i];
        to->size = from->size;
        to->step = from->step;
        to->axis = from->axis;
        to->name = from->name;
        to->valid_begin = from->valid_begin;
        to->valid_end = from->valid_end;
    }
    for (int i = 0; i < storage_rank; i++)
        // NOLINTNEXTLINE(clang-analyzer-core.uninitialized.Assign): the rank has not changed.
        view->origin[i] = draft->origin[i];
    if (view->scales)
        atomic_fetch_add_explicit(&view->scales->references, 1, memory_order_relaxed);
    attach(view, first);
    return view;
}

tv_view *tvi_root_view(tvi_storage *storage, const char *axes, const char *const *list)
{
    int rank = storage->layout.shape.rank;
    bool parse = axes && *axes;
    tvi_names *names = parse  ? tvi_names_parse(axes, rank)
                       : list ? tvi_names_new(list, rank)
                              : NULL;
    if (!names && (parse || list)) {
        tvi_storage_destroy(storage);
        return NULL;
    }
    tvi_draft draft;
    tvi_draft_root(&draft, storage);
    tvi_draft_name(&draft, names);
    tv_view *view = tvi_draft_finish(&draft);
    tvi_names_release(names);
    return view;
}

tv_view *tv_retain(tv_view *view)
{
    if (view)
        atomic_fetch_add_explicit(&view->references, 1, memory_order_relaxed);
    return view;
}

void tv_release(tv_view *view)
{
    while (view && drop(&view->references)) {
        tv_view *parent = view->parent;
        tvi_storage *storage = view->storage;
        bool last = detach(view);
        tvi_names_release(view->names);
        tvi_scales_release(view->scales);
        free(view);
        if (last)
            tvi_storage_destroy(storage);
        view = parent;
    }
}

tv_status tvi_pin(const tv_view *view)
{
    tvi_users *users = view->storage->users;
    if (view->parent)
        ((tv_view *)view)->pins++;
    if (!users)
        return TV_OK;
    if (atomic_fetch_add(&users->pins, 1) < 0) {
        pthread_mutex_lock(&users->lock); // waits for the change of layout to end
        pthread_mutex_unlock(&users->lock);
    }
    if (!view->storage->unallocated)
        return TV_OK;
    tvi_unpin(view);
    return TVI_FAIL(TV_ERR_CAPABILITY, "the tensor is only described so far: allocate it first");
}

tv_status tvi_pin_both(const tv_view *a, const tv_view *b)
{
    TV_TRY(tvi_pin(a));
    tv_status status = tvi_pin(b);
    if (status != TV_OK)
        tvi_unpin(a);
    return status;
}

void tvi_unpin(const tv_view *view)
{
    if (view->parent)
        ((tv_view *)view)->pins--;
    if (view->storage->users)
        atomic_fetch_sub(&view->storage->users->pins, 1);
}

tv_status tvi_hold(tv_view *view)
{
    TV_TRY(tvi_pin(view));
    tv_retain(view);
    return TV_OK;
}

void tvi_let_go(tv_view *view)
{
    if (view)
        tvi_unpin(view);
    tv_release(view);
}
