// What the C tests share.
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>
#include <tenview/backend.h>
#include <tenview/tenview.h>

TV_BEGIN_DECLS
#include <cmocka.h>

#define TEST(name) static void name(__attribute__((unused)) void **state)
#define RUN_TESTS(...)                                                                             \
    int main(void)                                                                                 \
    {                                                                                              \
        const struct CMUnitTest tests[] = {__VA_ARGS__};                                           \
        return cmocka_run_group_tests(tests, NULL, NULL);                                          \
    }
#define CASE cmocka_unit_test

/// Fails the test. Unlike cmocka's own, this is known not to return.
[[noreturn, gnu::format(printf, 3, 4)]] void fail_at(const char *file, int line, const char *format,
                                                     ...);
#define CHECK(condition) ((condition) ? (void)0 : fail_at(__FILE__, __LINE__, "%s", #condition))
#define OK(call) ((call) == TV_OK ? (void)0 : fail_at(__FILE__, __LINE__, "%s", tv_last_error()))

/// `failed` is true, and the last failure has this status, and `words` in its message.
#define FAILS_WITH(failed, status, words)                                                          \
    (tv_clear_error(),                                                                             \
     (failed) && tv_last_status() == (status) && strstr(tv_last_error(), words)                    \
         ? (void)0                                                                                 \
         : fail_at(__FILE__, __LINE__, "the last error is '%s'", tv_last_error()))
#define FAILS(call, status, words) FAILS_WITH((call) == (status), status, words)
#define NO_VIEW(call, status, words) FAILS_WITH((call) == NULL, status, words)

bool has_shape(const tv_view *view, const tv_extents *shape);

/// The view holds exactly these packed bytes.
bool holds(tv_view *view, const void *bytes, size_t size);
#define HOLDS(view, type, ...) holds(view, (type[]){__VA_ARGS__}, sizeof((type[]){__VA_ARGS__}))

/// The two views hold equal values.
bool same_values(tv_view *a, tv_view *b);

/// A new int32 tensor of 0, 1, 2, ...
tv_view *counting(const tv_extents *shape, const tv_alloc_options *options);

/// A number from 0 up to `bound`, from a sequence that is the same in every run.
int64_t random_below(int64_t bound);
void random_bytes(uint8_t *bytes, size_t size);

/// Makes an empty directory the current one; and removes it, with all that is in it.
void enter_new_folder(void);
void leave_folder(void);

#ifdef __x86_64__
#define HOSTILE_FLOAT_MODE 0xc040 // flush to zero, denormals are zero, round up, trap on everything
#else
#define HOSTILE_FLOAT_MODE 0x1400000 // flush to zero, and round up
#endif

/// Bytes with an inaccessible page directly before them, or directly after.
typedef struct guarded {
    uint8_t *bytes;
    size_t size;
    void *mapping;
    size_t mapped;
} guarded;

guarded guarded_new(size_t size, bool at_end);
void guarded_free(guarded *buffer);

TV_END_DECLS
