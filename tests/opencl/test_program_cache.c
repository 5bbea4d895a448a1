// The caches of programs, in memory and on disk.
#include "rig.h"

#include "opencl/disk_cache.h"
#include "opencl/program.h"

#include <fcntl.h>
#include <glob.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#define FOLDER "new/cache"

static int make_folder(void **)
{
    enter_new_folder();
    return setenv("TENVIEW_CACHE_DIR", FOLDER, 1);
}

static int remove_folder(void **)
{
    leave_folder();
    return 0;
}

/// Returns the number of files in the cache, and the path of the first.
static size_t list_files(char first[128])
{
    glob_t found = {};
    size_t count = glob(FOLDER "/*", 0, NULL, &found) == 0 ? found.gl_pathc : 0;
    snprintf(first, 128, "%s", count > 0 ? found.gl_pathv[0] : "");
    globfree(&found);
    return count;
}

/// Launches a kernel that fills a tensor with `constant + argument`, and returns whether it did.
static bool fills(tv_device *device, int constant, int argument, int size)
{
    int32_t data[64] = {};
    TV_AUTO tv_view *all = tv_zeros(TV_I32, TV_EXTENTS(64), &(tv_alloc_options){.device = device});
    TV_AUTO tv_view *out = tv_slice(all, 0, 0, size, 1);
    tv_writer *w = tv_writer_new("fill", NULL);
    tv_tensor *t = tv_k_tensor_like(w, "out", out, NULL);
    tv_tile *value = tv_k_add(tv_k_argument(w, "value", TV_I32), tv_k_int(w, constant));
    tv_k_store(t, TV_TILES(tv_k_global_id(w, -1)), value);
    const tv_kernel *kernel = tv_writer_finish(w);
    const tv_argument arguments[] = {{.view = out}, {.scalar = TV_SCALAR(argument)}};
    tv_status status = tv_launch(device, kernel, TV_EXTENTS(size), arguments, 2,
                                 &(tv_launch_options){.group = TV_EXTENTS(1)});
    tv_kernel_free(kernel);
    return status == TV_OK && tv_read(all, NULL, data, sizeof data) == TV_OK &&
           data[size - 1] == constant + argument && data[size] == 0;
}

/// Whether a device that starts with no programs has to compile.
static bool compiles_anew(const char *driver)
{
    tv_device *device = fresh_device(NULL);
    if (driver)
        snprintf(tvi_opencl_of(device)->info.driver, sizeof(tv_device_info){}.driver, "%s", driver);
    CHECK(fills(device, 1, 2, 3));
    const tv_program_counts counts = tv_device_programs(device);
    tv_device_release(device);
    CHECK(counts.compiled + counts.from_disk == 1);
    return counts.compiled == 1;
}

TEST(a_new_size_is_not_a_new_program)
{
    tv_device *device = fresh_device(NULL);
    CHECK(fills(device, 1, 5, 3) && fills(device, 1, 6, 40) && fills(device, 2, 6, 40));
    const tv_program_counts counts = tv_device_programs(device);
    CHECK(counts.compiled == 2 && counts.from_memory == 1);

    tvi_forget_programs(tvi_opencl_of(device), 1);
    CHECK(fills(device, 2, 0, 1) && tv_device_programs(device).from_disk == 0);
    CHECK(fills(device, 1, 0, 1) && tv_device_programs(device).from_disk == 1);
    tv_device_release(device);
}

TEST(entries_are_private_and_keyed_by_the_driver)
{
    char path[128];
    struct stat file, parent;
    CHECK(compiles_anew(NULL) && !compiles_anew(NULL) && list_files(path) == 1);
    CHECK(stat(path, &file) == 0 && stat(FOLDER, &parent) == 0);
    CHECK((file.st_mode & 0777) == 0600 && (parent.st_mode & 0777) == 0700);
    CHECK(compiles_anew("newer") && list_files(path) == 2);

    CHECK(chmod(FOLDER, 0777) == 0 && compiles_anew(NULL));
    CHECK(chmod(FOLDER, 0700) == 0 && !compiles_anew(NULL));
    CHECK(setenv("TENVIEW_CACHE_DIR", "", 1) == 0 && compiles_anew(NULL));
    CHECK(setenv("TENVIEW_CACHE_DIR", path, 1) == 0 && compiles_anew(NULL)); // not a folder
}

TEST(a_damaged_entry_is_rebuilt)
{
    char path[128];
    CHECK(compiles_anew(NULL) && list_files(path) == 1);
    for (int damage = 0; damage < 4; damage++) {
        const int file = open(path, O_RDWR);
        const off_t size = lseek(file, 0, SEEK_END);
        CHECK(damage == 0   ? pwrite(file, "damage", 6, size / 2) == 6
              : damage == 1 ? write(file, "\n", 1) == 1
                            : ftruncate(file, damage == 2 ? size - 1 : 0) == 0);
        CHECK(close(file) == 0 && compiles_anew(NULL) && !compiles_anew(NULL));
    }
    CHECK(list_files(path) == 1);
}

static bool has(const tvi_disk_cache *cache, const char *key)
{
    size_t size = 0;
    unsigned char *value = tvi_cache_read(cache, key, &size);
    free(value);
    usleep(15000); // file times are coarse
    return size == 1000;
}

TEST(the_least_recently_used_entries_make_room)
{
    static const unsigned char VALUE[4000];
    char path[128];
    tvi_disk_cache cache;
    CHECK(tvi_cache_open(&cache));
    cache.limit = 3500;
    const int other = openat(cache.folder, "notes.txt", O_WRONLY | O_CREAT, 0600);
    CHECK(write(other, VALUE, sizeof VALUE) == sizeof VALUE && close(other) == 0);
    for (char key[] = "a"; *key <= 'd'; ++*key) {
        tvi_cache_write(&cache, key, VALUE, 1000);
        CHECK(has(&cache, key) && has(&cache, "a"));
    }
    tvi_cache_write(&cache, "too large", VALUE, sizeof VALUE);
    CHECK(!has(&cache, "b") && has(&cache, "c") && has(&cache, "d") && list_files(path) == 4);
    tvi_cache_close(&cache);
}

static void *launch_often(void *device)
{
    static atomic_int threads;
    const int own = atomic_fetch_add(&threads, 1);
    bool right = true;
    for (int i = 0; i < 50; i++)
        right &= fills(device, 1 + i % 2, 100 * own + i, 1 + own);
    return right ? device : NULL;
}

TEST(threads_share_one_build)
{
    if (by_effort(1, 0, 0))
        skip(); // a simulator runs one kernel at a time, and aborts on a second
    tv_device *device = fresh_device(NULL);
    pthread_t threads[4];
    for (int i = 0; i < LENGTH(threads); i++)
        CHECK(pthread_create(&threads[i], NULL, launch_often, device) == 0);
    for (int i = 0; i < LENGTH(threads); i++) {
        void *result;
        CHECK(pthread_join(threads[i], &result) == 0 && result);
    }
    const tv_program_counts counts = tv_device_programs(device);
    CHECK(counts.compiled == 2 && counts.from_memory == 198);
    tv_device_release(device);
}

static bool opens_at(const char *folder)
{
    tvi_disk_cache cache;
    const bool opened = tvi_cache_open(&cache);
    if (opened)
        tvi_cache_close(&cache);
    return opened && rmdir(folder) == 0;
}

// This one spoils the environment, so it goes last.
TEST(the_default_folder_follows_xdg_and_then_home)
{
    char here[64];
    CHECK(getcwd(here, sizeof here) && unsetenv("TENVIEW_CACHE_DIR") == 0);
    CHECK(setenv("HOME", here, 1) == 0 && setenv("XDG_CACHE_HOME", here, 1) == 0);
    CHECK(opens_at("tenview"));
    CHECK(setenv("XDG_CACHE_HOME", "relative", 1) == 0 && opens_at(".cache/tenview"));
    CHECK(unsetenv("HOME") == 0 && !tvi_cache_open(&(tvi_disk_cache){}));
}

#define IN_A_FOLDER(test) cmocka_unit_test_setup_teardown(test, make_folder, remove_folder)

RUN_TESTS(IN_A_FOLDER(a_new_size_is_not_a_new_program),
          IN_A_FOLDER(entries_are_private_and_keyed_by_the_driver),
          IN_A_FOLDER(a_damaged_entry_is_rebuilt),
          IN_A_FOLDER(the_least_recently_used_entries_make_room),
          IN_A_FOLDER(threads_share_one_build),
          IN_A_FOLDER(the_default_folder_follows_xdg_and_then_home))
