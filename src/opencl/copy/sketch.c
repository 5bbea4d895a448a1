// tv_device_sketch(): a device with no memory, on which copies can only be explained.
#include "opencl/copy/job.h"
#include "opencl/placing.h"

#include <stdlib.h>

#pragma GCC diagnostic ignored "-Wunused-parameter"
// NOLINTBEGIN(misc-unused-parameters)

static tv_status refuse(void)
{
    return tv_fail(TV_ERR_CAPABILITY, "a stand-in for a device holds no values");
}

/// Handles only have to differ.
static tv_status allocate(void *state, const tv_buffer_request *request, tv_buffer *buffer)
{
    *buffer = (tv_buffer){
        .handle = malloc(1), .size = request->size, .mappable = tvi_lies_on_host(state, request)};
    return buffer->handle ? TV_OK : tv_fail(TV_ERR_MEMORY, "out of memory");
}

static tv_status explain(void *state, const tv_device_plan *plan, unsigned flags, FILE *out)
{
    return tvi_explain_plan(state, plan, flags, out);
}

// clang-format off
static void free_buffer(void *state, const tv_buffer *buffer) { free(buffer->handle); }
static tv_status read_bytes(void *state, void *queue, const tv_buffer *buffer, size_t offset,
                            void *bytes, size_t size) { return refuse(); }
static tv_status write_bytes(void *state, void *queue, const tv_buffer *buffer, size_t offset,
                             const void *bytes, size_t size) { return refuse(); }
static tv_status map(void *state, void *queue, const tv_buffer *buffer, void **at) { return refuse(); }
static tv_status unmap(void *state, void *queue, const tv_buffer *buffer, void *at) { return refuse(); }
static tv_status copy(void *state, void *queue, const tv_device_plan *plan) { return refuse(); }
static tv_status finish(void *state) { return TV_OK; }
static void release(void *state) {}
// clang-format on
// NOLINTEND(misc-unused-parameters)

tv_device *tv_device_sketch(tv_device_kind kind)
{
    static const tv_device_ops OPS = {
        allocate, free_buffer, read_bytes, write_bytes, map,
        unmap,    copy,        explain,    finish,      .release = release};
    static const tv_device_info CPU = {.name = "a CPU",
                                       .kind = TV_DEVICE_CPU,
                                       .features = ~0u,
                                       .largest_group = 1024},
                                GPU = {.name = "a GPU",
                                       .kind = TV_DEVICE_GPU,
                                       .features = ~0u,
                                       .largest_group = 1024,
                                       .local_memory = 32 << 10};
    const tv_device_info *info = kind == TV_DEVICE_CPU ? &CPU : &GPU;
    return tv_device_new(&OPS, (void *)info,
                         info == &CPU ? "a stand-in for a CPU" : "a stand-in for a GPU");
}
