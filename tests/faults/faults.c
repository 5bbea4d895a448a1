// The wrappers, and the loop over them. CMakeLists.txt takes the names to wrap from this file.
#include "faults.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

static atomic_bool armed;
static atomic_long calls;
static long chosen;
static bool lasting;
static const char *_Atomic struck;
static atomic_int struck_code;

bool strikes(const char *name, int code)
{
    if (!armed || (lasting && code != ENOMEM))
        return false;
    long number = ++calls;
    if (number != chosen && !(lasting && number > chosen))
        return false;
    struck = name;
    errno = struck_code = code;
    return true;
}

// NOLINTBEGIN(bugprone-reserved-identifier, bugprone-macro-parentheses): --wrap sets the names.
#define WRAP(name, type, code, failure, parameters, ...)                                           \
    type __real_##name parameters;                                                                 \
    type __wrap_##name parameters;                                                                 \
    type __wrap_##name parameters                                                                  \
    {                                                                                              \
        return strikes(#name, code) ? (failure) : __real_##name(__VA_ARGS__);                      \
    }
#define ALLOCATION(name, parameters, ...) WRAP(name, void *, ENOMEM, NULL, parameters, __VA_ARGS__)
#define FILE_CALL(name, parameters, ...) WRAP(name, int, EIO, -1, parameters, __VA_ARGS__)
typedef const char *text;

// clang-format off
ALLOCATION(malloc, (size_t a), a)
ALLOCATION(calloc, (size_t a, size_t b), a, b)
ALLOCATION(realloc, (void *a, size_t b), a, b)
ALLOCATION(strdup, (text a), a)
ALLOCATION(strndup, (text a, size_t b), a, b)
ALLOCATION(realpath, (text a, char *b), a, b)
ALLOCATION(open_memstream, (char **a, size_t *b), a, b)
ALLOCATION(fdopen, (int a, text b), a, b)
ALLOCATION(json_object_new_object, ())
ALLOCATION(json_object_new_array, ())
ALLOCATION(json_object_new_string, (text a), a)
ALLOCATION(json_object_new_boolean, (int a), a)
ALLOCATION(json_object_new_int64, (int64_t a), a)
ALLOCATION(json_object_new_uint64, (uint64_t a), a)
ALLOCATION(json_object_new_double, (double a), a)
ALLOCATION(json_object_to_json_string_length, (void *a, int b, size_t *c), a, b, c)
ALLOCATION(json_tokener_new_ex, (int a), a)
ALLOCATION(json_object_from_file, (text a), a)
ALLOCATION(fts_open, (void *a, int b, void *c), a, b, c)
ALLOCATION(ZSTD_createCCtx, ())
ALLOCATION(ZSTD_createDCtx, ())
ALLOCATION(libdeflate_alloc_compressor, (int a), a)
ALLOCATION(libdeflate_alloc_decompressor, ())
ALLOCATION(TIFFOpenOptionsAlloc, ())
WRAP(json_object_object_add, int, ENOMEM, -1, (void *a, text b, void *c), a, b, c)
WRAP(json_object_array_add, int, ENOMEM, -1, (void *a, void *b), a, b)
WRAP(vasprintf, int, ENOMEM, -1, (char **a, text b, va_list c), a, b, c)
WRAP(mmap, void *, ENOMEM, MAP_FAILED, (void *a, size_t b, int c, int d, int e, off_t f), a, b, c, d, e, f)
WRAP(pthread_create, int, ENOMEM, EAGAIN, (pthread_t *a, void *b, void *(*c)(void *), void *d), a, b, c, d)
WRAP(getcwd, char *, EIO, NULL, (char *a, size_t b), a, b)
WRAP(read, ssize_t, EIO, -1, (int a, void *b, size_t c), a, b, c)
WRAP(write, ssize_t, EIO, -1, (int a, const void *b, size_t c), a, b, c)
WRAP(pread, ssize_t, EIO, -1, (int a, void *b, size_t c, off_t d), a, b, c, d)
WRAP(pwrite, ssize_t, EIO, -1, (int a, const void *b, size_t c, off_t d), a, b, c, d)
WRAP(readlink, ssize_t, EIO, -1, (text a, char *b, size_t c), a, b, c)
WRAP(close, int, EIO, (__real_close(a), -1), (int a), a)
// The last argument of these three is optional, and is passed in a register like any other.
FILE_CALL(open, (text a, int b, mode_t c), a, b, c)
FILE_CALL(openat, (int a, text b, int c, mode_t d), a, b, c, d)
FILE_CALL(fcntl, (int a, int b, void *c), a, b, c)
FILE_CALL(access, (text a, int b), a, b)
FILE_CALL(faccessat, (int a, text b, int c, int d), a, b, c, d)
FILE_CALL(stat, (text a, void *b), a, b)
FILE_CALL(lstat, (text a, void *b), a, b)
FILE_CALL(fstat, (int a, void *b), a, b)
FILE_CALL(fstatat, (int a, text b, void *c, int d), a, b, c, d)
FILE_CALL(statx, (int a, text b, int c, unsigned d, void *e), a, b, c, d, e)
FILE_CALL(scandir, (text a, void *b, void *c, void *d), a, b, c, d)
FILE_CALL(scandirat, (int a, text b, void *c, void *d, void *e), a, b, c, d, e)
FILE_CALL(mkdir, (text a, mode_t b), a, b)
FILE_CALL(mkostemp, (char *a, int b), a, b)
FILE_CALL(ftruncate, (int a, off_t b), a, b)
FILE_CALL(flock, (int a, int b), a, b)
FILE_CALL(rename, (text a, text b), a, b)
FILE_CALL(renameat, (int a, text b, int c, text d), a, b, c, d)
FILE_CALL(renameat2, (int a, text b, int c, text d, unsigned e), a, b, c, d, e)
FILE_CALL(linkat, (int a, text b, int c, text d, int e), a, b, c, d, e)
FILE_CALL(symlink, (text a, text b), a, b)
FILE_CALL(unlink, (text a), a)
FILE_CALL(fchmod, (int a, mode_t b), a, b)
FILE_CALL(chmod, (text a, mode_t b), a, b)
FILE_CALL(fsync, (int a), a)
FILE_CALL(syncfs, (int a), a)
// clang-format on
// NOLINTEND(bugprone-reserved-identifier, bugprone-macro-parentheses)

static bool spent;

int report_fault(void **)
{
    if (struck)
        print_error("after a fault in %s, at call %ld%s\n", struck, chosen,
                    lasting ? " and on" : "");
    return 0;
}

void begin_step(void)
{
    tv_clear_error();
    armed = !spent;
}

bool end_step(bool succeeded, const char *file, int line)
{
    bool was_struck = armed && struck;
    armed = false;
    spent |= was_struck;
    tv_status cause = struck_code == ENOMEM ? TV_ERR_MEMORY : TV_ERR_IO;
    if (!succeeded && !(was_struck && tv_last_status() == cause && *tv_last_error()))
        fail_at(file, line, "the status is %d: '%s'", tv_last_status(), tv_last_error());
    return succeeded;
}

bool fault_was_in(const char *name)
{
    return struck && strcmp(struck, name) == 0;
}

static int open_descriptors(void)
{
    int count = 0;
    for (int descriptor = 0; descriptor < 64; descriptor++)
        count += fcntl(descriptor, F_GETFD) >= 0;
    return count;
}

/// Returns whether the scenario got as far as the chosen call.
static bool run_here(void (*scenario)(void))
{
    int descriptors = open_descriptors();
    calls = 0;
    struck = NULL;
    spent = false;
    scenario();
    CHECK(open_descriptors() == descriptors);
    return struck;
}

static bool run_in_child(void (*scenario)(void))
{
    enum {
        STRUCK = 70,
        SPARED
    };
    fflush(NULL);
    pid_t child = fork();
    if (child == 0) {
        setenv("CMOCKA_TEST_ABORT", "1", true);
        exit(run_here(scenario) ? STRUCK : SPARED);
    }
    int status;
    CHECK(waitpid(child, &status, 0) == child && WIFEXITED(status));
    CHECK(WEXITSTATUS(status) == STRUCK || WEXITSTATUS(status) == SPARED);
    return WEXITSTATUS(status) == STRUCK;
}

static void sweep(bool (*run)(void (*)(void)), void (*scenario)(void))
{
    long runs = 0;
    for (int pass = 0; pass < 2; pass++) {
        lasting = pass == 1;
        for (chosen = 1; run(scenario); chosen++)
            runs++;
        CHECK(chosen > 1);
    }
    chosen = 0;
    lasting = false;
    print_message("%ld faults\n", runs);
}

void survive_faults(void (*scenario)(void))
{
    sweep(run_here, scenario);
}

void survive_faults_from_cold(void (*scenario)(void))
{
    sweep(run_in_child, scenario);
}
