// The workers share one stack of uncut pieces. Each takes the top one and halves it down to a
// block, leaving the other halves there. So blocks start in the order of a serial copy, and none
// waits for a slower neighbour.
#include "view/crew.h"

#include "base/error.h"
#include "base/machine.h"
#include "cpu/tuning.h"
#include "view/blocks.h"
#include "view/larder.h"

#include <stdlib.h>
#include <tenview/runtime.h>

/// A call to a file costs about as much as moving this many bytes; and a codec this many times more
/// than moving its bytes.
static constexpr double CALL_BYTES = 64 * TVI_KIB;
static constexpr double CODEC_COST = 8;

/// With fewer for each thread, large blocks are better taken in turn, and shared inside.
static constexpr double BLOCKS_PER_THREAD = 4;

typedef struct crew {
    tvi_copier *leader;
    pthread_t caller;
    int workers;
    pthread_mutex_t lock;
    tvi_transfer *stack;
    size_t depth, capacity;
    int64_t round; ///< elements to hand out before a caller that takes no part gets to poll
    atomic_bool failed, cancelled, caller_works;
    _Atomic int64_t progress;
} crew;

static void note_progress(void *context, int64_t bytes)
{
    ((crew *)context)->progress += bytes;
}

/// Only the calling thread may run the user's callbacks.
static bool should_stop(void *context)
{
    crew *c = context;
    if (pthread_equal(pthread_self(), c->caller)) {
        tvi_report_progress(c->leader, atomic_exchange(&c->progress, 0));
        if (!c->cancelled && tvi_poll(&c->leader->control) != TV_OK)
            c->cancelled = true;
    }
    return c->cancelled;
}

static tv_status cut_off_block(crew *c, tvi_transfer *block)
{
    *block = c->stack[--c->depth];
    for (tvi_cut cut; (cut = tvi_next_cut(block, c->leader)).axis >= 0;) {
        tvi_transfer *stack = tvi_grow_array(c->stack, &c->capacity, c->depth + 1, sizeof *stack);
        if (!stack)
            return tvi_failed();
        c->stack = stack;
        stack[c->depth] = *block;
        tvi_transfer_cut(&stack[c->depth++], cut.axis, cut.size, block);
    }
    c->round -= tv_extents_count(&block->shape);
    return TV_OK;
}

static tv_status take_blocks(crew *c, tvi_copier *own)
{
    for (;;) {
        tvi_transfer block;
        pthread_mutex_lock(&c->lock);
        bool more = !c->failed && c->depth > 0 && (c->caller_works || c->round > 0);
        tv_status status = more ? cut_off_block(c, &block) : TV_OK;
        pthread_mutex_unlock(&c->lock);
        if (!more || status != TV_OK)
            return status;
        TV_TRY(tvi_copy_blocks(&block, own));
    }
}

static tv_status work(void *context, size_t worker)
{
    crew *c = context;
    const tvi_copier *leader = c->leader;
    tvi_copier own = {.visitor = leader->visitor,
                      .control = {should_stop, c, .alone = true, .worker = (int)worker,
                                  .level = leader->control.level,
                                  .beyond_cache = leader->control.beyond_cache},
                      .budget = leader->budget / c->workers,
                      .groups = {leader->groups[0], leader->groups[1]},
                      .larder = leader->larder,
                      .progress = leader->progress ? note_progress : NULL,
                      .moved = {leader->moved[0], leader->moved[1]}};
    if (pthread_equal(pthread_self(), c->caller))
        c->caller_works = true;
    tv_status status = take_blocks(c, &own);
    tvi_copier_end(&own);
    // Only the first failure is reported, so that its message and its misfit go together.
    if (status == TV_OK || atomic_exchange(&c->failed, true))
        return TV_OK;
    c->leader->control.misfit = own.control.misfit;
    return status;
}

static tv_status run_crew(const tvi_transfer *piece, tvi_copier *copier, int workers)
{
    crew c = {copier, pthread_self(), workers, PTHREAD_MUTEX_INITIALIZER, .depth = 1};
    if (!(c.stack = tvi_grow_array(NULL, &c.capacity, 8, sizeof *c.stack)))
        return tvi_failed();
    c.stack[0] = *piece;
    tv_status status = TV_OK;
    while (status == TV_OK && c.depth > 0) {
        c.round = TVI_ROUND_BYTES;
        status = tv_parallel_for((size_t)workers, work, &c);
        if (status == TV_OK && should_stop(&c))
            status = TV_ERR_CANCELLED;
    }
    free(c.stack);
    return status;
}

static bool is_parallel(const tvi_storage *storage)
{
    return !storage->has_foreign || (tvi_is_foreign(storage) && tvi_as_foreign(storage)->parallel);
}

static bool can_share_inside(const tvi_transfer *block)
{
    for (int write = 0; write < 2; write++) {
        const tvi_storage *storage = write ? block->dst.storage : block->src.storage;
        if (tvi_encoded_bytes(storage) > 0 && tvi_cut_at_parts(block, write, NULL).axis >= 0)
            return true;
    }
    return false;
}

static int count_workers(const tvi_transfer *piece, const tvi_copier *copier)
{
    const tvi_storage *dst = piece->dst.storage, *src = piece->src.storage;
    tvi_transfer block = *piece;
    tvi_narrow_to_typical_block(&block, copier);
    int64_t count = tv_extents_count(&block.shape);
    double blocks = (double)tv_extents_count(&piece->shape) / (double)count;
    double bytes = (double)tvi_bytes_for(dst->layout.dtype, count);
    double encoded = tvi_encoded_bytes(src) + tvi_encoded_bytes(dst);
    double limit = (double)copier->budget / 2, threads = tv_threads();
    if (can_share_inside(&block)) {
        double held = dst->has_foreign && src->has_foreign && bytes > encoded ? bytes : encoded;
        return blocks >= BLOCKS_PER_THREAD * threads && held * threads <= limit ? (int)threads : 1;
    }
    double most = limit / (bytes > encoded ? bytes : encoded);
    double useful = blocks * (bytes + CALL_BYTES + CODEC_COST * encoded) / TVI_BYTES_PER_THREAD;
    most = useful < most ? useful : most;
    return blocks == 1 || most < 2 ? 1 : (int)(most < threads ? most : threads);
}

/// Such a piece most likely has nothing to decode.
static bool is_small_revisit(const tvi_transfer *piece, const tvi_copier *copier)
{
    return tvi_starts_in_larder(piece, copier) &&
           tvi_bytes_for(piece->src.storage->layout.dtype, tv_extents_count(&piece->shape)) <
               TVI_BYTES_PER_THREAD;
}

tv_status tvi_share_blocks(tvi_transfer *piece, tvi_copier *copier)
{
    const tvi_storage *dst = piece->dst.storage, *src = piece->src.storage;
    if (copier->control.alone || (!dst->has_foreign && !src->has_foreign) || !is_parallel(dst) ||
        !is_parallel(src) || is_small_revisit(piece, copier))
        return tvi_copy_blocks(piece, copier);
    int workers = count_workers(piece, copier);
    int64_t bytes = tvi_bytes_for(dst->layout.dtype, tv_extents_count(&piece->shape));
    bool outer = copier->control.beyond_cache;
    copier->control.beyond_cache |=
        !dst->has_foreign && tvi_is_beyond_cache(bytes, tvi_cache_size());
    tv_status status =
        workers > 1 ? run_crew(piece, copier, workers) : tvi_copy_blocks(piece, copier);
    copier->control.beyond_cache = outer;
    return status;
}
