// Extents (shapes, indices and strides) and regions. They are plain values: copy them freely.
#ifndef TENVIEW_EXTENTS_H
#define TENVIEW_EXTENTS_H

#include "base.h"

#define TV_MAX_RANK 32

TV_BEGIN_DECLS

/// `rank` values, outermost axis first. Those past `rank` mean nothing.
typedef struct tv_extents {
    int rank;
    int64_t v[TV_MAX_RANK];
} tv_extents;

/// The box of elements from `origin` up to, but not including, `origin + size`.
typedef struct tv_region {
    tv_extents origin;
    tv_extents size;
} tv_region;

/// Elements before and after a tensor on each axis. All zeros, rank included, stand for none.
typedef struct tv_padding {
    tv_extents before;
    tv_extents after;
} tv_padding;

/// How a view lies on its storage. Element (i, j, ...) of the view is at `origin`, plus
/// `i * steps.v[0]` along the storage's axis `axes.v[0]`, and so on. A new or broadcast axis has
/// the axis -1.
typedef struct tv_index_map {
    tv_extents origin, axes, steps;
} tv_index_map;

/// Padding of rank `rank`, at least 2, around the two innermost axes.
TV_API tv_padding tv_padding_2d(int rank, int64_t top, int64_t right, int64_t bottom, int64_t left);

/// Sets `out` to `count` values. Fails with TV_ERR_LIMIT above TV_MAX_RANK.
TV_API tv_status tv_extents_from(tv_extents *out, const int64_t *values, size_t count);

/// True if ranks and values are the same.
TV_API bool tv_extents_equal(const tv_extents *a, const tv_extents *b);

/// The product of the values: 1 at rank 0. Fails, and returns -1, if one is negative or the
/// product overflows.
TV_API int64_t tv_extents_count(const tv_extents *shape);

/// Writes "(2, 3)".
TV_API size_t tv_extents_text(const tv_extents *extents, char *text, size_t size);

/// Extents of ranks 1 to 5 have names: n; h w; c h w; n c h w; n c d h w. This returns the
/// position of one, in either letter case, so that `shape.v[tv_extents_axis(&shape, 'h')]` is the
/// height. It fails, and returns -1, if the rank has no such name.
TV_API int tv_extents_axis(const tv_extents *extents, char name);

/// Raise extents to a higher rank, up to 5, by those names. The gaps get 0 in an index and 1 in a
/// shape: (h, w) at rank 4 is (0, 0, h, w) or (1, 1, h, w). `out` may be `in`.
TV_API tv_status tv_promote_index(tv_extents *out, const tv_extents *in, int rank);
TV_API tv_status tv_promote_shape(tv_extents *out, const tv_extents *in, int rank);

/// Componentwise +, - and &, on extents of one rank. `out` may be `a` or `b`; it is left as it was
/// on overflow, which fails with TV_ERR_LIMIT.
TV_API tv_status tv_extents_add(tv_extents *out, const tv_extents *a, const tv_extents *b);
TV_API tv_status tv_extents_subtract(tv_extents *out, const tv_extents *a, const tv_extents *b);
TV_API tv_status tv_extents_and(tv_extents *out, const tv_extents *a, const tv_extents *b);

/// The number of elements; -1 as for tv_extents_count().
TV_API int64_t tv_region_count(const tv_region *region);
TV_API bool tv_region_is_empty(const tv_region *region);

/// True if `inner` has the rank of `outer` and does not stick out of it.
TV_API bool tv_region_contains(const tv_region *outer, const tv_region *inner);
TV_API bool tv_region_contains_index(const tv_region *region, const tv_extents *index);

/// Sets `out`, which may be `a` or `b`, to what both cover. It may be empty.
TV_API tv_status tv_region_intersect(tv_region *out, const tv_region *a, const tv_region *b);

TV_END_DECLS

// TV_EXTENTS(2, 3), TV_REGION((0, 1), (2, 2)) and TV_PADDING((0, 1), (0, 1)) give pointers to
// constant values, for use as arguments. TV_EXTENTS() has rank 0. They last until the end of the
// block, in C++ too.
// clang-format off
#define TV_EXTENTS(...) TV_POINTER_(tv_extents, TV_EXTENTS_INIT(__VA_ARGS__))
#define TV_REGION(origin, size) TV_POINTER_(tv_region, {TV_EXTENTS_INIT origin, TV_EXTENTS_INIT size})
#define TV_PADDING(before, after) TV_POINTER_(tv_padding, {TV_EXTENTS_INIT before, TV_EXTENTS_INIT after})

// TV_EXTENTS_INIT initialises a variable or a field: tv_extents shape = TV_EXTENTS_INIT(2, 3);
#ifdef __cplusplus
template <class... T> constexpr tv_extents tv_extents_of_(T... values)
{
    return {static_cast<int>(sizeof...(T)), {static_cast<int64_t>(values)...}};
}
// A temporary would end with its statement, so each place in the source keeps a value for each
// thread. A statement that comes back to its own place, by recursion, makes do with the temporary.
template <class T, class Place> struct tv_literal_ {
    static inline thread_local T kept;
    static inline thread_local bool in_use;
    T own;
    bool outermost = !in_use;
    ~tv_literal_() { in_use = !outermost; }
    const T *address() { in_use = true; return outermost ? &(kept = own) : &own; }
};
template <class T, class Place> tv_literal_<T, Place> tv_literal_at_(Place, const T &value) { return {value}; }
#define TV_EXTENTS_INIT(...) tv_extents_of_(__VA_ARGS__)
#define TV_POINTER_(type, ...) tv_literal_at_<type>([] {}, __VA_ARGS__).address()
#else
#define TV_EXTENTS_INIT(...) \
    {(int)(sizeof((int64_t[]){0, __VA_ARGS__}) / sizeof(int64_t)) - 1, {__VA_ARGS__}}
#define TV_POINTER_(type, ...) (__extension__ &(const type)__VA_ARGS__)
#endif
// clang-format on

#endif
