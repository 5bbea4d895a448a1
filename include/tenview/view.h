// Views: their lifetime, and what can be asked of any of them.
//
// A function that is given a NULL view fails with the thread's last failure, so a chain of calls
// needs one check, at its end. Queries that cannot fail return zero for a NULL view.
//
// Many threads may read a view, and write disjoint regions of it, at once.
#ifndef TENVIEW_VIEW_H
#define TENVIEW_VIEW_H

#include "dtype.h"
#include "extents.h"

TV_BEGIN_DECLS

/// A counted reference to storage, and a way of looking at it.
typedef struct tv_view tv_view;

/// Adds a reference, and returns `view`.
TV_API tv_view *tv_retain(tv_view *view);

/// Drops a reference. Storage goes with the last view of it, in whatever order views are released.
/// NULL is ignored.
TV_API void tv_release(tv_view *view);

/// `TV_AUTO tv_view *v = ...;` releases the view when the variable goes out of scope.
#define TV_AUTO __attribute__((cleanup(tv_release_variable_), unused))
static inline void tv_release_variable_(tv_view **view)
{
    tv_release(*view);
}

enum {
    TV_CAN_READ = 1,
    TV_CAN_WRITE = 2,
    TV_CAN_READ_WRITE = TV_CAN_READ | TV_CAN_WRITE,
    TV_CAN_ACCESS_MEMORY = 4, ///< elements have addresses: see accessor.h
    TV_CAN_RESIZE = 8,        ///< the view is a root that owns its storage: see resize.h
    TV_CAN_MAP = 16,          ///< elements lie at strides on a device: see device.h
};

/// The TV_CAN_ flags of a view. A call outside them fails with TV_ERR_CAPABILITY.
TV_API unsigned tv_capabilities(const tv_view *view);

/// True if the view has every one of `capabilities`.
TV_API bool tv_supports(const tv_view *view, unsigned capabilities);

TV_API tv_dtype tv_dtype_of(const tv_view *view);
TV_API int tv_rank(const tv_view *view);
TV_API tv_extents tv_shape(const tv_view *view);

/// The number of elements.
TV_API int64_t tv_count(const tv_view *view);

/// The size along one axis. Fails, and returns -1, if there is no such axis.
TV_API int64_t tv_size(const tv_view *view, int axis);

/// The name of an axis, valid while the view lives, or NULL if it has none.
TV_API const char *tv_axis_name(const tv_view *view, int axis);

/// The axis with this name, in any letter case. Fails, and returns -1, if there is none.
TV_API int tv_find_axis(const tv_view *view, const char *name);

/// Returns the same view with its axes named. `axes` has a letter for each axis ("nchw"), or
/// words between commas or spaces ("time, y, x"). NULL or "" removes the names.
TV_API tv_view *tv_with_axes(tv_view *view, const char *axes);

/// The same, with one string for each axis, taken as it is. NULL or "" leaves an axis unnamed.
TV_API tv_view *tv_with_axis_names(tv_view *view, const char *const *names, size_t count);

/// Writes one line for people, such as "float32 (h=2, w=3) in memory, strides (12, 4), read-write".
TV_API size_t tv_describe(const tv_view *view, char *text, size_t size);

TV_END_DECLS

#endif
