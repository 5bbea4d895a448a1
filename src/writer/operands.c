// Declaring tensors, scalars and local arrays, and the parameters that stand for their components.
#include "base/text.h"
#include "layout/extents.h"
#include "writer/kernel.h"
#include "writer/tensor.h"

#include <stdio.h>
#include <string.h>

enum {
    LARGEST_ALIGNMENT_BITS = 1024, ///< that of long16, which OpenCL gives every buffer
    LARGEST_LOCAL_ARRAY = 1 << 24  ///< elements; far above any device's
};

static bool is_taken(const tv_writer *writer, const char *name)
{
    for (int i = 0; i < writer->memory_count; i++)
        if (strcmp(writer->memories[i]->operand.name, name) == 0)
            return true;
    return false;
}

static tvi_memory *declare(tv_writer *writer, const char *operation, const char *name)
{
    if (!tvi_begin(writer, operation, 0, NULL))
        return NULL;
    const char *stem = writer->subject = tvi_identifier(writer, name, operation);
    if (writer->memory_count == TV_MAX_OPERANDS)
        return TVI_REFUSE(writer, TV_ERR_LIMIT, "a kernel declares at most %d", TV_MAX_OPERANDS);
    tvi_memory *memory = tvi_keep(writer, sizeof *memory);
    if (!memory)
        return NULL;
    tv_operand *operand = &memory->operand;
    *operand = (tv_operand){.alignment_bits = 8, .row_multiple = 1, .base_alignment = 1};
    snprintf(operand->name, sizeof operand->name, "%s", stem);
    for (int n = 2; is_taken(writer, operand->name); n++)
        snprintf(operand->name, sizeof operand->name, "%s%d", stem, n);
    memory->node = tvi_emit(writer, OP_MEMORY, TV_NO_DTYPE, 0, 0, NULL);
    memory->node->memory = memory;
    writer->memories[writer->memory_count++] = memory;
    return memory;
}

static void name_parameter(tv_parameter *facts, const tvi_memory *memory)
{
    static const char *const COMPONENTS[] = {"data", "size", "stride", "offset"};
    const char *suffix =
        memory->operand.kind == TV_OPERAND_SCALAR ? "value" : COMPONENTS[facts->component];
    tvi_text text = tvi_text_start(facts->name, sizeof facts->name);
    tvi_text_add(&text, "%s_%s", memory->operand.name, suffix);
    for (tv_axis_set axes = facts->axes; axes; axes &= axes - 1)
        tvi_text_add(&text, "%s%d", axes == facts->axes ? "" : "x", __builtin_ctz(axes));
}

/// Finds or adds a parameter. They are kept sorted, so that the order of calls does not show.
static tvi_node *parameter(tvi_memory *memory, tv_component component, tv_axis_set axes, int zeros)
{
    tv_writer *writer = memory->node->writer;
    tvi_parameter **link = &memory->parameters;
    for (; *link && (*link)->facts.component <= component; link = &(*link)->next) {
        if ((*link)->facts.component == component && (*link)->facts.axes == axes)
            return (*link)->node;
        if ((*link)->facts.component == component && (*link)->facts.axes > axes)
            break;
    }
    tvi_parameter *added = tvi_keep(writer, sizeof *added);
    if (!added)
        return &writer->nothing;
    *added = (tvi_parameter){{.component = component, .axes = axes}, memory->node, *link};
    *link = added;
    name_parameter(&added->facts, memory);
    if (component != TV_COMPONENT_DATA)
        added->node = tvi_emit(writer, OP_PARAMETER, tvi_index_type(writer), 1, 0, NULL);
    added->node->text = added->facts.name;
    added->node->zeros = zeros;
    return added->node;
}

tvi_node *tvi_size(tvi_memory *memory, tv_axis_set axes)
{
    const tv_operand *operand = &memory->operand;
    if ((axes & ~operand->fixed_sizes) == 0)
        return tvi_index_literal(memory->node->writer, tvi_size_product(&operand->layout, axes));
    bool has_rows = axes & TV_AXIS(operand->layout.shape.rank - 1);
    return parameter(memory, TV_COMPONENT_SIZE, axes,
                     has_rows ? __builtin_ctz((unsigned)operand->row_multiple) : 0);
}

static tvi_node *distance(tvi_memory *memory, tv_component component, tv_axis_set axes, bool fixed,
                          int64_t bits)
{
    const int unit = tvi_unit_of(memory->operand.layout.dtype);
    if (fixed)
        return tvi_index_literal(memory->node->writer, bits / unit);
    return parameter(memory, component, axes,
                     __builtin_ctz((unsigned)(memory->operand.alignment_bits / unit)));
}

tvi_node *tvi_stride(tvi_memory *memory, int axis)
{
    const tv_operand *operand = &memory->operand;
    // In an image, distances count rows: those of the axes between this one and the last.
    if (operand->kind == TV_OPERAND_IMAGE) {
        tv_axis_set between = 0;
        for (int i = axis + 1; i < operand->layout.shape.rank - 1; i++)
            between |= TV_AXIS(i);
        return tvi_size(memory, between);
    }
    return distance(memory, TV_COMPONENT_STRIDE, TV_AXIS(axis),
                    operand->fixed_strides & TV_AXIS(axis), operand->layout.strides.v[axis]);
}

tvi_node *tvi_offset(tvi_memory *memory)
{
    return distance(memory, TV_COMPONENT_OFFSET, 0, memory->operand.fixed_offset,
                    memory->operand.layout.offset);
}

static bool is_aligned(const tv_operand *operand, int bits)
{
    const tv_tensor_layout *layout = &operand->layout;
    bool aligned = operand->fixed_offset || layout->offset % bits == 0;
    for (int axis = 0; axis < layout->shape.rank; axis++)
        aligned &= operand->fixed_strides & TV_AXIS(axis) || layout->shape.v[axis] <= 1 ||
                   layout->strides.v[axis] % bits == 0;
    return aligned;
}

static void assume_alignment(tv_writer *writer, tv_operand *operand, int asked)
{
    const tv_tensor_layout *layout = &operand->layout;
    const int unit = tvi_unit_of(layout->dtype), last = layout->shape.rank - 1;
    int bits = asked ? asked : (int)tvi_max(tvi_bits_of(tvi_types[layout->dtype].part), 8);
    if (bits < 4 || bits > LARGEST_ALIGNMENT_BITS || (bits & (bits - 1)) != 0) {
        tvi_refuse(writer, TV_ERR_ARGUMENT, "alignment_bits is %d, not a power of two from 4 to %d",
                   bits, LARGEST_ALIGNMENT_BITS);
        return;
    }
    if (asked && !is_aligned(operand, bits))
        tvi_refuse(writer, TV_ERR_SHAPE, "strides %s and offset %lld are not aligned to %d bits",
                   tvi_quote(&layout->strides).chars, (long long)layout->offset, bits);
    operand->alignment_bits = is_aligned(operand, bits) && bits > unit ? bits : unit;
    if (unit == 4 && operand->alignment_bits > 4 && last >= 0 && layout->strides.v[last] == 4 &&
        layout->shape.v[last] % 2 == 0)
        operand->row_multiple = 2;
}

static void assume_buffer(tv_writer *writer, tv_operand *operand, const tv_tensor_options *options)
{
    const int last = operand->layout.shape.rank - 1;
    operand->fixed_strides = options->fixed_strides;
    operand->fixed_offset = options->fixed_offset;
    if (!options->dynamic_inner_stride && last >= 0 &&
        operand->layout.strides.v[last] == tvi_bits_of(operand->layout.dtype))
        operand->fixed_strides |= TV_AXIS(last);
    assume_alignment(writer, operand, options->alignment_bits);
}

static void assume_image(tv_writer *writer, tv_operand *operand)
{
    const tv_dtype dtype = operand->layout.dtype;
    const tv_extents *shape = &operand->layout.shape;
    bool integer = tvi_is_integer(dtype) && tvi_bits_of(dtype) >= 8 && tvi_bits_of(dtype) <= 32;
    if (!integer && dtype != TV_F16 && dtype != TV_F32)
        tvi_refuse(writer, TV_ERR_TYPE, "an image cannot hold %s", tv_dtype_name(dtype));
    if (shape->rank < 1 || shape->v[shape->rank - 1] % 4 != 0)
        tvi_refuse(writer, TV_ERR_SHAPE, "the last axis of %s is not whole pixels of 4 elements",
                   tvi_quote(shape).chars);
    operand->kind = TV_OPERAND_IMAGE;
    operand->fixed_offset = true;
    operand->row_multiple = 4;
}

static tv_tensor *describe(tv_writer *writer, tvi_memory *memory, const tv_tensor_layout *layout,
                           const tv_tensor_options *options)
{
    const tv_tensor_options defaults = {};
    options = options ? options : &defaults;
    memory->streamed = options->streamed;
    tv_operand *operand = &memory->operand;
    tvi_reach reach;
    if (!tvi_accept(writer, tvi_take_layout(&operand->layout, &reach, layout, options->image)))
        return NULL;
    if (reach.is_wide && writer->index_settled && writer->index_dtype != TV_I64)
        return TVI_REFUSE(
            writer, TV_ERR_LIMIT,
            "it needs 64-bit indices, but 32-bit ones are in use; declare it earlier");
    writer->index_dtype = reach.is_wide ? TV_I64 : writer->index_dtype;
    memory->held = tvi_held_type(layout->dtype);
    operand->fixed_sizes = options->fixed_sizes;
    if (options->image)
        assume_image(writer, operand);
    else
        assume_buffer(writer, operand, options);
    parameter(memory, TV_COMPONENT_DATA, 0, 0);
    return tvi_plain_tensor(writer, memory);
}

tv_tensor *tv_k_tensor(tv_writer *writer, const char *name, const tv_tensor_layout *layout,
                       const tv_tensor_options *options)
{
    tvi_memory *memory = declare(writer, "tensor", name);
    return memory ? describe(writer, memory, layout, options) : NULL;
}

tv_tensor *tv_k_tensor_like(tv_writer *writer, const char *name, const tv_view *view,
                            const tv_tensor_options *options)
{
    tvi_memory *memory = declare(writer, "tensor", name);
    tv_tensor_layout layout;
    if (!memory || !tvi_accept(writer, tv_tensor_layout_of(view, &layout)))
        return NULL;
    return describe(writer, memory, &layout, options);
}

tv_tensor *tv_k_local(tv_writer *writer, const char *name, tv_dtype dtype, const tv_extents *shape)
{
    tvi_memory *memory = declare(writer, "local", name);
    tv_tensor_layout layout;
    if (!memory || !tvi_accept(writer, tv_tensor_layout_packed(&layout, dtype, shape)))
        return NULL;
    int64_t count = tvi_size_product(&layout, TV_ALL_AXES);
    if (count < 1 || count > LARGEST_LOCAL_ARRAY)
        return TVI_REFUSE(writer, TV_ERR_LIMIT, "shape %s does not have 1 to %d elements",
                          tvi_quote(shape).chars, LARGEST_LOCAL_ARRAY);
    memory->local = true;
    memory->length = count * tvi_parts_of(dtype);
    const tv_tensor_options all_fixed = {
        .fixed_sizes = TV_ALL_AXES, .fixed_strides = TV_ALL_AXES, .fixed_offset = true};
    return describe(writer, memory, &layout, &all_fixed);
}

tv_tile *tv_k_argument(tv_writer *writer, const char *name, tv_dtype dtype)
{
    tvi_memory *memory = declare(writer, "argument", name);
    tv_tile *tile = memory ? tvi_tile_new(writer, dtype, 1, 1) : NULL;
    if (!tile)
        return NULL;
    memory->operand.kind = TV_OPERAND_SCALAR;
    memory->operand.layout.dtype = dtype;
    memory->node =
        tvi_emit(writer, OP_PARAMETER, tvi_held_type(dtype), tvi_parts_of(dtype), 0, NULL);
    tvi_node *value = parameter(memory, TV_COMPONENT_DATA, 0, 0);
    for (int part = 0; part < tvi_parts_of(dtype); part++)
        tile->rows->parts[part] = tvi_lanes(value, part, 1, 1);
    if (tvi_bits_of(dtype) == 4)
        tile->rows->parts[0] = tvi_with(OP_AND, value, 15);
    tile->name = memory->operand.name;
    return tvi_result(tile);
}
