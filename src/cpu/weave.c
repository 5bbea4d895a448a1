// Finds the rows that pieces share, and copies them a panel at a time.
#include "cpu/weave.h"

#include "base/error.h"
#include "cpu/outlet.h"
#include "cpu/tuning.h"

#include <string.h>

/// Takes the axes that are contiguous in the destination into the strand's width, and returns
/// their number; or -1 unless the source is contiguous along them too, or repeats.
static int take_row(const tvi_nest *nest, int64_t element, tvi_strand *strand)
{
    int taken = 0;
    strand->width = strand->period = element;
    strand->column_stride = 0;
    for (; taken < nest->rank && nest->axes[taken].dst == 8 * strand->width; taken++) {
        const tvi_axis *axis = &nest->axes[taken];
        if (axis->src == 8 * strand->width && strand->period == strand->width)
            strand->period *= axis->size;
        else if (axis->src != 0)
            return -1;
        strand->width *= axis->size;
    }
    return taken;
}

/// Takes a short first axis as the strand's row if the source runs along the second, as when
/// planes are joined into pixels. Returns 1, or -1.
static int take_turned_row(const tvi_nest *nest, int64_t element, tvi_strand *strand)
{
    const tvi_axis *axes = nest->axes;
    strand->width = strand->period = axes[0].size * element;
    strand->column_stride = axes[0].src / 8;
    bool fits = nest->rank > 1 && axes[0].dst == 8 * element && axes[1].src == 8 * element &&
                axes[1].dst > 8 * strand->width && axes[1].dst <= 8 * TVI_WHOLE_ROW_BYTES;
    return fits && axes[0].src != 0 && strand->width >= TVI_CACHE_LINE / 2 ? 1 : -1;
}

bool tvi_weave_add(tvi_weave *weave, uint8_t *dst, const tvi_layout *to, const uint8_t *src,
                   const tvi_layout *from)
{
    if (weave->count == TVI_MAX_STRANDS)
        return false;
    tvi_nest nest;
    tvi_nest_sort(&nest, to, from);
    tvi_strand *strand = &weave->strands[weave->count];
    weave->element = tvi_bytes_of(to->dtype);
    int inner = take_row(&nest, weave->element, strand);
    if (inner < 0 && weave->beyond_cache)
        inner = take_turned_row(&nest, weave->element, strand);
    int rank = nest.rank - inner;
    bool first = weave->count == 0;
    int64_t before = first ? 0 : weave->width;
    dst += nest.dst_offset / 8;
    if (inner < 0 || rank == 0 || before + strand->width > TVI_LONGEST_WOVEN_ROW ||
        (!first && (rank != weave->rank || dst != weave->dst + before)))
        return false;

    bool moves = false;
    for (int i = 0; i < rank; i++) {
        const tvi_axis *axis = &nest.axes[inner + i];
        if (!first && (weave->sizes[i] != axis->size || weave->strides[i] != axis->dst / 8))
            return false;
        weave->sizes[i] = axis->size;
        weave->strides[i] = axis->dst / 8;
        strand->strides[i] = axis->src / 8;
        moves |= axis->src != 0;
    }
    if (moves && strand->period < strand->width)
        return false;
    strand->src = src + nest.src_offset / 8;
    weave->dst = dst - before;
    weave->width = before + strand->width;
    weave->rank = rank;
    weave->count++;
    return true;
}

/// Folds further axes into the innermost, while every strand allows it. Those keep size 1.
static void lengthen_innermost_axis(tvi_weave *weave)
{
    for (int i = 1; i < weave->rank; i++) {
        bool follows = weave->strides[i] == weave->strides[0] * weave->sizes[0];
        for (const tvi_strand *s = weave->strands; follows && s < weave->strands + weave->count;
             s++)
            follows = s->strides[i] == s->strides[0] * weave->sizes[0];
        if (!follows)
            return;
        weave->sizes[0] *= weave->sizes[i];
        weave->sizes[i] = 1;
    }
}

typedef struct loom {
    const tvi_weave *weave;
    const tvi_kernels *kernels;
    tvi_control *control;
    int64_t panel_rows;
    tvi_outlet outlet;
} loom;

/// The tables of the strands share the room of one.
static int64_t *offsets_of(const loom *l, int64_t strand)
{
    return l->outlet.scratch->row_src + strand * l->panel_rows;
}

/// A turned strand's columns are at the place of its stretch in the row.
static int64_t *columns_at(const loom *l, int64_t place)
{
    return l->outlet.scratch->column_src + place / l->weave->element;
}

static void set_up(loom *l, tvi_weave *weave)
{
    tvi_scratch *scratch = l->outlet.scratch;
    int64_t bytes = l->outlet.stream ? TVI_PANEL_TARGET : TVI_FIRST_LEVEL_CACHE / 4;
    int64_t rows = bytes / weave->width;
    for (int64_t i = 0, place = 0; i < weave->count; place += weave->strands[i++].width) {
        const tvi_strand *strand = &weave->strands[i];
        if (strand->column_stride == 0)
            continue;
        int64_t block = tvi_min(TVI_CACHE_LINE / weave->element, 32);
        rows = tvi_max(rows / block, 1) * block;
        for (int64_t column = 0; column < strand->width / weave->element; column++)
            columns_at(l, place)[column] = column * strand->column_stride;
    }
    l->panel_rows = tvi_clamp(rows, 1, tvi_min(weave->sizes[0], TVI_MAX_RUN / TVI_MAX_STRANDS));
    scratch->run_dst[0] = 0;
    for (int64_t row = 0; row < l->panel_rows; row++)
        scratch->row_dst[row] = row * weave->strides[0];

    uint8_t *spare = scratch->converted.bytes;
    for (int i = 0; i < weave->count; i++) {
        tvi_strand *strand = &weave->strands[i];
        for (int64_t row = 0; row < l->panel_rows; row++)
            offsets_of(l, i)[row] = row * strand->strides[0];
        if (strand->period < strand->width) {
            memcpy(spare, strand->src, (size_t)strand->period);
            tvi_repeat(spare, strand->period, strand->width);
            strand->src = spare;
            spare += strand->width;
        }
    }
}

/// Lists the lines of the rows that come some way after these.
static int64_t *list_lines_ahead(int64_t *line, const uint8_t *src, int64_t stride, int64_t width,
                                 int64_t rows)
{
    int64_t start =
        (int64_t)(uintptr_t)src + tvi_ceil_div(TVI_PREFETCH_DISTANCE / 4, width) * stride;
    if (stride == width) {
        width *= rows;
        rows = 1;
    }
    for (int64_t row = 0; row < rows; row++)
        for (int64_t at = 0; at < width; at += TVI_CACHE_LINE)
            *line++ = start + row * stride + at;
    return line;
}

/// The same for a turned strand, whose rows come from a line of each column. While the rows of one
/// stretch are copied, the next stretch is listed column after column, for memory to read in runs.
static int64_t *list_columns_ahead(int64_t *line, const uint8_t *src, const tvi_strand *strand,
                                   int64_t first, int64_t rows)
{
    enum {
        STRETCH = TVI_COLUMN_BYTES / 2,
        LINES = STRETCH / TVI_CACHE_LINE
    };
    int64_t element = strand->strides[0], done = first * element % STRETCH;
    int64_t start = (int64_t)(uintptr_t)src + first * element - done + STRETCH;
    int64_t columns = strand->width / element;
    int64_t end = tvi_min(done + rows * element, STRETCH) * columns / TVI_CACHE_LINE;
    for (int64_t k = done * columns / TVI_CACHE_LINE; k < end; k++)
        *line++ = start + k / LINES * strand->column_stride + k % LINES * TVI_CACHE_LINE;
    return line;
}

static void turn_rows(const loom *l, uint8_t *to, const uint8_t *from, const int64_t *column_at,
                      int64_t rows, int64_t columns)
{
    const int64_t element = l->weave->element, pitch = l->weave->strides[0];
    const tvi_kernels *kernels = tvi_kernels_for(l->kernels, columns * element);
    if (rows * element >= 16 && columns * element >= kernels->vector)
        kernels->transpose(to, NULL, pitch, from, column_at, rows, columns, element, true);
    else
        for (int64_t row = 0; row < rows; row++)
            l->kernels->move(to + row * pitch, NULL, from + row * element, column_at, columns,
                             element);
}

static void copy_panel(loom *l, uint8_t *dst, const uint8_t *const *sources, int64_t first,
                       int64_t rows)
{
    const tvi_weave *weave = l->weave;
    tvi_scratch *scratch = l->outlet.scratch;
    int64_t *line = scratch->source_lines;
    dst += first * weave->strides[0];
    uint8_t *to = l->outlet.stream ? scratch->moved.bytes : dst;
    for (int64_t i = 0, place = 0; i < weave->count; place += weave->strands[i++].width) {
        const tvi_strand *strand = &weave->strands[i];
        TVI_ASSUME(sources[i]);
        const uint8_t *from = sources[i] + first * strand->strides[0];
        if (strand->column_stride != 0) {
            turn_rows(l, to + place, from, columns_at(l, place), rows,
                      strand->width / weave->element);
            line = list_columns_ahead(line, sources[i], strand, first, rows);
        } else {
            l->kernels->move(to + place, scratch->row_dst, from, offsets_of(l, i), rows,
                             strand->width);
            if (l->outlet.stream && strand->strides[0] != 0)
                line = list_lines_ahead(line, from, strand->strides[0], strand->width, rows);
        }
    }
    tvi_lookahead ahead = {0, scratch->source_lines, line, 1};
    if (l->outlet.stream)
        tvi_outlet_write(&l->outlet, &(tvi_delivery){dst, to, 0, 1, 1, rows * weave->width},
                         &ahead);
    tvi_look_ahead(&ahead, TVI_MAX_LOOKAHEAD);
}

static tv_status copy_axis(loom *l, int axis, uint8_t *dst, const uint8_t *const *sources)
{
    const tvi_weave *weave = l->weave;
    for (int64_t first = 0; axis == 0 && first < weave->sizes[0]; first += l->panel_rows) {
        copy_panel(l, dst, sources, first, tvi_min(l->panel_rows, weave->sizes[0] - first));
        TV_TRY(tvi_count_work(l->control, 2 * l->panel_rows * weave->width + TVI_CALL_BYTES / 8));
    }
    for (int64_t index = 0; axis > 0 && index < weave->sizes[axis]; index++) {
        const uint8_t *inner[TVI_MAX_STRANDS] = {NULL};
        for (int i = 0; i < weave->count; i++) {
            TVI_ASSUME(sources[i]);
            inner[i] = sources[i] + index * weave->strands[i].strides[axis];
        }
        TV_TRY(copy_axis(l, axis - 1, dst + index * weave->strides[axis], inner));
    }
    return TV_OK;
}

tv_status tvi_weave_run(tvi_weave *weave, tvi_control *control)
{
    tvi_target target;
    TV_TRY(tvi_host_target(&target));
    lengthen_innermost_axis(weave);
    loom l = {weave, target.kernels, control,
              .outlet = {.scratch = tvi_scratch_enter(control), .kernels = target.kernels}};
    if (!l.outlet.scratch)
        return tvi_failed();
    l.outlet.stream = weave->beyond_cache && weave->strides[0] == weave->width &&
                      weave->sizes[0] * weave->width >= TVI_LEAST_STREAMED_RUN;
    set_up(&l, weave);

    const uint8_t *sources[TVI_MAX_STRANDS] = {NULL};
    for (int i = 0; i < weave->count; i++)
        sources[i] = weave->strands[i].src;
    tv_status status = copy_axis(&l, weave->rank - 1, weave->dst, sources);
    tvi_outlet_finish(&l.outlet);
    tvi_scratch_leave(l.outlet.scratch, control);
    weave->count = 0;
    return status;
}
