// A copy that is planned once and run many times, on other buffers.
#ifndef TENVIEW_PLAN_H
#define TENVIEW_PLAN_H

#include "copy.h"

TV_BEGIN_DECLS

typedef struct tv_plan tv_plan;

/// Plans tv_copy(dst, src, options) without running it. Each side must lie in one buffer of host
/// memory, under any geometry, value steps, images and composites of up to 4096 pieces. The plan
/// holds on to both views.
TV_API tv_plan *tv_plan_copy(tv_view *dst, tv_view *src, const tv_copy_options *options);

/// Runs a plan on other buffers. Each stands for the whole buffer under the planned view, as it was
/// given to tv_wrap(): a crop is applied to the new buffer as it was to the old.
///
/// Many threads may run one plan at once. Nothing is allocated, unless the buffers overlap or more
/// copies run at once than ever before. With 4-bit types, resampling or pixel formats, that holds
/// from the second run on.
TV_API tv_status tv_plan_run(const tv_plan *plan, void *dst, size_t dst_size, const void *src,
                             size_t src_size);

/// The same, with the buffers given as views. Each must have the type, shape and strides that the
/// planned side had when it was wrapped or allocated, before any geometry. Names play no part.
TV_API tv_status tv_plan_run_views(const tv_plan *plan, tv_view *dst, tv_view *src);

/// Writes, for people, the loops, kernels and threads that the plan uses: a line for each piece.
TV_API size_t tv_plan_describe(const tv_plan *plan, char *text, size_t size);

/// NULL is ignored.
TV_API void tv_plan_free(tv_plan *plan);

TV_END_DECLS

#endif
