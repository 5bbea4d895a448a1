// Turning a writer into a kernel, which is one block of memory.
#include "writer/finish.h"

#include "base/alloc.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/// Counts the operands and parameters, and copies them too if there is somewhere to.
static void list_operands(tv_kernel *kernel, const tv_writer *writer, tv_operand *operands,
                          tv_parameter *parameters)
{
    kernel->operand_count = kernel->parameter_count = kernel->local_memory = 0;
    for (int i = 0; i < writer->memory_count; i++) {
        const tvi_memory *memory = writer->memories[i];
        if (memory->local) {
            kernel->local_memory +=
                memory->node->live ? (size_t)memory->length * tv_dtype_size(memory->held) : 0;
            continue;
        }
        for (const tvi_parameter *p = memory->parameters; p; p = p->next) {
            if (p->node->live && parameters) {
                tv_parameter *parameter = &parameters[kernel->parameter_count];
                *parameter = p->facts;
                parameter->operand = kernel->operand_count;
                parameter->size = tv_dtype_size(p->node->type) * (size_t)p->node->width;
            }
            kernel->parameter_count += p->node->live;
        }
        if (operands) {
            operands[kernel->operand_count] = memory->operand;
            if (memory->operand.kind == TV_OPERAND_SCALAR)
                operands[kernel->operand_count].read = memory->node->live;
        }
        kernel->operand_count++;
    }
}

static tv_kernel *assemble(const tv_writer *writer, unsigned needs)
{
    char name[64];
    size_t name_size = (size_t)snprintf(name, sizeof name, "tv_%s", writer->name) + 1;
    tv_kernel facts = {
        .name = name, .needs = needs, .index_dtype = writer->index_dtype, .group = writer->group};
    list_operands(&facts, writer, NULL, NULL);
    tvi_text text = tvi_text_start(NULL, 0);
    tvi_print_opencl_c(&text, writer, &facts);
    facts.source_length = text.length;

    tv_kernel *kernel =
        tvi_malloc(sizeof facts + facts.operand_count * sizeof(tv_operand) +
                   facts.parameter_count * sizeof(tv_parameter) + name_size + text.length + 1);
    if (!kernel)
        return NULL;
    tv_operand *operands = (tv_operand *)(kernel + 1);
    tv_parameter *parameters = (tv_parameter *)(operands + facts.operand_count);
    char *strings = (char *)(parameters + facts.parameter_count);
    *kernel = facts;
    kernel->operands = operands;
    kernel->parameters = parameters;
    kernel->name = memcpy(strings, name, name_size);
    kernel->source = strings + name_size;
    // Some drivers print warnings on the host's standard error; -w stops that.
    kernel->build_options = kernel->needs & TV_FEATURE_EXACT_DIVISION
                                ? "-cl-std=CL1.2 -w -cl-fp32-correctly-rounded-divide-sqrt"
                                : "-cl-std=CL1.2 -w";
    list_operands(kernel, writer, operands, parameters);
    text = tvi_text_start(strings + name_size, text.length + 1);
    tvi_print_opencl_c(&text, writer, kernel);
    return kernel;
}

static void check_images(tv_writer *writer)
{
    for (int i = 0; i < writer->memory_count; i++) {
        const tv_operand *operand = &writer->memories[i]->operand;
        if (operand->kind == TV_OPERAND_IMAGE && operand->read && operand->written)
            tvi_refuse(writer, TV_ERR_UNSUPPORTED, "the image '%s' is both read and written",
                       operand->name);
    }
}

const tv_kernel *tv_writer_finish(tv_writer *writer)
{
    if (!writer)
        return tv_last_status() == TV_OK ? TVI_FAIL_NULL(TV_ERR_ARGUMENT, "writer is NULL") : NULL;
    if (tvi_begin(writer, "finish", 0, NULL) && writer->block)
        tvi_refuse(writer, TV_ERR_ARGUMENT, "%s has no tv_k_end()",
                   writer->block->op == OP_FOR ? "a loop" : "an if");
    unsigned needs = tvi_sound(writer) ? tvi_prune(writer) : 0;
    check_images(writer);
    const tv_kernel *kernel =
        tvi_sound(writer) ? assemble(writer, needs)
                          : TVI_FAIL_NULL(writer->failure.status, "%s", writer->failure.message);
    tv_writer_free(writer);
    return kernel;
}

void tv_kernel_free(const tv_kernel *kernel)
{
    free((void *)kernel);
}
