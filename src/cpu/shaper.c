// Shares out the axes of a nest between the rows and the columns of a tile.
#include "cpu/shaper.h"

static void reverse_axis(tvi_shaper *b, int index)
{
    tvi_axis *axis = &b->axes[index];
    b->s->dst_offset += axis->dst * (axis->size - 1);
    b->s->src_offset += axis->src * (axis->size - 1);
    b->s->index_offset += axis->index * (axis->size - 1);
    *axis = (tvi_axis){axis->size, -axis->dst, -axis->src, -axis->index};
}

void tvi_clear_tile(tvi_shaper *b)
{
    tvi_schedule *s = b->s;
    for (int i = 0; i < b->rank; i++) {
        b->owner[i] = NULL;
        if (b->axes[i].dst < 0)
            reverse_axis(b, i);
    }
    s->rows.rank = s->columns.rank = 0;
    s->rows.count = s->columns.count = 1;
    s->width = s->src_width;
    s->crowded = s->staged = s->convert_first = false;
    s->sifting = NULL;
}

int tvi_fastest_in_source(const tvi_shaper *b)
{
    int best = -1;
    for (int i = 0; i < b->rank; i++)
        if (!b->owner[i] && b->axes[i].src != 0 &&
            (best < 0 || tvi_abs(b->axes[i].src) < tvi_abs(b->axes[best].src)))
            best = i;
    return best;
}

int tvi_next_axis(const tvi_shaper *b, const tvi_run *run, tvi_rule how)
{
    if (how == TVI_NEXT_IN_SRC)
        return tvi_fastest_in_source(b);
    for (int i = 0; i < b->rank; i++) {
        if (b->owner[i])
            continue;
        if (how == TVI_NEXT_IN_DST ||
            (how == TVI_DENSE_IN_DST ? b->axes[i].dst == run->count * b->s->dst_width
                                     : tvi_abs(b->axes[i].src) == run->count * b->s->src_width))
            return i;
    }
    return -1;
}

/// A block of at most about `wanted` that leaves no sliver at the end of the axis. `inner` cells go
/// with each index; where it can, the block holds a multiple of 32 cells, as the kernels like.
static int64_t even_block(int64_t size, int64_t wanted, int64_t inner)
{
    if (wanted <= 1)
        return 1;
    int64_t block = tvi_ceil_div(size, tvi_ceil_div(size, wanted)), unit = 32 / tvi_gcd(inner, 32);
    return tvi_min(tvi_ceil_div(block, unit) * unit, wanted);
}

bool tvi_take_axis(tvi_shaper *b, tvi_run *run, int index, int64_t target)
{
    TVI_ASSUME(run);
    const tvi_axis *axis = &b->axes[index];
    int64_t before = b->owner[index] ? b->taken[index] : 1, inner = run->count / before;
    int64_t size = 2 * inner * axis->size <= 3 * target
                       ? axis->size
                       : even_block(axis->size, target / inner, inner);
    if (size <= before)
        return false;
    if (!b->owner[index])
        run->rank++;
    b->owner[index] = run;
    b->taken[index] = size;
    run->axes[run->rank - 1] = (tvi_axis){size, axis->dst, axis->src, axis->index};
    run->count = inner * size;
    return size == axis->size;
}

int tvi_open_axis(const tvi_shaper *b, const tvi_run *run)
{
    for (int i = 0; i < b->rank; i++)
        if (b->owner[i] == run && b->taken[i] < b->axes[i].size)
            return i;
    return -1;
}

void tvi_grow_run(tvi_shaper *b, tvi_run *run, tvi_rule how, int64_t target)
{
    int index = tvi_open_axis(b, run);
    if (index >= 0 && !tvi_take_axis(b, run, index, target))
        return;
    while (run->count < target && (index = tvi_next_axis(b, run, how)) >= 0) {
        // Rows may go anywhere, so a column that runs backwards is simply read from its other end.
        if (how == TVI_DENSE_IN_SRC && b->axes[index].src < 0)
            reverse_axis(b, index);
        if (!tvi_take_axis(b, run, index, target))
            return;
    }
}
