// How coordinates meet the axes of a tensor, and the public calls that ask for its components.
#include "layout/extents.h"
#include "writer/tensor.h"

tv_tensor *tvi_plain_tensor(tv_writer *writer, tvi_memory *memory)
{
    tv_tensor *tensor = tvi_sound(writer) ? tvi_keep(writer, sizeof *tensor) : NULL;
    if (!tensor)
        return NULL;
    const int rank = memory->operand.layout.shape.rank;
    *tensor = (tv_tensor){
        .writer = writer, .memory = memory, .rank = rank, .row_step = 1, .column_step = 1};
    for (int axis = 0; axis < TV_MAX_RANK; axis++) {
        tensor->coordinates[axis] = (tvi_coordinate){axis, axis < rank, TV_EDGE_NONE};
        tensor->order[axis] = axis;
    }
    return tensor;
}

tv_writer *tvi_begin_on(tv_tensor *tensor, const char *operation, int count, tv_tile *const *tiles)
{
    tv_writer *writer = tvi_begin(tensor ? tensor->writer : NULL, operation, count, tiles);
    if (writer && !tensor)
        return TVI_REFUSE(writer, TV_ERR_ARGUMENT, "the tensor is NULL");
    if (writer)
        writer->subject = tensor->memory->operand.name;
    return writer;
}

static tv_axis_set axes_of(const tv_tensor *tensor, int coordinate)
{
    const tvi_coordinate *c = &tensor->coordinates[coordinate];
    tv_axis_set axes = 0;
    for (int i = c->first; i < c->first + c->count; i++)
        axes |= TV_AXIS(tensor->order[i]);
    return axes;
}

tvi_node *tvi_coordinate_size(const tv_tensor *tensor, int coordinate)
{
    return tvi_size(tensor->memory, axes_of(tensor, coordinate));
}

tvi_node *tvi_coordinate_stride(const tv_tensor *tensor, int coordinate)
{
    const tvi_coordinate *c = &tensor->coordinates[coordinate];
    if (c->count == 0)
        return tvi_index_literal(tensor->writer, 0);
    const int *axes = &tensor->order[c->first];
    for (int i = 1; i < c->count; i++) {
        tvi_node *whole = tvi_binary(OP_MUL, tvi_stride(tensor->memory, axes[i]),
                                     tvi_size(tensor->memory, TV_AXIS(axes[i])));
        if (whole->op != OP_CONSTANT ||
            !tvi_equals(tvi_stride(tensor->memory, axes[i - 1]), whole->bits))
            return NULL;
    }
    return tvi_stride(tensor->memory, axes[c->count - 1]);
}

tvi_node *tvi_advance(const tv_tensor *tensor, int coordinate, tvi_node *offset, tvi_node *index)
{
    tvi_node *stride = tvi_coordinate_stride(tensor, coordinate);
    if (stride)
        return tvi_binary(OP_ADD, offset, tvi_binary(OP_MUL, index, stride));
    const tvi_coordinate *c = &tensor->coordinates[coordinate];
    for (int i = c->count - 1; i >= 0; i--) {
        const int axis = tensor->order[c->first + i];
        tvi_node *size = tvi_size(tensor->memory, TV_AXIS(axis));
        tvi_node *along = i > 0 ? tvi_binary(OP_MOD, index, size) : index;
        offset =
            tvi_binary(OP_ADD, offset, tvi_binary(OP_MUL, along, tvi_stride(tensor->memory, axis)));
        index = tvi_binary(OP_DIV, index, size);
    }
    return offset;
}

static tv_status set_order(tv_tensor *sampler, const tv_extents *order)
{
    TV_TRY(tvi_check_extents(order, "the order"));
    tv_axis_set seen = 0;
    bool complete = order->rank == sampler->rank;
    for (int i = 0; i < order->rank && complete; i++) {
        TV_TRY(tvi_resolve_axis(order->v[i], sampler->rank, &sampler->order[i]));
        complete = !(seen & TV_AXIS(sampler->order[i]));
        seen |= TV_AXIS(sampler->order[i]);
    }
    if (!complete)
        return TVI_FAIL(TV_ERR_SHAPE, "the order %s does not list each of %d axes once",
                        tvi_quote(order).chars, sampler->rank);
    return TV_OK;
}

static tv_status set_merge(tv_tensor *sampler, const tv_extents *merge)
{
    TV_TRY(tvi_check_extents(merge, "merge"));
    int first = 0, i = 0;
    for (; i < merge->rank && merge->v[i] >= 1 && merge->v[i] <= sampler->rank - first; i++) {
        sampler->coordinates[i] = (tvi_coordinate){.first = first, .count = (int)merge->v[i]};
        first += (int)merge->v[i];
    }
    if (i < merge->rank || first < sampler->rank)
        return TVI_FAIL(TV_ERR_SHAPE, "merge %s is not positive counts that add up to %d axes",
                        tvi_quote(merge).chars, sampler->rank);
    sampler->rank = merge->rank;
    return TV_OK;
}

static tv_status set_edges(tv_tensor *sampler, const tv_sampler_options *options)
{
    for (int i = 0; i < sampler->rank; i++) {
        tv_edge edge = options->edges[i] ? options->edges[i] : options->edge;
        if ((unsigned)edge > TV_EDGE_PARTIAL_FIRST)
            return TVI_FAIL(TV_ERR_ARGUMENT, "%d is not a tv_edge", (int)edge);
        sampler->coordinates[i].edge = edge ? edge : TV_EDGE_NONE;
    }
    return TV_OK;
}

static tv_status configure(tv_tensor *sampler, const tv_sampler_options *options)
{
    const int last_axis = sampler->rank - 1;
    if (options->order)
        TV_TRY(set_order(sampler, options->order));
    if (options->merge)
        TV_TRY(set_merge(sampler, options->merge));
    TV_TRY(set_edges(sampler, options));
    if (options->row_step < 0 || options->column_step < 0 ||
        tvi_max(options->row_step, options->column_step) > INT32_MAX / TV_MAX_TILE_HEIGHT)
        return TVI_FAIL(TV_ERR_RANGE, "steps are 1 to %d", INT32_MAX / TV_MAX_TILE_HEIGHT);
    sampler->row_step = (int)tvi_max(options->row_step, 1);
    sampler->column_step = (int)tvi_max(options->column_step, 1);
    sampler->fill = options->fill;
    sampler->is_sampler = true;

    if (sampler->memory->operand.kind != TV_OPERAND_IMAGE)
        return TV_OK;
    TVI_ASSUME(last_axis >= 0 && last_axis < TV_MAX_RANK);
    const int last = sampler->rank - 1;
    if (axes_of(sampler, last) != TV_AXIS(last_axis) || sampler->column_step > 1 ||
        sampler->coordinates[last].edge == TV_EDGE_CLAMP)
        return TVI_FAIL(TV_ERR_UNSUPPORTED,
                        "the last axis of an image cannot be moved, merged, dilated or clamped");
    return TV_OK;
}

tv_tensor *tv_k_sampler(tv_tensor *tensor, const tv_sampler_options *options)
{
    const tv_sampler_options defaults = {};
    options = options ? options : &defaults;
    tv_writer *writer = tvi_begin_on(tensor, "sampler", options->fill != NULL, &options->fill);
    if (writer && tensor->is_sampler)
        return TVI_REFUSE(writer, TV_ERR_ARGUMENT, "it is a sampler already");
    tv_tensor *sampler = writer ? tvi_plain_tensor(writer, tensor->memory) : NULL;
    return sampler && tvi_accept(writer, configure(sampler, options)) ? sampler : NULL;
}

const tv_tensor_layout *tv_k_layout(const tv_tensor *tensor)
{
    return tensor ? &tensor->memory->operand.layout : NULL;
}

static bool begin_on_axis(tv_tensor *tensor, const char *operation, int *axis)
{
    return tvi_begin_on(tensor, operation, 0, NULL) &&
           tvi_accept(tensor->writer, tvi_resolve_axis(*axis, tensor->rank, axis));
}

tv_tile *tv_k_size(tv_tensor *tensor, int axis)
{
    return begin_on_axis(tensor, "size", &axis) ? tvi_scalar_tile(tvi_coordinate_size(tensor, axis))
                                                : NULL;
}

tv_tile *tv_k_size_product(tv_tensor *tensor, tv_axis_set axes)
{
    if (!tvi_begin_on(tensor, "size_product", 0, NULL))
        return NULL;
    if (axes != TV_ALL_AXES && (uint64_t)axes >> tensor->rank != 0)
        return TVI_REFUSE(tensor->writer, TV_ERR_RANGE, "it has no axis %d",
                          31 - __builtin_clz(axes));
    tv_axis_set under = 0;
    for (int i = 0; i < tensor->rank; i++)
        under |= axes & TV_AXIS(i) ? axes_of(tensor, i) : 0;
    return tvi_scalar_tile(tvi_size(tensor->memory, under));
}

static bool check_buffer(const tv_tensor *tensor)
{
    if (tensor->memory->operand.kind == TV_OPERAND_IMAGE)
        tvi_refuse(tensor->writer, TV_ERR_CAPABILITY, "the elements of an image have no addresses");
    return tvi_sound(tensor->writer);
}

tv_tile *tv_k_stride(tv_tensor *tensor, int axis)
{
    if (!begin_on_axis(tensor, "stride", &axis) || !check_buffer(tensor))
        return NULL;
    if (tensor->coordinates[axis].count > 1)
        return TVI_REFUSE(tensor->writer, TV_ERR_SHAPE, "coordinate %d merges axes", axis);
    return tvi_scalar_tile(tvi_coordinate_stride(tensor, axis));
}

tv_tile *tv_k_offset(tv_tensor *tensor)
{
    return tvi_begin_on(tensor, "offset", 0, NULL) && check_buffer(tensor)
               ? tvi_scalar_tile(tvi_offset(tensor->memory))
               : NULL;
}
