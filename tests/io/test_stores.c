// Zarr through a store of the user's, which also shows how often each chunk is read and written.
#include "support.h"

#include <pthread.h>
#include <stdatomic.h>
#include <tenview/io.h>

/// It passes all calls on to a directory.
static tv_store inner;
static atomic_int chunks_read, chunks_written;
static bool broken;

static tv_status counting_open(void *context, const char *key, void **value, int64_t *size)
{
    bool is_chunk = strstr(key, "/c/");
    if (is_chunk && broken)
        return tv_fail(TV_ERR_IO, "the network is down");
    TV_TRY(inner.ops->open(context, key, value, size));
    chunks_read += is_chunk && *value;
    return TV_OK;
}

static tv_status counting_create(void *context, const char *key, void **value)
{
    chunks_written += strstr(key, "/c/") != NULL;
    return inner.ops->create(context, key, value);
}

static tv_store_ops ops;
static tv_store store;

static void begin(void)
{
    enter_new_folder();
    OK(tv_directory_store(".", &inner));
    ops = *inner.ops;
    ops.open = counting_open;
    ops.create = counting_create;
    store = (tv_store){&ops, inner.context};
}

static void end(void)
{
    tv_store_close(&inner);
    leave_folder();
}

enum {
    N = 96
};

static tv_view *cube(void)
{
    static int32_t values[N * N * N];
    for (int32_t i = 0; i < N * N * N; i++)
        values[i] = i + 1;
    return tv_wrap(values, sizeof values, TV_I32, TV_EXTENTS(N, N, N), NULL);
}

static tv_view *saved(const char *name, tv_view *view, const tv_encoding *encoding, size_t budget)
{
    chunks_read = chunks_written = 0;
    OK(tv_save("store", view,
               &(tv_write_options){.name = name,
                                   .encoding = encoding,
                                   .store = &store,
                                   .copy = &(tv_copy_options){.budget = budget}}));
    return tv_open("store", &(tv_open_options){.name = name, .store = &store, .writable = true});
}

TEST(each_chunk_is_read_once_and_written_once_whatever_the_grids)
{
    begin();
    TV_AUTO tv_view *values = cube();
    TV_AUTO tv_view *planes =
        saved("planes", values, &(tv_encoding){.chunks = TV_EXTENTS_INIT(1, N, N)}, 0);
    CHECK(chunks_written == N);
    TV_AUTO tv_view *turned = tv_permute(planes, TV_EXTENTS(2, 1, 0));
    TV_AUTO tv_view *expected = tv_permute(values, TV_EXTENTS(2, 1, 0));
    const size_t budgets[] = {0, 400000};
    for (size_t i = 0; i < 2; i++) {
        TV_AUTO tv_view *across =
            saved(i ? "small" : "large", turned, &(tv_encoding){.chunks = TV_EXTENTS_INIT(1, N, N)},
                  budgets[i]);
        CHECK(chunks_read == N && chunks_written == N);
        CHECK(same_values(across, expected));
    }
    tv_view *halves[] = {tv_slice(planes, 0, 0, N / 2, 1), tv_slice(planes, 0, N / 2, N, 1)};
    TV_AUTO tv_view *joined = tv_concat(halves, 2, 0);
    tv_release(halves[0]);
    tv_release(halves[1]);
    TV_AUTO tv_view *pencils =
        saved("pencils", joined, &(tv_encoding){.chunks = TV_EXTENTS_INIT(N, 8, 8)}, 400000);
    CHECK(chunks_read == N && chunks_written == 144);
    CHECK(same_values(pencils, values));
    end();
}

typedef tv_view *lazy_step(tv_view *view);

static tv_view *reshaped(tv_view *view)
{
    return tv_reshape(view, TV_EXTENTS(-1, 54));
}

static tv_view *reshaped_and_cut(tv_view *view)
{
    TV_AUTO tv_view *rows = reshaped(view);
    return tv_slice(rows, 1, 1, 50, 1);
}

static tv_view *resampled(tv_view *view)
{
    return tv_resample(view, TV_EXTENTS(N, 2 * N, 3 * N), TV_NEAREST);
}

static tv_view *restacked(tv_view *view)
{
    tv_view *planes[N];
    for (int i = 0; i < N; i++)
        planes[i] = tv_slice(view, 0, N - 1 - i, N - i, 1);
    tv_view *stack = tv_concat(planes, N, 0);
    for (int i = 0; i < N; i++)
        tv_release(planes[i]);
    return stack;
}

TEST(a_lazy_view_does_not_decode_chunks_again_and_again)
{
    // A quarter of this budget is just the 16 chunks of a layer, with no room for their records.
    constexpr size_t SMALL = 4 * 48 * N * N * sizeof(int32_t);
    static const struct {
        lazy_step *step;
        size_t budget;
        int most_per_chunk;
    } CASES[] = {{reshaped, 0, 1},     {reshaped, SMALL, 1},  {reshaped_and_cut, 0, 2},
                 {resampled, 0, 1},    {resampled, SMALL, 2}, {restacked, 0, 2},
                 {restacked, SMALL, 2}};
    begin();
    TV_AUTO tv_view *values = cube();
    TV_AUTO tv_view *array =
        saved("a", values, &(tv_encoding){.chunks = TV_EXTENTS_INIT(48, 24, 24)}, 0);
    for (size_t i = 0; i < sizeof CASES / sizeof CASES[0]; i++) {
        TV_AUTO tv_view *lazy = CASES[i].step(array);
        tv_extents shape = tv_shape(lazy);
        TV_AUTO tv_view *result = tv_empty(TV_I32, &shape, NULL);
        chunks_read = 0;
        OK(tv_copy(result, lazy, &(tv_copy_options){.budget = CASES[i].budget}));
        CHECK(chunks_read <= 32 * CASES[i].most_per_chunk);
        TV_AUTO tv_view *expected = CASES[i].step(values);
        CHECK(same_values(result, expected));
    }
    TV_AUTO tv_view *rows = reshaped(array);
    TV_AUTO tv_view *other = saved("rows", rows, NULL, 0);
    CHECK(chunks_read <= 2 * 32);
    TV_AUTO tv_view *expected = reshaped(values);
    CHECK(same_values(other, expected));

    TV_AUTO tv_view *backwards = tv_flip(other, 0);
    TV_AUTO tv_view *flipped = tv_flip(expected, 0);
    chunks_written = 0;
    OK(tv_copy(rows, backwards, &(tv_copy_options){.budget = 4 * N * N * N}));
    CHECK(chunks_written <= 2 * 32);
    CHECK(same_values(rows, flipped));
    end();
}

TEST(the_failure_of_a_store_reaches_the_caller)
{
    begin();
    TV_AUTO tv_view *values = cube();
    TV_AUTO tv_view *array = saved("a", values, NULL, 0);
    TV_AUTO tv_view *into = tv_empty(TV_I32, TV_EXTENTS(N, N, N), NULL);
    broken = true;
    FAILS(tv_copy(into, array, NULL), TV_ERR_IO, "the network is down");
    broken = false;
    FAILS(tv_save("store", values, &(tv_write_options){.name = "a", .store = &store}),
          TV_ERR_EXISTS, "exists");
    end();
}

TEST(a_store_is_asked_only_for_what_it_has)
{
    begin();
    TV_AUTO tv_view *values = counting(TV_EXTENTS(3), NULL);
    tv_release(saved("a", values, NULL, 0));
    tv_store least = {&(tv_store_ops){inner.ops->open, inner.ops->read, .close = inner.ops->close},
                      inner.context};
    TV_AUTO tv_view *array = tv_open("store", &(tv_open_options){.name = "a", .store = &least});
    CHECK(same_values(array, values));
    NO_VIEW(tv_open("store", &(tv_open_options){.store = &least}), TV_ERR_CAPABILITY,
            "cannot list");
    FAILS(tv_save("store", values, &(tv_write_options){.name = "b", .store = &least}),
          TV_ERR_CAPABILITY, "cannot be written");
    FAILS(tv_save("store", values, &(tv_write_options){.format = "npy", .store = &store}),
          TV_ERR_ARGUMENT, "only Zarr");
    end();
}

typedef struct share {
    tv_view *dst, *src;
    tv_status status;
} share;

static void *write_share(void *argument)
{
    share *s = argument;
    s->status = tv_copy(s->dst, s->src, NULL);
    return NULL;
}

TEST(threads_that_write_within_one_shard_lose_nothing)
{
    begin();
    TV_AUTO tv_view *values = cube();
    TV_AUTO tv_view *zeros = tv_zeros(TV_I32, TV_EXTENTS(N, N, N), NULL);
    tv_encoding encoding = {TV_EXTENTS_INIT(24, 24, 24), TV_EXTENTS_INIT(48, 48, N),
                            .codec = "lz4"};
    TV_AUTO tv_view *array = saved("a", zeros, &encoding, 0);
    pthread_t threads[3];
    share shares[3];
    for (int i = 0; i < 3; i++) {
        shares[i] = (share){tv_slice(array, 1, i, N, 3), .src = tv_slice(values, 1, i, N, 3)};
        CHECK(pthread_create(&threads[i], NULL, write_share, &shares[i]) == 0);
    }
    for (int i = 0; i < 3; i++) {
        CHECK(pthread_join(threads[i], NULL) == 0);
        OK(shares[i].status);
        tv_release(shares[i].dst);
        tv_release(shares[i].src);
    }
    CHECK(same_values(array, values));
    end();
}

RUN_TESTS(CASE(each_chunk_is_read_once_and_written_once_whatever_the_grids),
          CASE(a_lazy_view_does_not_decode_chunks_again_and_again),
          CASE(the_failure_of_a_store_reaches_the_caller),
          CASE(a_store_is_asked_only_for_what_it_has),
          CASE(threads_that_write_within_one_shard_lose_nothing))
