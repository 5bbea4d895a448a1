// Failures inside the library. tv_fail() is public, in backend.h.
#pragma once

#include <tenview/backend.h>

enum {
    TVI_MESSAGE_SIZE = 2048
};

/// A failure on its way from a worker to the calling thread.
typedef struct tvi_failure {
    tv_status status;
    char message[TVI_MESSAGE_SIZE];
} tvi_failure;

/// How many failures this thread has had: the way to tell whether a callback recorded one.
uint64_t tvi_failure_count(void);

/// Makes the failure of a call that was given a NULL view: the thread's last one, if it has any.
void tvi_record_null_view(void);

/// The thread's last failure, which is known to have happened.
static inline tv_status tvi_failed(void)
{
    tv_status status = tv_last_status();
    return status == TV_OK ? TV_ERR_ARGUMENT : status;
}

static inline tv_status tvi_null_view(void)
{
    tvi_record_null_view();
    return tvi_failed();
}

/// tv_fail(), spelled so that compilers and analysers see which status comes back.
#define TVI_FAIL(status, ...) (tv_fail(status, __VA_ARGS__), (tv_status)(status))

/// For functions that return an object.
#define TVI_FAIL_NULL(status, ...) (tv_fail(status, __VA_ARGS__), NULL)
#define TVI_TRY_NULL(call)                                                                         \
    do {                                                                                           \
        if ((call) != TV_OK)                                                                       \
            return NULL;                                                                           \
    } while (0)

/// Fails unless a pointer argument is set, naming the argument.
#define TVI_GIVEN(pointer) ((pointer) ? TV_OK : TVI_FAIL(TV_ERR_ARGUMENT, #pointer " is NULL"))
