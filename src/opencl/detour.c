// Only the driver's copies touch the wrapped buffer, so nothing waits, or crosses to the host.
#include "opencl/detour.h"

#include "opencl/buffers.h"

/// The most that a kernel can assume of an offset, in bytes, so a detour keeps it modulo this.
static constexpr size_t ALIGNMENT = 128;

/// Half-bytes are written by atomics on the word around them.
static constexpr size_t WORD = 4;

static size_t in_whole_words(size_t size)
{
    return (size + WORD - 1) / WORD * WORD;
}

static void find_span(tvi_detour *detour, const tv_tensor_layout *layout)
{
    int64_t first = layout->offset, end = first + tv_dtype_bits(layout->dtype);
    for (int i = 0; i < layout->shape.rank; i++) {
        const int64_t length = layout->strides.v[i] * (layout->shape.v[i] - 1);
        *(length < 0 ? &first : &end) += length;
    }
    detour->begin = (size_t)first / 8;
    detour->size = ((size_t)end + 7) / 8 - detour->begin;
}

tv_status tvi_detour_begin(tvi_detour *detour, tvi_opencl *device, const tvi_queue *queue,
                           const tv_operand *operand, cl_mem *memory, tv_tensor_layout *layout)
{
    *detour = (tvi_detour){.original = *memory};
    find_span(detour, layout);
    size_t size;
    if (tvi_check_memory(device, operand, &(tvi_argument){*memory, .layout = layout}, &size) ==
            TV_OK &&
        !(operand->whole_words && in_whole_words(detour->begin + detour->size) > size))
        return TV_OK;

    const size_t start = detour->begin % ALIGNMENT;
    tv_buffer spare;
    TV_TRY(tvi_allocate(device, &(tv_buffer_request){.size = in_whole_words(start + detour->size)},
                        &spare));
    detour->spare = spare;
    *memory = spare.handle;
    layout->offset -= 8 * (int64_t)(detour->begin - start);
    return tvi_copy_bytes(device, queue, spare.handle, start, detour->original, detour->begin,
                          detour->size);
}

tv_status tvi_detour_end(const tvi_detour *detour, tvi_opencl *device, const tvi_queue *queue,
                         bool written)
{
    if (!detour->spare.handle)
        return TV_OK;
    const tv_status status =
        written ? tvi_copy_bytes(device, queue, detour->original, detour->begin,
                                 detour->spare.handle, detour->begin % ALIGNMENT, detour->size)
                : TV_OK;
    tvi_free(device, &detour->spare);
    return status;
}
