// A finished kernel: its source, and what it takes to launch it. writer.h makes one, and opencl.h
// launches it. Only a runtime of your own needs the rest of this header.
#ifndef TENVIEW_KERNEL_H
#define TENVIEW_KERNEL_H

#include "tensor_layout.h"

TV_BEGIN_DECLS

/// A set of axes, which count from the outermost: `TV_AXIS(1) | TV_AXIS(2)`.
typedef uint32_t tv_axis_set;
#define TV_AXIS(axis) ((tv_axis_set)1 << (axis))
#define TV_ALL_AXES UINT32_MAX

/// What a kernel may need, and a device may lack.
enum {
    TV_FEATURE_FLOAT64 = 1,
    TV_FEATURE_SUBNORMALS = 2,     ///< float32 arithmetic does not flush them to zero
    TV_FEATURE_EXACT_DIVISION = 4, ///< float32 division and square root round correctly
    TV_FEATURE_IMAGES = 8,
};

/// Writes the names of TV_FEATURE_ flags, such as "float64, exact division".
TV_API size_t tv_features_text(unsigned features, char *text, size_t size);

typedef enum tv_operand_kind {
    TV_OPERAND_BUFFER,
    TV_OPERAND_IMAGE,
    TV_OPERAND_SCALAR,
} tv_operand_kind;

/// A tensor or a scalar that a launch supplies, and what the kernel assumes of it.
typedef struct tv_operand {
    char name[48]; ///< as it is spelled in the source
    tv_operand_kind kind;
    bool read, written;
    /// As it was declared. Its type, rank and byte order are binding, and so are the fixed parts.
    tv_tensor_layout layout;
    tv_axis_set fixed_sizes, fixed_strides;
    bool fixed_offset;
    int alignment_bits;    ///< the offset and strides that are not fixed are multiples of this
    int row_multiple;      ///< the innermost size is a multiple of this
    bool never_empty;      ///< coordinates are clamped, so there must be an element to clamp to
    bool whole_words;      ///< half-bytes are written by atomics on the 32 bits around them
    size_t base_alignment; ///< the address of the buffer is a multiple of this many bytes
    void *reserved[4];
} tv_operand;

typedef enum tv_component {
    TV_COMPONENT_DATA, ///< the buffer, the image, or the scalar's value
    TV_COMPONENT_SIZE, ///< the product of the sizes of `axes`
    TV_COMPONENT_STRIDE,
    TV_COMPONENT_OFFSET,
} tv_component;

/// A parameter of the function in the source. Only those that the kernel uses exist.
typedef struct tv_parameter {
    char name[144];
    size_t operand; ///< its position in the kernel's `operands`
    tv_component component;
    tv_axis_set axes;
    size_t size; ///< the bytes of its value; 0 for a buffer or an image
    void *reserved[2];
} tv_parameter;

/// Never changes, so any number of threads may use it.
typedef struct tv_kernel {
    const char *name;   ///< of the function in the source
    const char *source; ///< OpenCL C 1.2
    size_t source_length;
    const char *build_options;  ///< for clBuildProgram()
    unsigned needs;             ///< TV_FEATURE_ flags
    tv_dtype index_dtype;       ///< TV_I32 or TV_I64
    tv_extents group;           ///< the shape that work-groups must have; rank 0 for any
    size_t local_memory;        ///< bytes for each work-group
    const tv_operand *operands; ///< in the order in which they were declared
    size_t operand_count;
    const tv_parameter *parameters;
    size_t parameter_count;
} tv_kernel;

/// Work that has been enqueued does not need the kernel. NULL is ignored.
TV_API void tv_kernel_free(const tv_kernel *kernel);

/// What stands for one operand in one launch.
typedef struct tv_binding {
    const tv_tensor_layout *layout; ///< for a tensor; of an image, only type and shape count
    size_t buffer_size;             ///< in bytes
    tv_scalar scalar;               ///< for a scalar; it has a type, which is converted to its own
} tv_binding;

/// Checks one binding for each operand against what the kernel assumes, and sets `values[i].bytes`
/// to the value of parameter `i`. Fails, naming the operand and the assumption, with TV_ERR_TYPE,
/// TV_ERR_SHAPE, TV_ERR_RANGE for a tensor that sticks out of its buffer, TV_ERR_LIMIT for one too
/// large for the index type, and TV_ERR_OVERFLOW for a scalar that does not fit.
TV_API tv_status tv_kernel_bind(const tv_kernel *kernel, const tv_binding *bindings,
                                size_t binding_count, tv_scalar *values, size_t value_count);

TV_END_DECLS

#endif
