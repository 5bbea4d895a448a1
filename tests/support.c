// Helpers for the C tests.
#include "support.h"

#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

void fail_at(const char *file, int line, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vfprintf(stderr, format, arguments);
    va_end(arguments);
    fputc('\n', stderr);
    _fail(file, line);
    abort();
}

bool has_shape(const tv_view *view, const tv_extents *shape)
{
    tv_extents actual = tv_shape(view);
    return view && tv_extents_equal(&actual, shape);
}

bool holds(tv_view *view, const void *bytes, size_t size)
{
    void *actual = malloc(size);
    bool same = (size_t)tv_count(view) * tv_dtype_size(tv_dtype_of(view)) == size &&
                tv_read(view, NULL, actual, size) == TV_OK && memcmp(actual, bytes, size) == 0;
    free(actual);
    return same;
}

bool same_values(tv_view *a, tv_view *b)
{
    tv_comparison result;
    return tv_compare(a, b, NULL, &result) == TV_OK && result.close;
}

tv_view *counting(const tv_extents *shape, const tv_alloc_options *options)
{
    tv_view *view = tv_zeros(TV_I32, shape, options);
    size_t count = (size_t)tv_count(view);
    int32_t *values = calloc(count + 1, sizeof *values);
    for (size_t i = 0; i < count; i++)
        values[i] = (int32_t)i;
    tv_status status = tv_write(view, NULL, values, count * sizeof *values);
    free(values);
    OK(status);
    return view;
}

static uint64_t random_word(void)
{
    static uint64_t state = 1;
    state = state * UINT64_C(6364136223846793005) + 1;
    return state ^ state >> 32;
}

int64_t random_below(int64_t bound)
{
    return (int64_t)((random_word() >> 8) % (uint64_t)bound);
}

void random_bytes(uint8_t *bytes, size_t size)
{
    for (size_t at = 0; at < size; at += 8) {
        uint64_t word = random_word();
        memcpy(bytes + at, &word, size - at < 8 ? size - at : 8);
    }
}

static char folder[32];

void enter_new_folder(void)
{
    // Memory is faster than a disk, above all to sync.
    snprintf(folder, sizeof folder, "%s/tenview-XXXXXX",
             access("/dev/shm", W_OK) == 0 ? "/dev/shm" : "/tmp");
    CHECK(mkdtemp(folder) && chdir(folder) == 0);
}

static int remove_node(const char *path, const struct stat *, int, struct FTW *)
{
    return remove(path);
}

void leave_folder(void)
{
    CHECK(chdir("/") == 0 && nftw(folder, remove_node, 8, FTW_DEPTH | FTW_PHYS) == 0);
}

guarded guarded_new(size_t size, bool at_end)
{
    size_t page = (size_t)sysconf(_SC_PAGESIZE), room = (size + page - 1) / page * page;
    uint8_t *mapping = mmap(NULL, room + 2 * page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    CHECK(mapping != MAP_FAILED && mprotect(mapping + page, room, PROT_READ | PROT_WRITE) == 0);
    guarded buffer = {mapping + page + (at_end ? room - size : 0), size, mapping, room + 2 * page};
    random_bytes(buffer.bytes, size);
    return buffer;
}

void guarded_free(guarded *buffer)
{
    munmap(buffer->mapping, buffer->mapped);
}
