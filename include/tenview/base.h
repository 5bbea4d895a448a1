// The version, status codes and error messages.
#ifndef TENVIEW_BASE_H
#define TENVIEW_BASE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define TV_VERSION "0.1.0"

#define TV_API __attribute__((visibility("default")))

// clang-format off
#ifdef __cplusplus
#define TV_BEGIN_DECLS extern "C" {
#define TV_END_DECLS }
#else
#define TV_BEGIN_DECLS
#define TV_END_DECLS
#endif
// clang-format on

TV_BEGIN_DECLS

/// What a call returns. Functions that return an object return NULL instead, and
/// tv_last_status() has the code.
typedef enum tv_status {
    TV_OK = 0,
    TV_ERR_ARGUMENT,    ///< a value that the function cannot take, such as a buffer too small
    TV_ERR_RANGE,       ///< an index, axis or region outside the view
    TV_ERR_SHAPE,       ///< shapes or axis names that do not go together
    TV_ERR_TYPE,        ///< an unknown type, or a conversion that is refused
    TV_ERR_CAPABILITY,  ///< the view cannot do that; see tv_capabilities()
    TV_ERR_OVERFLOW,    ///< a value does not fit its new type, under TV_OVERFLOW_ERROR
    TV_ERR_LIMIT,       ///< a size, rank or nesting depth above tenview's limits
    TV_ERR_BUSY,        ///< the layout cannot change while something depends on it
    TV_ERR_MEMORY,      ///< out of memory
    TV_ERR_IO,          ///< reading or writing failed
    TV_ERR_NOT_FOUND,   ///< no such file
    TV_ERR_EXISTS,      ///< the file is there already
    TV_ERR_PERMISSION,  ///< the system denied access to a file
    TV_ERR_FORMAT,      ///< a damaged file, or one of no known format
    TV_ERR_UNSUPPORTED, ///< valid input that tenview does not handle
    TV_ERR_DEVICE,      ///< there is no device, or it or its driver failed
    TV_ERR_CANCELLED,   ///< the caller's `cancelled` callback returned true
} tv_status;

/// The version of the library that is running, such as "0.1.0".
TV_API const char *tv_version(void);

/// The message of this thread's last failure, or "" if there was none. A success does not clear
/// it. The text lasts until the thread's next failure.
TV_API const char *tv_last_error(void);

/// The code of this thread's last failure, or TV_OK if there was none.
TV_API tv_status tv_last_status(void);

/// Forgets this thread's last failure.
TV_API void tv_clear_error(void);

TV_END_DECLS

/// Returns from the function if `call` does not give TV_OK.
#define TV_TRY(call)                                                                               \
    do {                                                                                           \
        tv_status tv_try_status_ = (call);                                                         \
        if (tv_try_status_ != TV_OK)                                                               \
            return tv_try_status_;                                                                 \
    } while (0)

#endif
