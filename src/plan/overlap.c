// Overlap of strided layouts. Each question asks for integers x, within bounds, that bring
// the sum of stride * x into a window. That is hard in general, but takes a step for each axis when
// strides nest as they do in real tensors.
#include "plan/overlap.h"

#include "common/arith.h"

enum {
    QUICK_STEPS = 256,
    THOROUGH_STEPS = 1 << 24
};

typedef struct term {
    int64_t stride; ///< positive
    int64_t low, high;
    int64_t least, most; ///< of the sum over this term and the smaller ones
    int64_t unit;        ///< that sum is a multiple of this
    int64_t x;
    int axis;
} term;

typedef struct search {
    int count;
    int64_t steps_left;
    term terms[2 * TV_MAX_RANK + 1]; ///< by descending stride
} search;

/// With `merge`, terms of one stride become one, which keeps windows of one tensor cheap.
static void add_term(search *s, int axis, int64_t stride, int64_t low, int64_t high, bool merge)
{
    if (stride == 0 || low == high)
        return;
    term added = stride > 0 ? (term){.stride = stride, .low = low, .high = high, .axis = axis}
                            : (term){.stride = -stride, .low = -high, .high = -low, .axis = axis};
    for (term *t = s->terms; merge && t < s->terms + s->count; t++) {
        if (t->stride == added.stride) {
            t->low += added.low;
            t->high += added.high;
            return;
        }
    }
    int at = s->count++;
    for (; at > 0 && s->terms[at - 1].stride < added.stride; at--)
        s->terms[at] = s->terms[at - 1];
    s->terms[at] = added;
}

static tvi_answer descend(search *s, term *t, int64_t low, int64_t high, bool must_move)
{
    if (t == s->terms + s->count)
        return low <= 0 && high >= 0 && !must_move ? TVI_YES : TVI_NO;
    if (tvi_floor_div(high, t->unit) * t->unit < low)
        return TVI_NO;
    int64_t first = tvi_max(t->low, tvi_ceil_div(low - t[1].most, t->stride));
    int64_t last = tvi_min(t->high, tvi_floor_div(high - t[1].least, t->stride));
    for (t->x = first; t->x <= last; t->x++) {
        if (--s->steps_left < 0)
            return TVI_UNKNOWN;
        int64_t taken = t->x * t->stride;
        tvi_answer answer = descend(s, t + 1, low - taken, high - taken, must_move && t->x == 0);
        if (answer != TVI_NO)
            return answer;
    }
    return TVI_NO;
}

/// With `must_move`, all x being zero does not count.
static tvi_answer solve(search *s, int64_t low, int64_t high, bool must_move, int64_t steps)
{
    s->steps_left = steps;
    s->terms[s->count].least = s->terms[s->count].most = s->terms[s->count].unit = 0;
    for (int i = s->count - 1; i >= 0; i--) {
        term *t = &s->terms[i];
        t->least = t[1].least + t->low * t->stride;
        t->most = t[1].most + t->high * t->stride;
        t->unit = tvi_gcd(t->stride, t[1].unit);
    }
    return descend(s, s->terms, low, high, must_move);
}

/// True if on that side each axis starts beyond everything that the axes inside it reach.
static bool ascends(const tvi_plan *plan, bool dst)
{
    int64_t reach = tvi_types[dst ? plan->dst_type : plan->src_type].bits;
    for (const tvi_axis *axis = plan->nest.axes; axis < plan->nest.axes + plan->nest.rank; axis++) {
        int64_t stride = dst ? axis->dst : axis->src;
        if (stride < reach)
            return false;
        reach += stride * (axis->size - 1);
    }
    return true;
}

tvi_answer tvi_overlaps_itself(const tvi_plan *plan)
{
    if (ascends(plan, true))
        return TVI_NO;
    int64_t bits = tvi_types[plan->dst_type].bits;
    search s;
    s.count = 0;
    for (int i = 0; i < plan->nest.rank; i++) {
        const tvi_axis *axis = &plan->nest.axes[i];
        if (axis->dst < bits)
            return TVI_YES;
        add_term(&s, i, axis->dst, 1 - axis->size, axis->size - 1, false);
    }
    return solve(&s, 1 - bits, bits - 1, true, THOROUGH_STEPS);
}

bool tvi_may_overlap(const tvi_layout *a, const tvi_layout *b, int64_t distance, bool thorough)
{
    tvi_span in_a = tvi_layout_span(a), in_b = tvi_layout_span(b);
    if (tvi_max(in_a.begin, in_b.begin + distance) >= tvi_min(in_a.end, in_b.end + distance))
        return false;

    search s;
    s.count = 0;
    for (int i = 0; i < a->shape.rank; i++)
        add_term(&s, i, a->strides[i], 0, a->shape.v[i] - 1, true);
    for (int i = 0; i < b->shape.rank; i++)
        add_term(&s, i, -b->strides[i], 0, b->shape.v[i] - 1, true);
    int64_t gap = 8 * distance + b->offset - a->offset;
    return solve(&s, gap - tvi_types[a->dtype].bits + 1, gap + tvi_types[b->dtype].bits - 1, false,
                 thorough ? THOROUGH_STEPS : QUICK_STEPS) != TVI_NO;
}

tvi_answer tvi_find_element(const tvi_layout *layout, int64_t offset, tv_extents *index)
{
    if (tvi_layout_count(layout) == 0)
        return TVI_NO;
    search s;
    s.count = 0;
    index->rank = layout->shape.rank;
    for (int i = 0; i < index->rank; i++) {
        index->v[i] = 0;
        add_term(&s, i, layout->strides[i], 0, layout->shape.v[i] - 1, false);
    }
    tvi_answer answer = solve(&s, offset, offset, false, THOROUGH_STEPS);
    for (int i = 0; answer == TVI_YES && i < s.count; i++)
        index->v[s.terms[i].axis] = tvi_abs(s.terms[i].x);
    return answer;
}

tvi_order tvi_safe_order(const tvi_plan *plan, int64_t distance)
{
    if (!ascends(plan, false))
        return TVI_NO_SAFE_ORDER;
    // How far each element's source lies above its destination, at least and at most.
    const tvi_nest *nest = &plan->nest;
    int64_t least = 8 * distance + nest->src_offset - nest->dst_offset, most = least;
    for (int i = 0; i < nest->rank; i++) {
        int64_t change = (nest->axes[i].src - nest->axes[i].dst) * (nest->axes[i].size - 1);
        *(change < 0 ? &least : &most) += change;
    }
    if (least + tvi_types[plan->src_type].bits >= tvi_types[plan->dst_type].bits)
        return TVI_ASCENDING;
    return most <= 0 ? TVI_DESCENDING : TVI_NO_SAFE_ORDER;
}
