// Writing, binding and explaining kernels, with each allocation failing in turn. None of this needs
// OpenCL.
#include "faults.h"

#include "writer/writer.h"

#include <errno.h>
#include <stdlib.h>
#include <tenview/opencl.h>

// A writer allocates in large chunks, which could end anywhere. So each piece of one fails too.
static bool pieces_fail = true;
// NOLINTBEGIN(bugprone-reserved-identifier)
void *__real_tvi_keep(tv_writer *writer, size_t size);
void *__wrap_tvi_keep(tv_writer *writer, size_t size);
void *__wrap_tvi_keep(tv_writer *writer, size_t size)
{
    return pieces_fail && strikes("tvi_keep", ENOMEM)
               ? TVI_REFUSE(writer, TV_ERR_MEMORY, "out of memory")
               : __real_tvi_keep(writer, size);
}
// NOLINTEND(bugprone-reserved-identifier)

static tv_tensor_layout matrix_of(tv_dtype dtype)
{
    return (tv_tensor_layout){.dtype = dtype,
                              .shape = TV_EXTENTS_INIT(6, 8),
                              .strides =
                                  TV_EXTENTS_INIT(8 * tv_dtype_bits(dtype), tv_dtype_bits(dtype))};
}

static tv_tensor *declare(tv_writer *w, const char *name, tv_dtype dtype, bool image)
{
    const tv_tensor_layout layout = matrix_of(dtype);
    return tv_k_tensor(w, name, &layout, &(tv_tensor_options){.image = image});
}

static void accesses(tv_writer *w)
{
    tv_tensor_layout swapped = matrix_of(TV_C64);
    swapped.byte_order = TV_BIG_ENDIAN;
    tv_tensor *pairs = tv_k_tensor(w, "pairs", &swapped, NULL);
    tv_tensor *halves = declare(w, "halves", TV_I4, false);
    tv_tensor *picture = declare(w, "picture", TV_F16, true);
    tv_tensor *shared = tv_k_local(w, "shared", TV_F16, TV_EXTENTS(4, 4));
    tv_tile *y = tv_k_global_id(w, -2), *x = tv_k_mul(tv_k_local_id(w, -1), tv_k_int(w, 4));
    for (tv_edge edge = TV_EDGE_SKIP; edge <= TV_EDGE_PARTIAL_FIRST; edge++) {
        tv_tensor *sampler = tv_k_sampler(pairs, &(tv_sampler_options){.edge = edge});
        tv_k_store(pairs, TV_TILES(y, x), tv_k_load(sampler, TV_TILES(y, x), 1, 2));
    }
    tv_tensor *flat = tv_k_sampler(halves, &(tv_sampler_options){.merge = TV_EXTENTS(2)});
    tv_k_store(flat, TV_TILES(tv_k_iota(w, 1, 2)), tv_k_load(halves, TV_TILES(y, x), 1, 2));
    tv_k_store(shared, TV_TILES(y, x), tv_k_load(picture, TV_TILES(y, x), 1, 4));
    tv_k_barrier(w);
    tv_k_prefetch(halves, TV_TILES(tv_k_stride(halves, 0), tv_k_offset(halves)));
}

static void arithmetic(tv_writer *w)
{
    tv_tensor *out = declare(w, "out", TV_F8_E4M3FN, false);
    tv_tile *gain = tv_k_argument(w, "gain", TV_F32), *at = tv_k_int(w, 0);
    tv_tile *block = tv_k_broadcast(tv_k_clamp(gain, tv_k_real(w, 0), tv_k_real(w, 6)), 4, 4);
    tv_tile *sum = tv_k_variable("sum", tv_k_zeros(w, TV_F32, 1, 4));
    tv_k_add_product(sum, tv_k_row(block, 1), tv_k_transpose(block));
    tv_k_assign(tv_k_element(sum, 0, 2), tv_k_real_part(tv_k_complex(gain, gain)));
    tv_tile *both = tv_k_concat(TV_TILES(sum, tv_k_mod(sum, gain)), 1);
    tv_tile *fits = tv_k_name(tv_k_fits(both, TV_I8, NULL), "fits");
    both = tv_k_reshape(tv_k_select(fits, both, gain), 2, 4);
    tv_k_store(out, TV_TILES(at, at), tv_k_cast(both, TV_F8_E4M3FN, NULL));
}

static void control(tv_writer *w)
{
    tv_tensor *out = declare(w, "out", TV_I32, false);
    tv_tile *last = tv_k_variable("last", tv_k_int(w, 0));
    tv_tile *i = tv_k_for(w, tv_k_int(w, 0), tv_k_size(out, 0), tv_k_int(w, 1));
    tv_k_if(w, tv_k_less(i, tv_k_int(w, 2)));
    tv_k_comment(w, "the first two");
    tv_k_print(w, "i", i);
    tv_k_else_if(w, tv_k_greater(tv_k_mul(i, i), tv_k_int(w, 9)));
    tv_k_break(w);
    tv_k_else(w);
    tv_k_raw(w, "$0 = ${out}[$1];", TV_TILES(last, i));
    tv_k_end(w);
    tv_k_end(w);
    tv_k_store(out, TV_TILES(last, last), tv_k_bitcast(last, TV_I32));
    tv_k_return(w);
}

static void (*body)(tv_writer *w);
static const tv_kernel *expected;

static const tv_kernel *written(void)
{
    tv_writer *w = tv_writer_new("faults", NULL);
    body(w);
    return tv_writer_finish(w);
}

static void writing(void)
{
    const tv_kernel *kernel;
    STEP_THEN((kernel = written()) != NULL, true);
    CHECK(strcmp(kernel->source, expected->source) == 0);
    tv_kernel_free(kernel);
}

TEST(a_kernel_is_written_whole_or_not_at_all)
{
    void (*const bodies[])(tv_writer *) = {accesses, arithmetic, control};
    for (size_t i = 0; i < sizeof bodies / sizeof *bodies; i++) {
        body = bodies[i];
        OK((expected = written()) ? TV_OK : TV_ERR_ARGUMENT);
        survive_faults(writing);
        tv_kernel_free(expected);
    }
}

static void binding(void)
{
    const tv_tensor_layout layout = matrix_of(TV_F8_E4M3FN);
    const tv_binding bindings[] = {{&layout, .buffer_size = 48}, {.scalar = TV_SCALAR(3)}};
    tv_scalar values[8];
    STEP(tv_kernel_bind(expected, bindings, 2, values, 8));
    float gain;
    memcpy(&gain, values[expected->parameter_count - 1].bytes, sizeof gain);
    CHECK(gain == 3);
}

TEST(a_scalar_is_converted_or_the_binding_fails)
{
    body = arithmetic;
    expected = written();
    survive_faults(binding);
    tv_kernel_free(expected);
}

static int64_t side;

static void explaining(void)
{
    tv_device *device;
    STEP_THEN((device = tv_device_sketch(TV_DEVICE_CPU)) != NULL, true);
    const tv_alloc_options there = {.device = device};
    MAKE(source, tv_empty(TV_U8, TV_EXTENTS(side, side), &there));
    MAKE(target, tv_empty(TV_F32, TV_EXTENTS(side, side), &there));
    tv_device_release(device);
    TV_AUTO tv_view *turned = tv_permute(source, TV_EXTENTS(1, 0));
    TV_AUTO tv_view *scaled = tv_affine(turned, -1, (double[]){2}, NULL, 1);
    char *text;
    STEP_THEN((text = tv_explain_copy(target, scaled, NULL, TV_EXPLAIN_SOURCE)) != NULL, true);
    CHECK(strstr(text, side > 2 ? "transposed in" : "element by element") &&
          strstr(text, "kernel void"));
    free(text);
}

TEST(a_copy_is_explained_or_the_call_fails)
{
    side = 2;
    survive_faults(explaining);
    side = 128;
    pieces_fail = false; // this kernel has thousands
    survive_faults(explaining);
}

RUN_TESTS(FAULT_CASE(a_kernel_is_written_whole_or_not_at_all),
          FAULT_CASE(a_scalar_is_converted_or_the_binding_fails),
          FAULT_CASE(a_copy_is_explained_or_the_call_fails))
