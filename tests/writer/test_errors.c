// Mistakes in a kernel, and operands that contradict it. None of this needs OpenCL.
#include "support.h"

#include <tenview/writer.h>

static tv_tensor_layout packed(tv_dtype dtype, const tv_extents *shape)
{
    tv_tensor_layout layout;
    OK(tv_tensor_layout_packed(&layout, dtype, shape));
    return layout;
}

/// In `calls`, `t` is a float32 matrix, `f` a float32 tile of 2 x 4, and `i` an index.
#define REFUSED(calls, status, words)                                                              \
    do {                                                                                           \
        const tv_tensor_layout layout = packed(TV_F32, TV_EXTENTS(8, 8));                          \
        tv_writer *w = tv_writer_new("k", NULL);                                                   \
        tv_tensor *t = tv_k_tensor(w, "t", &layout, NULL);                                         \
        tv_tile *i = tv_k_global_id(w, -1);                                                        \
        tv_tile *f = tv_k_name(tv_k_load(t, TV_TILES(i, i), 2, 4), "f");                           \
        CHECK(f);                                                                                  \
        calls;                                                                                     \
        NO_VIEW(tv_writer_finish(w), status, words);                                               \
    } while (0)

TEST(a_type_mismatch_names_the_operation_and_its_operands)
{
    REFUSED(tv_k_add(f, tv_k_zeros(w, TV_F16, 1, 4)), TV_ERR_TYPE,
            "kernel 'k': add(f: float32 2x4, float16 1x4)");
    REFUSED(tv_k_store(t, TV_TILES(i, i), tv_k_cast(f, TV_I8, NULL)), TV_ERR_TYPE, "store(t, ");
    REFUSED(tv_k_exp(i), TV_ERR_TYPE, "exp(int32 1x1): it takes");
    REFUSED(tv_k_xor(f, f), TV_ERR_TYPE, "it takes bool or integers");
    REFUSED(tv_k_select(i, f, f), TV_ERR_TYPE, "the condition must be bool");
    REFUSED(tv_k_load(t, TV_TILES(i, tv_k_element(f, 0, 0)), 1, 1), TV_ERR_TYPE,
            "not of an integer type");
    REFUSED(tv_k_bitcast(f, TV_I16), TV_ERR_TYPE, "of one size");
    REFUSED(tv_k_add(tv_k_zeros(w, TV_U8, 1, 1), tv_k_int(w, 256)), TV_ERR_OVERFLOW,
            "256 does not fit uint8");
}

TEST(raw_code_takes_only_the_types_of_opencl_c)
{
    static const tv_dtype CODED[] = {TV_F16, TV_BF16, TV_F4_E2M1FN, TV_I4, TV_U4, TV_BOOL};
    for (size_t n = 0; n < sizeof CODED / sizeof *CODED; n++)
        REFUSED(tv_k_raw(w, "$0 = $0 * 2;",
                         TV_TILES(tv_k_variable("v", tv_k_zeros(w, CODED[n], 1, 1)))),
                TV_ERR_TYPE, "which raw code would see as its bits");
}

TEST(sizes_must_agree)
{
    REFUSED(tv_k_mul(f, tv_k_transpose(f)), TV_ERR_SHAPE, "mul(f: float32 2x4, float32 4x2)");
    REFUSED(tv_k_zeros(w, TV_F32, 1, 5), TV_ERR_SHAPE, "5");
    REFUSED(tv_k_iota(w, 65, 1), TV_ERR_LIMIT, "iota(): no tile is 65x1");
    REFUSED(tv_k_subtile(f, 1, 2, 2, 2), TV_ERR_RANGE, "2x2 at (1, 2) sticks out");
    REFUSED(tv_k_load(t, TV_TILES(i), 1, 1), TV_ERR_SHAPE, "it takes 2 coordinates, not 1");
    REFUSED(tv_k_add_product(tv_k_variable("sum", f), f, f), TV_ERR_SHAPE, "MxN, MxK and NxK");
    REFUSED(tv_k_size(t, 2), TV_ERR_RANGE, "axis 2 is out of range");
    REFUSED(tv_k_sampler(t, &(tv_sampler_options){.merge = TV_EXTENTS(1, 2)}), TV_ERR_SHAPE,
            "add up to 2 axes");
}

static tv_tile *from_a_closed_block(tv_writer *w, tv_tile *i)
{
    tv_k_if(w, tv_k_less(i, tv_k_int(w, 3)));
    tv_tile *inner = tv_k_mul(i, i);
    tv_k_end(w);
    return inner;
}

TEST(blocks_must_nest)
{
    REFUSED(tv_k_end(w), TV_ERR_ARGUMENT, "no block is open");
    REFUSED(tv_k_break(w), TV_ERR_ARGUMENT, "no loop is open");
    REFUSED(tv_k_for(w, i, i, tv_k_int(w, 1)), TV_ERR_ARGUMENT, "a loop has no tv_k_end()");
    REFUSED(tv_k_for(w, i, i, tv_k_neg(tv_k_int(w, 0))), TV_ERR_ARGUMENT, "the step is 0");
    REFUSED(tv_k_neg(from_a_closed_block(w, i)), TV_ERR_ARGUMENT, "a block that has ended");
    REFUSED(tv_k_assign(f, f), TV_ERR_ARGUMENT, "only a variable can be assigned");
    REFUSED(tv_k_raw(w, "$1 = 0;", TV_TILES(i)), TV_ERR_RANGE, "no tile for $1");
    REFUSED(for (int n = 0; n <= TV_MAX_NESTING; n++) tv_k_if(w, tv_k_less(i, tv_k_size(t, 0))),
            TV_ERR_LIMIT, "at most 64 blocks");
}

TEST(control_flow_takes_scalars_of_its_own_branch)
{
    REFUSED(tv_k_global_id(w, 0), TV_ERR_RANGE, "the axes of a grid are -1");
    REFUSED(tv_k_if(w, i), TV_ERR_TYPE, "must be a bool scalar");
    REFUSED(tv_k_if(w, tv_k_less(f, f)), TV_ERR_TYPE, "must be a bool scalar");
    REFUSED(tv_k_else(w), TV_ERR_ARGUMENT, "not a branch that an else can follow");
    REFUSED(tv_k_for(w, f, f, f), TV_ERR_TYPE, "integer scalars of 32 or 64 bits");
    REFUSED(
        {
            tv_k_if(w, tv_k_less(i, i));
            tv_tile *square = tv_k_mul(i, i);
            tv_k_print(w, "first", square);
            tv_k_else_if(w, tv_k_less(square, i));
            tv_k_print(w, "second", i);
            tv_k_end(w);
        },
        TV_ERR_ARGUMENT, "uses a tile of the branch before it");
}

TEST(tiles_of_the_wrong_kind_are_refused)
{
    REFUSED(tv_k_add(i, NULL), TV_ERR_ARGUMENT, "add(int32 1x1, NULL): operand 2 is NULL");
    REFUSED(tv_k_add(i, tv_k_real(w, 0.5)), TV_ERR_TYPE, "a real literal does not become int32");
    REFUSED(tv_k_real_part(f), TV_ERR_TYPE, "it takes a complex tile");
    REFUSED(tv_k_complex(i, i), TV_ERR_TYPE, "it takes float32 or float64");
    REFUSED(tv_k_print(w, "", tv_k_complex(f, f)), TV_ERR_TYPE, "one by one");
    REFUSED(tv_k_add_product(f, f, f), TV_ERR_ARGUMENT, "the sum must be a variable");
    REFUSED(tv_k_constant(w, TV_I4, 1, 3, "abc", 3), TV_ERR_ARGUMENT, "take 2 bytes, not 3");
    REFUSED(tv_k_reshape(f, 3, 3), TV_ERR_SHAPE, "another number of values");
    REFUSED(tv_k_concat(TV_TILES(f, tv_k_row(f, 0)), 1), TV_ERR_SHAPE, "the heights differ");
    REFUSED(tv_k_concat(TV_TILES(f), 2), TV_ERR_RANGE, "a tile has no axis 2");
    REFUSED(tv_k_raw(w, "$0", TV_TILES(f)), TV_ERR_SHAPE, "$0 is not one row");
    REFUSED(tv_k_raw(w, "${u}", NULL), TV_ERR_ARGUMENT, "is called 'u'");
    REFUSED(tv_k_raw(w, "1 $", NULL), TV_ERR_ARGUMENT, "followed by a digit");
}

#define SAMPLER(tensor, ...) tv_k_sampler(tensor, &(tv_sampler_options){__VA_ARGS__})
#define DECLARE(layout, ...) tv_k_tensor(w, "u", layout, &(tv_tensor_options){__VA_ARGS__})

TEST(a_sampler_must_suit_its_tensor)
{
    REFUSED(SAMPLER(t, .order = TV_EXTENTS(1, 1)), TV_ERR_SHAPE, "each of 2 axes once");
    REFUSED(SAMPLER(t, .row_step = -1), TV_ERR_RANGE, "steps are 1 to");
    REFUSED(SAMPLER(SAMPLER(t)), TV_ERR_ARGUMENT, "it is a sampler already");
    REFUSED(tv_k_stride(SAMPLER(t, .merge = TV_EXTENTS(2)), 0), TV_ERR_SHAPE, "merges axes");
    REFUSED(tv_k_load(SAMPLER(t, .merge = TV_EXTENTS(2)), TV_TILES(i), 2, 4), TV_ERR_SHAPE,
            "no axis for a tile of 2x4");
    REFUSED(tv_k_store(SAMPLER(t, .edge = TV_EDGE_CLAMP), TV_TILES(i, i), f), TV_ERR_ARGUMENT,
            "a store cannot clamp");
    REFUSED(tv_k_size_product(t, TV_AXIS(2)), TV_ERR_RANGE, "it has no axis 2");
    REFUSED(tv_k_store(NULL, TV_TILES(i, i), f), TV_ERR_ARGUMENT, "the tensor is NULL");
}

TEST(an_image_moves_whole_pixels_one_way)
{
    const tv_tensor_layout wide = packed(TV_F64, TV_EXTENTS(4));
    const tv_tensor_layout ragged = packed(TV_U8, TV_EXTENTS(6));
    REFUSED(DECLARE(&wide, .image = true), TV_ERR_TYPE, "an image cannot hold float64");
    REFUSED(DECLARE(&ragged, .image = true), TV_ERR_SHAPE, "not whole pixels");
#define IMAGE DECLARE(tv_k_layout(t), .image = true)
    REFUSED(tv_k_load(IMAGE, TV_TILES(i, i), 1, 4), TV_ERR_SHAPE, "an image takes whole pixels");
    REFUSED(SAMPLER(IMAGE, .column_step = 2), TV_ERR_UNSUPPORTED, "the last axis of an image");
    REFUSED(tv_k_offset(IMAGE), TV_ERR_CAPABILITY, "have no addresses");
    REFUSED(
        {
            tv_tensor *image = IMAGE;
            const tv_tiles *at = TV_TILES(i, tv_k_int(w, 4));
            tv_k_store(image, at, tv_k_load(image, at, 1, 4));
        },
        TV_ERR_UNSUPPORTED, "the image 'u' is both read and written");
}

TEST(half_bytes_are_stored_in_one_way)
{
    const tv_tensor_layout halves = packed(TV_U4, TV_EXTENTS(8));
    REFUSED(
        {
            tv_tensor *u = DECLARE(&halves);
            tv_k_store(u, TV_TILES(tv_k_int(w, 0)), tv_k_zeros(w, TV_U4, 1, 2));
            tv_k_store(u, TV_TILES(i), tv_k_zeros(w, TV_U4, 1, 1));
        },
        TV_ERR_UNSUPPORTED, "an earlier store wrote whole bytes");
}

/// Two int16 elements. The stride and the offset are in bits.
static tv_tensor_layout pair(int64_t stride, int64_t offset)
{
    return (tv_tensor_layout){TV_I16, TV_EXTENTS_INIT(2), TV_EXTENTS_INIT(stride),
                              .offset = offset};
}

TEST(an_impossible_layout_is_refused)
{
    tv_tensor_layout odd = pair(12, 0);
    REFUSED(DECLARE(&odd), TV_ERR_ARGUMENT, "must be multiples of 8");
    odd = pair(INT64_MAX - 7, 0);
    REFUSED(DECLARE(&odd), TV_ERR_LIMIT, "its size overflows");
    odd = pair(-16, 0);
    REFUSED(DECLARE(&odd), TV_ERR_RANGE, "before the start of the buffer");
    odd = pair(16, 16);
    REFUSED(DECLARE(&odd, .alignment_bits = 24), TV_ERR_ARGUMENT, "not a power of two");
    REFUSED(DECLARE(&odd, .alignment_bits = 32), TV_ERR_SHAPE, "not aligned to 32 bits");
    odd.strides.rank = 0;
    REFUSED(DECLARE(&odd), TV_ERR_SHAPE, "has 0 strides");
    REFUSED(DECLARE(NULL), TV_ERR_ARGUMENT, "layout is NULL");
}

TEST(limits_are_kept)
{
    static char text[TV_MAX_KERNEL_TEXT + 2];
    memset(text, 'a', sizeof text - 1);
    const tv_tensor_layout far = pair(INT64_C(1) << 40, 0);
    REFUSED(DECLARE(&far), TV_ERR_LIMIT, "declare it earlier");
    REFUSED(tv_k_comment(w, text), TV_ERR_LIMIT, "the text is longer");
    REFUSED(tv_k_local(w, "l", TV_U8, TV_EXTENTS(0)), TV_ERR_LIMIT, "does not have 1 to");
    REFUSED(for (int n = 0; n < TV_MAX_OPERANDS; n++) tv_k_argument(w, "a", TV_I8), TV_ERR_LIMIT,
            "declares at most 64");
    REFUSED(for (int n = 0; n < TV_MAX_KERNEL_STEPS; n++) tv_k_barrier(w), TV_ERR_LIMIT,
            "at most 500000 steps");
    const tv_writer_options empty_group = {.group = TV_EXTENTS(4, 0)};
    NO_VIEW(tv_writer_finish(tv_writer_new("k", &empty_group)), TV_ERR_SHAPE, "not (4, 0)");
}

TEST(the_first_error_sticks)
{
    tv_writer *w = tv_writer_new("sticky", NULL), *other = tv_writer_new(NULL, NULL);
    tv_tile *x = tv_k_global_id(w, -1);
    CHECK(!tv_k_add(x, tv_k_int(other, 1)) && tv_writer_status(w) == TV_ERR_ARGUMENT);
    CHECK(!tv_k_add(x, x) && !tv_k_int(w, 1) && !tv_k_exp(NULL) && !tv_k_global_id(w, 7));
    tv_k_store(NULL, TV_TILES(NULL), NULL);
    CHECK(tv_writer_status(other) == TV_OK);
    NO_VIEW(tv_writer_finish(w), TV_ERR_ARGUMENT, "operand 2 belongs to another writer");
    tv_writer_free(other);
}

/// out[y, x] = in[y, x] * factor, with a load and an argument that lead to nothing.
static const tv_kernel *scaler(const tv_tensor_layout *layout, const tv_tensor_options *options)
{
    tv_writer *w = tv_writer_new("scale", NULL);
    tv_tensor *out = tv_k_tensor(w, "out", layout, options);
    tv_tensor *in = tv_k_tensor(w, "in", layout, options);
    tv_tile *factor = tv_k_argument(w, "factor", layout->dtype);
    tv_tile *y = tv_k_global_id(w, -2), *x = tv_k_global_id(w, -1);
    tv_k_load(in, TV_TILES(tv_k_size(in, 0), tv_k_size_product(out, TV_ALL_AXES)), 1, 1);
    tv_k_store(out, TV_TILES(y, x), tv_k_mul(tv_k_load(in, TV_TILES(y, x), 1, 1), factor));
    const tv_kernel *kernel = tv_writer_finish(w);
    CHECK(kernel);
    return kernel;
}

TEST(only_components_that_are_used_and_not_fixed_are_parameters)
{
    const tv_tensor_layout layout = packed(TV_I16, TV_EXTENTS(5, 21));
    const tv_kernel *kernel = scaler(&layout, NULL);
    CHECK(kernel->parameter_count == 2 * 3 + 1 && !strstr(kernel->source, "size"));
    CHECK(kernel->operands[0].written && !kernel->operands[0].read && kernel->operands[1].read);
    tv_kernel_free(kernel);

    kernel = scaler(&layout, &(tv_tensor_options){0, TV_ALL_AXES, .fixed_offset = true});
    CHECK(kernel->parameter_count == 3 && strstr(kernel->source, "* 42"));
    tv_kernel_free(kernel);
}

static tv_status bind(const tv_kernel *kernel, tv_tensor_layout layout, size_t size, int factor)
{
    const tv_binding bindings[] = {{&layout, .buffer_size = size},
                                   {&layout, .buffer_size = size},
                                   {.scalar = TV_SCALAR(factor)}};
    tv_scalar values[8];
    return tv_kernel_bind(kernel, bindings, 3, values, 8);
}

TEST(an_operand_that_contradicts_the_kernel_is_refused)
{
    const tv_tensor_layout declared = packed(TV_I16, TV_EXTENTS(5, 21));
    const tv_kernel *k = scaler(&declared, &(tv_tensor_options){.fixed_sizes = TV_AXIS(1)});
    OK(bind(k, packed(TV_I16, TV_EXTENTS(9, 21)), 378, 3));
    FAILS(bind(k, packed(TV_I16, TV_EXTENTS(9, 21)), 377, 3), TV_ERR_RANGE, "its buffer has 377");
    FAILS(bind(k, packed(TV_I16, TV_EXTENTS(5, 20)), 999, 3), TV_ERR_SHAPE, "fixed at 21");
    FAILS(bind(k, packed(TV_I16, TV_EXTENTS(21)), 999, 3), TV_ERR_SHAPE, "written for rank 2");
    FAILS(bind(k, packed(TV_U16, TV_EXTENTS(5, 21)), 999, 3), TV_ERR_TYPE,
          "operand 'out': it is uint16, but the kernel was written for int16");
    FAILS(bind(k, packed(TV_I16, TV_EXTENTS(1 << 26, 21)), (size_t)1 << 32, 3), TV_ERR_LIMIT,
          "wide_indices");
    FAILS(bind(k, declared, 999, 40000), TV_ERR_OVERFLOW, "operand 'factor'");

    tv_tensor_layout odd = declared;
    odd.offset = 8;
    FAILS(bind(k, odd, 999, 3), TV_ERR_SHAPE, "an alignment of 16");
    odd = declared;
    odd.strides.v[0] = 0;
    FAILS(bind(k, odd, 999, 3), TV_ERR_SHAPE, "it is written, but repeats its elements");
    odd = declared;
    odd.byte_order = TV_BIG_ENDIAN;
    FAILS(bind(k, odd, 999, 3), TV_ERR_TYPE, "byte order");
    tv_kernel_free(k);
}

TEST(a_binding_must_be_of_its_operands_kind)
{
    const tv_tensor_layout even = packed(TV_U4, TV_EXTENTS(8)), odd = packed(TV_U4, TV_EXTENTS(7));
    const tv_tensor_layout empty = packed(TV_U4, TV_EXTENTS(0));
    tv_writer *w = tv_writer_new("k", NULL);
    tv_tensor *u = SAMPLER(DECLARE(&even), .edge = TV_EDGE_CLAMP);
    tv_k_print(w, "", tv_k_load(u, TV_TILES(tv_k_argument(w, "at", TV_I32)), 1, 1));
    const tv_kernel *k = tv_writer_finish(w);
    const tv_binding tensor = {&even, .buffer_size = 4}, index = {.scalar = TV_SCALAR(1)};
    tv_scalar values[8];
#define BIND(...) tv_kernel_bind(k, (tv_binding[]){__VA_ARGS__}, 2, values, 8)
    OK(BIND(tensor, index));
    FAILS(BIND(index, index), TV_ERR_TYPE, "it is a tensor, but was given none");
    FAILS(BIND(tensor, tensor), TV_ERR_TYPE, "it is a scalar, but was given a tensor");
    FAILS(BIND(tensor, {.scalar = TV_SCALAR(1.0)}), TV_ERR_TYPE, "but was given float64");
    FAILS(BIND({&odd, .buffer_size = 4}, index), TV_ERR_SHAPE, "assumes a multiple of 2");
    FAILS(BIND({.layout = &empty}, index), TV_ERR_SHAPE, "no edge to clamp to");
    FAILS(tv_kernel_bind(k, (tv_binding[]){tensor, index}, 2, values, 1), TV_ERR_ARGUMENT,
          "there is room for 1");
    tv_kernel_free(k);
}

RUN_TESTS(CASE(a_type_mismatch_names_the_operation_and_its_operands), CASE(sizes_must_agree),
          CASE(raw_code_takes_only_the_types_of_opencl_c), CASE(blocks_must_nest),
          CASE(the_first_error_sticks), CASE(control_flow_takes_scalars_of_its_own_branch),
          CASE(tiles_of_the_wrong_kind_are_refused), CASE(a_sampler_must_suit_its_tensor),
          CASE(an_image_moves_whole_pixels_one_way), CASE(half_bytes_are_stored_in_one_way),
          CASE(an_impossible_layout_is_refused), CASE(limits_are_kept),
          CASE(a_binding_must_be_of_its_operands_kind),
          CASE(only_components_that_are_used_and_not_fixed_are_parameters),
          CASE(an_operand_that_contradicts_the_kernel_is_refused))
