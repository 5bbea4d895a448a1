// The kernel writer: calls that describe what one work-item does, and give OpenCL C. It needs no
// OpenCL itself. docs/opencl.md is a tour.
//
// Errors are sticky. After the first, every call does nothing and returns NULL, and
// tv_writer_finish() fails with it; so a kernel is a list of calls with one check at the end.
// Tiles and tensors belong to their writer, and a writer to one thread at a time.
#ifndef TENVIEW_WRITER_H
#define TENVIEW_WRITER_H

#include "copy.h"
#include "kernel.h"

/// Beyond these, a call fails with TV_ERR_LIMIT.
#define TV_MAX_TILE_HEIGHT 64
#define TV_MAX_OPERANDS 64         ///< tensors, scalars and local arrays in one kernel
#define TV_MAX_NESTING 64          ///< open blocks; each tv_k_else_if() opens one more
#define TV_MAX_KERNEL_STEPS 500000 ///< operations, each on one row of a tile
#define TV_MAX_KERNEL_TEXT 65536   ///< bytes in one comment, label or piece of raw code

TV_BEGIN_DECLS

typedef struct tv_writer tv_writer;

/// Height × width values of one type, in registers. A row is a vector, so widths are 1, 2, 3, 4, 8
/// and 16. A scalar is a tile of 1 × 1. A tile can be used until the end of the block that made it.
typedef struct tv_tile tv_tile;

/// A tensor as a kernel sees it: in a buffer, an image or local memory.
typedef struct tv_tensor tv_tensor;

/// A list of tiles. Write it as TV_TILES(y, x).
typedef struct tv_tiles {
    int count;
    tv_tile *v[TV_MAX_RANK];
} tv_tiles;

// Starting and finishing --------------------------------------------------------------------------

typedef struct tv_writer_options {
    /// Arithmetic gives the bits that IEEE 754 asks for: nothing is fused, subnormals are kept, and
    /// division and square root round correctly. The kernel's `needs` say what that takes. Without
    /// this, and always for exp, log, tanh and erf, accuracy is the device's own.
    bool exact;
    /// Use 64-bit indices even if the tensors that are declared are small.
    bool wide_indices;
    /// The shape that work-groups must have, of rank 1 to 3. Default: a launch chooses.
    const tv_extents *group;
    void *reserved[8];
} tv_writer_options;

/// Starts a kernel. Here and below, a name may be any text, or NULL: the source and messages show
/// its first 32 letters and digits, in lower case and with '_' for what lies between.
TV_API tv_writer *tv_writer_new(const char *name, const tv_writer_options *options);

/// Frees the writer, and returns the kernel, or NULL with the writer's first error. Whatever does
/// not contribute to a store, a print or raw code is left out.
TV_API const tv_kernel *tv_writer_finish(tv_writer *writer);

/// Frees a writer that is not to be finished. NULL is ignored.
TV_API void tv_writer_free(tv_writer *writer);

/// The status of the first error, or TV_OK.
TV_API tv_status tv_writer_status(const tv_writer *writer);

// Operands: a launch supplies them in the order in which they are declared ------------------------

/// A kernel serves every tensor with the type, rank and byte order of the one that was declared,
/// and with whatever else these options fix. What is fixed becomes a constant in the source.
typedef struct tv_tensor_options {
    tv_axis_set fixed_sizes;
    tv_axis_set fixed_strides;
    bool fixed_offset;
    /// By default, an innermost stride of one element is fixed, so that a row moves as one vector.
    bool dynamic_inner_stride;
    /// A power of two up to 1024 that divides the offset and the strides, unless they are fixed. A
    /// row that provably starts on a multiple of its own size moves by one aligned access, which
    /// GPUs want. Default: an element, if the declared tensor is aligned so. For the 4-bit types it
    /// is a byte, and with it an even innermost size is taken to stay even; 4 assumes nothing.
    int alignment_bits;
    /// The tensor is a 2-D image whose pixels are four elements of the last axis, and whose rows
    /// are the other axes, flattened. It holds float16, float32, or integers of 8 to 32 bits. A
    /// kernel may read it or write it, in whole pixels.
    bool image;
    /// What is stored will not be read soon. An x86 CPU then sends aligned vectors past its caches,
    /// which pays if stores that follow each other fill whole lines of 64 bytes.
    bool streamed;
    void *reserved[8];
} tv_tensor_options;

/// Declares a tensor like `layout`, or like `view`, which is not kept.
TV_API tv_tensor *tv_k_tensor(tv_writer *writer, const char *name, const tv_tensor_layout *layout,
                              const tv_tensor_options *options);
TV_API tv_tensor *tv_k_tensor_like(tv_writer *writer, const char *name, const tv_view *view,
                                   const tv_tensor_options *options);

/// Declares a scalar.
TV_API tv_tile *tv_k_argument(tv_writer *writer, const char *name, tv_dtype dtype);

/// Returns a tensor that the items of a work-group share. It is no operand; its values start
/// unspecified.
TV_API tv_tensor *tv_k_local(tv_writer *writer, const char *name, tv_dtype dtype,
                             const tv_extents *shape);

/// The layout that was declared; for a sampler, that of the tensor under it.
TV_API const tv_tensor_layout *tv_k_layout(const tv_tensor *tensor);

/// The type of sizes, strides and ids: TV_I32, or TV_I64 if a tensor reaches about 2 GiB into its
/// buffer or has that many elements. Its first use settles it, so declare tensors first.
TV_API tv_dtype tv_k_index_dtype(tv_writer *writer);

/// The components of a tensor, as scalars. One that is used and not fixed becomes a parameter.
/// Strides and the offset are in bytes, or in half-bytes for the 4-bit types. The axes of a sampler
/// are its coordinates; one that merges axes has no stride.
TV_API tv_tile *tv_k_size(tv_tensor *tensor, int axis);
TV_API tv_tile *tv_k_size_product(tv_tensor *tensor, tv_axis_set axes);
TV_API tv_tile *tv_k_stride(tv_tensor *tensor, int axis);
TV_API tv_tile *tv_k_offset(tv_tensor *tensor);

// Loads and stores --------------------------------------------------------------------------------

/// Loads a tile, bit for bit. `at` has one tile of integers for each axis.
///
/// Scalars place the first element: columns then run along the last axis, and rows along the one
/// before. If some coordinate has the tile's height, it is the coordinates alone that place each
/// row (an indirect load); if one has the tile's width, each column (a gather).
///
/// Nothing checks that the elements exist, unless a sampler says so.
TV_API tv_tile *tv_k_load(tv_tensor *tensor, const tv_tiles *at, int height, int width);

/// Stores a tile of the tensor's type, placed in the same way.
///
/// Half-bytes are written as whole bytes where rows provably start and end on one, and otherwise by
/// atomics, which are slow, and need the buffer to hold the whole 32-bit word.
TV_API void tv_k_store(tv_tensor *tensor, const tv_tiles *at, tv_tile *tile);

/// Hints that the element at the scalars `at`, and those beside it, will soon be loaded or stored.
/// It need not exist.
TV_API void tv_k_prefetch(tv_tensor *tensor, const tv_tiles *at);

/// What happens to an element whose coordinate is below 0, or not below the size.
typedef enum tv_edge {
    TV_EDGE_DEFAULT = 0,
    TV_EDGE_NONE,  ///< there is no such element: the kernel's author sees to that
    TV_EDGE_SKIP,  ///< it is not touched, and a load gives the sampler's `fill`
    TV_EDGE_CLAMP, ///< a load gives the nearest element; not for stores
    /// As TV_EDGE_SKIP, after moving the coordinate back so that tiles laid from 0 end with the
    /// axis. It is then the first tile that is partial, not the last.
    TV_EDGE_PARTIAL_FIRST,
} tv_edge;

typedef struct tv_sampler_options {
    /// The tensor's axes in another order, as for tv_permute().
    const tv_extents *order;
    /// How many of those axes each coordinate runs over, flattened: (1, 2, 1) turns (n, h, w, c)
    /// into (n, h·w, c), whatever the strides. Default: one each.
    const tv_extents *merge;
    int row_step, column_step;  ///< dilation; default: 1
    tv_edge edge;               ///< for all coordinates; default: TV_EDGE_NONE
    tv_edge edges[TV_MAX_RANK]; ///< for each; default: `edge`
    /// Broadcast to each tile that is loaded; default: all bits zero. A variable that is then
    /// assigned the load keeps its old values beyond the edge.
    tv_tile *fill;
    void *reserved[8];
} tv_sampler_options;

/// Returns a tensor that reaches the same elements in another way. `tensor` is not itself one.
TV_API tv_tensor *tv_k_sampler(tv_tensor *tensor, const tv_sampler_options *options);

// Tiles -------------------------------------------------------------------------------------------

/// Literals take the type of the tiles that they meet, as Python's numbers do in NumPy, and must
/// fit it. On their own they have the index type, and float32.
TV_API tv_tile *tv_k_int(tv_writer *writer, int64_t value);
TV_API tv_tile *tv_k_real(tv_writer *writer, double value);

/// Constants with a type. `values` are packed, row by row.
TV_API tv_tile *tv_k_scalar(tv_writer *writer, tv_scalar value);
TV_API tv_tile *tv_k_constant(tv_writer *writer, tv_dtype dtype, int height, int width,
                              const void *values, size_t size);
TV_API tv_tile *tv_k_zeros(tv_writer *writer, tv_dtype dtype, int height, int width);

/// 0, 1, 2, ... row by row, in the index type.
TV_API tv_tile *tv_k_iota(tv_writer *writer, int height, int width);

/// Zero for NULL. A literal has TV_NO_DTYPE.
TV_API tv_dtype tv_k_dtype(const tv_tile *tile);
TV_API int tv_k_height(const tv_tile *tile);
TV_API int tv_k_width(const tv_tile *tile);

/// Gives the tile a name in the source and in messages, and returns it.
TV_API tv_tile *tv_k_name(tv_tile *tile, const char *name);

/// Only variables change. An operation reads one as it is at the time of the call.
TV_API tv_tile *tv_k_variable(const char *name, tv_tile *initial);
TV_API void tv_k_assign(tv_tile *variable, tv_tile *value);

/// Parts of a tile. A part of a variable is a window on it, and can be assigned.
TV_API tv_tile *tv_k_subtile(tv_tile *tile, int y, int x, int height, int width);
TV_API tv_tile *tv_k_row(tv_tile *tile, int y);
TV_API tv_tile *tv_k_element(tv_tile *tile, int y, int x);

/// The same values, arranged otherwise. Axis 0 joins tiles downward, and axis 1 sideways.
TV_API tv_tile *tv_k_broadcast(tv_tile *tile, int height, int width);
TV_API tv_tile *tv_k_reshape(tv_tile *tile, int height, int width);
TV_API tv_tile *tv_k_transpose(tv_tile *tile);
TV_API tv_tile *tv_k_concat(const tv_tiles *tiles, int axis);

// Conversions -------------------------------------------------------------------------------------

/// Converts between any two types, to the bits that tv_copy() gives; docs/values.md has the rules.
/// A kernel cannot fail, so under TV_OVERFLOW_ERROR a value that does not fit gives an unspecified
/// one. tv_k_fits() gives a bool tile that is false where tv_copy() would then fail.
TV_API tv_tile *tv_k_cast(tv_tile *tile, tv_dtype dtype, const tv_cast_options *options);
TV_API tv_tile *tv_k_fits(tv_tile *tile, tv_dtype dtype, const tv_cast_options *options);

/// The same bits as another real type of the same size.
TV_API tv_tile *tv_k_bitcast(tv_tile *tile, tv_dtype dtype);

/// Complex tiles are moved, selected and cast. For arithmetic, take them apart.
TV_API tv_tile *tv_k_complex(tv_tile *real, tv_tile *imaginary);
TV_API tv_tile *tv_k_real_part(tv_tile *tile);
TV_API tv_tile *tv_k_imaginary_part(tv_tile *tile);

// Operations --------------------------------------------------------------------------------------
//
// Operands have one type; nothing is promoted. A height or width of 1 broadcasts. Floats narrower
// than float32 are computed in it and rounded back, so no device needs cl_khr_fp16. Integers wrap,
// except that, as in C, signed overflow in 32 or 64 bits and division by zero are undefined.

/// On integers and floats. Division truncates, and the remainder has the sign of `a`. Of a number
/// and a NaN, the minimum and the maximum are the number.
TV_API tv_tile *tv_k_add(tv_tile *a, tv_tile *b);
TV_API tv_tile *tv_k_sub(tv_tile *a, tv_tile *b);
TV_API tv_tile *tv_k_mul(tv_tile *a, tv_tile *b);
TV_API tv_tile *tv_k_div(tv_tile *a, tv_tile *b);
TV_API tv_tile *tv_k_mod(tv_tile *a, tv_tile *b);
TV_API tv_tile *tv_k_min(tv_tile *a, tv_tile *b);
TV_API tv_tile *tv_k_max(tv_tile *a, tv_tile *b);
TV_API tv_tile *tv_k_neg(tv_tile *a);
TV_API tv_tile *tv_k_abs(tv_tile *a);
TV_API tv_tile *tv_k_clamp(tv_tile *a, tv_tile *low, tv_tile *high);

/// On floats. tv_k_rint() sends ties to even, and tv_k_round() away from zero.
TV_API tv_tile *tv_k_exp(tv_tile *a);
TV_API tv_tile *tv_k_log(tv_tile *a);
TV_API tv_tile *tv_k_tanh(tv_tile *a);
TV_API tv_tile *tv_k_erf(tv_tile *a);
TV_API tv_tile *tv_k_sqrt(tv_tile *a);
TV_API tv_tile *tv_k_floor(tv_tile *a);
TV_API tv_tile *tv_k_ceil(tv_tile *a);
TV_API tv_tile *tv_k_trunc(tv_tile *a);
TV_API tv_tile *tv_k_rint(tv_tile *a);
TV_API tv_tile *tv_k_round(tv_tile *a);
TV_API tv_tile *tv_k_fma(tv_tile *a, tv_tile *b, tv_tile *c);

/// Logical on bool, and bitwise on integers.
TV_API tv_tile *tv_k_not(tv_tile *a);
TV_API tv_tile *tv_k_and(tv_tile *a, tv_tile *b);
TV_API tv_tile *tv_k_or(tv_tile *a, tv_tile *b);
TV_API tv_tile *tv_k_xor(tv_tile *a, tv_tile *b);

/// On integers. `count` is taken modulo the type's bits; a right shift keeps the sign.
TV_API tv_tile *tv_k_shift_left(tv_tile *a, tv_tile *count);
TV_API tv_tile *tv_k_shift_right(tv_tile *a, tv_tile *count);

/// On integers and floats, giving bool.
TV_API tv_tile *tv_k_equal(tv_tile *a, tv_tile *b);
TV_API tv_tile *tv_k_not_equal(tv_tile *a, tv_tile *b);
TV_API tv_tile *tv_k_less(tv_tile *a, tv_tile *b);
TV_API tv_tile *tv_k_less_equal(tv_tile *a, tv_tile *b);
TV_API tv_tile *tv_k_greater(tv_tile *a, tv_tile *b);
TV_API tv_tile *tv_k_greater_equal(tv_tile *a, tv_tile *b);

/// `a` where the bool `condition` is true, and otherwise `b`, bit for bit.
TV_API tv_tile *tv_k_select(tv_tile *condition, tv_tile *a, tv_tile *b);

/// Adds the product of `a` and the transpose of `b` to a variable, in the order of k:
/// sum[y, x] += a[y, k] * b[x, k]. A narrow float is rounded once, at the end.
TV_API void tv_k_add_product(tv_tile *sum, tv_tile *a, tv_tile *b);

// Control -----------------------------------------------------------------------------------------

/// Where this work-item is. Like all extents, a grid lists its outermost axis first; `axis` counts
/// from the innermost, so it is -1 (OpenCL's dimension 0), -2 or -3.
TV_API tv_tile *tv_k_global_id(tv_writer *writer, int axis);
TV_API tv_tile *tv_k_global_size(tv_writer *writer, int axis);
TV_API tv_tile *tv_k_local_id(tv_writer *writer, int axis);
TV_API tv_tile *tv_k_local_size(tv_writer *writer, int axis);
TV_API tv_tile *tv_k_group_id(tv_writer *writer, int axis);
TV_API tv_tile *tv_k_group_count(tv_writer *writer, int axis);

/// A condition is a bool scalar. One tv_k_end() closes an `if` with all its branches, or a loop.
TV_API void tv_k_if(tv_writer *writer, tv_tile *condition);
TV_API void tv_k_else_if(tv_writer *writer, tv_tile *condition);
TV_API void tv_k_else(tv_writer *writer);
TV_API void tv_k_end(tv_writer *writer);

/// Opens a loop over Python's range(start, stop, step), and returns its counter. The three are
/// integer scalars, read once. The step is not 0, and the counter's type must hold the value that
/// ends the loop.
TV_API tv_tile *tv_k_for(tv_writer *writer, tv_tile *start, tv_tile *stop, tv_tile *step);
TV_API void tv_k_break(tv_writer *writer);
TV_API void tv_k_return(tv_writer *writer);

/// Waits for the rest of the work-group, all of which must get here. What they have stored, in
/// local memory or in a tensor, can then be loaded through the same tensor.
TV_API void tv_k_barrier(tv_writer *writer);

/// Any text; none of it can become code.
TV_API void tv_k_comment(tv_writer *writer, const char *text);

/// Prints a line for each row of a real tile on the device's standard output: "label: 1 2 3 4".
TV_API void tv_k_print(tv_writer *writer, const char *label, tv_tile *tile);

/// Statements of OpenCL C, unchecked. In them, $0 to $9 stand for `tiles`, each one row of float32,
/// float64, or integers of 8 to 64 bits. One that is a variable's whole row can be assigned; any
/// other has its value from before the statements. ${name} is the pointer to the bytes of a tensor,
/// which then counts as read and written. `tiles` may be NULL.
TV_API void tv_k_raw(tv_writer *writer, const char *code, const tv_tiles *tiles);

TV_END_DECLS

// clang-format off
#ifdef __cplusplus
template <class... T> constexpr tv_tiles tv_tiles_of_(T... tiles)
{
    return {static_cast<int>(sizeof...(T)), {tiles...}};
}
#define TV_TILES(...) TV_POINTER_(tv_tiles, tv_tiles_of_(__VA_ARGS__))
#else
#define TV_TILES(...) TV_POINTER_(tv_tiles, \
    {(int)(sizeof((tv_tile *[]){0, __VA_ARGS__}) / sizeof(tv_tile *)) - 1, {__VA_ARGS__}})
#endif
// clang-format on

#endif
