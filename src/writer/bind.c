// Holding the operands of a launch against what a kernel assumes, and working out its parameters.
#include "writer/kernel.h"

#include "base/error.h"
#include "common/arith.h"
#include "layout/extents.h"

#include <inttypes.h>
#include <string.h>

tv_status tvi_convert_scalar(tv_scalar *value, tv_dtype dtype, const tv_cast_options *options)
{
    TV_TRY(tvi_check_dtype(dtype));
    if (value->dtype == dtype)
        return TV_OK;
    tv_scalar result = {.dtype = dtype};
    tv_cast_options given = options ? *options : (tv_cast_options){};
    tv_dtype source_type = value->dtype ? value->dtype : TV_U8;
    TV_AUTO tv_view *from =
        tv_wrap(value->bytes, sizeof value->bytes, source_type, TV_EXTENTS(), NULL);
    TV_AUTO tv_view *to = tv_wrap(result.bytes, sizeof result.bytes, dtype, TV_EXTENTS(), NULL);
    tv_status status = tv_copy(
        to, from, &(tv_copy_options){.rounding = given.rounding, .overflow = given.overflow});
    if (status == TV_OK)
        *value = result;
    if (status != TV_ERR_OVERFLOW)
        return status;
    char text[80];
    tv_scalar_text(value, text, sizeof text);
    return TVI_FAIL(status, "%s does not fit %s", text, tv_dtype_name(dtype));
}

static tv_status bind_scalar(const tv_operand *operand, const tv_binding *binding, tv_scalar *value)
{
    const tv_dtype dtype = operand->layout.dtype;
    if (binding->layout)
        return TVI_FAIL(TV_ERR_TYPE, "it is a scalar, but was given a tensor");
    if (binding->scalar.dtype == TV_NO_DTYPE)
        return TVI_FAIL(TV_ERR_TYPE, "it is a scalar, but was given none");
    if (tv_dtype_kind(binding->scalar.dtype) == TV_KIND_FLOAT && tvi_is_integer(dtype))
        return TVI_FAIL(TV_ERR_TYPE, "it is %s, but was given %s", tv_dtype_name(dtype),
                        tv_dtype_name(binding->scalar.dtype));
    *value = binding->scalar;
    return tvi_convert_scalar(value, dtype, &(tv_cast_options){.overflow = TV_OVERFLOW_ERROR});
}

static tv_status check_kind(const tv_tensor_layout *assumed, const tv_tensor_layout *layout)
{
    if (layout->dtype != assumed->dtype)
        return TVI_FAIL(TV_ERR_TYPE, "it is %s, but the kernel was written for %s",
                        tv_dtype_name(layout->dtype), tv_dtype_name(assumed->dtype));
    if (layout->byte_order != assumed->byte_order)
        return TVI_FAIL(TV_ERR_TYPE, "the kernel was written for the other byte order");
    if (layout->shape.rank != assumed->shape.rank)
        return TVI_FAIL(TV_ERR_SHAPE, "it has shape %s, but the kernel was written for rank %d",
                        tvi_quote(&layout->shape).chars, assumed->shape.rank);
    return TV_OK;
}

/// `what` is a stride or the offset, in bits.
static tv_status check_distance(const tv_operand *operand, const char *what, bool fixed,
                                int64_t assumed, int64_t bits)
{
    if (fixed && bits != assumed)
        return TVI_FAIL(TV_ERR_SHAPE,
                        "%s is %" PRId64 " bits, but the kernel has it fixed at %" PRId64, what,
                        bits, assumed);
    if (!fixed && bits % operand->alignment_bits != 0)
        return TVI_FAIL(TV_ERR_SHAPE,
                        "%s is %" PRId64 " bits, but the kernel assumes an alignment of %d", what,
                        bits, operand->alignment_bits);
    return TV_OK;
}

static tv_status check_geometry(const tv_operand *operand, const tv_tensor_layout *layout,
                                bool empty)
{
    const tv_tensor_layout *assumed = &operand->layout;
    const bool has_strides = operand->kind == TV_OPERAND_BUFFER && !empty;
    for (int axis = 0; axis < layout->shape.rank; axis++) {
        const int64_t size = layout->shape.v[axis], stride = layout->strides.v[axis];
        if (operand->fixed_sizes & TV_AXIS(axis) && size != assumed->shape.v[axis])
            return TVI_FAIL(TV_ERR_SHAPE,
                            "axis %d has size %" PRId64 ", but the kernel has it fixed at %" PRId64,
                            axis, size, assumed->shape.v[axis]);
        if (axis == layout->shape.rank - 1 && size % operand->row_multiple != 0)
            return TVI_FAIL(TV_ERR_SHAPE,
                            "axis %d has size %" PRId64 ", but the kernel assumes a multiple of %d",
                            axis, size, operand->row_multiple);
        if (size == 1 || !has_strides)
            continue;
        if (stride == 0 && operand->written)
            return TVI_FAIL(TV_ERR_SHAPE, "it is written, but repeats its elements on axis %d",
                            axis);
        if (check_distance(operand, "the stride", operand->fixed_strides & TV_AXIS(axis),
                           assumed->strides.v[axis], stride) != TV_OK)
            return TVI_FAIL(TV_ERR_SHAPE, "on axis %d, %s", axis, tv_last_error());
    }
    return has_strides ? check_distance(operand, "the offset", operand->fixed_offset,
                                        assumed->offset, layout->offset)
                       : TV_OK;
}

static tv_status check_room(const tv_kernel *kernel, const tv_operand *operand,
                            const tvi_reach *reach, size_t buffer_size)
{
    if (reach->is_wide && kernel->index_dtype != TV_I64)
        return TVI_FAIL(TV_ERR_LIMIT,
                        "it needs 64-bit indices; write the kernel with wide_indices");
    if (reach->empty && operand->never_empty)
        return TVI_FAIL(TV_ERR_SHAPE, "it is empty, so there is no edge to clamp to");
    if (operand->kind == TV_OPERAND_IMAGE)
        return TV_OK;
    size_t needed = (size_t)(operand->whole_words ? tvi_ceil_div(reach->end, 4) * 4 : reach->end);
    if (needed > buffer_size)
        return TVI_FAIL(TV_ERR_RANGE, "it takes %zu bytes%s, but its buffer has %zu", needed,
                        operand->whole_words ? " in whole words, for atomics" : "", buffer_size);
    return TV_OK;
}

static tv_status bind_tensor(const tv_kernel *kernel, const tv_operand *operand,
                             const tv_binding *binding, tv_tensor_layout *layout)
{
    if (!binding->layout)
        return TVI_FAIL(TV_ERR_TYPE, "it is a tensor, but was given none");
    tvi_reach reach;
    TV_TRY(tvi_take_layout(layout, &reach, binding->layout, operand->kind == TV_OPERAND_IMAGE));
    TV_TRY(check_kind(&operand->layout, layout));
    TV_TRY(check_geometry(operand, layout, reach.empty));
    return check_room(kernel, operand, &reach, binding->buffer_size);
}

static int64_t component_of(const tv_parameter *parameter, const tv_operand *operand,
                            const tv_tensor_layout *layout)
{
    if (parameter->component == TV_COMPONENT_SIZE)
        return tvi_size_product(layout, parameter->axes);
    int64_t bits = parameter->component == TV_COMPONENT_OFFSET
                       ? layout->offset
                       : layout->strides.v[__builtin_ctz(parameter->axes)];
    // Only a distance that leads to no element can have got here without being aligned.
    return bits % operand->alignment_bits == 0 ? bits / tvi_unit_of(layout->dtype) : 0;
}

static tv_status bind_operand(const tv_kernel *kernel, size_t index, const tv_binding *binding,
                              tv_scalar *values)
{
    const tv_operand *operand = &kernel->operands[index];
    tv_tensor_layout layout = {};
    tv_scalar data = {};
    TV_TRY(operand->kind == TV_OPERAND_SCALAR ? bind_scalar(operand, binding, &data)
                                              : bind_tensor(kernel, operand, binding, &layout));
    for (size_t i = 0; i < kernel->parameter_count; i++) {
        const tv_parameter *parameter = &kernel->parameters[i];
        if (parameter->operand != index)
            continue;
        values[i] = data;
        if (parameter->component != TV_COMPONENT_DATA) {
            int64_t value = component_of(parameter, operand, &layout);
            values[i] = tv_scalar_of(kernel->index_dtype, &value);
        }
    }
    return TV_OK;
}

tv_status tv_kernel_bind(const tv_kernel *kernel, const tv_binding *bindings, size_t binding_count,
                         tv_scalar *values, size_t value_count)
{
    TV_TRY(TVI_GIVEN(kernel));
    if (binding_count != kernel->operand_count || (binding_count > 0 && !bindings))
        return TVI_FAIL(TV_ERR_ARGUMENT, "%s has %zu operands, but was given %zu", kernel->name,
                        kernel->operand_count,
                        binding_count != kernel->operand_count ? binding_count : 0);
    if (kernel->parameter_count > (values ? value_count : 0))
        return TVI_FAIL(TV_ERR_ARGUMENT, "%s has %zu parameters, but there is room for %zu",
                        kernel->name, kernel->parameter_count, values ? value_count : 0);
    for (size_t i = 0; i < binding_count; i++) {
        tv_status status = bind_operand(kernel, i, &bindings[i], values);
        if (status != TV_OK)
            return TVI_FAIL(status, "%s: operand '%s': %s", kernel->name, kernel->operands[i].name,
                            tv_last_error());
    }
    return TV_OK;
}

size_t tv_features_text(unsigned features, char *text, size_t size)
{
    static const char *const NAMES[] = {"float64", "subnormals", "exact division", "images"};
    tvi_text out = tvi_text_start(text, size);
    for (size_t i = 0; i < TVI_LENGTH(NAMES); i++)
        if (features >> i & 1)
            tvi_text_add(&out, "%s%s", out.length > 0 ? ", " : "", NAMES[i]);
    return out.length;
}
