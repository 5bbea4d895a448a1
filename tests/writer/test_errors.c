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

RUN_TESTS(CASE(a_type_mismatch_names_the_operation_and_its_operands), CASE(sizes_must_agree),
          CASE(raw_code_takes_only_the_types_of_opencl_c), CASE(blocks_must_nest),
          CASE(the_first_error_sticks),
          CASE(only_components_that_are_used_and_not_fixed_are_parameters),
          CASE(an_operand_that_contradicts_the_kernel_is_refused))
