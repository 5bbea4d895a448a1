// Runs a pipeline over packed elements, a chunk at a time, so that what passes between its stages
// stays in the first-level cache.
#include "cpu/pipeline.h"

#include "base/arith.h"

#include <stdalign.h>
#include <string.h>

enum {
    CHUNK = 512,
    WIDEST_ELEMENT = 16
};

void tvi_repeat(uint8_t *buffer, int64_t period, int64_t size)
{
    for (; period < size; period *= 2)
        memcpy(buffer + period, buffer, (size_t)tvi_min(period, size - period));
}

/// `count` is at least TVI_CONVERT_BLOCK, and at most CHUNK if there are several stages.
static bool run_stages(const tvi_pipeline *pipeline, uint8_t *dst, const uint8_t *src,
                       int64_t count, bool stream, tvi_misfit *misfit)
{
    alignas(TVI_CACHE_LINE) uint8_t between[2][CHUNK * WIDEST_ELEMENT];
    for (int i = 0; i < pipeline->count; i++) {
        const tvi_stage *stage = &pipeline->stages[i];
        bool last = i == pipeline->count - 1;
        uint8_t *out = last ? dst : between[src == between[0]];
        if (!stage->kernel(out, src, count * stage->numbers, &stage->args, stream && last)) {
            *misfit = (tvi_misfit){.value.dtype = stage->checked, .target = stage->target};
            memcpy(misfit->value.bytes, src, tv_dtype_size(stage->checked));
            return false;
        }
        if (!stage->checked)
            src = out;
        else if (last)
            memcpy(dst, src, (size_t)(count * pipeline->dst_size));
    }
    return true;
}

/// Fills a block with repeats of the elements, which can fail no check that they would pass.
static bool run_short(const tvi_pipeline *pipeline, uint8_t *dst, const uint8_t *src, int64_t count,
                      tvi_misfit *misfit)
{
    uint8_t in[TVI_CONVERT_BLOCK * WIDEST_ELEMENT], out[TVI_CONVERT_BLOCK * WIDEST_ELEMENT];
    memcpy(in, src, (size_t)(count * pipeline->src_size));
    tvi_repeat(in, count * pipeline->src_size, TVI_CONVERT_BLOCK * pipeline->src_size);
    if (!run_stages(pipeline, out, in, TVI_CONVERT_BLOCK, false, misfit))
        return false;
    memcpy(dst, out, (size_t)(count * pipeline->dst_size));
    return true;
}

static bool run_span(const tvi_pipeline *pipeline, uint8_t *dst, const uint8_t *src, int64_t count,
                     bool stream, tvi_misfit *misfit)
{
    if (pipeline->count == 0) {
        if (stream)
            pipeline->kernels->stream(dst, src, count * pipeline->dst_size);
        else
            memcpy(dst, src, (size_t)(count * pipeline->dst_size));
        return true;
    }
    int64_t chunk = pipeline->count == 1 ? count : CHUNK;
    for (int64_t at = 0; at < count; at += chunk) {
        int64_t length = tvi_min(chunk, count - at);
        uint8_t *to = dst + at * pipeline->dst_size;
        const uint8_t *from = src + at * pipeline->src_size;
        if (!(length < TVI_CONVERT_BLOCK ? run_short(pipeline, to, from, length, misfit)
                                         : run_stages(pipeline, to, from, length, stream, misfit)))
            return false;
    }
    return true;
}

bool tvi_pipeline_run(const tvi_pipeline *pipeline, uint8_t *dst, const uint8_t *src, int64_t count,
                      bool stream, tvi_misfit *misfit)
{
    const int64_t dst_size = pipeline->dst_size, src_size = pipeline->src_size;
    int64_t to_line = (int64_t)(-(uintptr_t)dst % TVI_CACHE_LINE);
    if (!stream || to_line % dst_size != 0 || count < to_line + TVI_CACHE_LINE)
        return run_span(pipeline, dst, src, count, false, misfit);

    int64_t head = to_line / dst_size;
    int64_t tail = count - (count - head) % TVI_CACHE_LINE;
    return run_span(pipeline, dst, src, head, false, misfit) &&
           run_span(pipeline, dst + head * dst_size, src + head * src_size, tail - head, true,
                    misfit) &&
           run_span(pipeline, dst + tail * dst_size, src + tail * src_size, count - tail, false,
                    misfit);
}
