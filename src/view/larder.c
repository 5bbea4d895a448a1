// A hash table of decoded pieces, from which the one that has gone unused the longest is dropped.
// The threads of a copy share it.
#include "view/larder.h"

#include "base/error.h"
#include "view/blocks.h"
#include "view/memory.h"

#include <stdlib.h>

static constexpr size_t BUCKETS = 1024;

/// The other three quarters of the budget are for blocks, and for the codecs.
static constexpr int64_t BUDGET_SHARE = 4;

typedef struct key {
    const tvi_storage *storage;
    uint64_t number; ///< of the piece, in row-major order
} key;

typedef struct jar {
    key key;
    struct jar *next;          ///< in its bucket
    struct jar *older, *newer; ///< by their last use
    atomic_int references;
    int64_t size; ///< of all of it
    uint8_t *bytes;
} jar;

struct tvi_larder {
    pthread_mutex_t lock;
    int64_t size, capacity;
    bool eager; ///< pieces are kept from their first visit on, and not just from their second
    jar ring;   ///< lies between the newest and the oldest
    struct {
        jar *first;
        key last_visit;
    } buckets[BUCKETS];
};

bool tvi_is_worth_keeping(const tvi_storage *storage)
{
    return tvi_encoded_bytes(storage) > 0 && !tvi_as_foreign(storage)->keeps_decoded;
}

bool tvi_fits_in_larder(const tvi_larder *larder, double pieces, double bytes)
{
    return pieces <= 1 || bytes + pieces * sizeof(jar) <= (double)larder->capacity;
}

/// Finds the piece that holds the first element of a side, and its region within the storage.
static key locate(const tvi_side *side, tv_region *region)
{
    const tv_extents *piece = &tvi_as_foreign(side->storage)->piece;
    const tv_extents *shape = &side->storage->layout.shape;
    key k = {side->storage, 0};
    region->origin.rank = region->size.rank = shape->rank;
    for (int i = 0; i < shape->rank; i++) {
        int64_t cell = side->origin[i] / piece->v[i];
        k.number = k.number * (uint64_t)tvi_ceil_div(shape->v[i], piece->v[i]) + (uint64_t)cell;
        region->origin.v[i] = cell * piece->v[i];
        region->size.v[i] = tvi_min(piece->v[i], shape->v[i] - region->origin.v[i]);
    }
    return k;
}

static bool is_same(key a, key b)
{
    return a.storage == b.storage && a.number == b.number;
}

static size_t bucket_of(key k)
{
    return (((uintptr_t)k.storage + k.number) * UINT64_C(0x9e3779b97f4a7c15) >> 40) % BUCKETS;
}

static jar **find(tvi_larder *larder, key k)
{
    jar **at = &larder->buckets[bucket_of(k)].first;
    while (*at && !is_same((*at)->key, k))
        at = &(*at)->next;
    return at;
}

static void drop(jar *j)
{
    if (--j->references > 0)
        return;
    tvi_buffer_free(j->bytes);
    free(j);
}

static void leave_ring(const jar *j)
{
    j->older->newer = j->newer;
    j->newer->older = j->older;
}

static void make_newest(tvi_larder *larder, jar *j)
{
    j->newer = &larder->ring;
    j->older = larder->ring.older;
    j->older->newer = j->newer->older = j;
}

static void shrink_to(tvi_larder *larder, int64_t size)
{
    for (jar *j = larder->ring.newer, *newer; larder->size > size && j != &larder->ring;
         j = newer) {
        newer = j->newer;
        *find(larder, j->key) = j->next;
        leave_ring(j);
        larder->size -= j->size;
        drop(j);
    }
}

/// Returns a reference to the jar if there is one. Otherwise tells whether the piece has been
/// visited `before`, as far as that is remembered.
static jar *take(tvi_larder *larder, key k, bool *before)
{
    pthread_mutex_lock(&larder->lock);
    jar *j = *find(larder, k);
    if (j) {
        j->references++;
        leave_ring(j);
        make_newest(larder, j);
    }
    key *last = &larder->buckets[bucket_of(k)].last_visit;
    *before = is_same(*last, k);
    *last = k;
    pthread_mutex_unlock(&larder->lock);
    return j;
}

static void put(tvi_larder *larder, jar *j)
{
    pthread_mutex_lock(&larder->lock);
    shrink_to(larder, larder->capacity - j->size);
    jar **place = find(larder, j->key);
    if (!*place) {
        *place = j;
        j->references++;
        make_newest(larder, j);
        larder->size += j->size;
    }
    pthread_mutex_unlock(&larder->lock);
}

static void show_jar(const jar *j, const tv_region *region, tvi_storage *memory)
{
    const tvi_layout *layout = &j->key.storage->layout;
    tvi_memory_borrow(memory, j->bytes);
    tvi_layout_packed(&memory->layout, layout->dtype, &region->size);
    memory->layout.swapped = layout->swapped;
}

static tv_status fill(const jar *j, const tv_region *region, tvi_copier *copier)
{
    tvi_storage memory;
    show_jar(j, region, &memory);
    tvi_transfer whole = {.dst.storage = &memory, .src.storage = j->key.storage};
    for (int i = 0; i < region->size.rank; i++) {
        whole.src.origin[i] = region->origin.v[i];
        if (region->size.v[i] == 1)
            continue;
        int axis = whole.shape.rank++;
        whole.shape.v[axis] = region->size.v[i];
        whole.dst.axis[axis] = whole.src.axis[axis] = i;
        whole.dst.step[axis] = whole.src.step[axis] = 1;
    }
    tvi_larder *larder = copier->larder;
    bool beyond_cache = copier->control.beyond_cache;
    copier->larder = nullptr;
    copier->control.beyond_cache = false;
    tv_status status = tvi_copy_blocks(&whole, copier);
    copier->larder = larder;
    copier->control.beyond_cache = beyond_cache;
    return status;
}

static tv_status make_jar(key k, const tv_region *region, tvi_copier *copier, jar **result)
{
    int64_t bytes = tvi_bytes_for(k.storage->layout.dtype, tv_extents_count(&region->size));
    jar *j = *result = tvi_malloc(sizeof *j);
    if (!j)
        return tvi_failed();
    *j = (jar){k, .references = 1, .size = bytes + (int64_t)sizeof *j,
               .bytes = tvi_buffer_new((size_t)bytes, TVI_CACHE_LINE, false)};
    TV_TRY(j->bytes ? fill(j, region, copier) : tvi_failed());
    put(copier->larder, j);
    return TV_OK;
}

bool tvi_starts_in_larder(const tvi_transfer *piece, const tvi_copier *copier)
{
    tvi_larder *larder = copier->larder;
    if (!larder || !tvi_is_worth_keeping(piece->src.storage))
        return false;
    tv_region unused;
    key k = locate(&piece->src, &unused);
    pthread_mutex_lock(&larder->lock);
    bool found = *find(larder, k) != nullptr;
    pthread_mutex_unlock(&larder->lock);
    return found;
}

tv_status tvi_copy_from_larder(tvi_transfer *piece, tvi_copier *copier, bool *done)
{
    tvi_request all;
    key k = locate(&piece->src, &all.region);
    bool before;
    jar *j = take(copier->larder, k, &before);
    bool leaves_some = tv_extents_count(&piece->shape) < tv_extents_count(&all.region.size);
    *done = j || before || (copier->larder->eager && leaves_some);
    tv_status status = j || !*done ? TV_OK : make_jar(k, &all.region, copier, &j);
    if (!j)
        return status;
    if (status == TV_OK) {
        tvi_storage memory;
        show_jar(j, &all.region, &memory);
        for (all.steps.rank = 0; all.steps.rank < all.region.size.rank; all.steps.rank++)
            all.steps.v[all.steps.rank] = 1;
        tvi_enter_block(&piece->src, &piece->shape, &all, &memory);
        status = tvi_copy_in_memory(piece, copier);
    }
    drop(j);
    return status;
}

tv_status tvi_copy_with_larder(tvi_transfer *transfer, tvi_copier *copier,
                               tv_status (*work)(tvi_transfer *, tvi_copier *))
{
    const tvi_storage *dst = transfer->dst.storage, *src = transfer->src.storage;
    if (!src->has_encoded || !(src->has_computed || src->has_cuts || dst->has_cuts) ||
        copier->story)
        return work(transfer, copier);
    tvi_larder *larder = tvi_malloc(sizeof *larder), *outer = copier->larder;
    if (!larder)
        return tvi_failed();
    // Strips are much smaller than pieces, so a computed view is sure to come back.
    *larder = (tvi_larder){PTHREAD_MUTEX_INITIALIZER, .capacity = copier->budget / BUDGET_SHARE,
                           .eager = src->has_computed,
                           .ring = {.older = &larder->ring, .newer = &larder->ring}};
    copier->larder = larder;
    tv_status status = work(transfer, copier);
    copier->larder = outer;
    shrink_to(larder, 0);
    free(larder);
    return status;
}
