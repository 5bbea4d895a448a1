// The accessor: pointers to the elements of a view, and everything needed to walk them.
#ifndef TENVIEW_ACCESSOR_H
#define TENVIEW_ACCESSOR_H

#include "image.h"
#include "memory.h"

TV_BEGIN_DECLS

/// While an accessor is open, its storage stays alive and its layout cannot change.
typedef struct tv_accessor {
    /// Element (0, 0, ...), aligned only as far as the storage is. NULL where elements share bytes:
    /// see tv_element_bit().
    unsigned char *data;
    tv_extents shape;
    tv_extents strides; ///< in bytes; but in bits where elements share bytes
    int64_t count;      ///< elements
    tv_dtype dtype;
    size_t element_size;      ///< in bytes
    int element_bits;         ///< 4 where elements share bytes; 8 if a 4-bit type is unpacked
    int64_t first_bit;        ///< of element (0, 0, ...), counted from `buffer`
    tv_byte_order byte_order; ///< TV_NATIVE_ENDIAN unless the bytes are swapped
    bool writable;
    bool quantized;         ///< the elements are codes: see tv_quantization_of()
    tv_pixel_format format; ///< of an image
    int channels;           ///< the components of its pixels; 1 for any other view
    tv_padding padding;     ///< indices below 0, and from `shape` on, reach into it
    tv_region valid;
    size_t size;                  ///< the bytes of the elements and their padding
    unsigned char *buffer;        ///< the lowest address among them
    size_t span;                  ///< bytes from `buffer` to the end of the highest; gaps count
    char layout[TV_MAX_RANK + 1]; ///< as from tv_layout_name()
    tv_view *view;                ///< borrowed from the accessor
    void *reserved[8];
} tv_accessor;

TV_API tv_status tv_accessor_open_(tv_accessor *accessor, tv_view *view, unsigned access);
TV_API void tv_accessor_close_(tv_view *view);

// Opening and closing are inline so that the library never sees the address of the caller's
// struct. The compiler can then keep its fields in registers across stores to the elements.

/// Opens an accessor on a view with TV_CAN_ACCESS_MEMORY. `access` is TV_CAN_READ, or
/// TV_CAN_READ_WRITE to write through its pointers. A view with TV_CAN_MAP is mapped, as by
/// tv_map(), until the accessor is closed.
static inline tv_status tv_accessor_open(tv_accessor *accessor, tv_view *view, unsigned access)
{
    tv_accessor opened;
    tv_status status = tv_accessor_open_(&opened, view, access);
    *accessor = opened;
    return status;
}

/// Closing twice, or after a failed open, does nothing.
static inline void tv_accessor_close(tv_accessor *accessor)
{
    tv_accessor_close_(accessor->view);
    accessor->view = NULL;
    accessor->data = accessor->buffer = NULL;
}

/// The address of an element. Nothing is checked.
static inline void *tv_element(const tv_accessor *accessor, const int64_t *index, int rank)
{
    unsigned char *address = accessor->data;
#pragma GCC unroll 8
    for (int axis = 0; axis < rank; axis++)
        address += index[axis] * accessor->strides.v[axis];
    return address;
}

/// Where elements share bytes: the place of one, in bits from `buffer`. Its code is
/// `buffer[bit / 8] >> bit % 8 & 15`.
static inline int64_t tv_element_bit(const tv_accessor *accessor, const int64_t *index, int rank)
{
    int64_t bit = accessor->first_bit;
    for (int axis = 0; axis < rank; axis++)
        bit += index[axis] * accessor->strides.v[axis];
    return bit;
}

TV_END_DECLS

/// The element itself, to read or assign: `TV_AT(float, &accessor, y, x) = 1;`. In a loop this
/// compiles to plain stride arithmetic.
#ifdef __cplusplus
template <class... T> inline void *tv_element_of_(const tv_accessor *accessor, T... index)
{
    const int64_t values[] = {static_cast<int64_t>(index)...};
    return tv_element(accessor, values, sizeof...(T));
}
#define TV_AT(type, accessor, ...) (*static_cast<type *>(tv_element_of_(accessor, __VA_ARGS__)))
#else
#define TV_AT(type, accessor, ...)                                                                 \
    (*(type *)tv_element(accessor, (const int64_t[]){__VA_ARGS__},                                 \
                         (int)(sizeof((int64_t[]){__VA_ARGS__}) / sizeof(int64_t))))
#endif

#endif
