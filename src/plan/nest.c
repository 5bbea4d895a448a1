// Normalising a loop nest.
#include "plan/nest.h"

static void take_long_axes(tvi_nest *nest, const tvi_layout *dst, const tvi_layout *src)
{
    nest->rank = 0;
    nest->dst_offset = dst->offset;
    nest->src_offset = src->offset;
    for (int i = dst->shape.rank - 1; i >= 0; i--)
        if (dst->shape.v[i] > 1)
            nest->axes[nest->rank++] =
                (tvi_axis){dst->shape.v[i], dst->strides[i], src->strides[i]};
}

static void make_destination_ascend(tvi_nest *nest)
{
    for (tvi_axis *axis = nest->axes; axis < nest->axes + nest->rank; axis++) {
        if (axis->dst < 0) {
            nest->dst_offset += axis->dst * (axis->size - 1);
            nest->src_offset += axis->src * (axis->size - 1);
            axis->dst = -axis->dst;
            axis->src = -axis->src;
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

static void merge_adjacent_axes(tvi_nest *nest)
{
    if (nest->rank == 0)
        return;
    tvi_axis *inner = nest->axes;
    for (const tvi_axis *outer = inner + 1; outer < nest->axes + nest->rank; outer++) {
        if (outer->dst == inner->dst * inner->size && outer->src == inner->src * inner->size)
            inner->size *= outer->size;
        else if (++inner != outer)
            *inner = *outer;
    }
    nest->rank = (int)(inner - nest->axes) + 1;
}

void tvi_nest_sort(tvi_nest *nest, const tvi_layout *dst, const tvi_layout *src)
{
    take_long_axes(nest, dst, src);
    make_destination_ascend(nest);
    sort_by_destination_stride(nest);
}

void tvi_nest_init(tvi_nest *nest, const tvi_layout *dst, const tvi_layout *src)
{
    tvi_nest_sort(nest, dst, src);
    merge_adjacent_axes(nest);
}

int64_t tvi_nest_count(const tvi_nest *nest)
{
    int64_t count = 1;
    for (int i = 0; i < nest->rank; i++)
        count *= nest->axes[i].size;
    return count;
}
