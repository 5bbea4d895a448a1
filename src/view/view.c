// Making, counting, pinning and querying views.
#include "view/view.h"

#include "base/alloc.h"
#include "base/arith.h"
#include "base/error.h"

#include <stdlib.h>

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

int tvi_channel_axis(const tv_view *view)
{
    const tvi_pixels *pixels = &view->storage->pixels;
    for (int i = 0; pixels->format && !view->scales && i < view->rank; i++) {
        const tvi_dim *dim = &view->dims[i];
        if (dim->axis == pixels->axis && dim->size == tvi_channels(pixels->format) &&
            (dim->step == 1 || dim->size == 1))
            return i;
    }
    return -1;
}

void tvi_keep_format(tvi_storage *storage, const tv_view *view)
{
    int axis = tvi_channel_axis(view);
    if (axis < 0 || storage->layout.shape.v[axis] != view->dims[axis].size)
        return;
    storage->pixels = view->storage->pixels;
    storage->pixels.axis = axis;
    if (tvi_shares_chroma(storage->pixels.format))
        storage->pixels.format = TV_YUV444;
}

static bool is_crop(const tv_view *image)
{
    for (int i = 0; i < image->rank; i++)
        if (tvi_abs(image->dims[i].step) > 1)
            return false;
    return tvi_channel_axis(image) >= 0;
}

unsigned tv_capabilities(const tv_view *view)
{
    if (!view)
        return 0;
    const tvi_storage *storage = view->storage;
    bool read_only = view->repeats || (storage->pixels.format &&
                                       tvi_shares_chroma(storage->pixels.format) && !is_crop(view));
    return (storage->capabilities & ~(read_only ? TV_CAN_WRITE : 0u)) |
           (view->owner ? TV_CAN_RESIZE : 0);
}

bool tv_supports(const tv_view *view, unsigned capabilities)
{
    return view && (tv_capabilities(view) & capabilities) == capabilities;
}

const char *tvi_why_read_only(const tv_view *view)
{
    return view->repeats ? "it is a broadcast, whose elements repeat"
                         : view->storage->why_read_only;
}

tv_status tvi_require(const tv_view *view, unsigned capabilities, const char *role)
{
    if (!view)
        return tvi_null_view();
    unsigned missing = capabilities & ~tv_capabilities(view);
    if (missing == 0)
        return TV_OK;
    if (missing & TV_CAN_ACCESS_MEMORY)
        return TVI_FAIL(TV_ERR_CAPABILITY, "%s has no memory access: copy it into memory first",
                        role);
    if (missing & TV_CAN_MAP)
        return TVI_FAIL(TV_ERR_CAPABILITY, "%s %s", role,
                        view->storage->device ? "is lazy: copy it to a tensor on its device first"
                                              : "is not on a device");
    if (missing & TV_CAN_WRITE)
        return TVI_FAIL(TV_ERR_CAPABILITY, "%s cannot be written: %s", role,
                        tvi_why_read_only(view));
    if (missing & TV_CAN_READ)
        return TVI_FAIL(TV_ERR_CAPABILITY, "%s cannot be read: %s", role,
                        tvi_is_memory(view->storage) ? view->storage->why_read_only
                                                     : "its storage is write-only");
    return TVI_FAIL(TV_ERR_CAPABILITY,
                    "%s cannot be resized: only the view that allocated a tensor can, or that "
                    "opened a Zarr array to write",
                    role);
}

tv_dtype tv_dtype_of(const tv_view *view)
{
    return view ? tvi_value_type(view->storage->layout.dtype) : TV_NO_DTYPE;
}

int tv_rank(const tv_view *view)
{
    return view ? view->rank : 0;
}

void tvi_get_shape(const tv_view *view, tv_extents *shape)
{
    shape->rank = view->rank;
    for (int i = 0; i < view->rank; i++)
        shape->v[i] = view->dims[i].size;
}

tv_extents tv_shape(const tv_view *view)
{
    tv_extents shape = {};
    if (view)
        tvi_get_shape(view, &shape);
    return shape;
}

int64_t tv_count(const tv_view *view)
{
    int64_t count = view != NULL;
    for (int i = 0; i < tv_rank(view); i++)
        count *= view->dims[i].size;
    return count;
}

int64_t tv_size(const tv_view *view, int axis)
{
    if (tvi_require(view, 0, "the view") != TV_OK ||
        tvi_resolve_axis(axis, view->rank, &axis) != TV_OK)
        return -1;
    return view->dims[axis].size;
}

void tvi_lower(const tv_view *view, tvi_layout *layout)
{
    const tvi_layout *root = &view->storage->layout;
    layout->dtype = root->dtype;
    layout->swapped = root->swapped;
    layout->offset = root->offset;
    tvi_get_shape(view, &layout->shape);
    for (int i = 0; i < view->rank; i++) {
        const tvi_dim *dim = &view->dims[i];
        layout->strides[i] = dim->axis >= 0 ? dim->step * root->strides[dim->axis] : 0;
    }
    // An empty view may start beyond the storage's last element.
    if (tvi_layout_count(layout) > 0 || view->storage->padding)
        for (int i = 0; i < root->shape.rank; i++)
            layout->offset += view->origin[i] * root->strides[i];
}
