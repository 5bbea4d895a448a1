// The writer's headers and macros, as C++, with none of OpenCL's.
#include <tenview/opencl.h>
#include <tenview/writer.h>

#include "support.h"

#ifdef CL_SUCCESS
#error "tenview/opencl.h must not need OpenCL's headers"
#endif

TEST(a_kernel_is_written_in_cxx)
{
    tv_tensor_layout row, point;
    OK(tv_tensor_layout_packed(&row, TV_F32, TV_EXTENTS(8)));
    OK(tv_tensor_layout_packed(&point, TV_F32, TV_EXTENTS()));
    tv_writer *w = tv_writer_new("spread", nullptr);
    tv_tensor *out = tv_k_tensor(w, "out", &row, nullptr),
              *in = tv_k_tensor(w, "in", &point, nullptr);
    tv_k_store(out, TV_TILES(tv_k_global_id(w, -1)), tv_k_load(in, TV_TILES(), 1, 1));
    const tv_kernel *kernel = tv_writer_finish(w);
    const tv_argument arguments[2] = {};
    CHECK(kernel && kernel->operand_count == std::size(arguments) && kernel->operands[1].read);
    tv_kernel_free(kernel);
}

RUN_TESTS(CASE(a_kernel_is_written_in_cxx))
