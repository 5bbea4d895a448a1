// Normalising a loop nest.
#include "plan/nest.h"

#include "common/arith.h"

static void take_long_axes(tvi_nest *nest, const tvi_layout *dst, const tvi_layout *src,
                           const tvi_index *index)
{
    bool indexed = index && index->bits > 0;
    nest->rank = 0;
    nest->dst_offset = dst->offset;
    nest->src_offset = src->offset;
    nest->index_offset = indexed ? index->offset : 0;
    nest->index_seams = indexed ? index->seams : 0;
    for (int i = dst->shape.rank - 1; i >= 0; i--)
        if (dst->shape.v[i] > 1)
            nest->axes[nest->rank++] = (tvi_axis){dst->shape.v[i], dst->strides[i], src->strides[i],
                                                  indexed ? index->strides[i] : 0};
}

static void drop_unit_axes(tvi_nest *nest)
{
    int kept = 0;
    for (int i = 0; i < nest->rank; i++)
        if (nest->axes[i].size > 1)
            nest->axes[kept++] = nest->axes[i];
    nest->rank = kept;
}

void tvi_nest_narrow(tvi_nest *nest, int axis, int64_t first, int64_t size)
{
    nest->dst_offset += first * nest->axes[axis].dst;
    nest->src_offset += first * nest->axes[axis].src;
    nest->index_offset += first * nest->axes[axis].index;
    nest->axes[axis].size = size;
}

static void make_destination_ascend(tvi_nest *nest)
{
    for (int i = 0; i < nest->rank; i++) {
        tvi_axis *axis = &nest->axes[i];
        if (axis->dst < 0) {
            tvi_nest_narrow(nest, i, axis->size - 1, axis->size);
            *axis = (tvi_axis){axis->size, -axis->dst, -axis->src, -axis->index};
        }
    }
}

static void sort_by_destination_stride(tvi_nest *nest)
{
    for (int i = 1; i < nest->rank; i++) {
        for (int k = i; k > 0 && nest->axes[k - 1].dst > nest->axes[k].dst; k--) {
            tvi_axis outer = nest->axes[k - 1];
            nest->axes[k - 1] = nest->axes[k];
            nest->axes[k] = outer;
        }
    }
}

/// Each step's place must go on evenly by itself, and not by a carry into the next step's bits.
static bool continues_index(const tvi_nest *nest, const tvi_axis *inner, const tvi_axis *outer)
{
    const int64_t start = nest->index_offset;
    for (int64_t seams = nest->index_seams; seams != 0; seams &= seams - 1) {
        int64_t below = (seams & -seams) - 1, first = start & below;
        if (((start + outer->index) & below) - first !=
            (((start + inner->index) & below) - first) * inner->size)
            return false;
    }
    return outer->index == inner->index * inner->size;
}

static void merge_adjacent_axes(tvi_nest *nest)
{
    if (nest->rank == 0)
        return;
    tvi_axis *inner = nest->axes;
    for (const tvi_axis *outer = inner + 1; outer < nest->axes + nest->rank; outer++) {
        if (outer->dst == inner->dst * inner->size && outer->src == inner->src * inner->size &&
            continues_index(nest, inner, outer))
            inner->size *= outer->size;
        else if (++inner != outer)
            *inner = *outer;
    }
    nest->rank = (int)(inner - nest->axes) + 1;
}

void tvi_nest_sort(tvi_nest *nest, const tvi_layout *dst, const tvi_layout *src)
{
    take_long_axes(nest, dst, src, NULL);
    make_destination_ascend(nest);
    sort_by_destination_stride(nest);
}

void tvi_nest_init(tvi_nest *nest, const tvi_layout *dst, const tvi_layout *src,
                   const tvi_index *index)
{
    take_long_axes(nest, dst, src, index);
    make_destination_ascend(nest);
    sort_by_destination_stride(nest);
    merge_adjacent_axes(nest);
}

void tvi_nest_normalize(tvi_nest *nest)
{
    drop_unit_axes(nest);
    make_destination_ascend(nest);
    sort_by_destination_stride(nest);
    merge_adjacent_axes(nest);
}

/// The stride of an axis in a buffer that is packed in the order of one side.
static int64_t packed_stride(const tvi_nest *nest, int axis, int64_t bits, bool like_source)
{
    int64_t own = tvi_abs(nest->axes[axis].src), stride = like_source && own == 0 ? 0 : bits;
    for (int i = 0; i < nest->rank; i++) {
        int64_t other = tvi_abs(nest->axes[i].src);
        if (like_source ? other != 0 && (other < own || (other == own && i < axis)) : i < axis)
            stride *= nest->axes[i].size;
    }
    return stride;
}

void tvi_nest_divide(const tvi_nest *nest, int64_t bits, bool like_source, tvi_nest *first,
                     tvi_nest *second)
{
    const tvi_nest whole = *nest;
    int64_t offset = 0;
    for (int i = 0; i < whole.rank; i++) {
        const tvi_axis *axis = &whole.axes[i];
        int64_t stride = packed_stride(&whole, i, bits, like_source);
        if (like_source && axis->src < 0) {
            offset += stride * (axis->size - 1);
            stride = -stride;
        }
        first->axes[i] = (tvi_axis){stride == 0 ? 1 : axis->size, stride, axis->src,
                                    like_source ? 0 : axis->index};
        second->axes[i] = (tvi_axis){axis->size, axis->dst, stride, like_source ? axis->index : 0};
    }
    first->rank = second->rank = whole.rank;
    first->src_offset = whole.src_offset;
    first->dst_offset = second->src_offset = offset;
    second->dst_offset = whole.dst_offset;
    first->index_offset = second->index_offset = whole.index_offset;
    first->index_seams = second->index_seams = whole.index_seams;
    tvi_nest_normalize(first);
    tvi_nest_normalize(second);
}

int64_t tvi_nest_count(const tvi_nest *nest)
{
    int64_t count = 1;
    for (int i = 0; i < nest->rank; i++)
        count *= nest->axes[i].size;
    return count;
}
