// Threads that share views and files, for ThreadSanitizer above all; and forks in their midst.
#include "support.h"

#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <tenview/io.h>
#include <time.h>
#include <unistd.h>

enum {
    THREADS = 3,
    SIDE = 512
};

typedef bool job(int thread);

typedef struct worker {
    pthread_t thread;
    job *run;
    int number;
    bool worked;
} worker;

static tv_view *source, *target, *file;
static atomic_bool repeating;

static void *work(void *argument)
{
    worker *w = argument;
    do
        w->worked = w->run(w->number);
    while (w->worked && repeating);
    if (!w->worked)
        fprintf(stderr, "thread %d: %s\n", w->number, tv_last_error());
    return NULL;
}

static void start(worker *workers, int count, job *run)
{
    for (int i = 0; i < count; i++) {
        workers[i] = (worker){.run = run, .number = i};
        CHECK(pthread_create(&workers[i].thread, NULL, work, &workers[i]) == 0);
    }
}

static void finish(worker *workers, int count)
{
    repeating = false;
    bool worked = true;
    for (int i = 0; i < count; i++)
        worked &= pthread_join(workers[i].thread, NULL) == 0 && workers[i].worked;
    CHECK(worked);
}

static void run_together(job *run)
{
    worker workers[THREADS];
    start(workers, THREADS, run);
    finish(workers, THREADS);
}

static int set_up(void **)
{
    // Without TZ, libzip's mktime() frees and allocates under a lock that the sanitizer cannot see.
    setenv("TZ", "UTC0", true);
    tzset();
    enter_new_folder();
    source = counting(TV_EXTENTS(SIDE, SIDE), NULL);
    return (int)tv_set_threads(3);
}

static int tear_down(void **)
{
    tv_release(source);
    leave_folder();
    return 0;
}

// Threads -----------------------------------------------------------------------------------------

/// Columns in turn, so that neighbours share lines, bytes and chunks.
static bool copy_own_columns(int thread)
{
    TV_AUTO tv_view *to = tv_slice(target, 1, thread, TV_END, THREADS);
    TV_AUTO tv_view *from = tv_slice(source, 1, thread, TV_END, THREADS);
    return tv_copy(to, from, &(tv_copy_options){.overflow = TV_OVERFLOW_WRAP}) == TV_OK;
}

static void check_writers(tv_view *view)
{
    TV_AUTO tv_view *held = target = view;
    TV_AUTO tv_view *expected =
        tv_astype(source, tv_dtype_of(view), &(tv_cast_options){.overflow = TV_OVERFLOW_WRAP});
    run_together(copy_own_columns);
    CHECK(same_values(view, expected));
}

TEST(threads_write_disjoint_elements_of_memory_and_of_files)
{
    const tv_extents *shape = TV_EXTENTS(SIDE, SIDE);
    check_writers(tv_zeros(TV_F32, shape, NULL));
    check_writers(tv_zeros(TV_U4, shape, NULL));
    check_writers(tv_create("x.zarr", TV_I32, shape,
                            &(tv_write_options){.encoding = &(tv_encoding){
                                                    TV_EXTENTS_INIT(256, 256), .codec = "lz4"}}));
    tv_view *whole = source;
    source = tv_slice(whole, 0, 0, 4, 1); // each element is a write of its own
    check_writers(tv_create("x.npy", TV_I32, TV_EXTENTS(4, SIDE), NULL));
    check_writers(tv_create("x.safetensors", TV_I32, TV_EXTENTS(4, SIDE), NULL));
    tv_release(source);
    source = whole;
}

static bool read_through_new_views(int thread)
{
    TV_AUTO tv_view *flipped = tv_flip(file, thread % 2);
    TV_AUTO tv_view *real = tv_astype(flipped, TV_F32, NULL);
    TV_AUTO tv_view *copy = tv_clone(real, NULL);
    TV_AUTO tv_view *expected = tv_flip(source, thread % 2);
    return same_values(copy, expected);
}

TEST(threads_read_one_view_of_each_format)
{
    static const char *const FILES[][2] = {{"a.npy", NULL},
                                           {"a.npz", NULL},
                                           {"b.npz", "deflate:1"},
                                           {"a.tif", "lzw"},
                                           {"a.zarr", "lz4"}};
    for (size_t i = 0; i < sizeof FILES / sizeof FILES[0]; i++) {
        OK(tv_save(FILES[i][0], source,
                   &(tv_write_options){.encoding = &(tv_encoding){.codec = FILES[i][1]}}));
        TV_AUTO tv_view *held = file = tv_open(FILES[i][0], NULL);
        run_together(read_through_new_views);
    }
}

static const char *shared_path;

static bool add_own_tensor(int thread)
{
    TV_AUTO tv_view *row = tv_slice(source, 0, thread, thread + 1, 1);
    const char name[] = {(char)('a' + thread), '\0'};
    return tv_save(shared_path, row, &(tv_write_options){.name = name}) == TV_OK;
}

static bool find_own_tensor(int thread)
{
    TV_AUTO tv_view *row = tv_slice(source, 0, thread, thread + 1, 1);
    const char name[] = {(char)('a' + thread), '\0'};
    TV_AUTO tv_view *saved = tv_open(shared_path, &(tv_open_options){.name = name});
    return same_values(saved, row);
}

TEST(threads_that_add_to_one_file_lose_nothing)
{
    static const char *const PATHS[] = {"all.npz", "all.safetensors", "all.zarr", "all/"};
    for (size_t i = 0; i < sizeof PATHS / sizeof PATHS[0]; i++) {
        shared_path = PATHS[i];
        run_together(add_own_tensor);
        run_together(find_own_tensor);
    }
}

// Forks -------------------------------------------------------------------------------------------

static pid_t fork_to_run(job *run, int thread)
{
    pid_t child = fork();
    if (child == 0) {
        alarm(200); // ends a child that hangs
        _exit(run(thread) ? 0 : 1);
    }
    return child;
}

static bool exits_well(pid_t child)
{
    int status;
    return waitpid(child, &status, 0) == child && status == 0;
}

/// Forks again and again while another thread does the job, and has each child do it too.
static void check_forks(job *run, int forks)
{
    worker busy;
    bool worked = true;
    repeating = true;
    start(&busy, 1, run);
    for (int i = 0; worked && i < forks; i++) {
        usleep((useconds_t)random_below(500));
        worked = exits_well(fork_to_run(run, 1));
    }
    finish(&busy, 1);
    CHECK(worked);
}

static bool make_and_drop_views(int)
{
    bool worked = true;
    for (int i = 0; i < 100; i++) {
        TV_AUTO tv_view *view = tv_flip(source, 0);
        worked &= view != NULL;
    }
    return worked;
}

TEST(forks_during_a_copy_or_while_views_are_made_leave_a_working_child)
{
    file = source;
    check_forks(read_through_new_views, 20);
    check_forks(make_and_drop_views, 100);
    TV_AUTO tv_view *held = target = tv_create("forked.zarr", TV_U8, TV_EXTENTS(SIDE, SIDE), NULL);
    check_forks(copy_own_columns, 10);
}

static bool fork_a_reader(void *tally)
{
    ((int *)tally)[exits_well(fork_to_run(read_through_new_views, 0))]++;
    return false;
}

/// The copy asks whether it is cancelled while it inflates.
TEST(forks_while_a_member_is_inflated_leave_a_child_that_can_read_it)
{
    tv_encoding deflated = {.codec = "deflate:1"};
    OK(tv_save("inflated.npz", source, &(tv_write_options){.encoding = &deflated}));
    TV_AUTO tv_view *held = file = tv_open("inflated.npz", NULL);
    TV_AUTO tv_view *first = tv_subtensor(file, TV_REGION((0, 1), (1, 1)), 0);
    int tally[2] = {};
    TV_AUTO tv_view *copy =
        tv_clone(first, &(tv_copy_options){.cancelled = fork_a_reader, .context = tally});
    CHECK(HOLDS(copy, int32_t, 1) && tally[false] == 0 && tally[true] > 1);
}

static bool fork_and_cancel(void *child)
{
    if (!*(pid_t *)child && (*(pid_t *)child = fork()) == 0) {
        alarm(200);
        pause();
    }
    return true;
}

static bool is_impatient(void *polls)
{
    return ++*(int *)polls > 100;
}

TEST(forks_while_a_tensor_is_added_leave_no_lock_with_the_child)
{
    pid_t child = 0;
    int polls = 0;
    TV_AUTO tv_view *view = tv_create("kept.safetensors", TV_I32, TV_EXTENTS(SIDE, SIDE), NULL);
    tv_copy_options forking = {.cancelled = fork_and_cancel, .context = &child};
    FAILS(tv_save("kept.safetensors", source, &(tv_write_options){.name = "b", .copy = &forking}),
          TV_ERR_CANCELLED, "cancelled");
    tv_status status =
        tv_copy(view, source, &(tv_copy_options){.cancelled = is_impatient, .context = &polls});
    CHECK(child > 0 && kill(child, SIGKILL) == 0 && !exits_well(child));
    OK(status);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        CASE(threads_write_disjoint_elements_of_memory_and_of_files),
        CASE(threads_read_one_view_of_each_format),
        CASE(threads_that_add_to_one_file_lose_nothing),
        CASE(forks_during_a_copy_or_while_views_are_made_leave_a_working_child),
        CASE(forks_while_a_member_is_inflated_leave_a_child_that_can_read_it),
        CASE(forks_while_a_tensor_is_added_leave_no_lock_with_the_child),
    };
#if __has_feature(thread_sanitizer) || __has_feature(address_sanitizer)
    cmocka_set_skip_filter("forks_*"); // a child may find the sanitizer's own locks held
#endif
    return cmocka_run_group_tests(tests, set_up, tear_down);
}
