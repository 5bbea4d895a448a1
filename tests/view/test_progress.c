// Progress and cancellation of a copy whose blocks several threads share.
#include "support.h"

#include <pthread.h>
#include <stdatomic.h>

static constexpr int64_t BYTES = 64 << 20;

typedef struct watch {
    pthread_t caller;
    int64_t reported, cancel_at;
    _Atomic int64_t written;
    atomic_bool elsewhere; ///< a callback ran on another thread
} watch;

static tv_status count_bytes(void *context, const tv_region *, const void *, size_t size)
{
    ((watch *)context)->written += (int64_t)size;
    return TV_OK;
}

static void note_progress(void *context, int64_t bytes)
{
    watch *w = context;
    w->elsewhere |= !pthread_equal(w->caller, pthread_self());
    w->reported += bytes;
}

static bool has_gone_far_enough(void *context)
{
    watch *w = context;
    w->elsewhere |= !pthread_equal(w->caller, pthread_self());
    return w->written >= w->cancel_at;
}

static tv_status copy_watched(watch *w, int threads, int64_t bytes)
{
    w->caller = pthread_self();
    OK(tv_set_threads(threads));
    TV_AUTO tv_view *zero = tv_zeros(TV_U8, TV_EXTENTS(), NULL);
    TV_AUTO tv_view *sink =
        tv_from_storage(&(tv_storage_ops){.write = count_bytes}, w, TV_U8, TV_EXTENTS(bytes),
                        &(tv_storage_options){.parallel = true});
    return tv_copy(sink, zero,
                   &(tv_copy_options){
                       .cancelled = has_gone_far_enough, .progress = note_progress, .context = w});
}

TEST(progress_adds_up_to_the_bytes_written_and_comes_on_the_calling_thread)
{
    for (int threads = 1; threads <= 3; threads++) {
        watch w = {.cancel_at = INT64_MAX};
        OK(copy_watched(&w, threads, BYTES));
        CHECK(w.reported == BYTES && w.written == BYTES && !w.elsewhere);
    }
}

TEST(cancelling_stops_every_thread)
{
    for (int threads = 1; threads <= 3; threads++) {
        watch w = {.cancel_at = BYTES};
        FAILS(copy_watched(&w, threads, BYTES << 16), TV_ERR_CANCELLED, "cancelled");
        CHECK(w.written >= BYTES && !w.elsewhere);
    }
}

RUN_TESTS(CASE(progress_adds_up_to_the_bytes_written_and_comes_on_the_calling_thread),
          CASE(cancelling_stops_every_thread))
