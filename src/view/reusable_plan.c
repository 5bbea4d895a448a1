// tv_plan: the compiled pieces of a copy, kept to be run on other buffers.
#include "base/error.h"
#include "cpu/tuning.h"
#include "view/computed.h"
#include "view/hazards.h"
#include "view/operands.h"
#include "view/overflow.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <tenview/padding.h>
#include <tenview/plan.h>

enum {
    MOST_PIECES = 4096
};

typedef struct piece {
    tvi_plan plan;
    tvi_program program;
    const uint8_t *constant; ///< the source, if it is not the user's buffer
} piece;

/// One side of the plan.
typedef struct operand {
    tv_view *view;            ///< as it was given
    const tvi_storage *whole; ///< NULL if no piece touches a buffer of the user's
    tvi_span span;            ///< of the whole
} operand;

struct tv_plan {
    tvi_visitor visitor;
    operand dst, src;
    tv_copy_options options;
    tvi_operands operands;
    bool walks; ///< some pieces are computed, so none are kept, and each run finds them anew
    piece *pieces;
    size_t count, capacity;
};

static tv_status adopt_buffer(operand *side, const tvi_storage *leaf, const char *role)
{
    if (!tvi_is_memory(leaf) || (side->whole && side->whole != leaf->whole))
        return TVI_FAIL(TV_ERR_UNSUPPORTED,
                        "a reusable plan needs %s to lie in one buffer of memory, wrapped once: "
                        "take its parts as views of that",
                        role);
    side->whole = leaf->whole;
    tvi_layout layout = leaf->whole->layout;
    if (leaf->whole->padding)
        tvi_layout_widen(&layout, leaf->whole->padding, 1);
    side->span = tvi_layout_span(&layout);
    return TV_OK;
}

static tv_status adopt_source(tvi_transfer *transfer, tvi_visitor *visitor)
{
    const tvi_storage *source = transfer->src.storage;
    if (source->class->recipe)
        return tvi_walk_inputs(transfer, visitor);
    return source->constant ? TV_OK
                            : adopt_buffer(&((tv_plan *)visitor)->src, source, "the source");
}

static tv_status add_piece(tvi_transfer *transfer, tvi_visitor *visitor)
{
    tv_plan *plan = (tv_plan *)visitor;
    const tvi_storage *source = transfer->src.storage;
    tvi_target target;
    TV_TRY(tvi_host_target(&target));
    TV_TRY(adopt_buffer(&plan->dst, transfer->dst.storage, "the destination"));
    if (plan->walks)
        return TV_OK;
    if (plan->count == MOST_PIECES)
        return TVI_FAIL(TV_ERR_LIMIT, "a reusable plan can have at most %d pieces", MOST_PIECES);
    piece *pieces = tvi_grow_array(plan->pieces, &plan->capacity, plan->count + 1, sizeof *pieces);
    if (!pieces)
        return tvi_failed();
    plan->pieces = pieces;

    piece *added = &pieces[plan->count++];
    tvi_transfer_plan(transfer, &added->plan);
    tvi_program_init(&added->program, &added->plan, &target);
    added->constant = source->constant ? source->buffer : NULL;
    return tvi_program_reserve(&added->program);
}

static tv_status build(tv_plan *plan, tv_view *dst, tv_view *src)
{
    TV_TRY(tvi_hold(dst));
    plan->dst.view = dst;
    TV_TRY(tvi_hold(src));
    plan->src.view = src;
    const tvi_operands *o = &plan->operands;
    TV_TRY(tvi_operands_init(&plan->operands, dst, src, &plan->options));

    tvi_transfer transfer;
    tvi_hazards hazards;
    tvi_chain chain = {o->step, NULL};
    TV_TRY(tvi_transfer_init(&transfer, o->dst, o->src, &chain));
    TV_TRY(tvi_find_hazards(o->dst, o->src, &hazards));
    if (tv_count(dst) == 0)
        return TV_OK;
    plan->walks = o->src->storage->has_computed;
    plan->visitor.visit = adopt_source;
    TV_TRY(tvi_walk_view(o->src, &plan->visitor));
    plan->visitor.visit = add_piece;
    return tvi_walk(&transfer, &plan->visitor);
}

tv_plan *tv_plan_copy(tv_view *dst, tv_view *src, const tv_copy_options *options)
{
    TVI_TRY_NULL(dst && src ? TV_OK : tvi_null_view());
    tv_plan *plan = tvi_malloc(sizeof *plan);
    if (!plan)
        return NULL;
    *plan = (tv_plan){};
    if (options)
        plan->options = *options;
    if (build(plan, dst, src) == TV_OK)
        return plan;
    tv_plan_free(plan);
    return NULL;
}

void tv_plan_free(tv_plan *plan)
{
    if (!plan)
        return;
    tvi_operands_release(&plan->operands);
    tvi_let_go(plan->dst.view);
    tvi_let_go(plan->src.view);
    free(plan->pieces);
    free(plan);
}

static tv_status run_pieces(const tv_plan *plan, uint8_t *dst, const uint8_t *src,
                            tvi_control *control)
{
    for (const piece *p = plan->pieces; p < plan->pieces + plan->count; p++)
        TV_TRY(tvi_cpu_run(&p->program, &p->plan, dst, p->constant ? p->constant : src, control));
    return TV_OK;
}

static tv_status run(const tv_plan *plan, uint8_t *dst, const uint8_t *src)
{
    const tvi_operands *o = &plan->operands;
    if (plan->count == 0 && !plan->walks)
        return TV_OK;
    // Earlier pieces could overwrite what later ones read, so the source is set aside first.
    uint8_t *saved = NULL;
    tvi_span in = plan->src.span, out = plan->dst.span;
    int64_t distance = (int64_t)((uintptr_t)src - (uintptr_t)dst);
    if (src && plan->count != 1 &&
        tvi_max(out.begin, in.begin + distance) < tvi_min(out.end, in.end + distance)) {
        if (!(saved = tvi_buffer_new((size_t)in.end, TVI_CACHE_LINE, false)))
            return tvi_failed();
        memcpy(saved + in.begin, src + in.begin, (size_t)(in.end - in.begin));
    }

    tvi_copier copier;
    tvi_copier_init(&copier, &plan->options);
    copier.moved[0].whole = plan->src.whole;
    copier.moved[0].buffer = saved ? saved : (uint8_t *)src;
    copier.moved[1].whole = plan->dst.whole;
    copier.moved[1].buffer = dst;
    tv_status status = saved ? tvi_dry_run(&copier, o->src, &o->step) : TV_OK;
    if (status == TV_OK)
        status = plan->walks ? tvi_copier_run(&copier, o->dst, o->src, &o->step)
                             : run_pieces(plan, dst, copier.moved[0].buffer, &copier.control);
    status = tvi_explain_overflow(status, &copier, o->values, &o->step);
    tvi_copier_end(&copier);
    tvi_buffer_free(saved);
    return status;
}

static tv_status check_plan(const tv_plan *plan)
{
    if (plan)
        return TV_OK;
    return tv_last_status() != TV_OK ? tvi_failed() : TVI_FAIL(TV_ERR_ARGUMENT, "plan is NULL");
}

static tv_status check_buffer(const operand *side, const void *buffer, size_t size,
                              const char *role)
{
    if (!side->whole || (buffer && size >= (uint64_t)side->span.end))
        return TV_OK;
    return TVI_FAIL(TV_ERR_ARGUMENT,
                    "the buffer for %s is too small: the plan needs %" PRId64
                    " bytes, and it has %zu",
                    role, side->span.end, buffer ? size : 0);
}

tv_status tv_plan_run(const tv_plan *plan, void *dst, size_t dst_size, const void *src,
                      size_t src_size)
{
    TV_TRY(check_plan(plan));
    TV_TRY(check_buffer(&plan->dst, dst, dst_size, "the destination"));
    TV_TRY(check_buffer(&plan->src, src, src_size, "the source"));
    return run(plan, dst, src);
}

static bool same_padding(const tv_view *view, const tv_padding *planned)
{
    tv_padding padding = tv_padding_of(view);
    return !planned || (tv_extents_equal(&padding.before, &planned->before) &&
                        tv_extents_equal(&padding.after, &planned->after));
}

static bool same_scales(const tv_view *view, const tv_view *planned)
{
    if (!view->scales || !planned->scales)
        return !view->scales;
    return tvi_same_tables(view->scales->gauge.table, planned->scales->gauge.table);
}

/// Finds the address that stands for the planned buffer.
static tv_status buffer_of(const operand *side, const tv_view *view, const char *role,
                           uint8_t **buffer)
{
    *buffer = NULL;
    if (!side->whole)
        return TV_OK;
    const tvi_layout *planned = &side->whole->layout;
    tvi_layout given;
    tvi_lower(view, &given);
    bool same = given.dtype == planned->dtype && given.swapped == planned->swapped &&
                tv_extents_equal(&given.shape, &planned->shape) &&
                same_padding(view, side->whole->padding);
    for (int i = 0; same && i < given.shape.rank; i++)
        same = given.shape.v[i] == 1 || given.strides[i] == planned->strides[i];
    if (!same)
        return TVI_FAIL(TV_ERR_SHAPE,
                        "%s does not have the type, shape, strides and padding of the "
                        "planned buffer, %s %s",
                        role, tvi_types[planned->dtype].name, tvi_quote(&planned->shape).chars);
    if (!same_scales(view, side->view))
        return TVI_FAIL(TV_ERR_ARGUMENT,
                        "%s has scales, but a plan keeps its own: give just the stored codes",
                        role);
    if ((given.offset - planned->offset) % 8 != 0)
        return TVI_FAIL(TV_ERR_SHAPE,
                        "%s starts in the other half of a byte than the planned buffer", role);
    *buffer = view->storage->buffer + (given.offset - planned->offset) / 8;
    return TV_OK;
}

static tv_status run_pinned(const tv_plan *plan, const tv_view *dst, const tv_view *src)
{
    uint8_t *to, *from;
    TV_TRY(buffer_of(&plan->dst, dst, "the destination", &to));
    TV_TRY(buffer_of(&plan->src, src, "the source", &from));
    return run(plan, to, from);
}

tv_status tv_plan_run_views(const tv_plan *plan, tv_view *dst, tv_view *src)
{
    TV_TRY(check_plan(plan));
    TV_TRY(tvi_require(dst, TV_CAN_WRITE, "the destination"));
    TV_TRY(tvi_require(src, TV_CAN_READ, "the source"));
    if (!tv_supports(dst, TV_CAN_ACCESS_MEMORY) || !tv_supports(src, TV_CAN_ACCESS_MEMORY))
        return TVI_FAIL(TV_ERR_CAPABILITY, "a plan runs on views with memory access: give the "
                                           "arrays that lie under the planned views");
    TV_TRY(tvi_pin_both(dst, src));
    tv_status status = run_pinned(plan, dst, src);
    tvi_unpin(dst);
    tvi_unpin(src);
    return status;
}

size_t tv_plan_describe(const tv_plan *plan, char *text, size_t size)
{
    tvi_text out = tvi_text_start(text, size);
    for (size_t i = 0; plan && i < plan->count; i++) {
        tvi_text_add(&out, "%s", i > 0 ? "\n" : "");
        tvi_program_describe(&plan->pieces[i].program, &plan->pieces[i].plan, &out);
    }
    if (plan && plan->walks)
        tvi_text_add(&out, "computed in strips of up to %d KiB, and copied from there",
                     (int)(TVI_STRIP_BYTES / TVI_KIB));
    if (out.length == 0)
        tvi_text_add(&out, "nothing to copy");
    return out.length;
}
