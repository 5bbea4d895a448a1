// The second half of making a job: the sizes of vectors, tiles and items for a kind of device, and
// what the kernel may then assume.
#include "opencl/copy/axes.h"
#include "opencl/copy/tuning.h"

#include <stdlib.h>
#include <string.h>

/// A buffer of this many bytes can hold offsets in half-bytes that need more than 31 bits.
static constexpr size_t WIDE_BUFFER = ((size_t)1 << 30) - ((size_t)1 << 24);

const tv_tensor_layout TVI_FLAG = {TV_I32, .offset = 0};

static int64_t power_below(int64_t value)
{
    return INT64_C(1) << (63 - __builtin_clzll((uint64_t)tvi_max(value, 1)));
}

/// The widest vector of up to `most` elements that an axis fills.
static uint8_t vector_within(int64_t size, int64_t most)
{
    const int64_t width = tvi_min(tvi_min(size, most), 16);
    return (uint8_t)(size == 3 && width == 3 ? 3 : power_below(width));
}

static int64_t bytes_of(const tvi_job *job, int tensor)
{
    return (int64_t)tv_dtype_size(job->tensors[tensor].dtype);
}

static int64_t wider_side(const tvi_job *job)
{
    return tvi_max(bytes_of(job, TVI_DST), bytes_of(job, TVI_SRC));
}

static tvi_pace pace_of(const tvi_job *job, int index)
{
    const tv_tensor_layout *tensor = &job->tensors[index];
    const int axis = tvi_vector_axis(&job->blueprint, index);
    const int64_t stride = tensor->strides.v[axis];
    if (job->blueprint.form == TVI_FORM_ELEMENTS)
        return TVI_STRIDED;
    if (stride == 0)
        return TVI_STILL;
    if (axis < tensor->shape.rank - 1 || llabs(stride) != tvi_bits(tensor))
        return TVI_STRIDED;
    return stride > 0 ? TVI_FORWARD : TVI_BACKWARD;
}

/// The largest power of two, up to `most` bits, on which every row of a tensor starts.
static int64_t alignment_of(const tvi_job *job, int index, int64_t most)
{
    const tv_tensor_layout *tensor = &job->tensors[index];
    const tvi_pace pace = pace_of(job, index);
    const int strides = tensor->shape.rank - (pace == TVI_FORWARD || pace == TVI_BACKWARD);
    int64_t distances = tensor->offset | most;
    for (int i = 0; i < strides; i++)
        distances |= tensor->strides.v[i];
    return distances & -distances;
}

/// How many elements of a side, up to `most`, move by one aligned access wherever a row is cut.
static int64_t aligned_width(const tvi_job *job, int side, int64_t most)
{
    const int64_t bits = tvi_bits(&job->tensors[side]), access = 8 * TVI_GPU_VECTOR;
    const int64_t alignment = alignment_of(job, side, access);
    if (pace_of(job, side) != TVI_FORWARD || alignment == access)
        return most;
    return tvi_min(tvi_max(alignment / bits, 1), most);
}

static int64_t batch_size(const tvi_job *job)
{
    int64_t size = 1;
    for (int i = 0; i < job->blueprint.batch_axes; i++)
        size *= job->tensors[TVI_DST].shape.v[i];
    return size;
}

/// How many blocks side by side fill a cache line, if the destination is whole lines; or else 0.
static uint8_t blocks_to_stream(const tvi_job *job)
{
    const int64_t bits = tvi_bits(&job->tensors[TVI_DST]), line = 8 * TVI_CPU_VECTOR;
    const int64_t row = job->blueprint.width * bits;
    // With value steps, it measured slower.
    const bool pays =
        job->blueprint.step_count == 0 &&
        tv_extents_count(&job->tensors[TVI_DST].shape) * (bits / 8) >= TVI_CPU_STREAMED;
    const bool whole = pace_of(job, TVI_DST) == TVI_FORWARD && line % row == 0 &&
                       alignment_of(job, TVI_DST, line) == line &&
                       job->scalars[TVI_SIZE_X] * bits % line == 0;
    return (uint8_t)(pays && whole ? line / row : 0);
}

/// Only a buffer of tenview's own is known to start on a cache line.
static void shape_for_cpu(tvi_job *job, bool own_buffer)
{
    tvi_blueprint *b = &job->blueprint;
    const int64_t size_y = job->scalars[TVI_SIZE_Y], size_x = job->scalars[TVI_SIZE_X];
    const int64_t lanes = TVI_CPU_VECTOR / wider_side(job), room = TVI_CPU_ITEM / wider_side(job);
    int64_t along_y, along_x;
    b->loops = true;
    b->group = 1;
    b->width = vector_within(size_x, b->form == TVI_FORM_BLOCKS ? lanes : 16);
    if (b->form == TVI_FORM_BLOCKS) {
        b->height = vector_within(size_y, lanes);
        b->streamed = own_buffer ? blocks_to_stream(job) : 0;
        const int64_t read = b->streamed ? TVI_CPU_STREAMED_READ_RUN : TVI_CPU_READ_RUN;
        const int64_t written = b->streamed ? TVI_CPU_STREAMED_WRITTEN_RUN : TVI_CPU_WRITTEN_RUN;
        along_y = tvi_min(size_y, read / bytes_of(job, TVI_SRC));
        along_x = tvi_min(size_x, tvi_max(written / bytes_of(job, TVI_DST), room / along_y / 4));
    } else {
        const int64_t *strides = job->tensors[TVI_SRC].strides.v + b->batch_axes;
        const bool far =
            b->batch_axes > 0 && strides[-1] != 0 && llabs(strides[-1]) < llabs(strides[0]);
        along_x = tvi_min(size_x, room);
        along_y = tvi_min(size_y, far ? TVI_CPU_FAR_ROWS : room);
        along_y = tvi_min(along_y, tvi_max(room / along_x, 1));
    }
    // The last item along an axis takes what is left too, since its last vector overlaps another.
    int64_t *s = job->scalars;
    s[TVI_SHARE_Y] = tvi_max(along_y / b->height, 1);
    s[TVI_SHARE_X] = tvi_max(along_x / tvi_step_along_x(b), 1);
    s[TVI_SHARE_BATCH] = tvi_max(room / (along_y * along_x), 1);
    s[TVI_ITEMS_Y] = tvi_max(size_y / b->height / s[TVI_SHARE_Y], 1);
    s[TVI_ITEMS_X] = tvi_max(size_x / tvi_step_along_x(b) / s[TVI_SHARE_X], 1);
    job->items =
        tvi_ceil_div(batch_size(job), s[TVI_SHARE_BATCH]) * s[TVI_ITEMS_Y] * s[TVI_ITEMS_X];
}

static void shape_rows_for_gpu(tvi_job *job)
{
    tvi_blueprint *b = &job->blueprint;
    const int64_t narrower = tvi_min(bytes_of(job, TVI_DST), bytes_of(job, TVI_SRC));
    int64_t width = tvi_min(TVI_GPU_VECTOR / narrower, 2 * TVI_GPU_VECTOR / wider_side(job));
    if (b->method != TV_METHOD_READ || pace_of(job, TVI_SRC) == TVI_STRIDED)
        width = tvi_min(width, TVI_GPU_GATHERED);
    b->mirrored = b->method == TV_METHOD_READ && pace_of(job, TVI_SRC) == TVI_BACKWARD &&
                  job->scalars[TVI_SIZE_X] % width == 0 && tvi_bits(&job->tensors[TVI_SRC]) >= 8;
    if (b->mirrored) {
        tvi_flip(&job->tensors[TVI_SRC], tvi_vector_axis(b, TVI_SRC));
        b->tensors[TVI_SRC].reversed ^= b->tensors[TVI_SRC].interleaved;
    }
    // Unaligned rows go element by element, so neighbouring items should lie close together.
    const int64_t aligned = aligned_width(job, TVI_DST, aligned_width(job, TVI_SRC, width));
    width = tvi_max(aligned, tvi_min(width, TVI_GPU_WORD / narrower));
    if (b->form != TVI_FORM_ELEMENTS) {
        b->width = vector_within(job->scalars[TVI_SIZE_X], width);
        b->whole_x = job->scalars[TVI_SIZE_X] % b->width == 0;
        const int64_t read = b->width * tvi_max(b->channels, 1) * bytes_of(job, TVI_SRC);
        if (b->method == TV_METHOD_READ)
            b->stack = (uint8_t)tvi_min(power_below(TVI_GPU_ITEM / read), TVI_GPU_MOST_STACKED);
    }
    job->scalars[TVI_ITEMS_Y] = job->scalars[TVI_SIZE_Y];
    job->scalars[TVI_ITEMS_X] = tvi_ceil_div(job->scalars[TVI_SIZE_X], b->width);
    const int64_t places = batch_size(job) * job->scalars[TVI_ITEMS_Y] * job->scalars[TVI_ITEMS_X];
    job->items = tvi_ceil_div(places, b->group * b->stack) * b->group;
}

/// Vectors in a tile are never cut by an edge.
static uint8_t tile_vector(const tvi_job *job, int side, int64_t size)
{
    // The tile holds the source's type, of which an item takes at most two accesses' worth.
    const int64_t bytes =
        tvi_max(bytes_of(job, side), side == TVI_DST ? tvi_ceil_div(wider_side(job), 2) : 1);
    // Only two widths are tried, so that few sizes need a kernel of their own.
    const int64_t widths[] = {TVI_GPU_VECTOR / bytes, tvi_ceil_div(TVI_GPU_WORD, bytes)};
    for (int i = 0; i < 2 && pace_of(job, side) == TVI_FORWARD; i++)
        if (size % widths[i] == 0 && aligned_width(job, side, widths[i]) == widths[i])
            return (uint8_t)widths[i];
    return 1;
}

static int64_t tile_side(int64_t size, int64_t most)
{
    most = tvi_min(most, TVI_GPU_LONGEST_TILE);
    return tvi_max(tvi_min(power_below(2 * size - 1), most), TVI_GPU_SHORTEST_TILE);
}

static void shape_tiles_for_gpu(tvi_job *job)
{
    tvi_blueprint *b = &job->blueprint;
    const int64_t size_y = job->scalars[TVI_SIZE_Y], size_x = job->scalars[TVI_SIZE_X];
    b->form = TVI_FORM_TILES;
    b->height = tile_vector(job, TVI_SRC, size_y);
    b->width = tile_vector(job, TVI_DST, size_x);
    b->stack = (uint8_t)tvi_ceil_div(TVI_GPU_WORD, bytes_of(job, TVI_SRC));
    const int64_t area =
        tvi_min(TVI_GPU_TILE / bytes_of(job, TVI_SRC),
                TVI_GPU_MOST_PASSES * TVI_GPU_GROUP * tvi_min(b->height, b->width));
    const int64_t wide = INT64_C(1) << (__builtin_ctzll((uint64_t)area) + 1) / 2;
    // What a short axis leaves of the tile goes to the other.
    const int64_t height = tile_side(size_y, area / tile_side(size_x, wide));
    b->tile_height = (uint16_t)height;
    b->tile_width = (uint16_t)tile_side(size_x, area / height);
    b->group = (uint16_t)tvi_min(b->group,
                                 height * b->tile_width / tvi_max(b->height * b->stack, b->width));
    job->scalars[TVI_ITEMS_Y] = tvi_ceil_div(size_y, b->tile_height);
    job->scalars[TVI_ITEMS_X] = tvi_ceil_div(size_x, b->tile_width);
    job->items = batch_size(job) * job->scalars[TVI_ITEMS_Y] * job->scalars[TVI_ITEMS_X] * b->group;
}

static void find_trait(tvi_job *job, int index)
{
    tvi_blueprint *b = &job->blueprint;
    const tv_tensor_layout *tensor = &job->tensors[index];
    tvi_trait *trait = &b->tensors[index];
    const bool along_y = index == TVI_SRC && b->form >= TVI_FORM_BLOCKS;
    const int64_t bits = tvi_bits(tensor), width = along_y ? b->height : b->width;
    trait->dtype = (uint8_t)tensor->dtype;
    trait->byte_order = (uint8_t)tensor->byte_order;
    trait->rank = (uint8_t)tensor->shape.rank;
    trait->pace = (uint8_t)pace_of(job, index);

    // Only a few alignments are told apart: a vector's, a number's, or none.
    const int64_t number = tvi_max(bits >> (tv_dtype_kind(tensor->dtype) == TV_KIND_COMPLEX), 8);
    const int64_t vector = b->loops || trait->pace != TVI_FORWARD || width == 3
                               ? number
                               : tvi_max(tvi_min(width * bits, 8 * TVI_GPU_VECTOR), number);
    const int64_t actual = alignment_of(job, index, vector);
    trait->alignment_bits = (uint16_t)(actual == vector   ? vector
                                       : actual >= number ? number
                                                          : tvi_min(bits, 8));
    if (bits == 4 && b->form == TVI_FORM_ELEMENTS)
        trait->alignment_bits = 4;
    if (index == TVI_DST && b->streamed)
        trait->alignment_bits = 8 * TVI_CPU_VECTOR;
    trait->even =
        bits == 4 && trait->pace == TVI_FORWARD && tensor->shape.v[tensor->shape.rank - 1] % 2 == 0;
    *(along_y ? &b->even_y : &b->even_x) |= trait->even;
}

static void take_plan(tvi_job *job, const tv_device_plan *plan)
{
    tvi_blueprint *b = &job->blueprint;
    b->method = (uint8_t)plan->method;
    b->step_count = (uint8_t)plan->step_count;
    b->tensor_count = (uint8_t)plan->tensor_count;
    b->height = b->width = b->stack = 1;
    for (int i = 0; i < plan->step_count; i++) {
        const tv_step *s = &plan->steps[i];
        b->steps[i] =
            (struct tvi_step_trait){(uint8_t)s->kind,     (uint8_t)s->to,    (uint8_t)s->rounding,
                                    (uint8_t)s->overflow, (int8_t)s->scales, (int8_t)s->offsets};
    }
    for (int i = 0; i < plan->tensor_count; i++) {
        const tv_placement *tensor = &plan->tensors[i];
        job->tensors[i] = tensor->layout;
        b->wide |= tensor->buffer.size >= WIDE_BUFFER << (tvi_bits(&tensor->layout) > 4);
    }
}

tvi_job *tvi_job_new(const tv_device_plan *plan, const tv_device_info *device)
{
    if (plan->step_count > TVI_MOST_STEPS) {
        tv_fail(TV_ERR_UNSUPPORTED, "it has more than %d steps", TVI_MOST_STEPS);
        return NULL;
    }
    tvi_job *job = calloc(1, sizeof *job + (size_t)plan->tensor_count * sizeof *job->tensors);
    if (!job) {
        tv_fail(TV_ERR_MEMORY, "out of memory: cannot plan a copy on %s", device->name);
        return NULL;
    }
    tvi_blueprint *b = &job->blueprint;
    const bool on_cpu = device->kind == TV_DEVICE_CPU;
    take_plan(job, plan);
    tvi_sort_axes(job, on_cpu || device->local_memory >= TVI_GPU_LOCAL_MEMORY);
    if (b->form == TVI_FORM_RUN)
        return job;
    b->group = (uint16_t)power_below(tvi_min((int64_t)device->largest_group, TVI_GPU_GROUP));
    if (on_cpu && b->form != TVI_FORM_ELEMENTS)
        shape_for_cpu(job, plan->tensors[TVI_DST].buffer.mappable);
    else if (b->form == TVI_FORM_BLOCKS)
        shape_tiles_for_gpu(job);
    else
        shape_rows_for_gpu(job);
    for (int i = 0; i < b->tensor_count; i++)
        find_trait(job, i);
    // Groups are rounded up, so there may be more items than elements. And a source that overlaps
    // itself may have more elements than bytes.
    b->wide |= job->items >= (int64_t)WIDE_BUFFER;
    for (int i = 1; i < b->tensor_count; i++)
        b->wide |= tv_extents_count(&job->tensors[i].shape) >= 2 * (int64_t)WIDE_BUFFER;
    return job;
}

bool tvi_checks_values(const tvi_blueprint *blueprint)
{
    for (int i = 0; i < blueprint->step_count; i++)
        if (blueprint->steps[i].overflow == TV_OVERFLOW_ERROR)
            return true;
    return false;
}
