// Which axes of a plan become X, Y and the channels.
#include "opencl/copy/axes.h"

#include "opencl/copy/tuning.h"

#include <stdlib.h>

/// Axes of the plan, innermost first. -1 stands for a new one of size 1.
typedef struct run {
    int count;
    int axes[TV_MAX_RANK];
    int64_t size;
} run;

typedef struct sorting {
    tvi_job *job;
    tv_tensor_layout *dst, *src;
    int rank;
    tv_axis_set taken;
    run batch, y, channel, x;
} sorting;

static int64_t size_of(const sorting *s, int axis)
{
    return axis < 0 ? 1 : s->dst->shape.v[axis];
}

static void take(sorting *s, run *into, int axis)
{
    into->size = (into->count > 0 ? into->size : 1) * size_of(s, axis);
    into->axes[into->count++] = axis;
    s->taken |= axis < 0 ? 0 : TV_AXIS(axis % TV_MAX_RANK);
}

/// The free axis on which a tensor moves least, but does move; or -1.
static int finest(const sorting *s, const tv_tensor_layout *tensor)
{
    int best = -1;
    for (int i = s->rank - 1; i >= 0; i--) {
        int64_t stride = llabs(tensor->strides.v[i]);
        if (stride > 0 && !(s->taken & TV_AXIS(i)) &&
            (best < 0 || stride < llabs(tensor->strides.v[best])))
            best = i;
    }
    return best;
}

void tvi_flip(tv_tensor_layout *tensor, int axis)
{
    tensor->offset += (tensor->shape.v[axis] - 1) * tensor->strides.v[axis];
    tensor->strides.v[axis] *= -1;
}

static bool is_plain_move(const tvi_job *job)
{
    return job->blueprint.method == TV_METHOD_READ && job->blueprint.step_count == 0 &&
           job->tensors[TVI_DST].byte_order == job->tensors[TVI_SRC].byte_order;
}

/// A move needs only the width of its elements, so that types share kernels.
static void set_width(sorting *s, int64_t bits)
{
    static const tv_dtype TYPES[] = {TV_U4, TV_U8, TV_U16, TV_U32, TV_U64, TV_C128};
    s->dst->dtype = s->src->dtype = TYPES[__builtin_ctzll((uint64_t)bits / 4)];
    s->dst->byte_order = s->src->byte_order = TV_NATIVE_ENDIAN;
}

/// True if the last axis is unbroken on both sides, and each row starts on a multiple of `bits`.
static bool has_runs(const sorting *s, int64_t bits)
{
    int64_t distances = 0;
    for (const tv_tensor_layout *side = s->dst; side <= s->src; side++) {
        if (s->rank > 0 && side->strides.v[s->rank - 1] != tvi_bits(side))
            return false;
        distances |= side->offset;
        for (int i = 0; i < s->rank - 1; i++)
            distances |= side->strides.v[i];
    }
    return distances % bits == 0;
}

/// Makes `count` neighbours one element. The last axis goes if that leaves it one.
static void fold(sorting *s, int64_t count)
{
    set_width(s, count * tvi_bits(s->dst));
    s->rank -= size_of(s, s->rank - 1) == count;
    for (tv_tensor_layout *side = s->dst; side <= s->src; side++) {
        side->shape.v[side->shape.rank - 1] /= count;
        side->strides.v[side->shape.rank - 1] *= count;
        side->shape.rank = side->strides.rank = s->rank;
    }
}

static void widen_elements(sorting *s)
{
    if (tvi_bits(s->dst) == 4 && size_of(s, s->rank - 1) % 2 == 0 && has_runs(s, 8))
        fold(s, 2);
    const int64_t count = size_of(s, s->rank - 1), bits = count * tvi_bits(s->dst);
    if (s->rank > 1 && bits <= 128 && (bits & (bits - 1)) == 0 && has_runs(s, tvi_min(bits, 64)))
        fold(s, count);
}

static bool interleaves(const sorting *s, const tv_tensor_layout *side, int channel, int x)
{
    return llabs(side->strides.v[channel]) == tvi_bits(side) &&
           llabs(side->strides.v[x]) == size_of(s, channel) * tvi_bits(side);
}

static bool try_weaving(sorting *s, int along_src)
{
    const int last = s->rank - 1;
    if (last < 1 || tvi_bits(s->dst) < 8 || tvi_bits(s->src) < 8)
        return false;
    const bool joins = size_of(s, last) <= TVI_MOST_CHANNELS;
    const int channel = joins ? last : along_src, x = joins ? last - 1 : last;
    if (channel < 0 || size_of(s, channel) > TVI_MOST_CHANNELS || size_of(s, x) < TVI_LONG_AXIS ||
        !interleaves(s, joins ? s->dst : s->src, channel, x) ||
        (along_src >= 0 && along_src != channel && along_src != x))
        return false;
    take(s, &s->x, x);
    take(s, &s->channel, channel);
    return true;
}

/// Whether all tensors that go with the destination, or else the source, run on along `axis`.
static bool continues(const sorting *s, const run *r, int axis, bool in_source)
{
    for (int i = 0; i < s->job->blueprint.tensor_count; i++) {
        const int64_t *strides = s->job->tensors[i].strides.v;
        if ((i == TVI_SRC) == in_source &&
            (in_source ? llabs(strides[axis]) : strides[axis]) != strides[r->axes[0]] * r->size)
            return false;
    }
    return true;
}

static void take_along_source(sorting *s, int axis)
{
    if (s->src->strides.v[axis] < 0)
        for (int i = 0; i < s->job->blueprint.tensor_count; i++)
            tvi_flip(&s->job->tensors[i], axis);
    take(s, &s->y, axis);
}

static bool lengthen(sorting *s, run *r)
{
    const bool in_source = r == &s->y;
    const int axis = finest(s, in_source ? s->src : s->dst);
    if (r->size >= TVI_LONG_AXIS || axis < 0 || !continues(s, r, axis, in_source))
        return false;
    if (in_source)
        take_along_source(s, axis);
    else
        take(s, r, axis);
    return true;
}

// Both sides may want one axis, so the shorter chooses first.
static void transpose(sorting *s, int along_src)
{
    take(s, &s->x, s->rank - 1);
    take_along_source(s, along_src);
    for (bool longer = true; longer;) {
        run *shorter = s->x.size <= s->y.size ? &s->x : &s->y;
        longer = lengthen(s, shorter) || lengthen(s, shorter == &s->x ? &s->y : &s->x);
    }
}

static tvi_form choose_form(sorting *s, bool may_transpose)
{
    const bool small = tv_extents_count(&s->dst->shape) <= TVI_SMALL_PLAN;
    if (is_plain_move(s->job)) {
        set_width(s, tvi_bits(s->dst));
        if (s->rank <= 1 && has_runs(s, 8) && size_of(s, s->rank - 1) * tvi_bits(s->dst) % 8 == 0)
            return TVI_FORM_RUN;
        if (!small)
            widen_elements(s);
    }
    const int last = s->rank - 1;
    if (!small && s->job->blueprint.method == TV_METHOD_READ) {
        const int along_src = finest(s, s->src);
        if (try_weaving(s, along_src))
            return TVI_FORM_WOVEN;
        if (may_transpose && along_src != last && s->src->strides.v[last] != 0) {
            transpose(s, along_src);
            return TVI_FORM_BLOCKS;
        }
    }
    take(s, &s->x, last);
    return small ? TVI_FORM_ELEMENTS : TVI_FORM_ROWS;
}

static void append(tv_tensor_layout *to, int64_t size, int64_t stride)
{
    to->shape.v[to->shape.rank++] = size;
    to->strides.v[to->strides.rank++] = stride;
}

static int64_t stride_of(const tv_tensor_layout *tensor, int axis)
{
    return axis < 0 ? 0 : tensor->strides.v[axis];
}

static void append_each(tv_tensor_layout *to, const sorting *s, const tv_tensor_layout *from,
                        const run *r)
{
    for (int i = r->count - 1; i >= 0; i--)
        append(to, size_of(s, r->axes[i]), stride_of(from, r->axes[i]));
}

/// The channels and X as one axis, which runs the way of X.
static void append_interleaved(tv_tensor_layout *to, tvi_trait *trait, const sorting *s,
                               const tv_tensor_layout *from)
{
    const int64_t stride = stride_of(from, s->channel.axes[0]);
    trait->interleaved = true;
    trait->reversed = (stride < 0) != (stride_of(from, s->x.axes[0]) < 0);
    to->offset += trait->reversed ? (s->channel.size - 1) * stride : 0;
    append(to, s->channel.size * s->x.size, trait->reversed ? -stride : stride);
}

static tv_tensor_layout lay_along_job(const sorting *s, int index)
{
    const tv_tensor_layout *from = &s->job->tensors[index];
    tv_tensor_layout to = {from->dtype, .offset = from->offset, .byte_order = from->byte_order};
    const bool crosswise = index == TVI_SRC && s->job->blueprint.form == TVI_FORM_BLOCKS;
    const run *outer = crosswise ? &s->x : &s->y, *inner = crosswise ? &s->y : &s->x;
    append_each(&to, s, from, &s->batch);
    append_each(&to, s, from, outer);
    if (index <= TVI_SRC && s->channel.count > 0 &&
        interleaves(s, from, s->channel.axes[0], s->x.axes[0])) {
        append_interleaved(&to, &s->job->blueprint.tensors[index], s, from);
    } else {
        append_each(&to, s, from, &s->channel);
        append(&to, inner->size, stride_of(from, inner->axes[0]));
    }
    for (int i = s->rank; i < from->shape.rank; i++)
        append(&to, from->shape.v[i], from->strides.v[i]);
    return to;
}

void tvi_sort_axes(tvi_job *job, bool may_transpose)
{
    tvi_blueprint *b = &job->blueprint;
    sorting s = {job, &job->tensors[TVI_DST], &job->tensors[TVI_SRC], .taken = 0};
    s.rank = s.dst->shape.rank;
    b->form = (uint8_t)choose_form(&s, may_transpose);
    if (b->form == TVI_FORM_RUN)
        return;
    if (s.y.count == 0)
        take(&s, &s.y, finest(&s, s.dst));
    // Neighbours in the batch then continue the source's runs, as those along Y do the
    // destination's.
    if (b->form != TVI_FORM_ELEMENTS && finest(&s, s.src) >= 0)
        take(&s, &s.batch, finest(&s, s.src));
    while (finest(&s, s.dst) >= 0)
        take(&s, &s.batch, finest(&s, s.dst));
    while (b->form == TVI_FORM_ELEMENTS && (s.batch.count + 2) % TVI_SMALL_RANK != 0)
        take(&s, &s.batch, -1);

    b->batch_axes = (uint8_t)s.batch.count;
    b->y_axes = (uint8_t)s.y.count;
    b->x_axes = (uint8_t)s.x.count;
    b->channels = (uint8_t)s.channel.size;
    job->scalars[TVI_SIZE_Y] = s.y.size;
    job->scalars[TVI_SIZE_X] = s.x.size;
    // The destination goes last, since the sizes are read from it.
    for (int i = b->tensor_count - 1; i >= 0; i--)
        job->tensors[i] = lay_along_job(&s, i);
}

int tvi_vector_axis(const tvi_blueprint *b, int tensor)
{
    if (tensor == TVI_SRC && (b->form == TVI_FORM_BLOCKS || b->form == TVI_FORM_TILES))
        return b->batch_axes + b->x_axes;
    return b->batch_axes + b->y_axes + (b->channels > 0 && !b->tensors[tensor].interleaved);
}
