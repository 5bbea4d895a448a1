// Statements, functions and the kernel around them, in OpenCL C.
#include "writer/opencl_c/expressions.h"

typedef struct printer {
    tvi_text *text;
    const tv_writer *writer;
    int depth;
    bool streams;
} printer;

static void start_line(const printer *p)
{
    tvi_text_add(p->text, "%*s", 4 * p->depth, "");
}

/// `format` is plain text, with '$' for each of `count` nodes.
static void print_uses(tvi_text *text, const char *format, tvi_node *const *nodes,
                       tvi_binding place)
{
    for (; *format; format++) {
        if (*format == '$')
            tvi_print_use(text, *nodes++, place);
        else
            tvi_text_add(text, "%c", *format);
    }
}

static void print_definition(tvi_text *text, tvi_node *node)
{
    tvi_text_add(text, "%s", node->op == OP_VARIABLE || node->op == OP_FOR ? "" : "const ");
    tvi_print_type_of(text, node);
    print_uses(text, " $ = ", &node, BINDS_ANYHOW);
    if (node->op == OP_VARIABLE || node->op == OP_FOR)
        tvi_print_use(text, node->arguments[0], BINDS_ANYHOW);
    else
        tvi_print_value(text, node);
    tvi_text_add(text, ";");
}

// A backslash would join the next line to the comment, and so would the trigraph for one.
static void print_comment(const printer *p, const char *comment)
{
    tvi_text_add(p->text, "// ");
    for (const char *c = comment; *c; c++) {
        if (*c == '\n')
            tvi_text_add(p->text, "\n%*s// ", 4 * p->depth, "");
        else if (*c == '?' && c[1] == '?')
            tvi_text_add(p->text, "? ");
        else
            tvi_text_add(p->text, "%c", *c == '\\' ? '|' : *c >= ' ' && *c <= '~' ? *c : ' ');
    }
}

static void print_printf(tvi_text *text, const tvi_node *node)
{
    tvi_text_add(text, "printf(\"");
    for (const unsigned char *c = (const unsigned char *)node->text; *c; c++) {
        bool plain = *c >= ' ' && *c <= '~' && *c != '"' && *c != '\\' && *c != '?';
        tvi_text_add(text, *c == '%' ? "%%%c" : plain ? "%c" : "\\%03o", *c);
    }
    tvi_text_add(text, ":");
    const tv_dtype type = node->arguments[0]->type;
    const bool is_signed = tvi_types[type].kind == TV_KIND_INT;
    for (int i = 0; i < node->count; i++)
        tvi_text_add(text, " %%%s", tvi_is_float(type) ? "g" : is_signed ? "ld" : "lu");
    tvi_text_add(text, "\\n\"");
    for (int i = 0; i < node->count; i++)
        print_uses(text,
                   tvi_is_float(type) ? ", $"
                   : is_signed        ? ", (long)$"
                                      : ", (ulong)$",
                   &node->arguments[i], BINDS_AS_PREFIX);
    tvi_text_add(text, ");");
}

static bool is_streamed(const tvi_node *node)
{
    return node->op == OP_STORE && node->arguments[0]->memory->streamed && node->bits >= 16 &&
           tvi_is_aligned_access(node, node->arguments[2]);
}

/// Other work-items, and the host, may not see streamed stores until this.
static const char *settling(const printer *p)
{
    return p->streams ? "SETTLE(); " : "";
}

static void print_store(tvi_text *text, const tvi_node *node)
{
    tvi_node *value = node->arguments[2];
    if (node->op != OP_STORE) {
        tvi_text_add(text, "atomic_%s(", node->op == OP_ATOMIC_AND ? "and" : "or");
        tvi_print_pointer(text, node, value->type, 1);
        print_uses(text, ", $);", &value, BINDS_ANYHOW);
    } else if (is_streamed(node)) {
        tvi_text_add(text, "STREAM(");
        tvi_print_pointer(text, node, value->type, value->width);
        print_uses(text, ", $);", &value, BINDS_ANYHOW);
    } else if (tvi_is_aligned_access(node, value)) {
        tvi_text_add(text, "*");
        tvi_print_pointer(text, node, value->type, value->width);
        print_uses(text, " = $;", &value, BINDS_ANYHOW);
    } else {
        tvi_print_loose_access(text, node, value);
        print_uses(text, ", $);", &value, BINDS_ANYHOW);
    }
}

static void print_for(tvi_text *text, tvi_node *node)
{
    tvi_node *stop = node->arguments[1], *step = node->arguments[2];
    const bool ascends = step->natural || tvi_types[step->type].kind == TV_KIND_UINT;
    tvi_text_add(text, "for (");
    print_definition(text, node);
    if (!ascends && step->op != OP_CONSTANT)
        print_uses(text, " $ > 0 ? $ < $ :", (tvi_node *[]){step, node, stop}, BINDS_AS_SUM);
    print_uses(text, ascends ? " $ < $; $ += $) {" : " $ > $; $ += $) {",
               (tvi_node *[]){node, stop, node, step}, BINDS_AS_SUM);
}

/// The fence on global memory costs time, and matters only where a tensor is read and written.
static void print_barrier(const printer *p)
{
    bool global = false;
    for (int i = 0; i < p->writer->memory_count; i++) {
        const tvi_memory *memory = p->writer->memories[i];
        global |= !memory->local && memory->operand.read && memory->operand.written;
    }
    tvi_text_add(p->text, "%sbarrier(CLK_LOCAL_MEM_FENCE%s);", settling(p),
                 global ? " | CLK_GLOBAL_MEM_FENCE" : "");
}

static void print_function(tvi_text *text, const tvi_node *node)
{
    tvi_text_add(text, "static ");
    tvi_print_type_of(text, node->arguments[1]);
    tvi_text_add(text, " %s(", node->text);
    tvi_print_type_of(text, node->arguments[0]);
    print_uses(text, " $)\n{", node->arguments, BINDS_ANYHOW);
}

static bool has_line(const tvi_node *node)
{
    return node->live && !node->inlined;
}

/// Whether an `if` shares the line, and so the end, of the `else` before it.
static bool is_else_if(const tvi_node *node)
{
    if (!node || node->op != OP_IF || node->bits != 1)
        return false;
    do
        node = node->previous;
    while (!has_line(node));
    return node->op == OP_ELSE;
}

static const tvi_node *next_line(const tvi_node *node)
{
    do
        node = node->next;
    while (node && !has_line(node));
    return node;
}

static void print_statement(const printer *p, tvi_node *node)
{
    tvi_text *text = p->text;
    switch (node->op) {
    case OP_ASSIGN: print_uses(text, "$ = $;", node->arguments, BINDS_ANYHOW); break;
    case OP_COMMENT: print_comment(p, node->text); break;
    case OP_IF: print_uses(text, "if ($) {", node->arguments, BINDS_ANYHOW); break;
    case OP_FOR: print_for(text, node); break;
    case OP_FUNCTION: print_function(text, node); break;
    case OP_STORE:
    case OP_ATOMIC_AND:
    case OP_ATOMIC_OR: print_store(text, node); break;
    case OP_SET_PIXEL:
        tvi_print_image_call(text, "write", node, node->arguments[3]->type);
        print_uses(text, ", $);", &node->arguments[3], BINDS_ANYHOW);
        break;
    case OP_PREFETCH:
        tvi_text_add(text, "PREFETCH(");
        tvi_print_address(text, node);
        tvi_text_add(text, ");");
        break;
    case OP_BREAK: tvi_text_add(text, "break;"); break;
    case OP_RETURN: tvi_text_add(text, "%sreturn;", settling(p)); break;
    case OP_BARRIER: print_barrier(p); break;
    case OP_PRINT: print_printf(text, node); break;
    case OP_RAW: print_uses(text, node->text, node->arguments, BINDS_AS_NAME); break;
    default: print_definition(text, node);
    }
}

static void print_end(printer *p, const tvi_node *opener)
{
    if (is_else_if(opener))
        return;
    if (opener->op == OP_FUNCTION) {
        start_line(p);
        print_uses(p->text, "return $;\n", &opener->arguments[1], BINDS_ANYHOW);
    }
    p->depth--;
    start_line(p);
    tvi_text_add(p->text, "}\n%s", opener->op == OP_FUNCTION ? "\n" : "");
}

static void print_nodes(printer *p, const tvi_nodes *list)
{
    for (tvi_node *node = list->first; node; node = node->next) {
        if (!has_line(node))
            continue;
        if (node->op == OP_END) {
            print_end(p, node->arguments[0]);
        } else if (node->op == OP_ELSE) {
            bool continues = is_else_if(next_line(node));
            p->depth--;
            start_line(p);
            tvi_text_add(p->text, "} else %s", continues ? "" : "{\n");
            p->depth += !continues;
        } else {
            if (!is_else_if(node))
                start_line(p);
            print_statement(p, node);
            tvi_text_add(p->text, "\n");
            p->depth += node->op == OP_IF || node->op == OP_FOR || node->op == OP_FUNCTION;
        }
    }
}

static void print_parameter(tvi_text *text, const tvi_node *node)
{
    const tv_operand *operand = node->op == OP_MEMORY ? &node->memory->operand : NULL;
    if (!operand) {
        tvi_print_type_of(text, node);
        tvi_text_add(text, " ");
    } else if (operand->kind == TV_OPERAND_IMAGE) {
        tvi_text_add(text, "%s_only image2d_t ", operand->written ? "write" : "read");
    } else {
        tvi_text_add(text, "global %suchar *", operand->written ? "" : "const ");
    }
    tvi_text_add(text, "%s", node->text);
}

static void print_signature(tvi_text *text, const tv_writer *writer, const tv_kernel *kernel)
{
    const tv_extents *group = &kernel->group;
    for (int i = 0; group->rank > 0 && i < 3; i++)
        tvi_text_add(text, "%s%d%s", i == 0 ? "__attribute__((reqd_work_group_size(" : "",
                     i < group->rank ? (int)group->v[group->rank - 1 - i] : 1,
                     i < 2 ? ", " : ")))\n");
    tvi_text_add(text, "kernel void %s(", kernel->name);
    const char *comma = "";
    for (int i = 0; i < writer->memory_count; i++) {
        const char *gap = "\n    "; // a line for each operand
        const tvi_memory *memory = writer->memories[i];
        for (const tvi_parameter *p = memory->parameters; p && !memory->local; p = p->next) {
            if (!p->node->live)
                continue;
            tvi_text_add(text, "%s%s", comma, gap);
            print_parameter(text, p->node);
            comma = ",";
            gap = " ";
        }
    }
    tvi_text_add(text, "%s)\n", *comma ? "" : "void");
}

static void print_local_arrays(tvi_text *text, const tv_writer *writer)
{
    for (int i = 0; i < writer->memory_count; i++) {
        const tvi_memory *memory = writer->memories[i];
        if (memory->local && memory->node->live)
            tvi_text_add(text, "    local uchar %s[%zu] __attribute__((aligned(%zu)));\n",
                         memory->node->text, (size_t)memory->length * tv_dtype_size(memory->held),
                         (size_t)tvi_max((int64_t)memory->operand.base_alignment, 8));
    }
}

// A vector of 3 takes the room of 4, so it always goes by the built-in functions.
static const char ACCESS_MACROS[] =
    "#define LOAD_SPLIT(space, type, n, at) vload##n(0, (space const type *)(at))\n"
    "#define STORE_SPLIT(space, type, n, at, value) vstore##n(value, 0, (space type *)(at))\n"
    "#if defined(__x86_64__) || defined(__aarch64__)\n"
    "// A CPU's compiler takes those apart into scalars, and ignores prefetch().\n"
    "#define LOOSE(vector) struct __attribute__((packed, may_alias)) { vector lanes; }\n"
    "#define LOAD(space, type, n, at) ((space const LOOSE(type##n) *)(at))->lanes\n"
    "#define STORE(space, type, n, at, value) ((space LOOSE(type##n) *)(at))->lanes = (value)\n"
    "#define PREFETCH(at) __builtin_prefetch((const void *)(size_t)(at), 0, 2)\n"
    "#else\n"
    "#define LOAD LOAD_SPLIT\n"
    "#define STORE STORE_SPLIT\n"
    "#define PREFETCH(at) prefetch(at, 1)\n"
    "#endif\n";

static const char STREAM_MACROS[] =
    "#if defined(__x86_64__) && defined(__clang__)\n"
    "#define STREAM(at, value) __builtin_nontemporal_store(value, at)\n"
    "#define SETTLE() __builtin_ia32_sfence()\n"
    "#else\n"
    "#define STREAM(at, value) *(at) = (value)\n"
    "#define SETTLE()\n"
    "#endif\n";

static bool is_loose(const tvi_node *node)
{
    return node->op == OP_PREFETCH || (node->op == OP_LOAD && !tvi_is_aligned_access(node, node)) ||
           (node->op == OP_STORE && !tvi_is_aligned_access(node, node->arguments[2]));
}

static bool has_any(const tv_writer *writer, bool (*test)(const tvi_node *))
{
    for (const tvi_node *node = writer->body.first; node; node = node->next)
        if (node->live && test(node))
            return true;
    return false;
}

void tvi_print_opencl_c(tvi_text *text, const tv_writer *writer, const tv_kernel *kernel)
{
    if (writer->exact)
        tvi_text_add(text, "#pragma OPENCL FP_CONTRACT OFF\n");
    if (kernel->needs & TV_FEATURE_FLOAT64)
        tvi_text_add(text, "#pragma OPENCL EXTENSION cl_khr_fp64 : enable\n");
    if (kernel->needs & TV_FEATURE_IMAGES)
        tvi_text_add(text, "constant sampler_t nearest = CLK_NORMALIZED_COORDS_FALSE | "
                           "CLK_ADDRESS_NONE | CLK_FILTER_NEAREST;\n");
    printer p = {text, writer, .streams = has_any(writer, is_streamed)};
    tvi_text_add(text, "%s%s", has_any(writer, is_loose) ? ACCESS_MACROS : "",
                 p.streams ? STREAM_MACROS : "");
    tvi_text_add(text, "%s", text->length > 0 ? "\n" : "");

    print_nodes(&p, &writer->functions);
    print_signature(text, writer, kernel);
    tvi_text_add(text, "{\n");
    print_local_arrays(text, writer);
    p.depth = 1;
    print_nodes(&p, &writer->body);
    tvi_text_add(text, "%s}\n", p.streams ? "    SETTLE();\n" : "");
}
