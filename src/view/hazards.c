// Lists the footprints of the destination's pieces, and holds them against each other and against
// those of the source.
#include "view/hazards.h"

#include "base/error.h"
#include "plan/overlap.h"
#include "view/computed.h"
#include "view/device.h"
#include "view/foreign.h"

#include <stdlib.h>
#include <string.h>

/// The elements that a piece touches in one leaf.
typedef struct footprint {
    uint64_t space[2]; ///< zeros for host memory; otherwise which buffer or storage
    const tvi_storage *storage;
    int64_t base;       ///< the address of the layout's buffer
    int64_t begin, end; ///< addresses
    const struct footprint
        *longer;  ///< the nearest before this one in the sorted list that ends later
    bool of_file; ///< it stands for all of the file that its memory maps
    tvi_layout layout;
} footprint;

typedef struct survey {
    tvi_visitor visitor;
    tvi_hazards *hazards;
    footprint *list;
    size_t count, capacity;
    const tvi_storage *mapped; ///< the last leaf of the destination that maps a file
    int64_t period;            ///< if not 0, addresses in memory count modulo this many bytes
} survey;

static tv_status take_footprint(footprint *f, const tvi_transfer *piece)
{
    f->storage = piece->src.storage;
    f->base = (int64_t)(uintptr_t)f->storage->buffer;
    f->space[0] = f->space[1] = 0;
    f->of_file = false;
    tvi_side_lower(&piece->src, &piece->shape, &f->layout);
    tvi_span span = tvi_layout_span(&f->layout);
    if (tvi_is_on_device(f->storage)) {
        TV_TRY(tvi_check_unmapped(f->storage->allocation));
        f->space[0] = (uintptr_t)f->storage->allocation->buffer.handle;
        f->space[1] = (uintptr_t)f->storage->device->ops;
    } else if (!tvi_is_memory(f->storage)) {
        const tvi_foreign *foreign = tvi_as_foreign(f->storage);
        memcpy(f->space, foreign->identity, sizeof f->space);
        if (foreign->ops.identify)
            TV_TRY(foreign->ops.identify(foreign->context, f->space));
        // Storages of one identity may place their elements anywhere in it.
        if (f->space[0] || f->space[1])
            span = (tvi_span){0, INT64_MAX};
        else
            f->space[0] = f->space[1] = (uintptr_t)f->storage;
    }
    f->begin = f->base + span.begin;
    f->end = f->base + span.end;
    return TV_OK;
}

/// Memory that maps a file has a second footprint, which this makes of the first.
static void widen_to_file(footprint *f)
{
    memcpy(f->space, f->storage->whole->identity, sizeof f->space);
    f->of_file = true;
    f->begin = 0;
    f->end = INT64_MAX;
}

/// Windows side by side in one tensor all span most of it, but differ within a row. Returns the
/// length of that row if the first two footprints are like that, and otherwise 0.
static int64_t find_period(const survey *s)
{
    if (s->count < 2 || !tvi_has_strides(s->list->storage) || s->list[1].of_file ||
        tvi_max(s->list[0].begin, s->list[1].begin) >= tvi_min(s->list[0].end, s->list[1].end))
        return 0;
    tvi_nest nest;
    tvi_nest_init(&nest, &s->list->layout, &s->list->layout, NULL);
    int64_t apart = 8 * tvi_abs(s->list[1].begin - s->list[0].begin);
    for (int i = 0; i < nest.rank; i++)
        if (nest.axes[i].dst > apart)
            return nest.axes[i].dst / 8;
    return 0;
}

static void fold_footprint(footprint *f, int64_t period)
{
    if (period == 0 || !tvi_has_strides(f->storage) || f->of_file)
        return;
    tvi_layout within = f->layout;
    for (int i = 0; i < within.shape.rank; i++)
        if (within.strides[i] % (8 * period) == 0)
            within.shape.v[i] = 1;
    tvi_span span = tvi_layout_span(&within);
    f->begin = (int64_t)((uint64_t)(f->base + span.begin) % (uint64_t)period);
    f->end = f->begin + span.end - span.begin;
    if (f->end > period) {
        f->begin = 0;
        f->end = period;
    }
}

static bool is_same_mapping(const tvi_storage *a, const tvi_storage *b)
{
    return a == b || (a->mapping && a->mapping == b->mapping);
}

static bool collide(const footprint *a, const footprint *b, bool thorough)
{
    // Within one mapping, addresses tell. And a doubt is no ground to refuse a destination.
    if (a->of_file || b->of_file)
        return !thorough &&
               (a->of_file != b->of_file || !is_same_mapping(a->storage->whole, b->storage->whole));
    if (!tvi_has_strides(a->storage) && a->storage != b->storage)
        return true;
    return tvi_may_overlap(&a->layout, &b->layout, b->base - a->base, thorough);
}

static int compare_places(const footprint *a, const footprint *b, int64_t address)
{
    int by_space = memcmp(a->space, b->space, sizeof a->space);
    return by_space != 0 ? by_space : (a->begin > address) - (a->begin < address);
}

static int compare_footprints(const void *a, const void *b)
{
    return compare_places(a, b, ((const footprint *)b)->begin);
}

/// The first of `count` sorted footprints that collides with `f`, or NULL.
static const footprint *find_collision(const footprint *list, size_t count, const footprint *f,
                                       bool thorough)
{
    size_t low = 0, high = count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (compare_places(&list[middle], f, f->end) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    const footprint *other = low > 0 ? &list[low - 1] : NULL;
    while (other && memcmp(other->space, f->space, sizeof f->space) == 0) {
        if (other->end <= f->begin)
            other = other->longer;
        else if (collide(other, f, thorough))
            return other;
        else
            other = other > list ? other - 1 : NULL;
    }
    return NULL;
}

static tv_status add_destination(tvi_transfer *piece, tvi_visitor *visitor)
{
    survey *s = (survey *)visitor;
    footprint *list = tvi_grow_array(s->list, &s->capacity, s->count + 2, sizeof *list);
    if (!list)
        return tvi_failed();
    s->list = list;
    footprint *f = &list[s->count++];
    TV_TRY(take_footprint(f, piece));
    s->hazards->lasting_damage |=
        tvi_is_foreign(f->storage) && !tvi_as_foreign(f->storage)->disposable;
    const tvi_storage *whole = f->storage->whole;
    if (whole->has_mapped && !(s->mapped && is_same_mapping(s->mapped, whole))) {
        s->mapped = whole;
        list[s->count] = *f;
        widen_to_file(&list[s->count++]);
    }

    tvi_plan plan;
    tvi_plan_init(&plan, &f->layout, &f->layout, NULL, NULL);
    return tvi_check_destination(&plan);
}

static tv_status check_source(tvi_transfer *piece, tvi_visitor *visitor)
{
    survey *s = (survey *)visitor;
    for (const tvi_chain *link = piece->chain; link; link = link->next)
        s->hazards->can_fail |= tvi_step_can_fail(&link->step);
    if (piece->src.storage->class->recipe)
        return tvi_walk_inputs(piece, visitor);
    footprint f;
    TV_TRY(take_footprint(&f, piece));
    fold_footprint(&f, s->period);
    s->hazards->overlap = s->hazards->overlap || find_collision(s->list, s->count, &f, false);
    if (f.storage->has_mapped && !s->hazards->overlap) {
        widen_to_file(&f);
        s->hazards->overlap = find_collision(s->list, s->count, &f, false);
    }
    return TV_OK;
}

static tv_status run_survey(survey *s, const tv_view *dst, const tv_view *src)
{
    s->visitor.visit = add_destination;
    TV_TRY(tvi_walk_view(dst, &s->visitor));
    s->period = find_period(s);
    for (size_t i = 0; i < s->count; i++)
        fold_footprint(&s->list[i], s->period);
    if (s->count > 1)
        qsort(s->list, s->count, sizeof *s->list, compare_footprints);
    for (size_t i = 0; i < s->count; i++) {
        footprint *f = &s->list[i];
        if (find_collision(s->list, i, f, true))
            return TVI_FAIL(TV_ERR_ARGUMENT,
                            "the destination overlaps itself: two of its parts share elements");
        f->longer = i > 0 ? f - 1 : NULL;
        while (f->longer && f->longer->end <= f->end)
            f->longer = f->longer->longer;
    }
    s->visitor.visit = check_source;
    return tvi_walk_view(src, &s->visitor);
}

tv_status tvi_find_hazards(const tv_view *dst, const tv_view *src, tvi_hazards *hazards)
{
    *hazards = (tvi_hazards){};
    survey s = {.hazards = hazards};
    tv_status status = run_survey(&s, dst, src);
    free(s.list);
    return status;
}
