// Each thread's last failure.
#include "base/error.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

static thread_local tvi_failure last;
static thread_local uint64_t failures;

uint64_t tvi_failure_count(void)
{
    return failures;
}

const char *tv_version(void)
{
    return TV_VERSION;
}

const char *tv_last_error(void)
{
    return last.message;
}

tv_status tv_last_status(void)
{
    return last.status;
}

void tv_clear_error(void)
{
    last.status = TV_OK;
    last.message[0] = '\0';
}

tv_status tv_fail(tv_status status, const char *format, ...)
{
    // An argument may be the message that is being replaced.
    char message[TVI_MESSAGE_SIZE];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);

    memcpy(last.message, message, strlen(message) + 1);
    last.status = status;
    failures++;
    return status;
}

void tvi_record_null_view(void)
{
    if (last.status == TV_OK)
        tv_fail(TV_ERR_ARGUMENT, "view is NULL");
}
