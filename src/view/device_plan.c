// The CPU finds each step's scales through one packed index. A device is given them as tensors,
// which it walks like the source.
#include "view/device_plan.h"

#include "base/error.h"
#include "view/memory.h"

#include <stdlib.h>

static_assert(+TVI_CAST == TV_STEP_CAST && +TVI_AFFINE == TV_STEP_AFFINE &&
                  +TVI_DEQUANTIZE == TV_STEP_DEQUANTIZE && +TVI_QUANTIZE == TV_STEP_QUANTIZE,
              "a step's op is published as its kind");

typedef struct draft {
    tv_device_plan plan;
    tvi_layout dst;
    tv_placement *tensors;
    tv_step steps[TVI_MAX_PLAN_STEPS];
    tvi_allocation *tables[TVI_MAX_PLAN_STEPS];
} draft;

/// Adds a tensor, with its axes in the destination's order. Returns its position.
static int add_tensor(draft *d, const tvi_term *term)
{
    tvi_nest nest;
    tvi_layout sorted = {term->layout.dtype, term->layout.swapped, .offset = 0};
    tvi_nest_sort(&nest, &d->dst, &term->layout);
    sorted.offset = nest.src_offset;
    sorted.shape.rank = nest.rank + term->own_rank;
    for (int i = 0; i < sorted.shape.rank; i++) {
        const int own = i - nest.rank;
        sorted.shape.v[i] = own >= 0 ? term->own_sizes[own] : nest.axes[-1 - own].size;
        sorted.strides[i] = own >= 0 ? term->own_strides[own] : nest.axes[-1 - own].src;
    }
    tv_placement *tensor = &d->tensors[d->plan.tensor_count];
    tensor->buffer = term->allocation->buffer;
    tvi_publish_layout(&tensor->layout, &sorted);
    return d->plan.tensor_count++;
}

static tv_status add_step(draft *d, const tvi_step *step, const tvi_index *index, tv_device *device)
{
    const bool needless = step->overflow == TV_OVERFLOW_ERROR && !tvi_step_can_fail(step);
    tvi_allocation **kept = &d->tables[d->plan.step_count];
    tv_step *added = &d->steps[d->plan.step_count++];
    *added = (tv_step){(tv_step_kind)step->op,
                       step->to,
                       step->rounding,
                       needless ? TV_OVERFLOW_DEFAULT : step->overflow,
                       -1,
                       -1};
    if (step->op == TVI_CAST)
        return TV_OK;

    tvi_term table = {.layout = {step->to == TV_F64 ? TV_F64 : TV_F32, .shape = d->dst.shape}};
    const int64_t bits = tvi_types[table.layout.dtype].bits;
    if (!(table.allocation = *kept = tvi_table_on(device, step->table, (size_t)bits / 8)))
        return tvi_failed();
    if (step->bits > 0) {
        const int64_t first = tvi_step_place(step, index->offset);
        table.layout.offset = first * bits;
        for (int i = 0; i < d->dst.shape.rank; i++)
            if (d->dst.shape.v[i] > 1)
                table.layout.strides[i] =
                    (tvi_step_place(step, index->offset + index->strides[i]) - first) * bits;
    }
    added->scales = add_tensor(d, &table);
    table.layout.offset += step->table->count * bits;
    added->offsets = step->offsets ? add_tensor(d, &table) : -1;
    return TV_OK;
}

static bool can_merge(const draft *d, int outer)
{
    for (const tv_placement *t = d->tensors; t < d->tensors + d->plan.tensor_count; t++)
        if (t->layout.strides.v[outer] !=
            t->layout.strides.v[outer + 1] * t->layout.shape.v[outer + 1])
            return false;
    return true;
}

static void merge_axes(draft *d)
{
    for (int outer = d->tensors->layout.shape.rank - 2; outer >= 0; outer--) {
        if (!can_merge(d, outer))
            continue;
        for (tv_placement *t = d->tensors; t < d->tensors + d->plan.tensor_count; t++) {
            tv_extents *shape = &t->layout.shape, *strides = &t->layout.strides;
            shape->v[outer + 1] *= shape->v[outer];
            strides->rank = --shape->rank;
            for (int i = outer; i < shape->rank; i++) {
                shape->v[i] = shape->v[i + 1];
                strides->v[i] = strides->v[i + 1];
            }
        }
    }
}

void tvi_start_story(const tvi_transfer *piece, const tvi_copier *copier)
{
    fprintf(copier->story, "// %s %s ", tv_dtype_name(piece->dst.storage->layout.dtype),
            tvi_quote(&piece->shape).chars);
}

static tv_status explain(const tvi_transfer *piece, const tv_device_plan *plan, tvi_copier *copier)
{
    const long start = ftell(copier->story);
    tvi_start_story(piece, copier);
    tv_status status =
        TVI_ASK(piece->dst.storage->device, explain, plan, copier->story_flags, copier->story);
    if (status != TV_OK)
        fseek(copier->story, start, SEEK_SET);
    return status;
}

static tv_status run(tv_device *device, const tv_device_plan *plan, tvi_copier *copier)
{
    if (copier->busy != device)
        TV_TRY(tvi_copier_wait(copier));
    copier->busy = device;
    tv_status status = TVI_ASK(device, copy, copier->queue, plan);
    // Any misfit sends the host to look for the first.
    if (status == TV_ERR_OVERFLOW)
        copier->control.misfit.value.dtype = TV_BOOL;
    return status;
}

static tv_status fill_draft(draft *d, const tvi_transfer *piece, const tvi_term *inputs, int count)
{
    tvi_side_lower(&piece->dst, &piece->shape, &d->dst);
    add_tensor(d, &(tvi_term){.allocation = piece->dst.storage->allocation, .layout = d->dst});
    for (int i = 0; i < count; i++) {
        if (d->tensors->layout.shape.rank + inputs[i].own_rank > TV_MAX_RANK)
            return TVI_FAIL(TV_ERR_UNSUPPORTED, "its input would have more than %d axes",
                            TV_MAX_RANK);
        add_tensor(d, &inputs[i]);
    }
    for (const tvi_chain *link = piece->chain; link; link = link->next)
        if (tvi_step_changes(&link->step))
            TV_TRY(add_step(d, &link->step, &piece->index, piece->dst.storage->device));
    merge_axes(d);
    return TV_OK;
}

tv_status tvi_offer_plan(const tvi_transfer *piece, tv_method method, const tvi_term *inputs,
                         int count, tvi_copier *copier)
{
    size_t most = 1 + (size_t)count;
    for (const tvi_chain *link = piece->chain; link; link = link->next)
        most += 2;
    draft d = {.tensors = tvi_malloc(most * sizeof(tv_placement))};
    if (!d.tensors)
        return tvi_failed();
    d.plan = (tv_device_plan){.method = method, .tensors = d.tensors, .steps = d.steps};
    tv_status status = fill_draft(&d, piece, inputs, count);
    if (status == TV_OK)
        status = copier->story ? explain(piece, &d.plan, copier)
                               : run(piece->dst.storage->device, &d.plan, copier);
    for (int i = 0; i < d.plan.step_count; i++)
        tvi_allocation_release(d.tables[i]);
    free(d.tensors);
    return status;
}

tv_status tvi_offer_piece(const tvi_transfer *piece, tvi_copier *copier)
{
    tvi_term source = {.allocation = piece->src.storage->allocation};
    tvi_side_lower(&piece->src, &piece->shape, &source.layout);
    return tvi_offer_plan(piece, TV_METHOD_READ, &source, 1, copier);
}
