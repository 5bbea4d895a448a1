// Runs a pipeline over packed elements, a chunk at a time, so that what passes between its stages
// stays in the first-level cache.
#include "cpu/pipeline.h"

#include "cpu/tuning.h"

#include <string.h>

enum {
    WIDEST_ELEMENT = 16
};

#define FOUR(n) (n), (n) + 1, (n) + 2, (n) + 3
#define SIXTEEN(n) FOUR(n), FOUR((n) + 4), FOUR((n) + 8), FOUR((n) + 12)
#define SIXTY_FOUR(n) SIXTEEN(n), SIXTEEN((n) + 16), SIXTEEN((n) + 32), SIXTEEN((n) + 48)
static const uint8_t ALL_BYTES[256] = {SIXTY_FOUR(0), SIXTY_FOUR(64), SIXTY_FOUR(128),
                                       SIXTY_FOUR(192)};

bool tvi_is_worth_a_call(const tvi_pipeline *pipeline, int64_t count)
{
    return count >= pipeline->kernels->vector &&
           count * tvi_max(pipeline->dst_size, pipeline->src_size) >= TVI_LEAST_CALLED_RUN;
}

/// `count` is at least what a kernel takes, and at most TVI_CHUNK if there are several stages.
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
    const int64_t block = pipeline->kernels->vector;
    uint8_t in[TVI_WIDEST_VECTOR * WIDEST_ELEMENT], out[TVI_WIDEST_VECTOR * WIDEST_ELEMENT];
    memcpy(in, src, (size_t)(count * pipeline->src_size));
    tvi_repeat(in, count * pipeline->src_size, block * pipeline->src_size);
    if (!run_stages(pipeline, out, in, block, count, false, flow))
        return false;
    memcpy(dst, out, (size_t)(count * pipeline->dst_size));
    return true;
}

/// Takes all 256 bytes through the stages, and the run through the results.
static bool translate(const tvi_pipeline *pipeline, uint8_t *dst, const uint8_t *src, int64_t count,
                      bool stream, tvi_flow *flow)
{
    alignas(TVI_CACHE_LINE) uint8_t results[2 * 256];
    bool fits = run_stages(pipeline, results, ALL_BYTES, 256, 256, false, flow);
    pipeline->kernels->translate(dst, src, count, results, pipeline->dst_size, stream);
    return fits;
}

/// How many of the `left` elements go next, and whether by a list.
static int64_t next_length(const tvi_pipeline *pipeline, int64_t left, bool stream, tvi_flow *flow,
                           bool *listed)
{
    int64_t length = pipeline->count == 1 ? left : tvi_min(left, TVI_CHUNK);
    for (int i = 0; i < pipeline->feeds; i++)
        length = tvi_min(length, tvi_feed_seek(&flow->feeds[i], flow->at, length));
    for (int i = 0; pipeline->translates && i < pipeline->feeds; i++)
        left = tvi_min(left, tvi_feed_steady(&flow->feeds[i]));
    *listed = pipeline->translates && left >= TVI_LEAST_TRANSLATED;
    length = *listed ? left : length;
    return stream ? length - length % TVI_CACHE_LINE : length;
}

static void move_span(const tvi_kernels *kernels, uint8_t *dst, const uint8_t *src, int64_t bytes,
                      bool stream)
{
    // On AMD's Zen 3, glibc's memcpy is 13 times slower where the destination lies just after the
    // source within a page. That is how malloc() places two arrays of whole pages.
    uintptr_t lead = ((uintptr_t)dst - (uintptr_t)src) % 4096;
    if (stream)
        kernels->stream(dst, src, bytes);
    else if (lead > 0 && lead < 32 && bytes > TVI_KIB)
        kernels->move(dst, &(const int64_t){0}, src, NULL, 1, bytes);
    else
        memcpy(dst, src, (size_t)bytes);
}

static bool run_span(const tvi_pipeline *pipeline, uint8_t *dst, const uint8_t *src, int64_t count,
                     bool stream, tvi_flow *flow)
{
    if (pipeline->count == 0) {
        move_span(pipeline->kernels, dst, src, count * pipeline->dst_size, stream);
        return true;
    }
    for (int64_t at = 0, length; at < count; at += length, flow->at += length) {
        bool listed;
        length = next_length(pipeline, count - at, stream, flow, &listed);
        uint8_t *to = dst + at * pipeline->dst_size;
        const uint8_t *from = src + at * pipeline->src_size;
        if (!(listed ? translate(pipeline, to, from, length, stream, flow)
              : length < pipeline->kernels->vector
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
    bool aligns =
        stream || (pipeline->count > 0 && to_line > 0 && count * dst_size >= TVI_LEAST_ALIGNED_RUN);
    if (!aligns || to_line % dst_size != 0 || count < to_line + TVI_CACHE_LINE)
        return run_span(pipeline, dst, src, count, false, flow);

    int64_t head = to_line / dst_size;
    int64_t tail = count - (count - head) % TVI_CACHE_LINE;
    return run_span(pipeline, dst, src, head, false, flow) &&
           run_span(pipeline, dst + head * dst_size, src + head * src_size, tail - head, stream,
                    flow) &&
           run_span(pipeline, dst + tail * dst_size, src + tail * src_size, count - tail, false,
                    flow);
}
