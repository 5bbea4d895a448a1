// Runs a pipeline over packed elements, a chunk at a time, so that what passes between its stages
// stays in the first-level cache.
#include "cpu/pipeline.h"

#include "base/arith.h"

#include <stdalign.h>
#include <string.h>

enum {
    WIDEST_ELEMENT = 16
};

/// `count` is at least TVI_CONVERT_BLOCK, and at most TVI_CHUNK if there are several stages.
/// `elements` is the same, but for a short run that was filled up.
static bool run_stages(const tvi_pipeline *pipeline, uint8_t *dst, const uint8_t *src,
                       int64_t count, int64_t elements, bool stream, tvi_flow *flow)
{
    alignas(TVI_CACHE_LINE) uint8_t between[2][TVI_CHUNK * WIDEST_ELEMENT];
    for (int i = 0; i < pipeline->count; i++) {
        const tvi_stage *stage = &pipeline->stages[i];
        bool last = i == pipeline->count - 1;
        uint8_t *out = last ? dst : between[src == between[0]];
        if (stage->scale) {
            tvi_factors fed;
            if (stage->feed >= 0)
                tvi_feed_take(&flow->feeds[stage->feed], elements, &fed);
            stage->scale(out, src, count, &stage->args, stage->feed >= 0 ? &fed : &stage->factors,
                         stream && last);
        } else if (!stage->kernel(out, src, count * stage->numbers, &stage->args, stream && last)) {
            *flow->misfit = (tvi_misfit){.value.dtype = stage->checked, .target = stage->target};
            memcpy(flow->misfit->value.bytes, src, tv_dtype_size(stage->checked));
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
                      tvi_flow *flow)
{
    uint8_t in[TVI_CONVERT_BLOCK * WIDEST_ELEMENT], out[TVI_CONVERT_BLOCK * WIDEST_ELEMENT];
    memcpy(in, src, (size_t)(count * pipeline->src_size));
    tvi_repeat(in, count * pipeline->src_size, TVI_CONVERT_BLOCK * pipeline->src_size);
    if (!run_stages(pipeline, out, in, TVI_CONVERT_BLOCK, count, false, flow))
        return false;
    memcpy(dst, out, (size_t)(count * pipeline->dst_size));
    return true;
}

/// How many of the `left` elements go through the stages next.
static int64_t next_length(const tvi_pipeline *pipeline, int64_t left, bool stream, tvi_flow *flow)
{
    int64_t length = pipeline->count == 1 ? left : tvi_min(left, TVI_CHUNK);
    for (int i = 0; i < pipeline->feeds; i++)
        length = tvi_min(length, tvi_feed_seek(&flow->feeds[i], flow->at));
    return stream ? length - length % TVI_CACHE_LINE : length;
}

static bool run_span(const tvi_pipeline *pipeline, uint8_t *dst, const uint8_t *src, int64_t count,
                     bool stream, tvi_flow *flow)
{
    if (pipeline->count == 0) {
        if (stream)
            pipeline->kernels->stream(dst, src, count * pipeline->dst_size);
        else
            memcpy(dst, src, (size_t)(count * pipeline->dst_size));
        return true;
    }
    for (int64_t at = 0, length; at < count; at += length, flow->at += length) {
        length = next_length(pipeline, count - at, stream, flow);
        uint8_t *to = dst + at * pipeline->dst_size;
        const uint8_t *from = src + at * pipeline->src_size;
        if (!(length < TVI_CONVERT_BLOCK
                  ? run_short(pipeline, to, from, length, flow)
                  : run_stages(pipeline, to, from, length, length, stream, flow)))
            return false;
    }
    return true;
}

bool tvi_pipeline_run(const tvi_pipeline *pipeline, uint8_t *dst, const uint8_t *src, int64_t count,
                      bool stream, tvi_flow *flow)
{
    const int64_t dst_size = pipeline->dst_size, src_size = pipeline->src_size;
    int64_t to_line = (int64_t)(-(uintptr_t)dst % TVI_CACHE_LINE);
    if (!stream || to_line % dst_size != 0 || count < to_line + TVI_CACHE_LINE)
        return run_span(pipeline, dst, src, count, false, flow);

    int64_t head = to_line / dst_size;
    int64_t tail = count - (count - head) % TVI_CACHE_LINE;
    return run_span(pipeline, dst, src, head, false, flow) &&
           run_span(pipeline, dst + head * dst_size, src + head * src_size, tail - head, true,
                    flow) &&
           run_span(pipeline, dst + tail * dst_size, src + tail * src_size, count - tail, false,
                    flow);
}
