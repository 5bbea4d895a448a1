// Views of host memory: tenview's own, or the caller's.
#ifndef TENVIEW_MEMORY_H
#define TENVIEW_MEMORY_H

#include "view.h"

TV_BEGIN_DECLS

typedef enum tv_byte_order {
    TV_NATIVE_ENDIAN = 0,
    TV_LITTLE_ENDIAN,
    TV_BIG_ENDIAN,
} tv_byte_order;

/// See device.h.
typedef struct tv_device tv_device;

typedef struct tv_alloc_options {
    const char *axes;              ///< names, as for tv_with_axes()
    const char *const *axis_names; ///< or one string for each axis, as for tv_with_axis_names()
    const tv_padding *padding;
    /// A power of two: each innermost row starts on a multiple of this many bytes.
    size_t row_alignment;
    /// Only describe the tensor, and take no memory until tv_allocate(). See resize.h.
    bool deferred;
    tv_device *device; ///< default: host memory
    void *reserved[7];
} tv_alloc_options;

/// Returns a view of new memory, last axis fastest, that starts on a multiple of 64 bytes. The
/// values of tv_empty() are unspecified; tv_zeros() clears the padding too.
TV_API tv_view *tv_empty(tv_dtype dtype, const tv_extents *shape, const tv_alloc_options *options);
TV_API tv_view *tv_zeros(tv_dtype dtype, const tv_extents *shape, const tv_alloc_options *options);

typedef struct tv_wrap_options {
    const char *axes;          ///< names, as for tv_with_axes()
    const tv_extents *strides; ///< in bytes, of any sign and size; default: packed
    /// Bytes from the start of the buffer to element (0, 0, ...), or to the first element of the
    /// padding if there is any.
    size_t offset;
    const tv_padding *padding; ///< room in the buffer around the elements, at the same strides
    tv_byte_order byte_order;
    bool read_only;
    bool in_bits; ///< `strides` and `offset` count bits, in multiples of 4 for a 4-bit type
    /// Each element of a 4-bit type has a byte to itself, as in NumPy's ml_dtypes. The high half is
    /// ignored when read, and may be overwritten.
    bool unpacked;
    /// Called once, on any thread, when the last view of the buffer goes. Not called if wrapping
    /// fails: the buffer is then still the caller's.
    void (*release)(void *context);
    void *release_context;
    /// For a buffer that maps a file: the file's device and inode, and any address that stands for
    /// this mapping of it. A copy then sees overlap with other mappings, and with the file's views.
    uint64_t identity[2];
    const void *mapping;
    void *reserved[8];
} tv_wrap_options;

/// Returns a view of the caller's buffer, which needs no alignment. Fails if an element would lie
/// outside its `size` bytes.
TV_API tv_view *tv_wrap(void *buffer, size_t size, tv_dtype dtype, const tv_extents *shape,
                        const tv_wrap_options *options);

/// For arrays from libraries that give the address of element (0, 0, ...) and no buffer: works out
/// the smallest buffer, as the `offset` from its start to that element, and its `size`. NULL
/// `strides` mean packed. A 4-bit type is taken to be unpacked if it has strides.
TV_API tv_status tv_strided_span(tv_dtype dtype, const tv_extents *shape, const tv_extents *strides,
                                 size_t *offset, size_t *size);

/// Set `strides` to the bytes, or the bits, between neighbours on each axis. Both need
/// TV_CAN_ACCESS_MEMORY or TV_CAN_MAP. Elements that share bytes have no strides or offsets in
/// bytes: asking for those fails with TV_ERR_TYPE.
TV_API tv_status tv_strides(const tv_view *view, tv_extents *strides);
TV_API tv_status tv_bit_strides(const tv_view *view, tv_extents *strides);

/// True if the view has strides, and its elements lie packed, last axis fastest.
TV_API bool tv_is_contiguous(const tv_view *view);

/// The bytes from element (0, 0, ...) to the element at `index`, and the way back. Both need
/// strides, and fail with TV_ERR_RANGE where there is no such element. Of several
/// elements at one offset, tv_offset_to_index() gives any.
TV_API tv_status tv_index_to_offset(const tv_view *view, const tv_extents *index, int64_t *offset);
TV_API tv_status tv_offset_to_index(const tv_view *view, int64_t offset, tv_extents *index);

TV_END_DECLS

#endif
